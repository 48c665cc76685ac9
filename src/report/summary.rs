//! The closing words of `eggshade opt`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::words::{counted, name, percent_change, place};
use crate::batch::FileReport;
use crate::pipeline::{StageReport, Status};
use crate::target::Target;

/// A finished run.
#[derive(Debug, Clone, Copy)]
pub struct Summary<'a> {
    /// What became of each shader.
    pub files: &'a [FileReport],
    /// How many other files there were.
    pub skipped: usize,
    /// The chip that the estimates are for.
    pub target: Target,
    /// How long the run took.
    pub elapsed: Duration,
}

impl Summary<'_> {
    /// Each failure, with its file and cause.
    pub fn errors(&self) -> Vec<String> {
        self.explain(Status::Error).collect()
    }

    /// The stages that need a look, and then the totals.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for status in [Status::Fallback, Status::Unverified] {
            lines.extend(self.explain(status).map(|line| format!("{}: {line}", name(status))));
        }
        // One reason often holds for a whole tree, so these are counted rather than named.
        let copied = self.stages().filter(|stage| stage.status == Status::Copied);
        for (reason, count) in tally(copied.filter_map(|stage| stage.reason.as_deref())) {
            lines.push(format!("copied: {}: {reason}", counted(count, "stage")));
        }
        lines.push(by_status("file", self.files.iter().map(FileReport::status)));
        lines.push(by_status("stage", self.stages().map(|stage| stage.status)));
        lines.push(format!("{} skipped", counted(self.skipped, "other file")));
        lines.push(self.estimates());
        lines.push(format!("time: {:.2} s", self.elapsed.as_secs_f64()));
        lines
    }

    fn stages(&self) -> impl Iterator<Item = &StageReport> {
        self.files.iter().flat_map(|file| &file.stages)
    }

    fn explain(&self, status: Status) -> impl Iterator<Item = String> {
        self.files.iter().flat_map(move |file| {
            file.stages.iter().filter(move |stage| stage.status == status).map(|stage| {
                let entry = stage.entry.as_ref().map(|(name, stage)| (name.as_str(), *stage));
                let reason = stage.reason.as_deref().unwrap_or("no reason given");
                format!("{}: {reason}", place(&file.input.path, entry))
            })
        })
    }

    fn estimates(&self) -> String {
        let [before, after] = [0, 1].map(|side| {
            let estimates = self.stages().filter_map(|stage| stage.estimates);
            estimates.map(|sides| u64::from(sides[side].instructions)).sum()
        });
        let change = percent_change(before, after).map(|change| format!(" ({change:+.2}%)"));
        let (target, change) = (name(self.target), change.unwrap_or_default());
        format!("estimated {target} instructions: {before} -> {after}{change}")
    }
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// `3 files: 2 optimized, 1 copied`.
fn by_status(noun: &str, statuses: impl Iterator<Item = Status>) -> String {
    let counts = tally(statuses);
    let total = counted(counts.values().sum(), noun);
    let parts: Vec<_> =
        counts.iter().map(|(status, count)| format!("{count} {}", name(status))).collect();
    if parts.is_empty() { total } else { format!("{total}: {}", parts.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::{Input, Kind};
    use crate::egraph::Estimate;
    use crate::ir::Stage;

    fn stage(status: Status, reason: Option<&str>, instructions: [u32; 2]) -> StageReport {
        let estimate = |instructions| Estimate { instructions, ..Estimate::default() };
        StageReport {
            entry: Some(("main".into(), Stage::Vertex)),
            status,
            reason: reason.map(Into::into),
            opaque: 0,
            estimates: Some(instructions.map(estimate)),
        }
    }

    fn file(name: &str, stages: Vec<StageReport>) -> FileReport {
        let input = Input { path: name.into(), name: name.into(), kind: Kind::Spirv, size: 0 };
        FileReport { input, stages }
    }

    #[test]
    fn names_failed_checks_and_adds_up_estimates() {
        let optimized = stage(Status::Optimized, None, [100, 75]);
        let files = [
            file("a.spv", vec![stage(Status::Unchanged, None, [100, 100]), optimized.clone()]),
            file("b.spv", vec![optimized, stage(Status::Fallback, Some("1 became 2"), [50, 50])]),
            file("c.spv", vec![stage(Status::Unverified, Some("no run finished"), [50, 50])]),
        ];
        let elapsed = Duration::from_millis(1500);
        let summary = Summary { files: &files, skipped: 1, target: Target::Gfx9, elapsed };
        let expected = [
            "fallback: b.spv (vertex main): 1 became 2",
            "unverified: c.spv (vertex main): no run finished",
            "3 files: 1 optimized, 1 unverified, 1 fallback",
            "5 stages: 2 optimized, 1 unchanged, 1 unverified, 1 fallback",
            "1 other file skipped",
            "estimated gfx9 instructions: 400 -> 350 (-12.50%)",
            "time: 1.50 s",
        ];
        assert_eq!(summary.lines(), expected);
        assert!(summary.errors().is_empty());
    }
}
