//! Looks for inputs that take a forced route by themselves.
//!
//! A difference on a forced route proves nothing if the second shader swapped a branch's arms, or
//! relies on the condition that guards some code. One on real inputs does.

use super::inputs::Inputs;
use super::{Subject, Trial};
use crate::ir::interpret::{Observation, Place, Program};
use crate::ir::mix;

/// How many inputs a step may change at once.
const MAX_CHANGES: u64 = 3;

/// What a run on a route depends on, and for each forced branch whether the shader disagreed.
fn probe(subject: &Subject, program: &Program, trial: &Trial) -> (Vec<Observation>, Vec<bool>) {
    let (run, log) = trial.run_logged(program, subject);
    let (forced, read): (Vec<_>, Vec<_>) =
        log.into_iter().partition(|entry| entry.place == Place::Branch);
    let chosen = run.trace.iter().filter(|seen| seen.place == Place::Branch);
    (read, forced.iter().zip(chosen).map(|(forced, chosen)| forced.bits != chosen.bits).collect())
}

/// Changes the inputs of `trial` so that ever fewer branches need forcing, and hands each set that
/// takes a new way to `visit`, until that finds something.
pub fn explore<T>(
    subject: &Subject,
    program: &Program,
    trial: &Trial,
    runs: u64,
    mut visit: impl FnMut(Inputs) -> Option<T>,
) -> Option<T> {
    let count = |disagreements: &[bool]| disagreements.iter().filter(|&&forced| forced).count();
    let (mut read, mut disagreements) = probe(subject, program, trial);
    let mut pinned = Vec::new();
    for step in 0..runs {
        let mut changed = pinned.clone();
        for change in 0..=step % MAX_CHANGES {
            let random = mix(step, change);
            let input = read.get(random as usize % read.len().max(1))?;
            changed.push(Observation { bits: trial.inputs.guess(input.ty, random), ..*input });
        }
        let inputs = trial.inputs.with(&changed);
        let found = probe(subject, program, &Trial { inputs, ..trial.clone() });
        if found.1 != disagreements && count(&found.1) <= count(&disagreements) {
            if let Some(result) = visit(inputs) {
                return Some(result);
            }
            ((read, disagreements), pinned) = (found, changed);
        }
    }
    None
}
