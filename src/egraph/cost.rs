//! The trait through which a target says what code costs once its driver has compiled it.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use crate::ir::{IntrinsicKind, Math, Scalar, Space, Stage};

/// A cost, in 64ths of an ordinary instruction, and the instructions that it stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    /// What the search minimizes. Slow instructions weigh more than they count.
    pub weight: u64,
    /// The number of instructions, in 64ths too.
    pub count: u64,
}

impl Cost {
    /// Nothing.
    pub const FREE: Self = Self::instructions(0);
    /// The weight and count of one instruction.
    pub const UNIT: u64 = 64;

    /// That many ordinary instructions.
    pub const fn instructions(count: u64) -> Self {
        Self::sixty_fourths(count * Self::UNIT)
    }

    /// An instruction that the driver removes only some of the time.
    pub const fn sixty_fourths(count: u64) -> Self {
        Self { weight: count, count }
    }

    /// The same instructions, weighing `sixty_fourths` more.
    pub const fn slower_by(self, sixty_fourths: u64) -> Self {
        Self { weight: self.weight + sixty_fourths, ..self }
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, count: self.count + other.count }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<u64> for Cost {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self { weight: self.weight * times, count: self.count * times }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::FREE, Add::add)
    }
}

/// How often code at a loop depth is taken to run.
pub fn frequency(loop_depth: u8) -> u64 {
    4u64.pow(loop_depth.min(4).into())
}

/// Where a scalar operand comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ScalarOperand {
    /// A constant with these bits.
    Constant(u64),
    /// A value that all invocations share and no float arithmetic made. Equal numbers are one value.
    Uniform(u32),
    /// The result of arithmetic that nothing else uses, and that may take an output modifier.
    SoleResult,
    /// Anything else.
    Register,
}

/// One operation on scalars, after the driver's own simplifications.
#[derive(Debug, Clone, Copy)]
pub struct ScalarOperation<'a> {
    /// A primitive, or `mad` where [`CostModel::fuses`]. Float negation appears only where its
    /// result leaves the arithmetic; float division, `pow`, `exp` and `log` never do.
    pub op: Math,
    /// The type of the result.
    pub result: Scalar,
    /// The type of the ruling operand.
    pub operand: Scalar,
    /// The operands.
    pub operands: &'a [ScalarOperand],
}

/// Work other than arithmetic.
#[derive(Debug, Clone, Copy)]
pub enum Effect {
    /// A load of this many lanes.
    Load(Space, u64),
    /// A store of this many lanes.
    Store(Space, u64),
    /// An intrinsic with a result of this many lanes.
    Intrinsic(IntrinsicKind, u64),
    /// A conditional branch, or one case of a switch.
    Branch,
    /// What every shader of the stage starts and ends with.
    Prologue,
}

/// What a chip and its driver charge.
pub trait CostModel: Sync {
    /// The cost of arithmetic.
    fn operation(&self, operation: ScalarOperation) -> Cost;

    /// Whether a product of this type and the sum that uses it become one `mad`.
    fn fuses(&self, ty: Scalar) -> bool;

    /// The cost of anything else.
    fn effect(&self, effect: Effect, stage: Stage) -> Cost;

    /// The registers that are allocated to hold this many 32-bit values.
    fn registers(&self, live_values: u32) -> u32;

    /// How many groups of invocations can be in flight with that many registers each.
    fn occupancy(&self, registers: u32) -> u32;
}
