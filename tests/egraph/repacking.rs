//! Vector and matrix arithmetic that was written out lane by lane.

use crate::support::{relaxed, strict};

/// Names the lanes of a value `NAME0`, `NAME1` and so on.
fn lanes(name: &str, count: usize) -> String {
    (0..count).map(|lane| format!("%{name}{lane} = swizzle f32 %{name}[{lane}]\n")).collect()
}

/// `out = a * b` in scalars, where `a` is 4 by 4 and `b` has this many columns.
fn product(out: &str, a: &str, b: &str, columns: usize) -> String {
    let mut text = String::new();
    for lane in 0..4 * columns {
        for k in 0..4 {
            let (left, right) = (k * 4 + lane % 4, lane / 4 * 4 + k);
            text += &format!("%{out}{lane}_{k} = mul f32 %{a}{left}, %{b}{right}\n");
        }
        let term = |k| format!("%{out}{lane}_{k}");
        text += &format!("{0}s = add f32 {0}, {1}\n", term(0), term(1));
        text += &format!("{0}s = add f32 {1}s, {0}\n", term(2), term(0));
        text += &format!("%{out}{lane} = add f32 {}s, {}\n", term(2), term(3));
    }
    text
}

/// The lanes of a matrix, taken from its columns as compilers do.
fn entries(name: &str) -> String {
    let column = |c: usize| {
        let picked = [0, 1, 2, 3].map(|row| (4 * c + row).to_string()).join(", ");
        let rows =
            (0..4).map(|row| format!("%{name}{} = swizzle f32 %{name}c{c}[{row}]\n", 4 * c + row));
        format!("%{name}c{c} = swizzle f32x4 %{name}[{picked}]\n{}", rows.collect::<String>())
    };
    (0..4).map(column).collect()
}

#[test]
fn a_matrix_chain_in_scalars_is_reordered() {
    let inputs = [entries("P"), entries("V"), entries("M"), lanes("p", 4)].concat();
    let chain =
        [product("x", "P", "V", 4), product("y", "x", "M", 4), product("z", "y", "p", 1)].concat();
    let body = format!("{inputs}{chain}%z = construct f32x4 %z0, %z1, %z2, %z3\nstore @out4, %z");
    assert_eq!(relaxed(&body).stored("out4"), "(matmul P (matmul V (matmul M p)))");
    assert_eq!(strict(&body).count("matmul"), 0);
}

#[test]
fn a_cosine_in_scalars_is_scaled_after_its_dot_product() {
    let dot = |out: &str, a: &str, b: &str| {
        let terms: String =
            (0..3).map(|k| format!("%{out}{k} = mul f32 %{a}{k}, %{b}{k}\n")).collect();
        format!("{terms}%{out}s = add f32 %{out}0, %{out}1\n%{out} = add f32 %{out}s, %{out}2\n")
    };
    let scaled: String = (0..3).map(|k| format!("%n{k} = mul f32 %u{k}, %scale\n")).collect();
    let body = format!(
        "{}{}{}%root = sqrt f32 %uu\n%scale = div f32 1.0, %root\n{scaled}{}store @out, %x",
        lanes("u", 3),
        lanes("v", 3),
        dot("uu", "u", "u"),
        dot("x", "n", "v"),
    );
    assert_eq!(relaxed(&body).stored("out"), "(mul (dot u v) (rsqrt (dot u u)))");
}
