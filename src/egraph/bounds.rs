//! Ranges, finiteness and known bits of one lane, and how each primitive changes them.

use crate::ir::value::primitive;
use crate::ir::{Kind, Math, Scalar};

/// What holds of a lane's value, whatever the inputs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    /// Unless it is a NaN, it is at least this.
    pub low: f64,
    /// Unless it is a NaN, it is at most this.
    pub high: f64,
    /// Whether it may be a NaN.
    pub maybe_nan: bool,
    /// For an integer or boolean, the bits that may be set.
    pub maybe_set: u64,
    /// For an integer or boolean, the bits that are surely set.
    pub surely_set: u64,
}

const INFINITY: f64 = f64::INFINITY;
/// Integers up to this size are exact in an `f64`.
const EXACT: f64 = (1u64 << 52) as f64;

impl Bounds {
    /// Any value of a type.
    pub fn any(ty: Scalar) -> Self {
        let (low, high) = match ty.limits() {
            _ if ty.is_float() || ty.bits == 64 => {
                (if ty.kind == Kind::Uint { 0.0 } else { -INFINITY }, INFINITY)
            }
            (least, greatest) => (least as f64, greatest as f64),
        };
        Self { low, high, maybe_nan: ty.is_float(), maybe_set: ty.mask(), surely_set: 0 }
    }

    /// One value.
    pub fn exactly(ty: Scalar, bits: u64) -> Self {
        let number = ty.decode(bits);
        match ty.is_float() {
            true if number.is_nan() => Self::any(ty),
            true => Self { low: number, high: number, maybe_nan: false, ..Self::any(ty) },
            false => {
                Self { maybe_set: bits, surely_set: bits, ..Self::integers(ty, number, number) }
            }
        }
    }

    /// Either of two.
    pub fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            maybe_nan: self.maybe_nan || other.maybe_nan,
            maybe_set: self.maybe_set | other.maybe_set,
            surely_set: self.surely_set & other.surely_set,
        }
    }

    /// Both of two.
    pub fn meet(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
            maybe_nan: self.maybe_nan && other.maybe_nan,
            maybe_set: self.maybe_set & other.maybe_set,
            surely_set: self.surely_set | other.surely_set,
        }
    }

    /// Whether a lane with these bits is within the bounds.
    pub fn admit(self, ty: Scalar, bits: u64) -> bool {
        let number = ty.decode(bits);
        let bits_fit = ty.is_float() || bits & !self.maybe_set == 0 && self.surely_set & !bits == 0;
        if number.is_nan() {
            self.maybe_nan
        } else {
            bits_fit && (self.low..=self.high).contains(&number)
        }
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// Whether it is neither infinite nor a NaN.
    pub fn is_finite(self) -> bool {
        !self.maybe_nan && self.magnitude() < INFINITY
    }

    /// Whether zero is within the range.
    pub fn has_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    /// The bounds of a primitive's result. `same` says that its first two operands are one value.
    pub fn apply(op: Math, result: Scalar, operand: Scalar, args: &[Self], same: bool) -> Self {
        let any = Self::any(result);
        match op {
            Math::Select => args[1].hull(args[2]),
            Math::Clamp | Math::NClamp => {
                let raised = Self::apply(Math::Max, result, operand, &args[..2], false);
                Self::apply(Math::Min, result, operand, &[raised, args[2]], false)
            }
            Math::Min | Math::NMin => {
                args[0].negated().greater(args[1].negated()).negated().or_bits_of(args)
            }
            Math::Max | Math::NMax => args[0].greater(args[1]).or_bits_of(args),
            Math::Convert if result.is_float() => args[0].rounded_to(result),
            Math::Convert | Math::Bitcast if operand.is_integer() && result.is_integer() => {
                Self::integers(result, args[0].low, args[0].high)
            }
            Math::Convert if !args[0].maybe_nan => {
                Self::integers(result, args[0].low.trunc(), args[0].high.trunc())
            }
            _ if result.is_float() != operand.is_float() || result.kind == Kind::Bool => any,
            _ if result.is_float() => Self::of_float(op, result, args, same),
            _ => Self::of_integer(op, result, args),
        }
    }

    /// The bounds once rounded to a float type.
    pub fn rounded_to(self, ty: Scalar) -> Self {
        Self::floats(ty, [self.low, self.high], self.maybe_nan)
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn or_bits_of(self, args: &[Self]) -> Self {
        let either = args[0].hull(args[1]);
        Self { maybe_set: either.maybe_set, surely_set: either.surely_set, ..self }
    }

    /// The maximum, which is the other operand where one is a NaN.
    fn greater(self, other: Self) -> Self {
        let mut low = self.low.max(other.low);
        for (nan, rest) in [(self, other), (other, self)] {
            low = if nan.maybe_nan { low.min(rest.low) } else { low };
        }
        Self {
            low,
            high: self.high.max(other.high),
            maybe_nan: self.maybe_nan && other.maybe_nan,
            ..self
        }
    }

    /// Rounding is monotonic, so rounded ends bound rounded results. Denormals may flush.
    fn floats<const N: usize>(ty: Scalar, ends: [f64; N], maybe_nan: bool) -> Self {
        let least_normal = if ty.bits == 16 { 0.5f64.powi(14) } else { f32::MIN_POSITIVE.into() };
        let round = |end: f64| ty.decode(ty.encode(end));
        let low = round(
            ends.iter()
                .fold(INFINITY, |low, &end| if end.is_nan() { -INFINITY } else { low.min(end) }),
        );
        let high = round(
            ends.iter()
                .fold(-INFINITY, |high, &end| if end.is_nan() { INFINITY } else { high.max(end) }),
        );
        Self {
            low: if low < least_normal { low.min(0.0) } else { low },
            high: if high > -least_normal { high.max(0.0) } else { high },
            maybe_nan,
            ..Self::any(ty)
        }
    }

    /// A chip's approximation may overshoot a little, but keeps the sign.
    fn approximated(self) -> Self {
        let slack = |end: f64| if end.is_finite() { end.abs() / 256.0 } else { 0.0 };
        Self { low: self.low - slack(self.low), high: self.high + slack(self.high), ..self }
    }

    fn of_float(op: Math, ty: Scalar, args: &[Self], same: bool) -> Self {
        use Math::*;
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let nan = a.maybe_nan || b.maybe_nan;
        let unbounded = |x: Self| x.magnitude() == INFINITY;
        let least_size = if a.has_zero() { 0.0 } else { a.low.abs().min(a.high.abs()) };
        let at = |end: f64| ty.decode(primitive(op, ty, ty, &[ty.encode(end)]));
        match op {
            Neg => a.negated(),
            Abs => Self { low: least_size, high: a.magnitude(), ..a },
            Add => Self::floats(
                ty,
                [a.low + b.low, a.high + b.high],
                nan || unbounded(a) && unbounded(b),
            ),
            Mul if same => {
                Self::floats(ty, [least_size * least_size, a.magnitude() * a.magnitude()], nan)
            }
            Mul => {
                let product = |x: f64, y: f64| if x == 0.0 || y == 0.0 { 0.0 } else { x * y };
                let ends = [
                    product(a.low, b.low),
                    product(a.low, b.high),
                    product(a.high, b.low),
                    product(a.high, b.high),
                ];
                Self::floats(
                    ty,
                    ends,
                    nan || unbounded(a) && b.has_zero() || unbounded(b) && a.has_zero(),
                )
            }
            // A zero at an end may have either sign, so it is no better than one inside.
            Rcp if !a.has_zero() => {
                Self::floats(ty, [1.0 / a.low, 1.0 / a.high], nan).approximated()
            }
            Div if !b.has_zero() => {
                let reciprocal = Self::of_float(Rcp, ty, &[b], false);
                Self::of_float(Mul, ty, &[a, reciprocal], false)
            }
            Floor | Ceil | Round | RoundEven | Trunc | Sign => {
                Self::floats(ty, [at(a.low), at(a.high)], nan)
            }
            Exp | Exp2 => Self::floats(ty, [at(a.low), at(a.high)], nan).approximated(),
            Sqrt => Self::floats(ty, [at(a.low.max(0.0)), at(a.high.max(0.0))], nan || a.low < 0.0)
                .approximated(),
            Rsqrt if a.low > 0.0 => Self::floats(ty, [at(a.low), at(a.high)], nan).approximated(),
            Fract => Self::floats(ty, [0.0, 1.0], nan || unbounded(a)),
            Sin | Cos => Self::floats(ty, [-1.0, 1.0], nan || unbounded(a)).approximated(),
            Pow if a.high <= 1.0 && b.low >= 0.0 => {
                Self::floats(ty, [0.0, 1.0], true).approximated()
            }
            Pow => Self::floats(ty, [0.0, INFINITY], true),
            _ => Self::any(ty),
        }
    }

    /// The integers from `low` to `high`, or any if those may wrap.
    fn integers(ty: Scalar, low: f64, high: f64) -> Self {
        let any = Self::any(ty);
        if !(low >= any.low.max(-EXACT) && high <= any.high.min(EXACT)) {
            return any;
        }
        let maybe_set =
            if low < 0.0 { ty.mask() } else { (high as u64 + 1).next_power_of_two() - 1 };
        Self { low, high, maybe_set, ..any }
    }

    fn from_bits(ty: Scalar, maybe_set: u64, surely_set: u64) -> Self {
        let (maybe_set, surely_set) = (maybe_set & ty.mask(), surely_set & ty.mask());
        let range = match ty.integer(maybe_set) {
            ..0 => Self::any(ty),
            high => Self::integers(ty, surely_set as f64, high as f64),
        };
        Self { maybe_set, surely_set, ..range }
    }

    fn of_integer(op: Math, ty: Scalar, args: &[Self]) -> Self {
        use Math::*;
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let known = |x: Self| {
            (x.low == x.high && x.low >= 0.0 && x.low < ty.bits.into()).then_some(x.low as u32)
        };
        let natural = a.low >= 0.0 && b.low >= 0.0;
        match op {
            Set => Self::exactly(ty, 0).hull(Self::exactly(ty, ty.mask())),
            Add => Self::integers(ty, a.low + b.low, a.high + b.high),
            Neg => Self::integers(ty, -a.high, -a.low),
            Mul if natural => Self::integers(ty, a.low * b.low, a.high * b.high),
            Div if natural => Self::integers(ty, 0.0, a.high),
            Rem | Mod if natural => Self::integers(ty, 0.0, a.high.min(b.high - 1.0).max(0.0)),
            And => Self::from_bits(ty, a.maybe_set & b.maybe_set, a.surely_set & b.surely_set),
            Or => Self::from_bits(ty, a.maybe_set | b.maybe_set, a.surely_set | b.surely_set),
            Xor => Self::from_bits(ty, a.maybe_set | b.maybe_set, 0),
            Not => Self::from_bits(ty, !a.surely_set, !a.maybe_set),
            Shl if let Some(count) = known(b) => {
                Self::from_bits(ty, a.maybe_set << count, a.surely_set << count)
            }
            Shr if let Some(count) = known(b).filter(|_| a.low >= 0.0) => {
                Self::from_bits(ty, a.maybe_set >> count, a.surely_set >> count)
            }
            BitExtract if let Some(count) = known(args[2]).filter(|_| ty.kind == Kind::Uint) => {
                Self::from_bits(ty, (1 << count) - 1, 0)
            }
            BitCount => Self::integers(ty, 0.0, ty.bits.into()),
            _ => Self::any(ty),
        }
    }
}
