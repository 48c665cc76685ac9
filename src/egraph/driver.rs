//! A small model of what any driver does to arithmetic: split it into scalars, fold constants, drop
//! trivial operations, share equal ones, and fuse products into sums. None of that is our gain.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cost::{Cost, CostModel, ScalarOperand, ScalarOperation};
use super::facts::Variance;
use crate::ir::value::{Algebra, primitive};
use crate::ir::{Math, Scalar};

/// A scalar, or its negation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref(u32);

impl Ref {
    pub fn index(self) -> usize {
        self.0 as usize / 2
    }

    fn is_negated(self) -> bool {
        self.0 & 1 != 0
    }

    fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    fn bare(self) -> Self {
        Self(self.0 & !1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// Comes from outside; `computed` if from arithmetic that nothing else uses.
    Input {
        computed: bool,
    },
    Constant(u64),
    Operation {
        op: Math,
        operand: Scalar,
        arity: u8,
        args: [Ref; 4],
    },
}

#[derive(Debug, Clone, Copy)]
pub struct ScalarNode {
    source: Source,
    pub ty: Scalar,
    variance: Variance,
    precise: bool,
}

impl ScalarNode {
    pub fn args(&self) -> &[Ref] {
        match &self.source {
            Source::Operation { arity, args, .. } => &args[..usize::from(*arity)],
            _ => &[],
        }
    }

    fn op(&self) -> Option<Math> {
        match self.source {
            Source::Operation { op, .. } => Some(op),
            _ => None,
        }
    }

    /// Whether each invocation needs a register of its own for it.
    pub fn needs_register(&self) -> bool {
        let made_here = !matches!(self.source, Source::Input { computed: false });
        self.variance == Variance::Varying
            || self.variance == Variance::Uniform && self.ty.is_float() && made_here
    }
}

/// Scalar code, each node after its operands.
#[derive(Default)]
pub struct ScalarCode {
    pub nodes: Vec<ScalarNode>,
    /// Each operation and constant, and where it may be shared.
    known: FxHashMap<(Source, Scalar), (Ref, Range<u32>)>,
    /// Whether the operations being added must not be fused.
    pub precise: bool,
    /// The part of the dominator tree below the block being added. Drivers share an operation only
    /// with one that dominates it.
    pub region: Range<u32>,
}

impl ScalarCode {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.known.clear();
    }

    fn push(&mut self, source: Source, ty: Scalar, variance: Variance) -> Ref {
        self.nodes.push(ScalarNode { source, ty, variance, precise: self.precise });
        Ref(2 * (self.nodes.len() as u32 - 1))
    }

    pub fn input(&mut self, ty: Scalar, variance: Variance, computed: bool) -> Ref {
        self.push(Source::Input { computed }, ty, variance)
    }

    fn share(&mut self, source: Source, ty: Scalar, variance: Variance) -> Ref {
        let fresh = Ref(2 * self.nodes.len() as u32);
        let (found, region) =
            self.known.entry((source, ty)).or_insert((fresh, self.region.clone()));
        if variance != Variance::Constant
            && !(region.start <= self.region.start && self.region.end <= region.end)
        {
            (*found, *region) = (fresh, self.region.clone());
        }
        if *found == fresh { self.push(source, ty, variance) } else { *found }
    }

    fn operation(&mut self, op: Math, ty: Scalar, operand: Scalar, operands: &[Ref]) -> Ref {
        let mut args = [Ref::default(); 4];
        args[..operands.len()].copy_from_slice(operands);
        if op.is_commutative() && args[0] > args[1] {
            args.swap(0, 1);
        }
        let variance =
            operands.iter().map(|arg| self.nodes[arg.index()].variance).max().expect("an operand");
        self.share(
            Source::Operation { op, operand, arity: operands.len() as u8, args },
            ty,
            variance,
        )
    }

    fn bits(&self, value: Ref) -> Option<u64> {
        let node = &self.nodes[value.index()];
        let Source::Constant(bits) = node.source else { return None };
        Some(bits ^ u64::from(value.is_negated()) << (node.ty.bits - 1))
    }

    fn number(&self, value: Ref) -> Option<f64> {
        self.bits(value).map(|bits| self.nodes[value.index()].ty.decode(bits))
    }

    fn literal(&mut self, ty: Scalar, number: f64) -> Ref {
        self.constant(ty, ty.encode(number))
    }

    /// If `value` is `op` of a constant and something else, those two.
    fn with_constant(&self, value: Ref, op: Math) -> Option<(Ref, Ref)> {
        let node = &self.nodes[value.index()];
        let &[a, b] = node.args() else { return None };
        let mut orders = [(a, b), (b, a)].into_iter();
        orders.find(|&(constant, _)| {
            node.op() == Some(op) && !value.is_negated() && self.bits(constant).is_some()
        })
    }

    /// The cheaper form that a driver would use.
    fn simplified(&mut self, op: Math, ty: Scalar, args: &[Ref]) -> Option<Ref> {
        use Math::*;
        let (mut a, mut b) = (args[0], args[args.len().min(2) - 1]);
        if op.is_commutative() && self.bits(a).is_some() {
            (a, b) = (b, a);
        }
        let make = |code: &mut Self, op, args: &[Ref]| code.apply(op, ty, ty, args);
        Some(match (op, self.number(b)) {
            (Select, _) => args[if self.bits(a)? != 0 { 1 } else { 2 }],
            (Add, Some(0.0)) | (Mul | Pow, Some(1.0)) => a,
            (Mul, Some(0.0)) => b,
            _ if !ty.is_float() => return None,
            (Neg, _) => a.negated_if(true),
            (Mul, _) if a.is_negated() || b.is_negated() => {
                make(self, Mul, &[a.bare(), b.bare()]).negated_if(a.is_negated() != b.is_negated())
            }
            (Mul | Add, Some(_)) if !self.precise => {
                let (inner, rest) = self.with_constant(a, op)?;
                let merged = make(self, op, &[inner, b]);
                make(self, op, &[rest, merged])
            }
            (Div, _) => {
                let reciprocal = make(self, Rcp, &[b]);
                make(self, Mul, &[a, reciprocal])
            }
            (Rcp, _) if self.nodes[a.index()].op() == Some(Sqrt) => {
                make(self, Rsqrt, &[self.nodes[a.index()].args()[0]]).negated_if(a.is_negated())
            }
            (Min | NMin, Some(1.0)) => {
                let (zero, rest) = self.with_constant(a, Max).or(self.with_constant(a, NMax))?;
                (self.number(zero) == Some(0.0)).then(|| make(self, Clamp, &[rest, zero, b]))?
            }
            (Pow, Some(power @ (2.0 | 3.0 | 4.0))) => {
                let square = make(self, Mul, &[a, a]);
                if power == 2.0 {
                    square
                } else {
                    make(self, Mul, &[square, if power == 3.0 { a } else { square }])
                }
            }
            (Pow | Exp, _) => {
                let factor = if op == Pow {
                    make(self, Log2, &[a])
                } else {
                    self.literal(ty, std::f64::consts::LOG2_E)
                };
                let exponent = make(self, Mul, &[factor, b]);
                make(self, Exp2, &[exponent])
            }
            (Log, _) => {
                let operands = [make(self, Log2, &[a]), self.literal(ty, std::f64::consts::LN_2)];
                make(self, Mul, &operands)
            }
            _ => return None,
        })
    }

    /// `value` as something other than arithmetic takes it, which has no negate modifier.
    pub fn materialize(&mut self, value: Ref) -> Ref {
        let node = &self.nodes[value.index()];
        if value.is_negated() && node.op() != Some(Math::Mul) {
            return self.operation(Math::Neg, node.ty, node.ty, &[value.bare()]);
        }
        value
    }

    /// The cost of each node, and whether it is needed at all, if `roots` are.
    pub fn price(&self, model: &dyn CostModel, roots: &[Ref]) -> Vec<Option<Cost>> {
        let mut uses = vec![0u32; self.nodes.len()];
        let mut other_uses = vec![false; self.nodes.len()];
        for root in roots {
            (uses[root.index()], other_uses[root.index()]) = (uses[root.index()] + 1, true);
        }
        let fusing =
            |node: &ScalarNode, op| node.op() == Some(op) && !node.precise && model.fuses(node.ty);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            for arg in if uses[index] > 0 { node.args() } else { &[] } {
                uses[arg.index()] += 1;
                other_uses[arg.index()] |= !fusing(node, Math::Add);
            }
        }
        let mut costs = vec![None; self.nodes.len()];
        let mut unfused = uses.clone();
        for (index, node) in
            self.nodes.iter().enumerate().rev().filter(|&(index, _)| uses[index] > 0)
        {
            costs[index] = Some(Cost::FREE);
            let Source::Operation { mut op, operand, .. } = node.source else { continue };
            if unfused[index] == 0 || node.variance == Variance::Constant {
                continue;
            }
            let mut args: SmallVec<[Ref; 4]> = node.args().into();
            let is_product =
                |arg: Ref| fusing(&self.nodes[arg.index()], Math::Mul) && !other_uses[arg.index()];
            let sides = (0..2).filter(|&side| fusing(node, Math::Add) && is_product(args[side]));
            if let Some(side) = sides.min_by_key(|&side| uses[args[side].index()]) {
                let product = args.remove(side).index();
                unfused[product] -= 1;
                args.insert_from_slice(0, self.nodes[product].args());
                op = Math::Mad;
            }
            let operands: SmallVec<[_; 4]> =
                args.iter().map(|&arg| self.describe(arg, uses[arg.index()])).collect();
            costs[index] = Some(model.operation(ScalarOperation {
                op,
                result: node.ty,
                operand,
                operands: &operands,
            }));
        }
        costs
    }

    fn describe(&self, value: Ref, uses: u32) -> ScalarOperand {
        let node = &self.nodes[value.index()];
        match self.bits(value) {
            Some(bits) => ScalarOperand::Constant(bits),
            None if !node.needs_register() => ScalarOperand::Uniform(value.index() as u32),
            None if uses == 1 && node.source != (Source::Input { computed: false }) => {
                ScalarOperand::SoleResult
            }
            None => ScalarOperand::Register,
        }
    }
}

impl Algebra for ScalarCode {
    type Lane = Ref;

    fn constant(&mut self, ty: Scalar, bits: u64) -> Ref {
        let sign = if ty.is_float() { bits & 1 << (ty.bits - 1) } else { 0 };
        self.share(Source::Constant(bits ^ sign), ty, Variance::Constant).negated_if(sign != 0)
    }

    fn apply(&mut self, op: Math, result: Scalar, operand: Scalar, args: &[Ref]) -> Ref {
        if let Some(bits) =
            args.iter().map(|&arg| self.bits(arg)).collect::<Option<SmallVec<[u64; 4]>>>()
        {
            return self.constant(result, primitive(op, result, operand, &bits));
        }
        self.simplified(op, result, args)
            .unwrap_or_else(|| self.operation(op, result, operand, args))
    }
}
