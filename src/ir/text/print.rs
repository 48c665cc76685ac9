//! Prints modules and functions. Values and blocks are numbered in the order that they appear.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::words::{self, FLAGS, INTRINSIC_KINDS, NO_CONTROL, OPERATIONS, SPACES};
use crate::ir::cfg::Cfg;
use crate::ir::{
    BlockId, Constant, Edge, Entry, Exit, ExitKind, Flags, Function, Global, GlobalKind,
    IntrinsicKind, Module, Op, Path, Scalar, Structure, Type, TypeDef, Value, Variable,
};

/// A module as text that [`parse`](super::parse) reads back.
pub fn print(module: &Module) -> String {
    let printer = Printer::new(module);
    let mut lines: Vec<String> = printer.type_declarations().collect();
    lines.extend(printer.intrinsic_declarations.iter().cloned());
    let globals = module.globals.iter().zip(&printer.globals);
    lines.extend(globals.map(|(global, handle)| printer.global(global, handle)));
    lines.extend(module.entries.iter().map(entry));
    for (index, function) in module.functions.iter().enumerate() {
        lines.push(format!("\n{}", printer.function(&format!("fn{index}"), function)));
    }
    lines.join("\n") + "\n"
}

/// One function, which need not be in the module or be valid, with the names that [`print()`] gives.
pub fn print_function(module: &Module, function: &Function) -> String {
    Printer::new(module).function("function", function) + "\n"
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The words that apply, each after a space.
fn attributes<'a>(words: impl IntoIterator<Item = (&'a str, bool)>) -> String {
    words.into_iter().filter(|word| word.1).flat_map(|word| [" ", word.0]).collect()
}

fn flags(flags: Flags) -> String {
    attributes(FLAGS.iter().map(|&(word, flag)| (word, flags.has(flag))))
}

fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// What to call each of these: its name if that is a plain word of its own, or else its number.
fn handles(sigil: char, names: &[&str]) -> Vec<String> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let handle = |(index, name): (usize, &&str)| {
        let plain = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(words::is_word_character);
        if plain && counts[name] == 1 {
            format!("{sigil}{name}")
        } else {
            format!("{sigil}{index}")
        }
    };
    names.iter().enumerate().map(handle).collect()
}

/// A handle as it is declared: with the name, where that differs.
fn declared(handle: &str, name: &str) -> String {
    if &handle[1..] == name { handle.into() } else { format!("{handle} {}", quoted(name)) }
}

fn lane(ty: Scalar, bits: u64) -> String {
    if ty.decode(bits).is_nan() { format!("{bits:#x}") } else { ty.show(bits) }
}

fn constant(constant: &Constant) -> String {
    let Constant { ty, lanes } = constant;
    let shown = if constant.uniform_bits().is_some() { &lanes[..1] } else { lanes };
    let text = list(shown.iter().map(|&bits| lane(ty.scalar, bits)));
    let bare = ty.is_scalar() && ty.scalar.decode(lanes[0]).is_finite();
    match ty.scalar {
        Scalar::BOOL | Scalar::I32 | Scalar::F32 if bare => text,
        Scalar::U32 if bare => text + "u",
        _ => format!("{ty}({text})"),
    }
}

fn path(word: &str, path: &Path) -> String {
    let index = |index: &Option<u32>| index.map_or("*".into(), |index| index.to_string());
    match path.is_empty() {
        true => format!(" {word}"),
        false => format!(" {word}[{}]", list(path.iter().map(index))),
    }
}

fn entry(entry: &Entry) -> String {
    let stage = serde_json::json!(entry.stage);
    let (stage, name) = (stage.as_str().unwrap_or_default(), quoted(&entry.name));
    let strict = attributes([("strict", entry.strict)]);
    format!("entry {stage} {name} = fn{}{strict}", entry.function.0)
}

/// What a module's types, globals and intrinsics are called.
struct Printer<'a> {
    module: &'a Module,
    /// For each type, how many before it have names. Pointers have none.
    types: Vec<usize>,
    globals: Vec<String>,
    intrinsics: Vec<String>,
    intrinsic_declarations: Vec<String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let types = module.types.definitions().iter().scan(0, |named, definition| {
            let number = *named;
            *named += usize::from(!matches!(definition, TypeDef::Pointer(..)));
            Some(number)
        });
        let names: Vec<&str> = module.globals.iter().map(|global| global.name.as_str()).collect();
        let mut printer = Self {
            module,
            types: types.collect(),
            globals: handles('@', &names),
            intrinsics: Vec::new(),
            intrinsic_declarations: Vec::new(),
        };
        printer.declare_intrinsics();
        printer
    }

    /// Intrinsics that differ only in their encodings share a declaration.
    fn declare_intrinsics(&mut self) {
        let mut distinct = IndexSet::new();
        let mut numbers: Vec<usize> = Vec::new();
        for intrinsic in &self.module.intrinsics {
            let (kind, tells) = match intrinsic.kind {
                IntrinsicKind::Atomic(Some(op)) => (format!("atomic {}", op.name()), None),
                IntrinsicKind::DebugDeclare(id) => {
                    ("debug-declare ".into(), numbers.get(id.index()).copied())
                }
                kind => (words::word(INTRINSIC_KINDS, kind).into(), None),
            };
            let rest = [("discontinuous", intrinsic.discontinuous), ("opaque", intrinsic.opaque)];
            let declaration = (intrinsic.name.as_str(), kind, tells, attributes(rest));
            numbers.push(distinct.insert_full(declaration).0);
        }
        let handles = handles('!', &distinct.iter().map(|entry| entry.0).collect::<Vec<_>>());
        for ((name, kind, tells, rest), handle) in distinct.iter().zip(&handles) {
            let (head, tells) = (declared(handle, name), tells.map_or("", |at| &handles[at]));
            self.intrinsic_declarations.push(format!("intrinsic {head}: {kind}{tells}{rest}"));
        }
        self.intrinsics = numbers.into_iter().map(|number| handles[number].clone()).collect();
    }

    fn ty(&self, mut ty: Type) -> String {
        let mut text = String::new();
        // The bound ends a pointer that points to itself.
        for _ in 0..=self.types.len() {
            match (ty, self.module.types.pointer(ty)) {
                (_, Some((space, pointee))) => {
                    text += &format!("ptr {} ", words::word(SPACES, space));
                    ty = pointee;
                }
                (Type::Numeric(numeric), _) => return format!("{text}{numeric}"),
                (Type::Defined(id), _) => return format!("{text}${}", self.types[id.index()]),
                (Type::Void, _) => break,
            }
        }
        text + "void"
    }

    fn pointee(&self, ty: Type) -> String {
        self.ty(self.module.types.pointer(ty).map_or(ty, |(_, pointee)| pointee))
    }

    fn type_declarations(&self) -> impl Iterator<Item = String> {
        let definitions = self.module.types.definitions().iter().zip(&self.types);
        definitions.filter_map(|(definition, number)| {
            let text = match definition {
                &TypeDef::Array { element, length, sized } => {
                    format!("[{}; {length}{}]", self.ty(element), attributes([("unsized", !sized)]))
                }
                TypeDef::Struct(members) => {
                    format!("{{{}}}", list(members.iter().map(|&member| self.ty(member))))
                }
                TypeDef::Opaque => "opaque".into(),
                TypeDef::Pointer(..) => return None,
            };
            Some(format!("type ${number} = {text}"))
        })
    }

    /// A constant, a global or an undefined value.
    fn leaf(&self, op: Op, ty: Type) -> String {
        match op {
            Op::Const(id) => constant(&self.module.constants[id.index()]),
            Op::Global(id) => self.globals[id.index()].clone(),
            _ => format!("undef {}", self.ty(ty)),
        }
    }

    fn global(&self, global: &Global, handle: &str) -> String {
        let mut head = format!("global {}: {}", declared(handle, &global.name), self.ty(global.ty));
        if global.key != words::default_key(&global.name) {
            head += &format!(" key {:#x}", global.key);
        }
        let value = match &global.kind {
            GlobalKind::Variable(variable) => return head + &self.variable(variable, global.ty),
            &GlobalKind::Specialized(bits) => {
                let ty = global.ty.numeric().map_or(Scalar::U32, |ty| ty.scalar);
                format!("specialized {}", lane(ty, bits))
            }
            GlobalKind::Derived(function) => format!("derived {}", Body::new(self, function).all()),
            GlobalKind::Aggregate(parts) => {
                format!("{{{}}}", list(parts.iter().map(|&(op, ty)| self.leaf(op, ty))))
            }
            GlobalKind::Null => "null".into(),
            GlobalKind::Opaque => "opaque".into(),
        };
        format!("{head} = {value}")
    }

    fn variable(&self, variable: &Variable, ty: Type) -> String {
        let mut text = attributes([
            ("read-only", variable.read_only),
            ("aliased", variable.aliased),
            ("storage-only", variable.storage_only),
        ]);
        text.extend(variable.position.iter().map(|part| path("position", part)));
        text.extend(variable.invariant.iter().map(|part| path("invariant", part)));
        if let Some((op, (_, pointee))) = variable.initializer.zip(self.module.types.pointer(ty)) {
            text += &format!(" initializer {}", self.leaf(op, pointee));
        }
        text
    }

    fn function(&self, name: &str, function: &Function) -> String {
        let body = Body::new(self, function);
        let (params, result) = (body.params(Function::ENTRY), self.ty(function.result));
        format!("{name}({params}) -> {result} {}", body.all())
    }
}

/// What a function's values and blocks are called.
struct Body<'a> {
    printer: &'a Printer<'a>,
    function: &'a Function,
    cfg: Cfg,
    /// The values that are in no block and cannot be written inline.
    declared: IndexSet<Value>,
    numbers: IndexSet<Value>,
}

impl<'a> Body<'a> {
    fn new(printer: &'a Printer, function: &'a Function) -> Self {
        let cfg = Cfg::new(function);
        let blocks = || cfg.order.iter().map(|&id| &function[id]);
        let uses = blocks().flat_map(|block| {
            let operands = block.insts.iter().flat_map(|&value| &function[value].args);
            operands.copied().chain(block.exit.uses())
        });
        let needs_line = |&value: &Value| {
            let inst = &function[value];
            inst.op == Op::Variable || inst.op.is_floating() && inst.flags != Flags::NONE
        };
        let declared: IndexSet<Value> = uses.filter(needs_line).collect();
        let defined = blocks().flat_map(|block| {
            let results = block.insts.iter().filter(|&&value| function[value].ty != Type::Void);
            block.params.iter().chain(results)
        });
        let params = function[Function::ENTRY].params.iter();
        let numbers = params.chain(&declared).chain(defined).copied().collect();
        Self { printer, function, cfg, declared, numbers }
    }

    fn all(&self) -> String {
        let mut lines = vec!["{".to_owned()];
        lines.extend(self.declared.iter().map(|&value| self.inst(value)));
        for &id in &self.cfg.order {
            let block = &self.function[id];
            lines.push(match id == Function::ENTRY || block.params.is_empty() {
                true => format!("{}:", self.label(id)),
                false => format!("{}({}):", self.label(id), self.params(id)),
            });
            lines.extend(block.insts.iter().map(|&value| self.inst(value)));
            lines.extend(block.structure.iter().map(|structure| self.structure(structure)));
            lines.push(format!("  {}", self.exit(&block.exit)));
        }
        lines.join("\n") + "\n}"
    }

    fn label(&self, block: BlockId) -> String {
        format!("b{}", self.cfg.rank(block))
    }

    fn value(&self, value: Value) -> String {
        let inst = &self.function[value];
        match self.numbers.get_index_of(&value) {
            Some(number) => format!("%{number}"),
            None if inst.op.is_floating() => self.printer.leaf(inst.op, inst.ty),
            None => format!("%unplaced{}", value.0),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn params(&self, block: BlockId) -> String {
        list(self.function[block].params.iter().map(|&param| {
            let inst = &self.function[param];
            format!("{}: {}{}", self.value(param), self.printer.ty(inst.ty), flags(inst.flags))
        }))
    }

    fn inst(&self, value: Value) -> String {
        let (inst, printer) = (&self.function[value], self.printer);
        let all = || self.values(&inst.args);
        let indexed = |indices: String| {
            let mut operands: Vec<String> = inst.args.iter().map(|&arg| self.value(arg)).collect();
            operands.iter_mut().take(1).for_each(|first| *first += &format!("[{indices}]"));
            list(operands)
        };
        let (word, operands) = match inst.op {
            Op::Const(_) | Op::Undef | Op::Global(_) => ("", printer.leaf(inst.op, inst.ty)),
            Op::Variable => ("variable", String::new()),
            Op::Math(op) => (op.name(), all()),
            Op::Swizzle(swizzle) => {
                let lanes = 0..inst.ty.numeric().map_or(0, |ty| ty.lanes());
                ("swizzle", indexed(list(lanes.map(|lane| swizzle.source(lane)))))
            }
            Op::Extract(index) => ("extract", indexed(index.to_string())),
            Op::Insert(index) => ("insert", indexed(index.to_string())),
            Op::Call(callee) => ("call", format!("fn{}({})", callee.0, all())),
            Op::Intrinsic(id) => (printer.intrinsics[id.index()].as_str(), all()),
            op => (words::word(OPERATIONS, op), all()),
        };
        let named = self.numbers.contains(&value);
        let ty = match inst.op {
            Op::Variable | Op::Access => printer.pointee(inst.ty),
            op if named && !op.is_floating() => printer.ty(inst.ty),
            _ => String::new(),
        };
        let result = if named { format!("{} =", self.value(value)) } else { String::new() };
        let parts = [&result, word, &ty, &operands].map(|part| (part, !part.is_empty()));
        format!(" {}{}", attributes(parts), flags(inst.flags))
    }

    fn structure(&self, structure: &Structure) -> String {
        let merge = self.label(structure.merge);
        let text = match structure.continuing {
            Some(continuing) => format!("  loop {merge}, {}", self.label(continuing)),
            None => format!("  selection {merge}"),
        };
        match structure.control.as_slice() {
            NO_CONTROL => text,
            control => format!("{text} control[{}]", list(control)),
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        match edge.args.is_empty() {
            true => self.label(edge.to),
            false => format!("{}({})", self.label(edge.to), self.values(&edge.args)),
        }
    }

    fn exit(&self, exit: &Exit) -> String {
        let mut edges: Vec<String> = exit.edges.iter().map(|edge| self.edge(edge)).collect();
        let word = match &exit.kind {
            ExitKind::Jump => "jump",
            ExitKind::Branch => "branch",
            ExitKind::Switch(cases) => {
                let selector = exit.operand.and_then(|value| self.function[value].ty.numeric());
                let ty = selector.map_or(Scalar::U32, |ty| ty.scalar);
                for (edge, &case) in edges.iter_mut().skip(1).zip(cases) {
                    *edge = format!("{}: {edge}", ty.show(case));
                }
                "switch"
            }
            ExitKind::Return => "return",
            ExitKind::Halt => "halt",
            ExitKind::Unreachable => "unreachable",
        };
        let operands = list(exit.operand.map(|value| self.value(value)).into_iter().chain(edges));
        format!("{word} {operands}").trim_end().into()
    }
}
