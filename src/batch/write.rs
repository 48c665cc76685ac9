//! Writes a file so that it is never seen half written.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::resolve::resolve;

/// What a power cut may do to a file that was just written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Anything: it can be made again, and waiting for the disk takes longer than making it.
    Reproducible,
    /// It leaves the old contents or the new. For a file that replaces its own source.
    Precious,
}

/// Replaces the file at `path`, or the file that it links to, in one step, and creates the folders
/// above it. An existing file keeps its permissions. A device or a pipe is simply written to.
pub fn write_atomically(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    let path = resolve(path);
    let existing = fs::metadata(&path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let mut temporary = create_beside(&path)?;
    let file = temporary.as_file_mut();
    if let Some(existing) = &existing {
        inherit_access(file, existing)?;
    }
    file.write_all(bytes)?;
    if durability == Durability::Precious {
        file.sync_all()?;
    }
    temporary.persist(path)?;
    Ok(())
}

/// A temporary file on the same file system as `path`, with the permissions of any new file.
fn create_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    let create = || {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".eggshade-").make_in(folder, |path| File::create_new(path))
    };
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            create()
        }
        result => result,
    }
}

fn inherit_access(file: &File, existing: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; for anyone else a refusal is normal.
        let _ = fchown(file, Some(existing.uid()), Some(existing.gid()));
    }
    file.set_permissions(existing.permissions())
}
