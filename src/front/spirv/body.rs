//! Function bodies: blocks, phis, branches, and the bookkeeping that all instructions share.

use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{Decoration, Op as Core};
use rustc_hash::FxHashMap;

use super::binary::{Fields, literal};
use super::declarations::MAX_VALUE_LANES;
use super::{Declared, Reader, Result, unsupported};
use crate::ir::cfg::clear_unreachable;
use crate::ir::spirv::{Instruction, instructions};
use crate::ir::{
    Args, BlockId, Edge, Exit, ExitKind, Extras, Flags, Function, Inst, Location, Meta, Op,
    Structure, Type, Value, validate,
};

/// The state of reading one function.
pub struct Body<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub function: Function,
    pub block: BlockId,
    pub location: Location,
    location_index: u32,
    pub index: usize,
    values: FxHashMap<u32, Value>,
    labels: FxHashMap<u32, BlockId>,
    phis: Vec<(BlockId, Instruction<'a>)>,
    ids: Vec<u32>,
}

impl<'r, 'a> Body<'r, 'a> {
    fn new(reader: &'r mut Reader<'a>, result: Type, index: usize) -> Self {
        let mut function = Function::new(result);
        Self {
            reader,
            block: function.add_block(),
            function,
            location: Location::default(),
            location_index: 0,
            index,
            values: FxHashMap::default(),
            labels: FxHashMap::default(),
            phis: Vec::new(),
            ids: Vec::new(),
        }
    }

    /// Reads the function at `index` in the source.
    pub fn read(reader: &'r mut Reader<'a>, index: usize) -> Result<Function> {
        let all: Vec<Instruction> =
            instructions(reader.words, reader.source.functions[index].range.clone()).collect();
        let result = reader.ty(all[0], 1)?;
        let mut body = Self::new(reader, result, index);
        body.values.reserve(all.len());
        body.function.insts.reserve(all.len() * 2);
        body.claim(all[0], 2)?;
        for label in all.iter().filter(|instruction| instruction.op == Some(Core::Label)) {
            let block =
                if body.labels.is_empty() { Function::ENTRY } else { body.function.add_block() };
            let id = body.claim(*label, 1)?;
            body.labels.insert(id, block);
        }
        let mut open = false;
        for &instruction in &all[1..all.len() - 1] {
            let Some(op) = instruction.op else {
                return unsupported(format!("unknown opcode {}", instruction.words[0] & 0xffff));
            };
            match op {
                _ if body.read_marker(op, instruction)? => {}
                Core::FunctionParameter => body.read_param(instruction)?,
                Core::Label if !open => {
                    (body.block, open) = (body.label(instruction, 1)?, true);
                    body.move_to(Location::default());
                }
                _ if !open || op == Core::Label => {
                    return Err(instruction.invalid("not inside one block"));
                }
                _ if is_block_terminator(op) => {
                    body.read_exit(op, instruction)?;
                    open = false;
                }
                _ => body.read_instruction(op, instruction)?,
            }
        }
        if open || body.labels.is_empty() {
            return Err(all[0].invalid("the function's last block has no end"));
        }
        body.connect_phis()?;
        clear_unreachable(&mut body.function);
        body.reader.source.functions[index].ids = body.ids;
        Ok(body.function)
    }

    /// The function that computes an `OpSpecConstantOp`.
    pub fn derived(reader: &'r mut Reader<'a>, instruction: Instruction) -> Result<Function> {
        let (result, opcode) = (reader.ty(instruction, 1)?, instruction.word(3)?);
        let first = (instruction.words.len() as u32 - 1) << 16 | opcode & 0xffff;
        let words = [&[first], &instruction.words[1..3], instruction.from(4)?].concat();
        let inner = Instruction { op: Core::from_u32(opcode), words: &words, ..instruction };
        let mut body = Self::new(reader, result, 0);
        let operand = match inner.op {
            Some(op) => body.read_pure(op, inner)?,
            None => None,
        };
        let operand = Some(operand.unwrap_or_else(|| body.function.leaf(Op::Undef, result)));
        body.function[Function::ENTRY].exit =
            Exit { kind: ExitKind::Return, operand, ..Exit::default() };
        validate(&body.reader.module, &body.function)
            .map_err(|cause| instruction.invalid(cause))?;
        Ok(body.function)
    }

    /// Notes that this function defines the id in `field`.
    pub fn claim(&mut self, instruction: Instruction, field: usize) -> Result<u32> {
        let id = instruction.word(field)?;
        self.ids.push(id);
        Ok(id)
    }

    pub fn move_to(&mut self, location: Location) {
        self.location_index =
            self.reader.module.notes.locations.insert_full(location.clone()).0 as u32;
        self.location = location;
    }

    fn label(&self, instruction: Instruction, field: usize) -> Result<BlockId> {
        let id = instruction.word(field)?;
        self.labels
            .get(&id)
            .copied()
            .ok_or_else(|| instruction.invalid(format!("%{id} is not a label here")))
    }

    pub fn lookup(&mut self, id: u32) -> Option<Value> {
        if let Some(&value) = self.values.get(&id) {
            return Some(value);
        }
        let &Declared::Value(op, ty) = self.reader.declared.get(&id)? else { return None };
        let value = self.function.leaf(op, ty);
        if matches!(op, Op::Global(_))
            && self.reader.annotations.has(id, Decoration::RelaxedPrecision)
        {
            self.function[value].flags = Flags::MEDIUMP;
        }
        self.values.insert(id, value);
        Some(value)
    }

    pub fn operand(&mut self, instruction: Instruction, field: usize) -> Result<Value> {
        let id = instruction.word(field)?;
        self.lookup(id).ok_or_else(|| self.reader.not_a("value", id, instruction))
    }

    pub fn operands(&mut self, instruction: Instruction, first: usize) -> Result<Args> {
        (first..instruction.words.len()).map(|field| self.operand(instruction, field)).collect()
    }

    pub fn result_type(&self, instruction: Instruction) -> Result<Type> {
        self.holdable(self.reader.ty(instruction, 1)?)
    }

    pub fn holdable(&self, ty: Type) -> Result<Type> {
        if self.reader.module.types.lanes(ty) > MAX_VALUE_LANES {
            return unsupported(format!("a value has more than {MAX_VALUE_LANES} components"));
        }
        Ok(ty)
    }

    pub fn push(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        self.function.append(self.block, Inst::new(op, ty, args).located(self.location_index))
    }

    pub fn replace_lanes(&mut self, whole: Value, first: usize, part: Value) -> Value {
        self.function.replace_lanes(self.block, whole, first, part, self.location_index)
    }

    /// The flags that an id's decorations stand for, and its other decorations.
    pub fn decorations(&self, id: u32) -> (Flags, Vec<Vec<u32>>) {
        let (mut flags, mut others) = (Flags::NONE, Vec::new());
        for annotation in self.reader.annotations.of(id) {
            if annotation.is(Decoration::RelaxedPrecision) {
                flags |= Flags::MEDIUMP;
            } else if annotation.is(Decoration::NoContraction) {
                flags |= Flags::PRECISE;
            } else {
                if annotation.is(Decoration::FPFastMathMode) {
                    flags |= Flags::STRICT;
                }
                others.push([&[annotation.opcode as u32], annotation.words].concat());
            }
        }
        (flags, others)
    }

    pub fn extras(&mut self, extras: Extras) -> u32 {
        if extras.decorations.is_empty() && extras.trailing.is_empty() {
            return 0;
        }
        self.reader.module.notes.extras.insert_full(extras).0 as u32
    }

    /// Makes `value` the result of `instruction`, with its name, decorations and `trailing` words.
    pub fn define(
        &mut self,
        instruction: Instruction,
        value: Value,
        trailing: &[u32],
    ) -> Result<()> {
        let id = instruction.word(2)?;
        let (flags, decorations) = self.decorations(id);
        self.function[value].flags |= flags;
        self.function[value].meta.extras =
            self.extras(Extras { decorations, trailing: trailing.to_vec() });
        self.bind(instruction, value)
    }

    /// Makes `value` the result of `instruction`, with its name alone.
    pub fn bind(&mut self, instruction: Instruction, value: Value) -> Result<()> {
        let id = self.claim(instruction, 2)?;
        if let Some(name) = self.reader.annotations.name(id) {
            self.function[value].meta.name =
                self.reader.module.notes.names.insert_full(name).0 as u32;
        }
        match self.values.insert(id, value) {
            None if id < self.reader.words[3] => Ok(()),
            _ => {
                Err(instruction.invalid(format!("%{id} is defined twice or is past the id bound")))
            }
        }
    }

    /// As [`Self::bind`], for a value that a pass may replace: its decorations go on a copy.
    pub fn bind_replaceable(&mut self, instruction: Instruction, value: Value) -> Result<()> {
        if !self.reader.annotations.has(instruction.word(2)?, Decoration::NonUniform) {
            return self.bind(instruction, value);
        }
        let copy = self.push(Op::Copy, self.function[value].ty, &[value]);
        let decorations = vec![vec![Core::Decorate as u32, Decoration::NonUniform as u32]];
        self.function[copy].meta.extras = self.extras(Extras { decorations, trailing: Vec::new() });
        self.bind(instruction, copy)
    }

    fn read_param(&mut self, instruction: Instruction) -> Result<()> {
        let param = self.function.add_param(Function::ENTRY, self.result_type(instruction)?);
        self.bind_replaceable(instruction, param)
    }

    fn read_instruction(&mut self, op: Core, instruction: Instruction<'a>) -> Result<()> {
        match op {
            Core::Nop => {}
            Core::Phi => {
                let param = self.function.add_param(self.block, self.result_type(instruction)?);
                self.phis.push((self.block, instruction));
                self.define(instruction, param, &[])?;
            }
            Core::Undef => {
                let value = self.function.leaf(Op::Undef, self.result_type(instruction)?);
                self.bind(instruction, value)?;
            }
            Core::SelectionMerge | Core::LoopMerge => {
                let continuing =
                    (op == Core::LoopMerge).then(|| self.label(instruction, 2)).transpose()?;
                let control = instruction.from(2 + usize::from(continuing.is_some()))?.into();
                let merge = self.label(instruction, 1)?;
                self.function[self.block].structure =
                    Some(Structure { merge, continuing, control });
            }
            Core::FunctionCall => {
                let id = instruction.word(3)?;
                let Some(&Declared::Function(callee)) = self.reader.declared.get(&id) else {
                    return Err(instruction
                        .invalid(format!("function %{id} is missing: is the file truncated?")));
                };
                let (ty, args) = (self.result_type(instruction)?, self.operands(instruction, 4)?);
                let call = self.push(Op::Call(callee), ty, &args);
                self.bind_replaceable(instruction, call)?;
            }
            _ if self.read_memory(op, instruction)? || self.read_arithmetic(op, instruction)? => {}
            _ => self.read_intrinsic(op, instruction)?,
        }
        Ok(())
    }

    fn read_exit(&mut self, op: Core, instruction: Instruction) -> Result<()> {
        let mut trailing = Vec::new();
        let operand = matches!(op, Core::BranchConditional | Core::Switch | Core::ReturnValue);
        let operand = operand.then(|| self.operand(instruction, 1)).transpose()?;
        let (kind, fields) = match op {
            Core::Branch => (ExitKind::Jump, vec![1]),
            Core::BranchConditional => {
                trailing = instruction.from(4)?.to_vec();
                (ExitKind::Branch, vec![2, 3])
            }
            Core::Switch => {
                let selector = operand.and_then(|value| self.function[value].ty.numeric());
                let ty = selector
                    .ok_or_else(|| instruction.invalid("the selector is no integer"))?
                    .scalar;
                let width = if ty.bits == 64 { 2 } else { 1 };
                let cases = instruction.from(3)?.chunks_exact(width + 1);
                let cases = cases.map(|case| literal(&case[..width]) & ty.mask()).collect();
                (ExitKind::Switch(cases), (2..instruction.words.len()).step_by(width + 1).collect())
            }
            Core::Return | Core::ReturnValue => (ExitKind::Return, Vec::new()),
            Core::Unreachable => (ExitKind::Unreachable, Vec::new()),
            _ => {
                self.read_intrinsic(op, instruction)?;
                (ExitKind::Halt, Vec::new())
            }
        };
        let edge = |field| Ok(Edge { to: self.label(instruction, field)?, args: Args::new() });
        let edges = fields.into_iter().map(edge).collect::<Result<_>>()?;
        let extras = self.extras(Extras { decorations: Vec::new(), trailing });
        let meta = Meta { location: self.location_index, name: 0, extras };
        self.function[self.block].exit = Exit { kind, operand, edges, meta };
        Ok(())
    }

    fn connect_phis(&mut self) -> Result<()> {
        let mut passed: FxHashMap<(BlockId, BlockId), Args> = FxHashMap::default();
        for (block, phi) in std::mem::take(&mut self.phis) {
            for field in (3..phi.words.len()).step_by(2) {
                let (value, from) = (self.operand(phi, field)?, self.label(phi, field + 1)?);
                passed.entry((from, block)).or_default().push(value);
            }
        }
        for from in self.function.block_ids() {
            for edge in &mut self.function[from].exit.edges {
                edge.args = passed.get(&(from, edge.to)).cloned().unwrap_or_default();
            }
        }
        Ok(())
    }
}
