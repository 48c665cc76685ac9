//! Prints eggshade's targets for a folder of SPIR-V, beside `spirv-opt -O` in the same run.
//!
//! ```text
//! cargo bench --bench corpus -- [FOLDER] [--judge PROGRAM] [--target T] [--effort E]
//! ```

mod judge;
mod optimizers;
mod process;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use eggshade::batch::{self, Kind};
use eggshade::{Effort, Status, Target};

use judge::{Comparison, Stages};
use optimizers::{EggshadeRun, SpirvOptRun};
use table::{Figure, Limit};

const CPU_RATIO: Limit = Limit::AtMost(0.5, "");
const PEAK_MEMORY: Limit = Limit::Under(500.0, " MB");
const NONE: Limit = Limit::AtMost(0.0, "");
const RARE: Limit = Limit::AtMost(1.0, "%");
const ALL_INSTRUCTIONS: Limit = Limit::AtMost(-10.0, "%");
const FRAGMENT_INSTRUCTIONS: Limit = Limit::AtMost(-4.0, "%");
const STAGES_HURT: Limit = Limit::AtMost(2.0, "%");
const REGISTERS: Limit = Limit::AtMost(0.0, "%");

/// Prints eggshade's targets for a folder of SPIR-V, beside `spirv-opt -O`
#[derive(Parser)]
#[command(name = "corpus", bin_name = "cargo bench --bench corpus --")]
struct Arguments {
    /// The shaders
    #[arg(default_value = "corpus/spirv")]
    folder: PathBuf,
    /// Prints a driver's statistics as JSON lines when run as `PROGRAM --target T FOLDER`
    #[arg(long, value_name = "PROGRAM")]
    judge: Option<PathBuf>,
    /// The chip to optimize for and to judge on
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    /// How much search eggshade spends
    #[arg(long, value_enum, default_value_t)]
    effort: Effort,
    /// The optimizer of SPIRV-Tools
    #[arg(long, value_name = "PROGRAM", default_value = "spirv-opt")]
    spirv_opt: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, with the test harness's arguments instead.
    if !std::env::args_os().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { folder, spirv_opt, .. } = arguments;
    let (target, effort) = (flag_value(arguments.target), flag_value(arguments.effort));
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let scratch = tempfile::tempdir()?;
    let [ours, theirs] = ["eggshade", "spirv-opt"].map(|name| scratch.path().join(name));
    let mut shaders = batch::search(&[folder], scratch.path()).inputs;
    shaders.retain(|shader| shader.kind == Kind::Spirv);
    ensure!(!shaders.is_empty(), "{} holds no .spv file", folder.display());

    // Both outside programs run once before the long part, so that a missing one is told at once.
    optimizers::start_up(spirv_opt)?;
    let judge = |program: &Path, folder: &Path| Stages::judge(program, &target, folder);
    let originals = arguments.judge.as_ref().map(|program| judge(program, folder)).transpose()?;

    let eggshade = optimizers::run_eggshade(folder, &ours, &target, &effort)?;
    let spirv_opt = optimizers::run_spirv_opt(spirv_opt, &shaders, &theirs)?;
    println!("{}: {} files, {target}, {effort} effort", folder.display(), shaders.len());
    println!("The targets are set for gfx10 at default effort.\n");
    table::header();
    print_costs(&eggshade, &spirv_opt, shaders.len());
    print_statuses(&eggshade, &spirv_opt);
    match arguments.judge.as_ref().zip(originals.as_ref()) {
        Some((program, originals)) => {
            let results = [judge(program, &ours)?, judge(program, &theirs)?];
            print_gains(originals, &results.map(|result| Comparison::new(originals, &result)));
        }
        None => println!("\nPass --judge PROGRAM for a driver's instruction and register counts."),
    }
    Ok(())
}

fn flag_value(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("no variant is skipped").get_name().into()
}

fn print_costs(eggshade: &EggshadeRun, spirv_opt: &SpirvOptRun, files: usize) {
    let cpu = [eggshade.usage.cpu, spirv_opt.cpu.saturating_sub(spirv_opt.start_up)];
    let seconds = |time: Duration| Figure::measure(time.as_secs_f64(), " s");
    let each = |time: Duration| Figure::measure(time.as_secs_f64() * 1e3 / files as f64, " ms");
    let ratio = Figure::measure(cpu[0].div_duration_f64(cpu[1]), "");
    let memory = Figure::measure(eggshade.usage.peak_bytes as f64 / 1e6, " MB");
    table::row("CPU time", cpu.map(seconds), None);
    table::row("  start-up, subtracted", [Figure::NONE, seconds(spirv_opt.start_up)], None);
    table::row("  for each file", cpu.map(each), None);
    table::row("  ratio to spirv-opt", [ratio, Figure::NONE], Some(CPU_RATIO));
    table::row("peak memory", [memory, Figure::NONE], Some(PEAK_MEMORY));
}

fn print_statuses(eggshade: &EggshadeRun, spirv_opt: &SpirvOptRun) {
    let count = |status| eggshade.statuses.iter().filter(|&&other| other == status).count();
    for (label, status, limit) in [
        ("stages optimized", Status::Optimized, None),
        ("stages unchanged", Status::Unchanged, None),
        ("stages copied", Status::Copied, Some(RARE)),
        ("stages unverified", Status::Unverified, Some(RARE)),
        ("stages fallback", Status::Fallback, Some(NONE)),
    ] {
        let share = Figure::share(count(status), eggshade.statuses.len());
        table::row(label, [share, Figure::NONE], limit);
    }
    let failures = [count(Status::Error), spirv_opt.failures];
    table::row("files failed, kept as they were", failures.map(Figure::count), None);
}

fn print_gains(originals: &Stages, comparisons: &[Comparison; 2]) {
    let row = |label: &str, figure: &dyn Fn(&Comparison) -> Figure, limit| {
        table::row(label, comparisons.each_ref().map(figure), limit);
    };
    println!();
    row("instructions", &|c| Figure::change(c.instructions(None)), Some(ALL_INSTRUCTIONS));
    for stage in originals.kinds() {
        let limit = (stage == "fragment").then_some(FRAGMENT_INSTRUCTIONS);
        row(&format!("  {stage}"), &|c| Figure::change(c.instructions(Some(stage))), limit);
    }
    row("registers", &|c| Figure::change(c.registers()), Some(REGISTERS));
    row("stages helped", &|c| Figure::share(c.helped(), c.stages()), None);
    row("stages hurt", &|c| Figure::share(c.hurt(), c.stages()), Some(STAGES_HURT));
    row("stages lost", &|c| Figure::count(c.lost), Some(NONE));
    row("other loops, so unchanged", &|c| Figure::count(c.other_loops), None);
}
