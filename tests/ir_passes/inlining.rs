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
