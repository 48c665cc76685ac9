//! Pure instructions: arithmetic, comparisons, and taking composites apart and together.

use rspirv::spirv::{Decoration, GlslStd450Op, Op as Core};
use smallvec::SmallVec;

use super::Result;
use super::binary::Fields;
use super::body::Body;
use crate::ir::spirv::{Code, Instruction, Reads, operation_of};
use crate::ir::{
    Args, Flags, Kind, Math, Numeric, Op, Scalar, Swizzle, Type, TypeDef, Value, is_well_typed,
};

/// A comparison that the IR lacks, as another with its operands swapped or its result negated.
fn rephrase(op: Core) -> (Core, bool, bool) {
    use Core::*;
    match op {
        FOrdGreaterThan => (FOrdLessThan, true, false),
        FOrdGreaterThanEqual => (FOrdLessThanEqual, true, false),
        SGreaterThan => (SLessThan, true, false),
        SGreaterThanEqual => (SLessThanEqual, true, false),
        UGreaterThan => (ULessThan, true, false),
        UGreaterThanEqual => (ULessThanEqual, true, false),
        FUnordLessThan => (FOrdLessThanEqual, true, true),
        FUnordLessThanEqual => (FOrdLessThan, true, true),
        FUnordGreaterThan => (FOrdLessThanEqual, false, true),
        FUnordGreaterThanEqual => (FOrdLessThan, false, true),
        FUnordEqual => (FOrdNotEqual, false, true),
        _ => (op, false, false),
    }
}

/// Whether an instruction is one of those that this file reads, whatever its types.
pub fn is_arithmetic(code: Code) -> bool {
    use Core::*;
    match code {
        Code::Core(CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle) => true,
        Code::Core(CopyObject | CopyLogical) => true,
        Code::Core(op) => operation_of(Code::Core(rephrase(op).0)).is_some(),
        Code::Glsl(_) => operation_of(code).is_some(),
    }
}

impl Body<'_, '_> {
    /// The opcode or GLSL instruction, and the field of its first operand.
    pub fn code(&self, op: Core, instruction: Instruction) -> Result<(Code, usize)> {
        if op == Core::ExtInst
            && self.reader.source.glsl_set == Some(instruction.word(3)?)
            && let Some(glsl) = GlslStd450Op::from_u32(instruction.word(4)?)
        {
            return Ok((Code::Glsl(glsl), 5));
        }
        Ok((Code::Core(op), 3))
    }

    /// Reads a pure instruction. Returns false if it is none, or must be written back as it came.
    pub fn read_arithmetic(&mut self, op: Core, instruction: Instruction) -> Result<bool> {
        let start = self.function[self.block].insts.len();
        let value = self.read_pure(op, instruction)?;
        let made: Args = self.function[self.block].insts[start..].into();
        if let Some(value) = value {
            let id = instruction.word(2)?;
            let (mut flags, others) = self.decorations(id);
            let facts = &self.reader.facts;
            let any_type = |test: &dyn Fn(Type) -> bool| {
                let mut involved =
                    made.iter().flat_map(|v| self.function[*v].args.iter().chain([v]));
                involved.any(|&v| test(self.function[v].ty))
            };
            let is_math = |value: &Value| matches!(self.function[*value].op, Op::Math(_));
            let verbatim = others.iter().any(|words| words[1] != Decoration::NonUniform as u32)
                || any_type(&|ty| facts.is_storage_only(ty));
            if verbatim
                || facts.foreign_arithmetic && made.iter().any(is_math) && any_type(&Type::is_float)
            {
                flags |= Flags::KEEP;
            }
            if !verbatim || made.len() == 1 && is_math(&value) {
                made.iter().for_each(|&made| self.function[made].flags |= flags);
                match verbatim {
                    true => self.define(instruction, value, &[])?,
                    false => self.bind_replaceable(instruction, value)?,
                }
                return Ok(true);
            }
        }
        self.function[self.block].insts.truncate(start);
        Ok(false)
    }

    /// Appends the instructions for a pure operation, if the IR has it for these types.
    pub fn read_pure(&mut self, op: Core, instruction: Instruction) -> Result<Option<Value>> {
        let (code, first) = self.code(op, instruction)?;
        if !is_arithmetic(code) {
            return Ok(None);
        }
        let ty = self.result_type(instruction)?;
        let value = match op {
            Core::CopyObject => Some(self.operand(instruction, 3)?),
            Core::CopyLogical | Core::CompositeConstruct => {
                let args = self.operands(instruction, 3)?;
                self.checked(
                    if op == Core::CopyLogical { Op::Copy } else { Op::Construct },
                    ty,
                    &args,
                )
            }
            Core::CompositeExtract => {
                let from = self.operand(instruction, 3)?;
                instruction.from(4)?.iter().try_fold(from, |from, &index| self.extract(from, index))
            }
            Core::CompositeInsert => {
                let (part, into) = (self.operand(instruction, 3)?, self.operand(instruction, 4)?);
                self.insert(into, instruction.from(5)?, part)
            }
            Core::VectorShuffle => {
                let sources = [self.operand(instruction, 3)?, self.operand(instruction, 4)?];
                self.shuffle(ty, sources, instruction.from(5)?)
            }
            _ => {
                let args = self.operands(instruction, first)?;
                self.operation(code, ty, args)
            }
        };
        Ok(value.filter(|&value| self.function[value].ty == ty))
    }

    fn checked(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Option<Value> {
        let value = self.push(op, ty, args);
        is_well_typed(&self.reader.module, &self.function, &self.function[value]).then_some(value)
    }

    fn part(&self, of: Value, index: u32) -> Option<(Type, usize)> {
        let (types, ty) = (&self.reader.module.types, self.function[of].ty);
        let host_sized = matches!(types.definition(ty), Some(TypeDef::Array { sized: false, .. }));
        types.part(ty, index).filter(|_| !host_sized).map(|(part, lane)| (part, lane as usize))
    }

    fn extract(&mut self, from: Value, index: u32) -> Option<Value> {
        let (ty, lane) = self.part(from, index)?;
        let op = match (self.function[from].ty, ty) {
            (Type::Numeric(_), Type::Numeric(part)) => {
                Op::Swizzle(Swizzle::new(lane..lane + part.lanes()))
            }
            _ => Op::Extract(index),
        };
        Some(self.push(op, ty, &[from]))
    }

    fn insert(&mut self, into: Value, path: &[u32], mut part: Value) -> Option<Value> {
        let (&index, deeper) = path.split_first()?;
        if !deeper.is_empty() {
            let inner = self.extract(into, index)?;
            part = self.insert(inner, deeper, part)?;
        }
        let (_, lane) = self.part(into, index).filter(|&(ty, _)| ty == self.function[part].ty)?;
        Some(match self.function[into].ty {
            Type::Numeric(_) => self.replace_lanes(into, lane, part),
            ty => self.push(Op::Insert(index), ty, &[into, part]),
        })
    }

    fn shuffle(&mut self, ty: Type, [a, b]: [Value; 2], lanes: &[u32]) -> Option<Value> {
        let (ty, split) = (ty.numeric()?, self.function[a].ty.numeric()?.lanes() as u32);
        if lanes.len() == ty.lanes() && lanes.iter().all(|&lane| lane < split) {
            return self.checked(
                Op::Swizzle(Swizzle::new(lanes.iter().map(|&lane| lane as usize))),
                ty,
                &[a],
            );
        }
        let pick = |&lane: &u32| match lane {
            u32::MAX => Some(self.function.leaf(Op::Undef, ty.scalar)),
            _ if lane < split => self.extract(a, lane),
            _ => self.extract(b, lane - split),
        };
        let parts: Args = lanes.iter().map(pick).collect::<Option<_>>()?;
        self.checked(Op::Construct, ty, &parts)
    }

    /// An integer as one of the given signedness; anything else as it is.
    fn cast(&mut self, value: Value, kind: Kind) -> Value {
        match self.function[value].ty.numeric() {
            Some(ty)
                if ty.scalar.is_integer()
                    && ty.scalar.kind != kind
                    && Scalar::new(kind, 0).is_integer() =>
            {
                self.push(
                    Op::Math(Math::Bitcast),
                    ty.of(Scalar::new(kind, ty.scalar.bits)),
                    &[value],
                )
            }
            _ => value,
        }
    }

    fn operation(&mut self, mut code: Code, ty: Type, mut args: Args) -> Option<Value> {
        let mut negate = false;
        if let Code::Core(op) = code {
            let (op, swap, negated) = rephrase(op);
            if swap {
                args.reverse();
            }
            (code, negate) = (Code::Core(op), negated);
        }
        let (op, reads) = operation_of(code)?;
        let Some(result) = ty.numeric().filter(|ty| op != Math::Select || !ty.is_matrix()) else {
            return (op == Math::Select).then(|| self.checked(Op::Choose, ty, &args))?;
        };
        let kind = match reads {
            Reads::As(kind) => kind,
            Reads::Integers if result.scalar.is_integer() => result.scalar.kind,
            Reads::Integers => self.function[*args.first()?].ty.numeric()?.scalar.kind,
            Reads::Anything => Kind::Bool,
        };
        let cast_operands = match op {
            Math::Shl | Math::Shr | Math::BitExtract => 1,
            Math::BitInsert => 2,
            _ => args.len(),
        };
        args.iter_mut().take(cast_operands).for_each(|arg| *arg = self.cast(*arg, kind));
        let types: SmallVec<[Numeric; 4]> =
            args.iter().map(|&arg| self.function[arg].ty.numeric()).collect::<Option<_>>()?;
        let wanted = match code {
            Code::Core(Core::ConvertFToS) => result.of(Scalar::new(Kind::Int, result.scalar.bits)),
            _ => result,
        };
        let mut value = self.push(Op::Math(op), op.result(&types, wanted)?, &args);
        if negate {
            value = self.push(Op::Math(Math::Not), ty, &[value]);
        }
        Some(self.cast(value, result.scalar.kind))
    }
}
