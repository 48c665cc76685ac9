//! Merges equal instructions, so that the e-graph sees equal loads and lookups as one leaf.
//!
//! An instruction is replaced by an equal one that dominates it; a load also needs the same memory
//! state. A load moves up only where it cannot leave a guard: when both arms of a branch make it,
//! or when it reads an input or push constant at a fixed address.

use rustc_hash::FxHashMap;

use super::dead::{incoming_values, retain_params};
use crate::ir::cfg::Cfg;
use crate::ir::{
    Args, BlockId, ExitKind, Flags, Function, GlobalKind, IntrinsicKind, Module, Op, Space, Type,
    Value,
};

#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    ty: Type,
    args: Args,
    flags: Flags,
    extras: u32,
    memory_state: u32,
}

struct Numbering<'a> {
    module: &'a Module,
    function: &'a mut Function,
    cfg: &'a Cfg,
    homes: Vec<Option<BlockId>>,
    leaders: Vec<Value>,
    known: FxHashMap<Key, Value>,
}

/// Merges equal instructions, and folds what is extracted from a known aggregate.
pub fn number_values(module: &Module, function: &mut Function, cfg: &Cfg) {
    let mut leaders: Vec<Value> = (0..function.insts.len()).map(Value::at).collect();
    let mut constants = FxHashMap::default();
    for (leader, inst) in leaders.iter_mut().zip(&function.insts) {
        if inst.op.is_floating() && inst.op != Op::Variable {
            *leader = *constants.entry((inst.op, inst.ty)).or_insert(*leader);
        }
    }
    let incoming = incoming_values(function);
    let mut entries = vec![0; function.blocks.len()];
    let edges = function.blocks.iter().flat_map(|block| &block.exit.edges);
    edges.for_each(|edge| entries[edge.to.index()] += 1);
    let homes = function.homes();
    let known = FxHashMap::with_capacity_and_hasher(homes.len() / 2, Default::default());
    let mut numbering = Numbering { module, function, cfg, homes, leaders, known };
    let mut states_at_exit = vec![0; entries.len()];
    let mut states = 1..;
    for id in cfg.reachable() {
        let fresh = states.next().expect("endless");
        let mut state =
            if entries[id.index()] == 1 { states_at_exit[cfg.parent(id).index()] } else { fresh };
        for index in 0..numbering.function[id].params.len() {
            numbering.simplify_param(numbering.function[id].params[index], &incoming);
        }
        for value in std::mem::take(&mut numbering.function[id].insts) {
            if module.has_effect(&numbering.function[value]) {
                state = states.next().expect("endless");
            }
            match numbering.equal_value(value, id, state) {
                Some(leader) => numbering.leaders[value.index()] = leader,
                None => numbering.function[id].insts.push(value),
            }
        }
        states_at_exit[id.index()] = state;
    }
    let Numbering { leaders, .. } = numbering;
    function.replace_uses(|value| leaders[value.index()]);
    retain_params(function, |param| leaders[param.index()] == param);
}

impl Numbering<'_> {
    /// A parameter that only ever receives one value is that value.
    fn simplify_param(&mut self, param: Value, incoming: &[Args]) {
        let mut sources = (incoming[param.index()].iter())
            .map(|arg| self.leaders[arg.index()])
            .filter(|&arg| arg != param);
        if let Some(only) = sources.next()
            && sources.all(|other| other == only)
            && self.function[param].meta.extras == 0
        {
            self.leaders[param.index()] = only;
        }
    }

    fn equal_value(&mut self, value: Value, block: BlockId, state: u32) -> Option<Value> {
        self.function[value].args.iter_mut().for_each(|arg| *arg = self.leaders[arg.index()]);
        if let Some(member) = self.known_member(value) {
            return Some(member);
        }
        let inst = &self.function[value];
        if self.module.has_effect(inst) || self.module.is_debug(inst) {
            return None;
        }
        let reads_memory = match self.module.intrinsic(inst.op) {
            Some(intrinsic) => intrinsic.kind == IntrinsicKind::Read,
            None => inst.op == Op::Load && !self.module.is_read_only(self.function, inst.args[0]),
        };
        let key = Key {
            op: inst.op,
            ty: inst.ty,
            args: inst.args.clone(),
            flags: inst.flags.without(Flags::POSITION | Flags::STRICT),
            extras: inst.meta.extras,
            memory_state: if reads_memory { state } else { 0 },
        };
        let earlier = self.known.entry(key).or_insert(value);
        let home = self.homes[earlier.index()].expect("a placed value");
        // Neighbours may leave a loop in different rounds, and meet again after it.
        let its_loop = self.cfg.innermost_loop(home).filter(|_| self.module.reads_neighbours(inst));
        let after_its_loop = (its_loop.and_then(|header| self.function[header].structure.as_ref()))
            .is_some_and(|structure| self.cfg.rank(structure.merge) <= self.cfg.rank(block));
        if *earlier == value || self.cfg.dominates(home, block) && !after_its_loop {
            return Some(*earlier).filter(|&earlier| earlier != value);
        }
        let common = self.cfg.common_dominator(home, block);
        let edges = &self.function[common].exit.edges;
        let in_both_arms = self.function[common].exit.kind == ExitKind::Branch
            && [home, block].iter().all(|arm| edges.iter().any(|edge| edge.to == *arm));
        let available =
            |arg: &Value| self.homes[arg.index()].is_none_or(|at| self.cfg.dominates(at, common));
        let (root, path) =
            self.module.origin(self.function, inst.args.first().copied().unwrap_or(value));
        let fixed = self.module.variable(self.function[root].op).is_some_and(|v| v.read_only)
            && matches!(self.module.space(self.function, root), Some(Space::Input | Space::Push))
            && path.iter().all(Option::is_some);
        let may_move = match inst.op {
            Op::Access => {
                in_both_arms
                    || inst.args[1..].iter().all(|&index| self.function[index].op.is_floating())
            }
            Op::Load => !reads_memory && (in_both_arms || fixed),
            Op::Extract(_) => true,
            _ => false,
        };
        if !may_move || !inst.args.iter().all(available) {
            *earlier = value;
            return None;
        }
        let earlier = *earlier;
        self.function[home].insts.retain(|&other| other != earlier);
        self.function[common].insts.push(earlier);
        self.homes[earlier.index()] = Some(common);
        Some(earlier)
    }

    /// The member that an `extract` finds, if the aggregate is built in plain sight.
    fn known_member(&mut self, value: Value) -> Option<Value> {
        let Op::Extract(index) = self.function[value].op else { return None };
        let ty = self.function[value].ty;
        loop {
            let aggregate = &self.function[self.function[value].args[0]];
            let op = match aggregate.op {
                Op::Construct => return Some(aggregate.args[index as usize]),
                Op::Insert(written) if written == index => return Some(aggregate.args[1]),
                Op::Insert(_) => {
                    self.function[value].args[0] = aggregate.args[0];
                    continue;
                }
                Op::Undef => Op::Undef,
                Op::Global(id) => match &self.module.globals[id.index()].kind {
                    GlobalKind::Aggregate(parts) => parts[index as usize].0,
                    _ => return None,
                },
                _ => return None,
            };
            let member = self.function.leaf(op, ty);
            self.leaders.push(member);
            self.homes.push(None);
            return Some(member);
        }
    }
}
