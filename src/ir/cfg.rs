//! Facts about a function's control flow: order, dominance, nesting and control dependence.

use smallvec::SmallVec;

use super::graph::{self, Adjacency, Dominators};
use super::{Block, BlockId, Exit, ExitKind, Function};

/// The control-flow facts of one function. They hold until its edges change.
#[derive(Debug, Clone)]
pub struct Cfg {
    /// Blocks in source order: each construct is one run, followed by its merge block.
    /// Unreachable blocks are here only if a construct names them.
    pub order: Vec<BlockId>,
    /// The dominator tree.
    pub dominators: Dominators,
    rank: Vec<u32>,
    successors: Adjacency,
    construct_depths: Vec<usize>,
    loop_depths: Vec<u8>,
    loops: Vec<Option<BlockId>>,
    breakables: Vec<Option<BlockId>>,
    /// The deepest nesting of constructs.
    pub nesting: usize,
}

impl Cfg {
    /// Analyses a function.
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let successors: Adjacency = (function.blocks.iter())
            .map(|block| block.exit.edges.iter().map(|edge| edge.to.0).collect())
            .collect();
        // What is visited first finishes first, and so comes last.
        let structural: Adjacency = (function.blocks.iter().zip(&successors))
            .map(|(block, targets)| {
                let ends = block.structure.iter().flat_map(|s| [Some(s.merge), s.continuing]);
                ends.flatten().map(|end| end.0).chain(targets.iter().rev().copied()).collect()
            })
            .collect();
        let order = graph::postorder(count, [0], |block| &structural[block as usize]);
        let mut cfg = Self {
            order: order.into_iter().rev().map(BlockId).collect(),
            dominators: Dominators::new(&successors, 0),
            rank: vec![graph::NO_NODE; count],
            successors,
            construct_depths: vec![0; count],
            loop_depths: vec![0; count],
            loops: vec![None; count],
            breakables: vec![None; count],
            nesting: 0,
        };
        (0..).zip(&cfg.order).for_each(|(rank, block)| cfg.rank[block.index()] = rank);
        cfg.find_nesting(function);
        cfg
    }

    fn find_nesting(&mut self, function: &Function) {
        let mut open: Vec<(BlockId, BlockId)> = Vec::new();
        for &block in &self.order {
            let at = block.index();
            while open.pop_if(|(_, merge)| self.rank[merge.index()] <= self.rank[at]).is_some() {}
            self.construct_depths[at] = open.len();
            if let Some(&(header, _)) = open.last() {
                self.loop_depths[at] = self.loop_depths[header.index()];
                self.loops[at] = self.loops[header.index()];
                let breakable = self.loops[at] == Some(header)
                    || matches!(function[header].exit.kind, ExitKind::Switch(_));
                self.breakables[at] =
                    if breakable { Some(header) } else { self.breakables[header.index()] };
            }
            if let Some(structure) = &function[block].structure {
                open.push((block, structure.merge));
                self.nesting = self.nesting.max(open.len());
                if structure.continuing.is_some() {
                    self.loop_depths[at] = self.loop_depths[at].saturating_add(1);
                    self.loops[at] = Some(block);
                }
            }
        }
    }

    /// A block's place in [`Self::order`].
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    /// Whether a block can run.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.dominators.reaches(block.0)
    }

    /// The blocks that can run, in order.
    pub fn reachable(&self) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        self.order.iter().copied().filter(|&block| self.is_reachable(block))
    }

    /// Whether `dominator` is `block`, or always runs before it.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.dominators.dominates(dominator.0, block.0)
    }

    /// The immediate dominator of a reachable block; the entry's is itself.
    pub fn parent(&self, block: BlockId) -> BlockId {
        BlockId(self.dominators.parent[block.index()])
    }

    /// The last block that dominates two reachable blocks.
    pub fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        let (mut first, last) = if self.rank(a) < self.rank(b) { (a, b) } else { (b, a) };
        while !self.dominates(first, last) {
            first = self.parent(first);
        }
        first
    }

    /// How many selections and loops are strictly around a block.
    pub fn construct_depth(&self, block: BlockId) -> usize {
        self.construct_depths[block.index()]
    }

    /// How many loops a block is in. A header is in its own.
    pub fn loop_depth(&self, block: BlockId) -> u8 {
        self.loop_depths[block.index()]
    }

    /// The header of the innermost loop that a block is in.
    pub fn innermost_loop(&self, block: BlockId) -> Option<BlockId> {
        self.loops[block.index()]
    }

    /// The header of the innermost loop or switch strictly around a block.
    pub fn breakable(&self, block: BlockId) -> Option<BlockId> {
        self.breakables[block.index()]
    }

    /// For each block, the blocks whose branches directly decide whether it runs.
    pub fn deciders(&self) -> Adjacency {
        let mut backwards = graph::reversed(&self.successors);
        let ends = self.reachable().filter(|block| self.successors[block.index()].is_empty());
        backwards.push(ends.map(|block| block.0).collect::<SmallVec<_>>());
        Dominators::new(&backwards, self.successors.len() as u32).frontiers()
    }
}

/// Empties the blocks that cannot run. A loop's continue target keeps its back edge, as it must.
pub fn clear_unreachable(function: &mut Function) {
    let cfg = Cfg::new(function);
    for id in function.block_ids().filter(|&id| !cfg.is_reachable(id)) {
        function[id] = Block::default();
    }
    for header in cfg.reachable() {
        let continuing = function[header].structure.as_ref().and_then(|s| s.continuing);
        if let Some(continuing) = continuing.filter(|&block| !cfg.is_reachable(block)) {
            function[continuing].exit = Exit::jump(header, function.undefined_args(header));
        }
    }
}
