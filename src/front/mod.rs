//! Readers: from a shader's bytes to the IR.

pub mod spirv;

use crate::ir::Unsupported;

/// Why a shader could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The input is not a valid shader.
    #[error("{0}")]
    Invalid(String),
    /// The input may be valid, but cannot be put in the IR.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
}
