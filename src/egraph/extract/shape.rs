//! What a node costs, and which lanes of its operands it needs, for any set of its own lanes.

use egg::{Id, Language};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::egraph::cost::CostModel;
use crate::egraph::driver::{Ref, ScalarCode};
use crate::egraph::facts::Variance;
use crate::egraph::graph::Lane;
use crate::egraph::language::{Head, Node};
use crate::egraph::snapshot::Snapshot;
use crate::ir::value::{Algebra, Lanes, Operand, expand};
use crate::ir::{Flags, Math, Numeric};

/// A set of lanes. The bit above them says that the value is in the program at all.
pub type Mask = u32;
pub const PRESENT: Mask = 1 << 16;

pub fn all_lanes(ty: Numeric) -> Mask {
    PRESENT | ((1 << ty.lanes()) - 1)
}

#[derive(Default)]
pub struct Shape {
    /// Each piece of work, with the lanes of the result that need it.
    work: SmallVec<[(Mask, u32); 4]>,
    /// For each lane of each operand, the lanes of the result that need it.
    needs: [SmallVec<[u16; 16]>; 4],
    /// The answers for all lanes, which is the usual question.
    whole: (Mask, u32, [Mask; 4]),
}

impl Shape {
    #[inline]
    pub fn cost(&self, lanes: Mask) -> u32 {
        if lanes == self.whole.0 {
            return self.whole.1;
        }
        self.work.iter().filter(|&&(users, _)| users & lanes != 0).map(|&(_, weight)| weight).sum()
    }

    /// The lanes of an operand that these lanes of the result need.
    #[inline]
    pub fn demand(&self, operand: usize, lanes: Mask) -> Mask {
        if lanes == self.whole.0 {
            return self.whole.2[operand];
        }
        let needed =
            self.needs[operand].iter().enumerate().filter(|&(_, &users)| users & lanes as u16 != 0);
        needed.fold(lanes & PRESENT, |mask, (lane, _)| mask | 1 << lane)
    }

    fn add_work(&mut self, users: Mask, weight: u32) {
        match self.work.iter_mut().find(|work| work.0 == users) {
            Some(work) => work.1 += weight,
            None => self.work.push((users, weight)),
        }
    }

    fn finish(mut self, ty: Numeric) -> Self {
        let all = all_lanes(ty);
        self.whole = (all, self.cost(all), [0, 1, 2, 3].map(|operand| self.demand(operand, all)));
        self
    }
}

/// All that the cost of using a class depends on.
#[derive(PartialEq, Eq, Hash)]
struct Profile {
    ty: Numeric,
    variance: Variance,
    computed: bool,
    /// Each lane's constant, or nothing if no lane has one.
    constants: SmallVec<[Option<u64>; 4]>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// `None` passes its operand through.
    head: Option<Head>,
    ty: Numeric,
    precise: bool,
    stored: bool,
    twice: bool,
    operands: [u32; 4],
}

const UNKNOWN: u32 = u32::MAX;

/// Makes each distinct shape once.
pub struct Shapes<'a> {
    snapshot: &'a Snapshot<'a>,
    model: &'a dyn CostModel,
    pub shapes: Vec<Shape>,
    known: FxHashMap<Key, u32>,
    profiles: IndexSet<Profile, FxBuildHasher>,
    class_profiles: Vec<u32>,
    code: ScalarCode,
}

impl<'a> Shapes<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, model: &'a dyn CostModel) -> Self {
        Self {
            snapshot,
            model,
            shapes: Vec::new(),
            known: FxHashMap::default(),
            profiles: IndexSet::default(),
            class_profiles: vec![UNKNOWN; snapshot.size()],
            code: ScalarCode::default(),
        }
    }

    fn profile(&mut self, class: Id) -> u32 {
        if self.class_profiles[usize::from(class)] == UNKNOWN {
            let facts = self.snapshot.facts(class);
            let mut constants = SmallVec::new();
            if facts.constant.is_some() || facts.assembled {
                let constant =
                    |lane| if let Lane::Constant(bits) = lane { Some(bits) } else { None };
                constants = self.snapshot.graph.lanes(&[class]).into_iter().map(constant).collect();
            }
            let profile = Profile {
                ty: facts.ty,
                variance: facts.variance,
                computed: facts.computed,
                constants,
            };
            self.class_profiles[usize::from(class)] = self.profiles.insert_full(profile).0 as u32;
        }
        self.class_profiles[usize::from(class)]
    }

    /// The shape of a node. If `stored`, its result leaves the arithmetic.
    pub fn of(&mut self, node: &Node, stored: bool) -> u32 {
        let args = node.children();
        let head = match node.head {
            Head::Leaf(_) | Head::Const(_) | Head::Approx(_) | Head::Math(Math::CubeDirection) => {
                None
            }
            head => Some(head),
        };
        let mut operands = [UNKNOWN; 4];
        for (profile, &arg) in operands.iter_mut().zip(args) {
            *profile = if head.is_some() { self.profile(arg) } else { 0 };
        }
        let stored =
            stored && node.math() == Some(Math::Neg) && !self.snapshot.offers(args[0], Math::Mul);
        let twice = args.len() > 1 && args[0] == args[1];
        let key = Key {
            head,
            ty: node.ty,
            precise: node.flags.has(Flags::PRECISE),
            stored,
            twice,
            operands,
        };
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let shape = match head {
            Some(Head::Math(op)) => self.of_arithmetic(op, &key, args.len()),
            _ => self.of_move(node),
        };
        self.shapes.push(shape.finish(node.ty));
        self.known.insert(key, self.shapes.len() as u32 - 1);
        self.shapes.len() as u32 - 1
    }

    fn of_move(&self, node: &Node) -> Shape {
        let mut shape = Shape::default();
        let mut first = 0;
        for (needs, &arg) in shape.needs.iter_mut().zip(node.children()) {
            let lanes = self.snapshot.facts(arg).ty.lanes();
            let users = |lane: usize| match node.head {
                Head::Swizzle(swizzle) => (0..node.ty.lanes())
                    .filter(|&user| swizzle.source(user) == lane)
                    .map(|user| 1u16 << user)
                    .sum(),
                _ => 1 << (first + lane),
            };
            *needs = (0..lanes).map(users).collect();
            first += lanes;
        }
        shape
    }

    fn of_arithmetic(&mut self, op: Math, key: &Key, arity: usize) -> Shape {
        let code = &mut self.code;
        code.clear();
        code.precise = key.precise;
        let mut inputs: SmallVec<[Lanes<Ref>; 4]> = SmallVec::new();
        for (index, &profile) in key.operands[..arity].iter().enumerate() {
            let Profile { ty, variance, computed, constants } = &self.profiles[profile as usize];
            let lane = |lane: usize| match constants.get(lane) {
                Some(&Some(bits)) => code.constant(ty.scalar, bits),
                _ => code.input(ty.scalar, *variance, *computed),
            };
            let lanes = if key.twice && index == 1 {
                inputs[0].clone()
            } else {
                (0..ty.lanes()).map(lane).collect()
            };
            inputs.push(lanes);
        }
        let operand =
            |(lanes, profile): (_, u32)| Operand { ty: self.profiles[profile as usize].ty, lanes };
        let operands: SmallVec<[_; 4]> =
            inputs.iter().map(Lanes::as_slice).zip(key.operands).map(operand).collect();
        let mut results = expand(code, op, key.ty, &operands);
        if key.stored {
            results.iter_mut().for_each(|lane| *lane = code.materialize(*lane));
        }
        let mut users = vec![0u16; code.nodes.len()];
        results.iter().enumerate().for_each(|(lane, result)| users[result.index()] |= 1 << lane);
        let mut shape = Shape::default();
        // Of two equal programs, the one with fewer nodes reads better.
        shape.add_work(PRESENT, 1 + u32::from(matches!(op, Math::Mad | Math::Fma)));
        for (index, cost) in code.price(self.model, &results).into_iter().enumerate().rev() {
            let Some(cost) = cost else { continue };
            code.nodes[index].args().iter().for_each(|arg| users[arg.index()] |= users[index]);
            shape.add_work(users[index].into(), cost.weight as u32);
        }
        for (needs, lanes) in shape.needs.iter_mut().zip(&inputs) {
            *needs = lanes.iter().map(|lane| users[lane.index()]).collect();
        }
        shape
    }
}
