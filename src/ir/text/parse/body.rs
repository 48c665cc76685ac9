//! The blocks and instructions of one function.

use rustc_hash::FxHashMap;

use super::tokens::Line;
use super::types::starts_leaf;
use super::{ParseError, Parser, Result};
use crate::ir::cfg::clear_unreachable;
use crate::ir::text::words::{self, FLAGS, NO_CONTROL, OPERATIONS};
use crate::ir::{
    Args, BlockId, Edge, Exit, ExitKind, Flags, Function, Inst, Math, Module, Op, Space, Structure,
    Swizzle, Type, TypeDef, Value, is_well_typed, validate,
};

/// Where a function is in the text.
pub struct Lines {
    pub header: usize,
    insts: Vec<(Value, usize)>,
}

impl Lines {
    /// Validates the function, blaming an instruction's own line where it can.
    pub fn validate(&self, module: &Module, function: &Function) -> Result<()> {
        let ill_typed = |&&(value, _): &&_| !is_well_typed(module, function, &function[value]);
        match self.insts.iter().find(ill_typed) {
            Some(&(_, line)) => {
                let cause = "the types of the operands and result do not fit the operation".into();
                Err(ParseError { line, cause })
            }
            None => {
                validate(module, function).map_err(|cause| ParseError { line: self.header, cause })
            }
        }
    }
}

/// The names of a function's values.
#[derive(Default)]
struct Scope<'a> {
    named: FxHashMap<&'a str, Value>,
    inline: FxHashMap<(Op, Type), Value>,
}

/// The state of parsing one function.
pub struct Body<'p, 'a> {
    parser: &'p mut Parser<'a>,
    function: Function,
    scope: Scope<'a>,
    labels: FxHashMap<&'a str, BlockId>,
    lines: Lines,
}

/// The name of the block that a line opens.
fn label<'a>(line: &Line<'a>) -> Option<&'a str> {
    if let [name, ":"] | [name, "(", .., ":"] = line.tokens[..] { Some(name) } else { None }
}

impl<'p, 'a> Body<'p, 'a> {
    fn new(parser: &'p mut Parser<'a>, result: Type) -> Self {
        let mut function = Function::new(result);
        function.add_block();
        let lines = Lines { header: parser.tokens.line_number(), insts: Vec::new() };
        Self { parser, function, scope: Scope::default(), labels: FxHashMap::default(), lines }
    }

    /// `(params) -> result { ... }`
    pub(super) fn function(parser: &'p mut Parser<'a>) -> Result<(Function, Lines)> {
        let mut body = Self::new(parser, Type::Void);
        body.params(Function::ENTRY)?;
        if body.parser.tokens.eat("->") {
            body.function.result = body.parser.ty()?;
        }
        body.blocks()
    }

    /// `{ ... }`
    pub(super) fn derived(parser: &'p mut Parser<'a>, result: Type) -> Result<(Function, Lines)> {
        Self::new(parser, result).blocks()
    }

    fn blocks(mut self) -> Result<(Function, Lines)> {
        self.parser.tokens.expect("{")?;
        self.parser.tokens.end_line()?;
        while self.floating()? {}
        self.find_labels();
        for id in self.function.block_ids() {
            self.block(id)?;
        }
        self.parser.tokens.expect("}")?;
        clear_unreachable(&mut self.function);
        Ok((self.function, self.lines))
    }

    /// Edges lead forwards too, so blocks get their ids first. The entry needs no label.
    fn find_labels(&mut self) {
        let lines = self.parser.tokens.remaining_lines().iter();
        for (index, line) in lines.take_while(|line| line.tokens[0] != "}").enumerate() {
            if let Some(name) = label(line) {
                let id = if index == 0 { Function::ENTRY } else { self.function.add_block() };
                self.labels.entry(name).or_insert(id);
            }
        }
    }

    fn next_label(&self) -> Option<&'a str> {
        self.parser.tokens.remaining_lines().first().and_then(label)
    }

    fn block(&mut self, id: BlockId) -> Result<()> {
        match self.next_label() {
            Some(name) if self.block_id()? != id => return self.parser.redefined(name),
            Some(_) => {
                self.params(id)?;
                self.parser.tokens.expect(":")?;
                self.parser.tokens.end_line()?;
            }
            None if id == Function::ENTRY => {}
            None => return self.parser.tokens.expected("a label after the end of a block"),
        }
        loop {
            let structure = self.structure()?;
            if let Some(exit) = self.exit()? {
                (self.function[id].structure, self.function[id].exit) = (structure, exit);
                return self.parser.tokens.end_line();
            }
            let is_over =
                self.next_label().is_some() || ["}", ""].contains(&self.parser.tokens.peek());
            if is_over || structure.is_some() {
                return self.parser.tokens.expected("the block to end, as with `jump` or `return`");
            }
            if !self.floating()? {
                self.instruction(id)?;
            }
        }
    }

    fn block_id(&mut self) -> Result<BlockId> {
        self.parser.tokens.take("a block of this function", |name| self.labels.get(name).copied())
    }

    fn params(&mut self, block: BlockId) -> Result<()> {
        if !self.parser.tokens.eat("(") {
            return Ok(());
        }
        let params = self.parser.list(")", |parser| {
            let name = parser.tokens.handle('%')?;
            parser.tokens.expect(":")?;
            Ok((name, parser.ty()?, parser.flags()))
        })?;
        for (name, ty, flags) in params {
            let param = self.function.add_param(block, ty);
            self.function[param].flags = flags;
            self.define(name, param)?;
        }
        Ok(())
    }

    fn define(&mut self, name: &'a str, value: Value) -> Result<()> {
        let note = self.parser.module.notes.names.insert_full(name[1..].into()).0;
        self.function[value].meta.name = note as u32;
        match self.scope.named.insert(name, value) {
            Some(_) => self.parser.redefined(name),
            None => Ok(()),
        }
    }

    fn operand(&mut self) -> Result<Value> {
        self.scope.operand(self.parser, &mut self.function)
    }

    /// Operands up to and including `)`.
    fn arguments(&mut self) -> Result<Args> {
        let operand = |parser: &mut Parser<'a>| self.scope.operand(parser, &mut self.function);
        self.parser.list(")", operand).map(Args::from)
    }

    /// Operands up to the flags or the end of the line.
    fn operands(&mut self) -> Result<Args> {
        let next = self.parser.tokens.peek();
        let mut args = Args::new();
        let mut more = !next.is_empty() && words::meaning(FLAGS, next).is_none();
        while more {
            args.push(self.operand()?);
            more = self.parser.tokens.eat(",");
        }
        Ok(args)
    }

    /// Reads the line if it names a value that is in no block: a variable, constant or global.
    fn floating(&mut self) -> Result<bool> {
        let line = self.parser.tokens.remaining_lines().first();
        let Some(&[name, "=", word, ..]) = line.map(|line| &line.tokens[..]) else {
            return Ok(false);
        };
        if word != "variable" && !starts_leaf(word) {
            return Ok(false);
        }
        self.result_name()?;
        let (op, ty) = if self.parser.tokens.eat("variable") {
            let pointee = self.parser.ty()?;
            (Op::Variable, self.parser.anonymous_type(TypeDef::Pointer(Space::Function, pointee)))
        } else {
            self.parser.leaf()?
        };
        let value = self.function.leaf(op, ty);
        self.finish_line(Some(name), value).map(|()| true)
    }

    fn result_name(&mut self) -> Result<&'a str> {
        let name = self.parser.tokens.handle('%')?;
        self.parser.tokens.expect("=").map(|()| name)
    }

    fn finish_line(&mut self, name: Option<&'a str>, value: Value) -> Result<()> {
        self.function[value].flags = self.parser.flags();
        name.map_or(Ok(()), |name| self.define(name, value))?;
        self.parser.tokens.end_line()
    }

    fn instruction(&mut self, block: BlockId) -> Result<()> {
        let named = self.parser.tokens.peek().starts_with('%');
        let name = named.then(|| self.result_name()).transpose()?;
        let word = self.parser.tokens.peek();
        let plain = (Math::named(word).map(Op::Math)).or(words::meaning(OPERATIONS, word)).or(self
            .parser
            .intrinsics
            .get(word)
            .copied()
            .map(Op::Intrinsic));
        let known = plain.is_some() || matches!(word, "swizzle" | "extract" | "insert" | "call");
        self.parser.tokens.take("an operation", |_| known.then_some(()))?;
        if named && plain == Some(Op::Store) {
            return self.parser.tokens.error("a store has no result");
        }
        let mut ty = if named { self.parser.ty()? } else { Type::Void };
        let (op, args) = match plain {
            Some(op) => (op, self.operands()?),
            None if word == "call" => {
                let callee = self.parser.function_id()?;
                self.parser.tokens.expect("(")?;
                (Op::Call(callee), self.arguments()?)
            }
            None => self.indexed(word, ty)?,
        };
        let space = args.first().and_then(|&base| self.parser.module.space(&self.function, base));
        if let (Op::Access, Some(space)) = (op, space) {
            ty = self.parser.anonymous_type(TypeDef::Pointer(space, ty));
        }
        let value = self.function.append(block, Inst::new(op, ty, &args));
        self.lines.insts.push((value, self.parser.tokens.line_number()));
        self.finish_line(name, value)
    }

    /// The operands of `swizzle`, `extract` or `insert`, whose first has indices.
    fn indexed(&mut self, word: &str, ty: Type) -> Result<(Op, Args)> {
        let mut args = Args::from_slice(&[self.operand()?]);
        let indices = self.parser.numbers()?;
        if self.parser.tokens.eat(",") {
            args.push(self.operand()?);
        }
        let is_swizzle = ty.numeric().is_some_and(|ty| ty.lanes() == indices.len())
            && indices.iter().all(|&lane| lane < 16);
        let op = match (word, &indices[..]) {
            ("extract", &[index]) => Op::Extract(index),
            ("insert", &[index]) => Op::Insert(index),
            ("swizzle", lanes) if is_swizzle => {
                Op::Swizzle(Swizzle::new(lanes.iter().map(|&lane| lane as usize)))
            }
            _ => return self.parser.tokens.error(format!("the indices do not fit this {word}")),
        };
        Ok((op, args))
    }

    fn structure(&mut self) -> Result<Option<Structure>> {
        let is_loop = self.parser.tokens.eat("loop");
        if !is_loop && !self.parser.tokens.eat("selection") {
            return Ok(None);
        }
        let merge = self.block_id()?;
        let continuing = is_loop.then(|| self.parser.tokens.expect(",").and(self.block_id()));
        let continuing = continuing.transpose()?;
        let hinted = self.parser.tokens.eat("control");
        let control = if hinted { self.parser.numbers()?.into() } else { NO_CONTROL.into() };
        self.parser.tokens.end_line()?;
        Ok(Some(Structure { merge, continuing, control }))
    }

    fn edge(&mut self) -> Result<Edge> {
        let to = self.block_id()?;
        let args = if self.parser.tokens.eat("(") { self.arguments()? } else { Args::new() };
        Ok(Edge { to, args })
    }

    fn next_edge(&mut self) -> Result<Edge> {
        self.parser.tokens.expect(",")?;
        self.edge()
    }

    fn exit(&mut self) -> Result<Option<Exit>> {
        let (kind, operand, edges) = if self.parser.tokens.eat("jump") {
            (ExitKind::Jump, None, vec![self.edge()?])
        } else if self.parser.tokens.eat("branch") {
            (ExitKind::Branch, Some(self.operand()?), vec![self.next_edge()?, self.next_edge()?])
        } else if self.parser.tokens.eat("switch") {
            return self.switch().map(Some);
        } else if self.parser.tokens.eat("return") {
            let has_value = !self.parser.tokens.peek().is_empty();
            (ExitKind::Return, has_value.then(|| self.operand()).transpose()?, Vec::new())
        } else if self.parser.tokens.eat("halt") {
            (ExitKind::Halt, None, Vec::new())
        } else if self.parser.tokens.eat("unreachable") {
            (ExitKind::Unreachable, None, Vec::new())
        } else {
            return Ok(None);
        };
        Ok(Some(Exit { kind, operand, edges, ..Exit::default() }))
    }

    fn switch(&mut self) -> Result<Exit> {
        let selector = self.operand()?;
        let Some(ty) = self.function[selector].ty.numeric() else {
            return self.parser.tokens.error("the selector is no integer");
        };
        let (mut cases, mut edges) = (Vec::new(), vec![self.next_edge()?]);
        while self.parser.tokens.eat(",") {
            cases.push(self.parser.lane(ty.scalar)?);
            self.parser.tokens.expect(":")?;
            edges.push(self.edge()?);
        }
        let kind = ExitKind::Switch(cases);
        Ok(Exit { kind, operand: Some(selector), edges, ..Exit::default() })
    }
}

impl Scope<'_> {
    fn operand(&mut self, parser: &mut Parser, function: &mut Function) -> Result<Value> {
        if parser.tokens.peek().starts_with('%') {
            let defined = |name| self.named.get(name).copied();
            return parser.tokens.take("a value that is defined above", defined);
        }
        let (op, ty) = parser.leaf()?;
        Ok(*self.inline.entry((op, ty)).or_insert_with(|| function.leaf(op, ty)))
    }
}

impl Parser<'_> {
    fn flags(&mut self) -> Flags {
        std::iter::from_fn(|| self.tokens.keyword(FLAGS)).fold(Flags::NONE, |all, flag| all | flag)
    }

    /// `[1, 2]`
    fn numbers(&mut self) -> Result<Vec<u32>> {
        self.tokens.expect("[")?;
        self.list("]", |parser| parser.tokens.number())
    }
}
