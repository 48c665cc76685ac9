//! A damaged module gives a result or an error, and never a panic or a hang.

use std::ops::Range;
use std::panic::catch_unwind;

use eggshade::ir::mix;
use eggshade::{Effort, InvalidShader, Options};
use rayon::prelude::*;
use rspirv::spirv::Op as Core;

use crate::support::binary::{bytes, edited, module, modules, split, words};

const OPTIONS: Options = Options {
    target: eggshade::Target::Gfx10,
    effort: Effort::Fast,
    float: eggshade::FloatMode::Relaxed,
    rewrite_all: true,
};

/// Most changes are small, or the reader would turn them away before they reach anything else.
fn damaged(module: &[u8], seed: u64) -> Vec<u8> {
    let random = |salt, limit: usize| (mix(mix(seed, 0), salt) % limit as u64) as usize;
    let mut words = words(module);
    let (at, other) = (random(1, words.len()), random(2, words.len()));
    words[at] = match random(3, 8) {
        0 => words[at] ^ 1 << random(4, 32),
        1 => words[at].wrapping_add(random(4, 7) as u32).wrapping_sub(3),
        2 => random(4, words[3] as usize) as u32,
        3 => [0, 1, 64, 0xffff, 1 << 31, u32::MAX][random(4, 6)],
        4 => words[other],
        kind => {
            return edited(module, |all| {
                let (at, other) = (at % all.len(), other % all.len());
                match kind {
                    5 => drop(all.remove(at)),
                    6 => all.swap(at, other),
                    _ => all.insert(at, all[other].clone()),
                }
            });
        }
    };
    bytes(&words)
}

fn check(seeds: Range<u64>) {
    let modules = modules();
    let run = |seed| {
        let (name, module) = &modules[seed as usize % modules.len()];
        let input = damaged(module, seed);
        let result = catch_unwind(|| eggshade::optimize(&input, &OPTIONS).is_ok());
        result.map_err(|_| format!("{name} with seed {seed}"))
    };
    let results: Vec<_> = seeds.into_par_iter().map(run).collect();
    let panics: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    assert!(panics.is_empty(), "{panics:#?}");
    for accepted in [true, false] {
        let share = results.iter().filter(|result| **result == Ok(accepted)).count();
        assert!(share * 10 > results.len(), "only {share} have {accepted}");
    }
}

#[test]
fn changed_words_and_instructions_do_no_harm() {
    check(0..5000);
}

#[test]
#[ignore = "takes minutes: run it with --release after changing the reader or the writer"]
fn many_more_changes_do_no_harm() {
    check(5000..200_000);
}

#[test]
fn a_specialization_constant_operation_of_the_wrong_type_is_an_error() {
    let valid = module("spec_constant_ops");
    let all = split(&valid);
    let at = |op| (0..all.len()).filter(|&index| all[index].0 == op).collect::<Vec<_>>();
    let mut causes = Vec::new();
    for operation in at(Core::SpecConstantOp) {
        for vector in at(Core::TypeVector) {
            let input = edited(&valid, |all| all[operation].1[0] = all[vector].1[0]);
            causes.extend(eggshade::optimize(&input, &OPTIONS).err().map(|error| error.0));
        }
    }
    assert!(
        causes.iter().any(|cause| cause.contains("OpSpecConstantOp: the operands")),
        "{causes:?}"
    );
}

#[test]
fn a_truncated_module_is_an_error() {
    for (name, module) in modules() {
        for cut in 0..24 {
            let length = mix(cut, module.len() as u64) as usize % module.len();
            let length = if cut % 4 == 0 { length } else { length / 4 * 4 };
            let result = eggshade::optimize(&module[..length], &OPTIONS);
            assert!(matches!(result, Err(InvalidShader(_))), "{name} cut to {length} bytes");
        }
    }
}
