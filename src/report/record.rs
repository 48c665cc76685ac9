//! The lines that `--json` writes.

use serde::{Deserialize, Serialize};

use super::words::name;
use crate::batch::{FileReport, Input};
use crate::pipeline::{StageReport, Status};
use crate::target::Target;

/// The `stage` of a line about a whole file. Tools that compare these lines key them by stage, and
/// reject one without.
const UNKNOWN_STAGE: &str = "unknown";

/// What became of one stage, or of a file whose stages are not known.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The path within the folder that was given, with `/` between its parts.
    pub file: String,
    /// The shader stage, or `unknown`.
    pub stage: String,
    /// The entry point's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// The chip that it was optimized for.
    pub target: Target,
    /// What became of it.
    pub status: Status,
    /// Why it was copied, unverified or a fallback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How many of its instructions are not modelled, if it was searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<usize>,
    /// The output's estimated machine instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u32>,
    /// The output's estimated vector registers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u32>,
    /// The output's estimated loops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops: Option<u32>,
}

impl Record {
    fn new(input: &Input, report: &StageReport, target: Target) -> Self {
        let (entry, stage) = report.entry.clone().unzip();
        let failed = report.status == Status::Error;
        let estimate = report.estimates.map(|[_, output]| output);
        Self {
            file: input.name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            stage: stage.map_or_else(|| UNKNOWN_STAGE.into(), name),
            entry,
            target,
            status: report.status,
            reason: report.reason.clone().filter(|_| !failed),
            error: report.reason.clone().filter(|_| failed),
            opaque: estimate.map(|_| report.opaque),
            instructions: estimate.map(|estimate| estimate.instructions),
            registers: estimate.map(|estimate| estimate.registers),
            loops: estimate.map(|estimate| estimate.loops),
        }
    }
}

/// One [`Record`] a line for each stage of `files`.
pub fn json_lines(files: &[FileReport], target: Target) -> String {
    let records = files
        .iter()
        .flat_map(|file| file.stages.iter().map(|stage| Record::new(&file.input, stage, target)));
    records.map(|record| serde_json::to_string(&record).expect("plain data") + "\n").collect()
}
