//! Clause 2: precision is never lowered.

use eggshade::{Effort, FloatMode, optimize};
use rspirv::spirv::{Decoration, Op as Core};

use crate::support::binary::{modules, split};
use crate::support::{options, relaxed};

#[test]
fn a_mediump_and_a_highp_twin_never_share() {
    let twins = |flag| {
        relaxed(&format!(
            "%x = mul f32 %a, %b mediump\n%y = mul f32 %b, %a {flag}\nstore @other, %x\nstore @out, %y"
        ))
    };
    assert_eq!(twins("").stored("out"), "(mul a b)");
    assert_eq!(twins("").stored("other"), "(mul:mediump a b)");
    assert_eq!(twins("mediump").count("mul"), 1);
}

#[test]
fn mediump_never_spreads_to_a_highp_operation() {
    let product = |[first, second, last]: [&str; 3]| {
        relaxed(&format!(
            "%e = clamp f32 %a, 1.0, 2.0\n%f = clamp f32 %b, 1.0, 2.0\n%re = rcp f32 %e {first}
             %rf = rcp f32 %f {second}\n%x = mul f32 %re, %rf {last}\nstore @out, %x"
        ))
    };
    for flags in [["mediump", "", ""], ["", "", "mediump"], ["mediump", "mediump", ""]] {
        let mixed = product(flags);
        let merged = mixed.count("rcp") == 1;
        let allowed = if merged { 0 } else { flags.concat().matches("mediump").count() };
        assert_eq!(mixed.stored("out").matches("mediump").count(), allowed, "{flags:?}");
    }
    assert!(product(["mediump"; 3]).stored("out").starts_with("(rcp:mediump (mul:mediump"));
}

#[test]
fn a_module_without_relaxed_precision_gets_none() {
    let has_any = |bytes: &[u8]| {
        let relaxed = Decoration::RelaxedPrecision as u32;
        split(bytes).iter().any(|(op, words)| *op == Core::Decorate && words[1] == relaxed)
    };
    let mut seen = [false; 2];
    for (name, input) in modules() {
        let output = optimize(&input, &options(FloatMode::Relaxed, Effort::Fast)).unwrap().bytes;
        assert_eq!(has_any(&output), has_any(&input), "{name}");
        seen[usize::from(has_any(&input))] = true;
    }
    assert_eq!(seen, [true; 2]);
}

#[test]
fn a_newton_step_is_kept() {
    // In real numbers each is its first estimate.
    let reciprocal = "%y = rcp f32 %a\n%e = mul f32 %a, %y\n%f = sub f32 2.0, %e";
    let root = "%y = rsqrt f32 %a\n%yy = mul f32 %y, %y\n%ayy = mul f32 %a, %yy
                %e = mul f32 %ayy, 0.5\n%f = sub f32 1.5, %e";
    for (step, estimate) in [(reciprocal, "(rcp a)"), (root, "(rsqrt a)")] {
        let result = relaxed(&format!("{step}\n%x = mul f32 %y, %f\nstore @out, %x")).stored("out");
        // The estimate's error cancels only if the residual is computed from that same estimate.
        assert!(result.matches(estimate).count() >= 2 && result.contains("(add"), "{result}");
        assert!(!result.contains("(sqrt"), "{result}");
    }
    let without = relaxed("%y = rsqrt f32 %a\n%x = rcp f32 %y\nstore @out, %x");
    assert_eq!(without.stored("out"), "(sqrt a)");
}

#[test]
fn a_mediump_direction_is_normalized_again() {
    let normalizes = |flag| {
        let body =
            format!("%n = normalize f32x3 %u {flag}\n%x = normalize f32x3 %n\nstore @out3, %x");
        relaxed(&body).count("normalize")
    };
    assert_eq!(["", "mediump"].map(normalizes), [1, 2]);
}

#[test]
fn a_vector_is_mediump_only_if_it_was_and_its_lanes_are() {
    let is_mediump = |last, flag| {
        let body = format!(
            "%m = sin f32x3 %u mediump\n%x = construct f32x4 %m, {last} {flag}\nstore @out4, %x"
        );
        let outcome = relaxed(&body);
        let vector = outcome.all("construct").next().unwrap();
        outcome.function()[vector].flags.has(eggshade::ir::Flags::MEDIUMP)
    };
    assert!(is_mediump("1.0", "mediump"));
    assert!(!is_mediump("1.0", "") && !is_mediump("0.99999", "mediump"));
}
