//! What code costs after Mesa's ACO compiler: one for each instruction, and more for slow ones.

use smallvec::SmallVec;

use super::Gcn;
use crate::egraph::{Cost, CostModel, Effect, ScalarOperand, ScalarOperation};
use crate::ir::{IntrinsicKind, Kind, Math, Scalar, Space, Stage};

const ONE: Cost = Cost::instructions(1);
/// It holds its unit for four cycles, but other work overlaps it.
const TRANSCENDENTAL: Cost = ONE.slower_by(12);
/// An output scale is free only if the product is not fused or shared after all.
const OUTPUT_SCALE: Cost = Cost::sixty_fourths(24);

/// Whether a constant is encoded in the operand field itself.
fn is_inline(ty: Scalar, bits: u64) -> bool {
    match ty.decode(bits) {
        number if ty.is_float() => [0.0, 0.5, 1.0, 2.0, 4.0].contains(&number.abs()),
        _ => (-16..=64).contains(&Scalar::new(Kind::Int, ty.bits).integer(bits)),
    }
}

impl Gcn {
    /// The moves that bring in the scalar registers and literals that the instruction cannot read.
    fn moves(&self, ScalarOperation { op, operand, operands, .. }: ScalarOperation) -> u64 {
        let (mut literals, mut scalars) =
            (SmallVec::<[u64; 4]>::new(), SmallVec::<[u32; 4]>::new());
        for &source in operands {
            match source {
                ScalarOperand::Constant(bits)
                    if !is_inline(operand, bits) && !literals.contains(&bits) =>
                {
                    literals.push(bits)
                }
                ScalarOperand::Uniform(id) if !scalars.contains(&id) => scalars.push(id),
                _ => {}
            }
        }
        // A select reads its mask over the bus too, and a multiply-add has short forms with a literal.
        let mask =
            usize::from(op == Math::Select && !matches!(operands[0], ScalarOperand::Uniform(_)));
        let room = usize::from(self.wide_literals || operands.len() < 3 || op == Math::Mad);
        let read = literals.len().min(room);
        (literals.len() - read + (read + scalars.len() + mask).saturating_sub(self.constant_bus))
            as u64
    }
}

fn float_cost(ScalarOperation { op, operand, operands, .. }: ScalarOperation) -> Cost {
    use Math::*;
    use ScalarOperand::{Constant, SoleResult};
    let number = |index: usize| {
        if let Constant(bits) = operands[index] { Some(operand.decode(bits)) } else { None }
    };
    let scales = |by: usize| {
        operands[1 - by] == SoleResult
            && number(by).is_some_and(|n| [0.5, 2.0, 4.0].contains(&n.abs()))
    };
    match op {
        Abs => Cost::FREE,
        Clamp | NClamp
            if operands[0] == SoleResult && number(1) == Some(0.0) && number(2) == Some(1.0) =>
        {
            Cost::FREE
        }
        Clamp | NClamp if number(1).is_none() || number(2).is_none() => ONE * 2,
        Mul if operand.bits == 32 && (scales(0) || scales(1)) => OUTPUT_SCALE,
        Rcp | Sqrt | Rsqrt | Exp2 | Log2 if operand.bits == 64 => ONE * 8,
        Rcp | Sqrt | Rsqrt | Exp2 | Log2 => TRANSCENDENTAL,
        Sin | Cos => TRANSCENDENTAL + ONE,
        Tan | Sinh | Cosh => TRANSCENDENTAL * 3 + ONE * 2,
        Asin | Acos | Atan | Atan2 | Tanh | Asinh | Acosh | Atanh => TRANSCENDENTAL + ONE * 14,
        Sign | Quantize => ONE * 3,
        // Two halves share an instruction when they come from one vector operation.
        Add | Mul | Mad | Fma | Min | Max if operand.bits == 16 => Cost::sixty_fourths(40),
        _ if operand.bits == 64 => ONE.slower_by(64),
        _ => ONE,
    }
}

fn integer_cost(ScalarOperation { op, result, operand, operands }: ScalarOperation) -> Cost {
    use Math::*;
    let constant = operands.iter().rev().find_map(|&source| {
        if let ScalarOperand::Constant(bits) = source { Some(bits) } else { None }
    });
    let by_power_of_two = constant.is_some_and(u64::is_power_of_two);
    let cost = match op {
        Bitcast => Cost::FREE,
        Convert if result.is_integer() && result.bits <= operand.bits => Cost::FREE,
        // An inverted comparison is as cheap as the plain one.
        Not if operand == Scalar::BOOL && operands[0] == ScalarOperand::SoleResult => Cost::FREE,
        Mul if !by_power_of_two => ONE.slower_by(12),
        Div | Rem | Mod if by_power_of_two => ONE * if operand.kind == Kind::Int { 4 } else { 1 },
        Div | Rem | Mod => ONE * if constant.is_some() { 5 } else { 20 },
        Abs | FindMsb | BitInsert => ONE * 2,
        Clamp if constant.is_none() => ONE * 2,
        _ => ONE,
    };
    cost * if operand.bits == 64 { 2 } else { 1 }
}

impl CostModel for Gcn {
    fn operation(&self, operation: ScalarOperation) -> Cost {
        let is_float = operation.operand.is_float();
        let cost = if is_float { float_cost(operation) } else { integer_cost(operation) };
        // Integer work on uniform values runs on the scalar unit, which has no bus limit.
        let is_vector = |source: &ScalarOperand| {
            matches!(source, ScalarOperand::SoleResult | ScalarOperand::Register)
        };
        let on_vector_unit = is_float || operation.operands.iter().any(is_vector);
        cost + ONE * if on_vector_unit && cost != Cost::FREE { self.moves(operation) } else { 0 }
    }

    fn fuses(&self, ty: Scalar) -> bool {
        ty.is_float()
    }

    fn effect(&self, effect: Effect, stage: Stage) -> Cost {
        let vectors = |lanes: u64| lanes.div_ceil(4);
        Cost::instructions(match effect {
            Effect::Load(Space::Input, lanes) if stage == Stage::Fragment => 2 * lanes,
            Effect::Load(Space::Buffer | Space::Push, lanes) => lanes.div_ceil(16),
            Effect::Load(Space::Handle, _) => 1,
            Effect::Store(Space::Output, lanes) => vectors(lanes),
            Effect::Load(_, lanes) | Effect::Store(_, lanes) => 2 * vectors(lanes),
            Effect::Intrinsic(IntrinsicKind::Texture, _) => 4,
            Effect::Intrinsic(IntrinsicKind::Derivative, lanes) => 2 * lanes,
            Effect::Intrinsic(
                IntrinsicKind::Pure | IntrinsicKind::DebugDeclare(_) | IntrinsicKind::DebugValue,
                _,
            ) => 0,
            Effect::Intrinsic(..) | Effect::Branch => 3,
            Effect::Prologue if stage == Stage::Vertex => {
                if self.primitive_shaders {
                    28
                } else {
                    10
                }
            }
            Effect::Prologue => 4,
        })
    }

    fn registers(&self, live_values: u32) -> u32 {
        // The stage's own arguments take a few.
        (live_values + 2).next_multiple_of(self.register_granule)
    }

    fn occupancy(&self, registers: u32) -> u32 {
        (self.register_pool / registers.max(1)).min(self.max_waves)
    }
}
