//! The e-graph, and the constructors that keep each expression in one form.
//!
//! Constants are folded, a repeated operand becomes a scalar, commuting operands are ordered, and
//! any way of moving lanes around becomes one swizzle or construct of their true sources.

use egg::{EGraph, Id, Language};
use smallvec::SmallVec;

use super::facts::{Analyzer, Facts, Variance};
use super::language::{Head, Node};
use crate::ir::value::fold;
use crate::ir::{Constant, Flags, FloatMode, Math, Numeric, Swizzle, Value};

/// Where a lane's value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    Constant(u64),
    Of(Id, u8),
}

impl Lane {
    /// The class that it comes from, unless it is a constant.
    pub fn source(self) -> Option<Id> {
        match self {
            Self::Of(class, _) => Some(class),
            Self::Constant(_) => None,
        }
    }
}

pub type Sources = SmallVec<[Lane; 16]>;

#[derive(Default)]
pub struct Graph {
    pub egraph: EGraph<Node, Analyzer>,
    /// Whether the program has an operation that tells a NaN from an infinity.
    pub drops_nans: bool,
}

impl Graph {
    /// How many nodes have been added.
    pub fn size(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// Restores congruence after unions.
    pub fn rebuild(&mut self) {
        // egg times this for its log, and a real clock would first spin for up to 200 ms to calibrate.
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild());
    }

    pub fn facts(&self, class: Id) -> &Facts {
        &self.egraph[class].data
    }

    pub fn ty(&self, class: Id) -> Numeric {
        self.facts(class).ty
    }

    pub fn constant_at(&self, index: u32) -> &Constant {
        &self.egraph.analysis.constants[index as usize]
    }

    pub fn constant_of(&self, class: Id) -> Option<&Constant> {
        self.facts(class).constant.map(|index| self.constant_at(index))
    }

    pub fn constant(&mut self, constant: Constant) -> Id {
        let ty = constant.ty;
        let index = self.egraph.analysis.constants.insert_full(constant).0 as u32;
        self.egraph.add(Node::new(Head::Const(index), ty, Flags::NONE, &[]))
    }

    pub fn leaf(&mut self, value: Value, ty: Numeric, variance: Variance) -> Id {
        let class = self.egraph.add(Node::new(Head::Leaf(value), ty, Flags::NONE, &[]));
        self.egraph[class].data.variance = variance;
        class
    }

    /// Notes that a class, and so each of its factors, had better not be zero.
    pub fn protect_from_zero(&mut self, class: Id) {
        let mut pending: SmallVec<[Id; 8]> = smallvec::smallvec![class];
        while let Some(class) = pending.pop() {
            let node = self.egraph[class].nodes[0];
            let passes_zero = matches!(
                node.head,
                Head::Math(Math::Mul | Math::Neg | Math::Abs) | Head::Swizzle(_) | Head::Construct
            );
            if !std::mem::replace(&mut self.egraph[class].data.must_not_vanish, true) && passes_zero
            {
                pending.extend_from_slice(node.children());
            }
        }
    }

    /// Lets relaxed uses of `class` take `stand_in` instead.
    pub fn approximate(&mut self, class: Id, stand_in: Id) {
        let (class, stand_in) = (self.egraph.find(class), self.egraph.find(stand_in));
        if class != stand_in {
            let node = self.egraph.add(Node::new(
                Head::Approx(class),
                self.ty(class),
                Flags::NONE,
                &[stand_in],
            ));
            self.egraph.union(class, node);
        }
    }

    /// The true source of one lane of a class.
    pub fn lane(&self, mut class: Id, mut lane: usize) -> Lane {
        loop {
            let facts = self.facts(class);
            if let Some(index) = facts.constant {
                return Lane::Constant(self.constant_at(index).lanes[lane]);
            }
            let Some(node) = facts.gathered.map(|id| self.egraph.id_to_node(id)) else {
                return Lane::Of(self.egraph.find(class), lane as u8);
            };
            if let Head::Swizzle(swizzle) = node.head {
                (class, lane) = (node.children()[0], swizzle.source(lane));
                continue;
            }
            for &part in node.children() {
                class = part;
                match lane.checked_sub(self.ty(part).lanes()) {
                    Some(later) => lane = later,
                    None => break,
                }
            }
        }
    }

    /// The true sources of all lanes of some classes, in order.
    pub fn lanes(&self, classes: &[Id]) -> Sources {
        let of_class =
            |&class: &Id| (0..self.ty(class).lanes()).map(move |lane| self.lane(class, lane));
        classes.iter().flat_map(of_class).collect()
    }

    /// The value with these lanes.
    pub fn gather(&mut self, ty: Numeric, lanes: &[Lane]) -> Id {
        let index = |&lane: &Lane| match lane {
            Lane::Constant(bits) => bits,
            Lane::Of(_, index) => index.into(),
        };
        let source = lanes[0].source();
        if lanes.iter().all(|lane| lane.source() == source) {
            let Some(source) = source else {
                return self.constant(Constant { ty, lanes: lanes.iter().map(index).collect() });
            };
            if self.ty(source) == ty && lanes.iter().map(index).eq(0..ty.lanes() as u64) {
                return source;
            }
            let swizzle = Swizzle::new(lanes.iter().map(|lane| index(lane) as usize));
            return self.egraph.add(Node::new(Head::Swizzle(swizzle), ty, Flags::NONE, &[source]));
        }
        let parts: SmallVec<[Id; 4]> = if ty.is_matrix() {
            lanes.chunks(ty.rows.into()).map(|column| self.gather(ty.column(), column)).collect()
        } else {
            let runs = lanes.chunk_by(|a, b| a.source() == b.source());
            runs.map(|run| self.gather(Numeric::vector(ty.scalar, run.len()), run)).collect()
        };
        self.egraph.add(Node::new(Head::Construct, ty, Flags::NONE, &parts))
    }

    /// The value whose lane `i` is lane `source(i)` of `class`.
    pub fn pick(&mut self, class: Id, ty: Numeric, source: impl Fn(usize) -> usize) -> Id {
        let lanes: Sources = (0..ty.lanes()).map(|lane| self.lane(class, source(lane))).collect();
        self.gather(ty, &lanes)
    }

    pub fn construct(&mut self, ty: Numeric, parts: &[Id]) -> Id {
        self.gather(ty, &self.lanes(parts))
    }

    /// `class` in the type `ty`, repeated if it is a scalar.
    pub fn widen(&mut self, class: Id, ty: Numeric) -> Option<Id> {
        match self.ty(class) {
            own if own == ty => Some(class),
            own => (own == ty.scalar.into()).then(|| self.pick(class, ty, |_| 0)),
        }
    }

    /// The scalar that `class` repeats, or else `class`.
    fn narrow(&mut self, class: Id) -> Id {
        let &Facts { ty, constant, gathered, .. } = self.facts(class);
        if ty.is_scalar() || constant.is_none() && gathered.is_none() {
            return class;
        }
        let first = self.lane(class, 0);
        let repeats = (1..ty.lanes()).all(|lane| self.lane(class, lane) == first);
        if repeats { self.gather(ty.scalar.into(), &[first]) } else { class }
    }

    /// A well-typed operation. In relaxed mode the result may only approximate it.
    pub fn math(
        &mut self,
        op: Math,
        ty: Numeric,
        flags: Flags,
        args: &[Id],
        float: FloatMode,
    ) -> Id {
        match op {
            Math::Sub => {
                let negated = self.math(Math::Neg, self.ty(args[1]), flags, &args[1..], float);
                return self.math(Math::Add, ty, flags, &[args[0], negated], float);
            }
            Math::Transpose => {
                let (rows, columns) = (usize::from(ty.rows), usize::from(ty.columns));
                return self.pick(args[0], ty, |lane| lane % rows * columns + lane / rows);
            }
            _ => {}
        }
        if let Some(constant) = self.folded(op, ty, args, float) {
            return self.constant(constant);
        }
        let mut args: SmallVec<[Id; 4]> = args.iter().map(|&arg| self.egraph.find(arg)).collect();
        let mut own = ty;
        if op.is_lanewise() && !ty.is_scalar() {
            args.iter_mut().for_each(|arg| *arg = self.narrow(*arg));
            if args.iter().all(|&arg| self.ty(arg).is_scalar()) {
                own = ty.scalar.into();
            }
        }
        args.iter_mut().for_each(|arg| *arg = self.egraph.find(*arg));
        let class = self.egraph.add(Node::new(Head::Math(op), own, flags, &args).ordered());
        if own == ty { class } else { self.pick(class, ty, |_| 0) }
    }

    fn folded(&self, op: Math, ty: Numeric, args: &[Id], float: FloatMode) -> Option<Constant> {
        let constants: SmallVec<[&Constant; 4]> =
            args.iter().map(|&arg| self.constant_of(arg)).collect::<Option<_>>()?;
        let exact =
            op.is_exactly_defined() || !(ty.scalar.is_float() || constants[0].ty.scalar.is_float());
        let result = (exact || float == FloatMode::Relaxed).then(|| fold(op, ty, &constants))?;
        // What has no finite value is undefined, and the driver may define it otherwise.
        result.lanes.iter().all(|&bits| ty.scalar.decode(bits).is_finite()).then_some(result)
    }

    /// A node made again by these constructors, which may now know more of its operands.
    pub fn remake(&mut self, node: &Node, float: FloatMode) -> Option<Id> {
        let args = node.children();
        match node.head {
            Head::Math(op) => Some(self.math(op, node.ty, node.flags, args, float)),
            Head::Swizzle(swizzle) => {
                Some(self.pick(args[0], node.ty, |lane| swizzle.source(lane)))
            }
            Head::Construct => Some(self.construct(node.ty, args)),
            Head::Leaf(_) | Head::Const(_) | Head::Approx(_) => None,
        }
    }
}
