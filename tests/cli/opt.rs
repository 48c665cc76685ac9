//! What `opt` makes of good and bad shaders.

use eggshade::{Effort, FloatMode, Options, Target};
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::shaders::{endless, rewritten, scale, unsupported};

#[test]
fn the_corpus_is_written_whole_and_computes_the_same() {
    let sandbox = Sandbox::with_corpus();
    let files = sandbox.names("in").len();
    let printed = sandbox.run("opt in -o out --rewrite-all", 0);
    printed.says(&format!("{files} files: {files} optimized\n"));
    printed.says("estimated gfx10 instructions: ").says("time: ");
    assert_eq!(printed.stderr, "", "no progress bar without a terminal");
    assert_eq!(sandbox.names("out"), sandbox.names("in"));
    sandbox.run("verify in out", 0).says(&format!("{files} files: {files} same"));
}

#[test]
fn nothing_depends_on_the_number_of_threads() {
    let sandbox = Sandbox::with_corpus();
    for (name, length) in [("a", 1), ("m", 1000), ("z", 100)] {
        sandbox.write(&format!("in/{name}.spv"), &vec![0; length]);
    }
    let [one, many] = [1, 7].map(|threads| {
        let flags = format!("--rewrite-all --json out{threads}/stages.jsonl -j {threads}");
        let printed = sandbox.run(&format!("opt in -o out{threads} {flags}"), 1);
        let summary = printed.stdout.split("time: ").next().unwrap().to_owned();
        (sandbox.tree(&format!("out{threads}")), summary, printed.stderr)
    });
    assert!(one == many);
}

#[test]
fn the_flags_reach_the_library_and_its_estimates_reach_the_json() {
    let sandbox = Sandbox::with_corpus();
    let flags = "--target gfx9 --effort fast --float strict --rewrite-all --json lines";
    sandbox.run(&format!("opt in/skinning.vert.spv -o out.spv {flags}"), 0);
    let (target, effort, float) = (Target::Gfx9, Effort::Fast, FloatMode::Strict);
    let options = Options { target, effort, float, rewrite_all: true };
    let expected = eggshade::optimize(&sandbox.read("in/skinning.vert.spv"), &options).unwrap();
    assert_eq!(sandbox.read("out.spv"), expected.bytes);
    let [_, output] = expected.stages[0].estimates.unwrap();
    let line = json!({
        "file": "skinning.vert.spv", "stage": "vertex", "entry": "main", "target": "gfx9",
        "status": "optimized", "opaque": expected.stages[0].opaque,
        "instructions": output.instructions, "registers": output.registers, "loops": output.loops,
    });
    assert_eq!(sandbox.json_lines("lines"), [line]);
}

#[test]
fn a_line_about_a_whole_file_omits_what_is_not_known() {
    let sandbox = Sandbox::new(&[("in/sub/a.spv", b""), ("in/b.frag", b"void main() {}")]);
    sandbox.run("opt in -o out --json lines", 1);
    let expected = [
        json!({"file": "b.frag", "stage": "unknown", "target": "gfx10", "status": "copied",
               "reason": "GLSL is not optimized yet"}),
        json!({"file": "sub/a.spv", "stage": "unknown", "target": "gfx10", "status": "error",
               "error": "the file is empty"}),
    ];
    assert_eq!(sandbox.json_lines("lines"), expected);
}

#[test]
fn bad_files_are_named_and_copied_and_the_rest_are_written() {
    let good = scale(2.0);
    let sandbox = Sandbox::new(&[
        ("in/empty.spv", b""),
        ("in/good.spv", &good),
        ("in/text.spv", b"#version 450\n"),
        ("in/truncated.spv", &good[..good.len() - 2]),
    ]);
    sandbox
        .run("opt in missing.spv -o out --rewrite-all", 1)
        .complains("error: in/empty.spv: the file is empty")
        .complains("error: in/text.spv: not SPIR-V")
        .complains("error: in/truncated.spv: ")
        .complains("the file is truncated")
        .complains("error: missing.spv: cannot read: ")
        .says("5 files: 1 optimized, 4 error");
    let mut expected = sandbox.tree("in");
    expected.insert("good.spv".into(), rewritten(&good));
    assert_eq!(sandbox.tree("out"), expected);
}

#[test]
fn what_cannot_be_searched_or_checked_is_kept_with_its_reason() {
    let sandbox = Sandbox::new(&[
        ("in/endless.spv", &endless(2.0)),
        ("in/huge.spv", &unsupported(2.0)),
        ("in/a.vert", b"a"),
        ("in/b.shader_test", b"b"),
    ]);
    sandbox
        .run("opt in -o out --rewrite-all", 0)
        .says("unverified: in/endless.spv (fragment main): no run of the check finished")
        .says("copied: 2 stages: GLSL is not optimized yet")
        .says("copied: 1 stage: more than")
        .says("4 stages: 3 copied, 1 unverified");
    assert_eq!(sandbox.tree("out"), sandbox.tree("in"));
}

#[test]
fn a_file_that_cannot_be_written_fails_alone() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("in/a.spv", &shader), ("in/b/c.spv", &shader), ("out/b", b"")]);
    sandbox.run("opt in -o out", 1).complains("in/b/c.spv: cannot write out/b/c.spv: ");
    assert_eq!(sandbox.names("out"), ["a.spv", "b"]);
}

#[test]
fn a_report_that_cannot_be_written_is_a_failure() {
    let sandbox = Sandbox::new(&[("a.spv", &scale(2.0)), ("file", b"")]);
    let printed = sandbox.run("opt a.spv -o out/ --json file/lines", 1);
    printed.complains("cannot write file/lines: ").says("1 file: ");
    assert_eq!(sandbox.names("out"), ["a.spv"]);
}
