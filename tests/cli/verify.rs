//! `eggshade verify`.

use crate::sandbox::Sandbox;
use crate::shaders::{endless, named, rewritten, scale, scale_twice, unsupported};

#[test]
fn a_difference_names_the_file_the_entry_and_the_inputs() {
    let sandbox = Sandbox::new(&[("a.spv", &scale(2.0)), ("b.spv", &scale(3.0))]);
    sandbox
        .run("verify a.spv b.spv", 1)
        .says("different: b.spv (fragment main): ")
        .says(" became ")
        .says("\n  with brightness")
        .says("1 file: 0 same, 1 different, 0 unverified, 0 failed");
}

#[test]
fn a_missing_entry_point_is_a_difference() {
    let sandbox = Sandbox::new(&[("a.spv", &scale(2.0)), ("b.spv", &named("other", 2.0))]);
    sandbox.run("verify a.spv b.spv", 1).says("(fragment main): the entry point became missing");
}

#[test]
fn rounding_differs_only_in_strict_mode() {
    let sandbox = Sandbox::new(&[("a.spv", &scale_twice(0.3, 0.7)), ("b.spv", &scale(0.3 * 0.7))]);
    sandbox.run("verify a.spv b.spv", 0).says("1 same");
    sandbox.run("verify a.spv b.spv --float strict", 1).says("1 different");
}

#[test]
fn a_file_is_looked_up_by_name_in_a_folder() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("in/a.spv", &shader), ("out/a.spv", &rewritten(&shader))]);
    sandbox.run("verify in/a.spv out", 0).says("1 file: 1 same");
}

#[test]
fn missing_and_invalid_files_fail() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[
        ("in/both.spv", b""),
        ("out/both.spv", b""),
        ("in/broken.spv", &unsupported(2.0)),
        ("out/broken.spv", b"text"),
        ("in/good.spv", &shader),
        ("out/good.spv", &shader),
        ("in/sub/lost.spv", &shader),
        ("in/notes.txt", b""),
    ]);
    let [one, many] = [1, 4].map(|threads| sandbox.run(&format!("verify in out -j {threads}"), 1));
    one.complains("in/both.spv: the file is empty")
        .complains("out/broken.spv: not SPIR-V")
        .complains("out/sub/lost.spv: cannot read: ")
        .says("4 files: 1 same, 0 different, 0 unverified, 3 failed; 1 other file skipped");
    assert_eq!((one.stdout, one.stderr), (many.stdout, many.stderr));
    sandbox.run("verify nothing out", 1).complains("nothing: cannot read: ");
}

#[test]
fn what_cannot_be_run_is_unverified_unless_identical() {
    let sandbox = Sandbox::new(&[]);
    for (folder, factor) in [("in", 2.0), ("out", 3.0)] {
        sandbox.write(&format!("{folder}/endless.spv"), &endless(factor));
        sandbox.write(&format!("{folder}/huge.spv"), &unsupported(factor));
        sandbox.write(&format!("{folder}/text.frag"), folder.as_bytes());
    }
    sandbox
        .run("verify in out", 0)
        .says("unverified: out/endless.spv (fragment main): no run finished")
        .says("unverified: out/huge.spv: more than")
        .says("unverified: out/text.frag: GLSL cannot be run yet")
        .says("3 files: 0 same, 0 different, 3 unverified");
    sandbox.run("verify in in", 0).says("3 files: 3 same");
}
