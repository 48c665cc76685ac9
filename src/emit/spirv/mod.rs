//! Writes SPIR-V: the module that was read, word for word, with new bodies for some entry points.
//!
//! Every declaration keeps its id. What the new bodies need is added at the end of its section, and
//! functions that only the replaced bodies called are left out, with their names and decorations.

mod arithmetic;
mod body;
mod debug;
mod declarations;

use rspirv::spirv::Op as Core;
use rustc_hash::FxHashSet;

use crate::ir::spirv::{GLSL_SET, HEADER_WORDS, Instruction, Source, instructions};
use crate::ir::{Function, FunctionId, Module, graph};
use declarations::Declarations;

/// Appends one instruction.
fn put(out: &mut Vec<u32>, opcode: u32, parts: &[&[u32]]) {
    let length = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
    assert!(length <= 0xffff, "an instruction is longer than SPIR-V allows");
    out.push((length as u32) << 16 | opcode);
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

fn string_words(text: &[u8]) -> Vec<u32> {
    let mut bytes = text.to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The parts of a module that can grow, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Imports,
    Names,
    Decorations,
    Declarations,
}

impl Section {
    /// The first of these sections that an instruction does not come after.
    fn of(instruction: Instruction) -> Self {
        use Core::*;
        match instruction.op {
            Some(Capability | Extension | ExtInstImport) => Self::Imports,
            Some(MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId) => Self::Names,
            Some(String | Source | SourceContinued | SourceExtension | Name | MemberName) => {
                Self::Names
            }
            Some(op) if op == ModuleProcessed || op.is_annotation() => Self::Decorations,
            _ => Self::Declarations,
        }
    }
}

/// The module's bytes, with each function in `rewritten`, which has no calls, as its new body.
pub fn write(module: &Module, source: &Source, rewritten: &[(FunctionId, Function)]) -> Vec<u8> {
    let mut declarations = Declarations::new(module, source);
    let mut bodies: Vec<Option<Vec<u32>>> = vec![None; source.functions.len()];
    for (id, function) in rewritten {
        bodies[id.index()] =
            Some(body::write(&mut declarations, &source.functions[id.index()], function));
    }
    let kept = kept_functions(module, source, &bodies);
    let mut dropped = FxHashSet::default();
    for ((function, body), _) in
        source.functions.iter().zip(&bodies).zip(&kept).filter(|(_, kept)| !**kept)
    {
        dropped.extend(&function.ids[usize::from(body.is_some())..]);
    }
    let mut out = source.words[..HEADER_WORDS].to_vec();
    out[3] = declarations.bound;
    let mut position = source.functions[0].range.start;
    write_preamble(&mut out, source, position, &declarations, &dropped);
    for ((function, body), kept) in source.functions.iter().zip(bodies).zip(kept) {
        out.extend(
            &source.words[position..if kept { function.range.end } else { function.range.start }],
        );
        out.extend(body.into_iter().flatten());
        position = function.range.end;
    }
    out.extend(&source.words[position..]);
    out.into_iter()
        .flat_map(if source.big_endian { u32::to_be_bytes } else { u32::to_le_bytes })
        .collect()
}

/// For each function, whether its original words stay.
fn kept_functions(module: &Module, source: &Source, bodies: &[Option<Vec<u32>>]) -> Vec<bool> {
    let callees = module.call_graph();
    let reached = |is_root: &dyn Fn(usize) -> bool| {
        let mut reached = vec![false; callees.len()];
        let roots = (0..callees.len()).filter(|&index| is_root(index)).map(|index| index as u32);
        for function in graph::postorder(callees.len(), roots, |f| &callees[f as usize]) {
            reached[function as usize] = true;
        }
        reached
    };
    let inlined = reached(&|index| bodies[index].is_some());
    reached(&|index| {
        bodies[index].is_none() && (!inlined[index] || source.functions[index].referenced)
    })
}

fn write_preamble(
    out: &mut Vec<u32>,
    source: &Source,
    end: usize,
    added: &Declarations,
    dropped: &FxHashSet<u32>,
) {
    let mut import = Vec::new();
    if let Some(id) = added.glsl_set.filter(|_| source.glsl_set.is_none()) {
        put(&mut import, Core::ExtInstImport as u32, &[&[id], &string_words(GLSL_SET.as_bytes())]);
    }
    let additions = [&import, &added.names, &added.decorations, &added.words];
    let mut finished = 0;
    for instruction in instructions(&source.words, HEADER_WORDS..end) {
        while finished < Section::of(instruction) as usize {
            out.extend(additions[finished]);
            finished += 1;
        }
        let words = instruction.words;
        match instruction.op {
            Some(Core::GroupDecorate) => {
                let targets: Vec<u32> =
                    words[1..].iter().copied().filter(|id| !dropped.contains(id)).collect();
                put(out, Core::GroupDecorate as u32, &[&targets]);
            }
            Some(op) if (op == Core::Name || op.is_annotation()) && dropped.contains(&words[1]) => {
            }
            _ => out.extend(words),
        }
    }
    additions[finished..].iter().for_each(|words| out.extend(*words));
}
