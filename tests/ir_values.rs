//! The value of each operation, against answers worked out from the SPIR-V and GLSL.std.450
//! specifications, and the interpreter on each kind of control flow and effect.

mod ir_support;

use eggshade::ir::value::fold;
use eggshade::ir::{Constant, Function, Math, Op};
use ir_support::{effects, parse};

/// Each row is `operation operands = result`, or `~` where the result may be a few roundings off.
const ANSWERS: &str = include_str!("ir_support/answers.txt");

struct Row {
    text: &'static str,
    op: Math,
    operands: Vec<Constant>,
    result: Constant,
    exact: bool,
}

fn rows() -> impl Iterator<Item = Row> {
    ANSWERS.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).map(row)
}

fn row(text: &'static str) -> Row {
    let (question, answer) = text.split_once(['=', '~']).expect(text);
    let (name, operands) = question.split_once(' ').expect(text);
    let module =
        parse(&format!("intrinsic !row: effect\nf() {{\n!row {operands}, {answer}\nreturn\n}}"));
    let function = &module.functions[0];
    let args = function[function[Function::ENTRY].insts[0]].args.iter();
    let constant = |op: Op| module.constant(op).expect(text).clone();
    let mut operands: Vec<Constant> = args.map(|&arg| constant(function[arg].op)).collect();
    let result = operands.pop().expect(text);
    Row { text, op: Math::named(name).expect(text), operands, result, exact: text.contains('=') }
}

impl Row {
    fn is_right(&self) -> bool {
        let (ty, operands) = (self.result.ty, self.operands.iter().collect::<Vec<_>>());
        let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
        assert_eq!(self.op.result(&types, ty), Some(ty), "the types in {}", self.text);
        let agree = |(&found, &wanted): (&u64, &u64)| {
            let (a, b) = (ty.scalar.decode(found), ty.scalar.decode(wanted));
            let close = (a - b).abs() <= 4.0 * ty.scalar.roundoff() * b.abs();
            found == wanted || a.is_nan() && b.is_nan() || !self.exact && close
        };
        let found = fold(self.op, ty, &operands).lanes;
        found.len() == ty.lanes() && found.iter().zip(&self.result.lanes).all(agree)
    }
}

#[test]
fn operations_give_the_known_answers() {
    let wrong: Vec<&str> = rows().filter(|row| !row.is_right()).map(|row| row.text).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_operation_has_a_known_answer() {
    let covered: Vec<Math> = rows().map(|row| row.op).collect();
    let missing: Vec<_> = Math::ALL.iter().filter(|op| !covered.contains(op)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn commutative_operations_give_the_same_answers_either_way_round() {
    for mut row in rows().filter(|row| row.op.is_commutative()) {
        row.operands.swap(0, 1);
        assert!(row.is_right(), "{}", row.text);
    }
}

/// What a function that starts by loading `%i` does for a value of that input.
fn run(rest: &str, i: f64, inputs: &[(&str, f64)]) -> Vec<String> {
    let module = parse(&format!(
        "intrinsic !emit: effect
         intrinsic !barrier: barrier
         intrinsic !discard: discard
         intrinsic !add: atomic add
         intrinsic !min: atomic min
         global @i: ptr input i32 read-only
         global @out: ptr output i32
         global @color: ptr output f32x2
         global @buffer: ptr buffer {{i32, [i32x2; 4 unsized]}}
         global @counter: ptr buffer i32
         global @shared: ptr shared i32
         global @own: ptr private i32 initializer 5
         global @size: i32 = specialized 6
         global @area: i32 = derived {{
           %square = mul i32 @size, @size
           return %square
         }}
         global @sizes: [i32; 2] = {{@size, @area}}
         global @zeros: [i32; 2] = null
         entry fragment main
         main() {{
           %i = load i32 @i
           {rest}
         }}"
    ));
    effects(&module, &[inputs, &[("i[0]", i)]].concat())
}

/// Asserts what a function stores in `@out` for each input.
#[track_caller]
fn assert_outputs(rest: &str, cases: &[(i32, i32)]) {
    for &(input, output) in cases {
        assert_eq!(run(rest, input.into(), &[]), [format!("out[0] = {output}")], "for {input}");
    }
}

#[test]
fn a_branch_takes_its_first_edge_on_true() {
    let source = "%negative = lt bool %i, 0
          selection done
          branch %negative, flip, done(%i)
        flip:
          %flipped = neg i32 %i
          jump done(%flipped)
        done(%size: i32):
          store @out, %size
          return";
    assert_outputs(source, &[(-3, 3), (0, 0), (4, 4)]);
}

#[test]
fn a_switch_has_signed_cases_a_default_and_fallthrough() {
    let source = "selection done
          switch %i, done(0), -1: first, 7: second(20)
        first:
          jump second(10)
        second(%base: i32):
          %sum = add i32 %base, 1
          jump done(%sum)
        done(%result: i32):
          store @out, %result
          return";
    assert_outputs(source, &[(-1, 11), (7, 21), (1, 0)]);
}

#[test]
fn a_loop_passes_all_its_values_at_once() {
    let fibonacci = "jump header(0, 1, 0)
        header(%n: i32, %a: i32, %b: i32):
          %more = lt bool %n, %i
          loop done, latch
          branch %more, latch, done
        latch:
          %next = add i32 %n, 1
          %sum = add i32 %a, %b
          jump header(%next, %sum, %a)
        done:
          store @out, %b
          return";
    assert_outputs(fibonacci, &[(0, 0), (1, 1), (2, 1), (10, 55)]);
}

#[test]
fn an_early_return_skips_the_rest_of_its_own_function() {
    let source = "%v = variable i32
          store %v, 100
          %result = call i32 f(%i, %v)
          %left = load i32 %v
          %sum = add i32 %result, %left
          store @out, %sum
          return
        }
        f(%i: i32, %p: ptr function i32) -> i32 {
          %zero = eq bool %i, 0
          selection rest
          branch %zero, early, rest
        early:
          return 1
        rest:
          store %p, 200
          return 2";
    assert_outputs(source, &[(0, 101), (1, 202)]);
}

#[test]
fn a_discard_in_a_callee_ends_the_invocation() {
    let source = "store @counter, 1
          call f()
          store @counter, 2
          return
        }
        f() {
          !discard
          halt";
    assert_eq!(run(source, 0.0, &[]), ["counter[0] = 1", "discard = 0"]);
}

#[test]
fn a_run_that_does_not_finish_says_why() {
    let endless = "jump header\nheader:\nloop done, header\njump header\ndone:\nunreachable";
    assert_eq!(run(endless, 0.0, &[]), ["OutOfSteps"]);
    assert_eq!(run("unreachable", 0.0, &[]), ["Unreachable"]);
}

#[test]
fn globals_have_their_declared_values() {
    let source = "%own = load i32 @own\n!emit %own, @sizes, @zeros\nreturn";
    assert_eq!(
        run(source, 0.0, &[])[1..],
        ["5", "6", "36", "0", "0"].map(|n| format!("emit = {n}"))
    );
}

#[test]
fn aggregates_and_swizzles_move_the_right_lanes() {
    let source = "%matrix = construct f32x2x3 f32x2(1, 2), 3.0, f32x3(4, 5, 6)
          %picked = swizzle f32x2 %matrix[5, 2]
          %first = construct {i32, f32x2} %i, f32x2(7, 8)
          %second = insert {i32, f32x2} %first[1], %picked
          %zero = eq bool %i, 0
          %chosen = choose {i32, f32x2} %zero, %first, %second
          %member = extract f32x2 %chosen[1]
          store @color, %member
          return";
    assert_eq!(run(source, 0.0, &[]), ["color[0] = 7.0", "color[1] = 8.0"]);
    assert_eq!(run(source, 1.0, &[]), ["color[0] = 6.0", "color[1] = 3.0"]);
}

#[test]
fn a_buffer_is_read_and_written_by_lane_and_the_last_store_counts() {
    let source = "%element = access i32x2 @buffer, 1, %i
          %lane = access i32 %element, 1
          store %lane, 1
          store %lane, 2
          %read = load i32x2 %element
          %scaled = mul i32x2 %read, 10
          %target = access i32x2 @buffer, 1, 0
          store %target, %scaled
          return";
    let expected = ["buffer[1] = 70", "buffer[2] = 20", "buffer[6] = 2"];
    assert_eq!(run(source, 2.0, &[("buffer[5]", 7.0)]), expected);
}

#[test]
fn an_atomic_returns_the_old_value_and_leaves_the_combined_one() {
    let source = "%first = !add i32 @counter, %i
          %second = !min i32 @counter, -2
          %both = construct i32x2 %first, %second
          %target = access i32x2 @buffer, 1, 0
          store %target, %both
          return";
    let trace = run(source, 3.0, &[("counter[0]", 10.0)]);
    let stores = |name| trace.iter().filter(move |line| line.starts_with(name)).collect::<Vec<_>>();
    assert_eq!(stores("counter"), ["counter[0] = 13", "counter[0] = -2"]);
    assert_eq!(stores("buffer"), ["buffer[1] = 10", "buffer[2] = 13"]);
}

#[test]
fn a_barrier_shows_stores_and_lets_others_overwrite_shared_memory_alone() {
    let source = "store @shared, 9
          store @own, 9
          %before = load i32 @shared
          !barrier
          %after = load i32 @shared
          %own = load i32 @own
          !emit %before, %after, %own
          return";
    let expected = ["shared[0] = 9", "barrier = 0", "emit = 0", "emit = 9", "emit = 0", "emit = 9"];
    assert_eq!(run(source, 0.0, &[]), expected);
}

#[test]
fn a_lookup_is_a_smooth_function_of_its_name_image_and_coordinate() {
    let lookup = |name: &str, image: &str, coordinate: f32| {
        let module = parse(&format!(
            "intrinsic !{name}: texture
             global @{image}: ptr handle opaque read-only
             global @out: ptr output f64
             entry fragment main
             main() {{
               %image = load opaque @{image}
               %texel = !{name} f64 %image, {coordinate:?}
               store @out, %texel
               return
             }}"
        ));
        let entry = &module.entries[0];
        let run = ir_support::run(&module, ir_support::body(&module, entry), entry, 0);
        f64::from_bits(run.trace[0].bits)
    };
    let texel = lookup("sample", "albedo", 0.25);
    let change = |other: f64| ((other - texel) / texel).abs();
    assert_eq!(lookup("sample", "albedo", 0.25), texel);
    assert!((1e-12..1e-6).contains(&change(lookup("sample", "albedo", 0.25f32.next_up()))));
    assert!(change(lookup("sample", "albedo", 0.75)) > 1e-3);
    assert!(change(lookup("sample", "normals", 0.25)) > 1e-3);
    assert!(change(lookup("fetch", "albedo", 0.25)) > 1e-3);
}

#[test]
fn a_computed_nan_has_one_bit_pattern() {
    use eggshade::ir::value::primitive;
    let (ty, nan) = (eggshade::ir::Scalar::F32, 0x7fc0_0000);
    assert_eq!(primitive(Math::Neg, ty, ty, &[nan]), nan);
    assert_eq!(primitive(Math::Mul, ty, ty, &[0, ty.encode(f64::INFINITY)]), nan);
}
