//! Reads rule files.

use super::{Guard, Literal, MAX_VARIABLES, Predicate, Rule, Shape, Term, TypeSet, Variable};
use crate::ir::{Kind, Math};

/// The version of the format.
const VERSION: &str = "1";
/// The deepest nesting of a term.
const MAX_DEPTH: usize = 16;

/// A mistake in a rule file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct RuleError {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub cause: String,
}

type Result<T> = std::result::Result<T, RuleError>;

/// The rules in some files, each given by its name and text.
pub fn parse(files: &[(&str, &str)]) -> Result<Vec<Rule>> {
    let mut rules: Vec<Rule> = Vec::new();
    let mut names = rustc_hash::FxHashSet::default();
    for &(file, text) in files {
        let mut parser = Parser { file, tokens: tokens(text), next: 0, variables: Vec::new() };
        parser.expect("version")?;
        parser.expect(VERSION)?;
        while parser.peek().is_some() {
            for rule in parser.rule()? {
                if !names.insert(rule.name.clone()) {
                    return parser.fail(format!("another rule is named `{}`", rule.name));
                }
                rules.push(rule);
            }
        }
    }
    Ok(rules)
}

/// Each token, with its line.
fn tokens(text: &str) -> Vec<(&str, usize)> {
    let punctuation = |c: char| "()[],:".contains(c);
    let mut tokens = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let code = line.split_once('#').map_or(line, |(code, _)| code);
        for piece in code.split_whitespace().flat_map(|word| word.split_inclusive(punctuation)) {
            let (word, mark) =
                piece.split_at(piece.strip_suffix(punctuation).unwrap_or(piece).len());
            tokens.extend(
                [word, mark]
                    .into_iter()
                    .filter(|token| !token.is_empty())
                    .map(|token| (token, number)),
            );
        }
    }
    tokens
}

struct Parser<'a> {
    file: &'a str,
    tokens: Vec<(&'a str, usize)>,
    next: usize,
    variables: Vec<Variable>,
}

impl<'a> Parser<'a> {
    /// An error at the last token that was taken.
    fn fail<T>(&self, cause: impl Into<String>) -> Result<T> {
        let line = self.tokens.get(self.next.saturating_sub(1)).map_or(1, |token| token.1);
        Err(RuleError { file: self.file.into(), line, cause: cause.into() })
    }

    fn peek(&self) -> Option<&'a str> {
        self.tokens.get(self.next).map(|token| token.0)
    }

    fn take(&mut self) -> Result<&'a str> {
        let Some(token) = self.peek() else { return self.fail("the file ends too early") };
        self.next += 1;
        Ok(token)
    }

    fn accept(&mut self, wanted: &str) -> bool {
        let found = self.peek() == Some(wanted);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        self.one_of(&[wanted]).map(drop)
    }

    fn one_of(&mut self, wanted: &[&str]) -> Result<&'a str> {
        let token = self.take()?;
        if !wanted.contains(&token) {
            return self.fail(format!("expected `{}`, found `{token}`", wanted.join("` or `")));
        }
        Ok(token)
    }

    /// One rule, and its reverse if it goes both ways.
    fn rule(&mut self) -> Result<Vec<Rule>> {
        self.expect("rule")?;
        let name = self.take()?;
        let exact = self.one_of(&["exact", "inexact"])? == "exact";
        self.declarations()?;
        let left = self.term(0)?;
        let both_ways = self.one_of(&["=>", "<=>"])? == "<=>";
        let right = self.term(0)?;
        let mut guards = Vec::new();
        if self.accept("if") {
            while guards.is_empty() || self.peek() == Some("(") {
                guards.push(self.guard()?);
            }
        }
        let variables = std::mem::take(&mut self.variables);
        let mut rules = vec![Rule { name: name.into(), exact, variables, left, right, guards }];
        if both_ways {
            let Rule { left, right, .. } = &rules[0];
            let name = format!("{name}-reversed");
            rules.push(Rule { name, left: right.clone(), right: left.clone(), ..rules[0].clone() });
        }
        rules.iter().try_for_each(|rule| self.check(rule))?;
        Ok(rules)
    }

    fn check(&self, rule: &Rule) -> Result<()> {
        fn builds_vector(term: &Term) -> bool {
            matches!(term, Term::Vector(_)) || term.children().iter().any(builds_vector)
        }
        if !matches!(rule.left, Term::Apply(..)) || builds_vector(&rule.left) {
            return self.fail(format!(
                "the left side of `{}` must be an operation, with no `vector`",
                rule.name
            ));
        }
        let is_approximate = |guard: &Guard| {
            matches!(guard.predicate, Predicate::Positive | Predicate::Unit | Predicate::Short)
        };
        if rule.exact && rule.guards.iter().any(is_approximate) {
            return self.fail(format!(
                "`{}` is exact, but `positive`, `unit` and `short` hold only roughly",
                rule.name
            ));
        }
        match (0..rule.variables.len()).find(|&index| !rule.left.mentions(index)) {
            Some(unbound) => self.fail(format!(
                "the left side of `{}` does not bind `{}`",
                rule.name, rule.variables[unbound].name
            )),
            None => Ok(()),
        }
    }

    /// `[a b: float, s: float.scalar]`
    fn declarations(&mut self) -> Result<()> {
        self.expect("[")?;
        loop {
            let mut names = vec![self.take()?];
            while !self.accept(":") {
                names.push(self.take()?);
            }
            let text = self.take()?;
            let Some(types) = type_set(text) else {
                return self.fail(format!("`{text}` is not a type"));
            };
            for name in names {
                if !name.chars().all(char::is_alphabetic)
                    || self.variables.iter().any(|known| known.name == name)
                {
                    return self.fail(format!("`{name}` is not a new variable name"));
                }
                self.variables.push(Variable { name: name.into(), types });
            }
            if self.variables.len() > MAX_VARIABLES {
                return self.fail(format!("a rule may have {MAX_VARIABLES} variables at most"));
            }
            if self.one_of(&[",", "]"])? == "]" {
                return Ok(());
            }
        }
    }

    fn operands(
        &mut self,
        of: &str,
        counts: std::ops::RangeInclusive<usize>,
        depth: usize,
    ) -> Result<Vec<Term>> {
        let mut operands = Vec::new();
        while !self.accept(")") {
            operands.push(self.term(depth + 1)?);
        }
        if !counts.contains(&operands.len()) {
            return self.fail(format!("`{of}` cannot take {} operands", operands.len()));
        }
        Ok(operands)
    }

    fn term(&mut self, depth: usize) -> Result<Term> {
        let token = self.take()?;
        if token != "(" {
            return self.atom(token);
        }
        let name = self.take()?;
        if depth >= MAX_DEPTH {
            return self.fail(format!("terms may nest {MAX_DEPTH} deep at most"));
        }
        if name == "part" {
            let [whole, index] = &self.operands(name, 2..=2, depth)?[..] else {
                unreachable!("two operands")
            };
            return match (0..4)
                .find(|&part| matches!(index, Term::Literal(index) if index.value == part as f64))
            {
                Some(index) => Ok(Term::Part(Box::new(whole.clone()), index)),
                None => self.fail("`part` takes an index from 0 to 3"),
            };
        }
        if name == "vector" {
            return Ok(Term::Vector(self.operands(name, 2..=4, depth)?));
        }
        let Some(op) = Math::named(name) else {
            return self.fail(format!("`{name}` is not an operation"));
        };
        let mut operands = self.operands(name, op.arity()..=op.arity(), depth)?;
        if op != Math::Sub {
            return Ok(Term::Apply(op, operands));
        }
        // The e-graph holds a difference as a sum, and has folded a negated constant.
        operands[1] = match operands[1].clone() {
            Term::Literal(literal) => Term::Literal(Literal { value: -literal.value, ..literal }),
            subtrahend => Term::Apply(Math::Neg, vec![subtrahend]),
        };
        Ok(Term::Apply(Math::Add, operands))
    }

    fn atom(&self, token: &str) -> Result<Term> {
        let number = match token {
            "true" => Some(1.0),
            "false" => Some(0.0),
            _ => token.parse::<f64>().ok().filter(|number| number.is_finite()),
        };
        if let Some(value) = number {
            return Ok(Term::Literal(Literal { value, either_zero: token == "0" }));
        }
        if let Some((whole, index)) = token.rsplit_once('.') {
            let Ok(index @ 0..4) = index.parse() else {
                return self.fail(format!("`{token}` has no such part"));
            };
            return Ok(Term::Part(Box::new(self.atom(whole)?), index));
        }
        match self.variables.iter().position(|variable| variable.name == token) {
            Some(index) => Ok(Term::Variable(index)),
            None => self.fail(format!("`{token}` is not a declared variable")),
        }
    }

    fn guard(&mut self) -> Result<Guard> {
        self.expect("(")?;
        let name = self.take()?;
        let Some((predicate, _, arity)) = Predicate::ALL.into_iter().find(|known| known.1 == name)
        else {
            return self.fail(format!("`{name}` is not a guard"));
        };
        let operands = self.operands(name, arity..=arity, 0)?;
        let is_variable = |term: &Term| matches!(term, Term::Variable(_));
        if !operands.iter().any(is_variable)
            || operands.iter().any(|term| !term.children().is_empty())
        {
            return self.fail(format!("`{name}` takes a variable, and only variables and numbers"));
        }
        Ok(Guard { predicate, operands })
    }
}

/// `float`, `unsigned32`, `float.vec3`
fn type_set(text: &str) -> Option<TypeSet> {
    use Kind::*;
    let (lane, shape) = text.split_once('.').unwrap_or((text, ""));
    let (kind, bits) = lane.split_at(lane.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let kinds: &[Kind] = match kind {
        "float" => &[Float],
        "int" => &[Int, Uint],
        "signed" => &[Int],
        "unsigned" => &[Uint],
        "bool" => &[Bool],
        "number" => &[Float, Int, Uint],
        "bits" => &[Int, Uint, Bool],
        "any" => &[Float, Int, Uint, Bool],
        _ => return None,
    };
    let bits = match bits {
        "" => None,
        _ => Some(bits.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?),
    };
    let shape = match shape {
        "" => Shape::ScalarOrVector,
        "scalar" => Shape::Lanes(1),
        "vec2" => Shape::Lanes(2),
        "vec3" => Shape::Lanes(3),
        "vec4" => Shape::Lanes(4),
        "vector" => Shape::Vector,
        "matrix" => Shape::Matrix,
        "all" => Shape::Any,
        _ => return None,
    };
    Some(TypeSet { kinds, bits, shape })
}
