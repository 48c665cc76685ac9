//! Splits the text into lines of tokens, and steps through them.

use super::{ParseError, Result};
use crate::ir::text::words::{self, Table, is_word_character};

/// A line that has tokens.
pub struct Line<'a> {
    number: usize,
    pub tokens: Vec<&'a str>,
}

/// A position in the text. Past the end of a line, the token is the empty string.
pub struct Tokens<'a> {
    lines: Vec<Line<'a>>,
    line: usize,
    column: usize,
}

/// The length of the token that `text` starts with. A stray character is a token that nothing accepts.
fn token_length(text: &str, first: char) -> usize {
    let mut rest = text.char_indices().skip(1);
    let end = match first {
        '-' if text.starts_with("->") => Some(2),
        '"' => {
            let mut escaped = false;
            let closes = |&(_, character): &(usize, char)| {
                let closes = character == '"' && !escaped;
                escaped = character == '\\' && !escaped;
                closes
            };
            rest.find(closes).map(|(at, _)| at + 1)
        }
        _ if is_word_character(first) || "%@$!".contains(first) => {
            rest.find(|&(_, character)| !is_word_character(character)).map(|(at, _)| at)
        }
        _ => Some(first.len_utf8()),
    };
    end.unwrap_or(text.len())
}

fn split(mut line: &str) -> Vec<&str> {
    std::iter::from_fn(|| {
        line = line.trim_start();
        let first = line.chars().next().filter(|_| !line.starts_with("//"))?;
        let token;
        (token, line) = line.split_at(token_length(line, first));
        Some(token)
    })
    .collect()
}

fn unquote(token: &str) -> Option<String> {
    let mut rest = token.strip_prefix('"')?.strip_suffix('"')?;
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        text += plain;
        if let Some((code, after)) = escape.strip_prefix("u{").and_then(|e| e.split_once('}')) {
            text.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
            rest = after;
        } else {
            rest = escape.strip_prefix(['"', '\\'])?;
            text += &escape[..1];
        }
    }
    Some(text + rest)
}

/// A decimal or hexadecimal number without a sign.
pub fn unsigned(token: &str) -> Option<u64> {
    match token.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => token.parse().ok(),
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let lines = lines.map(|(number, line)| Line { number, tokens: split(line) });
        Self { lines: lines.filter(|line| !line.tokens.is_empty()).collect(), line: 0, column: 0 }
    }

    /// This line and those after it.
    pub fn remaining_lines(&self) -> &[Line<'a>] {
        &self.lines[self.line..]
    }

    pub fn line_number(&self) -> usize {
        self.lines.get(self.line).or(self.lines.last()).map_or(1, |line| line.number)
    }

    pub fn error<T>(&self, cause: impl Into<String>) -> Result<T> {
        Err(ParseError { line: self.line_number(), cause: cause.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        self.error(match self.peek() {
            "" if self.remaining_lines().is_empty() => {
                format!("expected {what}, but the text ends")
            }
            "" => format!("expected {what}, but the line ends"),
            token => format!("expected {what}, found `{token}`"),
        })
    }

    pub fn peek(&self) -> &'a str {
        self.lines.get(self.line).and_then(|line| line.tokens.get(self.column)).unwrap_or(&"")
    }

    /// Takes the next token if `read` makes something of it.
    pub fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let result = read(self.peek())?;
        self.column += 1;
        Some(result)
    }

    /// As [`Self::accept`], where nothing else may follow.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.accept(read).map_or_else(|| self.expected(what), Ok)
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        self.accept(|token| (token == wanted).then_some(())).is_some()
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { self.expected(&format!("`{wanted}`")) }
    }

    pub fn end_line(&mut self) -> Result<()> {
        if !self.peek().is_empty() {
            return self.expected("the end of the line");
        }
        (self.line, self.column) = (self.lines.len().min(self.line + 1), 0);
        Ok(())
    }

    pub fn keyword<T: Copy>(&mut self, table: Table<T>) -> Option<T> {
        self.accept(|token| words::meaning(table, token))
    }

    /// A name with its sigil.
    pub fn handle(&mut self, sigil: char) -> Result<&'a str> {
        let fits = |token: &&str| token.starts_with(sigil) && token.len() > 1;
        self.take(&format!("a name such as `{sigil}a`"), |token| Some(token).filter(fits))
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.take("a whole number in range", |token| unsigned(token)?.try_into().ok())
    }

    pub fn string(&mut self) -> Result<Option<String>> {
        let quoted = self.peek().starts_with('"');
        quoted.then(|| self.take("a well-formed string", unquote)).transpose()
    }
}
