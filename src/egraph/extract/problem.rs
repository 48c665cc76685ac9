//! The e-graph as a covering problem: vertices, each with options that cost and need others.

use egg::{Id, Language};
use smallvec::SmallVec;

use super::shape::{Mask, Shape, Shapes, all_lanes};
use crate::egraph::cost::{CostModel, frequency};
use crate::egraph::language::{Head, Node};
use crate::egraph::load::Input;
use crate::egraph::snapshot::Snapshot;
use crate::ir::{Flags, Math, Numeric, graph};

/// The most products that one operand of a sum offers for fusing.
const MAX_FUSIONS: usize = 6;
const NONE: u32 = u32::MAX;

/// How an option is written.
#[derive(Debug, Clone, Copy)]
pub enum Recipe {
    /// As its only child.
    Same,
    /// As this node, on its children.
    Node(Node),
    /// As the product of its first two children, perhaps negated, plus the third.
    Fused { sum: Node, product: Numeric, negated: bool },
}

#[derive(Debug, Clone)]
pub struct Alternative {
    pub recipe: Recipe,
    pub shape: u32,
    /// Whether this is how the input computes the vertex.
    pub is_input: bool,
    children: SmallVec<[u32; 4]>,
}

impl Alternative {
    pub fn children(&self) -> &[u32] {
        &self.children
    }
}

/// A class, as one kind of use needs it.
#[derive(Debug, Clone, Copy)]
struct Use {
    class: Id,
    /// No stand-in will do, here or below.
    strict: bool,
    /// The value leaves the arithmetic, so a negation is not free.
    stored: bool,
}

impl Use {
    fn key(self) -> usize {
        usize::from(self.class) * 4 + usize::from(self.strict) * 2 + usize::from(self.stored)
    }
}

pub struct Vertex {
    /// Its run of the options. The first is the input's, and those alone form no cycle.
    pub options: std::ops::Range<u32>,
    pub frequency: i64,
    pub lanes: Mask,
}

pub struct Problem {
    pub vertices: Vec<Vertex>,
    pub options: Vec<Alternative>,
    pub shapes: Vec<Shape>,
    /// The vertex of each of the input's roots.
    pub roots: Vec<u32>,
    /// For each vertex, those with an option that needs it.
    pub parents: graph::Adjacency,
    /// Equal for vertices that some choice could put on one cycle.
    pub components: Vec<u32>,
    ids: Vec<u32>,
}

struct Builder<'a> {
    snapshot: &'a Snapshot<'a>,
    model: &'a dyn CostModel,
    shapes: Shapes<'a>,
    /// For each class, how early it can be had exactly, and the oldest node that gives it so.
    earliest: Vec<(u32, Option<&'a Node>)>,
    uses: Vec<Use>,
    ids: Vec<u32>,
    options: Vec<Alternative>,
}

impl Problem {
    pub fn new(snapshot: &Snapshot, input: &Input, model: &dyn CostModel) -> Self {
        let class_of = |value: &crate::ir::Value| {
            input.classes[value.index()].map(|class| snapshot.graph.egraph.find(class))
        };
        let mut frozen = vec![false; snapshot.size()];
        input
            .frozen
            .iter()
            .filter_map(class_of)
            .for_each(|class| frozen[usize::from(class)] = true);
        let mut builder = Builder {
            snapshot,
            model,
            shapes: Shapes::new(snapshot, model),
            earliest: earliest(snapshot, input),
            uses: Vec::new(),
            ids: vec![NONE; snapshot.size() * 4],
            options: Vec::new(),
        };
        let roots: Vec<u32> = input
            .roots
            .iter()
            .filter_map(class_of)
            .map(|class| builder.vertex(class, false, true))
            .collect();
        let (mut vertices, mut children) = (Vec::new(), graph::Adjacency::new());
        while let Some(&wanted) = builder.uses.get(vertices.len()) {
            let start = builder.options.len();
            builder.add_options(wanted, frozen[usize::from(wanted.class)]);
            let mut needed: SmallVec<[u32; 4]> = builder.options[start..]
                .iter()
                .flat_map(|option| option.children.iter().copied())
                .collect();
            needed.sort_unstable();
            needed.dedup();
            children.push(needed);
            vertices.push(Vertex {
                options: start as u32..builder.options.len() as u32,
                frequency: 0,
                lanes: all_lanes(snapshot.facts(wanted.class).ty),
            });
        }
        // A value runs as often as its operands change, but no more often than it is used.
        let frequency_at = |time: u32| frequency(input.loop_depths[time as usize]) as i64;
        let root_uses = input.roots.iter().map(|root| frequency_at(input.times[root.index()]));
        let mut pending: Vec<(u32, i64)> = roots.iter().copied().zip(root_uses).collect();
        while let Some((vertex, uses)) = pending.pop() {
            let index = vertex as usize;
            let runs = uses.min(frequency_at(builder.time(builder.uses[index].class)));
            if runs > vertices[index].frequency {
                vertices[index].frequency = runs;
                pending.extend(children[index].iter().map(|&child| (child, runs)));
            }
        }
        let Builder { options, shapes, ids, .. } = builder;
        let (parents, components) = (graph::reversed(&children), graph::components(&children));
        Self { vertices, options, shapes: shapes.shapes, roots, parents, components, ids }
    }

    /// The vertices that stand for a class.
    pub fn vertex_of_input(&self, class: Id) -> impl Iterator<Item = u32> {
        self.ids[usize::from(class) * 4..][..4].iter().copied().filter(|&id| id != NONE)
    }
}

/// A class may hold expressions whose leaves are defined after some of its uses, as `(x + y) - y` is
/// `x`. Only nodes that are ready as early as the class's earliest can serve all uses.
fn earliest<'a>(snapshot: &'a Snapshot, input: &Input) -> Vec<(u32, Option<&'a Node>)> {
    let mut earliest = vec![(NONE, None); snapshot.size()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (class, node) in snapshot.by_age() {
            let time = match node.head {
                Head::Approx(_) => continue,
                Head::Leaf(value) => input.times[value.index()],
                _ => node
                    .children()
                    .iter()
                    .map(|&child| earliest[usize::from(child)].0)
                    .max()
                    .unwrap_or(0),
            };
            if time < earliest[usize::from(class)].0 {
                earliest[usize::from(class)] = (time, Some(node));
                changed = true;
            }
        }
    }
    earliest
}

impl<'a> Builder<'a> {
    fn time(&self, class: Id) -> u32 {
        self.earliest[usize::from(class)].0
    }

    fn input_node(&self, class: Id) -> &'a Node {
        self.earliest[usize::from(class)].1.expect("every class has an exact node")
    }

    fn vertex(&mut self, class: Id, strict: bool, stored: bool) -> u32 {
        let passes_on = matches!(
            self.input_node(class).head,
            Head::Math(Math::Neg) | Head::Swizzle(_) | Head::Construct
        );
        let facts = self.snapshot.facts(class);
        let is_leaf = self.input_node(class).children().is_empty();
        let wanted = Use {
            class,
            strict: (strict || facts.strict) && !is_leaf,
            stored: stored && passes_on && facts.ty.scalar.is_float(),
        };
        if self.ids[wanted.key()] == NONE {
            self.ids[wanted.key()] = self.uses.len() as u32;
            self.uses.push(wanted);
        }
        self.ids[wanted.key()]
    }

    fn add_options(&mut self, wanted: Use, frozen: bool) {
        let first = self.input_node(wanted.class);
        let fixed = frozen || first.children().is_empty();
        let others =
            self.snapshot.nodes(wanted.class).iter().filter(|&node| !fixed && node != first);
        for node in [first].into_iter().chain(others) {
            let recipe = match node.head {
                Head::Approx(_) if wanted.strict => continue,
                Head::Approx(_) => Recipe::Same,
                _ => Recipe::Node(*node),
            };
            self.add(wanted, recipe, node, node == first);
            if node.math() == Some(Math::Add)
                && !fixed
                && !node.flags.has(Flags::PRECISE)
                && self.model.fuses(node.ty.scalar)
            {
                (0..2).for_each(|side| self.add_fusions(wanted, node, side, node == first));
            }
        }
    }

    fn add(&mut self, wanted: Use, recipe: Recipe, node: &Node, is_input: bool) {
        if node.children().iter().all(|&child| self.time(child) <= self.time(wanted.class)) {
            let stored = wanted.stored && node.math().is_none();
            let children = node
                .children()
                .iter()
                .map(|&child| self.vertex(child, wanted.strict, stored))
                .collect();
            let shape = self.shapes.of(node, wanted.stored);
            self.options.push(Alternative { recipe, shape, is_input, children });
        }
    }

    /// The nodes with an operation that a use of `class` may take in its place.
    fn forms(
        &self,
        class: Id,
        strict: bool,
        op: Math,
        flags: Flags,
    ) -> impl Iterator<Item = &'a Node> + use<'a> {
        let snapshot = self.snapshot;
        let strict = strict || snapshot.facts(class).strict;
        let candidates =
            snapshot.view(class).take(if snapshot.offers(class, op) { usize::MAX } else { 0 });
        candidates.filter(move |node| {
            node.head == Head::Math(op)
                && node.flags == flags
                && (!strict || snapshot.owns(class, node))
        })
    }

    fn add_fusions(&mut self, wanted: Use, sum: &Node, side: usize, sum_is_input: bool) {
        let (term, addend) = (sum.children()[side], sum.children()[1 - side]);
        let negations = self
            .forms(term, wanted.strict, Math::Neg, sum.flags)
            .map(|negation| (negation.children()[0], true));
        let terms: SmallVec<[(Id, bool); 2]> =
            [(term, false)].into_iter().chain(negations.take(1)).collect();
        for (class, negated) in terms {
            for product in self.forms(class, wanted.strict, Math::Mul, sum.flags).take(MAX_FUSIONS)
            {
                let &[a, b] = product.children() else { continue };
                let recipe = Recipe::Fused { sum: *sum, product: product.ty, negated };
                let mad = Node::new(Head::Math(Math::Mad), sum.ty, sum.flags, &[a, b, addend]);
                self.add(wanted, recipe, &mad, sum_is_input && product == self.input_node(class));
            }
        }
    }
}
