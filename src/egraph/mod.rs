//! Searches for a cheaper function: load its arithmetic into an e-graph, saturate it with rules,
//! extract by a target's cost, and place the result back among the function's effects.

mod apply;
mod bounds;
mod cost;
mod driver;
mod estimate;
mod extract;
mod facts;
mod graph;
mod language;
mod levels;
mod load;
mod matcher;
mod place;
mod saturate;
mod scale;
mod snapshot;

pub use bounds::Bounds;
pub use cost::{Cost, CostModel, Effect, ScalarOperand, ScalarOperation};
pub use estimate::{Estimate, estimate};
pub use facts::Facts;
pub use matcher::Matcher;

use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Flags, FloatMode, Function, Inst, Module, Op, Stage, pass};

/// The arithmetic that a search may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// That which is flagged as the position's. No other arithmetic is loaded or priced.
    Position,
    /// All other. It may reuse the position's values.
    Rest,
}

impl Scope {
    /// The flags that mark its instructions.
    pub fn flags(self) -> Flags {
        if self == Self::Position { Flags::POSITION } else { Flags::NONE }
    }

    /// Whether a search would have anything to work on.
    pub fn has_arithmetic(self, function: &Function) -> bool {
        let mut insts = function.placed().map(|value| &function[value]);
        insts.any(|inst| matches!(inst.op, Op::Math(_)) && self.changes(inst))
    }

    /// The loop depth that weighs a block's code. Which of the position's values a loop changes
    /// depends on what else the shader has loaded, so loops have no say there.
    fn loop_depth(self, cfg: &Cfg, block: BlockId) -> u8 {
        if self == Self::Position { 0 } else { cfg.loop_depth(block) }
    }

    fn sees(self, inst: &Inst) -> bool {
        self == Self::Rest || inst.flags.has(Flags::POSITION)
    }

    fn changes(self, inst: &Inst) -> bool {
        inst.flags.only(Flags::POSITION) == self.flags()
    }
}

/// Limits on one search. They count nodes and steps, so that results never depend on load.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Budget {
    /// The most rounds of matching with the expanding rules.
    pub rounds: usize,
    /// The e-graph may grow to this many times its first size, plus `spare_nodes`.
    pub growth: usize,
    /// Room for small shaders.
    pub spare_nodes: usize,
    /// The extractor's steps for each alternative that it has.
    pub steps_per_option: usize,
}

impl Budget {
    /// Enough for matrix chains and the plainest vector algebra.
    pub const SMALL: Self = Self { rounds: 3, growth: 2, spare_nodes: 60, steps_per_option: 15 };
    /// Where more nodes stop paying for their time.
    pub const USUAL: Self = Self { rounds: 4, growth: 3, spare_nodes: 200, steps_per_option: 40 };
    /// For when time does not matter.
    pub const LARGE: Self = Self { rounds: 7, growth: 8, spare_nodes: 2000, steps_per_option: 200 };
}

/// What stays the same across the searches on one entry point.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The entry point's control flow, which no search changes.
    pub cfg: &'a Cfg,
    /// Its stage.
    pub stage: Stage,
    /// How far float results may change.
    pub float: FloatMode,
    /// The rules.
    pub matcher: &'a Matcher<'a>,
    /// The target's costs.
    pub model: &'a dyn CostModel,
}

/// The result of a search.
pub struct Searched {
    /// An equivalent function that is no dearer by the extractor's count.
    pub function: Function,
    /// Whether the rules had nothing more to add, so that another search would find the same.
    pub saturated: bool,
}

/// Searches once.
pub fn search(
    module: &mut Module,
    function: &Function,
    setting: Setting,
    scope: Scope,
    budget: Budget,
) -> Searched {
    let (mut graph, input) = load::load(module, function, setting, scope);
    let saturated = saturate::saturate(&mut graph, setting, budget);
    let dag = extract::extract(&graph, &input, setting.model, budget);
    let mut function =
        place::place(module, function, setting.cfg, scope, &graph, &dag, &input.strict);
    pass::remove_dead(module, &mut function);
    Searched { function, saturated }
}
