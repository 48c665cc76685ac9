//! Compares each shader of one tree with its namesake in another.

use std::path::{Path, PathBuf};

use super::{Found, Input, Kind, UsageError, Workers, panic, search};
use crate::front::{self, ReadError};
use crate::ir::FloatMode;
use crate::pipeline::{self, EntryVerdict};

/// The shaders to compare.
#[derive(Debug, Clone)]
pub struct Pairs {
    pairs: Vec<[Input; 2]>,
    skipped: usize,
}

impl Pairs {
    /// Pairs each shader in `before` with the same relative path under `after`, or a lone file
    /// with `after` itself unless that is a folder.
    pub fn new(before: &Path, after: &Path) -> Result<Self, UsageError> {
        if before.is_dir() && after.is_file() {
            return Err(UsageError::NotAFolder(after.into()));
        }
        let after_is_folder = before.is_dir() || after.is_dir();
        let Found { inputs, skipped } = search(&[before], after);
        let pairs = inputs.into_iter().map(|first| {
            let path = if after_is_folder { after.join(&first.name) } else { after.into() };
            let second = Input { path, ..first.clone() };
            [first, second]
        });
        Ok(Self { pairs: pairs.collect(), skipped })
    }

    /// How many pairs there are.
    pub fn files(&self) -> usize {
        self.pairs.len()
    }

    /// How many files of the first tree are no shaders.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

/// What the comparison of two files showed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PairReport {
    /// They have the same bytes.
    Identical,
    /// They were run.
    Compared {
        /// The second file.
        path: PathBuf,
        /// The outcome for each entry point.
        entries: Vec<EntryVerdict>,
    },
    /// They may be valid, but cannot be run.
    Unsupported {
        /// The second file.
        path: PathBuf,
        /// What stands in the way.
        reason: String,
    },
    /// One is missing or invalid, or the comparison panicked.
    Failed {
        /// The file at fault.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
}

/// Decides for each pair whether both compute the same, as far as `float` demands.
pub fn verify_all(pairs: &Pairs, workers: &Workers, float: FloatMode) -> Vec<PairReport> {
    let report = |[before, after]: &[Input; 2]| {
        panic::contain(|| compare(before, after, float))
            .unwrap_or_else(|cause| PairReport::Failed { path: after.path.clone(), cause })
    };
    workers.map(&pairs.pairs, |[before, _]| before.size, report)
}

fn compare(before: &Input, after: &Input, float: FloatMode) -> PairReport {
    let path = after.path.clone();
    match (read_valid(before), read_valid(after)) {
        (Err(cause), _) => PairReport::Failed { path: before.path.clone(), cause },
        (_, Err(cause)) => PairReport::Failed { path, cause },
        (Ok(first), Ok(second)) if first == second => PairReport::Identical,
        _ if before.kind == Kind::Glsl => {
            PairReport::Unsupported { path, reason: "GLSL cannot be run yet".into() }
        }
        (Ok(first), Ok(second)) => match pipeline::compare(&first, &second, float) {
            Ok(entries) if entries.is_empty() => {
                PairReport::Unsupported { path, reason: "no entry point".into() }
            }
            Ok(entries) => PairReport::Compared { path, entries },
            Err(reason) => PairReport::Unsupported { path, reason: reason.to_string() },
        },
    }
}

/// Checks each file alone, so that an invalid one fails even if its twin is equal or unsupported.
fn read_valid(input: &Input) -> Result<Vec<u8>, String> {
    let bytes = input.read()?;
    if input.kind == Kind::Spirv
        && let Err(ReadError::Invalid(cause)) = front::spirv::read(&bytes)
    {
        return Err(cause);
    }
    Ok(bytes)
}
