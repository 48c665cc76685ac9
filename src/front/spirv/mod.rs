//! Reads SPIR-V. Declarations are decoded for what they mean, and their words kept for the writer.

mod annotations;
mod arithmetic;
mod binary;
mod body;
mod declarations;
mod intrinsic;
mod memory;

use rspirv::spirv::Op as Core;
use rustc_hash::FxHashMap;

use super::ReadError;
use crate::ir::spirv::{FunctionSource, HEADER_WORDS, Instruction, Source, instructions};
use crate::ir::{self, FunctionId, Module, Op, Type, Unsupported};
use annotations::Annotations;
use binary::Fields;
use body::Body;

/// The deepest chain of calls. The interpreter follows calls on the machine's stack.
const MAX_CALL_DEPTH: usize = 256;

type Result<T> = std::result::Result<T, ReadError>;

fn unsupported<T>(reason: impl Into<String>) -> Result<T> {
    Err(Unsupported(reason.into()).into())
}

/// What an id that is defined outside all functions stands for.
#[derive(Clone, Copy)]
enum Declared {
    Type(Type),
    Value(Op, Type),
    Function(FunctionId),
    /// A string, an instruction set or debug information, with a digest of what it says.
    Other(u64),
}

/// The state of reading one module.
struct Reader<'a> {
    words: &'a [u32],
    module: Module,
    source: Source,
    annotations: Annotations<'a>,
    declared: FxHashMap<u32, Declared>,
    facts: declarations::Facts,
}

/// Reads a module, and what the writer needs to put it together again.
pub fn read(bytes: &[u8]) -> Result<(Module, Source)> {
    let (words, big_endian) = binary::decode(bytes)?;
    let (module, source) = read_words(&words)?;
    Ok((module, Source { words, big_endian, ..source }))
}

fn read_words(words: &[u32]) -> Result<(Module, Source)> {
    let mut reader = Reader {
        words,
        module: Module::default(),
        source: Source::default(),
        annotations: Annotations::default(),
        declared: FxHashMap::default(),
        facts: declarations::Facts::default(),
    };
    let outside = reader.find_functions()?;
    outside.iter().try_for_each(|&instruction| reader.declare(instruction))?;
    reader.read_entries(&outside)?;
    for index in 0..reader.source.functions.len() {
        let function = Body::read(&mut reader, index)?;
        reader.module.functions.push(function);
    }
    let Reader { module, source, .. } = reader;
    for (function, FunctionSource { range, .. }) in module.functions.iter().zip(&source.functions) {
        ir::validate(&module, function).map_err(|cause| {
            binary::invalid_at(range.start, format!("in this function, {cause}"))
        })?;
    }
    check_calls(&module)?;
    Ok((module, source))
}

impl<'a> Reader<'a> {
    /// Notes where the functions are, and returns the instructions outside them.
    fn find_functions(&mut self) -> Result<Vec<Instruction<'a>>> {
        let mut outside = Vec::new();
        let mut open: Option<Instruction> = None;
        for instruction in instructions(self.words, HEADER_WORDS..self.words.len()) {
            match (instruction.op, open) {
                (Some(Core::Function), None) => open = Some(instruction),
                (Some(Core::FunctionEnd), Some(start)) => {
                    let id = FunctionId::at(self.source.functions.len());
                    self.declared.insert(start.word(2)?, Declared::Function(id));
                    let range = start.at..instruction.at + instruction.words.len();
                    self.source
                        .functions
                        .push(FunctionSource { range, ..FunctionSource::default() });
                    open = None;
                }
                (Some(Core::Function | Core::FunctionEnd), _) => {
                    return Err(instruction.invalid("functions do not pair up with their ends"));
                }
                (_, None) => outside.push(instruction),
                _ => {}
            }
        }
        match open {
            Some(start) => Err(start.invalid("the file is truncated: this function has no end")),
            None => Ok(outside),
        }
    }

    fn ty(&self, instruction: Instruction, field: usize) -> Result<Type> {
        let id = instruction.word(field)?;
        match self.declared.get(&id) {
            Some(&Declared::Type(ty)) => Ok(ty),
            _ => Err(self.not_a("type", id, instruction)),
        }
    }

    fn not_a(&self, what: &str, id: u32, instruction: Instruction) -> ReadError {
        match self.facts.unknown_opcode {
            // The unknown instruction may be what defines it.
            Some(opcode) => Unsupported(format!("unknown opcode {opcode}")).into(),
            None => instruction.invalid(format!("%{id} is not a {what} defined before its use")),
        }
    }
}

fn check_calls(module: &Module) -> Result<()> {
    match ir::call_depth(module) {
        None => Err(ReadError::Invalid("a function calls itself".into())),
        Some(..=MAX_CALL_DEPTH) => Ok(()),
        Some(_) => unsupported(format!("calls nest deeper than {MAX_CALL_DEPTH}")),
    }
}
