//! Finds everything that feeds a set of values: through operands, memory and branches.

use rustc_hash::FxHashMap;

use super::dead::incoming_values;
use crate::ir::cfg::Cfg;
use crate::ir::{
    BlockId, Flags, FloatMode, Function, Inst, Math, Module, Op, Path, Space, TypeDef, Value,
    Variable,
};

/// A piece of memory, as far as stores and loads can be told apart.
#[derive(PartialEq, Eq, Hash, Clone, Copy)]
enum Region {
    Local(Value),
    Global(Op),
    /// Reached through a computed pointer or an aliased variable, which may lead to any buffer.
    Unknown,
}

fn regions<'a>(
    module: &'a Module,
    function: &'a Function,
    inst: &'a Inst,
) -> impl Iterator<Item = Region> + 'a {
    let touches_memory =
        matches!(inst.op, Op::Load | Op::Store | Op::Intrinsic(_)) && !module.is_debug(inst);
    let operands = inst.args.iter().filter(move |_| touches_memory);
    operands.filter_map(|&operand| {
        // An image counts as part of the variable that its handle was loaded from.
        let handle = module.origin(function, operand).0;
        let is_image = function[handle].op == Op::Load
            && module.types.definition(function[handle].ty) == Some(&TypeDef::Opaque);
        let pointer = if is_image { function[handle].args[0] } else { operand };
        module.space(function, pointer)?;
        let root = module.origin(function, pointer).0;
        Some(match function[root].op {
            Op::Variable => Region::Local(root),
            op @ Op::Global(_) if module.variable(op).is_some_and(|variable| !variable.aliased) => {
                Region::Global(op)
            }
            _ => Region::Unknown,
        })
    })
}

/// Whether a computed pointer or another variable can lead to a global's memory, and change it.
fn is_reachable_by_others(module: &Module, global: Op) -> bool {
    let Op::Global(id) = global else { return false };
    let space = module.types.pointer(module.globals[id.index()].ty).map(|(space, _)| space);
    matches!(space, Some(Space::Buffer | Space::Shared))
        && module.variable(global).is_some_and(|variable| !variable.read_only)
}

/// For each value, whether it is one of `roots` or feeds one.
pub fn slice(module: &Module, function: &Function, cfg: &Cfg, roots: Vec<Value>) -> Vec<bool> {
    let mut marked = vec![false; function.insts.len()];
    if roots.is_empty() {
        return marked;
    }
    let (incoming, homes, deciders) = (incoming_values(function), function.homes(), cfg.deciders());
    let mut predecessors = vec![Vec::new(); function.blocks.len()];
    for id in cfg.reachable() {
        function[id].exit.edges.iter().for_each(|edge| predecessors[edge.to.index()].push(id));
    }
    let mut writers: FxHashMap<Region, Vec<Value>> = FxHashMap::default();
    for value in function.placed().filter(|&value| module.has_effect(&function[value])) {
        for region in regions(module, function, &function[value]) {
            writers.entry(region).or_default().push(value);
        }
    }
    let mut decided = vec![false; function.blocks.len()];
    let mut blocks: Vec<BlockId> = Vec::new();
    let mut pending = roots;
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut marked[value.index()], true) {
            continue;
        }
        let inst = &function[value];
        pending.extend(inst.args.iter().chain(&incoming[value.index()]));
        match homes[value.index()] {
            Some(home) if inst.op == Op::Param => {
                for from in std::mem::take(&mut predecessors[home.index()]) {
                    pending.extend(function[from].exit.operand);
                    blocks.push(from);
                }
            }
            Some(home) if module.has_effect(inst) => blocks.push(home),
            _ => {}
        }
        for region in regions(module, function, inst).filter(|_| inst.op != Op::Store) {
            let aliases = |other: &Region| match (region, other) {
                (Region::Global(op), Region::Unknown) | (Region::Unknown, &Region::Global(op)) => {
                    is_reachable_by_others(module, op)
                }
                _ => region == *other,
            };
            pending.extend(
                writers.extract_if(|other, _| aliases(other)).flat_map(|(_, stores)| stores),
            );
        }
        while let Some(block) = blocks.pop() {
            if !std::mem::replace(&mut decided[block.index()], true) {
                for decider in deciders[block.index()].iter().copied().map(BlockId) {
                    pending.extend(function[decider].exit.operand);
                    blocks.push(decider);
                }
            }
        }
    }
    marked
}

/// Whether an instruction stores to one of the `parts` of a global variable.
pub fn stores_to(
    module: &Module,
    function: &Function,
    inst: &Inst,
    parts: impl Fn(&Variable) -> &[Path],
) -> bool {
    if inst.op != Op::Store {
        return false;
    }
    let (root, path) = module.origin(function, inst.args[0]);
    let overlaps =
        |part: &Path| part.iter().zip(&path).all(|(a, b)| a.is_none() || b.is_none() || a == b);
    module.variable(function[root].op).is_some_and(|variable| parts(variable).iter().any(overlaps))
}

/// Whether an instruction turns the least error in its operands into a large one, or tests for
/// what a rewrite may lose.
fn is_discontinuous(module: &Module, function: &Function, inst: &Inst) -> bool {
    use Math::*;
    if inst.op == Op::Load {
        // Reading an alias as integers is a bit cast of whatever was stored there.
        let variable = module.variable(function[module.origin(function, inst.args[0]).0].op);
        return !inst.ty.is_float()
            && variable.is_some_and(|variable| variable.aliased && !variable.read_only);
    }
    let Op::Math(op) = inst.op else {
        return module.intrinsic(inst.op).is_some_and(|intrinsic| intrinsic.discontinuous);
    };
    function[inst.args[0]].ty.is_float()
        && (op == Convert && !inst.ty.is_float()
            || matches!(
                op,
                Floor | Ceil | Round | RoundEven | Trunc | Fract | Mod | Rem | Quantize
            )
            || matches!(op, Bitcast | Eq | Ne | OrderedNe | IsNan | IsInf)
            || matches!(op, PackHalf | PackUnorm | PackSnorm))
}

/// For each value, whether it lies in a strict region of the float contract.
pub fn strict_values(module: &Module, function: &Function, cfg: &Cfg) -> Vec<bool> {
    let params = function.blocks.iter().flat_map(|block| &block.params).copied();
    let roots = function.placed().chain(params).filter(|&value| {
        let inst = &function[value];
        inst.flags.has(Flags::PRECISE | Flags::STRICT)
            || is_discontinuous(module, function, inst)
            || stores_to(module, function, inst, |variable| &variable.invariant)
    });
    slice(module, function, cfg, roots.collect())
}

/// For each value, whether it must keep every bit in this float mode.
pub fn exact_values(
    module: &Module,
    function: &Function,
    cfg: &Cfg,
    float: FloatMode,
) -> Vec<bool> {
    match float {
        FloatMode::Relaxed => strict_values(module, function, cfg),
        FloatMode::Strict => vec![true; function.insts.len()],
    }
}

/// Keeps each `pow` in a strict region apart from equal ones outside. Drivers make `x * x` of
/// `pow(x, 2.0)` unless it feeds something invariant, and shaders count on that for negative `x`.
pub fn keep_strict_powers(module: &Module, function: &mut Function, cfg: &Cfg) {
    let has_fixed_exponent =
        |inst: &Inst| inst.op == Op::Math(Math::Pow) && function[inst.args[1]].op.is_floating();
    let powers: Vec<Value> =
        function.placed().filter(|&value| has_fixed_exponent(&function[value])).collect();
    if powers.len() > 1 {
        let strict = strict_values(module, function, cfg);
        powers
            .into_iter()
            .filter(|power| strict[power.index()])
            .for_each(|power| function[power].flags |= Flags::KEEP);
    }
}
