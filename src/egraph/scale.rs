//! How far from 1 a lane's size may get while the inputs are ordinary, which says what may overflow.

use super::bounds::Bounds;
use crate::ir::Math;

/// The sizes of operand on which inexact rules are tested for overflow.
pub const TESTED_SIZES: std::ops::RangeInclusive<f64> = 1.0 / (1 << 30) as f64..=(1 << 30) as f64;
/// A product of this many such operands is still finite.
pub const SAFE_DEGREE: f32 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Scale {
    /// The power of the inputs' size that it grows with.
    pub degree: f32,
    /// Whether it may be far smaller than any such power, as `exp(-x)` is.
    pub may_vanish: bool,
    /// Whether it may be far larger, as `exp(x)` is.
    pub may_explode: bool,
}

impl Scale {
    pub const CONSTANT: Self = Self { degree: 0.0, may_vanish: false, may_explode: false };
    pub const INPUT: Self = Self { degree: 1.0, ..Self::CONSTANT };
    const STEEP: Self = Self { degree: 1.0, may_vanish: true, may_explode: true };

    /// One or the other of two values.
    pub fn either(self, other: Self) -> Self {
        Self {
            degree: if self.degree.abs() < other.degree.abs() { other.degree } else { self.degree },
            may_vanish: self.may_vanish || other.may_vanish,
            may_explode: self.may_explode || other.may_explode,
        }
    }

    /// The better of two accounts of one value.
    pub fn meet(self, other: Self) -> Self {
        Self {
            degree: if self.degree.abs() < other.degree.abs() { self.degree } else { other.degree },
            may_vanish: self.may_vanish && other.may_vanish,
            may_explode: self.may_explode && other.may_explode,
        }
    }

    fn times(self, other: Self) -> Self {
        Self { degree: self.degree + other.degree, ..self.either(other) }
    }

    fn power(self, exponent: f32) -> Self {
        let degree = self.degree * exponent;
        match exponent {
            0.0.. => Self { degree, ..self },
            _ => Self { degree, may_vanish: self.may_explode, may_explode: self.may_vanish },
        }
    }

    /// The scale of a primitive's result, given the bounds of that and of its second operand.
    pub fn apply(op: Math, args: &[Self], second: Bounds, result: Bounds) -> Self {
        use Math::*;
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let mut scale = match op {
            Mul => a.times(b),
            Fma => a.times(b).either(args[2]),
            Div => a.times(b.power(-1.0)),
            Rcp => a.power(-1.0),
            Sqrt => a.power(0.5),
            Rsqrt => a.power(-0.5),
            Pow if second.low == second.high && second.magnitude() <= SAFE_DEGREE.into() => {
                a.power(second.low as f32)
            }
            Pow | Exp | Exp2 | Sinh | Cosh | Tan | Ldexp => Self::STEEP,
            Select => b.either(args[2]),
            Add | Neg | Abs | Min | Max | NMin | NMax | Clamp | NClamp => a.either(b),
            _ => Self::INPUT,
        };
        if result.magnitude() <= 2.0 && a.degree >= 0.0 && !matches!(op, Mul | Neg) {
            scale.degree = 0.0;
        }
        scale.may_explode &= result.magnitude() > *TESTED_SIZES.end();
        scale.may_vanish &= result.low.max(-result.high) < *TESTED_SIZES.start();
        scale
    }
}
