//! Tiny fragment shaders, for the cases that the corpus has no example of.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    LoopControl, MemoryModel, StorageClass, Word,
};

/// Writes its input times `factor`.
pub fn scale(factor: f32) -> Vec<u8> {
    named("main", factor)
}

/// The same, with an entry point of this name.
pub fn named(entry: &str, factor: f32) -> Vec<u8> {
    fragment(entry, |builder, float, input| multiply(builder, float, input, factor))
}

/// Writes its input times one factor, and that times the other.
pub fn scale_twice(first: f32, second: f32) -> Vec<u8> {
    fragment("main", |builder, float, input| {
        let product = multiply(builder, float, input, first);
        multiply(builder, float, product, second)
    })
}

/// Has no branch out of its loop, so that not even a steered run finishes.
pub fn endless(factor: f32) -> Vec<u8> {
    fragment("main", |builder, float, input| {
        let [header, body, exit] = [(); 3].map(|()| builder.id());
        builder.branch(header).unwrap();
        builder.begin_block(Some(header)).unwrap();
        builder.loop_merge(exit, body, LoopControl::NONE, []).unwrap();
        builder.branch(body).unwrap();
        builder.begin_block(Some(body)).unwrap();
        builder.branch(header).unwrap();
        builder.begin_block(Some(exit)).unwrap();
        multiply(builder, float, input, factor)
    })
}

/// Claims more ids than the reader supports.
pub fn unsupported(factor: f32) -> Vec<u8> {
    let mut bytes = scale(factor);
    bytes[12..16].copy_from_slice(&u32::MAX.to_le_bytes());
    bytes
}

/// What `--rewrite-all` makes of `shader`, which tells an output from a copy.
pub fn rewritten(shader: &[u8]) -> Vec<u8> {
    let options = eggshade::Options { rewrite_all: true, ..Default::default() };
    let bytes = eggshade::optimize(shader, &options).unwrap().bytes;
    assert_ne!(bytes, shader);
    bytes
}

fn multiply(builder: &mut Builder, float: Word, value: Word, factor: f32) -> Word {
    let factor = builder.constant_bit32(float, factor.to_bits());
    builder.f_mul(float, None, value, factor).unwrap()
}

/// `body` gets the float type and the input's value, and returns the output's.
fn fragment(entry: &str, body: impl FnOnce(&mut Builder, Word, Word) -> Word) -> Vec<u8> {
    let mut builder = Builder::new();
    builder.set_version(1, 0);
    builder.capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, float) = (builder.type_void(), builder.type_float(32, None));
    let [input, output] = [StorageClass::Input, StorageClass::Output].map(|class| {
        let pointer = builder.type_pointer(None, class, float);
        let variable = builder.variable(pointer, None, class, None);
        builder.decorate(variable, Decoration::Location, [Operand::LiteralBit32(0)]);
        variable
    });
    builder.name(input, "brightness");
    let signature = builder.type_function(void, []);
    let main = builder.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    builder.begin_block(None).unwrap();
    let value = builder.load(float, None, input, None, []).unwrap();
    // Dead, so that a rewrite always changes the bytes.
    builder.f_negate(float, None, value).unwrap();
    let result = body(&mut builder, float, value);
    builder.store(output, result, None, []).unwrap();
    builder.ret().unwrap();
    builder.end_function().unwrap();
    builder.entry_point(ExecutionModel::Fragment, main, entry, [input, output]);
    builder.execution_mode(main, ExecutionMode::OriginUpperLeft, []);
    builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}
