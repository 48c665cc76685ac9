//! Grows the e-graph: the shrinking rules until they are done, then all rules under a hard cap.

use egg::{Id, Language};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::facts::{Facts, Variance};
use super::graph::Graph;
use super::language::{Head, Node};
use super::levels::{self, Relevel};
use super::matcher::{Compiled, Match};
use super::scale::SAFE_DEGREE;
use super::snapshot::Snapshot;
use super::{Budget, Setting};
use crate::ir::{Constant, Flags, FloatMode, Math, Numeric, Scalar};
use crate::rules::{Builder, Literal};

/// The most rounds of the shrinking rules alone.
const SHRINKING_ROUNDS: usize = 3;
/// What `mediump` and `f16` can surely hold.
const HALF_RANGE: f64 = 16384.0;
/// A smaller addend is taken for a guard against zero.
const LARGEST_EPSILON: f64 = 0.002;

enum Task {
    Rule(Match),
    /// Makes a node again, as more is known of its operands.
    Remake(Id, Node),
    Relevel(Box<Relevel>),
}

#[derive(Default)]
struct Done {
    matches: FxHashSet<Match>,
    remade: FxHashSet<Node>,
    releveled: FxHashSet<Relevel>,
}

/// Returns whether the rules ran out of things to add within the budget.
pub fn saturate(graph: &mut Graph, setting: Setting, budget: Budget) -> bool {
    let cap = graph.size() * budget.growth + budget.spare_nodes;
    let mut done = Done::default();
    let mut grow = |expanding: bool, rounds: usize| {
        for _ in 0..rounds {
            let before = (graph.size(), graph.egraph.number_of_classes());
            if before.0 >= cap {
                break;
            }
            for (_, task) in find_tasks(graph, setting, expanding, &mut done) {
                match task {
                    _ if graph.size() >= cap => break,
                    Task::Rule(found) => apply(graph, setting.matcher.rule(&found), &found),
                    Task::Remake(class, node) => remake(graph, class, &node, setting.float),
                    Task::Relevel(change) => change.apply(graph),
                }
            }
            if before == (graph.size(), graph.egraph.number_of_classes()) {
                return true;
            }
            graph.rebuild();
        }
        false
    };
    grow(false, SHRINKING_ROUNDS);
    grow(true, budget.rounds)
}

/// What has not been done yet, with its priority, most urgent first.
fn find_tasks(
    graph: &Graph,
    setting: Setting,
    expanding: bool,
    done: &mut Done,
) -> Vec<(isize, Task)> {
    let (snapshot, matcher) = (Snapshot::new(graph), setting.matcher);
    let (mut tasks, mut found, mut registers) = (Vec::new(), Vec::new(), Vec::new());
    for &class in &snapshot.classes {
        let relaxed = setting.float == FloatMode::Relaxed && !snapshot.facts(class).strict;
        let wanted = |compiled: &Compiled| {
            (expanding || compiled.priority < 0) && (relaxed || compiled.rule.exact)
        };
        for node in snapshot.nodes(class) {
            matcher.find(&snapshot, class, node, wanted, &mut registers, &mut found);
            let fresh = found
                .drain(..)
                .filter(|found| (relaxed || found.exact) && done.matches.insert(*found));
            tasks.extend(fresh.map(|found| (matcher.rule(&found).priority, Task::Rule(found))));
            if is_stale(&snapshot, node) && done.remade.insert(*node) {
                tasks.push((isize::MIN, Task::Remake(class, *node)));
            }
            if expanding {
                levels::find(&snapshot, class, node, relaxed, |change| {
                    tasks.extend(
                        done.releveled
                            .insert(change.clone())
                            .then(|| (0, Task::Relevel(Box::new(change)))),
                    );
                });
            }
        }
    }
    tasks.sort_by_key(|&(priority, _)| priority);
    tasks
}

/// Whether unions have left a node in a form that the constructors would not give it.
fn is_stale(snapshot: &Snapshot, node: &Node) -> bool {
    let is_constant = |&child: &Id| snapshot.facts(child).constant.is_some();
    match node.head {
        Head::Leaf(_) | Head::Const(_) | Head::Approx(_) => false,
        _ if node.children().iter().all(is_constant) => true,
        Head::Math(op) => op.is_commutative() && snapshot.graph.egraph.lookup(*node).is_none(),
        Head::Swizzle(_) | Head::Construct => false,
    }
}

fn remake(graph: &mut Graph, class: Id, node: &Node, float: FloatMode) {
    if let Some(exact) = graph.remake(node, FloatMode::Strict) {
        graph.egraph.union(class, exact);
    }
    if let Some(relaxed) = graph.remake(node, float) {
        graph.approximate(class, relaxed);
    }
}

/// Whether an inexact rewrite must not be made here, for a reason that its own guards cannot see.
fn is_unsafe(graph: &Graph, compiled: &Compiled, found: &Match) -> bool {
    let any_operand = |test: fn(&Facts) -> bool| {
        compiled.used.iter().any(|&index| test(graph.facts(found.bindings[index])))
    };
    // A class that is made from lanes of a strict one is not marked, but its nodes keep their flags.
    found.flags.has(Flags::PRECISE)
        || is_guarded_sum(graph, found.class)
        || compiled.right.operation().is_some() && any_operand(|facts| facts.is_extreme)
 || !compiled.rule.is_definition() && compiled.right.operation().is_some() && any_operand(|facts| facts.scale.may_explode)
        // Infinite terms of both signs sum to a NaN, which `min` and `max` drop; an infinite sum stays.
        || compiled.crosses_sum && graph.drops_nans && any_operand(|facts| facts.has_pole)
}

fn apply(graph: &mut Graph, compiled: &Compiled, found: &Match) {
    let (left, exact) = (*graph.facts(found.class), compiled.rule.exact);
    if !exact && is_unsafe(graph, compiled, found) {
        return;
    }
    let operands = compiled.used.iter().map(|&index| found.bindings[index]);
    let is_definition = compiled.rule.is_definition();
    let mut right = RightSide { graph, found, exact, is_definition, made: SmallVec::new() };
    let Some(result) = compiled.right.build(&mut right, left.ty) else { return };
    let safe = exact
        || right.fits_precision(result)
            && (is_definition || right.keeps_scale(&left, operands, result));
    let Some(result) = graph.widen(result, left.ty).filter(|_| safe) else { return };
    if found.exact {
        graph.egraph.union(found.class, result);
    } else if keeps_landmarks(&left, graph.facts(result)) {
        graph.approximate(found.class, result);
    }
}

/// Whether a class may be `x + epsilon`, where the terms of `x` may cancel. Regrouped, the sum would
/// add `epsilon` to one of those terms, and rounding would swallow it.
fn is_guarded_sum(graph: &Graph, class: Id) -> bool {
    let sum = graph.facts(class);
    let may_be_epsilon = |&term: &Id| match (graph.constant_of(term), graph.facts(term).variance) {
        (Some(Constant { ty, lanes }), _) => {
            let mut sizes = lanes.iter().map(|&bits| ty.scalar.decode(bits).abs());
            sizes.any(|size| 0.0 < size && size < LARGEST_EPSILON)
        }
        (None, Variance::Constant) => true,
        (None, Variance::Uniform) => sum.must_not_vanish,
        (None, Variance::Varying) => false,
    };
    let mut sums = graph.egraph[class].iter().filter(|node| node.math() == Some(Math::Add));
    sum.bounds.has_zero() && sums.any(|sum| sum.children().iter().any(may_be_epsilon))
}

/// Whether a stand-in provably stays on the same side of -1, 0 and 1 as the value does. Square roots
/// and the like rely on that, and so do the rules that dropped a clamp.
fn keeps_landmarks(value: &Facts, stand_in: &Facts) -> bool {
    let (old, new) = (value.bounds, stand_in.bounds);
    [-1.0, 0.0, 1.0]
        .into_iter()
        .all(|mark| (old.low < mark || new.low >= mark) && (old.high > mark || new.high <= mark))
}

/// Builds a rule's right side in the graph.
struct RightSide<'a> {
    graph: &'a mut Graph,
    found: &'a Match,
    exact: bool,
    /// Whether the rule only spells out what one operation computes.
    is_definition: bool,
    /// Each value that is computed, as a class and the power that it is raised to.
    made: SmallVec<[(Id, i32); 8]>,
}

impl RightSide<'_> {
    /// The facts of each new value short of the result, and the power that it is raised to.
    fn intermediates(&self, result: Id) -> impl Iterator<Item = (&Facts, i32)> {
        let before_result = self.made.iter().filter(move |&&made| made != (result, 1));
        before_result.map(|&(class, power)| (self.graph.facts(class), power))
    }

    /// Whether no new value grows or shrinks with the inputs much faster than the old ones.
    fn keeps_scale(&self, left: &Facts, operands: impl Iterator<Item = Id>, result: Id) -> bool {
        let known = operands.map(|class| self.graph.facts(class).scale.degree.abs());
        let limit = known.fold(SAFE_DEGREE.max(left.scale.degree.abs()), f32::max);
        self.intermediates(result)
            .all(|(facts, power)| facts.scale.degree.abs() * power as f32 <= limit)
    }

    /// Whether, at half precision, every new value is proved not to overflow.
    fn fits_precision(&self, result: Id) -> bool {
        let is_half = self.found.flags.has(Flags::MEDIUMP)
            || self.intermediates(result).any(|(facts, _)| facts.ty.scalar == Scalar::F16);
        !is_half
            || self
                .intermediates(result)
                .all(|(facts, power)| facts.bounds.magnitude().powi(power) <= HALF_RANGE)
    }
}

impl Builder for RightSide<'_> {
    type Value = Id;

    fn ty(&self, &class: &Id) -> Numeric {
        self.graph.ty(class)
    }

    fn variable(&mut self, index: usize) -> Id {
        self.found.bindings[index]
    }

    fn literal(&mut self, literal: Literal, ty: Scalar) -> Id {
        self.graph.constant(Constant::splat(ty, ty.encode(literal.value)))
    }

    fn apply(&mut self, op: Math, ty: Numeric, operands: &[Id]) -> Option<Id> {
        let float = if self.exact { FloatMode::Strict } else { FloatMode::Relaxed };
        let class = self.graph.math(op, ty, self.found.flags, operands, float);
        let is_new = self.made.contains(&(operands[0], 1));
        let magnifies = matches!(op, Math::Rcp | Math::Rsqrt | Math::Sqrt);
        if !self.exact
            && is_new
            && magnifies
            && self.graph.facts(operands[0]).scale.may_vanish
            && !self.is_definition
        {
            return None;
        }
        match op {
            Math::Neg => {}
            Math::Normalize | Math::Length => self.made.push((operands[0], 2)),
            _ => self.made.push((class, 1)),
        }
        Some(class)
    }

    fn part(&mut self, whole: Id, index: usize) -> Id {
        let part = self.graph.ty(whole).part();
        self.graph.pick(whole, part, |lane| index * part.lanes() + lane)
    }

    fn vector(&mut self, lanes: &[Id]) -> Id {
        self.graph.construct(Numeric::vector(self.graph.ty(lanes[0]).scalar, lanes.len()), lanes)
    }
}
