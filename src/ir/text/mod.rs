//! The IR as text, for dumps and for tests. `docs/ir.md` is the reference.
//!
//! All that has a meaning prints and parses, constants bit for bit. Notes for the writer of a source
//! format do not: locations, names of values, carried decorations and the encodings of intrinsics.
//! So a parsed module can be run and transformed, but not written as SPIR-V.
//!
//! ```
//! use eggshade::ir::text;
//!
//! let module = text::parse(
//!     "double(%x: f32) -> f32 {
//!        %twice = mul f32 %x, 2.0
//!        return %twice
//!      }",
//! )?;
//! assert!(text::print(&module).contains("%1 = mul f32 %0, 2.0"));
//! # Ok::<(), text::ParseError>(())
//! ```

mod parse;
mod print;
mod words;

pub use parse::{ParseError, parse};
pub use print::{print, print_function};
