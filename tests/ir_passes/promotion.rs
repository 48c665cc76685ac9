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
