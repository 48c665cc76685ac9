//! Everything outside functions: types, constants, variables and entry points.

use rspirv::spirv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, FPFastMathMode,
    MemoryModel, Op as Core, StorageClass,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::binary::{Fields, literal};
use super::body::Body;
use super::{Declared, ReadError, Reader, Result, unsupported};
use crate::ir::spirv::{GLSL_SET, Instruction, debug};
use crate::ir::{
    Constant, Entry, Global, GlobalId, GlobalKind, Kind, Numeric, Op, Path, Scalar, Space, Stage,
    Type, TypeDef, Variable, mix,
};

/// The length that the interpreter assumes for an array that the host sizes.
const ASSUMED_LENGTH: u32 = 1024;
/// SPIR-V's limit on the nesting of structures, applied to arrays too.
const MAX_TYPE_DEPTH: u32 = 255;
/// The most lanes that one value may have.
pub const MAX_VALUE_LANES: u64 = 1 << 16;

/// What is known of a type beyond its IR definition.
#[derive(Clone, Default)]
pub struct TypeFacts {
    digest: u64,
    depth: u32,
    /// Whether it holds numbers that the module may store but not compute with.
    pub storage_only: bool,
    pub is_cube: bool,
    is_writable_block: bool,
    position: Option<Path>,
    invariant: Vec<Path>,
}

/// What the declarations say of the module as a whole.
#[derive(Default)]
pub struct Facts {
    capabilities: Vec<u32>,
    pub types: FxHashMap<Type, TypeFacts>,
    /// How many globals have each key.
    keys: FxHashMap<u64, u64>,
    /// The first global with each descriptor set and binding.
    bindings: FxHashMap<(Option<u32>, u32), usize>,
    pub unknown_opcode: Option<u32>,
    pub vulkan_memory_model: bool,
    /// Whether a rounding or flushing mode makes float arithmetic differ from the IR's.
    pub foreign_arithmetic: bool,
    pub set_names: FxHashMap<u32, String>,
}

impl Facts {
    pub fn is_storage_only(&self, ty: Type) -> bool {
        let full_width = ty.numeric().is_some_and(|ty| ty.scalar.bits >= 32);
        !full_width && self.types.get(&ty).is_some_and(|facts| facts.storage_only)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn declare(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let Some(op) = instruction.op else {
            self.facts.unknown_opcode = Some(instruction.words[0] & 0xffff);
            return Ok(());
        };
        match op {
            Core::Capability => self.facts.capabilities.push(instruction.word(1)?),
            Core::MemoryModel => {
                self.facts.vulkan_memory_model = instruction.word(2)? == MemoryModel::Vulkan as u32;
            }
            Core::ExtInstImport | Core::String => self.declare_text(op, instruction)?,
            Core::ExtInst | Core::ExtInstWithForwardRefsKHR => {
                self.declare_extended(instruction)?
            }
            Core::TypeForwardPointer => {
                let pointer = self.module.types.add(TypeDef::Pointer(Space::Buffer, Type::Void));
                self.declared.insert(instruction.word(1)?, Declared::Type(pointer));
            }
            Core::Variable | Core::UntypedVariableKHR => self.declare_variable(op, instruction)?,
            _ if op == Core::Name || op.is_annotation() => self.annotations.add(op, instruction)?,
            _ if op.is_type() => self.declare_type(op, instruction)?,
            _ if op == Core::Undef || op.is_constant() => self.declare_constant(op, instruction)?,
            _ => {}
        }
        Ok(())
    }

    fn declare_text(&mut self, op: Core, instruction: Instruction) -> Result<()> {
        let id = instruction.word(1)?;
        let digest = instruction.from(2)?.iter().fold(0, |digest, &word| mix(digest, word.into()));
        self.declared.insert(id, Declared::Other(digest));
        if op == Core::ExtInstImport {
            let name = instruction.text(2)?;
            match name.as_str() {
                GLSL_SET => self.source.glsl_set = Some(id),
                _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => {
                    self.source.debug_set = Some((id, true))
                }
                "OpenCL.DebugInfo.100" => self.source.debug_set = Some((id, false)),
                _ => {}
            }
            self.facts.set_names.insert(id, name);
        }
        Ok(())
    }

    fn declare_extended(&mut self, instruction: Instruction) -> Result<()> {
        let (id, set, operands) =
            (instruction.word(2)?, instruction.word(3)?, instruction.from(5)?);
        self.declared.insert(id, Declared::Other(0));
        if self.source.debug_set.is_some_and(|(debug, _)| debug == set)
            && instruction.word(4)? == debug::INLINED_AT
        {
            instruction.word(6)?;
            self.source.inlined_at.insert(id, operands.to_vec());
        }
        operands.iter().for_each(|&operand| self.note_reference(operand));
        Ok(())
    }

    fn note_reference(&mut self, id: u32) {
        if let Some(Declared::Function(function)) = self.declared.get(&id) {
            self.source.functions[function.index()].referenced = true;
        }
    }

    fn type_facts(&self, ty: Type) -> TypeFacts {
        self.facts.types.get(&ty).cloned().unwrap_or_default()
    }

    fn declare_type(&mut self, op: Core, instruction: Instruction) -> Result<()> {
        let id = instruction.word(1)?;
        let mut facts = TypeFacts::default();
        let ty = match self.numeric_type(op, instruction)? {
            Some(numeric) => {
                let arithmetic = match (numeric.scalar.is_float(), numeric.scalar.bits) {
                    (true, 16) => Capability::Float16,
                    (false, 16) => Capability::Int16,
                    _ => Capability::Int8,
                };
                facts.storage_only = matches!(numeric.scalar.bits, 8 | 16)
                    && !self.facts.capabilities.contains(&(arithmetic as u32));
                let shape = [
                    numeric.scalar.is_float().into(),
                    numeric.scalar.bits,
                    numeric.rows,
                    numeric.columns,
                ];
                facts.digest = u32::from_le_bytes(shape).into();
                numeric.into()
            }
            None if op == Core::TypeVoid => Type::Void,
            None => self.defined_type(op, instruction, &mut facts)?,
        };
        if facts.depth > MAX_TYPE_DEPTH {
            return unsupported(format!("types nest deeper than {MAX_TYPE_DEPTH}"));
        }
        facts.digest = mix(facts.digest, self.annotations.interface_digest(id));
        self.declared.insert(id, Declared::Type(ty));
        self.source.types.entry(ty).or_insert(id);
        self.facts.types.insert(ty, facts);
        Ok(())
    }

    fn numeric_type(&self, op: Core, instruction: Instruction) -> Result<Option<Numeric>> {
        let scalar =
            |kind, bits| Scalar::all().find(|ty| ty.kind == kind && u32::from(ty.bits) == bits);
        Ok(match op {
            Core::TypeBool => Some(Scalar::BOOL.into()),
            Core::TypeInt => {
                let kind = if instruction.word(3)? == 0 { Kind::Uint } else { Kind::Int };
                scalar(kind, instruction.word(2)?).map(Numeric::from)
            }
            // A further operand names an encoding other than IEEE's.
            Core::TypeFloat if instruction.words.len() == 3 => {
                scalar(Kind::Float, instruction.word(2)?).map(Numeric::from)
            }
            Core::TypeVector | Core::TypeMatrix => {
                let count = instruction.word(3)? as usize;
                let part = self.ty(instruction, 2)?.numeric().filter(|_| (2..=4).contains(&count));
                match part {
                    Some(part) if part.is_scalar() => Some(Numeric::vector(part.scalar, count)),
                    Some(part) if part.is_vector() => {
                        Some(Numeric::matrix(part.scalar, part.lanes(), count))
                    }
                    _ => None,
                }
            }
            _ => None,
        })
    }

    fn defined_type(
        &mut self,
        op: Core,
        instruction: Instruction,
        facts: &mut TypeFacts,
    ) -> Result<Type> {
        let id = instruction.word(1)?;
        // An image and its sampler may share a binding.
        facts.digest = op as u64;
        let definition = match op {
            Core::TypeArray | Core::TypeRuntimeArray => {
                let element = self.ty(instruction, 2)?;
                facts.absorb(self.type_facts(element), None);
                let (length, sized) = match op {
                    Core::TypeArray => self.array_length(instruction)?,
                    _ => (ASSUMED_LENGTH, false),
                };
                facts.digest = mix(facts.digest, length.into());
                TypeDef::Array { element, length, sized }
            }
            Core::TypeStruct => {
                let fields = 2..instruction.words.len();
                let members =
                    fields.map(|field| self.ty(instruction, field)).collect::<Result<Vec<_>>>()?;
                for (index, &member) in (0..).zip(&members) {
                    facts.absorb(self.type_facts(member), Some(index));
                }
                facts.is_writable_block = self.annotations.has(id, Decoration::BufferBlock);
                self.mark_parts(id, facts);
                TypeDef::Struct(members)
            }
            Core::TypePointer => {
                let pointee = self.ty(instruction, 3)?;
                if let Some(&Declared::Type(Type::Defined(forward))) = self.declared.get(&id) {
                    self.module.types.complete_pointer(forward, pointee);
                    return Ok(Type::Defined(forward));
                }
                TypeDef::Pointer(space(instruction.word(2)?), pointee)
            }
            Core::TypeImage => {
                facts.is_cube =
                    instruction.word(3)? == Dim::DimCube as u32 && instruction.word(5)? == 0;
                TypeDef::Opaque
            }
            Core::TypeSampledImage => {
                facts.is_cube = self.type_facts(self.ty(instruction, 2)?).is_cube;
                TypeDef::Opaque
            }
            _ => TypeDef::Opaque,
        };
        Ok(self.module.types.add(definition))
    }

    fn array_length(&self, instruction: Instruction) -> Result<(u32, bool)> {
        let (op, _) = self.value(instruction, 3)?;
        let (length, sized) = match (self.module.constant(op), op) {
            (Some(constant), _) => (constant.lanes[0], true),
            (_, Op::Global(id))
                if let GlobalKind::Specialized(default) = self.module.globals[id.index()].kind =>
            {
                (default, false)
            }
            _ => (ASSUMED_LENGTH.into(), false),
        };
        Ok((length.clamp(1, u32::MAX.into()) as u32, sized))
    }

    /// Adds the position and invariant parts that decorations of `id` name.
    fn mark_parts(&self, id: u32, facts: &mut TypeFacts) {
        for annotation in self.annotations.of(id) {
            let path = || annotation.member.map(Some).into_iter().collect();
            if annotation.words == [Decoration::BuiltIn as u32, BuiltIn::Position as u32] {
                facts.position = Some(path());
            } else if annotation.is(Decoration::Invariant) {
                facts.invariant.push(path());
            }
        }
    }

    fn value(&self, instruction: Instruction, field: usize) -> Result<(Op, Type)> {
        let id = instruction.word(field)?;
        match self.declared.get(&id) {
            Some(&Declared::Value(op, ty)) => Ok((op, ty)),
            _ => Err(self.not_a("constant or global", id, instruction)),
        }
    }

    fn declare_constant(&mut self, op: Core, instruction: Instruction<'a>) -> Result<()> {
        let (ty, id) = (self.ty(instruction, 1)?, instruction.word(2)?);
        let scalar = ty.numeric().filter(|ty| ty.is_scalar()).map(|ty| ty.scalar);
        let bits = match op {
            Core::ConstantTrue | Core::SpecConstantTrue => 1,
            _ => literal(instruction.from(3)?) & scalar.map_or(0, Scalar::mask),
        };
        let kind = match (op, ty) {
            _ if self.module.types.lanes(ty) > MAX_VALUE_LANES => {
                return unsupported(format!(
                    "a constant has more than {MAX_VALUE_LANES} components"
                ));
            }
            (Core::Undef, _) => {
                self.declared.insert(id, Declared::Value(Op::Undef, ty));
                return Ok(());
            }
            (
                Core::Constant | Core::ConstantTrue | Core::ConstantFalse | Core::ConstantNull,
                Type::Numeric(ty),
            ) => {
                self.declare_number(id, Constant::splat(ty, bits), op != Core::ConstantNull);
                return Ok(());
            }
            (Core::ConstantNull, _) => GlobalKind::Null,
            (Core::SpecConstant | Core::SpecConstantTrue | Core::SpecConstantFalse, _)
                if scalar.is_some() =>
            {
                GlobalKind::Specialized(bits)
            }
            (Core::ConstantComposite | Core::SpecConstantComposite, _) => {
                let parts =
                    (3..instruction.words.len()).map(|field| self.value(instruction, field));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                let types = &self.module.types;
                let expected =
                    (0..types.part_count(ty)).map(|index| types.part(ty, index).map(|part| part.0));
                let numbers: Option<Vec<_>> =
                    parts.iter().map(|part| self.module.constant(part.0)).collect();
                match (ty, numbers) {
                    _ if !expected.eq(parts.iter().map(|part| Some(part.1))) => GlobalKind::Opaque,
                    (Type::Numeric(ty), Some(numbers)) if op == Core::ConstantComposite => {
                        let lanes = numbers.iter().flat_map(|part| &part.lanes).copied().collect();
                        self.declare_number(id, Constant { ty, lanes }, true);
                        return Ok(());
                    }
                    _ => GlobalKind::Aggregate(parts),
                }
            }
            (Core::SpecConstantOp, _) => {
                GlobalKind::Derived(Box::new(Body::derived(self, instruction)?))
            }
            _ => GlobalKind::Opaque,
        };
        self.add_global(id, ty, self.annotations.interface_digest(id), kind);
        Ok(())
    }

    /// The writer uses the id only if `reusable`: a member's index must not become an `OpConstantNull`.
    fn declare_number(&mut self, id: u32, constant: Constant, reusable: bool) {
        let ty = constant.ty.into();
        let constant = self.module.intern(constant);
        if reusable {
            self.source.constants.entry(constant).or_insert(id);
        }
        self.declared.insert(id, Declared::Value(Op::Const(constant), ty));
    }

    fn declare_variable(&mut self, op: Core, instruction: Instruction) -> Result<()> {
        let (ty, id, class) =
            (self.ty(instruction, 1)?, instruction.word(2)?, instruction.word(3)?);
        let key = mix(class.into(), self.annotations.interface_digest(id));
        let Some((space, pointee)) = self.module.types.pointer(ty).filter(|_| op == Core::Variable)
        else {
            self.add_global(id, ty, key, GlobalKind::Opaque);
            return Ok(());
        };
        let mut facts = self.type_facts(pointee);
        self.mark_parts(id, &mut facts);
        let builtin = self.annotations.operand(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let changes = self.annotations.has(id, Decoration::Volatile)
            || matches!(builtin, Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR))
            || builtin.is_some_and(|builtin| self.may_change_with_a_ray(builtin));
        let initializer =
            (instruction.words.len() > 4).then(|| self.value(instruction, 4)).transpose()?;
        if initializer.is_some_and(|(_, ty)| ty != pointee) {
            return Err(instruction.invalid("the initializer has the wrong type"));
        }
        let variable = Variable {
            initializer: initializer.map(|(op, _)| op),
            read_only: matches!(space, Space::Input | Space::Push | Space::Handle) && !changes
                || class == StorageClass::Uniform as u32 && !facts.is_writable_block,
            position: facts.position.filter(|_| space == Space::Output),
            invariant: facts.invariant,
            aliased: self.annotations.has(id, Decoration::Aliased),
            storage_only: facts.storage_only,
        };
        self.add_global(id, ty, mix(key, facts.digest), GlobalKind::Variable(variable));
        self.note_binding(id);
        Ok(())
    }

    /// Marks the newest global, and the first that has its binding, as aliased.
    fn note_binding(&mut self, id: u32) {
        let Some(binding) = self.annotations.operand(id, Decoration::Binding) else { return };
        let slot = (self.annotations.operand(id, Decoration::DescriptorSet), binding);
        let newest = self.module.globals.len() - 1;
        let first = *self.facts.bindings.entry(slot).or_insert(newest);
        for index in [first, newest].into_iter().filter(|_| first != newest) {
            if let GlobalKind::Variable(variable) = &mut self.module.globals[index].kind {
                variable.aliased = true;
            }
        }
    }

    /// Tracing a ray may move an invocation to another subgroup or processor.
    fn may_change_with_a_ray(&self, builtin: BuiltIn) -> bool {
        use BuiltIn::*;
        let traces = [Capability::RayTracingKHR, Capability::RayTracingNV];
        traces.iter().any(|&capability| self.facts.capabilities.contains(&(capability as u32)))
            && (matches!(builtin, SubgroupSize | SubgroupLocalInvocationId | SMIDNV | WarpIDNV)
                || (SubgroupEqMask..=SubgroupLtMask).contains(&builtin))
    }

    fn add_global(&mut self, id: u32, ty: Type, mut key: u64, kind: GlobalKind) {
        // Globals that the host cannot tell apart are told apart by their order.
        let earlier = self.facts.keys.entry(key).or_default();
        key = mix(key, *earlier);
        *earlier += 1;
        let name = self.annotations.name(id).filter(|name| !name.is_empty());
        let name = name
            .map_or_else(|| format!("%{id}"), |name| String::from_utf8_lossy(&name).into_owned());
        let op = Op::Global(GlobalId::at(self.module.globals.len()));
        self.module.globals.push(Global { name, ty, key, kind });
        self.source.globals.push(id);
        self.declared.insert(id, Declared::Value(op, ty));
    }

    pub(super) fn read_entries(&mut self, outside: &[Instruction]) -> Result<()> {
        let mut strict = FxHashSet::default();
        for &mode in outside
            .iter()
            .filter(|i| matches!(i.op, Some(Core::ExecutionMode | Core::ExecutionModeId)))
        {
            use ExecutionMode::*;
            let restricts = match ExecutionMode::from_u32(mode.word(2)?) {
                Some(RoundingModeRTZ | DenormFlushToZero) => {
                    self.facts.foreign_arithmetic = true;
                    true
                }
                Some(DenormPreserve | SignedZeroInfNanPreserve | ContractionOff) => true,
                Some(FPFastMathDefault) => {
                    let flags = self.module.constant(self.value(mode, 4)?.0);
                    let everything =
                        u64::from(FPFastMathMode::all().difference(FPFastMathMode::FAST).bits());
                    flags.is_none_or(|flags| flags.lanes[0] & everything != everything)
                }
                _ => false,
            };
            strict.extend(restricts.then_some(mode.word(1)?));
        }
        for &point in outside.iter().filter(|i| i.op == Some(Core::EntryPoint)) {
            let id = point.word(2)?;
            let Some(&Declared::Function(function)) = self.declared.get(&id) else {
                return Err(
                    point.invalid(format!("function %{id} is missing: is the file truncated?"))
                );
            };
            let (name, stage) = (point.text(3)?, stage(point.word(1)?)?);
            if self.module.entries.iter().any(|entry| entry.function == function) {
                return unsupported("one function is several entry points");
            }
            self.module.entries.push(Entry { name, stage, function, strict: strict.contains(&id) });
        }
        match self.facts.capabilities.contains(&(Capability::Linkage as u32)) {
            true => unsupported("the module is to be linked with others"),
            false if self.module.entries.is_empty() => Err(ReadError::Invalid(
                "the module has no entry point: is the file truncated?".into(),
            )),
            false => Ok(()),
        }
    }
}

impl TypeFacts {
    /// Takes in the facts of a member, or of an array's element.
    fn absorb(&mut self, part: Self, index: Option<u32>) {
        let within = |path: Path| [index].into_iter().chain(path).collect();
        self.digest = mix(self.digest, part.digest);
        self.depth = self.depth.max(part.depth + 1);
        self.storage_only |= part.storage_only;
        self.is_writable_block |= part.is_writable_block;
        self.position = self.position.take().or(part.position.map(within));
        match part.invariant.len() {
            0 | 1 => self.invariant.extend(part.invariant.into_iter().map(within)),
            // One path for the whole part keeps the list short, however types nest.
            _ => self.invariant.push(within(Path::new())),
        }
    }
}

fn space(class: u32) -> Space {
    use StorageClass::*;
    match StorageClass::from_u32(class) {
        Some(Function) => Space::Function,
        Some(Private) => Space::Private,
        Some(Input) => Space::Input,
        Some(Output) => Space::Output,
        Some(Uniform | StorageBuffer | PhysicalStorageBuffer | Image | AtomicCounter) => {
            Space::Buffer
        }
        Some(PushConstant) => Space::Push,
        Some(UniformConstant) => Space::Handle,
        Some(Workgroup) => Space::Shared,
        _ => Space::Other,
    }
}

fn stage(model: u32) -> Result<Stage> {
    use ExecutionModel::*;
    Ok(match ExecutionModel::from_u32(model) {
        Some(Vertex) => Stage::Vertex,
        Some(TessellationControl) => Stage::TessControl,
        Some(TessellationEvaluation) => Stage::TessEvaluation,
        Some(Geometry) => Stage::Geometry,
        Some(Fragment) => Stage::Fragment,
        Some(GLCompute) => Stage::Compute,
        Some(TaskNV | TaskEXT) => Stage::Task,
        Some(MeshNV | MeshEXT) => Stage::Mesh,
        Some(RayGenerationKHR) => Stage::RayGeneration,
        Some(IntersectionKHR) => Stage::Intersection,
        Some(AnyHitKHR) => Stage::AnyHit,
        Some(ClosestHitKHR) => Stage::ClosestHit,
        Some(MissKHR) => Stage::Miss,
        Some(CallableKHR) => Stage::Callable,
        Some(Kernel) | None => {
            return unsupported(format!("execution model {model} is not a shader stage"));
        }
    })
}
