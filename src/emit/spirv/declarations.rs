//! Ids for types and constants, declaring those that the source lacks; names and decorations.

use rspirv::spirv::{Decoration, Op as Core, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{put, string_words};
use crate::ir::spirv::Source;
use crate::ir::{Constant, ConstantId, Flags, Inst, Kind, Module, Numeric, Scalar, Type};

/// What is added to the module outside its functions.
pub struct Declarations<'a> {
    pub module: &'a Module,
    pub source: &'a Source,
    pub bound: u32,
    pub glsl_set: Option<u32>,
    pub names: Vec<u32>,
    pub decorations: Vec<u32>,
    pub words: Vec<u32>,
    types: FxHashMap<Type, u32>,
    constants: FxHashMap<Constant, u32>,
    undefined: FxHashMap<Type, u32>,
    /// The `DebugInlinedAt` for each inlined-at id and caller.
    pub inlined_at: FxHashMap<(u32, u32), u32>,
}

/// A number as SPIR-V spells it: narrow signed integers are sign-extended to a word.
pub fn literal(ty: Scalar, bits: u64) -> SmallVec<[u32; 2]> {
    let extended = ty.integer(bits) as u64;
    [extended as u32, (extended >> 32) as u32][..if ty.bits == 64 { 2 } else { 1 }].into()
}

impl<'a> Declarations<'a> {
    pub fn new(module: &'a Module, source: &'a Source) -> Self {
        Self {
            module,
            source,
            bound: source.words[3],
            glsl_set: source.glsl_set,
            names: Vec::new(),
            decorations: Vec::new(),
            words: Vec::new(),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            undefined: FxHashMap::default(),
            inlined_at: FxHashMap::default(),
        }
    }

    pub fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    pub fn glsl_set(&mut self) -> u32 {
        let id = self.glsl_set.unwrap_or_else(|| self.fresh());
        *self.glsl_set.insert(id)
    }

    pub fn ty(&mut self, ty: impl Into<Type>) -> u32 {
        let ty = ty.into();
        if let Some(&id) = self.source.types.get(&ty).or_else(|| self.types.get(&ty)) {
            return id;
        }
        let (op, operands): (Core, Vec<u32>) = match ty {
            Type::Void => (Core::TypeVoid, vec![]),
            Type::Numeric(ty) if !ty.is_scalar() => {
                let op = if ty.is_matrix() { Core::TypeMatrix } else { Core::TypeVector };
                (op, vec![self.ty(ty.part()), ty.parts() as u32])
            }
            Type::Numeric(Numeric { scalar: Scalar { kind, bits }, .. }) => match kind {
                Kind::Bool => (Core::TypeBool, vec![]),
                Kind::Float => (Core::TypeFloat, vec![bits.into()]),
                Kind::Int | Kind::Uint => {
                    (Core::TypeInt, vec![bits.into(), (kind == Kind::Int).into()])
                }
            },
            Type::Defined(_) => {
                let (_, pointee) =
                    self.module.types.pointer(ty).expect("passes add only local pointers");
                (Core::TypePointer, vec![StorageClass::Function as u32, self.ty(pointee)])
            }
        };
        let id = self.fresh();
        put(&mut self.words, op as u32, &[&[id], &operands]);
        self.types.insert(ty, id);
        id
    }

    /// Declares a value outside all functions.
    pub fn declare(&mut self, op: Core, ty: impl Into<Type>, operands: &[u32]) -> u32 {
        let (ty, id) = (self.ty(ty), self.fresh());
        put(&mut self.words, op as u32, &[&[ty, id], operands]);
        id
    }

    pub fn constant(&mut self, constant: &Constant) -> u32 {
        let index = self.module.constants.get_index_of(constant);
        let declared = index.and_then(|index| self.source.constants.get(&ConstantId::at(index)));
        if let Some(&id) = declared.or_else(|| self.constants.get(constant)) {
            return id;
        }
        let Constant { ty, ref lanes } = *constant;
        let id = if !ty.is_scalar() {
            let part =
                |lanes: &[u64]| self.constant(&Constant { ty: ty.part(), lanes: lanes.into() });
            let parts: Vec<u32> = lanes.chunks(ty.part().lanes()).map(part).collect();
            self.declare(Core::ConstantComposite, ty, &parts)
        } else if ty.scalar == Scalar::BOOL {
            self.declare(
                if lanes[0] != 0 { Core::ConstantTrue } else { Core::ConstantFalse },
                ty,
                &[],
            )
        } else {
            self.declare(Core::Constant, ty, &literal(ty.scalar, lanes[0]))
        };
        self.constants.insert(constant.clone(), id);
        id
    }

    pub fn undefined(&mut self, ty: Type) -> u32 {
        let known = self.undefined.get(&ty).copied();
        let id = known.unwrap_or_else(|| self.declare(Core::Undef, ty, &[]));
        self.undefined.insert(ty, id);
        id
    }

    pub fn decorate(&mut self, id: u32, flags: Flags) {
        let decorations = [
            (Flags::MEDIUMP, Decoration::RelaxedPrecision),
            (Flags::PRECISE, Decoration::NoContraction),
        ];
        for (_, decoration) in decorations.into_iter().filter(|&(flag, _)| flags.has(flag)) {
            put(&mut self.decorations, Core::Decorate as u32, &[&[id, decoration as u32]]);
        }
    }

    /// Gives `id` the name and the carried decorations of `inst`.
    pub fn annotate(&mut self, id: u32, inst: &Inst) {
        let notes = &self.module.notes;
        if inst.meta.name != 0 {
            let name = string_words(&notes.names[inst.meta.name as usize]);
            put(&mut self.names, Core::Name as u32, &[&[id], &name]);
        }
        for words in &notes.extras[inst.meta.extras as usize].decorations {
            put(&mut self.decorations, words[0], &[&[id], &words[1..]]);
        }
    }
}
