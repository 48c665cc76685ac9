//! Permissions, links and special files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use crate::sandbox::Sandbox;
use crate::shaders::{rewritten, scale};

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777
}

fn set_mode(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn an_old_file_keeps_its_permissions_and_a_new_one_gets_the_usual() {
    let sandbox = Sandbox::new(&[("a.spv", &scale(2.0)), ("usual", b"")]);
    set_mode(&sandbox, "a.spv", 0o440);
    sandbox.run("opt a.spv -o new.spv", 0);
    sandbox.run("opt a.spv -o a.spv --rewrite-all", 0);
    assert_eq!(mode(&sandbox, "new.spv"), mode(&sandbox, "usual"));
    assert_eq!(mode(&sandbox, "a.spv"), 0o440);
}

#[test]
fn an_output_is_replaced_rather_than_written_into() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("a.spv", &shader)]);
    fs::hard_link(sandbox.path("a.spv"), sandbox.path("same")).unwrap();
    sandbox.run("opt a.spv -o a.spv --rewrite-all", 0);
    assert_eq!(sandbox.read("same"), shader);
}

#[test]
fn what_may_not_be_read_is_an_error() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("in/a.spv", &shader), ("in/closed/b.spv", &shader)]);
    set_mode(&sandbox, "in/a.spv", 0);
    if fs::read(sandbox.path("in/a.spv")).is_ok() {
        return; // Permissions do not bind root.
    }
    set_mode(&sandbox, "in/closed", 0);
    let printed = sandbox.run("opt in -o out", 1);
    set_mode(&sandbox, "in/closed", 0o700);
    printed.complains("in/a.spv: cannot read: ").complains("in/closed: cannot read: ");
}

#[test]
fn links_are_followed_but_not_in_circles() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("in/a.spv", &shader), ("elsewhere/b.spv", &shader)]);
    for (link, target) in
        [("file.spv", "a.spv"), ("folder", "../elsewhere"), ("circle", "."), ("stale", "nothing")]
    {
        symlink(target, sandbox.path("in").join(link)).unwrap();
    }
    sandbox.run("opt in -o out", 0).says("2 other files skipped");
    assert_eq!(sandbox.names("out"), ["a.spv", "file.spv", "folder/b.spv"]);
}

#[test]
fn a_broken_link_that_is_named_like_a_shader_is_an_error() {
    let sandbox = Sandbox::new(&[("in/a.spv", &scale(2.0))]);
    symlink("nothing", sandbox.path("in/gone.spv")).unwrap();
    symlink("self.spv", sandbox.path("in/self.spv")).unwrap();
    let printed = sandbox.run("opt in -o out", 1);
    printed.complains("in/gone.spv: cannot read: ").complains("in/self.spv: cannot read: ");
    assert_eq!(sandbox.names("out"), ["a.spv"]);
}

#[test]
fn in_place_a_link_stays_and_its_file_is_done_once() {
    let shader = scale(2.0);
    let sandbox = Sandbox::new(&[("in/real.spv", &shader)]);
    symlink("real.spv", sandbox.path("in/link.spv")).unwrap();
    sandbox.run("opt in -o in --rewrite-all --json lines", 0).says("1 file: ");
    assert!(sandbox.path("in/link.spv").is_symlink());
    assert_eq!(sandbox.read("in/real.spv"), rewritten(&shader));
    assert_eq!(sandbox.json_lines("lines")[0]["file"], "real.spv");
}

#[test]
fn a_link_does_not_hide_that_an_input_would_be_lost() {
    let sandbox =
        Sandbox::new(&[("in/a.spv", &scale(2.0)), ("in/b.spv", &scale(3.0)), ("out/kept", b"")]);
    symlink("../in/b.spv", sandbox.path("out/a.spv")).unwrap();
    sandbox.refuses("opt in -o out", "the output of in/a.spv would overwrite the input in/b.spv");
}

#[test]
fn a_special_file_is_neither_searched_nor_replaced() {
    let sandbox = Sandbox::new(&[("in/a.spv", &scale(2.0))]);
    let _socket = UnixListener::bind(sandbox.path("in/special.spv")).unwrap();
    sandbox.run("opt in -o out", 0).says("1 other file skipped");
    sandbox.run("opt in/a.spv -o in/special.spv", 1).complains("cannot write in/special.spv");
    assert!(fs::metadata(sandbox.path("in/special.spv")).unwrap().file_type().is_socket());
}
