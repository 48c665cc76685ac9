//! What the user asks for.

use crate::ir::FloatMode;
use crate::target::Target;

/// How much search to spend on each shader. Budgets count nodes and steps, never seconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Effort {
    /// One short search.
    Fast,
    /// A few searches, each from the best program so far.
    #[default]
    Default,
    /// Many searches in much larger e-graphs.
    Max,
}

/// The settings of [`optimize`](super::optimize).
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The chip whose cost decides between equivalent programs.
    pub target: Target,
    /// How much search to spend.
    pub effort: Effort,
    /// How far float results may change.
    pub float: FloatMode,
    /// Write every shader from the IR, gain or not. For testing.
    pub rewrite_all: bool,
}
