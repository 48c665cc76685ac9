//! A module: functions, and the tables that their instructions refer to.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Flags, Function, Inst, Math, Numeric, Op, Space, Type, Types, Value, index_type};

index_type!(
    /// An entry of [`Module::constants`].
    ConstantId
);
index_type!(
    /// An entry of [`Module::globals`].
    GlobalId
);
index_type!(
    /// An entry of [`Module::intrinsics`].
    IntrinsicId
);
index_type!(
    /// An entry of [`Module::functions`].
    FunctionId
);

/// A constant scalar, vector or matrix.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Its type.
    pub ty: Numeric,
    /// The bits of each lane.
    pub lanes: SmallVec<[u64; 4]>,
}

impl Constant {
    /// `bits` in every lane.
    pub fn splat(ty: impl Into<Numeric>, bits: u64) -> Self {
        let ty = ty.into();
        Self { ty, lanes: smallvec![bits; ty.lanes()] }
    }

    /// The bits that all lanes share.
    pub fn uniform_bits(&self) -> Option<u64> {
        self.lanes.iter().all(|&bits| bits == self.lanes[0]).then_some(self.lanes[0])
    }
}

/// Indices into an aggregate. `None` stands for any index.
pub type Path = SmallVec<[Option<u32>; 4]>;

/// What is known of a global variable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Variable {
    /// A constant or global that it starts as.
    pub initializer: Option<Op>,
    /// Whether nothing changes it while the shader runs.
    pub read_only: bool,
    /// The part that is the vertex position.
    pub position: Option<Path>,
    /// The parts that are `invariant`.
    pub invariant: Vec<Path>,
    /// Whether another variable may name the same memory.
    pub aliased: bool,
    /// Whether its type may be loaded and stored but not computed with.
    pub storage_only: bool,
}

/// What a global is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GlobalKind {
    /// A variable; the global's value is its address.
    Variable(Variable),
    /// A specialization constant, with its default.
    Specialized(u64),
    /// A value computed before the shader runs. The function has no parameters and one block.
    Derived(Box<Function>),
    /// An aggregate of these constants and globals.
    Aggregate(Vec<(Op, Type)>),
    /// All zeros.
    Null,
    /// A value that is not modelled.
    Opaque,
}

/// A value that is declared outside all functions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Global {
    /// Its name in the source, or one made from its interface.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// A digest of how the host reaches it (binding, location, layout), alike in equal interfaces.
    pub key: u64,
    /// What it is.
    pub kind: GlobalKind,
}

/// What may be assumed of an intrinsic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IntrinsicKind {
    /// A lookup in a sampled image: a function of its operands and of neighbouring invocations.
    Texture,
    /// A derivative: a function of its operand in neighbouring invocations.
    Derivative,
    /// Any other function of its operands alone.
    Pure,
    /// Reads memory that may change.
    Read,
    /// Returns what its first operand points to, and combines its last operand into it.
    Atomic(Option<Math>),
    /// A control or memory barrier.
    Barrier,
    /// Discards the fragment.
    Discard,
    /// Any other ordered effect.
    Effect,
    /// Tells a debugger where a variable lives. The intrinsic gives its value once it is promoted.
    DebugDeclare(IntrinsicId),
    /// Tells a debugger a variable's value, without keeping that value alive.
    DebugValue,
}

/// A part of an intrinsic's encoding in its source format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece {
    /// Written as it is.
    Word(u32),
    /// The type and id of the result.
    Result,
    /// The next operand. Operands beyond the last such piece follow the encoding.
    Operand,
}

/// An operation that stays in its place and is written back as it came.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    /// Its name, with any literal operands: equal names do the same.
    pub name: String,
    /// What may be assumed of it.
    pub kind: IntrinsicKind,
    /// Whether the least change of an operand may change its result, as for `floor`.
    pub discontinuous: bool,
    /// Whether it counts as not modelled.
    pub opaque: bool,
    /// The opcode, then the rest.
    pub encoding: Vec<Piece>,
}

/// A place in the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The operands of the `OpLine` in force: file, line and column.
    pub line: Option<[u32; 3]>,
    /// The operands of the `DebugLine` in force.
    pub debug_line: Option<[u32; 5]>,
    /// The lexical scope's id, or 0.
    pub scope: u32,
    /// The id of the `DebugInlinedAt` that the source gave, or 0.
    pub inlined_at: u32,
    /// The location of the call that this code was inlined into, or 0.
    pub caller: u32,
}

/// Words of the source format that go back onto an instruction.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Extras {
    /// Each decoration: its opcode, then what follows its target.
    pub decorations: Vec<Vec<u32>>,
    /// Memory operands or branch weights.
    pub trailing: Vec<u32>,
}

type Table<T> = IndexSet<T, FxBuildHasher>;

/// The tables behind [`Meta`](super::Meta). Entry 0 of each is empty.
#[derive(Debug, Clone)]
pub struct Notes {
    /// Source locations.
    pub locations: Table<Location>,
    /// Names of values, as bytes: the source's encoding is not ours to change.
    pub names: Table<Vec<u8>>,
    /// Carried words.
    pub extras: Table<Extras>,
}

impl Default for Notes {
    fn default() -> Self {
        Self {
            locations: Table::from_iter([Location::default()]),
            names: Table::from_iter([Vec::new()]),
            extras: Table::from_iter([Extras::default()]),
        }
    }
}

/// A shader stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Vertex.
    Vertex,
    /// Tessellation control.
    TessControl,
    /// Tessellation evaluation.
    #[serde(rename = "tess_eval")]
    TessEvaluation,
    /// Geometry.
    Geometry,
    /// Fragment.
    Fragment,
    /// Compute.
    Compute,
    /// Task.
    Task,
    /// Mesh.
    Mesh,
    /// Ray generation.
    RayGeneration,
    /// Ray intersection.
    Intersection,
    /// Any hit.
    AnyHit,
    /// Closest hit.
    ClosestHit,
    /// Miss.
    Miss,
    /// Callable.
    Callable,
}

impl Stage {
    /// Whether several invocations read and write the same outputs.
    pub fn shares_outputs(self) -> bool {
        matches!(self, Self::TessControl | Self::Task | Self::Mesh)
    }
}

/// An entry point.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The name that the host asks for.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// Its code.
    pub function: FunctionId,
    /// Whether its float controls forbid all inexact rewrites.
    pub strict: bool,
}

/// A shader module.
#[derive(Debug, Clone, Default)]
pub struct Module {
    /// Its non-numeric types.
    pub types: Types,
    /// Its numeric constants, each once.
    pub constants: Table<Constant>,
    /// Its globals; each refers only to earlier ones.
    pub globals: Vec<Global>,
    /// Its intrinsics, each once.
    pub intrinsics: Table<Intrinsic>,
    /// Its functions. None is recursive.
    pub functions: Vec<Function>,
    /// Its entry points.
    pub entries: Vec<Entry>,
    /// Names, locations and decorations.
    pub notes: Notes,
}

impl Module {
    /// For each function, the functions that it calls.
    pub fn call_graph(&self) -> super::graph::Adjacency {
        self.functions.iter().map(|f| f.callees().map(|id| id.0).collect()).collect()
    }

    /// The id of a constant, which is added if it is new.
    pub fn intern(&mut self, constant: Constant) -> ConstantId {
        ConstantId::at(self.constants.insert_full(constant).0)
    }

    /// A constant as a value of `function`.
    pub fn constant_value(&mut self, function: &mut Function, constant: Constant) -> Value {
        let ty = constant.ty;
        function.leaf(Op::Const(self.intern(constant)), ty)
    }

    /// The constant that an operation yields.
    pub fn constant(&self, op: Op) -> Option<&Constant> {
        match op {
            Op::Const(id) => Some(&self.constants[id.index()]),
            _ => None,
        }
    }

    /// The intrinsic that an operation calls.
    pub fn intrinsic(&self, op: Op) -> Option<&Intrinsic> {
        match op {
            Op::Intrinsic(id) => Some(&self.intrinsics[id.index()]),
            _ => None,
        }
    }

    /// The global variable whose address an operation yields.
    pub fn variable(&self, op: Op) -> Option<&Variable> {
        let Op::Global(id) = op else { return None };
        match &self.globals[id.index()].kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The value that a pointer is derived from, and the indices taken from there.
    pub fn origin(&self, function: &Function, mut pointer: Value) -> (Value, Path) {
        let mut path = Path::new();
        while matches!(function[pointer].op, Op::Access | Op::Copy) {
            let args = &function[pointer].args;
            path.extend(args[1..].iter().rev().map(|&index| {
                self.constant(function[index].op).and_then(|index| index.lanes[0].try_into().ok())
            }));
            pointer = args[0];
        }
        path.reverse();
        (pointer, path)
    }

    /// The space that a value points into, if it is a pointer.
    pub fn space(&self, function: &Function, pointer: Value) -> Option<Space> {
        self.types.pointer(function[pointer].ty).map(|(space, _)| space)
    }

    /// Whether a pointer leads into memory that does not change while the shader runs.
    pub fn is_read_only(&self, function: &Function, pointer: Value) -> bool {
        let root = self.origin(function, pointer).0;
        self.variable(function[root].op).is_some_and(|variable| variable.read_only)
    }

    /// Whether an instruction only informs a debugger.
    pub fn is_debug(&self, inst: &Inst) -> bool {
        self.intrinsic(inst.op).is_some_and(|intrinsic| {
            matches!(intrinsic.kind, IntrinsicKind::DebugDeclare(_) | IntrinsicKind::DebugValue)
        })
    }

    /// Whether an instruction reads its operands in neighbouring invocations too.
    pub fn reads_neighbours(&self, inst: &Inst) -> bool {
        self.intrinsic(inst.op).is_some_and(|intrinsic| {
            matches!(intrinsic.kind, IntrinsicKind::Texture | IntrinsicKind::Derivative)
        })
    }

    /// Whether an instruction must run even if its value is not used.
    pub fn has_effect(&self, inst: &Inst) -> bool {
        use IntrinsicKind::{Atomic, Barrier, Discard, Effect};
        let ordered = |intrinsic: &Intrinsic| {
            matches!(intrinsic.kind, Atomic(_) | Barrier | Discard | Effect)
        };
        matches!(inst.op, Op::Store | Op::Call(_))
            || inst.flags.has(Flags::VOLATILE)
            || self.intrinsic(inst.op).is_some_and(ordered)
    }

    /// Whether an instruction is arithmetic that may be rewritten, and run where it did not before.
    pub fn is_movable(&self, function: &Function, inst: &Inst) -> bool {
        let Some(ty) = inst.ty.numeric() else { return false };
        let safe_divisor = |&bits: &u64| bits != 0 && bits != ty.scalar.mask();
        !inst.flags.has(Flags::KEEP)
            && match inst.op {
                // These are undefined for some operands, so they stay under their guards.
                Op::Math(Math::Div | Math::Rem | Math::Mod) if ty.scalar.is_integer() => self
                    .constant(function[inst.args[1]].op)
                    .is_some_and(|divisor| divisor.lanes.iter().all(safe_divisor)),
                Op::Math(Math::GetLane | Math::SetLane) => false,
                Op::Math(_) | Op::Swizzle(_) | Op::Construct => true,
                _ => false,
            }
    }
}
