//! What a whole function costs once the driver has compiled it.

use std::ops::Range;

use smallvec::SmallVec;

use super::cost::{Cost, Effect, frequency};
use super::driver::{Ref, ScalarCode};
use super::facts::Variance;
use super::load::variances;
use super::{Scope, Setting};
use crate::ir::value::{Algebra, Operand, expand};
use crate::ir::{Flags, Function, Inst, Math, Module, Op, Value};

/// What the cost model expects the driver to make of a shader.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Estimate {
    /// Machine instructions, with no loop unrolled.
    pub instructions: u32,
    /// Vector registers.
    pub registers: u32,
    /// Loops.
    pub loops: u32,
    /// What the search minimizes: see [`Cost::weight`]. Code in loops counts several times.
    pub weight: u64,
}

struct Estimator<'a> {
    module: &'a Module,
    function: &'a Function,
    variances: Vec<Variance>,
    code: ScalarCode,
    lanes: Vec<SmallVec<[Ref; 4]>>,
    /// For each scalar, the loop depth of its deepest input, or of its own block if that is less.
    depths: Vec<u8>,
    /// The runs of scalars that loops made, outer loops first.
    loops: Vec<Range<usize>>,
    /// The scalars that leave the arithmetic, and how many scalars had been made by then.
    roots: Vec<(Ref, usize)>,
}

/// The estimate for the part of `function` that `scope` sees.
pub fn estimate(module: &Module, function: &Function, setting: Setting, scope: Scope) -> Estimate {
    let Setting { cfg, model, stage, .. } = setting;
    let mut estimator = Estimator {
        module,
        function,
        variances: variances(module, function, cfg),
        code: ScalarCode::default(),
        lanes: vec![SmallVec::new(); function.insts.len()],
        depths: Vec::new(),
        loops: Vec::new(),
        roots: Vec::new(),
    };
    let mut fixed = model.effect(Effect::Prologue, stage);
    let mut open_loops = Vec::new();
    for id in cfg.reachable() {
        let (block, start) = (&function[id], estimator.code.nodes.len());
        estimator.code.region = cfg.dominators.subtree(id.0);
        let is_header = cfg.innermost_loop(id) == Some(id);
        open_loops.truncate(usize::from(cfg.loop_depth(id)) - usize::from(is_header));
        if is_header {
            open_loops.push(estimator.loops.len());
            estimator.loops.push(start..start);
        }
        for &value in block.params.iter().chain(&block.insts) {
            estimator.add(value, scope, scope.loop_depth(cfg, id));
            fixed += effect_of(module, function, &function[value])
                .map_or(Cost::FREE, |effect| model.effect(effect, stage));
        }
        block.exit.uses().for_each(|value| estimator.keep(value));
        fixed +=
            model.effect(Effect::Branch, stage) * block.exit.edges.len().saturating_sub(1) as u64;
        estimator.extend_depths(scope.loop_depth(cfg, id));
        open_loops
            .iter()
            .for_each(|&index| estimator.loops[index].end = estimator.code.nodes.len());
    }
    let roots: Vec<Ref> = estimator.roots.iter().map(|&(root, _)| root).collect();
    let costs = estimator.code.price(model, &roots);
    let weighted = costs
        .iter()
        .zip(&estimator.depths)
        .filter_map(|(cost, &depth)| Some(cost.as_ref()?.weight * frequency(depth)));
    Estimate {
        instructions: ((fixed + costs.iter().flatten().copied().sum()).count / Cost::UNIT) as u32,
        registers: model.registers(estimator.pressure(&costs)),
        loops: estimator.loops.len() as u32,
        weight: weighted.sum(),
    }
}

fn effect_of(module: &Module, function: &Function, inst: &Inst) -> Option<Effect> {
    let lanes = |ty| module.types.lanes(ty);
    Some(match inst.op {
        Op::Load => Effect::Load(module.space(function, inst.args[0])?, lanes(inst.ty)),
        Op::Store => {
            Effect::Store(module.space(function, inst.args[0])?, lanes(function[inst.args[1]].ty))
        }
        op => Effect::Intrinsic(module.intrinsic(op)?.kind, lanes(inst.ty)),
    })
}

impl Estimator<'_> {
    /// Gives the newest scalars their depth: `depth` for inputs, and no more than their operands' for the rest.
    fn extend_depths(&mut self, depth: u8) {
        for node in &self.code.nodes[self.depths.len()..] {
            let inherited = node.args().iter().map(|arg| self.depths[arg.index()]).max();
            self.depths.push(inherited.unwrap_or(depth).min(depth));
        }
    }

    fn add(&mut self, value: Value, scope: Scope, depth: u8) {
        let function = self.function;
        let inst = &function[value];
        let numeric = |value: Value| function[value].ty.numeric().expect("a number");
        if !matches!(
            (inst.op, inst.ty.numeric()),
            (Op::Math(_) | Op::Swizzle(_) | Op::Construct, Some(_))
        ) || !scope.sees(inst)
        {
            if !self.module.is_debug(inst) && scope.sees(inst) {
                inst.args.iter().for_each(|&arg| self.keep(arg));
            }
            return self.add_input(value, depth);
        }
        inst.args
            .iter()
            .filter(|&&arg| function[arg].op.is_floating())
            .for_each(|&arg| self.add_input(arg, depth));
        let lanes = |arg: &Value| &self.lanes[arg.index()];
        self.lanes[value.index()] = match inst.op {
            Op::Math(Math::CubeDirection) => lanes(&inst.args[0]).clone(),
            Op::Math(op) => {
                let operands: SmallVec<[_; 4]> = inst
                    .args
                    .iter()
                    .map(|arg| Operand { ty: numeric(*arg), lanes: lanes(arg) })
                    .collect();
                self.code.precise = inst.flags.has(Flags::PRECISE);
                expand(&mut self.code, op, numeric(value), &operands).as_slice().into()
            }
            Op::Swizzle(swizzle) => (0..numeric(value).lanes())
                .map(|lane| lanes(&inst.args[0])[swizzle.source(lane)])
                .collect(),
            _ => inst.args.iter().flat_map(lanes).copied().collect(),
        };
    }

    fn add_input(&mut self, value: Value, depth: u8) {
        let inst = &self.function[value];
        let Some(ty) = inst.ty.numeric().filter(|_| self.lanes[value.index()].is_empty()) else {
            return;
        };
        self.extend_depths(depth);
        let lane = |lane: usize| match self.module.constant(inst.op) {
            Some(constant) => self.code.constant(ty.scalar, constant.lanes[lane]),
            None => self.code.input(ty.scalar, self.variances[value.index()], false),
        };
        self.lanes[value.index()] = (0..ty.lanes()).map(lane).collect();
        self.extend_depths(if inst.op.is_floating() { 0 } else { depth });
    }

    fn keep(&mut self, value: Value) {
        for &lane in &self.lanes[value.index()] {
            self.roots.push((self.code.materialize(lane), self.code.nodes.len()));
        }
    }

    /// The most registers in use at once, taking inputs to be fetched just before their first use.
    fn pressure(&self, costs: &[Option<Cost>]) -> u32 {
        let nodes = &self.code.nodes;
        let mut spans = vec![(usize::MAX, 0); nodes.len()];
        let operands = nodes.iter().enumerate().filter(|&(index, _)| costs[index].is_some());
        let operands =
            operands.flat_map(|(index, node)| node.args().iter().map(move |&arg| (arg, index)));
        // For each scalar, the innermost loop that it was made in, and that loop's depth.
        let mut around = vec![(0..0, 0); nodes.len() + 1];
        for run in self.loops.iter().filter(|run| !run.is_empty()) {
            let depth = around[run.start].1 + 1;
            around[run.clone()].fill((run.clone(), depth));
        }
        for (used, at) in operands.chain(self.roots.iter().copied()) {
            // What a loop does not change, but its changing values use, is held all through it.
            let (run, depth) = &around[at];
            let held = self.depths[used.index()] < *depth
                && self.depths.get(at).is_some_and(|user| user == depth);
            let (first, last) = if held { (run.start, run.end) } else { (at, at) };
            let (start, end) = &mut spans[used.index()];
            let made =
                if nodes[used.index()].args().is_empty() { first } else { first.min(used.index()) };
            (*start, *end) = (made.min(*start), last.max(*end));
        }
        let mut changes = vec![0i32; nodes.len() + 1];
        for (node, &(start, end)) in
            nodes.iter().zip(&spans).filter(|(node, span)| node.needs_register() && span.0 < span.1)
        {
            let words = i32::from(node.ty.bits).div_euclid(32).max(i32::from(node.ty.bits > 1));
            changes[start] += words;
            changes[end] -= words;
        }
        let live = changes.iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        live.max().unwrap_or(0) as u32
    }
}
