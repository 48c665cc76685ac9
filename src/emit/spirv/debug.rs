//! Source lines and lexical scopes.

use rspirv::spirv::Op as Core;

use super::body::Writer;
use super::declarations::Declarations;
use super::put;
use crate::ir::spirv::debug;
use crate::ir::{Constant, Flags, Location, Scalar, Type};

impl Writer<'_, '_> {
    /// Writes the markers that put the next instruction at a location.
    pub fn move_to(&mut self, location: u32) {
        let locations = &self.declarations.module.notes.locations;
        let (old, new) = (&locations[self.location as usize], &locations[location as usize]);
        self.location = location;
        let scope = |at: &Location| (at.scope != 0).then_some((at.scope, at.inlined_at, at.caller));
        if scope(old) != scope(new) {
            let inlined_at = self.declarations.inlining(new.inlined_at, new.caller);
            let operands: Vec<u32> =
                [new.scope, inlined_at].into_iter().take_while(|&id| id != 0).collect();
            self.mark(if new.scope == 0 { debug::NO_SCOPE } else { debug::SCOPE }, &operands);
        }
        if old.debug_line != new.debug_line {
            match &new.debug_line {
                Some(operands) => self.mark(debug::LINE, operands),
                None => self.mark(debug::NO_LINE, &[]),
            }
        }
        if old.line != new.line {
            match &new.line {
                Some(operands) => put(&mut self.out, Core::Line as u32, &[operands]),
                None => put(&mut self.out, Core::NoLine as u32, &[]),
            }
        }
    }

    fn mark(&mut self, number: u32, operands: &[u32]) {
        let (set, _) = self.declarations.source.debug_set.expect("the source had these markers");
        self.instruction(
            Core::ExtInst,
            Type::Void,
            &[&[set, number], operands].concat(),
            Flags::NONE,
        );
    }
}

impl Declarations<'_> {
    /// The `DebugInlinedAt` that continues the source's chain `inlined_at` with our call at `caller`.
    fn inlining(&mut self, inlined_at: u32, caller: u32) -> u32 {
        let call = &self.module.notes.locations[caller as usize];
        let Some((set, takes_constants)) = self.source.debug_set.filter(|_| call.scope != 0) else {
            return inlined_at;
        };
        if let Some(&id) = self.inlined_at.get(&(inlined_at, caller)) {
            return id;
        }
        let (line, scope, outer) = match self.source.inlined_at.get(&inlined_at) {
            Some(operands) => (
                operands[0],
                operands[1],
                self.inlining(operands.get(2).copied().unwrap_or(0), caller),
            ),
            None => {
                let number = call.line.map_or(0, |line| line[1]);
                let line = match call.debug_line {
                    Some(operands) => operands[1],
                    None if takes_constants => {
                        self.constant(&Constant::splat(Scalar::U32, number.into()))
                    }
                    None => number,
                };
                (line, call.scope, self.inlining(call.inlined_at, call.caller))
            }
        };
        let operands = [set, debug::INLINED_AT, line, scope, outer];
        let id = self.declare(Core::ExtInst, Type::Void, &operands[..4 + usize::from(outer != 0)]);
        self.inlined_at.insert((inlined_at, caller), id);
        id
    }
}
