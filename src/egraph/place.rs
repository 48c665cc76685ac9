//! Puts the chosen arithmetic back among the function's fixed instructions.
//!
//! A value goes down into the only arm that needs it, and up out of as many loops as its operands
//! allow. Otherwise the source's order is kept, as it is the best guess at low register pressure.

use super::Scope;
use super::extract::Dag;
use super::graph::Graph;
use super::language::Head;
use super::load::fixed_uses;
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Constant, Flags, Function, Inst, Meta, Module, Op, Scalar, Value};

struct Placer<'a> {
    module: &'a mut Module,
    function: Function,
    graph: &'a Graph,
    dag: &'a Dag,
    flags: Vec<Flags>,
    /// Whether all the instructions that each node replaces were `mediump`, if it replaces any.
    were_mediump: Vec<Option<bool>>,
    blocks: Vec<Option<BlockId>>,
    values: Vec<Option<Value>>,
    /// The notes of the instruction that each node replaces.
    notes: Vec<Option<Meta>>,
}

/// `function`, with the arithmetic in `scope` replaced by `dag`.
pub fn place(
    module: &mut Module,
    function: &Function,
    cfg: &Cfg,
    scope: Scope,
    graph: &Graph,
    dag: &Dag,
    strict: &[bool],
) -> Function {
    let replaced: Vec<bool> = function
        .insts
        .iter()
        .map(|inst| module.is_movable(function, inst) && scope.changes(inst))
        .collect();
    let blocks = choose_blocks(module, function, cfg, dag, &replaced);
    let mut residents = vec![Vec::new(); function.blocks.len()];
    for (node, block) in (0..).zip(&blocks) {
        block.iter().for_each(|block| residents[block.index()].push(node));
    }
    let mut notes = vec![None; dag.nodes.len()];
    let mut were_mediump = vec![None; dag.nodes.len()];
    let mut flags: Vec<Flags> = dag.nodes.iter().map(|node| node.flags | scope.flags()).collect();
    for value in
        cfg.reachable().flat_map(|id| &function[id].insts).filter(|value| replaced[value.index()])
    {
        if let Some(&node) = dag.values.get(value) {
            if strict[value.index()] {
                flags[node as usize] |= Flags::STRICT;
            }
            *were_mediump[node as usize].get_or_insert(true) &=
                function[*value].flags.has(Flags::MEDIUMP);
            let meta = notes[node as usize].get_or_insert(function[*value].meta);
            meta.name = if meta.name == 0 { function[*value].meta.name } else { meta.name };
        }
    }
    let values = vec![None; dag.nodes.len()];
    let mut placer = Placer {
        module,
        function: function.clone(),
        graph,
        dag,
        flags,
        were_mediump,
        blocks,
        values,
        notes,
    };
    for id in cfg.reachable() {
        let mut location = 0;
        for value in std::mem::take(&mut placer.function[id].insts) {
            location = function[value].meta.location;
            if replaced[value.index()] {
                if let Some(&node) =
                    dag.values.get(&value).filter(|&&node| placer.blocks[node as usize] == Some(id))
                {
                    placer.write(node, id, location);
                }
                continue;
            }
            for (index, &arg) in
                function[value].args.iter().enumerate().filter(|(_, arg)| replaced[arg.index()])
            {
                placer.function[value].args[index] = match placer.module.is_debug(&function[value])
                {
                    true => placer.for_debugger(arg, id, cfg),
                    false => placer.write(dag.values[&arg], id, location),
                };
            }
            placer.function[id].insts.push(value);
        }
        residents[id.index()].iter().for_each(|&node| _ = placer.write(node, id, location));
        let mut exit = std::mem::take(&mut placer.function[id].exit);
        exit.uses_mut()
            .filter(|arg| replaced[arg.index()])
            .for_each(|arg| *arg = placer.write(dag.values[arg], id, location));
        placer.function[id].exit = exit;
    }
    placer.function
}

/// The block of each node that is needed and is arithmetic.
fn choose_blocks(
    module: &Module,
    function: &Function,
    cfg: &Cfg,
    dag: &Dag,
    replaced: &[bool],
) -> Vec<Option<BlockId>> {
    let homes = function.homes();
    let mut earliest: Vec<BlockId> = Vec::with_capacity(dag.nodes.len());
    for node in &dag.nodes {
        let operands = node.args.iter().map(|&arg| earliest[arg as usize]);
        let home = if let Head::Leaf(value) = node.head {
            homes[value.index()]
        } else {
            operands.max_by_key(|&block| cfg.rank(block))
        };
        earliest.push(home.unwrap_or(Function::ENTRY));
    }
    let mut blocks: Vec<Option<BlockId>> = vec![None; dag.nodes.len()];
    let use_in = |known: &mut Option<BlockId>, block| {
        *known = Some(known.map_or(block, |known| cfg.common_dominator(known, block)))
    };
    fixed_uses(module, function, cfg, |value, block, user| {
        if replaced[value.index()] {
            // A derivative reads its operand in neighbours that may have left at a branch in between.
            let reads_neighbours =
                user.is_some_and(|user| module.reads_neighbours(&function[user]));
            use_in(
                &mut blocks[dag.values[&value] as usize],
                homes[value.index()].filter(|_| reads_neighbours).unwrap_or(block),
            );
        }
    });
    let mut origins: Vec<Option<BlockId>> = vec![None; dag.nodes.len()];
    for (value, &node) in dag.values.iter().filter(|(value, _)| replaced[value.index()]) {
        use_in(&mut origins[node as usize], homes[value.index()].expect("placed"));
    }
    for (index, node) in dag.nodes.iter().enumerate().rev() {
        let Some(mut block) = blocks[index].take().filter(|_| !node.args.is_empty()) else {
            continue;
        };
        // Sinking past a whole construct saves no work, and keeps the operands alive for longer.
        if let Some(origin) = origins[index]
            && cfg.construct_depth(block) <= cfg.construct_depth(origin)
            && cfg.dominates(origin, block)
            && cfg.dominates(earliest[index], origin)
        {
            block = origin
        }
        let mut best = block;
        while block != earliest[index] && cfg.loop_depth(best) > 0 {
            block = cfg.parent(block);
            best = if cfg.loop_depth(block) < cfg.loop_depth(best) { block } else { best };
        }
        blocks[index] = Some(best);
        node.args.iter().for_each(|&arg| use_in(&mut blocks[arg as usize], best));
    }
    blocks
}

impl Placer<'_> {
    /// The value of a node, which is appended to `block`, after its operands, unless it is there already.
    fn write(&mut self, root: u32, block: BlockId, location: u32) -> Value {
        let mut pending = smallvec::SmallVec::<[u32; 16]>::from_slice(&[root]);
        while let Some(&index) = pending.last() {
            let node = &self.dag.nodes[index as usize];
            if let Some(&missing) =
                node.args.iter().find(|&&arg| self.values[arg as usize].is_none())
            {
                pending.push(missing);
                continue;
            }
            pending.pop();
            if self.values[index as usize].is_none() {
                self.values[index as usize] =
                    Some(self.instruction(index as usize, block, location));
            }
        }
        self.values[root as usize].expect("just written")
    }

    fn instruction(&mut self, index: usize, block: BlockId, location: u32) -> Value {
        let node = &self.dag.nodes[index];
        let op = match node.head {
            Head::Leaf(value) => return value,
            Head::Const(constant) => {
                return self
                    .module
                    .constant_value(&mut self.function, self.graph.constant_at(constant).clone());
            }
            Head::Math(op) => Op::Math(op),
            Head::Swizzle(swizzle) => Op::Swizzle(swizzle),
            Head::Construct => Op::Construct,
            Head::Approx(_) => unreachable!("a stand-in is chosen as itself"),
        };
        let args: crate::ir::Args =
            node.args.iter().filter_map(|&arg| self.values[arg as usize]).collect();
        let mut flags = self.flags[index];
        if !matches!(op, Op::Math(_))
            && self.were_mediump[index] == Some(true)
            && args.iter().all(|&arg| self.fits_half(arg))
        {
            flags |= Flags::MEDIUMP;
        }
        let meta = self.notes[index].unwrap_or(Meta { location, ..Meta::default() });
        self.function.append(block, Inst { op, ty: node.ty.into(), args, flags, meta })
    }

    /// Whether a value loses nothing in 16 bits that it may not have lost already.
    fn fits_half(&self, value: Value) -> bool {
        let inst = &self.function[value];
        let Some(Constant { ty, lanes }) = self.module.constant(inst.op) else {
            return inst.op == Op::Undef || inst.flags.has(Flags::MEDIUMP);
        };
        let half = Scalar::new(ty.scalar.kind, 16);
        lanes
            .iter()
            .map(|&bits| ty.scalar.decode(bits))
            .all(|number| half.decode(half.encode(number)) == number)
    }

    /// What a debugger is told of a value: itself if it has been computed here, or else nothing.
    fn for_debugger(&mut self, value: Value, block: BlockId, cfg: &Cfg) -> Value {
        let available = self.dag.values.get(&value).and_then(|&node| {
            self.values[node as usize].filter(|_| {
                self.blocks[node as usize].is_some_and(|home| cfg.dominates(home, block))
            })
        });
        available.unwrap_or_else(|| self.function.leaf(Op::Undef, self.function[value].ty))
    }
}
