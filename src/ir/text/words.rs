//! The vocabulary that the printer and the parser share.

use crate::ir::{Flags, IntrinsicKind, Op, Space, mix};

/// Words, and what each stands for.
pub type Table<T> = &'static [(&'static str, T)];

pub const FLAGS: Table<Flags> = &[
    ("precise", Flags::PRECISE),
    ("mediump", Flags::MEDIUMP),
    ("keep", Flags::KEEP),
    ("volatile", Flags::VOLATILE),
    ("in-bounds", Flags::IN_BOUNDS),
    ("position", Flags::POSITION),
    ("strict", Flags::STRICT),
];

pub const SPACES: Table<Space> = &[
    ("function", Space::Function),
    ("private", Space::Private),
    ("input", Space::Input),
    ("output", Space::Output),
    ("buffer", Space::Buffer),
    ("push", Space::Push),
    ("handle", Space::Handle),
    ("shared", Space::Shared),
    ("other", Space::Other),
];

/// The operations that are a word and a list of operands, arithmetic aside.
pub const OPERATIONS: Table<Op> = &[
    ("construct", Op::Construct),
    ("choose", Op::Choose),
    ("copy", Op::Copy),
    ("access", Op::Access),
    ("load", Op::Load),
    ("store", Op::Store),
];

/// The kinds of intrinsic that are one word.
pub const INTRINSIC_KINDS: Table<IntrinsicKind> = &[
    ("texture", IntrinsicKind::Texture),
    ("derivative", IntrinsicKind::Derivative),
    ("pure", IntrinsicKind::Pure),
    ("read", IntrinsicKind::Read),
    ("atomic", IntrinsicKind::Atomic(None)),
    ("barrier", IntrinsicKind::Barrier),
    ("discard", IntrinsicKind::Discard),
    ("effect", IntrinsicKind::Effect),
    ("debug-value", IntrinsicKind::DebugValue),
];

/// The control words of a selection or loop that has no hints.
pub const NO_CONTROL: &[u32] = &[0];

pub fn meaning<T: Copy>(table: Table<T>, word: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
}

pub fn word<T: PartialEq>(table: Table<T>, meaning: T) -> &'static str {
    table.iter().find(|entry| entry.1 == meaning).map_or("?", |entry| entry.0)
}

/// Whether a character may be part of a keyword, a name or a number.
pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.' | '+')
}

/// The key of a global that states none.
pub fn default_key(name: &str) -> u64 {
    name.bytes().fold(0, |key, byte| mix(key, byte.into()))
}
