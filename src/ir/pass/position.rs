//! Gives the vertex position arithmetic of its own, so that it can be optimized apart.

use rustc_hash::FxHashMap;

use super::remove_dead;
use super::slice::{slice, stores_to};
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
    let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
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
            let pairs = function[edge.to].params.iter().zip(&mut edge.args);
            pairs.filter(|(param, _)| feeds[param.index()]).for_each(|(_, arg)| redirect(arg));
        }
        function[id].exit = exit;
    }
    remove_dead(module, function);
    true
}
