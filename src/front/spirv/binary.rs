//! From bytes to words, and the fields of one instruction.

use rspirv::spirv::MAGIC_NUMBER;

use super::{ReadError, Result, unsupported};
use crate::ir::spirv::{HEADER_WORDS, Instruction, instructions};

/// The largest file that is searched.
const MAX_BYTES: usize = 16 << 20;
/// SPIR-V's limit on ids.
const MAX_BOUND: u32 = 0x3f_ffff;

pub fn invalid_at(word: usize, cause: impl std::fmt::Display) -> ReadError {
    ReadError::Invalid(format!("at byte {}: {cause}", word * 4))
}

/// A module's words, which are whole instructions, and whether the file is big-endian.
pub fn decode(bytes: &[u8]) -> Result<(Vec<u32>, bool)> {
    let invalid = |cause: &str| Err(ReadError::Invalid(cause.into()));
    let (chunks, rest) = bytes.as_chunks::<4>();
    let big_endian = match chunks.first() {
        _ if bytes.is_empty() => return invalid("the file is empty"),
        Some(&magic) if magic == MAGIC_NUMBER.to_le_bytes() => false,
        Some(&magic) if magic == MAGIC_NUMBER.to_be_bytes() => true,
        _ => return invalid("not SPIR-V: the file does not start with its magic number"),
    };
    if bytes.len() > MAX_BYTES {
        return unsupported(format!("larger than {} MiB", MAX_BYTES >> 20));
    }
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return Err(invalid_at(chunks.len(), "the file is truncated inside its header or a word"));
    }
    let word = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = chunks.iter().copied().map(word).collect();
    if words[3] > MAX_BOUND {
        return unsupported(format!("more than {MAX_BOUND} ids"));
    }
    let last = instructions(&words, HEADER_WORDS..words.len()).last();
    let end = last.map_or(HEADER_WORDS, |last| last.at + last.words.len());
    match words.get(end) {
        None => Ok((words, big_endian)),
        Some(0..=0xffff) => Err(invalid_at(end, "an instruction has length 0")),
        Some(_) => Err(invalid_at(end, "the file is truncated inside an instruction")),
    }
}

/// Checked access to an instruction's words. Word 0 holds its length and opcode.
pub trait Fields<'a> {
    fn invalid(&self, cause: impl std::fmt::Display) -> ReadError;

    fn from(&self, field: usize) -> Result<&'a [u32]>;

    fn word(&self, field: usize) -> Result<u32> {
        self.from(field + 1)?;
        Ok(self.from(field)?[0])
    }

    fn bytes(&self, field: usize) -> Result<Vec<u8>> {
        let bytes = self.from(field)?.iter().flat_map(|word| word.to_le_bytes());
        Ok(bytes.take_while(|&byte| byte != 0).collect())
    }

    fn text(&self, field: usize) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(field)?).into_owned())
    }
}

impl<'a> Fields<'a> for Instruction<'a> {
    fn invalid(&self, cause: impl std::fmt::Display) -> ReadError {
        match self.op {
            Some(op) => invalid_at(self.at, format!("Op{op:?}: {cause}")),
            None => invalid_at(self.at, cause),
        }
    }

    fn from(&self, field: usize) -> Result<&'a [u32]> {
        self.words.get(field..).ok_or_else(|| self.invalid("too few operands"))
    }
}

/// A literal number of one or two words.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &low| high << 32 | u64::from(low))
}
