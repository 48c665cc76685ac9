//! The findings of `eggshade verify`.

use std::path::Path;

use super::words::{counted, place};
use crate::batch::PairReport;
use crate::pipeline::EntryVerdict;
use crate::verify::{Difference, Verdict};

/// What the comparison of two trees showed. Each pair of files is counted once, by its worst stage.
#[derive(Debug, Clone, Default)]
pub struct Verification {
    findings: Vec<String>,
    errors: Vec<String>,
    same: usize,
    different: usize,
    unverified: usize,
    skipped: usize,
}

impl Verification {
    /// Sums up `pairs`, beside which `skipped` files were no shaders.
    pub fn new(pairs: &[PairReport], skipped: usize) -> Self {
        let mut this = Self { skipped, ..Self::default() };
        for pair in pairs {
            match pair {
                PairReport::Identical => this.same += 1,
                PairReport::Compared { path, entries } => this.add_entries(path, entries),
                PairReport::Unsupported { path, reason } => {
                    this.unverified += 1;
                    this.findings.push(format!("unverified: {}: {reason}", path.display()));
                }
                PairReport::Failed { path, cause } => {
                    this.errors.push(format!("{}: {cause}", path.display()));
                }
            }
        }
        this
    }

    /// Whether no pair differs or failed.
    pub fn passed(&self) -> bool {
        self.different == 0 && self.errors.is_empty()
    }

    /// Each failure, with its file and cause.
    pub fn errors(&self) -> &[String] {
        &self.errors
    }

    /// Each difference and each unverified pair, and then the counts.
    pub fn lines(&self) -> Vec<String> {
        let Self { same, different, unverified, .. } = self;
        let failed = self.errors.len();
        let counts = format!(
            "{}: {same} same, {different} different, {unverified} unverified, {failed} failed; \
             {} skipped",
            counted(same + different + unverified + failed, "file"),
            counted(self.skipped, "other file"),
        );
        self.findings.iter().cloned().chain([counts]).collect()
    }

    fn add_entries(&mut self, path: &Path, entries: &[EntryVerdict]) {
        let (mut different, mut unverified) = (false, false);
        for EntryVerdict { entry, stage, verdict } in entries {
            let place = place(path, Some((entry, *stage)));
            match verdict {
                Verdict::Same => {}
                Verdict::Differs(difference) => {
                    different = true;
                    self.add_difference(&format!("different: {place}"), difference);
                }
                Verdict::Suspect(difference) => {
                    unverified = true;
                    let heading = format!("unverified: {place}: with branches forced");
                    self.add_difference(&heading, difference);
                }
                Verdict::Unverified => {
                    unverified = true;
                    self.findings.push(format!("unverified: {place}: no run finished"));
                }
            }
        }
        match (different, unverified) {
            (true, _) => self.different += 1,
            (false, true) => self.unverified += 1,
            (false, false) => self.same += 1,
        }
    }

    fn add_difference(&mut self, heading: &str, difference: &Difference) {
        self.findings.push(format!("{heading}: {difference}"));
        self.findings.extend(difference.inputs.iter().map(|input| format!("  with {input}")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Stage;

    fn compared(path: &str, verdicts: Vec<Verdict>) -> PairReport {
        let entry = |verdict| EntryVerdict { entry: "main".into(), stage: Stage::Compute, verdict };
        PairReport::Compared {
            path: path.into(),
            entries: verdicts.into_iter().map(entry).collect(),
        }
    }

    #[test]
    fn says_when_branches_were_forced_and_counts_each_pair_by_its_worst_stage() {
        let difference =
            Difference { before: "1".into(), after: "2".into(), inputs: vec!["x[0] = 3".into()] };
        let pairs = [
            compared("a.spv", vec![Verdict::Differs(difference.clone()), Verdict::Same]),
            compared("b.spv", vec![Verdict::Same, Verdict::Unverified]),
            compared("c.spv", vec![Verdict::Suspect(difference)]),
        ];
        let expected = [
            "different: a.spv (compute main): 1 became 2",
            "  with x[0] = 3",
            "unverified: b.spv (compute main): no run finished",
            "unverified: c.spv (compute main): with branches forced: 1 became 2",
            "  with x[0] = 3",
            "3 files: 0 same, 1 different, 2 unverified, 0 failed; 0 other files skipped",
        ];
        assert_eq!(Verification::new(&pairs, 0).lines(), expected);
        assert!(!Verification::new(&pairs, 0).passed());
        assert!(Verification::new(&pairs[1..], 0).passed());
    }
}
