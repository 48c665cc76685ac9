//! An e-graph superoptimizer for GPU shaders.
#![warn(missing_docs)]

pub mod batch;
pub mod cli;
pub mod egraph;
pub mod emit;
pub mod front;
pub mod ir;
pub mod pipeline;
pub mod report;
pub mod rules;
pub mod target;
pub mod verify;

pub use ir::FloatMode;
pub use pipeline::{Effort, InvalidShader, Optimized, Options, StageReport, Status, optimize};
pub use target::Target;
