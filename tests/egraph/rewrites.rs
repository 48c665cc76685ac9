//! Sharing, the matrix, vector and scalar levels, and the choice by cost.

use eggshade::{Options, Target};

use crate::support::binary::modules;
use crate::support::{optimize, relaxed, shader, strict};

#[test]
fn commuted_operands_are_shared() {
    let shared = |op| {
        strict(&format!(
            "%x = {op} f32 %a, %b\n%y = {op} f32 %b, %a\n%sx = sin f32 %x\n%sy = sin f32 %y
             store @out, %sx\nstore @other, %sy"
        ))
        .count("sin")
    };
    assert_eq!(["add", "mul", "min", "div"].map(shared), [1, 1, 1, 2]);
}

#[test]
fn both_arms_of_a_branch_share() {
    let outcome = strict(
        "%test = lt bool %i, 1\nselection done\nbranch %test, yes, no
         yes:\n!at 1\n%x = mul f32 %a, %b\n%sx = sin f32 %x\nstore @out, %sx\njump done
         no:\n!at 2\n%y = mul f32 %b, %a\n%sy = sin f32 %y\nstore @other, %sy\njump done\ndone:",
    );
    assert_eq!((outcome.places("mul"), outcome.places("sin")), (vec![0], vec![0]));
    assert_eq!([outcome.stored("out"), outcome.stored("other")], ["(sin (mul a b))"; 2]);
}

#[test]
fn a_matrix_chain_is_applied_to_the_vector() {
    let product = "%PV = matmul f32x4x4 %P, %V\n%PVM = matmul f32x4x4 %PV, %M";
    let column = format!("{product}\n%x = matmul f32x4 %PVM, %p\nstore @out4, %x");
    let outcome = relaxed(&column);
    assert_eq!(outcome.stored("out4"), "(matmul P (matmul V (matmul M p)))");
    assert!(outcome.estimates[1].instructions + 90 <= outcome.estimates[0].instructions);
    assert_eq!(strict(&column).stored("out4"), "(matmul (matmul (matmul P V) M) p)");
    let row = relaxed(&format!("{product}\n%x = matmul f32x4 %p, %PVM\nstore @out4, %x"));
    assert_eq!(row.stored("out4"), "(matmul (matmul (matmul p P) V) M)");
}

#[test]
fn a_negated_mask_bit_is_the_mask() {
    let negated = |bit| {
        strict(&format!(
            "%test = lt bool %a, %b\n%mask = set i32 %test\n%bit = and i32 %mask, {bit}
             %x = neg i32 %bit\nstore @int, %x"
        ))
        .stored("int")
    };
    assert_eq!(negated(1), "(set (lt a b))");
    assert_eq!(negated(2), "(neg (and (set (lt a b)) 2))");
}

#[test]
fn constants_count_lane_by_lane() {
    let instructions = |weights| {
        let body = format!("%x = dot f32 %u, f32x3({weights})\nstore @out, %x");
        relaxed(&body).estimates[1].instructions
    };
    let [none, one, three] = ["0, 1, 0", "0, 3, 0", "3, 5, 7"].map(instructions);
    assert_eq!([one - none, three - none], [1, 3]);
    let roots = |second| {
        let body =
            format!("%x = construct f32x3 %a, {second}, 9.0\n%y = sqrt f32x3 %x\nstore @out3, %y");
        relaxed(&body).estimates[1].weight
    };
    assert!(roots("4.0") < roots("%b"));
}

#[test]
fn dead_lanes_cost_nothing() {
    let instructions = |used| {
        let body = format!("%x = pow f32x3 %u, %v\n%y = swizzle f32x3 %x[{used}]\nstore @out3, %y");
        relaxed(&body).estimates[1].instructions
    };
    let [one, two, three] = ["0, 0, 0", "0, 1, 0", "0, 1, 2"].map(instructions);
    assert!(one < two && three - two == two - one, "{one} {two} {three}");
}

#[test]
fn dead_lanes_change_the_choice() {
    // Multiplying the scales first pays only if several lanes are used.
    let scaled = |used| {
        let outcome = relaxed(&format!(
            "%y = mul f32x3 %v, %b\n%z = mul f32x3 %y, %c
             %e = swizzle f32x3 %z[{used}]\nstore @out3, %e"
        ));
        outcome.stored("out3").contains("(mul b c)")
    };
    assert_eq!([scaled("0, 1, 2"), scaled("1, 1, 1")], [true, false]);
}

#[test]
fn the_constant_bus_makes_chips_choose_differently() {
    // The product of the scales reads two scalar registers, which costs gfx9 a move.
    let module = shader(
        "%e = swizzle f32x2 %u[0, 1]\n%x = mul f32x2 %e, %s\n%y = mul f32x2 %x, %t\n!emit %y",
    );
    let merges_scales = |target| {
        let outcome = optimize(&module, &Options { target, ..Options::default() });
        outcome.all("mul").any(|value| outcome.show(value) == "(mul s t)")
    };
    assert_eq!([Target::Gfx9, Target::Gfx10].map(merges_scales), [false, true]);
}

#[test]
fn only_a_position_makes_a_real_shader_dearer() {
    let mut gains = 0;
    for target in [Target::Gfx9, Target::Gfx10] {
        for (name, input) in modules() {
            let result = eggshade::optimize(&input, &Options { target, ..Options::default() });
            for [before, after] in result.unwrap().stages.iter().filter_map(|stage| stage.estimates)
            {
                let module = eggshade::front::spirv::read(&input).unwrap().0;
                let has_position = (module.globals.iter()).any(|global| {
                    matches!(&global.kind, eggshade::ir::GlobalKind::Variable(v) if v.position.is_some())
                });
                assert!(after.weight <= before.weight || has_position, "{name} on {target:?}");
                gains += usize::from(after.instructions < before.instructions);
            }
        }
    }
    assert!(gains >= 40, "{gains}");
}
