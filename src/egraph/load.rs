//! Puts a function's movable arithmetic into an e-graph. All else stays, and appears as leaves.

use egg::Id;

use super::facts::Variance;
use super::graph::Graph;
use super::{Scope, Setting};
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Flags, FloatMode, Function, Math, Module, Op, Space, Value, pass};

/// How the function and its e-graph correspond.
pub struct Input {
    /// The class of each value that was loaded.
    pub classes: Vec<Option<Id>>,
    /// The arithmetic that stays needed, as something else uses it.
    pub roots: Vec<Value>,
    /// Arithmetic outside the scope: computed anyway, and not to be changed.
    pub frozen: Vec<Value>,
    /// For each value, whether it lies in a strict region.
    pub strict: Vec<bool>,
    /// For each value, when it is defined: 0 if always, or else its place in source order from 1.
    pub times: Vec<u32>,
    /// For each time, the loop depth there.
    pub loop_depths: Vec<u8>,
}

/// For each value, how many invocations share it. Integer loop counters are taken to be uniform
/// if they start so. It is a hint: no rewrite is right only because of it.
pub fn variances(module: &Module, function: &Function, cfg: &Cfg) -> Vec<Variance> {
    let mut variances = vec![Variance::Constant; function.insts.len()];
    for id in cfg.reachable() {
        for &value in function[id].params.iter().chain(&function[id].insts) {
            let inst = &function[value];
            let own = match inst.op {
                Op::Load
                    if module.space(function, inst.args[0]) != Some(Space::Input)
                        && module.is_read_only(function, inst.args[0]) =>
                {
                    Variance::Uniform
                }
                Op::Param if !inst.ty.is_float() => variances[value.index()].max(Variance::Uniform),
                Op::Load | Op::Param | Op::Intrinsic(_) => Variance::Varying,
                _ => Variance::Constant,
            };
            variances[value.index()] =
                inst.args.iter().map(|arg| variances[arg.index()]).fold(own, Ord::max);
        }
        for edge in function[id].exit.edges.iter().filter(|edge| cfg.rank(edge.to) > cfg.rank(id)) {
            for (param, arg) in function[edge.to].params.iter().zip(&edge.args) {
                variances[param.index()] = variances[param.index()].max(variances[arg.index()]);
            }
        }
    }
    variances
}

/// Calls `visit` with each operand of what is not movable arithmetic, and the block that uses it.
pub fn fixed_uses(
    module: &Module,
    function: &Function,
    cfg: &Cfg,
    mut visit: impl FnMut(Value, BlockId, Option<Value>),
) {
    for id in cfg.reachable() {
        for &user in &function[id].insts {
            let inst = &function[user];
            if !module.is_movable(function, inst) && !module.is_debug(inst) {
                inst.args.iter().for_each(|&arg| visit(arg, id, Some(user)));
            }
        }
        function[id].exit.uses().for_each(|arg| visit(arg, id, None));
    }
}

pub fn load(
    module: &Module,
    function: &Function,
    setting: Setting,
    scope: Scope,
) -> (Graph, Input) {
    let cfg = setting.cfg;
    let strict = pass::exact_values(module, function, cfg, setting.float);
    let variances = variances(module, function, cfg);
    let is_arithmetic = |value: Value| {
        module.is_movable(function, &function[value]) && scope.sees(&function[value])
    };
    let mut input = Input {
        classes: vec![None; function.insts.len()],
        roots: Vec::new(),
        frozen: Vec::new(),
        times: vec![0; function.insts.len()],
        loop_depths: vec![0],
        strict,
    };
    for id in cfg.reachable() {
        for &value in function[id].params.iter().chain(&function[id].insts) {
            input.times[value.index()] = input.loop_depths.len() as u32;
            input.loop_depths.push(scope.loop_depth(cfg, id));
            input.frozen.extend(
                (is_arithmetic(value) && !scope.changes(&function[value])).then_some(value),
            );
        }
    }
    fixed_uses(module, function, cfg, |value, _, _| {
        input.roots.extend(is_arithmetic(value).then_some(value))
    });
    // Depth first from the roots, so that the graph depends on the expressions, not on their order.
    let mut graph = Graph::default();
    let mut pending: Vec<Value> = input.roots.iter().rev().copied().collect();
    while let Some(&value) = pending.last() {
        let inst = &function[value];
        let operands = if is_arithmetic(value) { &inst.args[..] } else { &[] };
        if let Some(&missing) = operands.iter().find(|arg| input.classes[arg.index()].is_none()) {
            pending.push(missing);
            continue;
        }
        pending.pop();
        if input.classes[value.index()].is_some() {
            continue;
        }
        let ty = inst.ty.numeric().expect("arithmetic takes and gives numbers");
        let args: smallvec::SmallVec<[Id; 4]> =
            operands.iter().filter_map(|arg| input.classes[arg.index()]).collect();
        let float =
            if input.strict[value.index()] { FloatMode::Strict } else { FloatMode::Relaxed };
        let class = match inst.op {
            Op::Const(id) => graph.constant(module.constants[id.index()].clone()),
            _ if args.is_empty() => graph.leaf(value, ty, variances[value.index()]),
            Op::Math(op) => {
                graph.math(op, ty, inst.flags.only(Flags::PRECISE | Flags::MEDIUMP), &args, float)
            }
            Op::Swizzle(swizzle) => graph.pick(args[0], ty, |lane| swizzle.source(lane)),
            _ => graph.construct(ty, &args),
        };
        if let (Op::Math(op), Some(&first)) = (inst.op, operands.first()) {
            graph.drops_nans |= op.drops_nan() && function[first].ty.is_float();
        }
        // What a loop has summed or multiplied up may be anything.
        graph.egraph[class].data.scale.may_vanish |= inst.op == Op::Param;
        match (inst.op, &args[..]) {
            (Op::Math(Math::Div), &[_, operand])
            | (
                Op::Math(Math::Rcp | Math::Sqrt | Math::Rsqrt | Math::Log | Math::Log2 | Math::Pow),
                &[operand, ..],
            ) => graph.protect_from_zero(operand),
            _ => {}
        }
        graph.egraph[class].data.strict |= input.strict[value.index()];
        input.classes[value.index()] = Some(class);
    }
    (graph, input)
}
