//! One shader, from bytes to a checked result: the library's interface.

mod compare;
mod options;
mod search;

use serde::{Deserialize, Serialize};

pub use compare::{CompareError, EntryVerdict, compare};
pub use options::{Effort, Options};

use crate::egraph::Estimate;
use crate::front::{self, ReadError};
use crate::ir::cfg::Cfg;
use crate::ir::spirv::Source;
use crate::ir::{Entry, FloatMode, Function, Module, Stage, Unsupported, pass};
use crate::verify::{self, Subject, Thoroughness, Verdict};
use search::Candidate;

/// What became of a stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Rewritten, and checked against the input.
    Optimized,
    /// Searched, with no gain.
    Unchanged,
    /// Not searched.
    Copied,
    /// Left as it was, as no run of the check finished.
    Unverified,
    /// Left as it was, but for its position, as the rewrite failed the check. This is a bug.
    Fallback,
    /// Not a valid shader, or the optimizer failed on it.
    Error,
}

/// The result for one entry point, or for a whole module that was not read.
#[derive(Debug, Clone, PartialEq)]
pub struct StageReport {
    /// The entry point's name and stage.
    pub entry: Option<(String, Stage)>,
    /// What became of it.
    pub status: Status,
    /// Why it was copied, unverified or a fallback.
    pub reason: Option<String>,
    /// How many of its instructions are not modelled.
    pub opaque: usize,
    /// The cost model's view of the input and of the output.
    pub estimates: Option<[Estimate; 2]>,
}

/// An optimized shader.
#[derive(Debug, Clone, PartialEq)]
pub struct Optimized {
    /// The drop-in shader: the input's own bytes if no stage was rewritten.
    pub bytes: Vec<u8>,
    /// What became of each stage.
    pub stages: Vec<StageReport>,
}

/// The input is not a valid shader.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidShader(pub String);

impl StageReport {
    fn copied(entry: Option<&Entry>, Unsupported(reason): Unsupported) -> Self {
        let entry = entry.map(|entry| (entry.name.clone(), entry.stage));
        Self { entry, status: Status::Copied, reason: Some(reason), opaque: 0, estimates: None }
    }
}

/// Optimizes one SPIR-V module. Equal input and options give equal bytes.
pub fn optimize(input: &[u8], options: &Options) -> Result<Optimized, InvalidShader> {
    let (mut module, source) = match front::spirv::read(input) {
        Ok(read) => read,
        Err(ReadError::Invalid(cause)) => return Err(InvalidShader(cause)),
        Err(ReadError::Unsupported(reason)) => {
            return Ok(Optimized {
                bytes: input.into(),
                stages: vec![StageReport::copied(None, reason)],
            });
        }
    };
    let mut result = Optimized { bytes: input.into(), stages: Vec::new() };
    let mut rewritten = Vec::new();
    for (index, entry) in module.entries.clone().iter().enumerate() {
        let (prepared, cfg) = match pass::prepare(&mut module, entry) {
            Ok(prepared) => prepared,
            Err(reason) => {
                result.stages.push(StageReport::copied(Some(entry), reason));
                continue;
            }
        };
        let float = float_mode(entry, options.float);
        let (before, candidates) =
            search::candidates(&mut module, &prepared, &cfg, entry.stage, float, options);
        let intrinsics = prepared.placed().filter_map(|value| module.intrinsic(prepared[value].op));
        let mut report = StageReport {
            entry: Some((entry.name.clone(), entry.stage)),
            status: Status::Unchanged,
            reason: None,
            opaque: intrinsics.filter(|intrinsic| intrinsic.opaque).count(),
            estimates: Some([before; 2]),
        };
        let original = subject(&module, entry, &prepared, &cfg);
        for Candidate { function, estimate } in candidates {
            rewritten.push((entry.function, function));
            match write_checked(original, &source, &rewritten, index, float) {
                Ok(bytes) => {
                    result.bytes = bytes;
                    report.estimates = Some([before, estimate]);
                    report.status =
                        if report.reason.is_none() { Status::Optimized } else { report.status };
                    break;
                }
                Err((status, reason)) => {
                    rewritten.pop();
                    (report.status, report.reason) = (status, Some(reason));
                }
            }
        }
        result.stages.push(report);
    }
    Ok(result)
}

/// The function that [`optimize`] would try first for an entry point, with the estimates of the
/// input and of that function. It has not been checked.
pub fn optimize_entry(
    module: &mut Module,
    entry: &Entry,
    options: &Options,
) -> Result<(Function, [Estimate; 2]), Unsupported> {
    let (prepared, cfg) = pass::prepare(module, entry)?;
    let float = float_mode(entry, options.float);
    let (before, candidates) =
        search::candidates(module, &prepared, &cfg, entry.stage, float, options);
    Ok(match candidates.into_iter().next() {
        Some(Candidate { function, estimate }) => (function, [before, estimate]),
        None => (prepared, [before; 2]),
    })
}

/// An entry point's own float controls outrank the user's choice.
fn float_mode(entry: &Entry, asked: FloatMode) -> FloatMode {
    if entry.strict { FloatMode::Strict } else { asked }
}

fn subject<'a>(
    module: &'a Module,
    entry: &Entry,
    inlined: &'a Function,
    cfg: &'a Cfg,
) -> Subject<'a> {
    Subject {
        module,
        stage: entry.stage,
        written: &module.functions[entry.function.index()],
        inlined,
        cfg,
    }
}

/// Writes the module, reads those bytes back, and runs entry point `index` against the original.
fn write_checked(
    original: Subject,
    source: &Source,
    rewritten: &[(crate::ir::FunctionId, Function)],
    index: usize,
    float: FloatMode,
) -> Result<Vec<u8>, (Status, String)> {
    let bytes = crate::emit::spirv::write(original.module, source, rewritten);
    let (module, _) = front::spirv::read(&bytes)
        .map_err(|error| (Status::Fallback, format!("the result cannot be read back: {error}")))?;
    let entry = &module.entries[index];
    let function = &module.functions[entry.function.index()];
    let cfg = Cfg::new(function);
    match verify::compare(
        original,
        subject(&module, entry, function, &cfg),
        float,
        Thoroughness::QUICK,
    ) {
        Verdict::Same => Ok(bytes),
        // The search keeps every branch and relies on none, so a forced run is proof enough.
        Verdict::Differs(difference) | Verdict::Suspect(difference) => {
            Err((Status::Fallback, difference.to_string()))
        }
        Verdict::Unverified => Err((Status::Unverified, "no run of the check finished".into())),
    }
}
