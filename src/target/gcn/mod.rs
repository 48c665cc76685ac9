//! AMD's GCN and RDNA chips, in wave64.

mod cost;

/// What tells one generation from another.
pub struct Gcn {
    /// How many scalar registers and literals one vector instruction may read.
    constant_bus: usize,
    /// Whether three-operand encodings may have a literal.
    wide_literals: bool,
    /// Whether vertex stages export their own primitives (NGG).
    primitive_shaders: bool,
    /// The vector registers that each lane of a SIMD has, and the step in which they are allocated.
    register_pool: u32,
    register_granule: u32,
    max_waves: u32,
}

pub const GFX9: Gcn = Gcn {
    constant_bus: 1,
    wide_literals: false,
    primitive_shaders: false,
    register_pool: 256,
    register_granule: 4,
    max_waves: 10,
};

pub const GFX10: Gcn = Gcn {
    constant_bus: 2,
    wide_literals: true,
    primitive_shaders: true,
    register_pool: 512,
    register_granule: 8,
    max_waves: 16,
};
