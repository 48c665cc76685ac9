//! Parses a module: one declaration, label or instruction to a line.

mod body;
mod tokens;
mod types;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::words::{self, INTRINSIC_KINDS};
use crate::ir::{
    Entry, Function, FunctionId, Global, GlobalId, GlobalKind, Intrinsic, IntrinsicId,
    IntrinsicKind, Math, Module, Path, Stage, Type, Variable, call_depth,
};
use body::{Body, Lines};
use tokens::Tokens;

/// Text that is not a valid module.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// The line at fault, counted from 1. For faulty control flow, the first of its function.
    pub line: usize,
    /// What is wrong there.
    pub cause: String,
}

type Result<T> = std::result::Result<T, ParseError>;

/// Reads and [validates](crate::ir::validate) a module.
///
/// Functions and blocks get their ids in the order of the text, and the name of each value goes in
/// the module's notes. As in every module, blocks that cannot run are emptied.
pub fn parse(text: &str) -> Result<Module> {
    let mut parser = Parser::new(text);
    while !parser.tokens.remaining_lines().is_empty() {
        parser.declaration()?;
        parser.tokens.end_line()?;
    }
    let Parser { module, forward, function_lines, .. } = parser;
    if let Some(pointer) = forward.first() {
        let cause = format!("`{}` is never declared", pointer.name);
        return Err(ParseError { line: pointer.line, cause });
    }
    for (function, lines) in module.functions.iter().zip(&function_lines) {
        lines.validate(&module, function)?;
    }
    if call_depth(&module).is_none() {
        let cause = "a function calls itself".into();
        return Err(ParseError { line: function_lines[0].header, cause });
    }
    Ok(module)
}

/// The module so far, and what its names stand for.
struct Parser<'a> {
    tokens: Tokens<'a>,
    module: Module,
    types: FxHashMap<&'a str, Type>,
    /// The types that were written out in place.
    anonymous: Vec<Type>,
    forward: Vec<types::Forward<'a>>,
    globals: FxHashMap<&'a str, GlobalId>,
    intrinsics: FxHashMap<&'a str, IntrinsicId>,
    functions: FxHashMap<&'a str, FunctionId>,
    function_lines: Vec<Lines>,
}

/// The name of the function that a line opens.
fn function_name<'a>(line: &tokens::Line<'a>) -> Option<&'a str> {
    if let [name, "(", .., "{"] = line.tokens[..] { Some(name) } else { None }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let tokens = Tokens::new(text);
        let mut functions = FxHashMap::default();
        for (index, name) in tokens.remaining_lines().iter().filter_map(function_name).enumerate() {
            functions.entry(name).or_insert(FunctionId::at(index));
        }
        Self {
            tokens,
            module: Module::default(),
            types: FxHashMap::default(),
            anonymous: Vec::new(),
            forward: Vec::new(),
            globals: FxHashMap::default(),
            intrinsics: FxHashMap::default(),
            functions,
            function_lines: Vec::new(),
        }
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return self.tokens.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn new_handle(&mut self, sigil: char) -> Result<&'a str> {
        let name = self.tokens.handle(sigil)?;
        let taken = self.types.contains_key(name)
            || self.globals.contains_key(name)
            || self.intrinsics.contains_key(name);
        if taken { self.redefined(name) } else { Ok(name) }
    }

    fn redefined<T>(&self, name: &str) -> Result<T> {
        self.tokens.error(format!("`{name}` is defined twice"))
    }

    /// `@handle:` or `@handle "name":`. Gives both.
    fn handle_and_name(&mut self, sigil: char) -> Result<(&'a str, String)> {
        let handle = self.new_handle(sigil)?;
        let name = self.tokens.string()?.unwrap_or_else(|| handle[1..].into());
        self.tokens.expect(":")?;
        Ok((handle, name))
    }

    fn function_id(&mut self) -> Result<FunctionId> {
        self.tokens.take("a function", |name| self.functions.get(name).copied())
    }

    fn intrinsic_id(&mut self) -> Result<IntrinsicId> {
        self.tokens.take("a declared intrinsic", |name| self.intrinsics.get(name).copied())
    }

    fn declaration(&mut self) -> Result<()> {
        if self.tokens.remaining_lines().first().and_then(function_name).is_some() {
            self.declare_function()
        } else if self.tokens.eat("type") {
            self.declare_type()
        } else if self.tokens.eat("global") {
            self.declare_global()
        } else if self.tokens.eat("intrinsic") {
            self.declare_intrinsic()
        } else if self.tokens.eat("entry") {
            self.declare_entry()
        } else {
            self.tokens.expected("`type`, `global`, `intrinsic`, `entry` or `name(...) {`")
        }
    }

    fn declare_function(&mut self) -> Result<()> {
        let name = self.tokens.peek();
        if self.function_id()?.index() != self.module.functions.len() {
            return self.redefined(name);
        }
        let (function, lines) = Body::function(self)?;
        self.module.functions.push(function);
        self.function_lines.push(lines);
        Ok(())
    }

    fn declare_entry(&mut self) -> Result<()> {
        let stage = |token: &str| Stage::deserialize(serde_json::Value::from(token)).ok();
        let stage = self.tokens.take("a stage such as `vertex`", stage)?;
        let name = match self.tokens.string()? {
            Some(name) => self.tokens.expect("=").map(|()| name)?,
            None => self.tokens.peek().into(),
        };
        let (function, strict) = (self.function_id()?, self.tokens.eat("strict"));
        self.module.entries.push(Entry { name, stage, function, strict });
        Ok(())
    }

    fn declare_intrinsic(&mut self) -> Result<()> {
        let (handle, name) = self.handle_and_name('!')?;
        let kind = match self.tokens.keyword(INTRINSIC_KINDS) {
            Some(IntrinsicKind::Atomic(_)) => {
                let combines = |op: &Math| op.is_lanewise() && op.arity() == 2;
                IntrinsicKind::Atomic(self.tokens.accept(|op| Math::named(op).filter(combines)))
            }
            Some(kind) => kind,
            None if self.tokens.eat("debug-declare") => {
                IntrinsicKind::DebugDeclare(self.intrinsic_id()?)
            }
            None => return self.tokens.expected("a kind of intrinsic such as `texture`"),
        };
        let (discontinuous, opaque) = (self.tokens.eat("discontinuous"), self.tokens.eat("opaque"));
        let intrinsic = Intrinsic { name, kind, discontinuous, opaque, encoding: Vec::new() };
        let id = IntrinsicId::at(self.module.intrinsics.insert_full(intrinsic).0);
        self.intrinsics.insert(handle, id);
        Ok(())
    }

    fn declare_global(&mut self) -> Result<()> {
        let (handle, name) = self.handle_and_name('@')?;
        let ty = self.ty()?;
        let key =
            if self.tokens.eat("key") { self.tokens.number()? } else { words::default_key(&name) };
        let kind = match self.tokens.eat("=") {
            true => self.global_value(ty)?,
            false => GlobalKind::Variable(self.variable(ty)?),
        };
        self.globals.insert(handle, GlobalId::at(self.module.globals.len()));
        self.module.globals.push(Global { name, ty, key, kind });
        Ok(())
    }

    fn global_value(&mut self, ty: Type) -> Result<GlobalKind> {
        if self.tokens.eat("specialized") {
            match ty.numeric().filter(|ty| ty.is_scalar()) {
                Some(ty) => self.lane(ty.scalar).map(GlobalKind::Specialized),
                None => self.tokens.error("a specialization constant is a scalar"),
            }
        } else if self.tokens.eat("derived") {
            self.derived(ty).map(|function| GlobalKind::Derived(Box::new(function)))
        } else if self.tokens.eat("{") {
            let parts = self.list("}", Self::leaf)?;
            let types = &self.module.types;
            let expected = (0..types.part_count(ty)).filter_map(|index| types.part(ty, index));
            match expected.map(|part| part.0).eq(parts.iter().map(|part| part.1)) {
                true => Ok(GlobalKind::Aggregate(parts)),
                false => self.tokens.error("the parts do not fit the type"),
            }
        } else if self.tokens.eat("null") {
            Ok(GlobalKind::Null)
        } else if self.tokens.eat("opaque") {
            Ok(GlobalKind::Opaque)
        } else {
            self.tokens.expected("`specialized`, `derived`, `null`, `opaque` or `{`")
        }
    }

    fn derived(&mut self, ty: Type) -> Result<Function> {
        let (function, lines) = Body::derived(self, ty)?;
        if function.blocks.len() > 1 || function.callees().next().is_some() {
            let cause = "a derived value has one block and no calls".into();
            return Err(ParseError { line: lines.header, cause });
        }
        lines.validate(&self.module, &function).map(|()| function)
    }

    fn variable(&mut self, ty: Type) -> Result<Variable> {
        let Some((_, pointee)) = self.module.types.pointer(ty) else {
            return self.tokens.error("a variable's type is a pointer, such as `ptr input f32`");
        };
        let mut variable = Variable::default();
        loop {
            if self.tokens.eat("read-only") {
                variable.read_only = true;
            } else if self.tokens.eat("aliased") {
                variable.aliased = true;
            } else if self.tokens.eat("storage-only") {
                variable.storage_only = true;
            } else if self.tokens.eat("position") {
                variable.position = Some(self.path()?);
            } else if self.tokens.eat("invariant") {
                variable.invariant.push(self.path()?);
            } else if self.tokens.eat("initializer") {
                let (op, ty) = self.leaf()?;
                if ty != pointee {
                    return self.tokens.error("the initializer has the wrong type");
                }
                variable.initializer = Some(op);
            } else {
                return Ok(variable);
            }
        }
    }

    fn path(&mut self) -> Result<Path> {
        if !self.tokens.eat("[") {
            return Ok(Path::new());
        }
        let index = |Self { tokens, .. }: &mut Self| {
            if tokens.eat("*") { Ok(None) } else { tokens.number().map(Some) }
        };
        self.list("]", index).map(Path::from)
    }
}
