//! The chips.

use serde::{Deserialize, Serialize};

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
