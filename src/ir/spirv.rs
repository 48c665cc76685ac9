//! What the SPIR-V reader and writer share: the parts of a module that go round the IR unchanged,
//! and which instruction stands for which operation.

use std::ops::Range;

use rspirv::spirv::{GlslStd450Op as Glsl, Op as Core};
use rustc_hash::FxHashMap;

use super::{ConstantId, Kind, Math, Scalar, Type};

/// The number of words before the first instruction.
pub const HEADER_WORDS: usize = 5;
/// The name of the extended instruction set with the GLSL built-ins.
pub const GLSL_SET: &str = "GLSL.std.450";

/// Instruction numbers that `NonSemantic.Shader.DebugInfo.100` and `OpenCL.DebugInfo.100` share.
pub mod debug {
    /// `DebugScope`
    pub const SCOPE: u32 = 23;
    /// `DebugNoScope`
    pub const NO_SCOPE: u32 = 24;
    /// `DebugInlinedAt`
    pub const INLINED_AT: u32 = 25;
    /// `DebugDeclare`
    pub const DECLARE: u32 = 28;
    /// `DebugValue`
    pub const VALUE: u32 = 29;
    /// `DebugFunctionDefinition`
    pub const FUNCTION_DEFINITION: u32 = 101;
    /// `DebugLine`
    pub const LINE: u32 = 103;
    /// `DebugNoLine`
    pub const NO_LINE: u32 = 104;
}

/// One instruction of a module.
#[derive(Debug, Clone, Copy)]
pub struct Instruction<'a> {
    /// Its opcode, if it is a known one.
    pub op: Option<Core>,
    /// All of its words.
    pub words: &'a [u32],
    /// The index of its first word in the module.
    pub at: usize,
}

/// The instructions in a range of a module's words, up to the first with a bad length.
pub fn instructions(words: &[u32], range: Range<usize>) -> impl Iterator<Item = Instruction<'_>> {
    let mut next = range.start;
    std::iter::from_fn(move || {
        let (at, rest) = (next, &words[next..range.end]);
        let words =
            rest.get(..(*rest.first()? >> 16) as usize).filter(|words| !words.is_empty())?;
        next += words.len();
        Some(Instruction { op: Core::from_u32(words[0] & 0xffff), words, at })
    })
}

/// Where a function lies in the module that was read.
#[derive(Debug, Clone, Default)]
pub struct FunctionSource {
    /// Its words, from `OpFunction` to `OpFunctionEnd`.
    pub range: Range<usize>,
    /// The ids that it defines, its own first.
    pub ids: Vec<u32>,
    /// The words of its `DebugFunctionDefinition`.
    pub definition: Range<usize>,
    /// Whether something other than a call or an entry point refers to it.
    pub referenced: bool,
}

/// The module that was read, and the ids that the IR's types, constants and globals have there.
#[derive(Debug, Clone, Default)]
pub struct Source {
    /// Its words, in this machine's byte order.
    pub words: Vec<u32>,
    /// Whether the file was big-endian.
    pub big_endian: bool,
    /// Its functions, in the order of the IR's.
    pub functions: Vec<FunctionSource>,
    /// The id of each type.
    pub types: FxHashMap<Type, u32>,
    /// The id of each constant.
    pub constants: FxHashMap<ConstantId, u32>,
    /// The id of each global.
    pub globals: Vec<u32>,
    /// The id of the GLSL instruction set, if it is imported.
    pub glsl_set: Option<u32>,
    /// The id of the debug instruction set, and whether it takes its numbers as constants.
    pub debug_set: Option<(u32, bool)>,
    /// The operands of each `DebugInlinedAt`.
    pub inlined_at: FxHashMap<u32, Vec<u32>>,
}

/// An opcode, or an instruction of the GLSL set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code {
    /// A core instruction.
    Core(Core),
    /// An instruction of `GLSL.std.450`.
    Glsl(Glsl),
}

/// How an instruction reads its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    /// As this kind; integers of the other signedness are cast.
    As(Kind),
    /// As integers of either signedness.
    Integers,
    /// As they are.
    Anything,
}

/// An instruction that is one operation of the IR, with the operands in the same order.
pub type Counterpart = (Code, Math, Reads);

macro_rules! counterparts {
    ($($reads:expr => $set:ident { $($code:ident $(= $math:ident)?),* })*) => {
        &[$($((Code::$set($set::$code), counterparts!(@math $code $($math)?), $reads),)*)*]
    };
    (@math $code:ident $math:ident) => { Math::$math };
    (@math $code:ident) => { Math::$code };
}

/// Where several instructions share an operation, the first is written unless shapes say otherwise.
const COUNTERPARTS: &[Counterpart] = counterparts! {
    Reads::As(Kind::Float) => Core {
        FMul = Mul, FAdd = Add, FSub = Sub, FNegate = Neg, FDiv = Div, Dot, FRem = Rem, FMod = Mod,
        VectorTimesScalar = Mul, MatrixTimesScalar = Mul, MatrixTimesVector = MatMul,
        VectorTimesMatrix = MatMul, MatrixTimesMatrix = MatMul, OuterProduct = Outer, Transpose,
        FOrdLessThan = Lt, FOrdLessThanEqual = Le, FOrdEqual = Eq, FUnordNotEqual = Ne,
        FOrdNotEqual = OrderedNe, IsNan, IsInf, QuantizeToF16 = Quantize, FConvert = Convert,
        ConvertFToS = Convert, ConvertFToU = Convert
    }
    Reads::Integers => Core {
        IAdd = Add, ISub = Sub, IMul = Mul, SNegate = Neg, IEqual = Eq, INotEqual = Ne, Not,
        BitwiseAnd = And, BitwiseOr = Or, BitwiseXor = Xor, ShiftLeftLogical = Shl, BitCount,
        BitReverse, BitFieldInsert = BitInsert
    }
    Reads::As(Kind::Float) => Glsl {
        Normalize, FMax = Max, FMin = Min, FClamp = Clamp, Pow, Reflect, FMix = Mix, FAbs = Abs,
        FSign = Sign, NMin, NMax, NClamp, Fma, Step, SmoothStep, Floor, Ceil, Round, RoundEven,
        Trunc, Fract, Sqrt, InverseSqrt = Rsqrt, Exp, Exp2, Log, Log2, Sin, Cos, Tan, Asin, Acos,
        Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Radians, Degrees, Ldexp, Cross, Length,
        Distance, Refract, FaceForward, MatrixInverse = Inverse, Determinant,
        PackHalf2x16 = PackHalf, PackUnorm4x8 = PackUnorm, PackUnorm2x16 = PackUnorm,
        PackSnorm4x8 = PackSnorm, PackSnorm2x16 = PackSnorm
    }
    Reads::As(Kind::Int) => Core {
        SLessThan = Lt, SLessThanEqual = Le, SDiv = Div, SRem = Rem, SMod = Mod,
        ShiftRightArithmetic = Shr, BitFieldSExtract = BitExtract, ConvertSToF = Convert,
        SConvert = Convert
    }
    Reads::As(Kind::Uint) => Core {
        ULessThan = Lt, ULessThanEqual = Le, UDiv = Div, UMod = Mod, ShiftRightLogical = Shr,
        BitFieldUExtract = BitExtract, ConvertUToF = Convert, UConvert = Convert
    }
    Reads::As(Kind::Bool) => Core {
        LogicalNot = Not, LogicalAnd = And, LogicalOr = Or, LogicalEqual = Eq, LogicalNotEqual = Ne,
        Any, All
    }
    Reads::Anything => Core {
        Select, Bitcast, VectorExtractDynamic = GetLane, VectorInsertDynamic = SetLane
    }
    Reads::Anything => Glsl { PackDouble2x32 = Bitcast, UnpackDouble2x32 = Bitcast }
    Reads::As(Kind::Int) => Glsl {
        SAbs = Abs, SSign = Sign, SMin = Min, SMax = Max, SClamp = Clamp, FindSMsb = FindMsb
    }
    Reads::As(Kind::Uint) => Glsl {
        UMin = Min, UMax = Max, UClamp = Clamp, FindUMsb = FindMsb, UnpackHalf2x16 = UnpackHalf,
        UnpackUnorm4x8 = UnpackUnorm, UnpackUnorm2x16 = UnpackUnorm, UnpackSnorm4x8 = UnpackSnorm,
        UnpackSnorm2x16 = UnpackSnorm
    }
    Reads::Integers => Glsl { FindILsb = FindLsb }
};

/// The operation that an instruction stands for.
pub fn operation_of(code: Code) -> Option<(Math, Reads)> {
    COUNTERPARTS.iter().find(|entry| entry.0 == code).map(|&(_, op, reads)| (op, reads))
}

/// The instruction for an operation on `operand`.
pub fn code_of(op: Math, operand: Scalar) -> Option<Code> {
    let fits = |reads| match reads {
        Reads::As(kind) => kind == operand.kind,
        Reads::Integers => operand.is_integer(),
        Reads::Anything => true,
    };
    COUNTERPARTS.iter().find(|entry| entry.1 == op && fits(entry.2)).map(|entry| entry.0)
}
