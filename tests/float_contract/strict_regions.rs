//! Clause 1: what feeds a discontinuous operation keeps every bit.

use crate::support::{relaxed, strict};
use crate::{AS_WRITTEN, MERGED, PRODUCT};

/// Whether [`PRODUCT`] is merged when `uses` follow it.
fn is_merged(uses: &str) -> bool {
    let outcome = relaxed(&format!("{PRODUCT}\n{uses}"));
    let has = |op, form| outcome.all(op).any(|value| outcome.show(value) == form);
    assert_ne!(has("mul", AS_WRITTEN), has("rcp", MERGED), "{uses}");
    has("rcp", MERGED)
}

#[test]
fn each_discontinuous_operation_is_a_root() {
    for root in [
        "bitcast i32 %x",
        "eq bool %x, %d",
        "ne bool %x, %d",
        "ordered-ne bool %x, %d",
        "floor f32 %x",
        "ceil f32 %x",
        "round f32 %x",
        "round-even f32 %x",
        "trunc f32 %x",
        "fract f32 %x",
        "mod f32 %x, %d",
        "mod f32 %d, %x",
        "rem f32 %x, %d",
        "convert i32 %x",
        "convert u32 %x",
    ] {
        assert!(!is_merged(&format!("%y = {root}\n!emit %y")), "{root}");
    }
}

#[test]
fn ordered_compares_texture_coordinates_and_smooth_operations_are_not() {
    for user in [
        "lt bool %x, %d",
        "le bool %d, %x",
        "!sample f32x4 %image, %x",
        "sin f32 %x",
        "convert f64 %x",
    ] {
        assert!(is_merged(&format!("%y = {user}\n!emit %y")), "{user}");
    }
}

#[test]
fn precise_and_invariant_are_roots() {
    assert!(!is_merged("%y = max f32 %d, %x precise\nstore @out, %y"));
    assert!(is_merged("%y = max f32 %d, %x\nstore @out, %y"));
    assert!(!is_merged("store @steady, %x"));
    assert!(is_merged("store @out, %x"));
}

/// Asserts that strictness flows back from `%z` to `%x` along `path`, where `ROOT` is an operation.
#[track_caller]
fn assert_flows(path: &str) {
    assert!(!is_merged(&path.replace("ROOT", "floor")), "{path}");
    assert!(is_merged(&path.replace("ROOT", "sin")), "{path}");
}

#[test]
fn regions_reach_through_calls() {
    assert_flows("call use(%x)\nreturn\n}\nuse(%z: f32) {\n%y = ROOT f32 %z\nstore @out, %y");
    assert_flows(
        "%z = call f32 pass(%x)\n%y = ROOT f32 %z\nstore @out, %y\nreturn\n}
         pass(%e: f32) -> f32 {\nreturn %e\n}\nunused() {",
    );
}

#[test]
fn regions_reach_through_phis() {
    assert_flows(
        "%test = lt bool %i, 1\nselection done\nbranch %test, arm, done(%d)\narm:\njump done(%x)
         done(%z: f32):\n%y = ROOT f32 %z\nstore @out, %y",
    );
    assert_flows(
        "jump header(0, %d)\nheader(%n: i32, %z: f32):\n%y = ROOT f32 %z\n!emit %y
         %next = add i32 %n, 1\n%more = lt bool %next, 3
         loop done, header\nbranch %more, header(%next, %x), done\ndone:",
    );
}

#[test]
fn regions_reach_through_the_condition_that_picks_a_value() {
    assert_flows(
        "%test = lt bool %x, %d\nselection done\nbranch %test, arm, done(%q)\narm:\njump done(%r)
         done(%z: f32):\n%y = ROOT f32 %z\nstore @out, %y",
    );
}

#[test]
fn regions_reach_through_memory() {
    for array in ["%array = variable [f32; 4]", "%array = @memory"] {
        assert_flows(&format!(
            "{array}\n%to = access f32 %array, %i\nstore %to, %x\n%from = access f32 %array, %j
             %z = load f32 %from\n%y = ROOT f32 %z\nstore @out, %y"
        ));
    }
}

#[test]
fn a_part_of_a_precise_value_is_precise() {
    let corner = |flag| {
        let body = format!(
            "%PV = matmul f32x4x4 %P, %V {flag}\n%PVM = matmul f32x4x4 %PV, %M {flag}
             %x = swizzle f32x3 %PVM[0, 1, 2]\nstore @out3, %x"
        );
        [relaxed(&body), strict(&body)].map(|outcome| outcome.stored("out3"))
    };
    let ([precise, exact], [free, _]) = (corner("precise"), corner(""));
    assert_eq!(precise, exact);
    assert_ne!(free, exact);
}

#[test]
fn a_region_ends_at_its_root() {
    let after =
        relaxed(&format!("%e = floor f32 %c\n{}\nstore @out, %x", PRODUCT.replace("%a", "%e")));
    assert_eq!(after.stored("out"), "(rcp (mul (floor c) b))");
}

#[test]
fn a_strict_use_never_takes_the_form_that_a_relaxed_one_has() {
    let both = relaxed(&format!(
        "{PRODUCT}\nstore @steady, %x\n%ab = mul f32 %a, %b\n%y = rcp f32 %ab\nstore @out, %y"
    ));
    assert_eq!([both.stored("steady"), both.stored("out")], [AS_WRITTEN, MERGED]);
}

#[test]
fn a_strict_power_is_not_shared_with_a_relaxed_one() {
    let powers = |first| {
        let squares = "%x = pow f32 %a, 2.0\n%y = pow f32 %a, 2.0";
        relaxed(&format!("{squares}\nstore @{first}, %x\nstore @out, %y")).count("pow")
    };
    assert_eq!(["other", "steady"].map(powers), [1, 2]);
}

#[test]
fn strictness_follows_an_alias() {
    let is_regrouped = |aliased, ty, op| {
        let text = format!(
            "global @m: ptr push f32x4x4 read-only\nglobal @v: ptr input f32x4 read-only
             global @written: ptr buffer f32x4 {aliased}\nglobal @read: ptr buffer {ty} {aliased}
             global @out: ptr output f32x4\nentry fragment main\nmain() {{
             %m = load f32x4x4 @m\n%v = load f32x4 @v\n%mm = matmul f32x4x4 %m, %m\n%x = matmul f32x4 %mm, %v
             store @written, %x\n%y = load {ty} @read\n%z = {op} f32x4 %y\nstore @out, %z\nreturn\n}}"
        );
        let options =
            crate::support::options(eggshade::FloatMode::Relaxed, eggshade::Effort::Default);
        let outcome = crate::support::optimize(&crate::support::ir::parse(&text), &options);
        outcome.stored("written") == "(matmul m (matmul m v))"
    };
    for (ty, op) in [("f32x4", "floor"), ("u32x4", "convert")] {
        assert_eq!(["", "aliased"].map(|aliased| is_regrouped(aliased, ty, op)), [true, false]);
    }
}
