//! Clause 3: accuracy is kept, and nothing finite overflows.

use eggshade::FloatMode;

use crate::support::{EFFORTS, optimize, options, relaxed, shader};

#[test]
fn a_difference_is_never_distributed() {
    // Both products are needed anyway, so distributing would save an instruction.
    let products = "%as = mul f32 %a, %s\n%bs = mul f32 %b, %s\n!emit %as, %bs";
    let body = format!("{products}\n%e = sub f32 %a, %b\n%x = mul f32 %e, %s\nstore @out, %x");
    for effort in EFFORTS {
        let outcome = optimize(&shader(&body), &options(FloatMode::Relaxed, effort));
        assert_eq!(outcome.stored("out"), "(mul (add (neg b) a) s)");
    }
}

#[test]
fn only_factoring_is_open_to_a_matrix() {
    let products = "%Nu = matmul f32x3 %N, %u\n%Nv = matmul f32x3 %N, %v";
    let factored = "(matmul N (add (neg v) u))";
    let spread = relaxed(&format!("{products}\n%x = sub f32x3 %Nu, %Nv\nstore @out3, %x"));
    assert_eq!(spread.stored("out3"), factored);
    let shared = relaxed(&format!(
        "{products}\n!emit %Nu, %Nv\n%e = sub f32x3 %u, %v\n%x = matmul f32x3 %N, %e\nstore @out3, %x"
    ));
    assert_eq!(shared.stored("out3"), factored);
}

#[test]
fn a_difference_does_not_take_the_distributed_form_that_is_there_already() {
    let both = relaxed(
        "%as = mul f32 %a, %s\n%bs = mul f32 %b, %s\n%y = sub f32 %as, %bs\nstore @steady, %y
         %e = sub f32 %a, %b\n%x = mul f32 %e, %s\nstore @out, %x",
    );
    assert_eq!(both.stored("out"), "(mul (add (neg b) a) s)");
}

#[test]
fn only_a_sum_with_a_rounded_term_is_distributed() {
    let scaled = |term| {
        let body =
            format!("%e = {term}\n%f = add f32 %e, 3.0\n%x = mul f32 %f, 5.0\nstore @out, %x");
        relaxed(&body).stored("out")
    };
    assert_eq!(scaled("sin f32 %a"), "(mul (add (sin a) 3.0) 5.0)");
    assert_eq!(scaled("mul f32 %a, 2.5"), "(add (mul 12.5 a) 15.0)");
}

#[test]
fn an_epsilon_guard_survives() {
    // `1 + epsilon` rounds to 1, and the divisor would be 0.
    let guarded = relaxed(
        "%e = sub f32 1.0, %a\n%f = add f32 %e, 1e-8\n%x = div f32 1.0, %f\nstore @out, %x",
    );
    assert_eq!(guarded.effects(&[("a[0]", 1.0)]), ["out[0] = 100000000.0"]);
    let regrouped =
        relaxed("%e = abs f32 %a\n%f = add f32 %e, 1.0\n%x = add f32 %f, 2.0\nstore @out, %x");
    assert_eq!(regrouped.stored("out"), "(add (abs a) 3.0)");
}

#[test]
fn an_epsilon_guard_survives_beside_a_product() {
    for terms in [
        "%aa = mul f32 %a, %a\n%e = sub f32 1.0, %aa",
        "%aa = mul f32 %a, %a\n%e = add f32 %aa, -1.0",
        "%y = construct f32x2 %a, %b\n%z = construct f32x2 %c, %d\n%e = dot f32 %y, %z",
    ] {
        let sum = relaxed(&format!("{terms}\n%x = add f32 %e, 1e-8\nstore @out, %x"));
        let cancelling = [("a[0]", 1.0), ("b[0]", 1.0), ("c[0]", 1.0), ("d[0]", -1.0)];
        assert_eq!(sum.effects(&cancelling), ["out[0] = 1e-8"], "{terms}");
    }
    let plain = relaxed(
        "%aa = mul f32 %a, %a\n%e = add f32 %aa, -1.0\n%x = add f32 %e, 0.25\nstore @out, %x",
    );
    assert_eq!(plain.stored("out"), "(add (mul a a) -0.75)");
}

/// The product of the reciprocals of `%x` and `%y`, which is cheaper with a single reciprocal.
fn reciprocals(operands: &str, ty: &str, flags: &str) -> usize {
    let body = format!(
        "{operands}\n%rx = rcp {ty} %x {flags}\n%ry = rcp {ty} %y {flags}
         %z = mul {ty} %rx, %ry {flags}\n!emit %z"
    );
    relaxed(&body).count("rcp")
}

#[test]
fn no_new_product_overflows() {
    let cubes =
        "%aa = mul f32 %a, %a\n%x = mul f32 %aa, %a\n%bb = mul f32 %b, %b\n%y = mul f32 %bb, %b";
    let quotient = relaxed(&format!(
        "{cubes}\n%sx = sqrt f32 %x\n%sy = sqrt f32 %y\n%z = mul f32 %sx, %sy\nstore @out, %z"
    ));
    let large = 2f64.powi(30);
    let expected = format!("out[0] = {:?}", 2f32.powi(90));
    assert_eq!(quotient.effects(&[("a[0]", large), ("b[0]", large)]), [expected]);
    let roots = |x, y| {
        relaxed(&format!(
            "{cubes}\n%e = abs f32 {x}\n%f = abs f32 {y}\n%sx = sqrt f32 %e\n%sy = sqrt f32 %f
             %z = mul f32 %sx, %sy\nstore @out, %z"
        ))
        .count("sqrt")
    };
    assert_eq!((roots("%x", "%y"), roots("%a", "%b")), (2, 1));
}

#[test]
fn half_precision_needs_a_range_proof() {
    for (ty, flags, [x, y]) in [("f32", "mediump", ["%a", "%b"]), ("f16", "", ["%h", "%g"])] {
        let within = |high: u32| {
            let limits = format!("{ty}(1), {ty}({high})");
            format!("%x = clamp {ty} {x}, {limits}\n%y = clamp {ty} {y}, {limits}")
        };
        assert_eq!(reciprocals(&within(1000), ty, flags), 2, "{ty}");
        assert_eq!(reciprocals(&within(8), ty, flags), 1, "{ty}");
    }
    let wide = "%x = clamp f32 %a, 1.0, 1000.0\n%y = clamp f32 %b, 1.0, 1000.0";
    assert_eq!(reciprocals(wide, "f32", ""), 1);
}

#[test]
fn a_nan_that_max_drops_stays_a_nan() {
    let direction = |scale| {
        relaxed(&format!(
            "%e = abs f32 %a\n%f = {scale} f32 %e\n%x = mul f32x3 %u, %f\n%n = normalize f32x3 %x\n%y = max f32x3 %n, 0.0\nstore @out3, %y"
        ))
    };
    assert_eq!(direction("rsqrt").count("rsqrt"), 0);
    // A scale of zero leaves no direction.
    assert_eq!(direction("fract").count("fract"), 1);
}

#[test]
fn a_division_stays_inside_a_sum_whose_nan_is_dropped() {
    let cosine = |last| {
        let outcome = relaxed(&format!(
            "%x = div f32x3 %u, %a\n%e = dot f32 %x, %v\n%y = {last} f32 %e, %b\nstore @out, %y"
        ));
        outcome.stored("out").contains("(dot u v)")
    };
    assert_eq!(["add", "max"].map(cosine), [true, false]);
}

#[test]
fn a_huge_constant_factor_stays_where_it_is() {
    let moves = |factor| {
        let body = format!(
            "%f = mul f32 %a, {factor}\n%x = mul f32x3 %u, %f\n%y = dot f32 %x, %v\nstore @out, %y"
        );
        relaxed(&body).stored("out").contains("(dot u v)")
    };
    assert_eq!(["3.0", "1e20"].map(moves), [true, false]);
}

#[test]
fn steep_divisors_are_not_merged() {
    let merges = |op| {
        let quotient = |x| {
            format!("%e{x} = {op} f32 %{x}\n%f{x} = add f32 %e{x}, 1.0\n%g{x} = rcp f32 %f{x}\n")
        };
        let body =
            format!("{}{}%x = mul f32 %ga, %gb\nstore @out, %x", quotient("a"), quotient("b"));
        relaxed(&body).count("rcp") == 1
    };
    assert_eq!(["abs", "exp2"].map(merges), [true, false]);
    let weights =
        "%x = abs f32 %a\n%y = neg f32 %x\n%e = exp2 f32 %y\n%f = rcp f32 %e\n%z = rcp f32 %b";
    assert_eq!(relaxed(&format!("{weights}\n%o = mul f32 %f, %z\nstore @out, %o")).count("rcp"), 2);
}

#[test]
fn a_uniform_or_specialized_epsilon_survives() {
    let stays_last = |epsilon, last| {
        let body = format!(
            "%m = convert f32 @mode\n%e = dot f32 %u, %v\n%x = add f32 %e, %{epsilon}\n%y = {last} f32 %x\nstore @out, %y"
        );
        relaxed(&body).count("dot") == 1
    };
    assert!(stays_last("m", "sin") && stays_last("s", "rsqrt"));
    assert!(!stays_last("s", "sin") && !stays_last("a", "rsqrt"));
}
