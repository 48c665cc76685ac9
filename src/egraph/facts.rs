//! The e-graph's analysis: what is known of every value in a class.
//!
//! Facts come from exact nodes alone. An `approx` node repeats those of the class that it joins.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::language::{Head, Node};
use super::scale::{Scale, TESTED_SIZES};
use crate::ir::value::{Algebra, Lanes, Operand, expand};
use crate::ir::{Constant, Flags, Math, Numeric, Scalar};
use crate::rules::{Guard, Predicate, Term};

/// How many invocations share a value, from all draws to none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variance {
    /// Known when the pipeline is built, so that the driver folds it.
    Constant,
    /// Loaded or computed once for all invocations.
    Uniform,
    /// Different in each.
    Varying,
}

/// A vector's length, or a scalar's size, had nothing been rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Norm {
    One,
    AtMostOne,
    Unknown,
}

/// What is known of a value.
#[derive(Debug, Clone, Copy)]
pub struct Facts {
    pub(super) ty: Numeric,
    /// Bounds that hold for each lane.
    pub bounds: Bounds,
    /// Its entry in the graph's table of constants.
    pub(super) constant: Option<u32>,
    pub(super) variance: Variance,
    /// Whether it comes straight from arithmetic.
    pub(super) computed: bool,
    /// Whether it lies in a strict region.
    pub(super) strict: bool,
    /// The node that made it, while the class holds nothing but swizzles and constructs.
    pub(super) gathered: Option<Id>,
    pub(super) scale: Scale,
    /// Whether something divides by it, or takes its root or logarithm.
    pub(super) must_not_vanish: bool,
    /// Whether a set sign bit is impossible, even on a zero.
    unsigned: bool,
    /// Whether it is zero only if some input is huge or infinite.
    nonzero: bool,
    /// Whether it has a factor `1 / x`, where a zero input may make `x` zero.
    pub(super) has_pole: bool,
    /// Whether it has a constant factor outside the range that inexact rules are tested on.
    pub(super) is_extreme: bool,
    length: Norm,
    /// Whether it is put together from separate lanes or columns.
    pub(super) assembled: bool,
}

impl Facts {
    /// Any value of a type.
    pub fn any(ty: Numeric) -> Self {
        Self {
            ty,
            bounds: Bounds::any(ty.scalar),
            constant: None,
            variance: Variance::Varying,
            computed: false,
            strict: false,
            gathered: None,
            scale: Scale::INPUT,
            must_not_vanish: false,
            unsigned: false,
            nonzero: false,
            has_pole: false,
            is_extreme: false,
            length: Norm::Unknown,
            assembled: false,
        }
    }

    /// The facts of a constant.
    pub fn of_constant(constant: &Constant) -> Self {
        let scalar = constant.ty.scalar;
        let lanes = || constant.lanes.iter().copied();
        let squared: f64 = lanes().map(|bits| scalar.decode(bits).powi(2)).sum();
        let slack = 4.0 * scalar.roundoff();
        Self {
            bounds: lanes()
                .map(|bits| Bounds::exactly(scalar, bits))
                .reduce(Bounds::hull)
                .expect("a lane"),
            variance: Variance::Constant,
            scale: Scale::CONSTANT,
            is_extreme: scalar.is_float()
                && lanes()
                    .map(|bits| scalar.decode(bits).abs())
                    .any(|size| size != 0.0 && !TESTED_SIZES.contains(&size)),
            unsigned: lanes().all(|bits| scalar.decode(bits).is_sign_positive()),
            length: match squared - 1.0 {
                excess if excess.abs() <= slack => Norm::One,
                ..0.0 => Norm::AtMostOne,
                _ => Norm::Unknown,
            },
            ..Self::any(constant.ty)
        }
    }

    /// The facts of an operation's result. `same` says that its first two operands are one value.
    pub fn of_operation(op: Math, ty: Numeric, args: &[&Self], same: bool) -> Self {
        // Every lane has the same facts, so one lane, or one row of a product, stands for all.
        let (reduced, result) = match op {
            Math::MatMul => (Math::Dot, ty.scalar.into()),
            _ if op.is_lanewise() => (op, ty.scalar.into()),
            _ => (op, ty),
        };
        let shape = |arg: &Self| match op {
            Math::MatMul => args[1].ty.column(),
            _ if op.is_lanewise() => arg.ty.scalar.into(),
            _ => arg.ty,
        };
        let lanes: SmallVec<[SmallVec<[LaneFacts; 4]>; 4]> = (args.iter().enumerate())
            .map(|(index, arg)| {
                let operand = if same && index == 1 && op != Math::MatMul { 0 } else { index };
                let lane = |lane| LaneFacts { name: operand * 16 + lane, ..arg.lane() };
                (0..shape(arg).lanes()).map(lane).collect()
            })
            .collect();
        let operands: SmallVec<[_; 4]> =
            args.iter().zip(&lanes).map(|(arg, lanes)| Operand { ty: shape(arg), lanes }).collect();
        let results: Lanes<LaneFacts> =
            expand(&mut Propagation { names: 64 }, reduced, result, &operands);
        let mut facts = Self::of_lanes(ty, results.into_iter(), args);
        facts.computed = !matches!(op, Math::Neg | Math::Abs) || args[0].computed;
        facts.length = length_of(op, args);
        if op == Math::Pow && args[0].length <= Norm::AtMostOne && args[1].bounds.low >= 0.0 {
            facts.scale.may_explode = false;
        }
        facts.is_extreme = matches!(op, Math::Mul | Math::Div | Math::Rcp | Math::Neg)
            && args.iter().any(|arg| arg.is_extreme);
        (facts.nonzero, facts.has_pole) = match op {
            Math::Rsqrt => (true, false),
            Math::Rcp => (true, !args[0].is_nonzero()),
            Math::Div => (args[0].is_nonzero(), args[0].has_pole || !args[1].is_nonzero()),
            Math::Mul | Math::Neg => {
                (args.iter().all(|arg| arg.is_nonzero()), args.iter().any(|arg| arg.has_pole))
            }
            _ => (false, false),
        };
        if ty.is_scalar() && facts.bounds.magnitude() <= 1.0 {
            facts.length = facts.length.min(Norm::AtMostOne);
        }
        facts
    }

    /// What still holds if the driver computes the value in 16 bits.
    fn at_half_precision(self) -> Self {
        Self {
            bounds: self.bounds.hull(self.bounds.rounded_to(Scalar::F16)),
            length: Norm::Unknown,
            ..self
        }
    }

    fn is_nonzero(&self) -> bool {
        self.nonzero || !self.bounds.has_zero()
    }

    fn lane(&self) -> LaneFacts {
        LaneFacts { bounds: self.bounds, scale: self.scale, unsigned: self.unsigned, name: 0 }
    }

    fn of_lanes(ty: Numeric, lanes: impl Iterator<Item = LaneFacts>, args: &[&Self]) -> Self {
        let LaneFacts { bounds, scale, unsigned, .. } =
            lanes.reduce(LaneFacts::either).expect("a lane");
        let variance = args.iter().map(|arg| arg.variance).max().expect("an operand");
        Self { bounds, scale, unsigned, variance, ..Self::any(ty) }
    }

    fn of_gathering(node: &Node, id: Id, args: &[&Self]) -> Self {
        let mut facts = Self::of_lanes(node.ty, args.iter().map(|arg| arg.lane()), args);
        (facts.gathered, facts.assembled) = (Some(id), node.head == Head::Construct);
        facts.computed = args.iter().any(|arg| arg.computed);
        facts.has_pole = args.iter().any(|arg| arg.has_pole);
        facts.is_extreme = args.iter().any(|arg| arg.is_extreme);
        if let Head::Swizzle(swizzle) = node.head {
            let picked =
                (0..node.ty.lanes()).fold(0u16, |picked, lane| picked | 1 << swizzle.source(lane));
            if picked.count_ones() as usize == node.ty.lanes() {
                let all = node.ty.lanes() == args[0].ty.lanes();
                facts.length = args[0].length.max(if all { Norm::One } else { Norm::AtMostOne });
            }
        }
        facts
    }

    /// Whether a guard holds, given the facts of the rule's variables.
    pub fn prove<'a>(guard: &Guard, variable: impl Fn(usize) -> &'a Self) -> bool {
        let facts = |term: &Term| {
            if let &Term::Variable(index) = term { Some(variable(index)) } else { None }
        };
        let a = guard.operands.iter().find_map(facts).expect("a guard has a variable");
        let bounds = |index: usize| match &guard.operands[index] {
            Term::Literal(literal) => {
                Bounds::exactly(a.ty.scalar, a.ty.scalar.encode(literal.value))
            }
            term => facts(term).expect("a variable").bounds,
        };
        match guard.predicate {
            Predicate::AtMost => bounds(0).high <= bounds(1).low,
            Predicate::Below => bounds(0).high < bounds(1).low,
            Predicate::NotNan => !a.bounds.maybe_nan,
            Predicate::Finite => a.bounds.is_finite(),
            Predicate::Positive => a.bounds.low >= 0.0 && a.is_nonzero(),
            Predicate::Unit => a.length == Norm::One,
            Predicate::Short => a.length <= Norm::AtMostOne,
            Predicate::Disjoint => bounds(0).maybe_set & bounds(1).maybe_set == 0,
            Predicate::Covers => bounds(1).maybe_set & !bounds(0).surely_set == 0,
            Predicate::Constant => a.variance == Variance::Constant,
            Predicate::Variable => a.variance != Variance::Constant,
            Predicate::Uniform => a.variance != Variance::Varying,
            Predicate::Assembled => a.assembled,
        }
    }
}

fn length_of(op: Math, args: &[&Facts]) -> Norm {
    use Math::*;
    let (a, b) = (args[0], args[args.len().min(2) - 1]);
    let both = a.length.max(b.length);
    let scalars = a.ty.is_scalar() && b.ty.is_scalar();
    match op {
        Normalize => Norm::One,
        Neg | Abs | FaceForward => a.length,
        Reflect if b.length == Norm::One => a.length,
        Dot | Cross | Mul => both.max(Norm::AtMostOne),
        Min | Max | NMin | NMax if scalars => both.max(Norm::AtMostOne),
        Select if b.ty == args[2].ty && args[0].ty.is_scalar() => b.length.max(args[2].length),
        _ => Norm::Unknown,
    }
}

#[derive(Clone, Copy)]
struct LaneFacts {
    bounds: Bounds,
    scale: Scale,
    unsigned: bool,
    /// Equal for lanes that are one value.
    name: usize,
}

impl LaneFacts {
    fn either(self, other: Self) -> Self {
        let scale = self.scale.either(other.scale);
        Self {
            bounds: self.bounds.hull(other.bounds),
            scale,
            unsigned: self.unsigned && other.unsigned,
            ..self
        }
    }
}

struct Propagation {
    names: usize,
}

impl Algebra for Propagation {
    type Lane = LaneFacts;

    fn constant(&mut self, ty: Scalar, bits: u64) -> LaneFacts {
        self.names += 1;
        let unsigned = ty.decode(bits).is_sign_positive();
        LaneFacts {
            bounds: Bounds::exactly(ty, bits),
            scale: Scale::CONSTANT,
            unsigned,
            name: self.names,
        }
    }

    fn apply(
        &mut self,
        op: Math,
        result: Scalar,
        operand: Scalar,
        args: &[LaneFacts],
    ) -> LaneFacts {
        use Math::*;
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let all: SmallVec<[Bounds; 4]> = args.iter().map(|arg| arg.bounds).collect();
        let mut bounds = Bounds::apply(op, result, operand, &all, a.name == b.name);
        // Only -0 has a negative reciprocal among the numbers that are at least 0.
        let unsigned = match op {
            Abs | Exp | Exp2 | Pow => true,
            Mul if a.name == b.name => true,
            Add | Mul | Div | Rcp | Sqrt | Rsqrt => a.unsigned && b.unsigned,
            _ => false,
        };
        if result.is_float() && unsigned {
            bounds.low = bounds.low.max(0.0);
        }
        let scales: SmallVec<[Scale; 4]> = args.iter().map(|arg| arg.scale).collect();
        let scale = Scale::apply(op, &scales, b.bounds, bounds);
        self.names += 1;
        LaneFacts { bounds, scale, unsigned: unsigned || bounds.low > 0.0, name: self.names }
    }
}

/// The analysis, with the tables that nodes refer to.
#[derive(Default)]
pub struct Analyzer {
    pub constants: IndexSet<Constant, FxBuildHasher>,
}

impl Analysis<Node> for Analyzer {
    type Data = Facts;

    fn make(graph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Facts {
        let operands = node.children();
        let args: SmallVec<[&Facts; 4]> = operands.iter().map(|&arg| &graph[arg].data).collect();
        match node.head {
            Head::Leaf(_) => Facts::any(node.ty),
            Head::Const(index) => Facts {
                constant: Some(index),
                ..Facts::of_constant(&graph.analysis.constants[index as usize])
            },
            Head::Math(op) => {
                let facts =
                    Facts::of_operation(op, node.ty, &args, operands.get(1) == operands.first());
                let is_half = node.flags.has(Flags::MEDIUMP) || node.ty.scalar == Scalar::F16;
                if is_half && node.ty.scalar.is_float() { facts.at_half_precision() } else { facts }
            }
            Head::Swizzle(_) | Head::Construct => Facts::of_gathering(node, id, &args),
            Head::Approx(class) => graph[class].data,
        }
    }

    /// Users keep the facts that they were made with: those are still true, and nearly as sharp.
    fn merge(&mut self, a: &mut Facts, b: Facts) -> DidMerge {
        if let Some((x, y)) = a.constant.zip(b.constant) {
            let (x, y) = (&self.constants[x as usize], &self.constants[y as usize]);
            let is_nan = |bits| x.ty.scalar.decode(bits).is_nan();
            let equal =
                x.lanes.iter().zip(&y.lanes).all(|(&p, &q)| p == q || is_nan(p) && is_nan(q));
            assert!(equal, "an unsound rule made {x:?} equal to {y:?}");
        }
        *a = Facts {
            ty: a.ty,
            bounds: a.bounds.meet(b.bounds),
            constant: a.constant.or(b.constant),
            variance: a.variance.min(b.variance),
            computed: a.computed && b.computed,
            strict: a.strict || b.strict,
            gathered: a.gathered.min(b.gathered),
            scale: a.scale.meet(b.scale),
            must_not_vanish: a.must_not_vanish || b.must_not_vanish,
            unsigned: a.unsigned || b.unsigned,
            nonzero: a.nonzero || b.nonzero,
            has_pole: a.has_pole && b.has_pole,
            is_extreme: a.is_extreme && b.is_extreme,
            length: a.length.min(b.length),
            assembled: a.assembled || b.assembled,
        };
        DidMerge(false, false)
    }
}
