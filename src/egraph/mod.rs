//! The e-graph.

/// What the cost model expects the driver to make of a shader.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Estimate {
    /// Machine instructions, without the driver's prologue.
    pub instructions: u32,
    /// The most vector registers in use at once.
    pub registers: u32,
    /// Loops.
    pub loops: u32,
}
