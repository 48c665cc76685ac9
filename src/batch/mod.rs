//! Many files at once: finding them, sharing them among threads, and writing the results safely.
//!
//! A thread holds one file's bytes at a time, and only reports are kept. Reports come back in the
//! order of the files' names, so nothing depends on the number of threads.

mod optimize;
mod panic;
mod plan;
mod resolve;
mod search;
mod verify;
mod workers;
mod write;

use std::path::PathBuf;

pub use optimize::{FileReport, optimize_all};
pub use plan::Plan;
pub use search::{Found, Input, Kind, search};
pub use verify::{PairReport, Pairs, verify_all};
pub use workers::Workers;
pub use write::{Durability, write_atomically};

/// The paths that were given cannot work together. Nothing has been written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UsageError {
    /// A file was given where several files have to go or come from.
    #[error("{0} is not a folder")]
    NotAFolder(PathBuf),
    /// A folder was given where one file has to go.
    #[error("{0} is a folder, not a file")]
    NotAFile(PathBuf),
    /// Two results need the same path.
    #[error("{first} and {second} would both be written to {path}")]
    SameOutput {
        /// One result, in words.
        first: String,
        /// The other.
        second: String,
        /// The path that both need.
        path: PathBuf,
    },
    /// A result would replace an input that it was not made from.
    #[error("{result} would overwrite the input {input}")]
    OverwritesInput {
        /// The result, in words.
        result: String,
        /// The input that would be lost.
        input: PathBuf,
    },
}
