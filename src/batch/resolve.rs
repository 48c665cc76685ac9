//! One spelling for each place in the file system.

use std::path::{Component, Path, PathBuf};

/// The absolute path without links, `.` or `..`. The path need not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut parent = path.components();
        let Some(last) = parent.next_back() else {
            return Path::new(".").canonicalize().unwrap_or_default();
        };
        let mut resolved = resolve(parent.as_path());
        if last == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(last);
        }
        // `missing/../link` leads back to something that exists.
        resolved.canonicalize().unwrap_or(resolved)
    })
}
