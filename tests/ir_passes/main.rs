//! Inlining, variable promotion, value numbering and strict regions.

#[path = "../ir_support/mod.rs"]
mod ir_support;

use eggshade::ir::pass::{prepare, strict_values};
use eggshade::ir::text::print_function;
use ir_support::{assert_same_runs, body, parse, prepared, programs};

/// What the programs here may use.
const DECLARATIONS: &str = "
    intrinsic !emit: effect
    intrinsic !barrier: barrier
    intrinsic !discard: discard
    intrinsic !sample: texture
    intrinsic !slope: derivative
    intrinsic !read: read
    intrinsic !modf: pure discontinuous
    intrinsic !count: atomic add
    global @i: ptr input i32 read-only
    global @j: ptr input i32 read-only
    global @x: ptr input f32 read-only
    global @table: ptr buffer [i32; 4] read-only
    global @memory: ptr buffer i32
    global @other: ptr buffer i32
    global @shared: ptr shared i32
    global @out: ptr output i32
    global @color: ptr output f32
    global @fixed: ptr output {f32, f32} invariant[1]
    entry fragment main
";

/// The start of a function that has two inputs and a condition on each.
const MAIN: &str = "
    main() {
      %i = load i32 @i
      %j = load i32 @j
      %c = lt bool %i, 2
      %d = lt bool %j, 2
";

/// The text of the first entry point once it is prepared, which must not change what it does.
#[track_caller]
fn prepare_text(source: &str) -> String {
    let before = parse(source);
    let after = prepared(&before).expect("a supported program");
    assert_eq!(assert_same_runs(&before, &after, 48), 48);
    print_function(&after, body(&after, &after.entries[0]))
}

/// Asserts how often each phrase occurs in the prepared text.
#[track_caller]
fn assert_counts(source: &str, counts: &[(&str, usize)]) {
    let text = prepare_text(source);
    for &(phrase, count) in counts {
        assert_eq!(text.matches(phrase).count(), count, "`{phrase}` in\n{text}");
    }
}

/// As [`assert_counts`], for what follows [`MAIN`].
#[track_caller]
fn check(rest: &str, counts: &[(&str, usize)]) {
    assert_counts(&format!("{DECLARATIONS}{MAIN}{rest}\n}}"), counts);
}

#[track_caller]
fn refusal(rest: &str) -> String {
    prepared(&parse(&format!("{DECLARATIONS}{MAIN}{rest}\n}}"))).expect_err("a refusal").0
}

#[test]
fn random_programs_keep_their_structure_and_their_effects() {
    let (mut inlined, mut finished) = (0, 0);
    for seed in 0..300 {
        let before = parse(&programs::generate(seed));
        match prepared(&before) {
            Ok(after) => {
                assert_eq!(body(&after, &after.entries[0]).callees().count(), 0);
                finished += assert_same_runs(&before, &after, 12);
                inlined += 1;
            }
            Err(reason) => assert!(reason.0.contains("loop's increment"), "{seed}: {reason}"),
        }
    }
    assert!(inlined >= 240 && finished >= inlined * 11, "{inlined} inlined, {finished} finished");
}

mod inlining;

mod promotion;

mod numbering;

mod strict_regions;
