//! Inlining, variable promotion, value numbering and strict regions.

mod ir_support;

use eggshade::ir::pass::{prepare, strict_values};
use eggshade::ir::text::print_function;
use ir_support::{assert_same_runs, body, parse, prepared, programs};

/// What the programs here may use.
const DECLARATIONS: &str = "
    intrinsic !emit: effect
    intrinsic !barrier: barrier
    intrinsic !discard: discard
    intrinsic !sample: texture
    intrinsic !slope: derivative
    intrinsic !read: read
    intrinsic !modf: pure discontinuous
    intrinsic !count: atomic add
    global @i: ptr input i32 read-only
    global @j: ptr input i32 read-only
    global @x: ptr input f32 read-only
    global @table: ptr buffer [i32; 4] read-only
    global @memory: ptr buffer i32
    global @other: ptr buffer i32
    global @shared: ptr shared i32
    global @out: ptr output i32
    global @color: ptr output f32
    global @fixed: ptr output {f32, f32} invariant[1]
    entry fragment main
";

/// The start of a function that has two inputs and a condition on each.
const MAIN: &str = "
    main() {
      %i = load i32 @i
      %j = load i32 @j
      %c = lt bool %i, 2
      %d = lt bool %j, 2
";

/// The text of the first entry point once it is prepared, which must not change what it does.
#[track_caller]
fn prepare_text(source: &str) -> String {
    let before = parse(source);
    let after = prepared(&before).expect("a supported program");
    assert_eq!(assert_same_runs(&before, &after, 48), 48);
    print_function(&after, body(&after, &after.entries[0]))
}

/// Asserts how often each phrase occurs in the prepared text.
#[track_caller]
fn assert_counts(source: &str, counts: &[(&str, usize)]) {
    let text = prepare_text(source);
    for &(phrase, count) in counts {
        assert_eq!(text.matches(phrase).count(), count, "`{phrase}` in\n{text}");
    }
}

/// As [`assert_counts`], for what follows [`MAIN`].
#[track_caller]
fn check(rest: &str, counts: &[(&str, usize)]) {
    assert_counts(&format!("{DECLARATIONS}{MAIN}{rest}\n}}"), counts);
}

#[track_caller]
fn refusal(rest: &str) -> String {
    prepared(&parse(&format!("{DECLARATIONS}{MAIN}{rest}\n}}"))).expect_err("a refusal").0
}

#[test]
fn random_programs_keep_their_structure_and_their_effects() {
    let (mut inlined, mut finished) = (0, 0);
    for seed in 0..300 {
        let before = parse(&programs::generate(seed));
        match prepared(&before) {
            Ok(after) => {
                assert_eq!(body(&after, &after.entries[0]).callees().count(), 0);
                finished += assert_same_runs(&before, &after, 12);
                inlined += 1;
            }
            Err(reason) => assert!(reason.0.contains("loop's increment"), "{seed}: {reason}"),
        }
    }
    assert!(inlined >= 240 && finished >= inlined * 11, "{inlined} inlined, {finished} finished");
}

mod inlining {
    use super::*;

    /// A program that calls a function with this body on its two inputs.
    fn calling(callee: &str) -> String {
        format!(
            "%r = call i32 f(%i, %j)
             store @out, %r
             return
           }}
           f(%i: i32, %j: i32) -> i32 {{
             %c = lt bool %i, 2
             %d = lt bool %j, 2
             {callee}"
        )
    }

    #[test]
    fn nested_calls_become_one_block() {
        let callee = "%a = call i32 g(%i)
             %b = call i32 g(%j)
             %r = sub i32 %a, %b
             return %r
           }
           g(%x: i32) -> i32 {
             %r = mul i32 %x, 3
             return %r";
        check(&calling(callee), &[("call", 0), ("jump", 0), ("mul", 2)]);
    }

    #[test]
    fn the_rest_of_a_function_becomes_the_else_of_its_guards() {
        let callee = "selection second
             branch %c, early, second
           early:
             return 10
           second:
             selection rest
             branch %d, later, rest
           later:
             return 20
           rest:
             !emit %i
             return %j";
        check(&calling(callee), &[("switch", 0), ("branch", 2)]);
    }

    #[test]
    fn arms_that_both_return_need_no_switch() {
        let callee = "selection dead
             branch %c, yes, no
           yes:
             return 10
           no:
             return %j
           dead:
             unreachable";
        check(&calling(callee), &[("switch", 0), ("unreachable", 0)]);
    }

    #[test]
    fn a_rest_that_two_paths_reach_is_skipped_with_a_switch_and_not_copied() {
        let callee = "selection rest
             branch %c, outer, rest
           outer:
             selection inner
             branch %d, early, inner
           early:
             return 10
           inner:
             jump rest
           rest:
             !emit %i
             return %j";
        check(&calling(callee), &[("switch", 1), ("branch", 2), ("!emit", 1)]);
    }

    #[test]
    fn arms_may_meet_before_their_merge_block_and_return_there() {
        let callee = "selection dead
             branch %c, yes, no
           yes:
             jump both(10)
           no:
             jump both(%j)
           both(%r: i32):
             return %r
           dead:
             unreachable";
        check(&calling(callee), &[("branch", 1)]);
    }

    #[test]
    fn a_return_leaves_two_loops_one_at_a_time() {
        let callee = "jump rows(0)
           rows(%row: i32):
             %more = lt bool %row, %i
             loop missed, next_row
             branch %more, columns(0), missed
           columns(%column: i32):
             %again = lt bool %column, 2
             loop row_done, next_column
             branch %again, test, row_done
           test:
             %sum = add i32 %row, %column
             %hit = eq bool %sum, %j
             selection no_hit
             branch %hit, found, no_hit
           found:
             return %row
           no_hit:
             jump next_column
           next_column:
             %right = add i32 %column, 1
             jump columns(%right)
           row_done:
             jump next_row
           next_row:
             %down = add i32 %row, 1
             jump rows(%down)
           missed:
             return -1";
        check(&calling(callee), &[("switch", 1), ("loop", 2), ("branch", 5)]);
    }

    #[test]
    fn a_return_from_a_switch_keeps_the_merge_blocks_values() {
        let callee = "selection rest
             switch %i, rest(%j), 1: early, 2: rest_of_two
           early:
             return 10
           rest_of_two:
             jump rest(20)
           rest(%v: i32):
             !emit %v
             return %v";
        check(&calling(callee), &[("switch", 2), ("branch", 1)]);
    }

    #[test]
    fn a_switch_whose_cases_all_return_tests_no_flag() {
        let callee = "selection dead
             switch %i, other, 1: one
           one:
             return 10
           other:
             return %j
           dead:
             unreachable";
        check(&calling(callee), &[("branch", 0), ("unreachable", 0)]);
    }

    /// A loop that may return before it defines what the code after it uses.
    fn defining_late(definition: &str, after: &str) -> String {
        calling(&format!(
            "jump header(0)
           header(%n: i32):
             loop done, latch
             jump test
           test:
             %hit = eq bool %n, %j
             selection latch_path
             branch %hit, early, latch_path
           early:
             return 10
           latch_path:
             %late = {definition}
             jump latch
           latch:
             %next = add i32 %n, 1
             %more = lt bool %next, %i
             branch %more, header(%next), done
           done:
             {after}"
        ))
    }

    #[test]
    fn a_value_that_a_return_bypasses_still_reaches_its_uses() {
        check(&defining_late("mul i32 %n, 7", "return %late"), &[("variable", 0), ("mul", 1)]);
    }

    #[test]
    fn a_pointer_that_a_return_bypasses_is_refused() {
        let source = defining_late("access i32 @table, %n", "%v = load i32 %late\nreturn %v");
        assert!(refusal(&source).contains("outlives a loop"));
    }

    #[test]
    fn a_long_run_of_guards_does_not_nest_without_bound() {
        let guard = |n| {
            format!(
                "%is{n} = eq bool %i, {n}\nselection after{n}\nbranch %is{n}, early{n}, after{n}
                 early{n}:\nreturn {n}\nafter{n}:\n"
            )
        };
        let guards: String = (1..1100).map(guard).collect();
        check(&calling(&(guards + "return %j")), &[("switch", 1)]);
    }

    const DISCARDING: &str = "selection rest
             branch %c, gone, rest
           gone:
             !discard
             halt
           rest:
             return %j";

    #[test]
    fn a_discard_in_a_callee_ends_the_caller() {
        check(&calling(DISCARDING), &[("halt", 1), ("switch", 0)]);
        check(&calling("!discard\nhalt"), &[("halt", 1), ("store", 0), ("return", 0)]);
    }

    /// The same call in a loop of one block, which is its own continue construct.
    fn calling_in_a_loop(callee: &str) -> String {
        let in_loop = "jump header(0)
           header(%n: i32):
             %r = call i32 f(%n, %j)
             %next = add i32 %n, 1
             %more = lt bool %next, %i
             loop done, header
             branch %more, header(%next), done
           done:";
        calling(callee).replace("%r = call i32 f(%i, %j)", in_loop)
    }

    #[test]
    fn a_call_in_a_loop_header_moves_into_the_body() {
        check(&calling_in_a_loop(DISCARDING), &[("loop", 1), ("halt", 1)]);
    }

    #[test]
    fn a_dead_end_in_a_loops_increment_is_refused() {
        let dead_merge = "selection rest
             switch %i, rest, 1: one
           one:
             selection dead
             branch %d, yes, no
           yes:
             return 1
           no:
             return 2
           dead:
             unreachable
           rest:
             return 3";
        for callee in [DISCARDING, dead_merge] {
            let source = calling_in_a_loop(callee)
                .replace("%r = call", "loop done, latch\njump latch\nlatch:\n%r = call")
                .replace("loop done, header", "");
            assert!(refusal(&source).contains("loop's increment"));
        }
    }

    #[test]
    fn calls_that_multiply_without_bound_are_refused() {
        let doubling = |n: u32| format!("}}\ng{n}() {{\ncall g{0}()\ncall g{0}()\nreturn\n", n + 1);
        let functions: String = (0..30).map(doubling).collect();
        let work = "!emit 1\n".repeat(1000);
        let source = format!("call g0()\nreturn\n{functions}}}\ng30() {{\n{work}return");
        assert!(refusal(&source).contains("instructions after inlining"));
    }
}

mod promotion {
    use super::*;

    #[test]
    fn a_variable_becomes_parameters_at_joins_and_loop_headers() {
        let source = "%n = variable i32 mediump
             store %n, 0
             selection header_path
             branch %c, set, header_path
           set:
             store %n, %j
             jump header_path
           header_path:
             jump header
           header:
             %old = load i32 %n
             %new = add i32 %old, 2
             store %n, %new
             %more = lt bool %new, 5
             loop done, header
             branch %more, header, done
           done:
             %last = load i32 %n
             store @out, %last
             return";
        check(source, &[("variable", 0), ("store", 1), (": i32 mediump)", 2)]);
    }

    #[test]
    fn members_columns_and_lanes_are_written_apart_and_read_together() {
        let source = "%s = variable {i32, [f32x2x2; 2]}
             %x = load f32 @x
             %pair = construct [f32x2x2; 2] f32x2x2(1, 2, 3, 4), f32x2x2(5, 6, 7, 8)
             %start = construct {i32, [f32x2x2; 2]} %i, %pair
             store %s, %start
             %lane = access f32 %s, 1, 1, 1, 0
             store %lane, %x
             %column = access f32x2 %s, 1, 0, 1
             store %column, f32x2(9, 10)
             %whole = load {i32, [f32x2x2; 2]} %s
             !emit %whole
             return";
        check(source, &[("variable", 0), ("store", 0), ("extract", 0)]);
    }

    #[test]
    fn a_variable_that_is_passed_to_a_function_is_promoted() {
        let source = "%v = variable i32
             call set(%v, %i)
             %r = load i32 %v
             store @out, %r
             return
           }
           set(%p: ptr function i32, %x: i32) {
             store %p, %x
             return";
        check(source, &[("variable", 0), ("store @out, %0", 1)]);
    }

    #[test]
    fn a_variable_whose_address_matters_stays_in_memory() {
        let uses = [
            "%p = access i32 %v, %i\nstore %p, 5",
            "%p = access i32 %v, 1\nstore %p, 5 volatile",
            "%p = access i32 %v, 1\n!emit %p",
            "%a = access i32 %v, 1\n%b = access i32 %v, 2\njump on(%a)\non(%p: ptr function i32):\nstore %p, 5",
        ];
        for used in uses {
            let source = format!(
                "%v = variable [i32; 4]
                 %start = construct [i32; 4] 1, 2, 3, %j
                 store %v, %start
                 {used}
                 %end = load [i32; 4] %v
                 !emit %end
                 return"
            );
            check(&source, &[("variable", 1), ("load $", 1)]);
        }
    }

    #[test]
    fn a_private_global_starts_as_its_initializer() {
        let source = "global @list: [i32; 2] = {3, 4}
           global @own: ptr private [i32; 2] initializer @list
           global @out: ptr output i32
           entry vertex main
           main() {
             %p = access i32 @own, 1
             %v = load i32 %p
             store @out, %v
             return
           }";
        assert_counts(source, &[("load", 0), ("store @out, 4", 1)]);
    }

    #[test]
    fn an_output_keeps_its_stores_and_is_read_back_only_where_others_write_it() {
        for (stage, loads) in [("geometry", 0), ("tess_control", 1), ("mesh", 1), ("task", 1)] {
            let source = format!(
                "intrinsic !barrier: barrier
                 global @out: ptr output i32
                 entry {stage} main
                 main() {{
                   store @out, 1
                   !barrier
                   %old = load i32 @out
                   %new = add i32 %old, 1
                   store @out, %new
                   return
                 }}"
            );
            assert_counts(&source, &[("store", 2), ("load", loads)]);
        }
    }

    #[test]
    fn a_debugger_is_told_each_value_of_a_promoted_variable() {
        let source = format!(
            "intrinsic !value: debug-value\nintrinsic !declare: debug-declare !value
             {DECLARATIONS}{MAIN}
               %v = variable i32
               !declare %v
               store %v, %i
               store @out, %i
               store %v, %j
               return
             }}"
        );
        assert_counts(&source, &[("!declare", 0), ("!value %0", 1), ("!value undef i32", 1)]);
    }
}

mod numbering {
    use super::*;

    /// Asserts how many are left of an instruction that runs before and after `between`.
    #[track_caller]
    fn check_twice(instruction: &str, between: &str, left: usize) {
        let source =
            format!("%a = {instruction}\n{between}\n%b = {instruction}\n!emit %a, %b\nreturn");
        check(&source, &[(instruction.split(" %").next().unwrap(), left)]);
    }

    #[test]
    fn equal_instructions_merge() {
        for instruction in ["mul i32 %i, %j", "load i32 @memory", "!read i32 %i", "!sample f32 %i"]
        {
            check_twice(instruction, "", 1);
        }
        check_twice("load f32 @x", "store @memory, 1\n!barrier", 1);
    }

    #[test]
    fn reads_do_not_merge_across_what_may_write() {
        let in_one_arm =
            "selection on\nbranch %c, write, on\nwrite:\nstore @memory, 9\njump on\non:";
        let writes = [
            "store @memory, 9",
            "store @other, 9",
            "!barrier",
            "%n = !count i32 @memory, 1",
            in_one_arm,
        ];
        for between in writes {
            for instruction in ["load i32 @memory", "load i32 @shared", "!read i32 %i"] {
                check_twice(instruction, between, 2);
            }
        }
    }

    #[test]
    fn a_load_in_a_loop_sees_the_store_of_the_last_round() {
        let source = "%before = load i32 @memory
             jump header
           header:
             %now = load i32 @memory
             %next = add i32 %now, 1
             store @memory, %next
             %more = lt bool %next, 3
             loop done, header
             branch %more, header, done
           done:
             store @out, %before
             return";
        check(source, &[("load i32 @memory", 2)]);
    }

    #[test]
    fn volatile_loads_and_atomics_are_neither_merged_nor_removed() {
        check_twice("load i32 @memory volatile", "%unused = load i32 @memory volatile", 3);
        check_twice("!count i32 @memory, 1", "%unused = !count i32 @memory, 1", 3);
    }

    #[test]
    fn instructions_with_other_flags_stay_apart() {
        let source = "%x = load f32 @x
             %a = mul f32 %x, %x
             %b = mul f32 %x, %x precise
             %e = mul f32 %x, %x mediump
             !emit %a, %b, %e
             return";
        check(source, &[("mul", 3)]);
    }

    /// Lines that define `%v#`, under two guards of which neither, one or both may hold.
    fn under_two_guards(lines: &str) -> String {
        let [first, second] = ["1", "2"].map(|number| lines.replace('#', number));
        format!(
            "selection between\nbranch %c, first, between
             first:\n{first}\n!emit %v1\njump between
             between:\nselection done\nbranch %d, second, done
             second:\n{second}\n!emit %v2\njump done
             done:\nreturn"
        )
    }

    /// The same in the two arms of one branch.
    fn in_both_arms(lines: &str) -> String {
        let [first, second] = ["1", "2"].map(|number| lines.replace('#', number));
        format!(
            "selection done\nbranch %c, first, second
             first:\n{first}\n!emit %v1\njump done
             second:\n{second}\nstore @out, %v2\njump done
             done:\nreturn"
        )
    }

    const LOOKUP: &str = "%p# = access i32 @table, %i\n%v# = load i32 %p#";

    #[test]
    fn a_guarded_load_or_division_stays_under_its_guard() {
        check(&under_two_guards(LOOKUP), &[("access", 2), ("load i32 %", 2)]);
        check(&under_two_guards(&LOOKUP.replace("%i", "1")), &[("load i32 %", 2)]);
        check(&under_two_guards("%v# = div i32 %i, %j"), &[("div", 2)]);
    }

    #[test]
    fn a_load_moves_up_where_it_leaves_no_guard() {
        check(&in_both_arms(LOOKUP), &[("load i32 %", 1)]);
        check(&under_two_guards("%v# = load f32 @x"), &[("load f32", 1)]);
    }

    #[test]
    fn lookups_derivatives_and_changing_loads_stay_in_their_arms() {
        for word in ["!sample i32", "!slope i32", "load i32"] {
            let operand = if word == "load i32" { "@memory" } else { "0.5" };
            let instruction = format!("{word} {operand}");
            check(&in_both_arms(&format!("%v# = {instruction}")), &[(&instruction, 2)]);
        }
    }

    /// Neighbouring invocations may leave a loop in different rounds, and meet again after it.
    #[test]
    fn a_lookup_or_derivative_in_a_loop_is_not_reused_after_it() {
        for (word, left) in [("!sample", 2), ("!slope", 2), ("sin", 1)] {
            let source = format!(
                "%x = load f32 @x
                 jump header(0)
               header(%n: i32):
                 %inside = {word} f32 %x
                 loop done, latch
                 jump latch
               latch:
                 %again = {word} f32 %x
                 !emit %inside, %again
                 %next = add i32 %n, 1
                 %more = lt bool %next, %i
                 branch %more, header(%next), done
               done:
                 %after = {word} f32 %x
                 store @color, %after
                 return"
            );
            check(&source, &[(word, left)]);
        }
    }

    #[test]
    fn members_of_known_aggregates_and_parameters_with_one_value_fold() {
        let source = "%s = construct {i32, i32} %i, 1
             %t = insert {i32, i32} %s[1], %j
             %a = extract i32 %t[0]
             %b = extract i32 %t[1]
             selection done
             branch %c, arm, done(%a)
           arm:
             jump done(%i)
           done(%p: i32):
             !emit %p, %b
             return";
        check(source, &[("$", 0), ("!emit %0, %1", 1)]);
    }
}

mod strict_regions {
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
        format!(
            "%A = mul f32 %x, 3.0\n%B = add f32 %A, 1.0\n%r = {instruction}\n!emit %r, %B\nreturn"
        )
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
}
