//! Types. Numbers, vectors and matrices are plain data; everything else lives in a table.

use std::fmt;

super::index_type!(
    /// An array, structure, pointer or opaque type in [`Types`].
    TypeId
);

/// How the bits of a scalar are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// 0 or 1.
    Bool,
    /// Two's complement.
    Int,
    /// Unsigned.
    Uint,
    /// IEEE 754 binary16, binary32 or binary64.
    Float,
}

/// The type of one lane. Its value is held in the low `bits` of a `u64`, the rest being zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scalar {
    /// How the bits are read.
    pub kind: Kind,
    /// The width: 1 for booleans.
    pub bits: u8,
}

impl Scalar {
    /// `bool`
    pub const BOOL: Self = Self::new(Kind::Bool, 1);
    /// `f16`
    pub const F16: Self = Self::new(Kind::Float, 16);
    /// `f32`
    pub const F32: Self = Self::new(Kind::Float, 32);
    /// `i32`
    pub const I32: Self = Self::new(Kind::Int, 32);
    /// `u32`
    pub const U32: Self = Self::new(Kind::Uint, 32);

    /// A scalar type of this kind and width.
    pub const fn new(kind: Kind, bits: u8) -> Self {
        Self { kind, bits }
    }

    /// Every scalar type.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let integers = [Kind::Int, Kind::Uint]
            .into_iter()
            .flat_map(|kind| [8, 16, 32, 64].map(|bits| Self::new(kind, bits)));
        let floats = [16, 32, 64].map(|bits| Self::new(Kind::Float, bits));
        integers.chain(floats).chain([Self::BOOL])
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    /// Whether this is a signed or unsigned integer type.
    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Uint)
    }

    /// All of the type's bits set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The integer that `bits` stands for.
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits;
        match self.kind {
            Kind::Int => i128::from(((bits << unused) as i64) >> unused),
            _ => i128::from(bits),
        }
    }

    /// The least and greatest value of an integer or boolean type.
    pub fn limits(self) -> (i128, i128) {
        match self.kind {
            Kind::Int => (-(1 << (self.bits - 1)), (1 << (self.bits - 1)) - 1),
            _ => (0, i128::from(self.mask())),
        }
    }

    /// The number that `bits` stands for; rounded only for 64-bit integers.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match (self.kind, self.bits) {
            (Kind::Float, 32) => f64::from(f32::from_bits(bits as u32)),
            (Kind::Float, 64) => f64::from_bits(bits),
            (Kind::Float, _) => half::f16::from_bits(bits as u16).to_f64(),
            _ => self.integer(bits) as f64,
        }
    }

    /// The nearest float to `value`, or its integer part, wrapped.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match (self.kind, self.bits) {
            (Kind::Float, 32) => u64::from((value as f32).to_bits()),
            (Kind::Float, 64) => value.to_bits(),
            (Kind::Float, _) => u64::from(nearest_half(value).to_bits()),
            _ => value as i128 as u64 & self.mask(),
        }
    }

    /// The greatest relative error of one rounding to this float type.
    pub fn roundoff(self) -> f64 {
        match self.bits {
            16 => 0.5f64.powi(11),
            32 => 0.5f64.powi(24),
            _ => 0.5f64.powi(53),
        }
    }

    /// `bits` as a literal that reads back to the same value.
    pub fn show(self, bits: u64) -> String {
        match (self.kind, self.bits) {
            (Kind::Bool, _) => (bits != 0).to_string(),
            (Kind::Float, 64) => format!("{:?}", self.decode(bits)),
            (Kind::Float, _) => format!("{:?}", self.decode(bits) as f32),
            _ => self.integer(bits).to_string(),
        }
    }
}

/// `half` goes through `f32` on some processors, so round to odd first: two roundings then act as one.
fn nearest_half(value: f64) -> half::f16 {
    let single = value as f32;
    if f64::from(single) == value || !single.is_finite() {
        return half::f16::from_f32(single);
    }
    let truncated = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
    half::f16::from_f32(f32::from_bits(truncated | 1))
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Bool => write!(f, "bool"),
            Kind::Int => write!(f, "i{}", self.bits),
            Kind::Uint => write!(f, "u{}", self.bits),
            Kind::Float => write!(f, "f{}", self.bits),
        }
    }
}

/// A scalar, a vector or a matrix. Lanes are numbered column by column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Numeric {
    /// The type of each lane.
    pub scalar: Scalar,
    /// 1 to 4.
    pub rows: u8,
    /// 1, or 2 to 4 for a matrix.
    pub columns: u8,
}

impl Numeric {
    /// A vector, or a scalar if `lanes` is 1.
    pub const fn vector(scalar: Scalar, lanes: usize) -> Self {
        Self::matrix(scalar, lanes, 1)
    }

    /// A matrix, or a vector if `columns` is 1.
    pub const fn matrix(scalar: Scalar, rows: usize, columns: usize) -> Self {
        Self { scalar, rows: rows as u8, columns: columns as u8 }
    }

    /// The number of scalars.
    pub fn lanes(self) -> usize {
        usize::from(self.rows * self.columns)
    }

    /// Whether there is one lane.
    pub fn is_scalar(self) -> bool {
        self.rows == 1
    }

    /// Whether there is one column of several lanes.
    pub fn is_vector(self) -> bool {
        self.rows > 1 && self.columns == 1
    }

    /// Whether there are several columns.
    pub fn is_matrix(self) -> bool {
        self.columns > 1
    }

    /// The same shape with another lane type.
    pub fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The type of one column.
    pub fn column(self) -> Self {
        Self { columns: 1, ..self }
    }

    /// What an index selects: a matrix's column or a vector's lane.
    pub fn part(self) -> Self {
        if self.is_matrix() { self.column() } else { self.scalar.into() }
    }

    /// How many parts there are.
    pub fn parts(self) -> usize {
        self.lanes() / self.part().lanes()
    }
}

impl From<Scalar> for Numeric {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.rows, self.columns) {
            (1, _) => write!(f, "{}", self.scalar),
            (rows, 1) => write!(f, "{}x{rows}", self.scalar),
            (rows, columns) => write!(f, "{}x{rows}x{columns}", self.scalar),
        }
    }
}

/// The type of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// A scalar, vector or matrix.
    Numeric(Numeric),
    /// A type in the module's table.
    Defined(TypeId),
}

impl Type {
    /// The numeric type, if this is one.
    pub fn numeric(self) -> Option<Numeric> {
        match self {
            Self::Numeric(numeric) => Some(numeric),
            _ => None,
        }
    }

    /// Whether this is a float scalar, vector or matrix.
    pub fn is_float(self) -> bool {
        self.numeric().is_some_and(|ty| ty.scalar.is_float())
    }
}

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Self {
        Self::Numeric(numeric)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Numeric(scalar.into())
    }
}

/// Where a pointer points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    /// A function's own variable.
    Function,
    /// A global that only this invocation sees.
    Private,
    /// A stage input or built-in.
    Input,
    /// A stage output.
    Output,
    /// Uniform and storage buffers, and memory behind buffer addresses.
    Buffer,
    /// Push constants.
    Push,
    /// Images, samplers and other handles.
    Handle,
    /// Memory that a work group shares.
    Shared,
    /// Anything else, such as ray payloads.
    Other,
}

/// A type that is not numeric. Equal definitions may be distinct types, as their layouts differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TypeDef {
    /// An array of `length` elements; if `sized` is false, the host settles the real length.
    Array {
        /// The type of each element.
        element: Type,
        /// The length, or the one to assume when running the shader.
        length: u32,
        /// Whether the length is fixed.
        sized: bool,
    },
    /// A structure's members.
    Struct(Vec<Type>),
    /// A pointer into a space.
    Pointer(Space, Type),
    /// An image, a sampler, or a type that is not modelled. It takes one lane.
    Opaque,
}

#[derive(Debug, Clone)]
struct Layout {
    lanes: u64,
    plain: bool,
    member_offsets: Vec<u64>,
}

/// A module's table of types, which also lays each out as a flat run of lanes.
#[derive(Debug, Clone, Default)]
pub struct Types {
    definitions: Vec<TypeDef>,
    layouts: Vec<Layout>,
}

impl Types {
    /// Adds a type. Its members and elements must be there already.
    pub fn add(&mut self, definition: TypeDef) -> Type {
        let mut layout = Layout { lanes: 1, plain: false, member_offsets: Vec::new() };
        match &definition {
            &TypeDef::Array { element, length, sized } => {
                layout.lanes = self.lanes(element).saturating_mul(length.into());
                layout.plain = sized && self.is_plain(element);
            }
            TypeDef::Struct(members) => {
                layout.lanes = 0;
                layout.plain =
                    !members.is_empty() && members.iter().all(|&member| self.is_plain(member));
                for &member in members {
                    layout.member_offsets.push(layout.lanes);
                    layout.lanes = layout.lanes.saturating_add(self.lanes(member));
                }
            }
            TypeDef::Pointer(..) | TypeDef::Opaque => {}
        }
        self.definitions.push(definition);
        self.layouts.push(layout);
        Type::Defined(TypeId::at(self.definitions.len() - 1))
    }

    /// Completes a pointer that was declared before the type it points to.
    pub fn complete_pointer(&mut self, pointer: TypeId, target: Type) {
        if let TypeDef::Pointer(_, pointee) = &mut self.definitions[pointer.index()] {
            *pointee = target;
        }
    }

    /// The type of a local variable that holds `pointee`.
    pub fn local_pointer(&mut self, pointee: Type) -> Type {
        let wanted = TypeDef::Pointer(Space::Function, pointee);
        match self.definitions.iter().position(|known| *known == wanted) {
            Some(index) => Type::Defined(TypeId::at(index)),
            None => self.add(wanted),
        }
    }

    /// Every definition, in the order of their ids.
    pub fn definitions(&self) -> &[TypeDef] {
        &self.definitions
    }

    /// The definition of a type that is neither void nor numeric.
    pub fn definition(&self, ty: Type) -> Option<&TypeDef> {
        match ty {
            Type::Defined(id) => Some(&self.definitions[id.index()]),
            _ => None,
        }
    }

    /// The space and target of a pointer type.
    pub fn pointer(&self, ty: Type) -> Option<(Space, Type)> {
        match self.definition(ty)? {
            &TypeDef::Pointer(space, pointee) => Some((space, pointee)),
            _ => None,
        }
    }

    /// How many lanes a value takes.
    pub fn lanes(&self, ty: Type) -> u64 {
        match ty {
            Type::Void => 0,
            Type::Numeric(numeric) => numeric.lanes() as u64,
            Type::Defined(id) => self.layouts[id.index()].lanes,
        }
    }

    /// Whether a type holds a fixed number of numbers and nothing else.
    pub fn is_plain(&self, ty: Type) -> bool {
        match ty {
            Type::Void => false,
            Type::Numeric(_) => true,
            Type::Defined(id) => self.layouts[id.index()].plain,
        }
    }

    /// How many members, elements, columns or lanes can be indexed.
    pub fn part_count(&self, ty: Type) -> u32 {
        match (ty, self.definition(ty)) {
            (Type::Numeric(numeric), _) if !numeric.is_scalar() => numeric.parts() as u32,
            (_, Some(TypeDef::Array { length, .. })) => *length,
            (_, Some(TypeDef::Struct(members))) => members.len() as u32,
            _ => 0,
        }
    }

    /// The type and first lane of one part.
    pub fn part(&self, ty: Type, index: u32) -> Option<(Type, u64)> {
        if index >= self.part_count(ty) {
            return None;
        }
        let element = match ty {
            Type::Void => return None,
            Type::Numeric(numeric) => numeric.part().into(),
            Type::Defined(id) => match &self.definitions[id.index()] {
                TypeDef::Array { element, .. } => *element,
                TypeDef::Struct(members) => {
                    let offsets = &self.layouts[id.index()].member_offsets;
                    return Some((members[index as usize], offsets[index as usize]));
                }
                TypeDef::Pointer(..) | TypeDef::Opaque => return None,
            },
        };
        Some((element, self.lanes(element).wrapping_mul(index.into())))
    }

    /// Calls `visit` with the type of each lane in order. Handles and pointers have none.
    pub fn for_each_lane(&self, ty: Type, visit: &mut impl FnMut(Option<Scalar>)) {
        match (ty, self.definition(ty)) {
            (Type::Numeric(numeric), _) => {
                (0..numeric.lanes()).for_each(|_| visit(Some(numeric.scalar)))
            }
            _ if self.lanes(ty) == 0 => {}
            (_, Some(&TypeDef::Array { element, length, .. })) => {
                (0..length).for_each(|_| self.for_each_lane(element, visit));
            }
            (_, Some(TypeDef::Struct(members))) => {
                members.iter().for_each(|&member| self.for_each_lane(member, visit));
            }
            _ => visit(None),
        }
    }
}
