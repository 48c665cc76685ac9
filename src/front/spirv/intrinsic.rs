//! Instructions that are written back as they came, and the markers of debug information.

use std::fmt::Write;

use rspirv::binary::{Assemble, Consumer, ParseAction, parse_words};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{GlslStd450Op as Glsl, ImageOperands, Op as Core};

use super::arithmetic::is_arithmetic;
use super::binary::Fields;
use super::body::Body;
use super::{Declared, Result, unsupported};
use crate::ir::spirv::{Code, HEADER_WORDS, Instruction, debug, operation_of};
use crate::ir::{
    Args, Flags, Intrinsic, IntrinsicId, IntrinsicKind, Location, Math, Numeric, Op, Piece, Scalar,
    Type,
};

/// What may be assumed of an instruction, if it is modelled.
fn classify(code: Code) -> Option<IntrinsicKind> {
    use Core::*;
    use IntrinsicKind::*;
    let op = match code {
        Code::Core(op) => op,
        Code::Glsl(Glsl::Modf | Glsl::Frexp) => return Some(Effect),
        Code::Glsl(Glsl::ModfStruct | Glsl::FrexpStruct) => return Some(Pure),
        Code::Glsl(glsl) => {
            return (Glsl::InterpolateAtCentroid..=Glsl::InterpolateAtOffset)
                .contains(&glsl)
                .then_some(Derivative);
        }
    };
    let within = |first, last| (first..=last).contains(&op);
    Some(match op {
        _ if within(ImageSampleImplicitLod, ImageDrefGather) || op == ImageQueryLod => Texture,
        _ if within(ImageSparseSampleImplicitLod, ImageSparseDrefGather) => Texture,
        _ if within(DPdx, FwidthCoarse) => Derivative,
        _ if within(Image, ImageQuerySamples) || within(IAddCarry, SMulExtended) => Pure,
        SampledImage | ImageSparseTexelsResident | ImageTexelPointer | ArrayLength => Pure,
        ConvertUToPtr | ConvertPtrToU | PtrAccessChain | InBoundsPtrAccessChain => Pure,
        ImageRead | ImageSparseRead => Read,
        AtomicIAdd | AtomicFAddEXT => Atomic(Some(Math::Add)),
        AtomicISub => Atomic(Some(Math::Sub)),
        AtomicSMin | AtomicUMin | AtomicFMinEXT => Atomic(Some(Math::Min)),
        AtomicSMax | AtomicUMax | AtomicFMaxEXT => Atomic(Some(Math::Max)),
        AtomicAnd => Atomic(Some(Math::And)),
        AtomicOr => Atomic(Some(Math::Or)),
        AtomicXor => Atomic(Some(Math::Xor)),
        _ if within(AtomicLoad, AtomicIDecrement) => Atomic(None),
        ControlBarrier | MemoryBarrier => Barrier,
        Kill | TerminateInvocation | DemoteToHelperInvocation => Discard,
        ImageWrite | EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => Effect,
        _ => return None,
    })
}

/// Whether the float operands of an instruction that is not lowered must keep every bit.
fn is_discontinuous(code: Code) -> bool {
    matches!(code, Code::Glsl(Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct))
        || matches!(code, Code::Core(Core::GroupNonUniformAllEqual | Core::FUnordEqual))
        || operation_of(code).is_some()
}

/// Catches the one instruction that rspirv is given.
struct Single(Option<dr::Instruction>);

impl Consumer for Single {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        self.0 = Some(instruction);
        ParseAction::Continue
    }
}

impl Body<'_, '_> {
    /// Reads an instruction that only says where in the source we are. Returns false for others.
    pub fn read_marker(&mut self, op: Core, instruction: Instruction) -> Result<bool> {
        let here = || self.location.clone();
        let location = match op {
            Core::Line => Location { line: instruction.from(1)?.try_into().ok(), ..here() },
            Core::NoLine => Location { line: None, ..here() },
            Core::ExtInst
                if self.reader.source.debug_set.map(|set| set.0) == Some(instruction.word(3)?) =>
            {
                let mut location = here();
                match instruction.word(4)? {
                    debug::LINE | debug::NO_LINE => {
                        location.debug_line = instruction.from(5)?.try_into().ok()
                    }
                    debug::SCOPE | debug::NO_SCOPE => {
                        [location.scope, location.inlined_at] =
                            [5, 6].map(|field| instruction.word(field).unwrap_or(0));
                    }
                    debug::FUNCTION_DEFINITION => {
                        let words = instruction.at..instruction.at + instruction.words.len();
                        self.reader.source.functions[self.index].definition = words;
                    }
                    number @ (debug::DECLARE | debug::VALUE) => {
                        self.read_debug_variable(number, instruction)?
                    }
                    _ => return Ok(false),
                }
                self.claim(instruction, 2)?;
                location
            }
            _ => return Ok(false),
        };
        self.move_to(location);
        Ok(true)
    }

    fn read_debug_variable(&mut self, number: u32, instruction: Instruction) -> Result<()> {
        let [set, variable, expression] =
            [instruction.word(3)?, instruction.word(5)?, instruction.word(7)?];
        let mut intern = |number, kind| {
            let word = Piece::Word;
            let encoding = vec![
                word(Core::ExtInst as u32),
                Piece::Result,
                word(set),
                word(number),
                word(variable),
                Piece::Operand,
                word(expression),
            ];
            self.intern(Intrinsic {
                name: "debug".into(),
                kind,
                discontinuous: false,
                opaque: false,
                encoding,
            })
        };
        let mut id = intern(debug::VALUE, IntrinsicKind::DebugValue);
        if number == debug::DECLARE {
            id = intern(number, IntrinsicKind::DebugDeclare(id));
        }
        // Being non-semantic, it may name a value that is defined later or not at all.
        let ids = [instruction.word(6)?].into_iter().chain(instruction.from(8)?.iter().copied());
        if let Some(args) = ids.map(|id| self.lookup(id)).collect::<Option<Args>>() {
            self.push(Op::Intrinsic(id), Type::Void, &args);
        }
        Ok(())
    }

    fn intern(&mut self, intrinsic: Intrinsic) -> IntrinsicId {
        IntrinsicId::at(self.reader.module.intrinsics.insert_full(intrinsic).0)
    }

    pub fn read_intrinsic(&mut self, op: Core, instruction: Instruction) -> Result<()> {
        if op.is_constant() || op.is_type() {
            return Err(instruction.invalid("not allowed inside a function"));
        }
        let mut parsed = Single(None);
        let alone = [&self.reader.words[..HEADER_WORDS], instruction.words].concat();
        let (Ok(()), Some(parsed)) = (parse_words(alone, &mut parsed), parsed.0) else {
            return unsupported(format!("Op{op:?} has operands that are not known"));
        };
        let (code, _) = self.code(op, instruction)?;
        let modelled = classify(code);
        let mut intrinsic = Intrinsic {
            name: format!("Op{op:?}"),
            kind: modelled.unwrap_or(if is_arithmetic(code) {
                IntrinsicKind::Pure
            } else {
                IntrinsicKind::Effect
            }),
            discontinuous: is_discontinuous(code),
            opaque: modelled.is_none(),
            encoding: vec![Piece::Word(op as u32)],
        };
        if parsed.result_id.is_some() != parsed.result_type.is_some() {
            return unsupported(format!("Op{op:?} has a result without a type"));
        }
        intrinsic.encoding.extend(parsed.result_id.map(|_| Piece::Result));
        let mut args = Args::new();
        for operand in &parsed.operands {
            self.read_operand(operand, instruction, &mut intrinsic, &mut args)?;
        }
        if self.is_cube_lookup(op, &parsed, &args) {
            args[1] =
                self.push(Op::Math(Math::CubeDirection), self.function[args[1]].ty, &[args[1]]);
        }
        let shared =
            self.reader.annotations.has_coherent_memory || self.reader.facts.vulkan_memory_model;
        let volatile = intrinsic.kind == IntrinsicKind::Read && shared;
        let ty =
            if parsed.result_id.is_some() { self.result_type(instruction)? } else { Type::Void };
        let id = self.intern(intrinsic);
        let value = self.push(Op::Intrinsic(id), ty, &args);
        if volatile {
            self.function[value].flags = Flags::VOLATILE;
        }
        if parsed.result_id.is_some() { self.define(instruction, value, &[]) } else { Ok(()) }
    }

    fn read_operand(
        &mut self,
        operand: &Operand,
        instruction: Instruction,
        intrinsic: &mut Intrinsic,
        args: &mut Args,
    ) -> Result<()> {
        let id = operand.id_ref_any();
        if let Some(value) = id.and_then(|id| self.lookup(id)) {
            args.push(value);
            intrinsic.encoding.push(Piece::Operand);
            return Ok(());
        }
        let words = operand.assemble();
        intrinsic.encoding.extend(words.iter().copied().map(Piece::Word));
        let name = &mut intrinsic.name;
        let written = match id.map(|id| (id, self.reader.declared.get(&id))) {
            None => words.iter().try_for_each(|word| write!(name, " {word}")),
            Some((id, _)) if let Some(set) = self.reader.facts.set_names.get(&id) => {
                write!(name, " {set}")
            }
            Some((_, Some(Declared::Other(digest)))) => write!(name, " #{digest:x}"),
            Some((_, Some(Declared::Function(_)))) => {
                return unsupported("a function is passed as an operand");
            }
            Some((_, Some(_))) => Ok(()),
            Some((id, None)) => return Err(self.reader.not_a("value", id, instruction)),
        };
        written.map_err(|error| instruction.invalid(error))
    }

    /// Whether only the direction of the coordinate counts. Not so where gradients pick the level:
    /// explicit ones share its scale, and implicit ones are differences of the coordinate as given.
    fn is_cube_lookup(&self, op: Core, parsed: &dr::Instruction, args: &Args) -> bool {
        use Core::*;
        let has_gradients = |operand: &Operand| match operand {
            Operand::ImageOperands(mask) => mask.contains(ImageOperands::GRAD),
            _ => false,
        };
        matches!(op, ImageSampleExplicitLod | ImageSampleDrefExplicitLod | ImageGather)
            && args.len() >= 2
            && self
                .reader
                .facts
                .types
                .get(&self.function[args[0]].ty)
                .is_some_and(|facts| facts.is_cube)
            && self.function[args[1]].ty == Numeric::vector(Scalar::F32, 3).into()
            && !parsed.operands.iter().any(has_gradients)
    }
}
