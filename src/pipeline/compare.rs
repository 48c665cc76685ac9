//! Compares two shader files.

use super::{float_mode, subject};
use crate::front::{self, ReadError};
use crate::ir::{FloatMode, Stage, pass};
use crate::verify::{self, Difference, Thoroughness, Verdict};

/// The outcome for one entry point of the first shader.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntryVerdict {
    /// Its name.
    pub entry: String,
    /// Its stage.
    pub stage: Stage,
    /// Whether the second shader's entry point of that name and stage computes the same.
    pub verdict: Verdict,
}

/// One of the two shaders cannot be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CompareError {
    /// The first.
    #[error("{0}")]
    Before(ReadError),
    /// The second.
    #[error("{0}")]
    After(ReadError),
}

/// Decides whether two SPIR-V modules compute the same, as far as `float` demands.
pub fn compare(
    before: &[u8],
    after: &[u8],
    float: FloatMode,
) -> Result<Vec<EntryVerdict>, CompareError> {
    let (mut before, _) = front::spirv::read(before).map_err(CompareError::Before)?;
    let (mut after, _) = front::spirv::read(after).map_err(CompareError::After)?;
    let mut verdicts = Vec::new();
    for entry in before.entries.clone() {
        let twin = after
            .entries
            .iter()
            .find(|other| (&other.name, other.stage) == (&entry.name, entry.stage));
        let verdict = match twin.cloned() {
            Some(twin) => {
                let first = pass::prepare(&mut before, &entry)
                    .map_err(|e| CompareError::Before(e.into()))?;
                let second =
                    pass::prepare(&mut after, &twin).map_err(|e| CompareError::After(e.into()))?;
                verify::compare(
                    subject(&before, &entry, &first.0, &first.1),
                    subject(&after, &twin, &second.0, &second.1),
                    float_mode(&entry, float),
                    Thoroughness::FULL,
                )
            }
            None => Verdict::Differs(Difference {
                before: "the entry point".into(),
                after: "missing".into(),
                inputs: Vec::new(),
            }),
        };
        verdicts.push(EntryVerdict { entry: entry.name, stage: entry.stage, verdict });
    }
    Ok(verdicts)
}
