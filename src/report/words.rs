//! The phrases that all reports share.

use std::path::Path;

use serde::Serialize;

use crate::ir::Stage;

/// A variant's name as the JSON lines spell it, so that text and JSON agree.
pub fn name(variant: impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        other => unreachable!("a unit variant became {other:?}"),
    }
}

/// A file, and an entry point in it: `blur.spv (fragment main)`.
pub fn place(path: &Path, entry: Option<(&str, Stage)>) -> String {
    match entry {
        Some((entry, stage)) => format!("{} ({} {entry})", path.display(), name(stage)),
        None => path.display().to_string(),
    }
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// By how many percent `after` exceeds `before`, unless that is 0.
pub fn percent_change(before: u64, after: u64) -> Option<f64> {
    (before > 0).then(|| (after as f64 / before as f64 - 1.0) * 100.0)
}
