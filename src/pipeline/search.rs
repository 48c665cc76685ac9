//! Runs the searches on one entry point, and decides what is worth writing.

use std::sync::LazyLock;

use super::{Effort, Options};
use crate::egraph::{Budget, Cost, Estimate, Matcher, Scope, Setting, estimate, search};
use crate::ir::cfg::Cfg;
use crate::ir::{FloatMode, Function, Module, Stage, pass};
use crate::rules;

/// How many searches to run, each from the last one's result, and the budget of each.
#[derive(Clone, Copy)]
struct Plan {
    searches: usize,
    budget: Budget,
}

fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

/// The position gets the same search at every effort, so that equal source gives equal arithmetic.
const POSITION: Plan = Plan {
    searches: 3,
    budget: Budget { rounds: 5, growth: 3, spare_nodes: 150, steps_per_option: 100 },
};

impl Effort {
    fn plan(self) -> Plan {
        let (searches, rounds, growth, spare_nodes, steps_per_option) = match self {
            Self::Fast => (1, 4, 2, 60, 30),
            Self::Default => {
                (knob("S", 3), knob("R", 5), knob("G", 3), knob("N", 200), knob("X", 100))
            }
            Self::Max => (8, 8, 10, 3000, 400),
        };
        Plan { searches, budget: Budget { rounds, growth, spare_nodes, steps_per_option } }
    }
}

/// A function that could be written in place of the input.
pub struct Candidate {
    pub function: Function,
    pub estimate: Estimate,
}

/// The input's estimate, and what to write instead: the best first, then what to fall back on.
pub fn candidates(
    module: &mut Module,
    prepared: &Function,
    cfg: &Cfg,
    stage: Stage,
    float: FloatMode,
    options: &Options,
) -> (Estimate, Vec<Candidate>) {
    static MATCHER: LazyLock<Matcher> = LazyLock::new(|| Matcher::new(rules::built_in()));
    let setting =
        Setting { cfg, stage, float, matcher: &MATCHER, model: options.target.cost_model() };
    let before = estimate(module, prepared, setting, Scope::Rest);
    let mut start = Candidate { function: prepared.clone(), estimate: before };
    let mut position_changed = false;
    if pass::isolate_position(module, &mut start.function, cfg) {
        let alone = Candidate {
            estimate: estimate(module, &start.function, setting, Scope::Position),
            function: start.function.clone(),
        };
        if let Some(Candidate { function, .. }) =
            improve(module, &alone, setting, Scope::Position, POSITION, false)
        {
            start =
                Candidate { estimate: estimate(module, &function, setting, Scope::Rest), function };
            position_changed = true;
        }
    }
    let best =
        improve(module, &start, setting, Scope::Rest, options.effort.plan(), options.rewrite_all);
    // The new position is written whatever becomes of the rest.
    let mut candidates: Vec<Candidate> =
        best.into_iter().chain(position_changed.then_some(start)).collect();
    for candidate in &mut candidates {
        pass::number_values(module, &mut candidate.function, cfg);
    }
    (before, candidates)
}

/// The result of the last search that gained. With `always`, the first counts whether it gains or not.
fn improve(
    module: &mut Module,
    start: &Candidate,
    setting: Setting,
    scope: Scope,
    plan: Plan,
    always: bool,
) -> Option<Candidate> {
    let mut best: Option<Candidate> = None;
    for _ in 0..plan.searches {
        let current = best.as_ref().unwrap_or(start);
        if current.estimate.weight < Cost::UNIT && !(always && best.is_none()) {
            break;
        }
        let function = search(module, &current.function, setting, scope, plan.budget);
        let found = Candidate { estimate: estimate(module, &function, setting, scope), function };
        if std::env::var("DBG").is_ok() {
            eprintln!("{scope:?} {:?} -> {:?}", current.estimate, found.estimate);
            if knob("DBG", 0) > 1 {
                eprintln!("{}", crate::ir::text::print_function(module, &found.function));
            }
        }
        let gains = is_gain(current.estimate, found.estimate, setting);
        if gains || always && best.is_none() {
            best = Some(found);
        }
        if !gains {
            break;
        }
    }
    best
}

/// Whether the change is worth making: most of an instruction saved, with no more code and room for
/// as many invocations in flight.
fn is_gain(before: Estimate, after: Estimate, setting: Setting) -> bool {
    let occupancy = |estimate: Estimate| setting.model.occupancy(estimate.registers);
    after.weight + Cost::UNIT * 3 / 4 <= before.weight
        && after.instructions <= before.instructions
        && occupancy(after) >= occupancy(before)
}
