//! What may reach the terminal.

use std::io;

use crate::sandbox::Sandbox;
use crate::shaders::{named, scale};

#[test]
fn a_closed_pipe_changes_nothing() {
    let sandbox = Sandbox::new(&[("a.spv", &scale(2.0)), ("b.spv", &scale(3.0))]);
    for (arguments, status) in [("opt a.spv -o c.spv", 0), ("verify a.spv b.spv", 1), ("-h", 0)] {
        let (_, writer) = io::pipe().unwrap();
        let output = sandbox.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(status), Vec::new()));
    }
    assert!(sandbox.path("c.spv").exists());
}

#[test]
fn control_characters_in_entry_names_are_escaped() {
    let entry = "a\x1b[2J\n\u{9b}\u{202e}é";
    let sandbox = Sandbox::new(&[("a.spv", &named(entry, 2.0)), ("b.spv", &named(entry, 3.0))]);
    let printed = sandbox.run("verify a.spv b.spv", 1);
    assert!(printed.stdout.contains(r"a\u{1b}[2J\n\u{9b}\u{202e}é"), "{}", printed.stdout);
}

#[cfg(unix)]
#[test]
fn control_characters_in_file_names_are_escaped_but_the_names_are_kept() {
    let name = "a\x1b[2J\r.spv";
    let sandbox = Sandbox::new(&[(&format!("in/{name}"), b"")]);
    let escaped = r"a\u{1b}[2J\r.spv";
    sandbox.run("opt in -o out --json lines", 1).complains(escaped);
    sandbox.run(&format!("verify in out {name}"), 2).complains(escaped);
    assert_eq!(sandbox.names("out"), [name]);
    assert_eq!(sandbox.json_lines("lines")[0]["file"], name);
}
