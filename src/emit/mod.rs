//! Writers: from the IR to a drop-in shader.

pub mod spirv;
