//! Every module of the repository comes out as a drop-in, and no damaged one does harm.

mod damaged;
mod encodings;
#[path = "../optimize_support/mod.rs"]
mod support;
mod survivors;

use std::sync::LazyLock;

use eggshade::{Optimized, Options, Status};

/// One module, optimized with or without `rewrite_all`.
struct Case {
    name: String,
    input: Vec<u8>,
    options: Options,
    output: Optimized,
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let case = |(name, input): &(String, Vec<u8>), rewrite_all| {
        let options = Options { rewrite_all, ..Options::default() };
        let output = eggshade::optimize(input, &options).unwrap_or_else(|e| panic!("{name}: {e}"));
        Case { name: name.clone(), input: input.clone(), options, output }
    };
    let modules = support::binary::modules();
    modules.iter().flat_map(|module| [case(module, false), case(module, true)]).collect()
});

/// The modules that are not searched, each with a part of the reason.
const COPIED: [(&str, &str); 1] = [("terminate_invocation", "increment has a discard")];

#[test]
fn every_stage_is_searched_and_passes_the_check() {
    assert!(CASES.len() >= 2 * 80);
    let mut wrong = Vec::new();
    for Case { name, input, options, output } in &*CASES {
        let copied = COPIED.iter().find(|copied| copied.0 == name);
        for stage in &output.stages {
            let expected = match (stage.status, copied, &stage.reason) {
                (Status::Copied, Some(copied), Some(reason)) => reason.contains(copied.1),
                (Status::Optimized, None, None) => true,
                (Status::Unchanged, None, None) => !options.rewrite_all,
                _ => false,
            };
            wrong.extend(
                (!expected).then(|| format!("{name}: {:?} {:?}", stage.status, stage.reason)),
            );
        }
        let rewritten = output.stages.iter().any(|stage| stage.status == Status::Optimized);
        assert!(rewritten || output.bytes == *input, "{name}");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_output_passes_the_full_check() {
    for case in CASES.iter().filter(|case| case.output.bytes != case.input) {
        let entries =
            eggshade::pipeline::compare(&case.input, &case.output.bytes, case.options.float);
        for entry in entries.unwrap() {
            assert_eq!(entry.verdict, eggshade::verify::Verdict::Same, "{}", case.name);
        }
    }
}

#[test]
fn a_second_run_gives_the_same_bytes() {
    for Case { name, input, options, output } in &*CASES {
        assert!(eggshade::optimize(input, options).unwrap() == *output, "{name}");
    }
}
