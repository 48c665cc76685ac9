//! The repository's SPIR-V modules, and their words.

use std::fs;
use std::path::Path;

use eggshade::ir::spirv::{HEADER_WORDS, instructions};
use eggshade::{Options, Status, front};
use rspirv::spirv::Op as Core;

use super::Outcome;

const FOLDERS: [&str; 2] = ["corpus/spirv", "tests/fixtures/spirv"];

/// Every module, by its file name less `.spv`.
pub fn modules() -> Vec<(String, Vec<u8>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = FOLDERS.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut modules: Vec<(String, Vec<u8>)> = (files.map(|file| file.unwrap().path()))
        .map(|path| (path.file_stem().unwrap().to_string_lossy().into(), fs::read(path).unwrap()))
        .collect();
    modules.sort();
    modules
}

#[track_caller]
pub fn module(name: &str) -> Vec<u8> {
    modules().into_iter().find(|module| module.0 == name).expect("a module of that name").1
}

/// What is written for a module, no stage of which may be given up on.
#[track_caller]
pub fn written(input: &[u8], options: &Options) -> Vec<u8> {
    let result = eggshade::optimize(input, options).unwrap();
    for stage in result.stages {
        assert!(matches!(stage.status, Status::Optimized | Status::Unchanged), "{stage:?}");
    }
    result.bytes
}

pub fn read(bytes: &[u8]) -> Outcome {
    Outcome::as_it_is(&front::spirv::read(bytes).unwrap().0)
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().copied().flat_map(u32::to_le_bytes).collect()
}

/// An opcode, and the words after it.
pub type Instruction = (Core, Vec<u32>);

pub fn split(module: &[u8]) -> Vec<Instruction> {
    let words = words(module);
    let all = instructions(&words, HEADER_WORDS..words.len());
    all.map(|instruction| (instruction.op.unwrap(), instruction.words[1..].into())).collect()
}

/// The module with its list of instructions changed.
pub fn edited(module: &[u8], edit: impl FnOnce(&mut Vec<Instruction>)) -> Vec<u8> {
    let (mut all, mut words) = (split(module), words(module)[..HEADER_WORDS].to_vec());
    edit(&mut all);
    for (op, operands) in all {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    bytes(&words)
}
