//! Chooses one node for each class that is needed, by the cost of the whole DAG, lane by lane.
//!
//! The choice starts as the input and changes only for the cheaper, so it is never dearer.

mod improve;
mod problem;
mod selection;
mod shape;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Budget;
use super::cost::CostModel;
use super::graph::Graph;
use super::language::Head;
use super::load::Input;
use super::snapshot::Snapshot;
use crate::ir::{Flags, Math, Numeric, Swizzle, Value, graph};
use problem::{Problem, Recipe};
use selection::Selection;

/// A node of the chosen program. Its operands are earlier nodes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Chosen {
    pub head: Head,
    pub ty: Numeric,
    pub flags: Flags,
    pub args: SmallVec<[u32; 4]>,
}

/// The chosen program, each expression once.
#[derive(Default)]
pub struct Dag {
    pub nodes: Vec<Chosen>,
    /// For each value of the function, the node that now computes it, if one does.
    pub values: FxHashMap<Value, u32>,
    known: FxHashMap<Chosen, u32>,
}

pub fn extract(graph: &Graph, input: &Input, model: &dyn CostModel, budget: Budget) -> Dag {
    let snapshot = Snapshot::new(graph);
    let problem = Problem::new(&snapshot, input, model);
    let mut selection = Selection::new(&problem);
    improve::improve(&mut selection, budget.steps_per_option * problem.options.len());
    let mut dag = Dag::default();
    let mut nodes = vec![u32::MAX; problem.vertices.len()];
    for vertex in graph::postorder(nodes.len(), problem.roots.iter().copied(), |vertex| {
        selection.option(vertex).children()
    }) {
        let option = selection.option(vertex);
        let args: SmallVec<[u32; 4]> =
            option.children().iter().map(|&child| nodes[child as usize]).collect();
        nodes[vertex as usize] = match option.recipe {
            Recipe::Same => args[0],
            Recipe::Node(node) => dag.spell(node.head, node.ty, node.flags, &args),
            Recipe::Fused { sum, product, negated } => {
                let mut term = dag.spell(Head::Math(Math::Mul), product, sum.flags, &args[..2]);
                if negated {
                    term = dag.add(Head::Math(Math::Neg), product, sum.flags, &[term]);
                }
                dag.spell(sum.head, sum.ty, sum.flags, &[term, args[2]])
            }
        };
    }
    for (value, class) in input
        .classes
        .iter()
        .enumerate()
        .filter_map(|(value, class)| Some((Value::at(value), (*class)?)))
    {
        let mut computed =
            problem.vertex_of_input(graph.egraph.find(class)).map(|vertex| nodes[vertex as usize]);
        dag.values.extend(computed.find(|&node| node != u32::MAX).map(|node| (value, node)));
    }
    dag.values.extend(
        input
            .roots
            .iter()
            .zip(&problem.roots)
            .map(|(&value, &vertex)| (value, nodes[vertex as usize])),
    );
    dag
}

impl Dag {
    fn add(&mut self, head: Head, ty: Numeric, flags: Flags, args: &[u32]) -> u32 {
        *self.known.entry(Chosen { head, ty, flags, args: args.into() }).or_insert_with_key(
            |node| {
                self.nodes.push(node.clone());
                self.nodes.len() as u32 - 1
            },
        )
    }

    /// The operand of a node that is `op`.
    fn inside(&self, node: u32, op: Math, flags: Flags) -> Option<u32> {
        let node = &self.nodes[node as usize];
        (node.head == Head::Math(op) && node.flags == flags).then(|| node.args[0])
    }

    /// Adds a node in the form that a person would write: differences and transposes come back.
    fn spell(&mut self, head: Head, ty: Numeric, flags: Flags, args: &[u32]) -> u32 {
        match head {
            Head::Math(Math::Add) => {
                let difference = [1, 0].into_iter().find_map(|side| {
                    Some([args[1 - side], self.inside(args[side], Math::Neg, flags)?])
                });
                match difference {
                    Some(operands) => self.add(Head::Math(Math::Sub), ty, flags, &operands),
                    None => {
                        self.add(head, ty, flags, &[args[0].min(args[1]), args[0].max(args[1])])
                    }
                }
            }
            Head::Math(Math::Mul) => {
                self.add(head, ty, flags, &[args[0].min(args[1]), args[0].max(args[1])])
            }
            Head::Swizzle(swizzle) if ty.is_matrix() => {
                let source = self.nodes[args[0] as usize].ty;
                let (rows, columns, height) =
                    (usize::from(ty.rows), usize::from(ty.columns), usize::from(source.rows));
                if !source.is_matrix() || swizzle.source(0) / height == swizzle.source(1) / height {
                    return self.add(head, ty, flags, args);
                }
                let upright = Numeric::matrix(ty.scalar, columns, rows);
                let lanes = Swizzle::new(
                    (0..ty.lanes())
                        .map(|lane| swizzle.source(lane % columns * rows + lane / columns)),
                );
                let whole = upright == source && lanes == Swizzle::new(0..ty.lanes());
                let operand = if whole {
                    args[0]
                } else {
                    self.add(Head::Swizzle(lanes), upright, flags, args)
                };
                self.add(Head::Math(Math::Transpose), ty, flags, &[operand])
            }
            _ => self.add(head, ty, flags, args),
        }
    }
}
