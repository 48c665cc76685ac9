//! Gives a function one return, outside all constructs, so that it can be inlined.
//!
//! Where what follows a selection is reached from just one place, it moves into that arm, and the
//! returns meet at a new merge block: `if (c) return a; rest` becomes `if (c) .. else rest`.
//! Otherwise the body goes in a one-case switch, and each return breaks out, a level at a time.

use rustc_hash::FxHashMap;

use crate::ir::cfg::Cfg;
use crate::ir::{
    Args, Block, BlockId, Constant, Edge, Exit, ExitKind, Function, FunctionId, Inst, Module, Op,
    Scalar, Structure, Type, Unsupported, Value,
};

/// How many selections deep the tails may nest. A long run of guards breaks out of a switch instead.
const MAX_TAIL_DEPTH: usize = 64;

/// A copy of `callee` with at most one return.
pub fn with_single_return(
    module: &mut Module,
    callee: FunctionId,
) -> Result<Function, Unsupported> {
    let mut function = module.functions[callee.index()].clone();
    let cfg = Cfg::new(&function);
    let returns: Vec<BlockId> =
        cfg.reachable().filter(|&id| function[id].exit.kind == ExitKind::Return).collect();
    if returns.is_empty() || returns == cfg.order[cfg.order.len() - 1..] {
        return Ok(function);
    }
    if function.result != Type::Void && !module.types.is_plain(function.result) {
        return Err(Unsupported(
            "a function returns a pointer or handle from several places".into(),
        ));
    }
    let end = landing(&mut function);
    let operand = function[end].params.first().copied();
    function[end].exit = Exit { kind: ExitKind::Return, operand, ..Exit::default() };
    let mut nested = function.clone();
    if nest_tails(&mut nested, &cfg, end) {
        return Ok(nested);
    }
    break_out(module, &mut function, &cfg, &returns, end);
    restore_dominance(module, &mut function)?;
    Ok(function)
}

/// A new block that takes the function's result.
fn landing(function: &mut Function) -> BlockId {
    let block = function.add_block();
    if function.result != Type::Void {
        function.add_param(block, function.result);
    }
    block
}

/// Tries to turn every return into a jump to the merge block of the selection around it.
fn nest_tails(function: &mut Function, cfg: &Cfg, end: BlockId) -> bool {
    let mut returns_before = vec![0];
    for &id in &cfg.order {
        let returns = usize::from(function[id].exit.kind == ExitKind::Return);
        returns_before.push(returns_before[returns_before.len() - 1] + returns);
    }
    let mut seen = vec![false; function.blocks.len()];
    let mut pending = vec![(Function::ENTRY, end, 0)];
    while let Some((id, out, depth)) = pending.pop() {
        // What two arms lead to, merge block or not, cannot move into either.
        if std::mem::replace(&mut seen[id.index()], true) || depth > MAX_TAIL_DEPTH {
            return false;
        }
        let Block { structure, exit, .. } = function[id].clone();
        let Some(Structure { merge, continuing, control }) = structure else {
            match exit.kind {
                ExitKind::Return => {
                    function[id].exit = Exit::jump(out, exit.operand.into_iter().collect())
                }
                ExitKind::Jump => pending.push((exit.edges[0].to, out, depth)),
                _ if exit.edges.is_empty() => {}
                _ => return false,
            }
            continue;
        };
        if returns_before[cfg.rank(merge) as usize] == returns_before[cfg.rank(id) as usize] {
            pending.push((merge, out, depth));
            continue;
        }
        if continuing.is_some() || exit.kind != ExitKind::Branch {
            return false;
        }
        let join = landing(function);
        function[join].exit = Exit::jump(out, function[join].params.as_slice().into());
        function[id].structure = Some(Structure { merge: join, continuing, control });
        pending.extend(exit.edges.iter().map(|edge| (edge.to, join, depth + 1)));
    }
    true
}

fn break_out(
    module: &mut Module,
    function: &mut Function,
    cfg: &Cfg,
    returns: &[BlockId],
    end: BlockId,
) {
    let [no, yes] =
        [0, 1].map(|bit| module.constant_value(function, Constant::splat(Scalar::BOOL, bit)));
    // For each loop or switch that is returned from: its new merge block, which tests the flag,
    // and the old one.
    let mut tests: FxHashMap<BlockId, (BlockId, BlockId)> = FxHashMap::default();
    let mut leaving: Vec<(BlockId, Option<BlockId>, Args)> = (returns.iter())
        .map(|&id| (id, cfg.breakable(id), function[id].exit.operand.into_iter().collect()))
        .collect();
    returns
        .iter()
        .for_each(|&id| function[id].exit = Exit { kind: ExitKind::Jump, ..Exit::default() });
    while let Some((from, around, result)) = leaving.pop() {
        let edge = match around {
            None => Edge { to: end, args: result },
            Some(header) => {
                let (test, merge) = *tests.entry(header).or_insert_with(|| {
                    let (test, merge, result) = add_test(function, cfg, header, no);
                    leaving.push((test, cfg.breakable(header), result));
                    (test, merge)
                });
                let passed_on = function.undefined_args(merge);
                Edge { to: test, args: result.into_iter().chain([yes]).chain(passed_on).collect() }
            }
        };
        function[from].exit.edges.insert(0, edge);
    }
    let body = function.add_block();
    function.blocks.swap(0, body.index());
    function[Function::ENTRY] = Block {
        params: std::mem::take(&mut function[body].params),
        insts: Vec::new(),
        structure: Some(Structure { merge: end, continuing: None, control: [0].as_slice().into() }),
        exit: Exit {
            kind: ExitKind::Switch(Vec::new()),
            operand: Some(module.constant_value(function, Constant::splat(Scalar::U32, 0))),
            ..Exit::jump(body, Args::new())
        },
    };
}

/// Puts a block that tests the "has returned" flag before a construct's merge block. Its
/// parameters are the result, the flag and the merge block's own. It still lacks its first edge.
fn add_test(
    function: &mut Function,
    cfg: &Cfg,
    header: BlockId,
    no: Value,
) -> (BlockId, BlockId, Args) {
    let test = landing(function);
    let result: Args = function[test].params.as_slice().into();
    let not_returned: Args = function.undefined_args(test).into_iter().chain([no]).collect();
    let structure = function[header].structure.as_mut().expect("a header");
    let merge = std::mem::replace(&mut structure.merge, test);
    for &inside in &cfg.order[cfg.rank(header) as usize..cfg.rank(merge) as usize] {
        for edge in function[inside].exit.edges.iter_mut().filter(|edge| edge.to == merge) {
            edge.to = test;
            edge.args.insert_from_slice(0, &not_returned);
        }
    }
    let operand = Some(function.add_param(test, Scalar::BOOL.into()));
    if !cfg.is_reachable(merge) {
        // Only returns lead here.
        function[test].exit.kind = ExitKind::Jump;
        return (test, merge, result);
    }
    let params = function[merge].params.clone();
    let passed_on =
        params.iter().map(|&param| function.add_param(test, function[param].ty)).collect();
    function[test].exit = Exit { kind: ExitKind::Branch, operand, ..Exit::jump(merge, passed_on) };
    (test, merge, result)
}

/// The new breaks bypass definitions that later code uses. Those go through variables instead.
fn restore_dominance(module: &mut Module, function: &mut Function) -> Result<(), Unsupported> {
    let cfg = Cfg::new(function);
    let homes = function.homes();
    let mut variables: FxHashMap<Value, Value> = FxHashMap::default();
    for id in cfg.reachable() {
        let mut reload = |function: &mut Function, value: &mut Value| {
            if homes[value.index()].is_none_or(|home| cfg.dominates(home, id)) {
                return Ok(());
            }
            let ty = function[*value].ty;
            if !module.types.is_plain(ty) {
                return Err(Unsupported("a pointer or handle outlives a loop that returns".into()));
            }
            let variable = variables.entry(*value);
            let variable = *variable
                .or_insert_with(|| function.leaf(Op::Variable, module.types.local_pointer(ty)));
            *value = function.append(id, Inst::new(Op::Load, ty, &[variable]));
            Ok(())
        };
        for value in std::mem::take(&mut function[id].insts) {
            let mut args = std::mem::take(&mut function[value].args);
            args.iter_mut().try_for_each(|arg| reload(function, arg))?;
            function[value].args = args;
            function[id].insts.push(value);
        }
        let mut exit = std::mem::take(&mut function[id].exit);
        exit.uses_mut().try_for_each(|arg| reload(function, arg))?;
        function[id].exit = exit;
    }
    for id in cfg.reachable() {
        for value in [function[id].params.clone(), function[id].insts.clone()].concat() {
            if let Some(&variable) = variables.get(&value) {
                function.append(id, Inst::new(Op::Store, Type::Void, &[variable, value]));
            }
        }
    }
    Ok(())
}
