//! Which block each value ends up in. `!at N` numbers a block, and all others count as 0.

use crate::support::{Outcome, relaxed};

/// Runs `before` in block 0 and `inside` in block 1, which depends on a test.
fn guarded(before: &str, inside: &str) -> Outcome {
    relaxed(&format!(
        "{before}\n%test = lt bool 0, %j\nselection done\nbranch %test, arm, done
         arm:\n!at 1\n{inside}\njump done\ndone:"
    ))
}

/// Runs `inside` in block 1, for each `%n` below an input that may be 0.
fn repeated(inside: &str) -> Outcome {
    relaxed(&format!(
        "%turns = and i32 %k, 3\njump header(0)\nheader(%n: i32):\n%more = lt bool %n, %turns
         loop done, body\nbranch %more, body, done
         body:\n!at 1\n{inside}\n%next = add i32 %n, 1\njump header(%next)\ndone:"
    ))
}

/// Each name, and an instruction that gives `%x` and must not move.
const FIXED: [(&str, &str); 3] = [
    ("!ddx", "%x = !ddx f32 %a"),
    ("!sample", "%x = !sample f32 %image, %u"),
    ("!subgroup", "%x = !subgroup f32 %a"),
];

#[test]
fn what_does_not_change_leaves_a_loop() {
    let outcome = repeated("%x = sin f32 %a\n%f = convert f32 %n\n%y = cos f32 %f\n!emit %x, %y");
    assert_eq!((outcome.places("sin"), outcome.places("cos")), (vec![0], vec![1]));
}

#[test]
fn a_value_goes_into_the_only_arm_that_needs_it() {
    let outcome = guarded("%x = sin f32 %a\n%y = cos f32 %a\nstore @out, %y", "!emit %x, %y");
    assert_eq!((outcome.places("sin"), outcome.places("cos")), (vec![1], vec![0]));
}

#[test]
fn what_reads_neighbours_never_crosses_control_flow() {
    for (name, instruction) in FIXED {
        let used = format!("{instruction}\n!emit %x");
        assert_eq!(guarded(instruction, "!emit %x").places(name), [0], "{name}");
        assert_eq!(guarded("", &used).places(name), [1], "{name}");
        assert_eq!(repeated(&used).places(name), [1], "{name}");
    }
}

#[test]
fn what_reads_neighbours_is_not_shared_between_arms() {
    for (name, instruction) in FIXED.into_iter().chain([("sin", "%x = sin f32 %a")]) {
        let outcome = relaxed(&format!(
            "%test = lt bool 0, %j\nselection done\nbranch %test, yes, no
             yes:\n!at 1\n{instruction}\n!emit %x\njump done
             no:\n!at 2\n{}\n!emit %y\njump done\ndone:",
            instruction.replace("%x", "%y")
        ));
        assert_eq!(outcome.places(name), if name == "sin" { vec![0] } else { vec![1, 2] });
    }
}

#[test]
fn the_operand_of_a_derivative_does_not_sink_into_its_arm() {
    let coordinate = "%e = mul f32 %a, %b\n%f = sin f32 %e";
    for (user, place) in [("!ddx f32 %f", 0), ("!sample f32 %image, %f", 0), ("cos f32 %f", 1)] {
        let outcome = guarded(coordinate, &format!("%x = {user}\n!emit %x"));
        assert_eq!((outcome.places("mul"), outcome.places("sin")), (vec![place], vec![place]));
    }
}

#[test]
fn a_guarded_load_stays_guarded() {
    let load = "%cell = access f32 @table, %j\n%x = load f32 %cell\n%y = sin f32 %x\n!emit %y";
    for outcome in [guarded("", load), repeated(load)] {
        assert_eq!(outcome.places("load").last(), Some(&1));
        assert_eq!(outcome.places("sin"), [1]);
    }
}

#[test]
fn an_integer_division_stays_guarded_unless_its_divisor_is_safe() {
    for op in ["div", "rem", "mod"] {
        for (divisor, place) in [("%j", 1), ("-1", 1), ("7", 0)] {
            let outcome = repeated(&format!("%x = {op} i32 %i, {divisor}\n!emit %x"));
            assert_eq!(outcome.places(op), [place], "{op} by {divisor}");
        }
    }
}
