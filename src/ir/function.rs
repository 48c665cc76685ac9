//! Functions, blocks and instructions.

use std::ops::{BitOr, BitOrAssign, Index, IndexMut};

use smallvec::SmallVec;

use super::{ConstantId, FunctionId, GlobalId, IntrinsicId, Math, Type};

super::index_type!(
    /// An instruction of a [`Function`], and the value that it yields.
    Value
);
super::index_type!(
    /// A block of a [`Function`].
    BlockId
);

/// The operands of an instruction or an edge.
pub type Args = SmallVec<[Value; 4]>;

/// For each lane of a result, the lane of the operand that it copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Swizzle([u8; 8]);

impl Swizzle {
    /// Picks these lanes: at most sixteen, each below sixteen.
    pub fn new(lanes: impl IntoIterator<Item = usize>) -> Self {
        let mut nibbles = [0; 8];
        for (index, lane) in lanes.into_iter().enumerate() {
            nibbles[index / 2] |= (lane as u8) << (index % 2 * 4);
        }
        Self(nibbles)
    }

    /// The operand's lane that the result's `lane` copies.
    pub fn source(self, lane: usize) -> usize {
        usize::from(self.0[lane / 2] >> (lane % 2 * 4) & 15)
    }
}

/// What an instruction does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// A numeric constant.
    Const(ConstantId),
    /// Any value of its type.
    Undef,
    /// A variable's address, a specialization constant or a constant aggregate.
    Global(GlobalId),
    /// The address of a local variable.
    Variable,
    /// A parameter of a function or of a block.
    Param,
    /// Arithmetic.
    Math(Math),
    /// Lanes of one numeric operand, in any shape.
    Swizzle(Swizzle),
    /// The lanes of all operands, in order.
    Construct,
    /// A member of a structure or an element of an array.
    Extract(u32),
    /// An aggregate with one member or element replaced by the second operand.
    Insert(u32),
    /// `select` on anything but scalars and vectors.
    Choose,
    /// The same lanes, under another decoration or in a type with another layout.
    Copy,
    /// A pointer into what the first operand points to; the others are indices.
    Access,
    /// Reads through a pointer.
    Load,
    /// Writes its second operand through its first.
    Store,
    /// Calls a function.
    Call(FunctionId),
    /// A texture lookup, atomic, barrier, discard, or something that is not modelled.
    Intrinsic(IntrinsicId),
}

impl Op {
    /// Whether values with this operation belong to no block.
    pub fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef | Self::Global(_) | Self::Variable)
    }
}

/// Properties of an instruction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags(u8);

impl Flags {
    /// No property.
    pub const NONE: Self = Self(0);
    /// `precise` or `NoContraction`.
    pub const PRECISE: Self = Self(1);
    /// `mediump` or `RelaxedPrecision`.
    pub const MEDIUMP: Self = Self(2);
    /// Must be written as it is: it has a rounding mode, or a type that allows nothing else.
    pub const KEEP: Self = Self(4);
    /// A memory access that is never merged or removed.
    pub const VOLATILE: Self = Self(8);
    /// An access whose indices are promised to be in range.
    pub const IN_BOUNDS: Self = Self(16);
    /// Part of the computation of the vertex position.
    pub const POSITION: Self = Self(32);

    /// Strict for a reason that the code does not show: it has fast-math flags of its own, or it
    /// fed a strict use that has been folded away.
    pub const STRICT: Self = Self(64);

    /// Whether any of `flags` is set.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    /// Only those also in `flags`.
    pub fn only(self, flags: Self) -> Self {
        Self(self.0 & flags.0)
    }

    /// All but those in `flags`.
    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Indices into the module's [`Notes`](super::Notes); 0 means none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Meta {
    /// Where in the source the instruction came from.
    pub location: u32,
    /// The name of its value.
    pub name: u32,
    /// Decorations and operands that are carried through.
    pub extras: u32,
}

/// An instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its value.
    pub ty: Type,
    /// Its operands.
    pub args: Args,
    /// Its properties.
    pub flags: Flags,
    /// What it carries for the writer.
    pub meta: Meta,
}

impl Inst {
    /// An instruction with no flags and no notes.
    pub fn new(op: Op, ty: impl Into<Type>, args: &[Value]) -> Self {
        Self { op, ty: ty.into(), args: args.into(), flags: Flags::NONE, meta: Meta::default() }
    }

    /// The same instruction at a source location.
    pub fn located(mut self, location: u32) -> Self {
        self.meta.location = location;
        self
    }
}

/// A transfer of control, with a value for each parameter of its target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edge {
    /// The target.
    pub to: BlockId,
    /// The values of the target's parameters.
    pub args: Args,
}

/// How a block ends.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ExitKind {
    /// Takes its only edge.
    Jump,
    /// Takes its first edge if the operand is true, or else its second.
    Branch,
    /// Takes edge `i + 1` if the operand equals case `i`, or else its first.
    Switch(Vec<u64>),
    /// Returns the operand, if any.
    Return,
    /// The block's last instruction, such as a discard, has ended the invocation.
    Halt,
    /// Is never reached.
    #[default]
    Unreachable,
}

impl ExitKind {
    /// The edge that a branch or switch takes if its operand has these bits.
    pub fn edge_for(&self, operand: u64) -> Option<usize> {
        match self {
            Self::Branch => Some(usize::from(operand == 0)),
            Self::Switch(cases) => {
                Some(cases.iter().position(|&case| case == operand).map_or(0, |case| case + 1))
            }
            _ => None,
        }
    }
}

/// The end of a block.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Exit {
    /// How it ends.
    pub kind: ExitKind,
    /// The condition, selector or returned value.
    pub operand: Option<Value>,
    /// Where it may go.
    pub edges: Vec<Edge>,
    /// Its location and branch weights.
    pub meta: Meta,
}

impl Exit {
    /// An unconditional jump.
    pub fn jump(to: BlockId, args: Args) -> Self {
        Self { kind: ExitKind::Jump, edges: vec![Edge { to, args }], ..Self::default() }
    }

    /// The operand and every edge's arguments.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operand.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    /// The same as [`Self::uses`], to change them.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operand.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// The selection or loop that a block opens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Structure {
    /// The first block after it.
    pub merge: BlockId,
    /// For a loop, the block where `continue` goes.
    pub continuing: Option<BlockId>,
    /// Flatten and unroll hints, as SPIR-V encodes them.
    pub control: SmallVec<[u32; 2]>,
}

/// Instructions that run in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block {
    /// Values that the incoming edges supply.
    pub params: Vec<Value>,
    /// The instructions.
    pub insts: Vec<Value>,
    /// The construct that starts here.
    pub structure: Option<Structure>,
    /// The end.
    pub exit: Exit,
}

/// A function. It starts in block 0, whose parameters are its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    /// The type that it returns.
    pub result: Type,
    /// Every instruction, including those that passes have taken out of their blocks.
    pub insts: Vec<Inst>,
    /// The blocks.
    pub blocks: Vec<Block>,
}

impl Function {
    /// The block where a function starts.
    pub const ENTRY: BlockId = BlockId(0);

    /// A function with no blocks yet.
    pub fn new(result: Type) -> Self {
        Self { result, insts: Vec::new(), blocks: Vec::new() }
    }

    /// Adds an instruction without putting it in a block.
    pub fn add(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value::at(self.insts.len() - 1)
    }

    /// Adds an instruction that has no operands, without putting it in a block.
    pub fn leaf(&mut self, op: Op, ty: impl Into<Type>) -> Value {
        self.add(Inst::new(op, ty, &[]))
    }

    /// Adds an instruction at the end of a block.
    pub fn append(&mut self, block: BlockId, inst: Inst) -> Value {
        let value = self.add(inst);
        self[block].insts.push(value);
        value
    }

    /// Appends the instructions that give numeric `whole` with `part` written from lane `first` on.
    pub fn replace_lanes(
        &mut self,
        block: BlockId,
        whole: Value,
        first: usize,
        part: Value,
        location: u32,
    ) -> Value {
        let [ty, written] = [whole, part].map(|value| self[value].ty.numeric().expect("a number"));
        let mut parts = Args::new();
        for lane in
            (0..ty.lanes()).filter(|lane| !(first + 1..first + written.lanes()).contains(lane))
        {
            let kept = Inst::new(Op::Swizzle(Swizzle::new([lane])), ty.scalar, &[whole]);
            parts.push(if lane == first {
                part
            } else {
                self.append(block, kept.located(location))
            });
        }
        self.append(block, Inst::new(Op::Construct, ty, &parts).located(location))
    }

    /// Adds an empty block.
    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId::at(self.blocks.len() - 1)
    }

    /// Adds a parameter to a block. The caller extends the edges that lead there.
    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.leaf(Op::Param, ty);
        self[block].params.push(param);
        param
    }

    /// An undefined value for each parameter of a block.
    pub fn undefined_args(&mut self, block: BlockId) -> Args {
        let params = self[block].params.clone();
        params.into_iter().map(|param| self.leaf(Op::Undef, self[param].ty)).collect()
    }

    /// The ids of all blocks.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::at)
    }

    /// Every instruction that is in a block.
    pub fn placed(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.iter().flat_map(|block| &block.insts).copied()
    }

    /// The function that each call calls.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> + '_ {
        self.placed().filter_map(|value| match self[value].op {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    /// For each value, the block that defines it.
    pub fn homes(&self) -> Vec<Option<BlockId>> {
        let mut homes = vec![None; self.insts.len()];
        for id in self.block_ids() {
            for value in self[id].params.iter().chain(&self[id].insts) {
                homes[value.index()] = Some(id);
            }
        }
        homes
    }

    /// Passes every operand of every placed instruction and exit through `replace`.
    pub fn replace_uses(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for block in &mut self.blocks {
            for value in &block.insts {
                self.insts[value.index()].args.iter_mut().for_each(|arg| *arg = replace(*arg));
            }
            block.exit.uses_mut().for_each(|arg| *arg = replace(*arg));
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}
