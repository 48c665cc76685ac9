//! Prints figures beside their targets.

use eggshade::report::percent_change;

/// One cell.
pub struct Figure {
    text: String,
    /// What a [`Limit`] applies to.
    value: Option<f64>,
}

impl Figure {
    pub const NONE: Self = Self { text: String::new(), value: None };

    pub fn measure(value: f64, unit: &str) -> Self {
        Self { text: format!("{value:.2}{unit}"), value: Some(value) }
    }

    pub fn count(count: usize) -> Self {
        Self { text: count.to_string(), value: Some(count as f64) }
    }

    /// A count, judged in percent of `total`.
    pub fn share(count: usize, total: usize) -> Self {
        let percent = 100.0 * count as f64 / total.max(1) as f64;
        Self { text: format!("{count} ({percent:.2}%)"), value: Some(percent) }
    }

    /// Two totals, judged by their change in percent.
    pub fn change([before, after]: [u64; 2]) -> Self {
        percent_change(before, after).map_or(Self::NONE, |percent| Self {
            text: format!("{before} -> {after} ({percent:+.2}%)"),
            value: Some(percent),
        })
    }
}

/// A target, with its unit.
#[derive(Clone, Copy)]
pub enum Limit {
    AtMost(f64, &'static str),
    Under(f64, &'static str),
}

impl Limit {
    fn judge(self, value: Option<f64>) -> String {
        let (relation, limit, unit, met) = match self {
            Self::AtMost(limit, unit) => ("<=", limit, unit, value.map(|value| value <= limit)),
            Self::Under(limit, unit) => ("<", limit, unit, value.map(|value| value < limit)),
        };
        let verdict = met.map_or("not measured", |met| if met { "met" } else { "MISSED" });
        format!("{relation} {limit}{unit}: {verdict}")
    }
}

pub fn header() {
    print_line("", "eggshade", "spirv-opt -O", "eggshade's target");
}

/// Prints eggshade's figure, `spirv-opt`'s, and whether the first meets `limit`.
pub fn row(label: &str, [ours, theirs]: [Figure; 2], limit: Option<Limit>) {
    let target = limit.map(|limit| limit.judge(ours.value)).unwrap_or_default();
    print_line(label, &ours.text, &theirs.text, &target);
}

fn print_line(label: &str, ours: &str, theirs: &str, target: &str) {
    println!("{}", format!("{label:<31} {ours:>27} {theirs:>27}   {target}").trim_end());
}
