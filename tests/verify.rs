//! The check can fail: it catches planted errors, and lets legal changes pass.

#[path = "optimize_support/mod.rs"]
mod support;

use eggshade::verify::{Thoroughness, Verdict};
use eggshade::{FloatMode, pipeline};
use rspirv::spirv::{Decoration, Op as Core};
use support::binary::{edited, module};
use support::{compare, shader};

/// The verdicts of the quick and of the full check on `body` with `old` replaced by `new`.
#[track_caller]
fn verdicts(body: &str, old: &str, new: &str, float: FloatMode) -> [Verdict; 2] {
    assert!(body.contains(old), "{old}");
    let [before, after] = [body, &body.replace(old, new)].map(shader);
    [Thoroughness::QUICK, Thoroughness::FULL].map(|depth| compare(&before, &after, float, depth))
}

/// Asserts that the quick check objects, and that the full one has real inputs to show for it.
#[track_caller]
fn assert_caught(body: &str, old: &str, new: &str) {
    let found = verdicts(body, old, new, FloatMode::Relaxed);
    let caught = matches!(found, [Verdict::Differs(_) | Verdict::Suspect(_), Verdict::Differs(_)]);
    assert!(caught, "{old} to {new}: {found:?}");
    assert_passes(body, old, old);
}

#[track_caller]
fn assert_passes(body: &str, old: &str, new: &str) {
    let found = verdicts(body, old, new, FloatMode::Relaxed);
    assert_eq!(found, [Verdict::Same, Verdict::Same], "{old} to {new}");
}

/// Runs `inside` only if each test, which defines `%test`, holds.
fn nested(tests: &[&str], inside: &str) -> String {
    tests.iter().enumerate().rfold(inside.into(), |inside, (depth, test)| {
        let test = test.replace("%test", &format!("%test{depth}"));
        format!(
            "{test}\nselection done{depth}\nbranch %test{depth}, arm{depth}, done{depth}
             arm{depth}:\n{inside}\njump done{depth}\ndone{depth}:"
        )
    })
}

#[test]
fn a_wrong_operation_or_constant_is_caught() {
    let body = "%x = mul f32 %a, 1.5\n%y = add f32 %x, %b\n%z = max f32 %y, %c\nstore @out, %z";
    for (old, new) in
        [("add", "sub"), ("mul", "div"), ("max", "min"), ("1.5", "1.501"), ("%b", "%d")]
    {
        assert_caught(body, old, new);
    }
    let body = "%PV = matmul f32x4x4 %P, %V\n%x = matmul f32x4 %PV, %p\nstore @position, %x";
    assert_caught(body, "%P, %V", "%V, %P");
}

#[test]
fn a_difference_shows_the_effect_and_the_inputs() {
    let [Verdict::Differs(difference), _] = verdicts(
        "%x = and i32 %i, 0\nstore @int, %x",
        "and i32 %i, 0",
        "or i32 %i, -1",
        FloatMode::Relaxed,
    ) else {
        panic!("no difference");
    };
    assert_eq!(difference.to_string(), "int[0] = 0 became int[0] = -1");
    assert!(difference.inputs.iter().any(|input| input.starts_with("i[0] = ")));
}

#[test]
fn a_flipped_compare_is_caught() {
    let floats = nested(&["%test = lt bool %a, %b"], "store @out, %c");
    assert_caught(&floats, "%a, %b", "%b, %a");
    let tie = nested(&["%test = lt bool %i, %j"], "store @out, %c");
    let [_, full] = verdicts(&tie, "lt bool", "le bool", FloatMode::Relaxed);
    assert!(matches!(full, Verdict::Differs(_)), "{full:?}");
}

#[test]
fn an_error_that_random_inputs_never_reach_is_caught() {
    let tests = [
        "%test = eq bool %i, 123456",
        "%test = eq bool %j, -987",
        "%test = lt bool 5000.0, %a",
        "%test = eq bool %k, 31337",
    ];
    let body = nested(&tests, "%x = add f32 %b, %c\nstore @out, %x");
    assert_caught(&body, "add f32", "sub f32");
    let [_, Verdict::Differs(found)] = verdicts(&body, "add f32", "sub f32", FloatMode::Relaxed)
    else {
        unreachable!()
    };
    for input in ["i[0] = 123456", "j[0] = -987", "k[0] = 31337"] {
        assert!(found.inputs.contains(&input.into()), "{found:?}");
    }
}

#[test]
fn an_error_that_no_search_reaches_is_suspect() {
    let test = "%hash = mul i32 %i, 1664525\n%test = eq bool %hash, 1013904223";
    let found =
        verdicts(&nested(&[test], "store @out, %a"), "@out, %a", "@out, %b", FloatMode::Relaxed);
    assert!(matches!(found, [Verdict::Suspect(_), Verdict::Suspect(_)]), "{found:?}");
}

#[test]
fn swapped_arms_and_code_that_relies_on_its_guard_are_no_difference() {
    let arms = |test, first, second| {
        format!(
            "%test = {test}\nselection done\nbranch %test, yes, no
             yes:\nstore @int, {first}\njump done\nno:\nstore @int, {second}\njump done\ndone:"
        )
    };
    let body = arms("eq bool %i, 7", "%i", "%j");
    for changed in [arms("ne bool %i, 7", "%j", "%i"), arms("eq bool %i, 7", "7", "%j")] {
        let [_, full] = verdicts(&body, &body, &changed, FloatMode::Relaxed);
        assert!(matches!(full, Verdict::Same | Verdict::Suspect(_)), "{full:?}");
    }
}

#[test]
fn a_branch_on_a_constant_is_never_forced() {
    let endless = "jump header\nheader:\nloop done, body\nbranch true, body, done
                   body:\njump header\ndone:\nstore @out, %a";
    for stored in ["@out, %a", "@out, %b"] {
        let found = verdicts(endless, "@out, %a", stored, FloatMode::Relaxed);
        assert_eq!(found, [Verdict::Unverified, Verdict::Unverified]);
    }
    let dead = "selection done\nbranch false, arm, done\narm:\nstore @out, %a\njump done\ndone:";
    assert_passes(dead, "@out, %a", "@out, %b");
    assert_caught(&dead.replace("false", "true"), "@out, %a", "@out, %b");
}

#[test]
fn an_error_late_in_a_long_loop_is_caught() {
    let body = "jump header(0, 0)\nheader(%n: i32, %sum: i32):\n%next = add i32 %n, 1
                %low = and i32 %n, 65535\n%total = add i32 %sum, %low\n%more = lt bool %next, 50000
                loop done, header\nbranch %more, header(%next, %total), done\ndone:\nstore @int, %total";
    let [_, full] = verdicts(body, "65535", "32767", FloatMode::Relaxed);
    assert!(matches!(full, Verdict::Differs(_)), "{full:?}");
}

#[test]
fn a_changed_texture_coordinate_is_caught() {
    let body = "%x = swizzle f32x2 %u[0, 1]\n%y = add f32x2 %x, 0.5\n%z = !sample f32x4 %image, %y
                store @out4, %z";
    assert_caught(body, "[0, 1]", "[1, 0]");
    assert_caught(body, "0.5", "0.501");
}

#[test]
fn a_dropped_or_moved_effect_is_caught() {
    let effects = [
        "store %cell, %a\n",
        "!barrier\n",
        "%old = !atomic-add i32 @counter, 1\n",
        "store @out, %b\n",
        "!discard\n",
    ];
    let body = format!("%cell = access f32 @memory, 1\n{}", effects.concat());
    effects.into_iter().for_each(|effect| assert_caught(&body, effect, ""));
    assert_caught(&body, &effects[..2].concat(), &[effects[1], effects[0]].concat());
}

#[test]
fn a_store_of_an_undefined_value_may_be_dropped() {
    let body = "store @out, undef f32\nstore @other, %a\nstore @int, 0";
    assert_passes(body, "store @out, undef f32", "");
    assert_caught(body, "store @out, undef f32\nstore @other, %a", "");
    assert_caught(body, "store @int, 0", "");
}

#[test]
fn a_specialization_constant_is_not_its_default() {
    assert_caught("%x = mul i32 %i, @mode\nstore @int, %x", "@mode", "2");
    assert_caught(
        &nested(&["%test = eq bool @mode, 77"], "store @out, %a"),
        "@out, %a",
        "@out, %b",
    );
}

#[test]
fn an_error_in_the_high_bits_is_caught() {
    let body = "%x = shl i32 %i, 4\n%y = shr i32 %x, 4\nstore @int, %y";
    assert_caught(body, "@int, %y", "@int, %i");
}

#[test]
fn true_algebra_that_feeds_a_hash_is_caught() {
    let modulo = "%m = mod f32 %y, 289.0";
    let body = format!(
        "%wide = mul f32 %a, 100.0\n%cell = floor f32 %wide\n%x = mad f32 %cell, 34.0, 1.0
         %y = mul f32 %x, %cell\n{modulo}\n%z = mad f32 %m, 34.0, 1.0\n%e = mul f32 %z, %m
         %hash = mod f32 %e, 289.0\nstore @out, %hash"
    );
    let algebra = "%turns = div f32 %y, 289.0\n%part = fract f32 %turns\n%m = mul f32 289.0, %part";
    assert_caught(&body, modulo, algebra);
}

#[test]
fn regrouping_passes_unless_strict() {
    for (old, new) in [
        (
            "%ac = mul f32 %a, %c\n%bc = mul f32 %b, %c\n%x = sub f32 %ac, %bc",
            "%e = sub f32 %a, %b\n%x = mul f32 %e, %c",
        ),
        ("%x = mad f32 %a, %b, %c", "%x = fma f32 %a, %b, %c"),
        ("%e = div f32 %a, %b\n%x = div f32 %e, %c", "%e = mul f32 %b, %c\n%x = div f32 %a, %e"),
        ("%x = mul f32 %a, 0.0", "%x = 0.0"),
    ] {
        let body = format!("{old}\nstore @out, %x");
        assert_passes(&body, old, new);
        let [_, strict] = verdicts(&body, old, new, FloatMode::Strict);
        assert!(matches!(strict, Verdict::Differs(_)), "{new}");
    }
}

#[test]
fn a_non_finite_input_may_give_anything_but_a_true_infinity_may_not() {
    assert_passes("%y = sin f32 %a\n%x = min f32 %y, 2.0\nstore @out, %x", "@out, %x", "@out, %y");
    let body = "%y = abs f32 %a\n%z = rcp f32 %y\n%x = min f32 %z, 1e30\nstore @out, %x";
    let [_, full] = verdicts(body, "@out, %x", "@out, %z", FloatMode::Relaxed);
    assert!(matches!(full, Verdict::Differs(_)), "{full:?}");
}

#[test]
fn the_sign_of_a_computed_nan_is_free() {
    let negated = "%y = neg f32 %a\n%x = mul f32 %y, %b";
    let body = format!("{negated}\n%bits = bitcast i32 %x\nstore @int, %bits");
    let found = verdicts(&body, negated, "%y = mul f32 %a, %b\n%x = neg f32 %y", FloatMode::Strict);
    assert_eq!(found, [Verdict::Same, Verdict::Same]);
}

#[test]
fn a_texture_keeps_its_identity_when_an_unused_variable_goes() {
    let before = module("shared_binding");
    let after = edited(&before, |all| {
        let is_unused = |(op, words): &&(Core, Vec<u32>)| {
            *op == Core::Decorate && words[1..] == [Decoration::Binding as u32, 7]
        };
        let id = all.iter().find(is_unused).unwrap().1[0];
        all.retain(|(op, words)| match op {
            Core::Variable => words[1] != id,
            Core::Decorate | Core::Name => words[0] != id,
            _ => true,
        });
    });
    assert!(after.len() < before.len());
    let verdicts = pipeline::compare(&before, &after, FloatMode::Strict).unwrap();
    assert_eq!(verdicts[0].verdict, Verdict::Same);
}
