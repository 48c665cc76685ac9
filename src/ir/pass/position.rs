//! Gives the vertex position arithmetic of its own, so that it can be optimized apart.

use rustc_hash::FxHashMap;

use super::remove_dead;
use super::slice::{slice, stores_to, strict_values};
use crate::ir::cfg::Cfg;
use crate::ir::{Flags, Function, Module, Value};

/// Flags all that feeds the position. Movable arithmetic is copied first, and the rest of the shader
/// keeps the original. Returns whether there is a position.
pub fn isolate_position(module: &Module, function: &mut Function, cfg: &Cfg) -> bool {
    let is_root =
        |&value: &Value| stores_to(module, function, &function[value], |v| v.position.as_slice());
    let roots: Vec<Value> = function.placed().filter(is_root).collect();
    if roots.is_empty() {
        return false;
    }
    let feeds = slice(module, function, cfg, roots);
    let mut copies = copy_strict_params(module, function, cfg, &feeds);
    for id in cfg.reachable() {
        for value in std::mem::take(&mut function[id].insts) {
            function[id].insts.push(value);
            if !feeds[value.index()] {
                continue;
            }
            let mut inst = function[value].clone();
            let movable = module.is_movable(function, &inst);
            inst.flags |= Flags::POSITION;
            inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
            if movable {
                copies.insert(value, function.append(id, inst));
            } else {
                function[value] = inst;
            }
        }
        let mut exit = std::mem::take(&mut function[id].exit);
        let redirect = |value: &mut Value| *value = *copies.get(value).unwrap_or(value);
        exit.operand.iter_mut().for_each(redirect);
        for edge in &mut exit.edges {
            for index in 0..edge.args.len() {
                let param = function[edge.to].params[index];
                if copies.contains_key(&param) {
                    edge.args.push(edge.args[index]);
                    edge.args.last_mut().into_iter().for_each(redirect);
                } else if feeds[param.index()] {
                    redirect(&mut edge.args[index]);
                }
            }
        }
        function[id].exit = exit;
    }
    for id in function.block_ids().filter(|&id| !cfg.is_reachable(id)) {
        for index in 0..function[id].exit.edges.len() {
            let to = function[id].exit.edges[index].to;
            function[id].exit.edges[index].args = function.undefined_args(to);
        }
    }
    remove_dead(module, function);
    true
}

/// Gives the position its own copy of each float phi in a strict region. If they shared it, a strict
/// use in the rest of the shader would hold back the position's arithmetic.
fn copy_strict_params(
    module: &Module,
    function: &mut Function,
    cfg: &Cfg,
    feeds: &[bool],
) -> FxHashMap<Value, Value> {
    let mut strict = None;
    let mut copies = FxHashMap::default();
    for id in cfg.reachable() {
        for param in function[id].params.clone() {
            if feeds[param.index()]
                && function[param].ty.is_float()
                && strict.get_or_insert_with(|| strict_values(module, function, cfg))[param.index()]
            {
                let copy = function.add(function[param].clone());
                function[id].params.push(copy);
                copies.insert(param, copy);
            }
        }
    }
    copies
}
