//! Decides where each result goes, and refuses a run that would lose a file.

use std::path::{self, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::resolve::resolve;
use super::{Input, Kind, UsageError, search};

/// One input and its output.
#[derive(Debug, Clone)]
pub(super) struct Job {
    pub input: Input,
    /// The output's path, starting with the one that was given.
    pub output: PathBuf,
    /// The input's path, resolved.
    source: PathBuf,
    /// The output's path, resolved.
    destination: PathBuf,
}

impl Job {
    fn new(input: Input, output: PathBuf) -> Self {
        Self { source: resolve(&input.path), destination: resolve(&output), input, output }
    }

    pub fn is_in_place(&self) -> bool {
        self.source == self.destination
    }
}

/// The files of a run. No two are written to one path, and none is written over another's input,
/// so they can be done in any order.
#[derive(Debug, Clone)]
pub struct Plan {
    pub(super) jobs: Vec<Job>,
    skipped: usize,
}

impl Plan {
    /// Maps the shaders in `paths` to the same relative paths under `out`, or a lone file to `out`
    /// itself unless that names a folder. `report` is one more file that the run will write.
    pub fn new(paths: &[PathBuf], out: &Path, report: Option<&Path>) -> Result<Self, UsageError> {
        let out_is_file = matches!(paths, [only] if !only.is_dir()) && !names_folder(out);
        if !out_is_file && resolve(out).metadata().is_ok_and(|metadata| !metadata.is_dir()) {
            return Err(UsageError::NotAFolder(out.into()));
        }
        if let Some(report) = report.filter(|report| names_folder(report)) {
            return Err(UsageError::NotAFile(report.into()));
        }
        let found = search(paths, out);
        let count = found.inputs.len();
        let jobs = without_aliases(found.inputs.into_iter().map(|input| {
            let output = if out_is_file { out.into() } else { out.join(&input.name) };
            Job::new(input, output)
        }));
        refuse_conflicts(&jobs, report)?;
        Ok(Self { skipped: found.skipped + count - jobs.len(), jobs })
    }

    /// How many files there are to do.
    pub fn files(&self) -> usize {
        self.jobs.len()
    }

    /// How many files are no shaders, or a second name for one that is done anyway.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(path::is_separator)
}

/// Keeps one of the jobs that have both ends in common, as a link and its target do in place.
fn without_aliases(jobs: impl Iterator<Item = Job>) -> Vec<Job> {
    let mut kept: Vec<Job> = Vec::new();
    let mut indices = FxHashMap::default();
    for job in jobs {
        let ends = (job.source.clone(), job.destination.clone());
        let index = *indices.entry(ends).or_insert(kept.len());
        match kept.get_mut(index) {
            None => kept.push(job),
            Some(link) if link.input.path.is_symlink() => *link = job,
            Some(_) => {}
        }
    }
    kept.sort_by(|a, b| a.input.name.cmp(&b.input.name));
    kept
}

fn refuse_conflicts(jobs: &[Job], report: Option<&Path>) -> Result<(), UsageError> {
    let describe = |writer: Option<&Job>| match writer {
        Some(job) => format!("the output of {}", job.input.path.display()),
        None => "the JSON report".into(),
    };
    let readable = || jobs.iter().filter(|job| !matches!(job.input.kind, Kind::Unreadable(_)));
    let report = report.map(resolve);
    let mut writes: Vec<_> = readable().map(|job| (&job.destination, Some(job))).collect();
    writes.extend(report.iter().map(|report| (report, None)));
    writes.sort_by_key(|&(destination, _)| destination);

    for reader in readable() {
        let first = writes.partition_point(|&(destination, _)| *destination < reader.source);
        let mut overwrites = writes[first..].iter().take_while(|write| *write.0 == reader.source);
        let is_foreign = |writer: Option<&Job>| !writer.is_some_and(|w| std::ptr::eq(w, reader));
        if let Some(&(_, writer)) = overwrites.find(|&&(_, writer)| is_foreign(writer)) {
            let input = reader.input.path.clone();
            return Err(UsageError::OverwritesInput { result: describe(writer), input });
        }
    }
    // A path sorts just before those inside it, so this also finds a file where a folder must be.
    for &[(path, first), (next, second)] in writes.array_windows() {
        if next.starts_with(path) {
            let (first, second) = (describe(first), describe(second));
            return Err(UsageError::SameOutput { first, second, path: path.clone() });
        }
    }
    Ok(())
}
