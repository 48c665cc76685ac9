//! A temporary folder to run the command in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new(files: &[(&str, &[u8])]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox
    }

    /// With the project's shaders in the folder `in`.
    pub fn with_corpus() -> Self {
        let sandbox = Self::new(&[]);
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/spirv")).unwrap() {
            let entry = entry.unwrap();
            let name = format!("in/{}", entry.file_name().display());
            sandbox.write(&name, &fs::read(entry.path()).unwrap());
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        let text = String::from_utf8(self.read(name)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The regular files under `folder`, by relative path.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = WalkDir::new(self.path(folder)).into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| {
            let name = entry.relative_path().to_string_lossy().replace(MAIN_SEPARATOR, "/");
            (name, fs::read(entry.path()).unwrap())
        });
        files.collect()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.tree(folder).into_keys().collect()
    }

    /// The command with these arguments, which are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eggshade"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    /// Runs the command, and checks its exit status.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Printed {
        let Output { status: actual, stdout, stderr } = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(actual.code(), Some(status), "eggshade {arguments}\n{stdout}{stderr}");
        Printed { stdout, stderr }
    }

    /// Checks that the command is bad usage for this reason, and touches no file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, reason: &str) {
        let before = self.tree("");
        self.run(arguments, 2).complains(reason);
        assert_eq!(self.tree(""), before);
    }
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert_contains(&self.stdout, text);
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert_contains(&self.stderr, text);
        self
    }
}

#[track_caller]
fn assert_contains(printed: &str, text: &str) {
    assert!(printed.replace(MAIN_SEPARATOR, "/").contains(text), "no {text:?} in:\n{printed}");
}
