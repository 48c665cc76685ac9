//! The chips that eggshade optimizes for.

mod gcn;

use serde::{Deserialize, Serialize};

use crate::egraph::CostModel;

/// A chip to optimize for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// AMD Vega 10.
    Gfx9,
    /// AMD RDNA 2 (Navi 21).
    #[default]
    Gfx10,
}

impl Target {
    /// What code costs on this chip.
    pub fn cost_model(self) -> &'static dyn CostModel {
        match self {
            Self::Gfx9 => &gcn::GFX9,
            Self::Gfx10 => &gcn::GFX10,
        }
    }
}
