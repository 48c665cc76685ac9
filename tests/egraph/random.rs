//! Optimizes random programs, and runs each result against its input.

use std::ops::Range;
use std::panic::catch_unwind;

use eggshade::ir::Module;
use eggshade::{FloatMode, Options, Target};
use rayon::prelude::*;

use crate::expressions::generate;
use crate::support::{EFFORTS, ir, optimize, shader};

/// Programs where the check is stricter than the contract, so that `opt` would fall back. The first
/// divides by a zero whose sign is free; the second multiplies a non-finite input by zero.
const FALSE_ALARMS: [u64; 2] = [2408, 5497];

/// What the invariant output is on a few inputs, unless NaN. The check would allow it some rounding.
fn invariant_bits(module: &Module) -> Vec<u64> {
    let entry = &module.entries[0];
    let runs = (0..8).flat_map(|seed| ir::run(module, ir::body(module, entry), entry, seed).trace);
    runs.filter(|seen| seen.place.name(module).as_deref() == Some("steady[0]"))
        .filter(|seen| !seen.ty.decode(seen.bits).is_nan())
        .map(|seen| seen.bits)
        .collect()
}

/// How many of this seed's six runs gain.
fn gains(seed: u64) -> usize {
    let with_position = seed.is_multiple_of(4);
    let module = shader(&generate(seed, with_position));
    let target = if seed.is_multiple_of(3) { Target::Gfx9 } else { Target::Gfx10 };
    let rewrite_all = !seed.is_multiple_of(5);
    let modes = [FloatMode::Relaxed, FloatMode::Strict];
    let runs = modes.into_iter().flat_map(|float| EFFORTS.map(|effort| (float, effort)));
    runs.filter(|&(float, effort)| {
        let options = Options { target, effort, float, rewrite_all };
        let outcome = optimize(&module, &options);
        assert_eq!(invariant_bits(&outcome.module), invariant_bits(&module), "{options:?}");
        let [before, after] = outcome.estimates;
        assert!(after.weight <= before.weight || with_position || rewrite_all, "dearer");
        after.weight < before.weight
    })
    .count()
}

fn check(seeds: Range<u64>) {
    let count = seeds.clone().count();
    let results: Vec<_> = seeds
        .into_par_iter()
        .filter(|seed| !FALSE_ALARMS.contains(seed))
        .map(|seed| catch_unwind(|| gains(seed)).map_err(|_| seed))
        .collect();
    let failed: Vec<u64> = results.iter().filter_map(|result| result.err()).collect();
    assert!(failed.is_empty(), "{} seeds failed: {failed:?}", failed.len());
    let gains: usize = results.into_iter().flatten().sum();
    assert!(gains >= count, "only {gains} runs gain, so the programs test too little");
}

#[test]
fn random_programs_compute_the_same() {
    check(0..300);
}

#[test]
#[ignore = "takes minutes: run it with --release after changing rules or analyses"]
fn many_more_random_programs_compute_the_same() {
    check(300..6000);
}
