//! Reads, optimizes and writes each file of a plan.

use super::plan::Job;
use super::{Durability, Input, Kind, Plan, Workers, panic, write_atomically};
use crate::pipeline::{InvalidShader, Optimized, StageReport, Status};

/// What became of one file.
#[derive(Debug, Clone, PartialEq)]
pub struct FileReport {
    /// The file.
    pub input: Input,
    /// One report for each entry point, or one for the whole file. Never empty.
    pub stages: Vec<StageReport>,
}

impl FileReport {
    /// The worst status among its stages if something went wrong, and otherwise the best.
    pub fn status(&self) -> Status {
        let statuses = self.stages.iter().map(|stage| stage.status);
        let trouble = statuses.clone().filter(|&status| status > Status::Copied).max();
        trouble.or(statuses.min()).unwrap_or(Status::Copied)
    }
}

/// Writes what `optimize` makes of each SPIR-V file. A file on which it fails or panics is copied,
/// so that the tree stays whole.
pub fn optimize_all(
    plan: &Plan,
    workers: &Workers,
    optimize: impl Fn(&[u8]) -> Result<Optimized, InvalidShader> + Sync,
) -> Vec<FileReport> {
    let report = |job: &Job| FileReport {
        input: job.input.clone(),
        stages: run(job, &optimize).unwrap_or_else(|cause| whole_file(Status::Error, cause)),
    };
    workers.map(&plan.jobs, |job| job.input.size, report)
}

fn run(
    job: &Job,
    optimize: impl Fn(&[u8]) -> Result<Optimized, InvalidShader>,
) -> Result<Vec<StageReport>, String> {
    let input = job.input.read()?;
    let copy = |reason: &str| {
        write(job, &input, &input).map(|()| whole_file(Status::Copied, reason.into()))
    };
    if job.input.kind == Kind::Glsl {
        return copy("GLSL is not optimized yet");
    }
    match panic::contain(|| optimize(&input).map_err(|InvalidShader(cause)| cause)).flatten() {
        Ok(result) if result.stages.is_empty() => copy("no entry point"),
        Ok(result) => write(job, &input, &result.bytes).map(|()| result.stages),
        Err(cause) => match write(job, &input, &input) {
            Ok(()) => Err(cause),
            Err(also) => Err(format!("{cause}; {also}")),
        },
    }
}

fn write(job: &Job, input: &[u8], output: &[u8]) -> Result<(), String> {
    let durability = match job.is_in_place() {
        true if output == input => return Ok(()),
        true => Durability::Precious,
        false => Durability::Reproducible,
    };
    write_atomically(&job.output, output, durability)
        .map_err(|error| format!("cannot write {}: {error}", job.output.display()))
}

fn whole_file(status: Status, reason: String) -> Vec<StageReport> {
    vec![StageReport { entry: None, status, reason: Some(reason), opaque: 0, estimates: None }]
}
