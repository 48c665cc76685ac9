//! A flat, read-only copy of the e-graph, in an order that depends on nothing but its history.

use egg::{Id, Language};

use super::facts::Facts;
use super::graph::Graph;
use super::language::{Head, Node};
use crate::ir::Math;

/// The most nodes that the matcher sees in a class and its stand-ins together.
const MAX_VIEW: usize = 12;

/// Tables indexed by class id. Ids that are not canonical have empty entries.
pub struct Snapshot<'a> {
    pub graph: &'a Graph,
    /// Each class's nodes as one run, oldest first, with canonical operands.
    nodes: Vec<Node>,
    node_runs: Vec<(u32, u32)>,
    /// Each class's view as one run of indices into `nodes`.
    views: Vec<u32>,
    view_runs: Vec<(u32, u32)>,
    /// The operations in each class's view, as a set of bits.
    operations: Vec<u128>,
    facts: Vec<Option<&'a Facts>>,
    /// Each entry of `nodes` with its class, oldest first.
    ages: Vec<(Id, u32)>,
    /// The canonical classes.
    pub classes: Vec<Id>,
}

impl<'a> Snapshot<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (egraph, size) = (&graph.egraph, graph.size());
        let mut facts = vec![None; size];
        egraph.classes().for_each(|class| facts[usize::from(class.id)] = Some(&class.data));
        let owners: Vec<Id> = (0..size).map(|id| egraph.find(id.into())).collect();
        let mut node_runs = vec![(0, 0); size];
        owners.iter().for_each(|&owner| node_runs[usize::from(owner)].1 += 1);
        let mut start = 0;
        for run in &mut node_runs {
            (*run, start) = ((start, start), start + run.1);
        }
        let (mut nodes, mut ages) = (egraph.nodes().to_vec(), Vec::with_capacity(size));
        for (node, &owner) in egraph.nodes().iter().zip(&owners) {
            let mut node = node.map_children(|child| owners[usize::from(child)]).ordered();
            if let Head::Approx(class) = &mut node.head {
                *class = owner;
            }
            let (start, end) = &mut node_runs[usize::from(owner)];
            let is_constant =
                facts[usize::from(owner)].is_some_and(|facts| facts.constant.is_some());
            let useless = node.children().contains(&owner)
                || is_constant && !matches!(node.head, Head::Const(_));
            if !useless
                && !nodes[*start as usize..*end as usize]
                    .iter()
                    .rev()
                    .take(MAX_VIEW)
                    .any(|known| *known == node)
            {
                nodes[*end as usize] = node;
                ages.push((owner, *end));
                *end += 1;
            }
        }
        let classes = (0..size).filter(|&id| facts[id].is_some()).map(Id::from).collect();
        let (view_runs, operations) = (vec![(0, 0); size], vec![0; size]);
        let mut snapshot = Self {
            graph,
            nodes,
            node_runs,
            views: Vec::new(),
            view_runs,
            operations,
            facts,
            ages,
            classes,
        };
        snapshot.find_views();
        snapshot
    }

    fn find_views(&mut self) {
        let mut reached = Vec::new();
        for &class in &self.classes {
            let (first, mut next) = (self.views.len(), 0);
            reached.clear();
            reached.push(class);
            while next < reached.len() && self.views.len() < first + MAX_VIEW {
                let (start, end) = self.node_runs[usize::from(reached[next])];
                next += 1;
                for index in start..end.min(start + 4 * MAX_VIEW as u32) {
                    let node = &self.nodes[index as usize];
                    match node.head {
                        Head::Approx(_) => reached
                            .extend(Some(node.children()[0]).filter(|to| !reached.contains(to))),
                        _ if self.views.len() >= first + MAX_VIEW => {}
                        _ => {
                            self.views.push(index);
                            self.operations[usize::from(class)] |=
                                node.math().map_or(0, |op| 1 << op as u32);
                        }
                    }
                }
            }
            self.view_runs[usize::from(class)] = (first as u32, self.views.len() as u32);
        }
    }

    /// One more than the greatest class id.
    pub fn size(&self) -> usize {
        self.facts.len()
    }

    pub fn facts(&self, class: Id) -> &'a Facts {
        self.facts[usize::from(class)].expect("a canonical class")
    }

    /// Every node with its class, oldest first.
    pub fn by_age(&self) -> impl Iterator<Item = (Id, &Node)> {
        self.ages.iter().map(|&(class, index)| (class, &self.nodes[index as usize]))
    }

    /// A class's own nodes.
    pub fn nodes(&self, class: Id) -> &[Node] {
        let (start, end) = self.node_runs[usize::from(class)];
        &self.nodes[start as usize..end as usize]
    }

    /// The nodes of a class and of its nearest stand-ins.
    pub fn view(&self, class: Id) -> impl Iterator<Item = &Node> {
        let (start, end) = self.view_runs[usize::from(class)];
        self.views[start as usize..end as usize].iter().map(|&index| &self.nodes[index as usize])
    }

    /// The operations in a class's view, as a set of bits.
    pub fn operations(&self, class: Id) -> u128 {
        self.operations[usize::from(class)]
    }

    /// Whether a class's view has an operation.
    pub fn offers(&self, class: Id, op: Math) -> bool {
        self.operations(class) >> op as u32 & 1 != 0
    }

    /// Whether a node of a view is the class's own, and so exactly equal to it.
    pub fn owns(&self, class: Id, node: &Node) -> bool {
        self.nodes(class).as_ptr_range().contains(&std::ptr::from_ref(node))
    }
}
