//! A panic in one shader. No file should cause one, so these tests call the batch directly.

use std::env;
use std::process::Command;

use eggshade::batch::{self, Plan, Workers};
use eggshade::{Options, Status};

use crate::sandbox::Sandbox;
use crate::shaders::{rewritten, scale};

#[test]
fn is_that_shaders_error() {
    let (bad, good) = (scale(2.0), scale(3.0));
    let sandbox = Sandbox::new(&[("in/bad.spv", &bad), ("in/good.spv", &good)]);
    let plan = Plan::new(&[sandbox.path("in")], &sandbox.path("out"), None).unwrap();
    let workers = Workers::new(None, plan.files()).unwrap();
    let files = batch::optimize_all(&plan, &workers, |bytes| {
        assert!(bytes != bad, "the yolk broke");
        eggshade::optimize(bytes, &Options { rewrite_all: true, ..Options::default() })
    });
    assert_eq!([files[0].status(), files[1].status()], [Status::Error, Status::Optimized]);
    let message = files[0].stages[0].reason.as_ref().unwrap();
    assert!(message.contains(file!()) && message.ends_with("the yolk broke"), "{message}");
    assert_eq!(sandbox.read("out/bad.spv"), bad);
    assert_eq!(sandbox.read("out/good.spv"), rewritten(&good));
}

#[test]
fn prints_nothing() {
    // Only another process can see what the test above writes to standard error.
    let mut test = Command::new(env::current_exe().unwrap());
    let output = test.args(["--exact", "panics::is_that_shaders_error", "--nocapture"]).output();
    let output = output.unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
