//! One function: its blocks, phis, memory accesses and intrinsics.

use rspirv::spirv::{Op as Core, StorageClass};
use smallvec::SmallVec;

use super::declarations::{Declarations, literal};
use super::put;
use crate::ir::cfg::Cfg;
use crate::ir::spirv::FunctionSource;
use crate::ir::{
    BlockId, Edge, ExitKind, Flags, Function, Inst, Intrinsic, IntrinsicKind, Op, Piece, Type,
    Value,
};

pub struct Writer<'d, 'a> {
    pub declarations: &'d mut Declarations<'a>,
    pub function: &'d Function,
    pub out: Vec<u32>,
    pub location: u32,
    /// Each value's id, or 0 until it is written.
    ids: Vec<u32>,
    labels: Vec<u32>,
    /// The first id of the block being written.
    block_start: u32,
}

/// The words of `function`, under the header that `source` has.
pub fn write(
    declarations: &mut Declarations,
    source: &FunctionSource,
    function: &Function,
) -> Vec<u32> {
    let cfg = Cfg::new(function);
    let words = &declarations.source.words;
    let mut labels = vec![0; function.blocks.len()];
    let mut incoming: Vec<Vec<(BlockId, &Edge)>> = vec![Vec::new(); function.blocks.len()];
    for &id in &cfg.order {
        labels[id.index()] = declarations.fresh();
        for edge in &function[id].exit.edges {
            let entries = &mut incoming[edge.to.index()];
            entries
                .extend(entries.last().is_none_or(|&(from, _)| from != id).then_some((id, edge)));
        }
    }
    let out = words[source.range.start..][..5].to_vec();
    let ids = vec![0; function.insts.len()];
    let mut writer =
        Writer { declarations, function, out, location: 0, ids, labels, block_start: 0 };
    let mut phi_operands = Vec::new();
    for &id in &cfg.order {
        put(&mut writer.out, Core::Label as u32, &[&[writer.labels[id.index()]]]);
        (writer.location, writer.block_start) = (0, writer.declarations.bound);
        if id == Function::ENTRY {
            writer.variables();
            writer.out.extend(&words[source.definition.clone()]);
        }
        for (index, &param) in function[id].params.iter().enumerate() {
            let mut operands = Vec::new();
            for (from, edge) in &incoming[id.index()] {
                phi_operands.push((writer.out.len() + 3 + operands.len(), edge.args[index]));
                operands.extend([0, writer.labels[from.index()]]);
            }
            writer.ids[param.index()] = writer.whole(Core::Phi, &function[param], &operands);
        }
        for &value in &function[id].insts {
            writer.move_to(function[value].meta.location);
            writer.ids[value.index()] = writer.inst(value);
        }
        writer.exit(id);
    }
    for (position, value) in phi_operands {
        writer.out[position] = writer.id(value);
    }
    put(&mut writer.out, Core::FunctionEnd as u32, &[]);
    writer.out
}

impl Writer<'_, '_> {
    fn variables(&mut self) {
        let function = self.function;
        let operands = function.placed().flat_map(|value| function[value].args.iter().copied());
        for value in operands.chain(function.blocks.iter().flat_map(|block| block.exit.uses())) {
            if function[value].op == Op::Variable && self.ids[value.index()] == 0 {
                self.ids[value.index()] =
                    self.whole(Core::Variable, &function[value], &[StorageClass::Function as u32]);
            }
        }
    }

    pub fn id(&mut self, value: Value) -> u32 {
        let inst = &self.function[value];
        let module = self.declarations.module;
        let known = self.ids[value.index()];
        let is_sampled_image =
            |i: &Intrinsic| i.encoding[0] == Piece::Word(Core::SampledImage as u32);
        let id = match inst.op {
            // SPIR-V wants a sampled image made in the block that uses it.
            op if known < self.block_start
                && module.intrinsic(op).is_some_and(is_sampled_image) =>
            {
                self.inst(value)
            }
            _ if known != 0 => known,
            Op::Const(id) => self.declarations.constant(&module.constants[id.index()]),
            Op::Global(id) => self.declarations.source.globals[id.index()],
            Op::Undef => self.declarations.undefined(inst.ty),
            _ => unreachable!("{value:?} is used before it is defined"),
        };
        self.ids[value.index()] = id;
        id
    }

    /// Writes an instruction that has a result, and returns its id.
    pub fn instruction(
        &mut self,
        op: Core,
        ty: impl Into<Type>,
        operands: &[u32],
        flags: Flags,
    ) -> u32 {
        let (ty, id) = (self.declarations.ty(ty), self.declarations.fresh());
        put(&mut self.out, op as u32, &[&[ty, id], operands]);
        self.declarations.decorate(id, flags);
        id
    }

    /// Writes the one instruction that `inst` becomes.
    fn whole(&mut self, op: Core, inst: &Inst, operands: &[u32]) -> u32 {
        let id = self.instruction(op, inst.ty, operands, inst.flags);
        self.declarations.annotate(id, inst);
        id
    }

    fn inst(&mut self, value: Value) -> u32 {
        let inst = &self.function[value];
        let module = self.declarations.module;
        if let (Op::Math(_) | Op::Swizzle(_) | Op::Construct, Type::Numeric(ty)) =
            (inst.op, inst.ty)
        {
            let first_new = self.declarations.bound;
            let id = self.arithmetic(inst, ty);
            if id >= first_new {
                self.declarations.annotate(id, inst);
            }
            return id;
        }
        let mut operands: SmallVec<[u32; 8]> = inst.args.iter().map(|&arg| self.id(arg)).collect();
        operands.extend_from_slice(&module.notes.extras[inst.meta.extras as usize].trailing);
        let op = match inst.op {
            Op::Construct => Core::CompositeConstruct,
            Op::Extract(index) => {
                operands.push(index);
                Core::CompositeExtract
            }
            Op::Insert(index) => {
                operands.reverse();
                operands.push(index);
                Core::CompositeInsert
            }
            Op::Choose => Core::Select,
            Op::Copy if self.function[inst.args[0]].ty == inst.ty => Core::CopyObject,
            Op::Copy => Core::CopyLogical,
            Op::Access if inst.flags.has(Flags::IN_BOUNDS) => Core::InBoundsAccessChain,
            Op::Access => Core::AccessChain,
            Op::Load => Core::Load,
            Op::Store => {
                put(&mut self.out, Core::Store as u32, &[&operands]);
                return 0;
            }
            Op::Intrinsic(id) => {
                return self.intrinsic(inst, &module.intrinsics[id.index()], &operands);
            }
            op => unreachable!("{op:?} is not left in a block that is written"),
        };
        self.whole(op, inst, &operands)
    }

    fn intrinsic(&mut self, inst: &Inst, intrinsic: &Intrinsic, operands: &[u32]) -> u32 {
        // Inlining may have put something else in place of the parameter that was declared.
        if matches!(intrinsic.kind, IntrinsicKind::DebugDeclare(_))
            && self.function[inst.args[0]].op != Op::Variable
        {
            return 0;
        }
        let (mut words, mut operands, mut id) = (Vec::new(), operands.iter().copied(), 0);
        for &piece in &intrinsic.encoding {
            match piece {
                Piece::Word(word) => words.push(word),
                Piece::Operand => words.extend(operands.next()),
                Piece::Result => {
                    id = self.declarations.fresh();
                    words.extend([self.declarations.ty(inst.ty), id]);
                    self.declarations.decorate(id, inst.flags);
                    self.declarations.annotate(id, inst);
                }
            }
        }
        words.extend(operands);
        put(&mut self.out, words[0], &[&words[1..]]);
        id
    }

    fn exit(&mut self, id: BlockId) {
        let block = &self.function[id];
        let exit = &block.exit;
        if exit.kind == ExitKind::Halt {
            return;
        }
        if exit.meta.location != 0 {
            self.move_to(exit.meta.location);
        }
        let mut operands: Vec<u32> = exit.operand.iter().map(|&value| self.id(value)).collect();
        if let Some(structure) = &block.structure {
            let ends: Vec<u32> = [Some(structure.merge), structure.continuing]
                .iter()
                .flatten()
                .map(|end| self.labels[end.index()])
                .collect();
            let op =
                if structure.continuing.is_some() { Core::LoopMerge } else { Core::SelectionMerge };
            put(&mut self.out, op as u32, &[&ends, &structure.control]);
        }
        for (index, edge) in exit.edges.iter().enumerate() {
            if let (ExitKind::Switch(cases), Some(selector), 1..) =
                (&exit.kind, exit.operand, index)
            {
                let ty = self.function[selector].ty.numeric().expect("an integer");
                operands.extend(literal(ty.scalar, cases[index - 1]));
            }
            operands.push(self.labels[edge.to.index()]);
        }
        let op = match exit.kind {
            ExitKind::Jump => Core::Branch,
            ExitKind::Branch => Core::BranchConditional,
            ExitKind::Switch(_) => Core::Switch,
            ExitKind::Return => Core::Return,
            ExitKind::Halt | ExitKind::Unreachable => Core::Unreachable,
        };
        let weights = &self.declarations.module.notes.extras[exit.meta.extras as usize].trailing;
        put(&mut self.out, op as u32, &[&operands, weights]);
    }
}
