//! Which files `opt` reads, and where it writes.

use std::fs::File;
use std::time::SystemTime;

use crate::sandbox::Sandbox;
use crate::shaders::{rewritten, scale, unsupported};

#[test]
fn a_folder_keeps_its_shape_and_other_files_are_counted() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[
        ("in/a.spv", &shader),
        ("in/deep.spv/er/B.SPV", &shader),
        ("in/c.GLSL", b"c"),
        ("in/LICENSE", b""),
        ("in/d.spv.bak", &shader),
    ]);
    sandbox.run("opt in -o new/out", 0).says("3 files: ").says("2 other files skipped");
    assert_eq!(sandbox.names("new/out"), ["a.spv", "c.GLSL", "deep.spv/er/B.SPV"]);
}

#[test]
fn a_named_file_is_spirv_unless_its_extension_says_glsl() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("in/a.bin", &shader), ("in/b.frag", &shader)]);
    sandbox.run("opt in/a.bin in/b.frag -o out --rewrite-all", 0);
    assert_eq!(sandbox.read("out/a.bin"), rewritten(&shader));
    assert_eq!(sandbox.read("out/b.frag"), shader);
}

#[test]
fn one_file_goes_to_out_itself_unless_that_names_a_folder() {
    let sandbox = Sandbox::new(&[("a.spv", &scale(2.0)), ("old/kept", b"")]);
    for out in ["file", "old", "new/", "made/b.spv"] {
        sandbox.run(&format!("opt a.spv -o {out}"), 0);
    }
    let expected = ["a.spv", "file", "made/b.spv", "new/a.spv", "old/a.spv", "old/kept"];
    assert_eq!(sandbox.names(""), expected);
}

#[test]
fn out_may_be_the_input() {
    let shader = scale(2.0);
    for paths in ["in -o in", "in/a.spv -o in/a.spv", "in in/a.spv -o ./missing/../in/"] {
        let sandbox = Sandbox::new(&[("in/a.spv", &shader)]);
        sandbox.run(&format!("opt {paths} --rewrite-all"), 0).says("1 file: 1 optimized");
        assert_eq!(sandbox.names(""), ["in/a.spv"]);
        assert_eq!(sandbox.read("in/a.spv"), rewritten(&shader));
    }
}

#[test]
fn in_place_a_file_that_stays_the_same_is_not_touched() {
    let files: [(_, &[u8]); 2] = [("bad.spv", b"bad"), ("copied.spv", &unsupported(2.0))];
    let sandbox = Sandbox::new(&files);
    let open = |name| File::options().write(true).open(sandbox.path(name)).unwrap();
    files.iter().for_each(|(name, _)| open(name).set_modified(SystemTime::UNIX_EPOCH).unwrap());
    sandbox.run("opt . -o .", 1);
    for (name, bytes) in files {
        assert_eq!(sandbox.read(name), bytes);
        assert_eq!(open(name).metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    }
}

#[test]
fn results_inside_the_input_folder_are_not_read_again() {
    let sandbox = Sandbox::new(&[("in/a.spv", &scale(2.0))]);
    for _ in 0..2 {
        sandbox.run("opt in -o in/out", 0).says("1 file: ");
        assert_eq!(sandbox.names("in"), ["a.spv", "out/a.spv"]);
    }
    sandbox.run("verify in in/out", 0).says("1 file: 1 same");
}

#[test]
fn two_results_for_one_path_are_refused() {
    let (first, second) = (scale(2.0), scale(3.0));
    let sandbox =
        Sandbox::new(&[("x/a.spv", &first), ("y/a.spv", &second), ("z/a.spv/b.spv", &second)]);
    let both = "the output of x/a.spv and the output of y/a.spv would both be written to";
    sandbox.refuses("opt x y -o out", both);
    sandbox.refuses("opt x/a.spv y/a.spv -o out", both);
    sandbox.refuses("opt x z -o out", "would both be written to");
    sandbox.refuses("opt x -o out --json out/a.spv", "the JSON report would both be written to");
}

#[test]
fn overwriting_another_input_is_refused() {
    let sandbox = Sandbox::new(&[("in/a.spv", &scale(2.0)), ("in/in/a.spv", &scale(3.0))]);
    let lost = "would overwrite the input in/a.spv";
    sandbox.refuses("opt in -o .", &format!("the output of in/in/a.spv {lost}"));
    sandbox.refuses("opt in/in/a.spv in/a.spv -o in", lost);
    sandbox.refuses("opt in -o out --json in/in/../a.spv", &format!("the JSON report {lost}"));
    sandbox.refuses("opt in -o in --json in/a.spv", lost);
}

#[test]
fn bad_arguments_are_refused() {
    let sandbox = Sandbox::new(&[("in/a.spv", &scale(2.0)), ("file", b"kept")]);
    sandbox.refuses("opt in -o file", "file is not a folder");
    sandbox.refuses("opt in -o out --json in", "in is a folder");
    sandbox.refuses("opt in", "--output");
    sandbox.refuses("opt -o out", "<PATH>");
    sandbox.refuses("opt in -o out --target gfx0", "gfx9, gfx10");
    sandbox.refuses("opt in -o out -j 0", "--jobs");
    sandbox.refuses("verify in file", "file is not a folder");
}
