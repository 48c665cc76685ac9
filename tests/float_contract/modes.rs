//! What `--float strict` keeps, and what the default may change.

use crate::support::{Outcome, relaxed, strict};
use crate::{AS_WRITTEN, MERGED, PRODUCT};

#[test]
fn only_the_default_regroups() {
    let body = format!("{PRODUCT}\nstore @out, %x");
    assert_eq!(strict(&body).stored("out"), AS_WRITTEN);
    assert_eq!(relaxed(&body).stored("out"), MERGED);
}

#[test]
fn strict_keeps_the_sign_of_zero() {
    for (operation, input, result, by_default) in [
        ("add f32 %a, 0.0", -0.0, "0.0", "a"),
        ("sub f32 0.0, %a", 0.0, "0.0", "(neg a)"),
        ("mul f32 %a, 0.0", -1.0, "-0.0", "0.0"),
    ] {
        let body = format!("%x = {operation}\nstore @out, %x");
        assert_eq!(strict(&body).effects(&[("a[0]", input)]), [format!("out[0] = {result}")]);
        assert_eq!(relaxed(&body).stored("out"), by_default);
    }
}

#[test]
fn strict_still_takes_exact_rewrites() {
    let body = "%x = mul f32 %a, 1.0\n%y = neg f32 %x\n%z = neg f32 %y\nstore @out, %z";
    assert_eq!(strict(body).stored("out"), "a");
}

#[test]
fn strict_leaves_constants_that_chips_round_differently() {
    let body = "%x = sin f32 0.5\nstore @out, %x";
    assert_eq!(strict(body).stored("out"), "(sin 0.5)");
    assert_eq!(relaxed(body).stored("out"), "0.47942555");
}

#[test]
fn a_zero_addend_goes_by_default_but_only_a_negative_one_in_strict() {
    for op in ["mad", "fma"] {
        // Drivers drop the addend too, so the rewrite only pays where the product is shared.
        let body = |zero| {
            format!("%x = {op} f32 %a, %b, {zero}\n%y = mul f32 %a, %b\nstore @out, %x\n!emit %y")
        };
        let products = |outcome: Outcome| outcome.count(op) + outcome.count("mul");
        assert_eq!(relaxed(&body("0.0")).stored("out"), "(mul a b)");
        assert_eq!(products(strict(&body("-0.0"))), 1);
        let effects = strict(&body("0.0")).effects(&[("a[0]", -1.0)]);
        assert_eq!(effects, ["out[0] = 0.0", "emit = 0", "emit = -0.0"]);
    }
}

#[test]
fn explicit_tests_for_nan_and_infinity_survive() {
    let product = "%x = mul f32 %a, 0.0";
    let there_and_back = "%y = mul f32 %a, 1024.0\n%x = mul f32 %y, 0.0009765625";
    for (value, test, input, untested) in [
        (product, "is-nan bool %x", f64::INFINITY, "0.0"),
        (product, "ne bool %x, %x", f64::NAN, "0.0"),
        (there_and_back, "is-inf bool %x", 1e38, "a"),
    ] {
        let tested = relaxed(&format!(
            "{value}\n%found = {test}\n%result = select i32 %found, 1, 0\nstore @int, %result"
        ));
        assert_eq!(tested.effects(&[("a[0]", input)]), ["int[0] = 1"], "{test}");
        assert_eq!(relaxed(&format!("{value}\nstore @out, %x")).stored("out"), untested);
    }
}
