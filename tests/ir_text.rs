//! The IR's text form: what it accepts, what it rejects, and that nothing is lost on the way round.

mod ir_support;

use std::fs;
use std::path::Path;

use eggshade::front::{ReadError, spirv};
use eggshade::ir::text::{self, print, print_function};
use eggshade::ir::{Constant, Exit, ExitKind, Function, Module, Numeric, Scalar};
use ir_support::{assert_same_runs, effects, parse, prepared, programs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use walkdir::WalkDir;

/// Every form of the text, as the printer writes it.
const EVERYTHING: &str = r#"type $0 = opaque
type $1 = {f32, ptr buffer $1}
type $2 = [f32; 2]
type $3 = [f32; 2]
type $4 = [$2; 8 unsized]
type $5 = {}
intrinsic !0 "OpImageSample 2": texture
intrinsic !slope: derivative
intrinsic !modf: pure discontinuous
intrinsic !fetch: read
intrinsic !swap: atomic
intrinsic !raise: atomic max
intrinsic !barrier: barrier
intrinsic !kill: discard
intrinsic !trace: effect opaque
intrinsic !9 "debug": debug-value
intrinsic !10 "debug": debug-declare !9
global @image: ptr handle $0 read-only
global @1 "a \"b\" \\ \u{a} é": ptr buffer $1 key 0xfedcba9876543210
global @2 "twin": ptr output $4 position[*, 0] invariant[1] invariant[2, 1]
global @3 "twin": ptr private f16x2 key 0x1 aliased storage-only initializer f16x2(0.5, -inf)
global @count: i8 = specialized -3
global @negated: i8 = derived {
b0:
  %0 = neg i8 @count
  return %0
}
global @table: $2 = {1.0, undef f32}
global @zeros: $3 = null
global @sampler: $0 = opaque
global @total: ptr shared u32
entry tess_control "main one" = fn0 strict

fn0() -> void {
  %0 = variable $2 mediump
  %1 = @image mediump
b0:
  %2 = insert $2 @table[1], f32(0x7fc00001)
  %3 = copy $2 @zeros
  %4 = choose $2 true, %2, %3
  store %0, %4 volatile
  !10 %0
  %5 = access f32 %0, 1u in-bounds
  %6 = load f32 %5
  %7 = extract f32 %4[0]
  %8 = construct f32x2x2 %6, %7, f32x2(-0.0)
  %9 = swizzle f32x2 %8[3, 0] position
  %10 = load $0 %1
  %11 = !0 f32x4 %10, %9
  %12 = !raise u32 @total, 4294967295u
  !barrier
  %13 = call i64 fn1(-1, %11)
  selection b3 control[1]
  switch %13, b3(1e-45), -9223372036854775808: b1, 2: b2
b1:
  !kill
  halt
b2:
  unreachable
b3(%14: f32 precise mediump):
  %15 = lt bool %14, 1.0 keep strict
  loop b5, b4 control[8, 4]
  branch %15, b4, b5
b4:
  jump b3(2.0)
b5:
  return
}

fn1(%0: i32, %1: f32x4 mediump) -> i64 {
b0:
  %2 = convert i64 %0
  return %2
}
"#;

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Asserts that a module's text parses to one with the same text and the same behaviour.
#[track_caller]
fn assert_round_trip(module: &Module) -> usize {
    let printed = print(module);
    let parsed = parse(&printed);
    assert_eq!(print(&parsed), printed);
    assert_same_runs(module, &parsed, 2)
}

#[test]
fn every_form_prints_as_it_was_written() {
    assert_eq!(print(&parse(EVERYTHING)), EVERYTHING);
    assert_eq!(assert_round_trip(&prepared(&parse(EVERYTHING)).unwrap()), 2);
}

#[test]
fn the_example_in_the_reference_runs() {
    let reference = include_str!("../docs/ir.md");
    let module = parse(reference.split("```").nth(1).unwrap().trim_start_matches("text"));
    let lights = [("lights[2]", 0.5), ("lights[3]", 4.0), ("lights[6]", 1.0), ("lights[7]", 3.0)];
    let inputs = [&lights[..], &[("normal[2]", 1.0)]].concat();
    assert_eq!(effects(&module, &inputs), ["brightness[0] = 5.0"]);
    assert_eq!(effects(&module, &lights), ["discard = 0"]);
    assert_round_trip(&module);
}

#[test]
fn real_modules_go_round_before_and_after_they_are_prepared() {
    for folder in ["corpus/spirv", "tests/fixtures/spirv"] {
        let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        let paths = files.sort_by_file_name().into_iter().map(|file| file.unwrap().into_path());
        let mut finished = 0;
        for path in paths.filter(|path| path.extension().is_some_and(|end| end == "spv")) {
            println!("{}", path.display());
            let module = match spirv::read(&fs::read(&path).unwrap()) {
                Err(ReadError::Unsupported(_)) => continue,
                read => read.unwrap().0,
            };
            for form in prepared(&module).iter().chain([&module]) {
                finished += assert_round_trip(form);
            }
        }
        assert!(finished > 0, "nothing in {folder} ran");
    }
}

#[test]
fn random_programs_go_round_before_and_after_they_are_prepared() {
    for module in (0..20).map(|seed| parse(&programs::generate(seed))) {
        for form in prepared(&module).iter().chain([&module]) {
            assert_round_trip(form);
        }
    }
}

#[test]
fn shorthands_and_names_print_in_one_form() {
    let module = parse(
        "half(%x: f32) -> f32 { // A comment.
           %factor = f32(0.5)
           jump last
         dead:
           jump last
         last:
           %the.result = mul f32 %x, %factor
           return %the.result
         }",
    );
    let expected =
        "function(%0: f32) -> f32 {\nb0:\n  jump b1\nb1:\n  %1 = mul f32 %0, 0.5\n  return %1\n}\n";
    assert_eq!(print_function(&module, &module.functions[0]), expected);
}

#[test]
fn a_byte_order_mark_and_crlf_are_harmless() {
    let windows = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"));
    assert_eq!(print(&parse(&windows)), EVERYTHING);
}

#[test]
fn errors_give_the_line_and_the_cause() {
    let nested = format!("type $a = {}", "{".repeat(100_000));
    let cases = [
        ("\n\nbanana", 3, "found `banana`"),
        ("global @a: f32", 1, "is a pointer"),
        ("global @a: ptr input f32x5", 1, "expected a type"),
        ("global @a: ptr input f32 shiny", 1, "the end of the line"),
        ("global @a: ptr private f32 initializer 1", 1, "wrong type"),
        ("global @a: u8 = specialized 256", 1, "a value of type u8"),
        ("global @a: [f32; 2] = {1.0}", 1, "do not fit"),
        ("global @a: f32 = null\nglobal @a: f32 = null", 2, "`@a` is defined twice"),
        ("global @a \"open: f32 = null", 1, "string"),
        ("global @a: f32 = derived {\nreturn 1\n}", 1, "wrong operands"),
        ("type $a = [f32; 0]", 1, "needs an element"),
        ("type $a = {ptr buffer $b}", 1, "`$b` is never declared"),
        (&nested, 1, "nest deeper"),
        ("entry vertex main", 1, "expected a function"),
        ("f() {\nreturn", 2, "the text ends"),
        ("f() {\n}", 2, "the block to end"),
        ("f() {\nreturn\nreturn\n}", 3, "expected `}`"),
        ("f() {\nreturn\n}\nf() {\nreturn\n}", 4, "`f` is defined twice"),
        ("f() {\njump a\n}", 2, "a block of this function"),
        ("f() {\njump a\na:\njump a\na:\nreturn\n}", 5, "`a` is defined twice"),
        ("f() {\njump a\na:\njump a\n}", 1, "not structured"),
        ("f() {\n%a = neg f32 %b\nreturn\n}", 2, "defined above, found `%b`"),
        ("f() {\n%a = negate f32 1.0\nreturn\n}", 2, "expected an operation"),
        ("f() {\n\n%a = add f32 1.0, 1\nreturn\n}", 3, "do not fit the operation"),
        ("f() {\n%a = neg f32x2 f32x2(1, 2, 3)\nreturn\n}", 2, "does not have 3 lanes"),
        ("f() {\n%a = swizzle f32x2 1.0[0]\nreturn\n}", 2, "indices"),
        ("f() {\ncall f()\nreturn\n}", 1, "calls itself"),
        (
            "f() -> f32 {\nbranch true, a, b\na:\n%x = neg f32 1.0\njump b\nb:\nreturn %x\n}",
            1,
            "every path",
        ),
    ];
    for (source, line, cause) in cases {
        let error = text::parse(source).expect_err(source);
        assert!(error.line == line && error.cause.contains(cause), "{source}\n{error}");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn constants_keep_every_bit(
        scalar in prop::sample::select(Scalar::all().collect::<Vec<_>>()),
        lanes in prop::collection::vec(
            prop_oneof![any::<u64>(), any::<u64>().prop_map(|bits| bits | 0x7ff0_0000_7f80_7c00), 0..4u64],
            1..=4,
        ),
    ) {
        let ty = Numeric::vector(scalar, lanes.len());
        let constant = Constant { ty, lanes: lanes.iter().map(|bits| bits & scalar.mask()).collect() };
        let (mut module, mut function) = (Module::default(), Function::new(ty.into()));
        let (block, operand) = (function.add_block(), Some(module.constant_value(&mut function, constant)));
        function[block].exit = Exit { kind: ExitKind::Return, operand, ..Exit::default() };
        module.functions.push(function);
        prop_assert_eq!(parse(&print(&module)).constants, module.constants);
    }

    /// Each case moves, drops or overwrites a word or a line of valid text.
    #[test]
    fn damaged_text_is_an_error_or_a_valid_module(
        separator in prop::sample::select(vec![" ", "\n", ""]),
        (from, to, keep) in any::<(prop::sample::Index, prop::sample::Index, bool)>(),
    ) {
        let mut pieces: Vec<&str> = EVERYTHING.split(separator).collect();
        let (from, to) = (from.index(pieces.len()), to.index(pieces.len()));
        pieces[to] = if keep { pieces[from] } else { std::mem::take(&mut pieces[from]) };
        let damaged = pieces.join(separator);
        match text::parse(&damaged) {
            Ok(module) => prop_assert_eq!(print(&parse(&print(&module))), print(&module)),
            Err(error) => prop_assert!((1..=damaged.lines().count()).contains(&error.line)),
        }
    }
}
