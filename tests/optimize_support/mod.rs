//! Optimizes shaders that are given in the IR's text form, and shows what became of them.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod binary;
#[path = "../ir_support/mod.rs"]
pub mod ir;

use eggshade::egraph::Estimate;
use eggshade::ir::cfg::Cfg;
use eggshade::ir::{BlockId, Flags, Function, Math, Module, Op, Value, pass, text, validate};
use eggshade::pipeline::optimize_entry;
use eggshade::verify::{self, Subject, Thoroughness, Verdict};
use eggshade::{Effort, FloatMode, Options};

pub const EFFORTS: [Effort; 3] = [Effort::Fast, Effort::Default, Effort::Max];

/// The names, space and type of the values that every body starts with.
pub const INPUTS: [(&str, &str, &str); 9] = [
    ("a b c d", "input", "f32"),
    ("u v w", "input", "f32x3"),
    ("p", "input", "f32x4"),
    ("i j k", "input", "i32"),
    ("h g", "input", "f16"),
    ("q r s t", "push", "f32"),
    ("P V M", "push", "f32x4x4"),
    ("N", "push", "f32x3x3"),
    ("image", "handle", "opaque"),
];

const DECLARATIONS: &str = "intrinsic !sample: texture
intrinsic !ddx: derivative
intrinsic !subgroup: effect opaque
intrinsic !emit: effect
intrinsic !barrier: barrier
intrinsic !atomic-add: atomic add
intrinsic !discard: discard
intrinsic !at: effect
global @mode: i32 = specialized 2
global @table: ptr buffer [f32; 64] read-only
global @memory: ptr buffer [f32; 4]
global @counter: ptr buffer i32
global @out: ptr output f32
global @other: ptr output f32
global @steady: ptr output f32 invariant
global @out3: ptr output f32x3
global @out4: ptr output f32x4
global @int: ptr output i32
global @half: ptr output f16
global @position: ptr output f32x4 position
entry fragment main
";

/// A shader that loads all [`INPUTS`] and runs `body`. After a `}` the body may start a function.
pub fn shader(body: &str) -> Module {
    let (mut globals, mut loads) = (String::new(), String::new());
    for (names, space, ty) in INPUTS {
        for name in names.split(' ') {
            globals += &format!("global @{name}: ptr {space} {ty} read-only\n");
            loads += &format!("%{name} = load {ty} @{name}\n");
        }
    }
    ir::parse(&format!("{globals}{DECLARATIONS}main() {{\n{loads}{body}\nreturn\n}}"))
}

/// Options that write the search's result, gain or not, so that no rewrite hides behind the input.
pub fn options(float: FloatMode, effort: Effort) -> Options {
    Options { float, effort, rewrite_all: true, ..Options::default() }
}

pub fn relaxed(body: &str) -> Outcome {
    optimize(&shader(body), &options(FloatMode::Relaxed, Effort::Default))
}

pub fn strict(body: &str) -> Outcome {
    optimize(&shader(body), &options(FloatMode::Strict, Effort::Default))
}

/// Optimizes the first entry point, and asserts that the result is valid and computes the same.
#[track_caller]
pub fn optimize(input: &Module, options: &Options) -> Outcome {
    let (mut module, entry) = (input.clone(), &input.entries[0]);
    let (function, estimates) = optimize_entry(&mut module, entry, options).unwrap();
    let story = |cause: String| {
        let after = text::print_function(&module, &function);
        format!("{cause}\n{options:?}\n{}became\n{after}", text::print(input))
    };
    validate(&module, &function).unwrap_or_else(|cause| panic!("{}", story(cause)));
    let mut output = module.clone();
    output.functions[entry.function.index()] = function.clone();
    let verdict = compare(input, &output, options.float, Thoroughness::FULL);
    assert!(verdict == Verdict::Same, "{}", story(format!("{verdict:?}")));
    Outcome { module: output, estimates }
}

/// Runs the first entry points of two modules against each other.
pub fn compare(before: &Module, after: &Module, float: FloatMode, depth: Thoroughness) -> Verdict {
    let sides = [before, after].map(|module| {
        let (mut module, entry) = (module.clone(), &module.entries[0]);
        let (inlined, cfg) = pass::prepare(&mut module, entry).unwrap();
        (module, inlined, cfg)
    });
    let [before, after] = sides.each_ref().map(|(module, inlined, cfg)| {
        let entry = &module.entries[0];
        Subject { module, stage: entry.stage, written: ir::body(module, entry), inlined, cfg }
    });
    verify::compare(before, after, float, depth)
}

/// A module whose first entry point has no calls, to be looked into.
pub struct Outcome {
    pub module: Module,
    /// Of the input and of the result.
    pub estimates: [Estimate; 2],
}

impl Outcome {
    /// A module that is not to be optimized again.
    pub fn as_it_is(module: &Module) -> Self {
        Self { module: ir::prepared(module).unwrap(), estimates: Default::default() }
    }

    pub fn function(&self) -> &Function {
        ir::body(&self.module, &self.module.entries[0])
    }

    /// What the last store to a global writes, as `(add (mul a b) c)`. Commuting operands are sorted,
    /// and a difference is shown alike whether it is held as one or as a sum with a negation.
    #[track_caller]
    pub fn stored(&self, global: &str) -> String {
        let function = self.function();
        let mut stores = self.all("store").filter(|&v| self.show(function[v].args[0]) == global);
        self.show(function[stores.next_back().expect("a store to that global")].args[1])
    }

    /// The instructions with this name.
    pub fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = Value> {
        let found: Vec<_> = self.function().placed().filter(|&v| self.name(v) == name).collect();
        found.into_iter()
    }

    pub fn count(&self, name: &str) -> usize {
        self.all(name).count()
    }

    /// For each instruction with this name, the number in its block's `!at`, or 0 if there is none.
    pub fn places(&self, name: &str) -> Vec<u64> {
        let (function, homes) = (self.function(), self.function().homes());
        let number = |block: Option<BlockId>| {
            let mark = self.all("!at").find(|mark| homes[mark.index()] == block)?;
            Some(self.module.constant(function[function[mark].args[0]].op)?.lanes[0])
        };
        let mut found: Vec<_> = self.all(name).map(|value| homes[value.index()]).collect();
        let cfg = Cfg::new(function);
        found.sort_by_key(|block| block.map(|block| cfg.rank(block)));
        found.into_iter().map(|block| number(block).unwrap_or(0)).collect()
    }

    /// The first entry point's effects on these inputs.
    pub fn effects(&self, inputs: &[(&str, f64)]) -> Vec<String> {
        ir::effects(&self.module, inputs)
    }

    fn name(&self, value: Value) -> String {
        match self.function()[value].op {
            Op::Math(op) => op.name().into(),
            Op::Intrinsic(id) => format!("!{}", self.module.intrinsics[id.index()].name),
            Op::Global(id) => match &self.module.globals[id.index()].name {
                // A block with no name goes by its id, which differs from module to module.
                name if name.starts_with('%') => "block".into(),
                name => name.clone(),
            },
            op => format!("{op:?}").split('(').next().unwrap().to_lowercase(),
        }
    }

    pub fn show(&self, value: Value) -> String {
        let inst = &self.function()[value];
        let mut args: Vec<String> = inst.args.iter().map(|&arg| self.show(arg)).collect();
        let mut name = self.name(value);
        match inst.op {
            Op::Const(id) => {
                let constant = &self.module.constants[id.index()];
                let shown = if constant.uniform_bits().is_some() { 1 } else { usize::MAX };
                let lanes = constant.lanes.iter().take(shown);
                let lanes: Vec<_> = lanes.map(|&bits| constant.ty.scalar.show(bits)).collect();
                return lanes.join(",");
            }
            Op::Load => return args.remove(0),
            Op::Swizzle(swizzle) => {
                let lanes = 0..inst.ty.numeric().unwrap().lanes();
                let lanes: String = lanes.map(|l| format!("{:x}", swizzle.source(l))).collect();
                return format!("{}.{lanes}", args[0]);
            }
            Op::Math(Math::Sub) => {
                (name, args[1]) = ("add".into(), format!("(neg {})", args[1]));
                args.sort();
            }
            Op::Math(op) if op.is_commutative() => args[..2].sort(),
            _ if args.is_empty() => return name,
            _ => {}
        }
        let is_mediump = inst.flags.has(Flags::MEDIUMP) && name != "neg";
        format!("({name}{} {})", if is_mediump { ":mediump" } else { "" }, args.join(" "))
    }
}
