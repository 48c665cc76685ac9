//! Runs each optimizer over the corpus.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use eggshade::Status;
use eggshade::batch::Input;
use eggshade::report::Record;

use crate::process::{Usage, measure};

pub struct EggshadeRun {
    pub usage: Usage,
    /// What became of each stage.
    pub statuses: Vec<Status>,
}

#[derive(Default)]
pub struct SpirvOptRun {
    /// The time of all its processes.
    pub cpu: Duration,
    /// The time of as many processes that did nothing.
    pub start_up: Duration,
    /// How many files it rejected or crashed on.
    pub failures: usize,
}

/// One process with one thread for the whole folder.
pub fn run_eggshade(folder: &Path, out: &Path, target: &str, effort: &str) -> Result<EggshadeRun> {
    let json = out.with_extension("jsonl");
    let mut command = Command::new(env!("CARGO_BIN_EXE_eggshade"));
    command.args(["opt", "-j", "1", "--target", target, "--effort", effort]);
    command.arg("--json").arg(&json).arg("-o").arg(out).arg("--").arg(folder);
    let usage = measure(&mut command)?;
    // Status 1 means that some files failed, and those are counted.
    ensure!(matches!(usage.status.code(), Some(0 | 1)), "eggshade failed: {}", usage.status);
    let lines = fs::read_to_string(json).context("eggshade wrote no report")?;
    let statuses = lines.lines().map(|line| Ok(serde_json::from_str::<Record>(line)?.status));
    Ok(EggshadeRun { usage, statuses: statuses.collect::<Result<_>>()? })
}

/// One process for each file. A file that fails is copied, as eggshade does.
pub fn run_spirv_opt(program: &Path, shaders: &[Input], out: &Path) -> Result<SpirvOptRun> {
    let mut run = SpirvOptRun::default();
    for shader in shaders {
        let output = out.join(&shader.name);
        fs::create_dir_all(output.parent().unwrap_or(out))?;
        let mut command = Command::new(program);
        command.arg("-O").arg(&shader.path).arg("-o").arg(&output).stderr(Stdio::null());
        let usage = measure(&mut command)?;
        run.cpu += usage.cpu;
        // Taking turns puts both kinds of process under the same load.
        run.start_up += start_up(program)?;
        if !usage.status.success() {
            run.failures += 1;
            fs::copy(&shader.path, &output)
                .with_context(|| format!("cannot copy {}", shader.path.display()))?;
        }
    }
    Ok(run)
}

/// The time of a `spirv-opt` process that does nothing.
pub fn start_up(program: &Path) -> Result<Duration> {
    let usage = measure(Command::new(program).arg("--version").stderr(Stdio::null()))
        .context("spirv-opt from SPIRV-Tools must be on PATH, or named with --spirv-opt")?;
    ensure!(usage.status.success(), "{} --version failed: {}", program.display(), usage.status);
    Ok(usage.cpu)
}
