//! Stand-ins for textures, atomics, barriers and operations that are not modelled.

use smallvec::SmallVec;

use super::{Frame, Machine, Place, World, memory};
use crate::ir::value::{Exact, Operand, expand};
use crate::ir::{Inst, Intrinsic, IntrinsicKind, Kind, Scalar, Space, Type, mix};

/// How a handle or an address is observed.
pub const WORD: Scalar = Scalar::new(Kind::Uint, 64);

pub fn digest(intrinsic: &Intrinsic) -> u64 {
    intrinsic
        .name
        .bytes()
        .fold(0, |digest: u64, byte| digest.wrapping_mul(0x100_0000_01b3) ^ u64::from(byte))
}

/// An intrinsic's operands, boiled down to what its result depends on.
struct Signature {
    exact: u64,
    smooth: f64,
}

impl<W: World> Machine<'_, W> {
    pub(super) fn intrinsic(&mut self, frame: &Frame, inst: &Inst, intrinsic: &Intrinsic) {
        if self.module.is_debug(inst) {
            return;
        }
        let types = &self.module.types;
        let ordered = self.module.has_effect(inst);
        let name = digest(intrinsic);
        if ordered {
            self.memory.begin_effect();
            self.memory.observe(Place::Effect(name), WORD, 0);
        }
        let sees_memory = ordered || intrinsic.kind == IntrinsicKind::Read;
        let moment = if sees_memory { self.memory.effects + 1 } else { 0 };
        let mut signature = Signature { exact: mix(name, moment), smooth: 0.0 };
        let mut clobbered: SmallVec<[(u64, Type); 2]> = SmallVec::new();
        for &arg in &inst.args {
            let mut ty = frame.function[arg].ty;
            self.gather(frame, &[arg]);
            // What is passed by reference counts by its content, as its address is arbitrary.
            if let Some((space, pointee)) = types.pointer(ty)
                && (memory::is_private(self.result[0]) || space == Space::Other)
            {
                let address = self.result.pop().expect("an address");
                ty = if types.is_plain(pointee) { pointee } else { Type::Void };
                self.memory.load(types, address, ty, self.world, &mut self.result);
                clobbered.extend(ordered.then_some((address, ty)));
            }
            let mut lanes = self.result.iter();
            types.for_each_lane(ty, &mut |lane| {
                let (ty, bits) = (lane.unwrap_or(WORD), *lanes.next().expect("a lane"));
                if ordered {
                    self.memory.observe(Place::Effect(name), ty, bits);
                }
                signature.absorb(ty, bits, intrinsic.discontinuous);
            });
        }
        if let IntrinsicKind::Atomic(Some(op)) = intrinsic.kind
            && let Type::Numeric(ty) = inst.ty
        {
            let [address, operand] = [inst.args[0], inst.args[inst.args.len() - 1]]
                .map(|arg| self.registers[frame.span(arg).start]);
            self.result.clear();
            self.memory.load(types, address, inst.ty, self.world, &mut self.result);
            let operands = [&self.result[..], std::slice::from_ref(&operand)]
                .map(|lanes| Operand { ty, lanes });
            self.memory.store(types, address, inst.ty, &expand(&mut Exact, op, ty, &operands));
            return;
        }
        if ordered {
            self.memory.yield_to_others();
        }
        for (address, ty) in clobbered {
            self.invent(&signature, ty);
            self.memory.store(types, address, ty, &self.result);
            signature.exact = mix(signature.exact, 1);
        }
        self.invent(&signature, inst.ty);
    }

    fn invent(&mut self, signature: &Signature, ty: Type) {
        self.result.clear();
        // Only the coarse value of a float can decide an integer, or rounding would.
        let coarse = (signature.smooth * 4.0).round() as i64 as u64;
        self.module.types.for_each_lane(ty, &mut |lane| {
            let index = self.result.len();
            let seed = mix(signature.exact, index as u64);
            self.result.push(match lane {
                Some(ty) if ty.is_float() => {
                    let level = ty.decode(self.world.input(seed, ty));
                    let wave = libm::sin(signature.smooth + index as f64);
                    ty.encode(level * (1.0 + wave / 4.0))
                }
                Some(ty) => self.world.input(mix(seed, coarse), ty),
                None => memory::handle(mix(seed, coarse)),
            });
        });
    }
}

impl Signature {
    fn absorb(&mut self, ty: Scalar, bits: u64, discontinuous: bool) {
        let number = ty.decode(bits);
        if !ty.is_float() || discontinuous && !number.is_nan() {
            self.exact = mix(self.exact, bits);
            return;
        }
        self.exact = mix(self.exact, 0);
        let weight = 0.5 + (self.exact % 1024) as f64 / 1024.0;
        // Large operands are compressed, so that one rounding error stays small.
        self.smooth += weight * libm::log1p(number.abs()).copysign(number);
    }
}
