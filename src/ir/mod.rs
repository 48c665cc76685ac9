//! The intermediate representation: typed SSA over structured control flow.
//!
//! A [`Function`] is a graph of [`Block`]s that take parameters in place of phis. A block that
//! opens a selection or a loop names the block where it ends, as in SPIR-V. Constants, globals,
//! undefined values and local variables belong to no block and may be used anywhere.

pub mod cfg;
mod function;
pub mod graph;
pub mod interpret;
mod math;
mod module;
pub mod pass;
pub mod spirv;
pub mod text;
mod types;
mod validate;
pub mod value;

pub use function::{
    Args, Block, BlockId, Edge, Exit, ExitKind, Flags, Function, Inst, Meta, Op, Structure,
    Swizzle, Value,
};
pub use math::Math;
pub use module::{
    Constant, ConstantId, Entry, Extras, FunctionId, Global, GlobalId, GlobalKind, Intrinsic,
    IntrinsicId, IntrinsicKind, Location, Module, Notes, Path, Piece, Stage, Variable,
};
pub use types::{Kind, Numeric, Scalar, Space, Type, TypeDef, TypeId, Types};
pub use validate::validate;
pub(crate) use validate::{call_depth, is_well_typed};

/// Something valid that the IR or a pass cannot handle. The shader is copied, with this reason.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// How far floating-point results may change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FloatMode {
    /// Do what the source language already lets a driver do, within the float contract.
    #[default]
    Relaxed,
    /// Keep every bit, NaN payloads aside.
    Strict,
}

/// Declares a typed index into one of the IR's tables.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The handle of the table entry at `index`.
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            /// The position in the table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
use index_type;

/// Combines two words into a well-mixed one (the SplitMix64 finalizer). Alike on every platform.
pub fn mix(a: u64, b: u64) -> u64 {
    let mut x = (a.rotate_left(23) ^ b).wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
