//! Turns variables into SSA values.
//!
//! A local or private variable whose indices are all constant is split into one slot for each
//! scalar, vector or matrix in it. A stage output keeps its stores, and only its loads are replaced.

use rustc_hash::FxHashMap;

use crate::ir::cfg::Cfg;
use crate::ir::{
    Args, BlockId, Constant, Flags, Function, Inst, IntrinsicKind, Meta, Module, Numeric, Op,
    Scalar, Space, Stage, Swizzle, Type, Value,
};

/// Larger variables stay in memory.
const MAX_LANES: u64 = 1024;

/// A variable that may be promoted.
struct Candidate {
    root: Value,
    ty: Type,
    escapes: bool,
    loaded: bool,
    is_output: bool,
    first_slot: usize,
    /// For each slot, its first lane.
    starts: Vec<u64>,
    declarations: Vec<Value>,
}

/// What a pointer into a candidate points to.
#[derive(Clone)]
struct Target {
    candidate: usize,
    ty: Type,
    lane: u64,
    path: smallvec::SmallVec<[u32; 4]>,
}

struct Slot {
    ty: Numeric,
    variable: Value,
    value: Option<Value>,
}

struct Promoter<'a> {
    module: &'a mut Module,
    function: &'a mut Function,
    candidates: Vec<Candidate>,
    targets: FxHashMap<Value, Target>,
    slots: Vec<Slot>,
    /// Earlier values of slots, to restore on leaving a block's part of the dominator tree.
    undo: Vec<(usize, Option<Value>)>,
    replacements: FxHashMap<Value, Value>,
    block: BlockId,
    location: u32,
}

/// Promotes what can be promoted in a function that has no calls.
pub fn promote_variables(module: &mut Module, function: &mut Function, cfg: &Cfg, stage: Stage) {
    let mut promoter = Promoter {
        module,
        function,
        candidates: Vec::new(),
        targets: FxHashMap::default(),
        slots: Vec::new(),
        undo: Vec::new(),
        replacements: FxHashMap::default(),
        block: Function::ENTRY,
        location: 0,
    };
    promoter.find_candidates(stage);
    promoter.find_targets(cfg);
    promoter.make_slots();
    let params = promoter.add_params(cfg);
    promoter.rename(cfg, &params);
}

impl Promoter<'_> {
    fn find_candidates(&mut self, stage: Stage) {
        let mut globals = FxHashMap::default();
        for (index, inst) in self.function.insts.iter().enumerate() {
            let variable = self.module.variable(inst.op);
            let Some((space, ty)) = self.module.types.pointer(inst.ty) else { continue };
            let is_output = space == Space::Output && !stage.shares_outputs();
            let own = variable.is_some_and(|variable| {
                !variable.storage_only && (space == Space::Private || is_output)
            });
            if !(own || inst.op == Op::Variable)
                || !self.module.types.is_plain(ty)
                || self.module.types.lanes(ty) > MAX_LANES
            {
                continue;
            }
            let (root, fresh) = (Value::at(index), self.candidates.len());
            let candidate = if own { *globals.entry(inst.op).or_insert(fresh) } else { fresh };
            if candidate == fresh {
                self.candidates.push(Candidate {
                    root,
                    ty,
                    escapes: false,
                    loaded: false,
                    is_output,
                    first_slot: 0,
                    starts: Vec::new(),
                    declarations: Vec::new(),
                });
            }
            self.targets.insert(root, Target { candidate, ty, lane: 0, path: Default::default() });
        }
    }

    fn find_targets(&mut self, cfg: &Cfg) {
        for id in cfg.reachable() {
            for &value in &self.function[id].insts {
                let inst = &self.function[value];
                for (position, arg) in inst.args.iter().enumerate() {
                    let Some(target) = self.targets.get(arg) else { continue };
                    let narrowed =
                        (inst.op == Op::Access).then(|| self.narrow(target, &inst.args[1..]));
                    let candidate = &mut self.candidates[target.candidate];
                    match (inst.op, narrowed) {
                        _ if position > 0 || inst.flags.has(Flags::VOLATILE) => {
                            candidate.escapes = true
                        }
                        (Op::Load, _) => candidate.loaded = true,
                        (Op::Store, _) => {}
                        (_, Some(Some(narrowed))) => drop(self.targets.insert(value, narrowed)),
                        _ if self.module.is_debug(inst) => {
                            candidate
                                .declarations
                                .extend((*arg == candidate.root).then_some(value));
                        }
                        _ => candidate.escapes = true,
                    }
                }
            }
            for target in self.function[id].exit.uses().filter_map(|arg| self.targets.get(&arg)) {
                self.candidates[target.candidate].escapes = true;
            }
        }
        let promoted = |candidate: &Candidate| {
            !candidate.escapes && (candidate.loaded || !candidate.is_output)
        };
        self.targets.retain(|_, target| promoted(&self.candidates[target.candidate]));
        self.candidates.iter_mut().for_each(|candidate| candidate.escapes = !promoted(candidate));
    }

    fn narrow(&self, target: &Target, indices: &[Value]) -> Option<Target> {
        let mut target = target.clone();
        for &index in indices {
            let index = self.module.constant(self.function[index].op)?.lanes[0].try_into().ok()?;
            let (ty, offset) = self.module.types.part(target.ty, index)?;
            target.path.extend(target.ty.numeric().is_none().then_some(index));
            (target.ty, target.lane) = (ty, target.lane + offset);
        }
        Some(target)
    }

    fn make_slots(&mut self) {
        let types = &self.module.types;
        for candidate in self.candidates.iter_mut().filter(|candidate| !candidate.escapes) {
            candidate.first_slot = self.slots.len();
            let mut pending = vec![(candidate.ty, 0)];
            while let Some((ty, lane)) = pending.pop() {
                if let Type::Numeric(ty) = ty {
                    candidate.starts.push(lane);
                    self.slots.push(Slot { ty, variable: candidate.root, value: None });
                } else {
                    let parts =
                        (0..types.part_count(ty)).rev().filter_map(|index| types.part(ty, index));
                    pending.extend(parts.map(|(part, offset)| (part, lane + offset)));
                }
            }
        }
    }

    /// The slot that holds a lane of a candidate, and the lane's place in it.
    fn slot_at(&self, candidate: usize, lane: u64) -> (usize, usize) {
        let Candidate { first_slot, starts, .. } = &self.candidates[candidate];
        let index = starts.partition_point(|&start| start <= lane) - 1;
        (first_slot + index, (lane - starts[index]) as usize)
    }

    /// Gives each join that two definitions of a slot reach a parameter. Returns each block's slots.
    fn add_params(&mut self, cfg: &Cfg) -> Vec<Vec<usize>> {
        let mut definitions = vec![Vec::new(); self.slots.len()];
        for id in cfg.reachable() {
            for inst in self.function[id].insts.iter().map(|&value| &self.function[value]) {
                if inst.op == Op::Store
                    && let Some(target) = self.targets.get(&inst.args[0])
                {
                    let last = self.module.types.lanes(target.ty) - 1;
                    let [first, last] =
                        [0, last].map(|lane| self.slot_at(target.candidate, target.lane + lane).0);
                    definitions[first..=last].iter_mut().for_each(|blocks| blocks.push(id.0));
                }
            }
        }
        let frontiers = cfg.dominators.frontiers();
        let mut params = vec![Vec::new(); self.function.blocks.len()];
        for (slot, mut pending) in definitions.into_iter().enumerate() {
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block as usize] {
                    if params[join as usize].last() != Some(&slot) {
                        params[join as usize].push(slot);
                        pending.push(join);
                        let Slot { ty, variable, .. } = self.slots[slot];
                        let param = self.function.add_param(BlockId(join), ty.into());
                        self.function[param].flags =
                            self.function[variable].flags.only(Flags::MEDIUMP);
                        self.function[param].meta.name = self.function[variable].meta.name;
                    }
                }
            }
        }
        params
    }

    fn rename(&mut self, cfg: &Cfg, params: &[Vec<usize>]) {
        let mut open: Vec<(BlockId, usize)> = Vec::new();
        for id in cfg.dominators.preorder.iter().copied().map(BlockId) {
            while let Some((_, mark)) = open.pop_if(|(block, _)| !cfg.dominates(*block, id)) {
                self.undo
                    .drain(mark..)
                    .rev()
                    .for_each(|(slot, value)| self.slots[slot].value = value);
            }
            open.push((id, self.undo.len()));
            self.block = id;
            let first = self.function[id].params.len() - params[id.index()].len();
            for (index, &slot) in params[id.index()].iter().enumerate() {
                self.set(slot, self.function[id].params[first + index]);
            }
            let insts = std::mem::take(&mut self.function[id].insts);
            if id == Function::ENTRY {
                self.initialize();
            }
            insts.into_iter().for_each(|value| self.rewrite(value));
            self.extend_edges(id, params);
        }
        self.slots.iter_mut().for_each(|slot| slot.value = None);
        for &id in cfg.order.iter().filter(|&&id| !cfg.is_reachable(id)) {
            self.extend_edges(id, params);
        }
        self.function.replace_uses(|value| *self.replacements.get(&value).unwrap_or(&value));
    }

    fn initialize(&mut self) {
        for candidate in 0..self.candidates.len() {
            let Candidate { root, ty, escapes, .. } = self.candidates[candidate];
            let variable = self.module.variable(self.function[root].op);
            if let Some(op) =
                variable.and_then(|variable| variable.initializer).filter(|_| !escapes)
            {
                let value = self.function.leaf(op, ty);
                self.write(candidate, 0, value);
            }
        }
    }

    fn extend_edges(&mut self, id: BlockId, params: &[Vec<usize>]) {
        for edge in 0..self.function[id].exit.edges.len() {
            for &slot in &params[self.function[id].exit.edges[edge].to.index()] {
                let value = self.get(slot);
                self.function[id].exit.edges[edge].args.push(value);
            }
        }
    }

    fn rewrite(&mut self, value: Value) {
        let inst = &self.function[value];
        let Some(target) = inst.args.first().and_then(|arg| self.targets.get(arg)).cloned() else {
            return self.function[self.block].insts.push(value);
        };
        let (op, meta, is_output) =
            (inst.op, inst.meta, self.candidates[target.candidate].is_output);
        self.location = meta.location;
        if op == Op::Load {
            let mut loaded = self.read(target.candidate, target.lane, target.ty);
            if !self.module.notes.extras[meta.extras as usize].decorations.is_empty() {
                loaded = self.emit(Op::Copy, target.ty, &[loaded]);
                self.function[loaded].meta = meta;
            }
            self.replacements.insert(value, loaded);
            return;
        }
        if op == Op::Store {
            let stored = inst.args[1];
            let stored = *self.replacements.get(&stored).unwrap_or(&stored);
            self.write(target.candidate, target.lane, stored);
            self.tell_debugger(&target, stored);
        }
        if is_output {
            self.function[self.block].insts.push(value);
        }
    }

    fn emit(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        self.function.append(self.block, Inst::new(op, ty, args).located(self.location))
    }

    fn get(&mut self, slot: usize) -> Value {
        let Slot { ty, value, .. } = self.slots[slot];
        value.unwrap_or_else(|| self.function.leaf(Op::Undef, ty))
    }

    fn set(&mut self, slot: usize, value: Value) {
        self.undo.push((slot, self.slots[slot].value.replace(value)));
    }

    fn lanes_of(&mut self, value: Value, ty: Numeric, first: usize) -> Value {
        if self.function[value].ty == ty.into() {
            return value;
        }
        self.emit(Op::Swizzle(Swizzle::new(first..first + ty.lanes())), ty, &[value])
    }

    fn read(&mut self, candidate: usize, lane: u64, ty: Type) -> Value {
        if let Type::Numeric(ty) = ty {
            let (slot, first) = self.slot_at(candidate, lane);
            let whole = self.get(slot);
            return self.lanes_of(whole, ty, first);
        }
        let parts: Args = (0..self.module.types.part_count(ty))
            .map(|index| {
                let (part, offset) = self.module.types.part(ty, index).expect("a part");
                self.read(candidate, lane + offset, part)
            })
            .collect();
        self.emit(Op::Construct, ty, &parts)
    }

    fn write(&mut self, candidate: usize, lane: u64, value: Value) {
        let ty = self.function[value].ty;
        let Type::Numeric(written) = ty else {
            for index in 0..self.module.types.part_count(ty) {
                let (part, offset) = self.module.types.part(ty, index).expect("a part");
                let member = self.emit(Op::Extract(index), part, &[value]);
                self.write(candidate, lane + offset, member);
            }
            return;
        };
        let (slot, first) = self.slot_at(candidate, lane);
        let Slot { ty: whole, variable, .. } = self.slots[slot];
        let mut new = value;
        if written != whole {
            let old = self.get(slot);
            new = self.function.replace_lanes(self.block, old, first, value, self.location);
        }
        if self.function[new].meta.name == 0 && !self.function[new].op.is_floating() {
            self.function[new].meta.name = self.function[variable].meta.name;
        }
        self.set(slot, new);
    }

    fn tell_debugger(&mut self, target: &Target, stored: Value) {
        let declarations = self.candidates[target.candidate].declarations.clone();
        for declaration in declarations {
            let kind = self.module.intrinsic(self.function[declaration].op).map(|i| i.kind);
            let Some(IntrinsicKind::DebugDeclare(tell)) = kind else { continue };
            let mut args = Args::from_slice(&[stored]);
            if target.ty.numeric().is_some() {
                args[0] = self.get(self.slot_at(target.candidate, target.lane).0);
            }
            for &index in &target.path {
                let index = Constant::splat(Scalar::U32, index.into());
                args.push(self.module.constant_value(self.function, index));
            }
            let told = self.emit(Op::Intrinsic(tell), Type::Void, &args);
            self.function[told].meta = Meta { name: 0, ..self.function[declaration].meta };
        }
    }
}
