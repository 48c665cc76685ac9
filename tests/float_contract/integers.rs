//! Clause 5: integers wrap, and undefined behaviour deletes no code.

use crate::support::relaxed;

#[test]
fn integers_wrap() {
    let greatest = [("i[0]", f64::from(i32::MAX))];
    let compared = relaxed(
        "%x = add i32 %i, 1\n%y = lt bool %x, %i\n%z = select i32 %y, 1, 0\nstore @int, %z",
    );
    assert_eq!(compared.effects(&greatest), ["int[0] = 1"]);
    let halved = relaxed("%x = mul i32 %i, 2\n%y = div i32 %x, 2\nstore @int, %y");
    assert_eq!(halved.effects(&greatest), ["int[0] = -1"]);
    let folded = relaxed("%x = add i32 %i, 2147483647\n%y = add i32 %x, 2\nstore @int, %y");
    assert_eq!(folded.stored("int"), "(add -2147483647 i)");
}

#[test]
fn a_range_that_may_wrap_proves_nothing() {
    let is_negative = |mask: i32| {
        let body = format!(
            "%x = and i32 %i, {mask}\n%y = add i32 %x, 1\n%z = abs i32 %y\n%n = lt bool %z, 0"
        );
        relaxed(&format!("{body}\n%e = select i32 %n, %j, %k\nstore @int, %e")).stored("int")
    };
    assert!(is_negative(i32::MAX).starts_with("(select"));
    assert_eq!(is_negative(255), "k");
}

#[test]
fn undefined_behaviour_deletes_no_code() {
    for undefined in [
        "%x = div i32 %i, 0",
        "%x = div i32 -2147483648, -1",
        "%x = shl i32 %i, 40",
        "%x = add i32 %i, undef i32",
        "%x = sqrt f32 -1.0",
        "%far = access f32 @table, 1000\n%x = load f32 %far",
    ] {
        let outcome = relaxed(&format!(
            "%test = lt bool %j, 1\nselection done\nbranch %test, arm, done
             arm:\n!at 1\n{undefined}\n!emit %x\nstore @out, %a\njump done\ndone:\n!at 2\nstore @other, %b"
        ));
        assert_eq!(outcome.places("!emit"), [1], "{undefined}");
        assert_eq!(outcome.places("store"), [1, 2], "{undefined}");
    }
}

#[test]
fn what_a_driver_may_define_is_not_folded() {
    let folded = |operation| relaxed(&format!("%x = {operation}\nstore @int, %x")).stored("int");
    assert_eq!(folded("div i32 7, 0"), "(div 7 0)");
    assert_eq!(folded("div i32 7, 2"), "3");
    let root = |of| relaxed(&format!("%x = sqrt f32 {of}\nstore @out, %x")).stored("out");
    assert_eq!([root("-4.0"), root("4.0")], ["(sqrt -4.0)", "2.0"]);
}
