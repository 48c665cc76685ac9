//! The programs worth writing for an entry point.

use super::Options;
use crate::egraph::Estimate;
use crate::ir::cfg::Cfg;
use crate::ir::{FloatMode, Function, Module, Stage};

pub struct Candidate {
    pub function: Function,
    pub estimate: Estimate,
}

pub fn candidates(
    _: &mut Module,
    prepared: &Function,
    _: &Cfg,
    _: Stage,
    _: FloatMode,
    options: &Options,
) -> (Estimate, Vec<Candidate>) {
    let estimate = Estimate::default();
    (
        estimate,
        options
            .rewrite_all
            .then(|| Candidate { function: prepared.clone(), estimate })
            .into_iter()
            .collect(),
    )
}
