//! Asks a real driver what shaders cost, and compares its answers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct StageKey {
    file: String,
    stage: String,
    entry: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
struct Counts {
    instructions: u64,
    registers: u64,
    loops: u64,
}

/// The stages of one folder that the driver compiled.
pub struct Stages(BTreeMap<StageKey, Counts>);

impl Stages {
    /// Runs `PROGRAM --target T FOLDER` and reads its JSON lines.
    pub fn judge(program: &Path, target: &str, folder: &Path) -> Result<Self> {
        let name = program.display();
        let mut command = Command::new(program);
        command.args(["--target", target]).arg(folder).stderr(Stdio::inherit());
        let output = command.output().with_context(|| format!("cannot run the judge {name}"))?;
        ensure!(output.status.success(), "the judge {name} failed: {}", output.status);
        let mut stages = BTreeMap::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            stages.extend(parse(line).with_context(|| format!("the judge printed {line:?}"))?);
        }
        ensure!(!stages.is_empty(), "the judge {name} compiled nothing in {}", folder.display());
        Ok(Self(stages))
    }

    /// The kinds of stage that occur, such as `vertex`.
    pub fn kinds(&self) -> BTreeSet<&str> {
        self.0.keys().map(|key| key.stage.as_str()).collect()
    }
}

/// A line's stage, unless it did not compile.
fn parse(line: &str) -> Result<Option<(StageKey, Counts)>> {
    let line: Value = serde_json::from_str(line)?;
    if !line["error"].is_null() {
        return Ok(None);
    }
    Ok(Some((StageKey::deserialize(&line)?, Counts::deserialize(&line)?)))
}

/// An optimizer's results against the originals.
#[derive(Default)]
pub struct Comparison<'a> {
    /// The kind of each stage that compiled both times, and its counts before and after.
    pairs: Vec<(&'a str, [Counts; 2])>,
    /// How many stages no longer compile.
    pub lost: usize,
    /// How many count as unchanged because their loops differ: a loop that is no longer unrolled
    /// makes the code shorter without making it faster.
    pub other_loops: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(originals: &'a Stages, results: &Stages) -> Self {
        let mut this = Self::default();
        for (key, &before) in &originals.0 {
            match results.0.get(key) {
                None => this.lost += 1,
                Some(after) if after.loops != before.loops => {
                    this.other_loops += 1;
                    this.pairs.push((&key.stage, [before, before]));
                }
                Some(&after) => this.pairs.push((&key.stage, [before, after])),
            }
        }
        this
    }

    pub fn stages(&self) -> usize {
        self.pairs.len()
    }

    pub fn helped(&self) -> usize {
        self.pairs.iter().filter(|(_, [old, new])| new.instructions < old.instructions).count()
    }

    pub fn hurt(&self) -> usize {
        self.pairs.iter().filter(|(_, [old, new])| new.instructions > old.instructions).count()
    }

    /// The totals before and after, for one kind of stage or for all.
    pub fn instructions(&self, kind: Option<&str>) -> [u64; 2] {
        self.totals(kind, |counts| counts.instructions)
    }

    /// The totals before and after.
    pub fn registers(&self) -> [u64; 2] {
        self.totals(None, |counts| counts.registers)
    }

    fn totals(&self, kind: Option<&str>, metric: fn(Counts) -> u64) -> [u64; 2] {
        let pairs = self.pairs.iter().filter(|(stage, _)| kind.is_none_or(|kind| kind == *stage));
        [0, 1].map(|side| pairs.clone().map(|(_, counts)| metric(counts[side])).sum())
    }
}
