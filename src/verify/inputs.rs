//! The inputs of a trial. Each is a function of its address, so both shaders see the same.

use super::noise::Noise;
use super::steer::Steering;
use crate::ir::interpret::{Observation, Place, World};
use crate::ir::value::{Exact, Lanes, Operand, expand};
use crate::ir::{BlockId, ExitKind, Function, Kind, Math, Module, Numeric, Op, Scalar, Value, mix};

/// The number of styles of input. Trials cycle through them.
pub const STYLES: u64 = 6;
/// The first styles give no zeros, ties or non-finite numbers.
const ORDINARY_STYLES: u64 = 3;

/// A trial with ordinary inputs, among them the specialization constants.
pub const SPECIALIZED_TRIAL: u64 = 1;

/// The number of the `n`th trial with ordinary inputs, after those that run freely.
pub fn ordinary_trial(n: u64) -> u64 {
    (1000 + n) * STYLES + n % ORDINARY_STYLES
}

/// The numbers that a shader compares with: inputs near them take both sides of its branches.
pub fn dictionary(module: &Module, function: &Function) -> Vec<f64> {
    let mut numbers = vec![0.0, 1.0];
    for inst in function.placed().map(|value| &function[value]) {
        if let Op::Math(Math::Lt | Math::Le | Math::Eq | Math::Ne) = inst.op {
            let constants = inst.args.iter().filter_map(|&arg| module.constant(function[arg].op));
            numbers.extend(constants.map(|constant| constant.ty.scalar.decode(constant.lanes[0])));
        }
    }
    for block in &function.blocks {
        if let ExitKind::Switch(cases) = &block.exit.kind {
            numbers.extend(cases.iter().map(|&case| case as f64));
        }
    }
    numbers
}

/// A number in `0..1` from random bits.
pub fn fraction(random: u64) -> f64 {
    (random >> 11) as f64 / (1u64 << 53) as f64
}

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    trial: u64,
    dictionary: &'a [f64],
    /// Inputs that have been given other values. The last for an address counts.
    pinned: &'a [Observation],
}

impl<'a> Inputs<'a> {
    pub fn new(trial: u64, dictionary: &'a [f64]) -> Self {
        Self { trial, dictionary, pinned: &[] }
    }

    pub fn with(self, pinned: &'a [Observation]) -> Self {
        Self { pinned, ..self }
    }

    /// A value that may tip a branch: one at or beside a number of the dictionary, or any other.
    pub fn guess(&self, ty: Scalar, random: u64) -> u64 {
        let random = mix(random, 1);
        let number = self.dictionary[(random >> 8) as usize % self.dictionary.len()];
        match random % 8 {
            _ if ty.kind == Kind::Bool => random >> 3 & 1,
            0..3 => ty.encode(number),
            3 => ty.encode(number + 1.0),
            4 => ty.encode(number - 1.0),
            5 => ty.encode(number * (0.5 + fraction(random))),
            _ => Self::new(random >> 3, self.dictionary).value(0, ty),
        }
    }

    fn value(&self, address: u64, ty: Scalar) -> u64 {
        let random = mix(mix(address, self.trial), 0);
        let (unit, choice) = (fraction(random), random as usize & 0x7ff);
        let pick = |numbers: &[f64]| numbers[choice / 4 % numbers.len()];
        let signed = 2.0 * unit - 1.0;
        let (least, greatest) = ty.limits();
        match (ty.kind, self.trial % STYLES) {
            (Kind::Bool, _) => random & 1,
            (Kind::Float, 0) => ty.encode(0.1 + 0.9 * unit),
            (Kind::Float, 1) => ty.encode(signed),
            (Kind::Float, 2) => ty.encode(signed * 2f64.powi(choice as i32 % 9 - 3)),
            (Kind::Float, 3) if choice % 4 > 0 => {
                ty.encode(pick(&[0.0, 0.0, -0.0, 1.0, -1.0, 0.5, 2.0]))
            }
            (Kind::Float, 4) if choice % 4 == 0 => ty.encode(pick(self.dictionary)),
            (Kind::Float, 5) if choice % 16 == 0 => {
                ty.encode([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0][choice / 16 % 4])
            }
            (Kind::Float, _) => ty.encode(2.0 * signed),
            (_, 0) => 1 + random % 3,
            (_, 1) => random % 8,
            (_, 2) => random & ty.mask(),
            (_, 3) => [0, 0, 1, 2, -1, least, greatest][choice % 7] as u64 & ty.mask(),
            (_, 4) => ty.encode(pick(self.dictionary) + [0.0, 0.0, 1.0, -1.0][choice % 4]),
            _ => random % 100,
        }
    }
}

/// Everything outside the shader in one run.
pub struct Environment<'a> {
    pub inputs: Inputs<'a>,
    pub steering: Option<Steering<'a>>,
    pub noise: Option<Noise<'a>>,
    /// Receives each input that is read, and each edge that is forced.
    pub log: Option<&'a mut Vec<Observation>>,
}

impl World for Environment<'_> {
    fn input(&mut self, address: u64, ty: Scalar) -> u64 {
        let pinned = self.inputs.pinned.iter().rfind(|pin| pin.place == Place::Memory(address));
        let bits =
            pinned.map_or_else(|| self.inputs.value(address, ty), |pin| pin.bits & ty.mask());
        if let Some(noise) = &mut self.noise {
            noise.has_read_non_finite |= !ty.decode(bits).is_finite();
        }
        if let Some(log) = &mut self.log {
            log.push(Observation { place: Place::Memory(address), ty, bits });
        }
        bits
    }

    fn specialization(&mut self, key: u64, ty: Scalar, default: u64) -> u64 {
        if self.inputs.trial.is_multiple_of(2) { default } else { self.input(key >> 2, ty) }
    }

    fn undefined(&mut self, ty: Scalar) -> u64 {
        self.noise.as_mut().map_or(0, |noise| noise.anything(ty))
    }

    #[inline]
    fn compute(
        &mut self,
        value: Value,
        op: Math,
        ty: Numeric,
        args: &[Operand<u64>],
    ) -> Lanes<u64> {
        match &mut self.noise {
            Some(noise) => noise.compute(value, op, ty, args),
            None => expand(&mut Exact, op, ty, args),
        }
    }

    fn steer(&mut self, block: BlockId) -> Option<usize> {
        let edge = self.steering.as_mut()?.edge_from(block)?;
        if let Some(log) = &mut self.log {
            log.push(Observation { place: Place::Branch, ty: Scalar::U32, bits: edge as u64 });
        }
        Some(edge)
    }
}
