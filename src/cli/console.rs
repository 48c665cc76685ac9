//! The only place that writes to the terminal. Names come from files, so every line is escaped.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

use super::Error;

/// Prints to standard output. A reader that has had enough, such as `head`, is no failure.
pub fn print(lines: &[String]) -> Result<(), Error> {
    match write_lines(io::stdout().lock(), "", lines) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Print(error)),
        _ => Ok(()),
    }
}

/// Prints to standard error.
pub fn print_errors(errors: &[String]) {
    // There is nowhere left to report this failure, and the exit status tells of the errors.
    let _ = write_lines(io::stderr().lock(), "error: ", errors);
}

/// A bar on standard error, which indicatif draws only if that is a terminal.
pub fn progress_bar(files: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {elapsed}");
    ProgressBar::new(files as u64).with_style(style.expect("a valid template"))
}

/// Escapes the characters that a terminal would obey: controls, and those that reorder text.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

fn write_lines(stream: impl Write, prefix: &str, lines: &[String]) -> io::Result<()> {
    let mut stream = io::BufWriter::new(stream);
    lines.iter().try_for_each(|line| writeln!(stream, "{prefix}{}", printable(line)))?;
    stream.flush()
}
