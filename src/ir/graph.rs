//! Algorithms on directed graphs whose nodes are numbered from 0. None of them recurses.

use smallvec::SmallVec;

/// For each node, the nodes that it leads to.
pub type Adjacency = Vec<SmallVec<[u32; 4]>>;

/// Marks a node that has no answer, such as the dominator of an unreachable one.
pub const NO_NODE: u32 = u32::MAX;

/// The same graph with each edge turned round.
pub fn reversed(successors: &Adjacency) -> Adjacency {
    let mut predecessors = vec![SmallVec::new(); successors.len()];
    for (node, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target as usize].push(node as u32));
    }
    predecessors
}

/// The nodes that `roots` reach, each after those it leads to, except along cycles.
pub fn postorder<'a>(
    nodes: usize,
    roots: impl IntoIterator<Item = u32>,
    successors: impl Fn(u32) -> &'a [u32],
) -> Vec<u32> {
    let mut seen = vec![false; nodes];
    let mut order = Vec::with_capacity(nodes);
    let mut stack = Vec::new();
    for root in roots {
        if !std::mem::replace(&mut seen[root as usize], true) {
            stack.push((root, successors(root).iter()));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut seen[next as usize], true)) {
                Some(&next) => stack.push((next, successors(next).iter())),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// For each node, a number that it shares with exactly those it lies on a cycle with (Kosaraju).
pub fn components(successors: &Adjacency) -> Vec<u32> {
    let nodes = successors.len();
    let order = postorder(nodes, 0..nodes as u32, |node| &successors[node as usize]);
    let predecessors = reversed(successors);
    let mut component = vec![NO_NODE; nodes];
    let mut stack = Vec::new();
    for &root in order.iter().rev() {
        stack.push(root);
        while let Some(node) = stack.pop() {
            if component[node as usize] == NO_NODE {
                component[node as usize] = root;
                stack.extend(&predecessors[node as usize]);
            }
        }
    }
    component
}

/// The dominator tree of the nodes that a root reaches.
#[derive(Debug, Clone)]
pub struct Dominators {
    /// Each node's immediate dominator; the root's is itself.
    pub parent: Vec<u32>,
    /// The reachable nodes, each subtree as one run that starts with its root.
    pub preorder: Vec<u32>,
    /// The run of `preorder` that each node's subtree takes.
    spans: Vec<(u32, u32)>,
    predecessors: Adjacency,
}

impl Dominators {
    /// Finds the tree by Cooper, Harvey and Kennedy's iteration.
    pub fn new(successors: &Adjacency, root: u32) -> Self {
        let nodes = successors.len();
        let order = postorder(nodes, [root], |node| &successors[node as usize]);
        let mut rank = vec![0; nodes];
        order.iter().enumerate().for_each(|(index, &node)| rank[node as usize] = index);
        let predecessors = reversed(successors);
        let mut parent = vec![NO_NODE; nodes];
        parent[root as usize] = root;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in order.iter().rev().skip(1) {
                let known = predecessors[node as usize].iter().copied();
                let common =
                    known.filter(|&p| parent[p as usize] != NO_NODE).reduce(|mut a, mut b| {
                        while a != b {
                            let lower =
                                if rank[a as usize] < rank[b as usize] { &mut a } else { &mut b };
                            *lower = parent[*lower as usize];
                        }
                        a
                    });
                let common = common.unwrap_or(NO_NODE);
                changed |= std::mem::replace(&mut parent[node as usize], common) != common;
            }
        }
        let mut children: Adjacency = vec![SmallVec::new(); nodes];
        let mut sizes = vec![1; nodes];
        for &node in &order[..order.len() - 1] {
            children[parent[node as usize] as usize].push(node);
            sizes[parent[node as usize] as usize] += sizes[node as usize];
        }
        let mut preorder = postorder(nodes, [root], |node| &children[node as usize]);
        preorder.reverse();
        let mut spans = vec![(NO_NODE, 0); nodes];
        for (start, &node) in (0..).zip(&preorder) {
            spans[node as usize] = (start, start + sizes[node as usize]);
        }
        Self { parent, preorder, spans, predecessors }
    }

    /// Whether the root reaches a node.
    pub fn reaches(&self, node: u32) -> bool {
        self.parent[node as usize] != NO_NODE
    }

    /// The run of [`Self::preorder`] that a node dominates.
    pub fn subtree(&self, node: u32) -> std::ops::Range<u32> {
        let (start, end) = self.spans[node as usize];
        start..end
    }

    /// Whether every path to `node` passes `dominator`. A reachable node dominates itself.
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        self.subtree(dominator).contains(&self.spans[node as usize].0)
    }

    /// For each node, the joins where its dominance ends.
    pub fn frontiers(&self) -> Adjacency {
        let mut frontiers: Adjacency = vec![SmallVec::new(); self.parent.len()];
        for &join in &self.preorder {
            for &predecessor in &self.predecessors[join as usize] {
                let mut node = predecessor;
                while self.reaches(node)
                    && node != self.parent[join as usize]
                    && frontiers[node as usize].last() != Some(&join)
                {
                    frontiers[node as usize].push(join);
                    node = self.parent[node as usize];
                }
            }
        }
        frontiers
    }
}
