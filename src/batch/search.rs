//! Finds the shaders among files and folders.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::resolve::resolve;

const GLSL_EXTENSIONS: [&str; 10] =
    ["shader_test", "vert", "frag", "comp", "geom", "tesc", "tese", "vs", "fs", "glsl"];

/// What an input is taken for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// A SPIR-V module.
    Spirv,
    /// GLSL, bare or in a `.shader_test`.
    Glsl,
    /// A file or folder that the search could not open, and why.
    Unreadable(String),
}

impl Kind {
    fn from_extension(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        match extension.as_str() {
            "spv" => Some(Self::Spirv),
            other => GLSL_EXTENSIONS.contains(&other).then_some(Self::Glsl),
        }
    }
}

/// A shader file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// Where it is, starting with the path that was given.
    pub path: PathBuf,
    /// Its path within the folder that was given, or its file name if it was given itself.
    pub name: PathBuf,
    /// What it is taken for.
    pub kind: Kind,
    /// Its length in bytes.
    pub size: u64,
}

impl Input {
    fn new(path: &Path, root: &Path, kind: Kind) -> Self {
        let name = match path.strip_prefix(root) {
            Ok(relative) if path != root => relative,
            _ => path.file_name().map_or(path, Path::new),
        };
        let (kind, size) = match fs::metadata(path) {
            Ok(metadata) => (kind, metadata.len()),
            Err(error) => (Kind::Unreadable(error.to_string()), 0),
        };
        Self { path: path.into(), name: name.into(), kind, size }
    }

    /// Its bytes, or why there are none.
    pub(super) fn read(&self) -> Result<Vec<u8>, String> {
        match &self.kind {
            Kind::Unreadable(cause) => Err(cause.clone()),
            Kind::Spirv | Kind::Glsl => fs::read(&self.path).map_err(|error| error.to_string()),
        }
        .map_err(|cause| format!("cannot read: {cause}"))
    }
}

/// The result of a [`search`].
#[derive(Debug, Clone, Default)]
pub struct Found {
    /// The shaders, in the order of their names.
    pub inputs: Vec<Input>,
    /// How many other files there were.
    pub skipped: usize,
}

/// Finds the shaders in `paths`, following links. A file that is named itself is SPIR-V unless its
/// extension says GLSL.
///
/// The folder `results` holds what earlier runs made of the same paths. It is entered only for a
/// path that starts inside it.
pub fn search(paths: &[impl AsRef<Path>], results: &Path) -> Found {
    let results = resolve(results);
    let mut found = Found::default();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() {
            found.add_folder(path, &results);
        } else {
            let kind = Kind::from_extension(path).unwrap_or(Kind::Spirv);
            found.inputs.push(Input::new(path, path, kind));
        }
    }
    found.inputs.sort_by(|a, b| a.name.cmp(&b.name));
    found
}

impl Found {
    fn add_folder(&mut self, root: &Path, results: &Path) {
        let starts_in_results = resolve(root).starts_with(results);
        let entries = WalkDir::new(root).follow_links(true).into_iter().filter_entry(|entry| {
            starts_in_results
                || !(entry.file_type().is_dir() && resolve(entry.path()).starts_with(results))
        });
        for entry in entries {
            let (path, kind) = match &entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => {
                    // Reading a pipe or a device might never end.
                    let is_regular = entry.file_type().is_file();
                    (entry.path(), Kind::from_extension(entry.path()).filter(|_| is_regular))
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    (path, unreadable(path, error))
                }
            };
            match kind {
                Some(kind) => self.inputs.push(Input::new(path, root, kind)),
                None => self.skipped += 1,
            }
        }
    }
}

/// Reports a failure of the walk, unless it hides no shader: a link back to a folder above it,
/// which has no I/O error, or a broken link that is not named like one.
fn unreadable(path: &Path, error: &walkdir::Error) -> Option<Kind> {
    let cause = error.io_error()?;
    let is_broken_link = path.is_symlink() && !path.exists();
    (!is_broken_link || Kind::from_extension(path).is_some())
        .then(|| Kind::Unreadable(cause.to_string()))
}
