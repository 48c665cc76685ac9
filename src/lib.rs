//! An e-graph superoptimizer for GPU shaders.
//!
//! [`optimize`] takes a SPIR-V module and gives a drop-in one that a driver compiles to less:
//!
//! ```
//! use eggshade::{Options, Status};
//!
//! let input = std::fs::read("corpus/spirv/skinning.vert.spv")?;
//! let result = eggshade::optimize(&input, &Options::default())?;
//! assert_eq!(result.stages[0].status, Status::Optimized);
//! assert_ne!(result.bytes, input);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! That function, [`pipeline::compare`] and the types that they use are the library's interface.
//! The other modules are public for tests and tools, and may change in any release.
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
