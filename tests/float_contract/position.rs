//! Clause 4: shaders that compute the position alike get the same arithmetic for it.

use eggshade::ir::Value;
use eggshade::{Effort, FloatMode, Options};

use crate::support::binary::{module, read, written};
use crate::support::{EFFORTS, Outcome, optimize, shader};

const TRANSFORM: &str = "%PV = matmul f32x4x4 %P, %V\n%PVM = matmul f32x4x4 %PV, %M
                         %clip = matmul f32x4 %PVM, %p";
const CHAIN: &str = "(matmul P (matmul V (matmul M p)))";

/// A position with many forms of about the same cost, in two orders of its statements.
const SWAY: [&str; 2] = [
    "%ac = mul f32 %a, %c\n%bc = mul f32 %b, %c\n%x = add f32 %ac, %bc\n%n = normalize f32x3 %u
     %m = mul f32x3 %n, %x\n%l = mul f32x3 %m, %s\n%y = dot f32 %v, %w\n%z = mul f32x3 %v, %y
     %e = add f32x3 %l, %z\n%f = add f32x3 %e, %w\n%point = construct f32x4 %f, 1.0
     %PV = matmul f32x4x4 %P, %V\n%clip = matmul f32x4 %PV, %point",
    "%PV = matmul f32x4x4 %P, %V\n%y = dot f32 %v, %w\n%z = mul f32x3 %v, %y\n%n = normalize f32x3 %u
     %bc = mul f32 %b, %c\n%ac = mul f32 %a, %c\n%x = add f32 %ac, %bc\n%m = mul f32x3 %n, %x
     %l = mul f32x3 %m, %s\n%e = add f32x3 %l, %z\n%f = add f32x3 %e, %w
     %point = construct f32x4 %f, 1.0\n%clip = matmul f32x4 %PV, %point",
];

fn optimized(body: &str, effort: Effort, rewrite_all: bool) -> Outcome {
    optimize(&shader(body), &Options { effort, rewrite_all, ..Options::default() })
}

#[test]
fn the_rest_of_the_shader_has_no_influence() {
    let expected = optimized(&format!("{}\nstore @position, %clip", SWAY[0]), Effort::Fast, false);
    let expected = expected.stored("position");
    assert!(expected.starts_with("(matmul P (matmul V"), "{expected}");
    for rest in [
        "",
        "store @out, %ac\nstore @other, %bc\nstore @out3, %m",
        "%far = matmul f32x4 %PV, %p\nstore @out4, %far\n!emit %PV",
        "%cell = floor f32x3 %f\nstore @out3, %cell",
        "store @steady, %x",
        "%bits = bitcast i32x4 %clip\n!emit %bits",
        "%twin = mul f32 %a, %c precise\nstore @out, %twin",
        "%test = lt bool %y, 0.0\nselection on\nbranch %test, arm, on\narm:\n!emit %l\njump on\non:",
    ] {
        for (sway, effort) in SWAY.iter().flat_map(|sway| EFFORTS.map(|effort| (sway, effort))) {
            let body = format!("{sway}\n{rest}\nstore @position, %clip");
            let outcome = optimized(&body, effort, effort == Effort::Fast);
            assert_eq!(outcome.stored("position"), expected, "{effort:?}\n{body}");
        }
    }
}

#[test]
fn this_outranks_never_dearer() {
    let with_matrix = |output| {
        optimized(
            &format!("{TRANSFORM}\n!emit %PVM\nstore @{output}, %clip"),
            Effort::Default,
            false,
        )
    };
    let position = with_matrix("position");
    assert_eq!(position.stored("position"), CHAIN);
    assert!(position.estimates[1].instructions > position.estimates[0].instructions);
    assert_eq!(with_matrix("out4").stored("out4"), "(matmul (matmul (matmul P V) M) p)");
}

#[test]
fn a_strict_use_of_the_same_value_keeps_its_own_arithmetic() {
    let body =
        format!("{TRANSFORM}\nstore @position, %clip\n%y = floor f32x4 %clip\nstore @out4, %y");
    let outcome = optimized(&body, Effort::Default, false);
    assert_eq!(outcome.stored("position"), CHAIN);
    assert_eq!(outcome.stored("out4"), "(floor (matmul (matmul (matmul P V) M) p))");
}

#[test]
fn a_value_that_a_branch_picks_is_no_exception() {
    let position = |rest| {
        let body = format!(
            "{TRANSFORM}\n%test = lt bool %i, 1\nselection done\nbranch %test, arm, done(%p)
             arm:\njump done(%clip)\ndone(%picked: f32x4):\nstore @position, %picked\n{rest}"
        );
        let outcome = optimized(&body, Effort::Default, false);
        outcome.all("matmul").any(|value| outcome.show(value) == CHAIN)
    };
    assert!(position(""));
    assert!(position("%cell = floor f32x4 %picked\nstore @out4, %cell"));
}

#[test]
fn a_depth_pass_matches_its_colour_pass() {
    let position = |bytes: &[u8]| {
        let outcome = read(bytes);
        let function = outcome.function();
        let is_position = |&store: &Value| {
            let (root, _) = outcome.module.origin(function, function[store].args[0]);
            outcome.module.variable(function[root].op).is_some_and(|v| v.position.is_some())
        };
        let store = outcome.all("store").find(is_position).unwrap();
        outcome.show(function[store].args[1])
    };
    let [depth, colour] = ["shadow_depth.vert", "shadow_color.vert"].map(module);
    for (effort, other) in EFFORTS.into_iter().zip(EFFORTS.into_iter().rev()) {
        let at = |effort| Options { effort, float: FloatMode::Relaxed, ..Options::default() };
        let found = position(&written(&depth, &at(effort)));
        assert_ne!(found, position(&depth));
        assert_eq!(found, position(&written(&colour, &at(other))));
    }
}

#[test]
fn a_loop_before_the_position_has_no_say_in_it() {
    let after_loop = |start| {
        let body = format!(
            "jump turn(%p, 0)\nturn(%sum: f32x4, %n: i32):\n%again = lt bool %n, %i\nloop done, next
             branch %again, next, done\nnext:\n%more = add f32x4 %sum, %p\n%m = add i32 %n, 1\njump turn(%more, %m)
             done:\n%PV = matmul f32x4x4 %P, %V\n%x = matmul f32x4 %PV, %{start}\nstore @position, %x
             %y = matmul f32x4 %PV, %sum\nstore @out4, %y"
        );
        let outcome = crate::support::relaxed(&body);
        ["position", "out4"]
            .map(|output| outcome.stored(output).starts_with("(matmul P (matmul V "))
    };
    assert_eq!(["p", "sum"].map(after_loop), [[true; 2]; 2]);
}
