use super::*;

/// Asserts how many are left of an instruction that runs before and after `between`.
#[track_caller]
fn check_twice(instruction: &str, between: &str, left: usize) {
    let source = format!("%a = {instruction}\n{between}\n%b = {instruction}\n!emit %a, %b\nreturn");
    check(&source, &[(instruction.split(" %").next().unwrap(), left)]);
}

#[test]
fn equal_instructions_merge() {
    for instruction in ["mul i32 %i, %j", "load i32 @memory", "!read i32 %i", "!sample f32 %i"] {
        check_twice(instruction, "", 1);
    }
    check_twice("load f32 @x", "store @memory, 1\n!barrier", 1);
}

#[test]
fn reads_do_not_merge_across_what_may_write() {
    let in_one_arm = "selection on\nbranch %c, write, on\nwrite:\nstore @memory, 9\njump on\non:";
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
