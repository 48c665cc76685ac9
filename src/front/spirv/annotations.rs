//! Names and decorations, by the id that they apply to.

use rspirv::spirv::{Decoration, Op as Core};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Result;
use super::binary::Fields;
use crate::ir::mix;
use crate::ir::spirv::Instruction;

/// One decoration of an id or of one of its members.
#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    pub opcode: Core,
    pub member: Option<u32>,
    /// The decoration, then its operands.
    pub words: &'a [u32],
}

impl Annotation<'_> {
    pub fn is(&self, decoration: Decoration) -> bool {
        self.words[0] == decoration as u32
    }
}

#[derive(Default)]
pub struct Annotations<'a> {
    decorations: FxHashMap<u32, SmallVec<[Annotation<'a>; 2]>>,
    names: FxHashMap<u32, Instruction<'a>>,
    /// Whether any memory is declared to change behind the shader's back.
    pub has_coherent_memory: bool,
}

impl<'a> Annotations<'a> {
    /// Takes note of a name or decoration.
    pub fn add(&mut self, opcode: Core, instruction: Instruction<'a>) -> Result<()> {
        let target = instruction.word(1)?;
        let (member, first) = match opcode {
            Core::Name => {
                self.names.insert(target, instruction);
                return Ok(());
            }
            Core::Decorate | Core::DecorateId | Core::DecorateString => (None, 2),
            Core::MemberDecorate | Core::MemberDecorateString => (Some(instruction.word(2)?), 3),
            Core::GroupDecorate | Core::GroupMemberDecorate => {
                let group: Vec<Annotation> = self.of(target).to_vec();
                for entry in
                    instruction.from(2)?.chunks(if opcode == Core::GroupDecorate { 1 } else { 2 })
                {
                    let member = entry.get(1).copied();
                    let copies =
                        group.iter().map(|&annotation| Annotation { member, ..annotation });
                    self.decorations.entry(entry[0]).or_default().extend(copies);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        instruction.word(first)?;
        let annotation = Annotation { opcode, member, words: instruction.from(first)? };
        self.has_coherent_memory |=
            annotation.is(Decoration::Coherent) || annotation.is(Decoration::Volatile);
        self.decorations.entry(target).or_default().push(annotation);
        Ok(())
    }

    pub fn of(&self, id: u32) -> &[Annotation<'a>] {
        self.decorations.get(&id).map_or(&[], |all| all)
    }

    pub fn has(&self, id: u32, decoration: Decoration) -> bool {
        self.of(id)
            .iter()
            .any(|annotation| annotation.member.is_none() && annotation.is(decoration))
    }

    /// The operand of a decoration of the id itself.
    pub fn operand(&self, id: u32, decoration: Decoration) -> Option<u32> {
        let found = self.of(id).iter().find(|a| a.member.is_none() && a.is(decoration))?;
        found.words.get(1).copied()
    }

    pub fn name(&self, id: u32) -> Option<Vec<u8>> {
        self.names.get(&id)?.bytes(2).ok()
    }

    /// A digest of the decorations that decide where the host finds a variable or a member.
    pub fn interface_digest(&self, id: u32) -> u64 {
        use Decoration::*;
        let placing = [
            Location,
            Component,
            Index,
            Binding,
            DescriptorSet,
            BuiltIn,
            SpecId,
            Offset,
            ArrayStride,
            MatrixStride,
            RowMajor,
            Flat,
            NoPerspective,
            Centroid,
            Sample,
            Patch,
            InputAttachmentIndex,
        ];
        let relevant =
            self.of(id).iter().filter(|a| placing.iter().any(|&decoration| a.is(decoration)));
        let digest = |a: &Annotation| {
            a.words.iter().fold(a.member.map_or(u64::MAX, u64::from), |digest, &word| {
                mix(digest, word.into())
            })
        };
        relevant.map(digest).fold(0, u64::wrapping_add)
    }
}
