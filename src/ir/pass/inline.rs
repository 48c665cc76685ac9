//! Inlines every call.

use rustc_hash::FxHashMap;

use super::returns::with_single_return;
use crate::ir::cfg::Cfg;
use crate::ir::{
    BlockId, Exit, ExitKind, Function, FunctionId, Inst, Location, Module, Op, Structure,
    Unsupported, Value,
};

/// The most instructions that an entry point may have once its calls are inlined.
pub const MAX_INSTRUCTIONS: usize = 1_000_000;
/// SPIR-V's limit on the nesting of selections and loops.
const MAX_NESTING: usize = 1023;

/// The function `entry` with its calls, and theirs, replaced by their bodies.
pub fn inline_all(module: &mut Module, entry: FunctionId) -> Result<Function, Unsupported> {
    let mut function = module.functions[entry.index()].clone();
    let mut bodies: FxHashMap<FunctionId, Function> = FxHashMap::default();
    let mut results: FxHashMap<Value, Value> = FxHashMap::default();
    let mut pending: Vec<BlockId> = function.block_ids().collect();
    while let Some(block) = pending.pop() {
        // Taking the last call first moves each instruction to a new block at most once.
        while let Some((index, callee)) = last_call(&function, block) {
            let body = match bodies.entry(callee) {
                std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
                vacant => {
                    let body = with_single_return(module, callee)?;
                    vacant.or_insert(body)
                }
            };
            if function.insts.len() + body.insts.len() + function.blocks.len() > MAX_INSTRUCTIONS {
                let reason = format!("more than {MAX_INSTRUCTIONS} instructions after inlining");
                return Err(Unsupported(reason));
            }
            let call = function[block].insts[index];
            let rest = split_at_call(&mut function, block, index)?;
            let start = function.blocks.len();
            results
                .extend(splice(module, &mut function, body, call, rest).map(|value| (call, value)));
            function[block].exit = Exit::jump(BlockId::at(start), Default::default());
            pending.extend((start..function.blocks.len()).map(BlockId::at));
        }
    }
    if !bodies.is_empty() {
        function.replace_uses(|mut value| {
            while let Some(&result) = results.get(&value) {
                value = result;
            }
            value
        });
        join_straight_lines(&mut function);
    }
    Ok(function)
}

fn last_call(function: &Function, block: BlockId) -> Option<(usize, FunctionId)> {
    function[block].insts.iter().enumerate().rev().find_map(|(index, &value)| {
        if let Op::Call(callee) = function[value].op { Some((index, callee)) } else { None }
    })
}

/// Drops the call at `index`, and moves what follows it to a new block.
fn split_at_call(
    function: &mut Function,
    block: BlockId,
    index: usize,
) -> Result<BlockId, Unsupported> {
    let rest = function.add_block();
    function[rest].insts = function[block].insts.split_off(index + 1);
    function[block].insts.pop();
    function[rest].exit = std::mem::take(&mut function[block].exit);
    match function[block].structure.clone() {
        // Back edges lead here, so the loop still starts here.
        Some(Structure { merge, continuing: Some(continuing), control }) => {
            let leaves = |to| to == merge || to == continuing;
            let edges = &function[rest].exit.edges;
            if edges.len() > 1 && !edges.iter().any(|edge| leaves(edge.to)) {
                return Err(Unsupported(
                    "a call in a loop header that also opens a selection".into(),
                ));
            }
            let continuing = Some(if continuing == block { rest } else { continuing });
            function[block].structure = Some(Structure { merge, continuing, control });
        }
        _ => function[rest].structure = function[block].structure.take(),
    }
    Ok(rest)
}

/// Appends a copy of `body` that takes `call`'s arguments and goes on to `rest`; gives its result.
fn splice(
    module: &mut Module,
    function: &mut Function,
    body: &Function,
    call: Value,
    rest: BlockId,
) -> Option<Value> {
    let Inst { args, meta, ty, .. } = function[call].clone();
    let (first_value, first_block) = (function.insts.len() as u32, function.blocks.len() as u32);
    let mut values: Vec<Value> = (first_value..).take(body.insts.len()).map(Value).collect();
    for (param, &arg) in body[Function::ENTRY].params.iter().zip(&args) {
        values[param.index()] = arg;
    }
    let mut locations = FxHashMap::default();
    let mut relocate = |location: &mut u32| {
        *location = *locations.entry(*location).or_insert_with(|| {
            let inlined =
                Location { caller: meta.location, ..module.notes.locations[*location as usize] };
            module.notes.locations.insert_full(inlined).0 as u32
        });
    };
    let revalue = |value: &mut Value| *value = values[value.index()];
    for mut inst in body.insts.iter().cloned() {
        inst.args.iter_mut().for_each(revalue);
        relocate(&mut inst.meta.location);
        function.add(inst);
    }
    let mut result = None;
    for mut block in body.blocks.iter().cloned() {
        block
            .params
            .iter_mut()
            .chain(&mut block.insts)
            .chain(block.exit.uses_mut())
            .for_each(revalue);
        block.exit.edges.iter_mut().for_each(|edge| edge.to.0 += first_block);
        relocate(&mut block.exit.meta.location);
        if let Some(structure) = &mut block.structure {
            structure.merge.0 += first_block;
            structure.continuing.iter_mut().for_each(|target| target.0 += first_block);
        }
        if block.exit.kind == ExitKind::Return {
            result = block.exit.operand;
            block.exit = Exit::jump(rest, Default::default());
        }
        function.blocks.push(block);
    }
    function[BlockId(first_block)].params.clear();
    result.or_else(|| Some(function.leaf(Op::Undef, ty)))
}

/// Merges each block into its only predecessor, where no construct needs it apart,
/// and empties the blocks that can no longer run.
fn join_straight_lines(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut references = vec![0u32; function.blocks.len()];
    for &id in &cfg.order {
        let ends =
            function[id].structure.iter().flat_map(|s| [Some(s.merge), s.continuing]).flatten();
        let targets = function[id].exit.edges.iter().map(|edge| edge.to);
        targets.chain(ends.flat_map(|end| [end; 2])).for_each(|to| references[to.index()] += 1);
    }
    for id in cfg.reachable() {
        while function[id].exit.kind == ExitKind::Jump && function[id].structure.is_none() {
            let next = function[id].exit.edges[0].to;
            if references[next.index()] != 1 || !function[next].params.is_empty() {
                break;
            }
            let next = std::mem::take(&mut function[next]);
            function[id].insts.extend(next.insts);
            (function[id].exit, function[id].structure) = (next.exit, next.structure);
        }
    }
    crate::ir::cfg::clear_unreachable(function);
}

/// Refuses what SPIR-V forbids, and inlining or the emptying of dead blocks may have made.
pub fn check_structure(function: &Function, cfg: &Cfg) -> Result<(), Unsupported> {
    if cfg.nesting > MAX_NESTING {
        return Err(Unsupported(format!(
            "control flow nests deeper than {MAX_NESTING} after inlining"
        )));
    }
    // Every path from a continue target must reach the back edge, even from a dead merge block.
    for &header in &cfg.order {
        if let Some(Structure { merge, continuing: Some(continuing), .. }) =
            function[header].structure
        {
            let latch = &cfg.order
                [cfg.rank(continuing) as usize..cfg.rank(merge).max(cfg.rank(continuing)) as usize];
            if latch.iter().any(|&block| function[block].exit.edges.is_empty()) {
                return Err(Unsupported("a loop's increment has a discard or a dead end".into()));
            }
        }
    }
    Ok(())
}
