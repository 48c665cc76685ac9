//! `eggshade verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{Error, Threads, console, exit_status};
use crate::batch::{self, Pairs};
use crate::ir::FloatMode;
use crate::report::Verification;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The original: a SPIR-V file, or a folder to search for them
    before: PathBuf,
    /// The file, or the folder with the same relative paths, that should compute the same
    after: PathBuf,
    /// How far floating-point results may differ
    #[arg(long, value_enum, default_value_t)]
    float: FloatMode,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let pairs = Pairs::new(&arguments.before, &arguments.after)?;
    let workers = arguments.threads.start(pairs.files())?;
    let reports = batch::verify_all(&pairs, &workers, arguments.float);
    let verification = Verification::new(&reports, pairs.skipped());
    console::print_errors(verification.errors());
    console::print(&verification.lines())?;
    Ok(exit_status(verification.passed()))
}
