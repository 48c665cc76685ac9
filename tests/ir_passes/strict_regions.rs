use super::*;

/// Asserts which are strict of the values whose names start with a capital.
#[track_caller]
fn assert_strict(rest: &str, expected: &[&str]) {
    let mut module = parse(&format!("{DECLARATIONS}{MAIN}%x = load f32 @x\n{rest}\n}}"));
    let entry = module.entries[0].clone();
    let (function, cfg) = prepare(&mut module, &entry).unwrap();
    let strict = strict_values(&module, &function, &cfg);
    let names = function.placed().filter(|value| strict[value.index()]).map(|value| {
        String::from_utf8_lossy(&module.notes.names[function[value].meta.name as usize])
    });
    let mut found: Vec<_> = names.filter(|name| name.starts_with(char::is_uppercase)).collect();
    found.sort();
    assert_eq!(found, expected, "{rest}");
}

/// `%A` feeds the instruction, and `%B` only uses what feeds it.
fn feeding(instruction: &str) -> String {
    format!("%A = mul f32 %x, 3.0\n%B = add f32 %A, 1.0\n%r = {instruction}\n!emit %r, %B\nreturn")
}

#[test]
fn what_feeds_a_discontinuity_is_strict() {
    let unary = ["floor", "ceil", "round", "round-even", "trunc", "fract", "quantize", "!modf"];
    for word in unary {
        assert_strict(&feeding(&format!("{word} f32 %A")), &["A"]);
    }
    let others = [
        "mod f32 %A, 289.0",
        "rem f32 289.0, %A",
        "convert i32 %A",
        "bitcast u32 %A",
        "eq bool %A, 1.0",
        "ne bool %A, 1.0",
        "is-nan bool %A",
        "is-inf bool %A",
        "sin f32 %A precise",
        "sin f32 %A strict",
    ];
    others.iter().for_each(|instruction| assert_strict(&feeding(instruction), &["A"]));
}

#[test]
fn ordered_compares_coordinates_and_float_conversions_are_not() {
    for instruction in ["lt bool %A, 1.0", "!sample f32x4 %A", "convert f16 %A", "sin f32 %A"] {
        assert_strict(&feeding(instruction), &[]);
    }
}

#[test]
fn only_the_invariant_member_of_an_output_is_strict() {
    let source = "%A = mul f32 %x, 3.0
             %B = mul f32 %x, 5.0
             %free = access f32 @fixed, 0
             %invariant = access f32 @fixed, 1
             store %free, %A
             store %invariant, %B
             return";
    assert_strict(source, &["B"]);
}

#[test]
fn strictness_passes_through_calls_and_memory() {
    let source = "%list = variable [f32; 4]
             %spare = variable [f32; 4]
             %A = mul f32 %x, 3.0
             %B = mul f32 %x, 5.0
             %scaled = call f32 scale(%A)
             %to = access f32 %list, %i
             %elsewhere = access f32 %spare, %i
             store %to, %scaled
             store %elsewhere, %B
             %from = access f32 %list, %j
             %read = load f32 %from
             %r = floor f32 %read
             store @color, %r
             return
           }
           scale(%x: f32) -> f32 {
             %C = mul f32 %x, 7.0
             return %C";
    assert_strict(source, &["A", "C"]);
}

#[test]
fn the_condition_that_picks_a_strict_value_is_strict() {
    let source = "%A = mul f32 %x, 3.0
             %B = mul f32 %x, 5.0
             %picks = lt bool %A, 1.0
             %unrelated = lt bool %B, 1.0
             selection next
             branch %unrelated, aside, next
           aside:
             !barrier
             jump next
           next:
             selection done
             branch %picks, arm, done(0.5)
           arm:
             %C = add f32 %x, 1.0
             jump done(%C)
           done(%v: f32):
             %r = floor f32 %v
             store @color, %r
             return";
    assert_strict(source, &["A", "C"]);
}
