//! Types and constants.

use super::tokens::unsigned;
use super::{Parser, Result};
use crate::ir::text::words::SPACES;
use crate::ir::{Constant, Kind, Numeric, Op, Scalar, Space, Type, TypeDef, TypeId};

/// How deep types may nest in one line. The parser follows them on the machine's stack.
const MAX_DEPTH: usize = 255;

/// A pointer to a type that is declared further down.
pub struct Forward<'a> {
    pub name: &'a str,
    pub line: usize,
    space: Space,
    pointer: TypeId,
}

fn numeric(token: &str) -> Option<Numeric> {
    let mut parts = token.split('x');
    let name = parts.next()?;
    let scalar = Scalar::all().find(|scalar| scalar.to_string() == name)?;
    let size = |part: &str| part.parse().ok().filter(|size| (2..=4).contains(size));
    match parts.map(size).collect::<Option<Vec<usize>>>()?[..] {
        [] => Some(scalar.into()),
        [rows] => Some(Numeric::vector(scalar, rows)),
        [rows, columns] => Some(Numeric::matrix(scalar, rows, columns)),
        _ => None,
    }
}

/// The bits of one lane. Hexadecimal gives them directly, whatever the type.
fn lane(ty: Scalar, token: &str) -> Option<u64> {
    match ty.kind {
        _ if token.starts_with("0x") => unsigned(token).filter(|&bits| bits <= ty.mask()),
        Kind::Bool => token.parse::<bool>().ok().map(u64::from),
        // Going through `f64` would round twice.
        _ if ty == Scalar::F32 => token.parse::<f32>().ok().map(|number| number.to_bits().into()),
        Kind::Float => token.parse().ok().map(|number| ty.encode(number)),
        Kind::Int | Kind::Uint => {
            let ((least, greatest), number) = (ty.limits(), token.parse::<i128>().ok()?);
            (least..=greatest).contains(&number).then_some(number as u64 & ty.mask())
        }
    }
}

/// A constant whose spelling gives its type, as in GLSL.
fn bare_constant(token: &str) -> Option<Constant> {
    let (ty, digits) = match token.strip_suffix('u') {
        Some(digits) => (Scalar::U32, digits),
        None if matches!(token, "true" | "false") => (Scalar::BOOL, token),
        None if token.contains(['.', 'e']) && !token.starts_with("0x") => (Scalar::F32, token),
        None => (Scalar::I32, token),
    };
    Some(Constant::splat(ty, lane(ty, digits)?))
}

/// Whether a token starts a constant, a global or an undefined value.
pub fn starts_leaf(token: &str) -> bool {
    token == "undef"
        || token.starts_with('@')
        || numeric(token).is_some()
        || bare_constant(token).is_some()
}

impl Parser<'_> {
    /// `type $name = ...`. It is distinct from all other types, unless it is a pointer or a number.
    pub(super) fn declare_type(&mut self) -> Result<()> {
        let name = self.new_handle('$')?;
        self.tokens.expect("=")?;
        let ty = match self.definition(0)? {
            Some(definition) => self.module.types.add(definition),
            None => self.ty()?,
        };
        self.types.insert(name, ty);
        for Forward { pointer, .. } in self.forward.extract_if(.., |to| to.name == name) {
            self.module.types.complete_pointer(pointer, ty);
            self.anonymous.push(Type::Defined(pointer));
        }
        Ok(())
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, depth: usize) -> Result<Type> {
        if depth > MAX_DEPTH {
            self.tokens.error(format!("types nest deeper than {MAX_DEPTH}"))
        } else if let Some(definition) = self.definition(depth)? {
            Ok(self.anonymous_type(definition))
        } else if self.tokens.eat("ptr") {
            self.pointer(depth)
        } else if self.tokens.eat("void") {
            Ok(Type::Void)
        } else {
            let named = |token| self.types.get(token).copied();
            self.tokens.take("a type", |token| named(token).or(numeric(token).map(Type::from)))
        }
    }

    fn definition(&mut self, depth: usize) -> Result<Option<TypeDef>> {
        Ok(if self.tokens.eat("[") {
            let element = self.nested_type(depth + 1)?;
            self.tokens.expect(";")?;
            let length = self.tokens.number()?;
            if length == 0 {
                return self.tokens.error("an array needs an element");
            }
            let sized = !self.tokens.eat("unsized");
            self.tokens.expect("]")?;
            Some(TypeDef::Array { element, length, sized })
        } else if self.tokens.eat("{") {
            Some(TypeDef::Struct(self.list("}", |parser| parser.nested_type(depth + 1))?))
        } else {
            self.tokens.eat("opaque").then_some(TypeDef::Opaque)
        })
    }

    fn pointer(&mut self, depth: usize) -> Result<Type> {
        let Some(space) = self.tokens.keyword(SPACES) else {
            return self.tokens.expected("a space such as `input`");
        };
        let name = self.tokens.peek();
        // Only a type declaration has a reason to look ahead, and there a pointer is nested.
        if depth == 0 || !name.starts_with('$') || self.types.contains_key(name) {
            let pointee = self.nested_type(depth + 1)?;
            return Ok(self.anonymous_type(TypeDef::Pointer(space, pointee)));
        }
        self.tokens.handle('$')?;
        if let Some(known) = self.forward.iter().find(|to| (to.name, to.space) == (name, space)) {
            return Ok(Type::Defined(known.pointer));
        }
        let pointer = TypeId::at(self.module.types.definitions().len());
        self.forward.push(Forward { name, line: self.tokens.line_number(), space, pointer });
        Ok(self.module.types.add(TypeDef::Pointer(space, Type::Void)))
    }

    /// The one type that this definition stands for wherever it is written out.
    pub(super) fn anonymous_type(&mut self, definition: TypeDef) -> Type {
        let types = &mut self.module.types;
        let known = self.anonymous.iter().find(|&&ty| types.definition(ty) == Some(&definition));
        known.copied().unwrap_or_else(|| {
            let ty = types.add(definition);
            self.anonymous.push(ty);
            ty
        })
    }

    pub(super) fn lane(&mut self, ty: Scalar) -> Result<u64> {
        self.tokens.take(&format!("a value of type {ty}"), |token| lane(ty, token))
    }

    /// A constant, a global or an undefined value.
    pub(super) fn leaf(&mut self) -> Result<(Op, Type)> {
        if self.tokens.eat("undef") {
            return Ok((Op::Undef, self.ty()?));
        }
        if self.tokens.peek().starts_with('@') {
            let id = self.tokens.take("a declared global", |name| self.globals.get(name))?;
            return Ok((Op::Global(*id), self.module.globals[id.index()].ty));
        }
        let constant = match self.tokens.accept(numeric) {
            Some(ty) => self.typed_constant(ty)?,
            None => self.tokens.take("an operand", bare_constant)?,
        };
        let ty = constant.ty.into();
        Ok((Op::Const(self.module.intern(constant)), ty))
    }

    fn typed_constant(&mut self, ty: Numeric) -> Result<Constant> {
        self.tokens.expect("(")?;
        match &self.list(")", |parser| parser.lane(ty.scalar))?[..] {
            &[bits] => Ok(Constant::splat(ty, bits)),
            lanes if lanes.len() == ty.lanes() => Ok(Constant { ty, lanes: lanes.into() }),
            lanes => self.tokens.error(format!("{ty} does not have {} lanes", lanes.len())),
        }
    }
}
