//! `eggshade opt`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use super::{Error, Threads, console, exit_status};
use crate::batch::{self, Durability, Plan};
use crate::ir::FloatMode;
use crate::pipeline::{self, Effort, Options};
use crate::report::{self, Summary};
use crate::target::Target;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// SPIR-V files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the results, which may be the input's; for one input file, also a file name
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The chip whose cost decides between equivalent programs
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    /// How much search to spend on each shader
    #[arg(long, value_enum, default_value_t)]
    effort: Effort,
    /// How far floating-point results may change
    #[arg(long, value_enum, default_value_t)]
    float: FloatMode,
    /// Write every shader from the IR, gain or not (for testing)
    #[arg(long)]
    rewrite_all: bool,
    /// Write one line of JSON for each stage to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let start = Instant::now();
    let &Arguments { target, effort, float, rewrite_all, .. } = arguments;
    let options = Options { target, effort, float, rewrite_all };
    let plan = Plan::new(&arguments.paths, &arguments.output, arguments.json.as_deref())?;
    let workers = arguments.threads.start(plan.files())?;
    let files = batch::optimize_all(&plan, &workers, |bytes| pipeline::optimize(bytes, &options));

    let json = arguments.json.as_ref().map_or(Ok(()), |path| {
        let lines = report::json_lines(&files, target);
        batch::write_atomically(path, lines.as_bytes(), Durability::Reproducible)
            .map_err(|error| Error::Write(path.clone(), error))
    });
    let (skipped, elapsed) = (plan.skipped(), start.elapsed());
    let summary = Summary { files: &files, skipped, target, elapsed };
    let errors = summary.errors();
    console::print_errors(&errors);
    // The shaders are written, so their summary is due even if the JSON file is not.
    json.and(console::print(&summary.lines()))?;
    Ok(exit_status(errors.is_empty()))
}
