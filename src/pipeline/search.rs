//! Runs the searches on one entry point, and decides what is worth writing.

use std::sync::LazyLock;

use super::{Effort, Options};
use crate::egraph::{Budget, Cost, Estimate, Matcher, Scope, Searched, Setting, estimate, search};
use crate::ir::cfg::Cfg;
use crate::ir::{FloatMode, Function, Module, Stage, pass};
use crate::rules;

/// The position gets the same searches at every effort, so that equal source gives equal arithmetic.
const POSITION_SEARCHES: &[Budget] = &[Budget::USUAL; 2];

/// Rewriting a shader also shifts the driver's own choices a little, either way. A predicted gain
/// under this many thousandths is lost in that.
const LEAST_GAIN: u64 = 15;

/// After a search that saves fewer instructions than this, an equal one seldom finds more.
const PROMISING_GAIN: u64 = 8;

impl Effort {
    /// The searches to run, each from the best program so far.
    fn searches(self) -> &'static [Budget] {
        match self {
            Self::Fast => &[Budget::SMALL],
            Self::Default => &[Budget::USUAL; 2],
            Self::Max => {
                &[Budget::USUAL, Budget::USUAL, Budget::LARGE, Budget::LARGE, Budget::LARGE]
            }
        }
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
            improve(module, &alone, setting, Scope::Position, POSITION_SEARCHES, false)
        {
            start =
                Candidate { estimate: estimate(module, &function, setting, Scope::Rest), function };
            position_changed = true;
        }
    }
    let best = improve(
        module,
        &start,
        setting,
        Scope::Rest,
        options.effort.searches(),
        options.rewrite_all,
    );
    let is_worth_the_risk =
        |best: &Candidate| best.estimate.weight * 1000 <= before.weight * (1000 - LEAST_GAIN);
    let best =
        best.filter(|best| position_changed || options.rewrite_all || is_worth_the_risk(best));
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
    searches: &[Budget],
    always: bool,
) -> Option<Candidate> {
    let mut best: Option<Candidate> = None;
    let mut fruitless = None;
    let relaxed = setting.float == FloatMode::Relaxed;
    let mut packed = relaxed
        .then(|| pass::repack(module, &start.function, setting.cfg, scope.flags()))
        .flatten();
    for &budget in searches {
        let (current, forced) = (best.as_ref().unwrap_or(start), always && best.is_none());
        if fruitless == Some(budget) || !forced && !scope.has_arithmetic(&current.function) {
            continue;
        }
        let Searched { function, saturated } =
            search(module, packed.as_ref().unwrap_or(&current.function), setting, scope, budget);
        let found = Candidate { estimate: estimate(module, &function, setting, scope), function };
        let gains = is_gain(current.estimate, found.estimate, setting, scope);
        // If the packed form gave nothing, the code as it was written still may.
        let was_packed = packed.take().is_some();
        let gains_much =
            found.estimate.weight + PROMISING_GAIN * Cost::UNIT <= current.estimate.weight;
        let is_promising = if gains { gains_much && !saturated } else { was_packed };
        fruitless = (!is_promising).then_some(budget);
        if gains || forced {
            best = Some(found);
        }
    }
    best
}

/// Whether most of an instruction is saved, with no more code and as many invocations in flight.
/// Those two depend on the whole shader, so they have no say in the position.
fn is_gain(before: Estimate, after: Estimate, setting: Setting, scope: Scope) -> bool {
    let occupancy = |estimate: Estimate| setting.model.occupancy(estimate.registers);
    let fits = after.instructions <= before.instructions && occupancy(after) >= occupancy(before);
    after.weight + Cost::UNIT * 3 / 4 <= before.weight && (fits || scope == Scope::Position)
}
