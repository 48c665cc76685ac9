//! Removes instructions and block parameters that no effect depends on.

use crate::ir::{Args, Function, Module, Op, Value};

/// For each block parameter, the values that edges pass to it.
pub fn incoming_values(function: &Function) -> Vec<Args> {
    let mut incoming = vec![Args::new(); function.insts.len()];
    for edge in function.blocks.iter().flat_map(|block| &block.exit.edges) {
        for (param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
            incoming[param.index()].push(arg);
        }
    }
    incoming
}

/// Keeps only the block parameters that `keep` accepts, and the edge arguments that go with them.
pub fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    for id in function.block_ids() {
        let mut edges = std::mem::take(&mut function[id].exit.edges);
        for edge in &mut edges {
            let mut params = function[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function[id].exit.edges = edges;
    }
    function.blocks[1..].iter_mut().for_each(|block| block.params.retain(|&param| keep(param)));
}

/// Removes dead code. A debugger is told that a removed value is undefined.
pub fn remove_dead(module: &Module, function: &mut Function) {
    let incoming = incoming_values(function);
    let mut live = vec![false; function.insts.len()];
    let mut pending: Vec<Value> =
        function.placed().filter(|&value| module.has_effect(&function[value])).collect();
    pending.extend(function.blocks.iter().filter_map(|block| block.exit.operand));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            pending.extend(function[value].args.iter().chain(&incoming[value.index()]));
        }
    }
    let debug: Vec<Value> = function.placed().filter(|&v| module.is_debug(&function[v])).collect();
    for value in debug {
        live[value.index()] = true;
        let subject = function[value].args[0];
        if !function[subject].op.is_floating() && !live[subject.index()] {
            function[value].args[0] = function.leaf(Op::Undef, function[subject].ty);
        }
    }
    retain_params(function, |param| live[param.index()]);
    function.blocks.iter_mut().for_each(|block| block.insts.retain(|value| live[value.index()]));
}
