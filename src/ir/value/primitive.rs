//! Operations on single lanes.
//!
//! Where the source languages leave a result undefined, this picks one: integer division by zero
//! gives 0, shift counts wrap, conversions to integers saturate, and `min` and `max` prefer a
//! number to a NaN. `libm` keeps results alike on every platform.

use crate::ir::{Kind, Math, Scalar};

/// The bits that `op` yields, where `operand` is the type of its ruling operand.
/// The exponent of `ldexp` is an `i32`.
///
/// # Panics
/// If [`expand`](super::expand) defines `op`, or the types do not fit it.
#[inline]
pub fn primitive(op: Math, result: Scalar, operand: Scalar, args: &[u64]) -> u64 {
    match op {
        Math::Select => args[if args[0] != 0 { 1 } else { 2 }],
        Math::Bitcast => args[0],
        Math::Set => args[0].wrapping_neg() & result.mask(),
        Math::Convert => convert(result, operand, args[0]),
        _ if operand.is_float() => float(op, operand, args),
        _ => integer(op, operand, args) & result.mask(),
    }
}

fn convert(to: Scalar, from: Scalar, bits: u64) -> u64 {
    match (from.is_float(), to.is_float()) {
        (false, false) => from.integer(bits) as u64 & to.mask(),
        (true, false) => {
            let (least, greatest) = to.limits();
            (from.decode(bits) as i128).clamp(least, greatest) as u64 & to.mask()
        }
        (false, true) if to == Scalar::F32 => (from.integer(bits) as f32).to_bits().into(),
        _ => rounded(to, from.decode(bits)),
    }
}

/// Every NaN that is computed is the same one: its sign and payload are free, yet a bit cast sees them.
#[inline]
fn rounded(ty: Scalar, value: f64) -> u64 {
    ty.encode(if value.is_nan() { f64::NAN } else { value })
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b < a || (b == a && b.is_sign_negative()) { b } else { a }
}

fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

/// Computes in `f64` and rounds again, which is exact for `+ - * /` and `sqrt` of narrower types.
#[inline]
fn float(op: Math, ty: Scalar, args: &[u64]) -> u64 {
    use Math::*;
    let a = ty.decode(args[0]);
    let b = || ty.decode(args[1]);
    let c = || ty.decode(args[2]);
    let result = match op {
        Add => a + b(),
        Mul => a * b(),
        Neg => -a,
        Div => a / b(),
        Rcp => 1.0 / a,
        Abs => a.abs(),
        Sign if a == 0.0 || a.is_nan() => a,
        Sign => a.signum(),
        Min | NMin => minimum(a, b()),
        Max | NMax => maximum(a, b()),
        Clamp | NClamp => minimum(maximum(a, b()), c()),
        Fma if ty == Scalar::F32 => libm::fmaf(a as f32, b() as f32, c() as f32).into(),
        Fma => libm::fma(a, b(), c()),
        Floor => a.floor(),
        Ceil => a.ceil(),
        Round | RoundEven => a.round_ties_even(),
        Trunc => a.trunc(),
        Fract => a - a.floor(),
        Sqrt => a.sqrt(),
        Rsqrt => 1.0 / a.sqrt(),
        // Chips compute exp2(y * log2(x)), which has no value for a negative base.
        Pow if a < 0.0 || a.is_nan() => f64::NAN,
        Pow => libm::pow(a.abs(), b()),
        Exp => libm::exp(a),
        Exp2 => libm::exp2(a),
        Log => libm::log(a),
        Log2 => libm::log2(a),
        Sin => libm::sin(a),
        Cos => libm::cos(a),
        Tan => libm::tan(a),
        Asin => libm::asin(a),
        Acos => libm::acos(a),
        Atan => libm::atan(a),
        Atan2 => libm::atan2(a, b()),
        Sinh => libm::sinh(a),
        Cosh => libm::cosh(a),
        Tanh => libm::tanh(a),
        Asinh => libm::asinh(a),
        Acosh => libm::acosh(a),
        Atanh => libm::atanh(a),
        Ldexp => libm::scalbn(a, args[1] as i32),
        Quantize if a.abs() < half::f16::MIN_POSITIVE.to_f64() => 0f64.copysign(a),
        Quantize => Scalar::F16.decode(Scalar::F16.encode(a)),
        Lt => return (a < b()).into(),
        Le => return (a <= b()).into(),
        Eq => return (a == b()).into(),
        Ne => return (a != b()).into(),
        OrderedNe => return a.partial_cmp(&b()).is_some_and(|order| order.is_ne()).into(),
        IsNan => return a.is_nan().into(),
        IsInf => return a.is_infinite().into(),
        _ => unreachable!("{} is no primitive on {ty}", op.name()),
    };
    rounded(ty, result)
}

fn integer(op: Math, ty: Scalar, args: &[u64]) -> u64 {
    use Math::*;
    let number = |index: usize| ty.integer(args[index]);
    let width = u64::from(ty.bits);
    let field = |offset: u64, count: u64| {
        let offset = offset % width;
        (offset, count.min(width - offset))
    };
    let ones = |count: u64| ((1u128 << count) - 1) as u64;
    match op {
        Add => args[0].wrapping_add(args[1]),
        Mul => args[0].wrapping_mul(args[1]),
        Neg => args[0].wrapping_neg(),
        Div | Rem | Mod if args[1] == 0 => 0,
        Div => (number(0) / number(1)) as u64,
        Rem => (number(0) % number(1)) as u64,
        Mod => ((number(0) % number(1) + number(1)) % number(1)) as u64,
        Abs => number(0).unsigned_abs() as u64,
        Sign => number(0).signum() as u64,
        Min => number(0).min(number(1)) as u64,
        Max => number(0).max(number(1)) as u64,
        Clamp => number(0).max(number(1)).min(number(2)) as u64,
        Lt => (number(0) < number(1)).into(),
        Le => (number(0) <= number(1)).into(),
        Eq => (args[0] == args[1]).into(),
        Ne => (args[0] != args[1]).into(),
        Not => !args[0],
        And => args[0] & args[1],
        Or => args[0] | args[1],
        Xor => args[0] ^ args[1],
        Shl => args[0] << (args[1] % width),
        Shr => (number(0) >> (args[1] % width)) as u64,
        BitCount => args[0].count_ones().into(),
        BitReverse => args[0].reverse_bits() >> (64 - width),
        FindLsb if args[0] == 0 => u64::MAX,
        FindLsb => args[0].trailing_zeros().into(),
        FindMsb => number(0).max(!number(0)).checked_ilog2().map_or(u64::MAX, u64::from),
        BitExtract => {
            let (offset, count) = field(args[1], args[2]);
            let bits = args[0] >> offset & ones(count);
            let negative = ty.kind == Kind::Int && count > 0 && bits >> (count - 1) != 0;
            if negative { bits | !ones(count) } else { bits }
        }
        BitInsert => {
            let (offset, count) = field(args[2], args[3]);
            args[0] & !(ones(count) << offset) | (args[1] & ones(count)) << offset
        }
        _ => unreachable!("{} is no primitive on {ty}", op.name()),
    }
}
