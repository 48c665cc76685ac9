//! Decides whether two shaders compute the same, by running both on the interpreter.
//!
//! Both first run as they were written, on several styles of input. If their control flow has the
//! same shape, further runs are steered down every branch. In relaxed mode a difference counts only
//! if rounding noise in the first shader cannot explain it.

mod inputs;
mod noise;
mod reach;
mod steer;

use std::fmt;

use crate::ir::cfg::Cfg;
use crate::ir::interpret::{End, Observation, Place, Program, Run};
use crate::ir::{FloatMode, Function, Module, Stage};
use inputs::{Environment, Inputs};
use noise::Noise;
use steer::{Coverage, Route};

/// How many of a failing run's inputs are shown.
const INPUTS_SHOWN: usize = 64;
/// The instructions that any run may take, beyond a few passes over the shader.
const SHORT_RUN: u64 = 20_000;

/// An entry point to be compared.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its module.
    pub module: &'a Module,
    /// Its stage.
    pub stage: Stage,
    /// Its function, as written.
    pub written: &'a Function,
    /// The same with its calls inlined.
    pub inlined: &'a Function,
    /// The control flow of `inlined`.
    pub cfg: &'a Cfg,
}

/// How hard to look.
#[derive(Debug, Clone, Copy)]
pub struct Thoroughness {
    /// Runs on inputs alone.
    pub free_runs: u64,
    /// The most runs that are steered to branches not yet taken.
    pub steered_runs: u64,
    /// The most runs in search of inputs that reach what a steered run found.
    pub reaching_runs: u64,
    /// The instructions that the runs on each style of input may take in all. Once they are used
    /// up, and in steered runs, only short loops finish.
    pub steps_per_style: u64,
}

impl Thoroughness {
    /// For the check of each result before it is written.
    pub const QUICK: Self =
        Self { free_runs: inputs::STYLES, steered_runs: 24, reaching_runs: 0, steps_per_style: 0 };
    /// For `eggshade verify`.
    pub const FULL: Self = Self {
        free_runs: 16 * inputs::STYLES,
        steered_runs: 256,
        reaching_runs: 4000,
        steps_per_style: 2_000_000,
    };
}

/// Evidence that two shaders differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// The first effect that differs, in the first shader.
    pub before: String,
    /// The same in the second.
    pub after: String,
    /// The inputs that the run read, as `name[lane] = value`.
    pub inputs: Vec<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} became {}", self.before, self.after)
    }
}

/// The outcome of a comparison.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// No run showed a difference, and at least one finished.
    Same,
    /// A run showed a difference.
    Differs(Difference),
    /// A run differed when its branches were forced, and no inputs were found that take them. That
    /// is an error unless the second shader changed its branches or relies on their conditions.
    Suspect(Difference),
    /// No run finished.
    Unverified,
}

/// One set of inputs, and the branches that are forced.
#[derive(Clone)]
struct Trial<'a> {
    inputs: Inputs<'a>,
    route: Option<&'a Route>,
    steps: u64,
}

impl Trial<'_> {
    fn environment<'a>(&'a self, subject: &Subject<'a>) -> Environment<'a> {
        let steering = self.route.map(|route| route.follow(subject.inlined, subject.cfg));
        Environment { inputs: self.inputs, steering, noise: None, log: None }
    }

    fn run(&self, program: &Program, subject: &Subject, noise: Option<Noise>) -> Run {
        program.run(&mut Environment { noise, ..self.environment(subject) }, self.steps)
    }

    /// The run, and the inputs that it read and edges that were forced.
    fn run_logged(&self, program: &Program, subject: &Subject) -> (Run, Vec<Observation>) {
        let mut log = Vec::new();
        let mut environment = Environment { log: Some(&mut log), ..self.environment(subject) };
        (program.run(&mut environment, self.steps), log)
    }
}

/// Compares two entry points.
pub fn compare(
    before: Subject,
    after: Subject,
    float: FloatMode,
    thoroughness: Thoroughness,
) -> Verdict {
    let dictionary = inputs::dictionary(before.module, before.inlined);
    let steps = SHORT_RUN + 4 * before.inlined.insts.len() as u64;
    let trial = |number, route| Trial { inputs: Inputs::new(number, &dictionary), route, steps };
    let mut finished = false;
    let written = [before, after].map(|side| Program::new(side.module, side.written, side.stage));
    let mut exhausted = 0;
    // A style that makes a loop long does so in each of its runs, so they share one budget.
    let mut budgets = [thoroughness.steps_per_style; inputs::STYLES as usize];
    for number in 0..thoroughness.free_runs {
        let budget = &mut budgets[(number % inputs::STYLES) as usize];
        let trial = Trial { steps: steps + *budget, ..trial(number, None) };
        let run = match attempt([before, after], &written, &trial, float) {
            Ok(run) => run,
            Err(difference) => return Verdict::Differs(difference),
        };
        *budget = budget.saturating_sub(run.steps);
        finished |= run.end == End::Finished;
        exhausted += u64::from(run.end != End::Finished);
        if exhausted * 3 > thoroughness.free_runs {
            break;
        }
    }
    if let Some(mut coverage) = Coverage::new(&before, &after) {
        let inlined =
            [before, after].map(|side| Program::new(side.module, side.inlined, side.stage));
        for number in 0..thoroughness.steered_runs {
            let Some(route) = coverage.next_route() else { break };
            let trial =
                Trial { route: Some(&route), ..trial(inputs::ordinary_trial(number), None) };
            match attempt([before, after], &inlined, &trial, float) {
                Ok(run) => finished |= run.end == End::Finished,
                Err(forced) => {
                    let unforced = |inputs: Inputs| {
                        let trial = Trial { inputs, route: None, steps };
                        attempt([before, after], &written, &trial, float).err()
                    };
                    let start = Trial {
                        inputs: Inputs::new(inputs::SPECIALIZED_TRIAL, &dictionary),
                        ..trial
                    };
                    let runs = thoroughness.reaching_runs;
                    let real = reach::explore(&before, &inlined[0], &start, runs, unforced);
                    return real.map_or(Verdict::Suspect(forced), Verdict::Differs);
                }
            }
        }
    }
    if finished { Verdict::Same } else { Verdict::Unverified }
}

/// The first shader's run, unless the second's differs.
fn attempt(
    [before, after]: [Subject; 2],
    programs: &[Program; 2],
    trial: &Trial,
    float: FloatMode,
) -> Result<Run, Difference> {
    let expected = trial.run(&programs[0], &before, None);
    if expected.end != End::Finished {
        return Ok(expected);
    }
    // An equivalent shader may take more steps, but not without bound.
    let steps = (SHORT_RUN + expected.steps) * 16 + 4 * after.inlined.insts.len() as u64;
    let mut actual = Trial { steps, ..trial.clone() }.run(&programs[1], &after, None);
    if actual.trace.len() < expected.trace.len() {
        noise::restore_undefined(&before, trial, &expected, &mut actual);
    }
    let mut suspects = mismatches(&expected, &actual, float);
    if !suspects.is_empty() {
        noise::excuse(&before, trial, float, &mut suspects);
    }
    let Some(&Mismatch { index, .. }) = suspects.first() else { return Ok(expected) };
    let (_, log) = trial.run_logged(&programs[0], &before);
    let mut seen = rustc_hash::FxHashSet::default();
    let inputs = (log
        .iter()
        .filter(|input| input.place != Place::Branch && seen.insert(input.place)))
    .filter_map(|input| {
        Some(format!("{} = {}", input.place.name(before.module)?, input.ty.show(input.bits)))
    })
    .take(INPUTS_SHOWN);
    Err(Difference {
        before: describe(&expected, index, before.module),
        after: describe(&actual, index, after.module),
        inputs: inputs.collect(),
    })
}

fn describe(run: &Run, index: usize, module: &Module) -> String {
    match (run.trace.get(index), run.end) {
        (Some(&Observation { place, ty, bits }), _) => {
            format!("{} = {}", place.name(module).unwrap_or_else(|| "memory".into()), ty.show(bits))
        }
        (None, End::Finished) => "the end of the shader".into(),
        (None, End::OutOfSteps) => "a loop that does not end".into(),
        (None, End::Unreachable) => "unreachable code".into(),
    }
}

/// A place where two traces disagree.
#[derive(Clone, Copy)]
struct Mismatch {
    index: usize,
    /// How far apart two floats are. Infinite for any other disagreement.
    distance: f64,
}

/// Where two traces stop describing the same effects.
fn divergence(a: &Run, b: &Run) -> Option<usize> {
    let alike = |(a, b): &(&Observation, &Observation)| {
        a.place == b.place && a.ty.bits == b.ty.bits && a.ty.is_float() == b.ty.is_float()
    };
    let shared = a.trace.iter().zip(&b.trace).take_while(alike).count();
    (shared < a.trace.len().max(b.trace.len()) || a.end != b.end).then_some(shared)
}

fn distance(a: &Observation, b: &Observation) -> f64 {
    let (x, y) = (a.ty.decode(a.bits), b.ty.decode(b.bits));
    match () {
        _ if a.bits == b.bits || x.is_nan() && y.is_nan() => 0.0,
        _ if a.ty.is_float() && x.is_finite() && y.is_finite() => (x - y).abs(),
        _ => f64::INFINITY,
    }
}

fn mismatches(expected: &Run, actual: &Run, float: FloatMode) -> Vec<Mismatch> {
    let divergence = divergence(expected, actual);
    let pairs = expected.trace.iter().zip(&actual.trace).take(divergence.unwrap_or(usize::MAX));
    let differing =
        pairs.enumerate().filter(|(_, (a, b))| a.bits != b.bits).filter_map(|(index, (a, b))| {
            let (size, distance) = (a.ty.decode(a.bits).abs(), distance(a, b));
            let agrees = a.ty.is_float()
                && match float {
                    FloatMode::Strict => size.is_nan() && distance == 0.0,
                    FloatMode::Relaxed => {
                        size.is_finite() && distance <= noise::tolerance(a.ty, size)
                            || distance == 0.0
                    }
                };
            (!agrees).then_some(Mismatch { index, distance })
        });
    differing.chain(divergence.map(|index| Mismatch { index, distance: f64::INFINITY })).collect()
}
