//! Variables, access chains, loads and stores.

use rspirv::spirv::{MemoryAccess, Op as Core};

use super::Result;
use super::binary::Fields;
use super::body::Body;
use crate::ir::spirv::Instruction;
use crate::ir::{Extras, Flags, Inst, Op, Space, Type, Value, is_well_typed};

impl Body<'_, '_> {
    /// Reads an instruction on memory. Returns false if it is none, or is not modelled.
    pub fn read_memory(&mut self, op: Core, instruction: Instruction) -> Result<bool> {
        match op {
            Core::Variable => {
                let variable = self.function.leaf(Op::Variable, self.result_type(instruction)?);
                self.pointee(variable)
                    .ok_or_else(|| instruction.invalid("the type is no pointer"))?;
                self.define(instruction, variable, &[])?;
                if instruction.words.len() > 4 {
                    let initializer = self.operand(instruction, 4)?;
                    self.store(variable, initializer, &[]);
                }
            }
            Core::AccessChain | Core::InBoundsAccessChain => {
                let (ty, args) = (self.result_type(instruction)?, self.operands(instruction, 3)?);
                if !is_well_typed(
                    &self.reader.module,
                    &self.function,
                    &Inst::new(Op::Access, ty, &args),
                ) {
                    return Ok(false);
                }
                let pointer = self.push(Op::Access, ty, &args);
                if op == Core::InBoundsAccessChain {
                    self.function[pointer].flags = Flags::IN_BOUNDS;
                }
                self.define(instruction, pointer, &[])?;
            }
            Core::Load => {
                let (ty, pointer) = (self.result_type(instruction)?, self.operand(instruction, 3)?);
                if self.pointee(pointer).is_none() {
                    return Ok(false);
                }
                let loaded = self.push(Op::Load, ty, &[pointer]);
                self.function[loaded].flags = self.volatility(pointer, instruction.from(4)?);
                self.define(instruction, loaded, instruction.from(4)?)?;
            }
            Core::Store => {
                let (pointer, value) =
                    (self.operand(instruction, 1)?, self.operand(instruction, 2)?);
                if self.pointee(pointer).is_none() {
                    return Ok(false);
                }
                self.store(pointer, value, instruction.from(3)?);
            }
            Core::CopyMemory if instruction.words.len() == 3 => {
                let (target, source) =
                    (self.operand(instruction, 1)?, self.operand(instruction, 2)?);
                let types = &self.reader.module.types;
                let copied = self.pointee(source).filter(|&ty| {
                    self.pointee(target) == Some(ty)
                        && types.is_plain(ty)
                        && !self.reader.facts.is_storage_only(ty)
                        && self.holdable(ty).is_ok()
                });
                let Some(ty) = copied else { return Ok(false) };
                let loaded = self.push(Op::Load, ty, &[source]);
                self.function[loaded].flags = self.volatility(source, &[]);
                self.store(target, loaded, &[]);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn pointee(&self, pointer: Value) -> Option<Type> {
        self.reader.module.types.pointer(self.function[pointer].ty).map(|(_, pointee)| pointee)
    }

    fn store(&mut self, pointer: Value, value: Value, operands: &[u32]) {
        let store = self.push(Op::Store, Type::Void, &[pointer, value]);
        self.function[store].flags = self.volatility(pointer, operands);
        self.function[store].meta.extras =
            self.extras(Extras { decorations: Vec::new(), trailing: operands.to_vec() });
    }

    fn volatility(&self, pointer: Value, operands: &[u32]) -> Flags {
        let module = &self.reader.module;
        let hints = MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL;
        let own = matches!(
            module.space(&self.function, pointer),
            Some(Space::Function | Space::Private | Space::Output)
        );
        let volatile = operands.first().is_some_and(|mask| mask & !hints.bits() != 0)
            || self.reader.annotations.has_coherent_memory
                && !own
                && !module.is_read_only(&self.function, pointer);
        if volatile { Flags::VOLATILE } else { Flags::NONE }
    }
}
