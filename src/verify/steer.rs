//! Routes that force two shaders of the same shape down the same branches, and out of their loops.
//!
//! No rewrite relies on the condition that leads to a block, so equivalent shaders agree on forced
//! routes too. Blocks are matched by their rank in source order.

use super::Subject;
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function};

/// A steered run leaves each loop by its first exit after this many turns.
const TURNS: u32 = 3;

/// For each block's rank, what to do at its end.
pub struct Route(Vec<Choice>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    /// The shader decides, until it has gone round a loop often enough.
    Free,
    /// The same, but for the first visit, which takes this edge.
    First(usize),
    /// Its operand is a constant that picks this edge. The others lead to code that never runs.
    Constant(usize),
}

/// The edges that no route has taken yet.
pub struct Coverage {
    /// For each block's rank, the rank that each edge leads to, and whether it is still to be taken.
    edges: Vec<Vec<(usize, bool)>>,
    /// The route that forces nothing.
    unforced: Vec<Choice>,
}

fn shape(subject: &Subject) -> Vec<Vec<(usize, bool)>> {
    let targets = |&id: &BlockId| {
        let edges = &subject.inlined[id].exit.edges;
        edges.iter().map(|edge| (subject.cfg.rank(edge.to) as usize, edges.len() > 1)).collect()
    };
    subject.cfg.order.iter().map(targets).collect()
}

fn constant_edge(subject: &Subject, rank: usize) -> Option<usize> {
    let exit = &subject.inlined[subject.cfg.order[rank]].exit;
    exit.kind.edge_for(subject.module.constant(subject.inlined[exit.operand?].op)?.lanes[0])
}

/// Whether two shaders' branches test alike, so that forcing them has the same meaning in both.
fn same_tests(a: &Subject, b: &Subject) -> bool {
    let mut blocks = a.cfg.order.iter().zip(&b.cfg.order);
    blocks.all(|(&in_a, &in_b)| a.inlined[in_a].exit.kind == b.inlined[in_b].exit.kind)
}

impl Coverage {
    /// `None` if the two cannot be steered alike.
    pub fn new(before: &Subject, after: &Subject) -> Option<Self> {
        let edges = shape(before);
        if edges != shape(after) || !same_tests(before, after) {
            return None;
        }
        let constant = |rank| constant_edge(before, rank).or_else(|| constant_edge(after, rank));
        let choice = |rank| constant(rank).map_or(Choice::Free, Choice::Constant);
        Some(Self { unforced: (0..edges.len()).map(choice).collect(), edges })
    }

    /// The forward path with the most new edges, if any is left.
    pub fn next_route(&mut self) -> Option<Route> {
        let mut best = vec![(0u32, 0); self.edges.len()];
        for (rank, edges) in self.edges.iter().enumerate().rev() {
            let gain = |&(to, new): &(usize, bool)| {
                u32::from(new) + if to > rank { best[to].0 } else { 0 }
            };
            best[rank] = match self.unforced[rank] {
                Choice::Constant(edge) => (gain(&edges[edge]), edge),
                _ => edges.iter().map(gain).zip(0..).max().unwrap_or_default(),
            };
        }
        if best[0].0 == 0 {
            return None;
        }
        let mut route = self.unforced.clone();
        let mut rank = 0;
        while let Some((to, new)) =
            self.edges[rank].get_mut(best[rank].1).filter(|_| best[rank].0 > 0)
        {
            *new = false;
            if route[rank] == Choice::Free {
                route[rank] = Choice::First(best[rank].1);
            }
            if *to <= rank {
                break;
            }
            rank = *to;
        }
        Some(Route(route))
    }
}

impl Route {
    pub fn follow<'a>(&'a self, function: &'a Function, cfg: &'a Cfg) -> Steering<'a> {
        Steering { route: self, function, cfg, visits: vec![0; self.0.len()] }
    }
}

/// One run's progress along a route.
pub struct Steering<'a> {
    route: &'a Route,
    function: &'a Function,
    cfg: &'a Cfg,
    visits: Vec<u32>,
}

impl Steering<'_> {
    pub fn edge_from(&mut self, block: BlockId) -> Option<usize> {
        let (rank, edges) = (self.cfg.rank(block) as usize, &self.function[block].exit.edges);
        self.visits[rank] += 1;
        match (self.route.0[rank], self.visits[rank]) {
            _ if edges.len() < 2 => None,
            (Choice::First(edge), 1) => Some(edge),
            (Choice::Constant(_), _) | (_, ..=TURNS) => None,
            _ => {
                let merge =
                    self.function[self.cfg.innermost_loop(block)?].structure.as_ref()?.merge;
                // A `break` may take a few blocks of its own on the way out.
                edges.iter().position(|edge| {
                    let next = |&at: &BlockId| match &self.function[at].exit.edges[..] {
                        [only] if self.cfg.rank(only.to) > self.cfg.rank(at) => Some(only.to),
                        _ => None,
                    };
                    std::iter::successors(Some(edge.to), next).take(4).any(|at| at == merge)
                })
            }
        }
    }
}
