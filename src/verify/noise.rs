//! Tells a wrong result from one that the float contract allows.
//!
//! The first shader runs again with all that the contract leaves free made random: the last bits of
//! each rounding, the sign of zero, what follows from a non-finite number, and undefined values.
//! Strict regions get no noise. A difference is excused where such runs move the same output as far.

use smallvec::SmallVec;

use super::inputs::fraction;
use super::{Mismatch, Subject, Trial, distance, divergence};
use crate::ir::interpret::{Place, Program, Run};
use crate::ir::pass::{exact_values, isolate_position};
use crate::ir::value::{Algebra, Exact, Lanes, Operand, expand, primitive};
use crate::ir::{FloatMode, Function, Math, Numeric, Op, Scalar, Value, mix};

/// A tie tips in about two runs of five, so this many all but never miss it.
const RUNS: u64 = 48;
/// An undefined integer takes one of sixteen values, so this many all but surely change it.
const UNDEFINED_RUNS: u64 = 8;
/// A rewrite may have four times the worst error, and random errors stay well below the worst.
const MARGIN: f64 = 16.0;

/// The distance from a float of this size that needs no excuse.
pub fn tolerance(ty: Scalar, size: f64) -> f64 {
    let roundings = if ty.bits == 16 { 2.0 } else { 64.0 };
    roundings * ty.roundoff() * (size + 0.125)
}

/// Drops the mismatches that noise explains.
pub fn excuse(subject: &Subject, trial: &Trial, float: FloatMode, suspects: &mut Vec<Mismatch>) {
    // The position is rewritten apart, even where the rest of the shader uses it strictly.
    let mut function = subject.inlined.clone();
    isolate_position(subject.module, &mut function, subject.cfg);
    let function = &function;
    let strict = exact_values(subject.module, function, subject.cfg, float);
    let program = Program::new(subject.module, function, subject.stage);
    let quiet = trial.run(&program, subject, None);
    for seed in 0..RUNS {
        let noisy = trial.run(&program, subject, Some(Noise::new(function, &strict, seed)));
        let comparable = divergence(&quiet, &noisy).unwrap_or(usize::MAX);
        suspects.retain(|&Mismatch { index, distance: found }| {
            let pair = quiet.trace.get(index).zip(noisy.trace.get(index));
            let moved = pair.map_or(0.0, |(quiet, noisy)| distance(quiet, noisy));
            index < comparable && (moved == 0.0 || moved * MARGIN < found)
        });
        if suspects.is_empty() {
            return;
        }
    }
}

/// Puts into `actual` the stores of undefined values that `expected` has and it lacks.
pub fn restore_undefined(subject: &Subject, trial: &Trial, expected: &Run, actual: &mut Run) {
    let function = subject.inlined;
    let strict = vec![true; function.insts.len()];
    let program = Program::new(subject.module, function, subject.stage);
    let mut undefined = vec![false; expected.trace.len()];
    for seed in 0..UNDEFINED_RUNS {
        let noise = Noise::new(function, &strict, seed);
        let noisy = trial.run(&program, subject, Some(noise));
        for index in 0..divergence(expected, &noisy).unwrap_or(undefined.len()) {
            undefined[index] |= expected.trace[index].bits != noisy.trace[index].bits;
        }
    }
    let mut rest = std::mem::take(&mut actual.trace).into_iter().peekable();
    for (&wanted, undefined) in expected.trace.iter().zip(undefined) {
        let may_lack = undefined && matches!(wanted.place, Place::Memory(_));
        let found = rest.next_if(|found| !may_lack || found.place == wanted.place);
        actual.trace.extend(found.or(may_lack.then_some(wanted)));
    }
    actual.trace.extend(rest);
}

pub struct Noise<'a> {
    function: &'a Function,
    strict: &'a [bool],
    state: u64,
    /// What this run makes of a number that may give anything, or `None` for a finite one. It is
    /// the same all through, or it would seldom get to the end of a long expression.
    wildcard: Option<f64>,
    /// Only then is there a wildcard. A NaN that noise itself made would excuse every error.
    pub has_read_non_finite: bool,
}

impl<'a> Noise<'a> {
    fn new(function: &'a Function, strict: &'a [bool], seed: u64) -> Self {
        let wildcard = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].get(seed as usize % 4).copied();
        Self { function, strict, state: seed, wildcard, has_read_non_finite: false }
    }

    fn random(&mut self) -> u64 {
        self.state = mix(self.state, 0);
        self.state
    }

    pub fn anything(&mut self, ty: Scalar) -> u64 {
        let random = self.random();
        if !ty.is_float() {
            return random & ty.mask() & 0xf;
        }
        ty.encode((2.0 * fraction(random) - 1.0) * 2f64.powi(random as i32 & 7))
    }

    fn blur(&mut self, ty: Scalar, bits: u64) -> u64 {
        let (number, random) = (ty.decode(bits), self.random());
        match number {
            _ if !number.is_finite() => match self.wildcard {
                Some(wildcard) if self.has_read_non_finite => ty.encode(wildcard),
                _ => self.anything(ty),
            },
            0.0 => ty.encode(if random & 1 == 0 { 0.0 } else { -0.0 }),
            _ => ty.encode(number * (1.0 + 4.0 * ty.roundoff() * (2.0 * fraction(random) - 1.0))),
        }
    }

    pub fn compute(
        &mut self,
        value: Value,
        op: Math,
        ty: Numeric,
        args: &[Operand<u64>],
    ) -> Lanes<u64> {
        if self.strict[value.index()] {
            return expand(&mut Exact, op, ty, args);
        }
        // A relaxed use of a strict value may be computed anew from that value's operands.
        let mut copies: SmallVec<[Lanes<u64>; 4]> =
            args.iter().map(|arg| arg.lanes.into()).collect();
        for ((lanes, arg), &source) in copies.iter_mut().zip(args).zip(&self.function[value].args) {
            let computed =
                matches!(self.function[source].op, Op::Math(_) | Op::Swizzle(_) | Op::Construct);
            let scalar = arg.ty.scalar;
            for bits in lanes.iter_mut().filter(|_| scalar.is_float()) {
                if computed && self.strict[source.index()] || !scalar.decode(*bits).is_finite() {
                    *bits = self.blur(scalar, *bits);
                }
            }
        }
        let args: SmallVec<[_; 4]> =
            args.iter().zip(&copies).map(|(arg, lanes)| Operand { ty: arg.ty, lanes }).collect();
        expand(self, op, ty, &args)
    }
}

impl Algebra for Noise<'_> {
    type Lane = u64;

    fn constant(&mut self, _: Scalar, bits: u64) -> u64 {
        bits
    }

    fn apply(&mut self, op: Math, result: Scalar, operand: Scalar, args: &[u64]) -> u64 {
        use Math::*;
        let bits = primitive(op, result, operand, args);
        let copies =
            matches!(op, Neg | Abs | Sign | Min | Max | Clamp | NMin | NMax | NClamp | Select);
        if result.is_float() && !copies { self.blur(result, bits) } else { bits }
    }
}
