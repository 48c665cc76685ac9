//! The command line: arguments, messages and the exit status.

mod console;
mod opt;
mod verify;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use clap::{Args, Parser};

use crate::batch::{UsageError, Workers};

/// The exit status for bad usage, which is also clap's.
const BAD_USAGE: u8 = 2;

#[derive(Debug, Parser)]
#[command(name = "eggshade", version, about)]
enum Command {
    /// Write a cheaper drop-in shader for each input
    Opt(opt::Arguments),
    /// Check that two shaders, or two trees of them, compute the same
    Verify(verify::Arguments),
}

#[derive(Debug, Args)]
struct Threads {
    /// How many files to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Threads {
    fn start(&self, files: usize) -> Result<Workers, Error> {
        Ok(Workers::new(self.jobs, files)?.with_progress(console::progress_bar(files)))
    }
}

/// A failure of the whole command, rather than of one file.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
    #[error("cannot write to standard output: {0}")]
    Print(io::Error),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let result = match parse() {
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
    };
    result.unwrap_or_else(|error| {
        console::print_errors(&[error.to_string()]);
        if matches!(error, Error::Usage(_)) { BAD_USAGE.into() } else { ExitCode::FAILURE }
    })
}

fn parse() -> Command {
    Command::try_parse().unwrap_or_else(|error| {
        // clap quotes a stray argument, which may be a file name, so let it quote a printable one.
        let printable = env::args_os().map(|word| console::printable(&word.to_string_lossy()));
        Command::try_parse_from(printable).err().unwrap_or(error).exit()
    })
}

fn exit_status(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
