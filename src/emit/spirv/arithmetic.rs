//! Arithmetic and lane shuffles, spelled with the instructions that SPIR-V has.

use rspirv::spirv::{GlslStd450Op as Glsl, Op as Core};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::Writer;
use crate::ir::spirv::{Code, code_of};
use crate::ir::value::{Algebra, Operand, expand};
use crate::ir::{Constant, Flags, Inst, Kind, Math, Numeric, Op, Scalar};

/// A value that has been written.
#[derive(Clone, Copy, PartialEq)]
struct Written {
    id: u32,
    ty: Numeric,
    /// Its bits, if it is a scalar constant.
    bits: Option<u64>,
}

type Ids = SmallVec<[u32; 8]>;

impl Writer<'_, '_> {
    /// Writes a numeric `Math`, `Swizzle` or `Construct`.
    pub fn arithmetic(&mut self, inst: &Inst, ty: Numeric) -> u32 {
        let args: SmallVec<[Written; 4]> = (inst.args.iter())
            .map(|&arg| {
                let ty = self.function[arg].ty.numeric().expect("a number");
                let constant = self.declarations.module.constant(self.function[arg].op);
                Written {
                    id: self.id(arg),
                    ty,
                    bits: constant.filter(|_| ty.is_scalar()).map(|c| c.lanes[0]),
                }
            })
            .collect();
        let all_lanes = |&arg: &Written| (0..arg.ty.lanes()).map(move |lane| (arg, lane));
        let lanes: SmallVec<[_; 16]> = match inst.op {
            Op::Math(op) => return self.math(op, ty, &args, inst.flags).id,
            Op::Swizzle(swizzle) => {
                (0..ty.lanes()).map(|lane| (args[0], swizzle.source(lane))).collect()
            }
            _ => args.iter().flat_map(all_lanes).collect(),
        };
        self.gather(ty, &lanes, inst.flags.only(Flags::MEDIUMP)).id
    }

    fn result(&mut self, op: Core, ty: Numeric, operands: &[u32], flags: Flags) -> Written {
        Written { id: self.instruction(op, ty, operands, flags), ty, bits: None }
    }

    fn number(&mut self, ty: Scalar, value: f64) -> Written {
        let bits = ty.encode(value);
        Written {
            id: self.declarations.constant(&Constant::splat(ty, bits)),
            ty: ty.into(),
            bits: Some(bits),
        }
    }

    /// The value whose lanes are the given lanes of other values.
    fn gather(&mut self, ty: Numeric, lanes: &[(Written, usize)], flags: Flags) -> Written {
        let (source, first) = lanes[0];
        let rows = usize::from(source.ty.rows);
        let one_source = lanes.iter().all(|&(other, _)| other == source);
        let in_order =
            one_source && lanes.iter().zip(first..).all(|(&(_, lane), expected)| lane == expected);
        let (column, row) = ((first / rows) as u32, (first % rows) as u32);
        let parts: Ids = match () {
            _ if in_order && source.ty == ty => return source,
            _ if ty.is_matrix() => lanes
                .chunks(ty.rows.into())
                .map(|lanes| self.gather(ty.column(), lanes, flags).id)
                .collect(),
            _ if ty.is_scalar() => {
                let path = if source.ty.is_matrix() {
                    &[source.id, column, row][..]
                } else {
                    &[source.id, row]
                };
                return self.result(Core::CompositeExtract, ty, path, flags);
            }
            _ if one_source && source.ty.is_vector() => {
                let operands: Ids = [source.id; 2]
                    .into_iter()
                    .chain(lanes.iter().map(|&(_, lane)| lane as u32))
                    .collect();
                return self.result(Core::VectorShuffle, ty, &operands, flags);
            }
            _ if one_source
                && source.ty.is_matrix()
                && lanes.iter().all(|&(_, lane)| lane / rows == first / rows) =>
            {
                let column = self.result(
                    Core::CompositeExtract,
                    source.ty.column(),
                    &[source.id, column],
                    flags,
                );
                let within: SmallVec<[_; 4]> =
                    lanes.iter().map(|&(_, lane)| (column, lane % rows)).collect();
                return self.gather(ty, &within, flags);
            }
            _ => (lanes.chunk_by(|a, b| a.0 == b.0 && a.0.ty.is_vector()))
                .map(|run| self.gather(Numeric::vector(ty.scalar, run.len()), run, flags).id)
                .collect(),
        };
        self.result(Core::CompositeConstruct, ty, &parts, flags)
    }

    fn splat(&mut self, value: Written, shape: Numeric, flags: Flags) -> Written {
        let ty = shape.of(value.ty.scalar);
        match value.bits {
            _ if value.ty == ty => value,
            Some(bits) => Written {
                id: self.declarations.constant(&Constant::splat(ty, bits)),
                ty,
                bits: None,
            },
            None => self.gather(ty, &vec![(value, 0); ty.lanes()], flags.only(Flags::MEDIUMP)),
        }
    }

    fn math(&mut self, op: Math, ty: Numeric, args: &[Written], flags: Flags) -> Written {
        use Math::*;
        let (first, last) = (args[0], args[args.len() - 1]);
        let operand = args[op.ruling_operand()].ty.scalar;
        let is_scaling =
            op == Mul && operand.is_float() && first.ty.is_scalar() != last.ty.is_scalar();
        let packs_two = ty.lanes().max(first.ty.lanes()) == 2;
        let code = match op {
            CubeDirection => return first,
            Mad => {
                let product = self.math(
                    Mul,
                    if first.ty.is_scalar() { args[1].ty } else { first.ty },
                    &args[..2],
                    flags,
                );
                return self.math(Add, ty, &[product, last], flags);
            }
            Rcp => {
                let one = self.number(operand, 1.0);
                return self.math(Div, ty, &[one, first], flags);
            }
            Set => {
                let (ones, zero) = (self.number(ty.scalar, -1.0), self.number(ty.scalar, 0.0));
                return self.math(Select, ty, &[first, ones, zero], flags);
            }
            Dot if first.ty.is_scalar() => return self.math(Mul, ty, args, flags),
            Xor if operand == Scalar::BOOL => return self.math(Ne, ty, args, flags),
            Rem if operand.kind == Kind::Uint => return self.math(Mod, ty, args, flags),
            Convert => return self.convert(ty, first, flags),
            Adjugate => return self.by_definition(op, ty, first, flags),
            Mul if is_scaling => {
                let operands =
                    if last.ty.is_scalar() { [first.id, last.id] } else { [last.id, first.id] };
                let op =
                    if ty.is_matrix() { Core::MatrixTimesScalar } else { Core::VectorTimesScalar };
                return self.result(op, ty, &operands, flags);
            }
            _ if op.is_lanewise() && ty.is_matrix() => return self.by_columns(op, ty, args, flags),
            MatMul if !first.ty.is_matrix() => Code::Core(Core::VectorTimesMatrix),
            MatMul if last.ty.is_matrix() => Code::Core(Core::MatrixTimesMatrix),
            PackUnorm if packs_two => Code::Glsl(Glsl::PackUnorm2x16),
            PackSnorm if packs_two => Code::Glsl(Glsl::PackSnorm2x16),
            UnpackUnorm if packs_two => Code::Glsl(Glsl::UnpackUnorm2x16),
            UnpackSnorm if packs_two => Code::Glsl(Glsl::UnpackSnorm2x16),
            _ => code_of(op, operand).expect("an instruction for each well-typed operation"),
        };
        let repeated = match op {
            BitExtract => 1,
            BitInsert => 2,
            _ if op.is_lanewise() => args.len(),
            _ => 0,
        };
        let mut operands = Ids::new();
        if let Code::Glsl(number) = code {
            operands.extend([self.declarations.glsl_set(), number as u32]);
        }
        for (index, &arg) in args.iter().enumerate() {
            operands.push(if index < repeated { self.splat(arg, ty, flags).id } else { arg.id });
        }
        self.result(
            if let Code::Core(op) = code { op } else { Core::ExtInst },
            ty,
            &operands,
            flags,
        )
    }

    fn by_columns(&mut self, op: Math, ty: Numeric, args: &[Written], flags: Flags) -> Written {
        let (rows, moving) = (usize::from(ty.rows), flags.only(Flags::MEDIUMP));
        let column = |index: usize| {
            let part = |&arg: &Written| {
                let lanes: SmallVec<[_; 4]> =
                    (index * rows..(index + 1) * rows).map(|lane| (arg, lane)).collect();
                if arg.ty.is_scalar() { arg } else { self.gather(ty.column(), &lanes, moving) }
            };
            let parts: SmallVec<[_; 4]> = args.iter().map(part).collect();
            self.math(op, ty.column(), &parts, flags).id
        };
        let columns: Ids = (0..ty.parts()).map(column).collect();
        self.result(Core::CompositeConstruct, ty, &columns, moving)
    }

    /// Writes out the scalar definition of an operation that SPIR-V lacks.
    fn by_definition(&mut self, op: Math, ty: Numeric, arg: Written, flags: Flags) -> Written {
        let moving = flags.only(Flags::MEDIUMP);
        let lanes: Vec<Written> = (0..arg.ty.lanes())
            .map(|lane| self.gather(arg.ty.scalar.into(), &[(arg, lane)], moving))
            .collect();
        let mut scalars = Scalars { writer: self, flags, known: FxHashMap::default() };
        let results = expand(&mut scalars, op, ty, &[Operand { ty: arg.ty, lanes: &lanes }]);
        self.gather(ty, &results.into_iter().map(|lane| (lane, 0)).collect::<Vec<_>>(), moving)
    }

    fn convert(&mut self, ty: Numeric, value: Written, flags: Flags) -> Written {
        let (from, to) = (value.ty.scalar, ty.scalar);
        let op = match (from.kind, to.kind) {
            _ if from == to => return value,
            (Kind::Float, Kind::Float) => Core::FConvert,
            (Kind::Float, Kind::Int) => Core::ConvertFToS,
            (Kind::Float, _) => Core::ConvertFToU,
            (Kind::Int, Kind::Float) => Core::ConvertSToF,
            (_, Kind::Float) => Core::ConvertUToF,
            _ if from.bits == to.bits => Core::Bitcast,
            (Kind::Int, _) => Core::SConvert,
            (_, Kind::Uint) => Core::UConvert,
            // OpUConvert's result must be unsigned.
            _ => {
                let unsigned = self.convert(ty.of(Scalar::new(Kind::Uint, to.bits)), value, flags);
                return self.convert(ty, unsigned, flags);
            }
        };
        self.result(op, ty, &[value.id], flags)
    }
}

/// Writes scalar operations, each once.
struct Scalars<'w, 'd, 'a> {
    writer: &'w mut Writer<'d, 'a>,
    flags: Flags,
    known: FxHashMap<(Math, Ids), Written>,
}

impl Algebra for Scalars<'_, '_, '_> {
    type Lane = Written;

    fn constant(&mut self, ty: Scalar, bits: u64) -> Written {
        self.writer.number(ty, ty.decode(bits))
    }

    fn apply(&mut self, op: Math, result: Scalar, _: Scalar, args: &[Written]) -> Written {
        let entry = self.known.entry((op, args.iter().map(|arg| arg.id).collect()));
        *entry.or_insert_with(|| self.writer.math(op, result.into(), args, self.flags))
    }
}
