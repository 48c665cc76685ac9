//! Applies one match, unless the float contract forbids it there.

use egg::{Id, Language};
use smallvec::SmallVec;

use super::facts::{Facts, Variance};
use super::graph::Graph;
use super::matcher::{Compiled, Match};
use super::scale::SAFE_DEGREE;
use crate::ir::{Constant, Flags, FloatMode, Math, Numeric, Scalar};
use crate::rules::{Builder, Literal};

/// What `mediump` and `f16` can surely hold.
const HALF_RANGE: f64 = 16384.0;
/// A smaller addend is taken for a guard against zero.
const LARGEST_EPSILON: f64 = 0.002;

/// Whether an inexact rewrite must not be made here, for a reason that its own guards cannot see.
fn is_unsafe(graph: &Graph, compiled: &Compiled, found: &Match) -> bool {
    let any_operand = |test: fn(&Facts) -> bool| {
        compiled.used.iter().any(|&index| test(graph.facts(found.bindings[index])))
    };
    let regroups = compiled.right.operation().is_some();
    let may_overflow = any_operand(|facts| facts.is_extreme)
        || !compiled.rule.is_definition() && any_operand(|facts| facts.scale.may_explode);
    // Infinite terms of both signs sum to a NaN, which `min` and `max` drop; an infinite sum stays.
    let may_lose_nan = graph.drops_nans && any_operand(|facts| facts.has_pole);
    // A class that is made from lanes of a strict one is not marked, but its nodes keep their flags.
    found.flags.has(Flags::PRECISE)
        || regroups && may_overflow
        || compiled.crosses_sum && may_lose_nan
        || is_guarded_sum(graph, found.class)
}

/// Adds a match's right side to the graph: as an equal if it is exact, or else as a stand-in.
pub fn apply(graph: &mut Graph, compiled: &Compiled, found: &Match) {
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
