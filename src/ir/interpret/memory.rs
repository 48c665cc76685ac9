//! The interpreter's memory, addressed by lane, and its record of effects.

use rustc_hash::FxHashMap;

use super::World;
use crate::ir::{Module, Scalar, Space, Stage, Type, Types, Value, mix};

/// The top two bits of an address say who else sees it. Pointers made from numbers are shared.
const SHARED: u64 = 0;
const READ_ONLY: u64 = 1;
const OUTPUT: u64 = 2;
const PRIVATE: u64 = 3;
/// Each variable has this many low bits for its lanes.
const OFFSET_BITS: u32 = 36;

fn visibility(address: u64) -> u64 {
    address >> 62
}

fn region(key: u64) -> u64 {
    key >> (OFFSET_BITS + 2) << OFFSET_BITS
}

/// The address of a global variable.
pub fn base(key: u64, space: Space, read_only: bool, stage: Stage) -> u64 {
    let visibility = match space {
        _ if read_only => READ_ONLY,
        Space::Function | Space::Private => PRIVATE,
        Space::Output if !stage.shares_outputs() => OUTPUT,
        _ => SHARED,
    };
    visibility << 62 | region(key)
}

/// The address of a local variable.
pub fn local(frame: usize, variable: Value) -> u64 {
    PRIVATE << 62 | mix(frame as u64, variable.0.into()) >> 26 << 24
}

/// Whether an address is the invocation's own, and so differs between equivalent shaders.
pub fn is_private(address: u64) -> bool {
    visibility(address) == PRIVATE
}

/// A handle or pointer that comes from outside.
pub fn handle(seed: u64) -> u64 {
    region(mix(seed, 0))
}

/// What was observed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// A lane of memory that others see.
    Memory(u64),
    /// An ordered effect, by the digest of its name, or one of its operands.
    Effect(u64),
    /// The edge that a steered branch would have taken.
    Branch,
}

impl Place {
    /// The place in the words of `module`'s source, if it has any for it.
    pub fn name(self, module: &Module) -> Option<String> {
        match self {
            Self::Memory(address) => {
                let global = module
                    .globals
                    .iter()
                    .find(|global| region(global.key) == region(address << 2))?;
                Some(format!("{}[{}]", global.name, address & ((1 << OFFSET_BITS) - 1)))
            }
            Self::Effect(digest) => (module.intrinsics.iter())
                .find(|intrinsic| super::intrinsic::digest(intrinsic) == digest)
                .map(|intrinsic| intrinsic.name.clone()),
            Self::Branch => Some("a branch".into()),
        }
    }
}

/// One lane of an effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Observation {
    /// Where it was seen.
    pub place: Place,
    /// Its type.
    pub ty: Scalar,
    /// Its value.
    pub bits: u64,
}

#[derive(Default)]
pub struct Memory {
    own: FxHashMap<u64, u64>,
    shared: FxHashMap<u64, u64>,
    /// Stores that others see, since the last ordered effect.
    pending: Vec<(u64, Scalar, u64)>,
    trace: Vec<Observation>,
    /// How often other invocations have had their turn at shared memory.
    epoch: u64,
    /// How many ordered effects have run.
    pub effects: u64,
}

impl Memory {
    pub fn load(
        &mut self,
        types: &Types,
        mut address: u64,
        ty: Type,
        world: &mut impl World,
        out: &mut Vec<u64>,
    ) {
        let visibility = visibility(address);
        types.for_each_lane(ty, &mut |lane| {
            let stored = match visibility {
                READ_ONLY => None,
                SHARED => self.shared.get(&address),
                _ => self.own.get(&address),
            };
            let source = if visibility == SHARED && self.epoch > 0 {
                mix(address, self.epoch)
            } else {
                address
            };
            out.push(match (stored, lane) {
                (Some(&bits), _) => bits & lane.map_or(u64::MAX, Scalar::mask),
                (None, _) if visibility >= OUTPUT => lane.map_or(0, |ty| world.undefined(ty)),
                (None, Some(ty)) => world.input(source, ty),
                (None, None) => handle(source),
            });
            address = address.wrapping_add(1);
        });
    }

    pub fn store(&mut self, types: &Types, mut address: u64, ty: Type, lanes: &[u64]) {
        let mut lanes = lanes.iter();
        let cells = if visibility(address) == SHARED { &mut self.shared } else { &mut self.own };
        types.for_each_lane(ty, &mut |lane| {
            let bits = *lanes.next().expect("a lane for each of the type's");
            cells.insert(address, bits);
            if !is_private(address) {
                self.pending.push((address, lane.unwrap_or(super::intrinsic::WORD), bits));
            }
            address = address.wrapping_add(1);
        });
    }

    pub fn observe(&mut self, place: Place, ty: Scalar, bits: u64) {
        self.trace.push(Observation { place, ty, bits });
    }

    /// Starts an ordered effect: the stores so far are seen by now.
    pub fn begin_effect(&mut self) {
        self.effects += 1;
        self.pending.reverse();
        self.pending.sort_by_key(|&(address, ..)| address);
        self.pending.dedup_by_key(|&mut (address, ..)| address);
        let seen = |(address, ty, bits)| Observation { place: Place::Memory(address), ty, bits };
        self.trace.extend(self.pending.drain(..).map(seen));
    }

    /// Lets other invocations overwrite shared memory.
    pub fn yield_to_others(&mut self) {
        self.epoch += 1;
        self.shared.clear();
    }

    pub fn finish(mut self) -> Vec<Observation> {
        self.begin_effect();
        self.trace
    }
}
