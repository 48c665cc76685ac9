//! The one definition of each operation's value.
//!
//! [`primitive`] defines the operations on single lanes. [`expand`] defines all others in terms of
//! those, over any [`Algebra`]: the interpreter and constant folding run it on bits, the cost
//! estimate on graph nodes, and the rule tests on values with error bounds.

mod expand;
mod primitive;

pub use expand::{Algebra, Lanes, Operand, expand};
pub use primitive::primitive;

use super::{Constant, Math, Numeric, Scalar};

/// Computes on bits, rounding each step to its type.
pub struct Exact;

impl Algebra for Exact {
    type Lane = u64;

    fn constant(&mut self, _: Scalar, bits: u64) -> u64 {
        bits
    }

    fn apply(&mut self, op: Math, result: Scalar, operand: Scalar, args: &[u64]) -> u64 {
        primitive(op, result, operand, args)
    }
}

/// The value of an operation on constants.
pub fn fold(op: Math, ty: Numeric, args: &[&Constant]) -> Constant {
    let operands: smallvec::SmallVec<[_; 4]> =
        args.iter().map(|arg| Operand { ty: arg.ty, lanes: &arg.lanes }).collect();
    Constant { ty, lanes: expand(&mut Exact, op, ty, &operands).as_slice().into() }
}
