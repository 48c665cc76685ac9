//! Random programs that obey SPIR-V's rules for structured control flow, as text.

use std::collections::HashMap;

use eggshade::ir::mix;

const FUNCTIONS: usize = 4;
const MAX_DEPTH: usize = 3;
/// The calls in one function. Inlining multiplies them.
const MAX_CALLS: usize = 3;

const DECLARATIONS: &str = "type $Pair = {i32, i32x2}
intrinsic !emit: effect
intrinsic !discard: discard
global @in: ptr input i32x4 read-only
global @out: ptr output i32
global @own: ptr private i32 initializer 7
global @memory: ptr buffer i32
entry fragment f0
";

/// Where the statement being written may jump to.
#[derive(Clone, Default)]
struct Context {
    depth: usize,
    leave: Option<String>,
    next_round: Option<String>,
}

#[derive(Default)]
struct Generator {
    random: u64,
    text: String,
    names: usize,
    function: usize,
    calls: usize,
    /// Few programs do, as a discard that a loop's increment calls cannot be inlined.
    discards: bool,
    /// The values that dominate this point, or `None` if nothing leads here.
    visible: Option<Vec<String>>,
    /// The same for each block that an edge leads to.
    entering: HashMap<String, Vec<String>>,
    pointers: Vec<String>,
}

/// A program with calls, variables, selections, switches, loops, early returns and discards.
/// It reads nothing that is undefined, and its loops end.
pub fn generate(seed: u64) -> String {
    let mut generator = Generator {
        random: seed,
        discards: seed.is_multiple_of(4),
        text: DECLARATIONS.into(),
        ..Default::default()
    };
    (0..FUNCTIONS).for_each(|function| generator.function(function));
    generator.text
}

fn returns_value(function: usize) -> bool {
    function % 2 == 1
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.random = mix(self.random, 1);
        (self.random % limit as u64) as usize
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn labels<const N: usize>(&mut self) -> [String; N] {
        std::array::from_fn(|_| {
            self.names += 1;
            format!("n{}", self.names)
        })
    }

    fn define(&mut self, instruction: impl AsRef<str>) -> String {
        let [name] = self.labels();
        self.line(format!("%{name} = {}", instruction.as_ref()));
        format!("%{name}")
    }

    fn offer(&mut self, value: String) {
        self.visible.iter_mut().for_each(|visible| visible.push(value.clone()));
    }

    /// Favours recent values, which are the ones defined inside constructs.
    fn value(&mut self) -> String {
        let (back, constant) = (self.below(3) * self.below(4), self.below(4));
        let recent = self.visible.iter().flatten().rev().nth(back);
        recent.cloned().unwrap_or_else(|| constant.to_string())
    }

    fn pointer(&mut self, choices: usize) -> String {
        let index = self.below(choices.min(self.pointers.len()));
        self.pointers[index].clone()
    }

    fn low_bits(&mut self) -> String {
        let value = self.value();
        self.define(format!("and i32 {value}, 3"))
    }

    fn condition(&mut self) -> String {
        let (bits, limit) = (self.low_bits(), 1 + self.below(2));
        self.define(format!("lt bool {bits}, {limit}"))
    }

    /// An edge. Every block takes one value, so that there are phis to keep right.
    fn edge_with(&mut self, label: &str, value: &str) -> String {
        if let Some(visible) = &self.visible {
            let entering = self.entering.entry(label.into()).or_insert_with(|| visible.clone());
            entering.retain(|value| visible.contains(value));
        }
        format!("{label}({value})")
    }

    fn edge(&mut self, label: &str) -> String {
        let value = self.value();
        self.edge_with(label, &value)
    }

    fn end(&mut self, exit: impl AsRef<str>) {
        self.line(exit);
        self.visible = None;
    }

    fn jump(&mut self, label: &str) {
        if self.visible.is_some() {
            let edge = self.edge(label);
            self.end(format!("jump {edge}"));
        }
    }

    fn branch(&mut self, structure: &str, condition: &str, labels: [&str; 2]) {
        let [yes, no] = labels.map(|label| self.edge(label));
        self.end(format!("{structure}\nbranch {condition}, {yes}, {no}"));
    }

    /// Opens a block and gives its parameter, or closes it at once if nothing leads there.
    fn start(&mut self, label: &str) -> String {
        self.line(format!("{label}(%{label}: i32):"));
        self.visible = self.entering.remove(label);
        self.offer(format!("%{label}"));
        if self.visible.is_none() {
            self.line("unreachable");
        }
        format!("%{label}")
    }

    fn function(&mut self, function: usize) {
        let params = if function == 0 { "" } else { "%x: i32, %p: ptr function i32" };
        let result = if returns_value(function) { "i32" } else { "void" };
        self.line(format!("f{function}({params}) -> {result} {{"));
        self.line(format!(
            "%v = variable i32\n%pair = variable $Pair\n%array = variable [i32; 4]
             %source = access i32 @in, {function}\n%input = load i32 %source
             %start = construct $Pair %input, i32x2(1, 2)\n%row = construct [i32; 4] 3, 2, 1, %input
             store %v, %input\nstore %pair, %start\nstore %array, %row\nstore @out, 0
             %first = access i32 %pair, 0\n%lane = access i32 %pair, 1, 1"
        ));
        (self.function, self.calls, self.visible) = (function, 0, Some(vec!["%input".into()]));
        let pointers = ["%v", "%p", "%first", "%lane", "@own", "@out", "@memory"];
        self.pointers = pointers.map(String::from).into();
        match function {
            0 => self.pointers[1] = "%first".into(),
            _ => self.offer("%x".into()),
        }
        (0..2).for_each(|_| self.statements(&Context::default()));
        if self.visible.is_some() {
            self.leave_function();
        }
        self.line("}");
    }

    fn leave_function(&mut self) {
        let value = if returns_value(self.function) { self.value() } else { String::new() };
        self.end(format!("return {value}"));
    }

    fn statements(&mut self, context: &Context) {
        let inner = Context { depth: context.depth + 1, ..context.clone() };
        for _ in 0..1 + self.below(3) {
            match self.below(if context.depth < MAX_DEPTH { 9 } else { 1 }) {
                _ if self.visible.is_none() => return,
                0..4 => self.straight_line(),
                4..7 => self.selection(&inner),
                7 => self.switch(&inner),
                _ => self.repeat(inner.depth),
            }
        }
    }

    fn straight_line(&mut self) {
        for _ in 0..self.below(4) {
            let (a, b, pointer) = (self.value(), self.value(), self.pointer(usize::MAX));
            match self.below(8) {
                0 => self.line(format!("!emit {a}")),
                1 | 2 => self.line(format!("store {pointer}, {a}")),
                3 => {
                    let index = if self.below(4) == 0 { self.low_bits() } else { "2".into() };
                    let element = self.define(format!("access i32 %array, {index}"));
                    let old = self.define(format!("load i32 {element}"));
                    self.line(format!("store {element}, {a}"));
                    self.offer(old);
                }
                4 | 5 if self.function + 1 < FUNCTIONS && self.calls < MAX_CALLS => self.call(&a),
                _ => {
                    let loaded = self.define(format!("load i32 {pointer}"));
                    let product = self.define(format!("mul i32 {a}, {b}"));
                    let sum = self.define(format!("add i32 {product}, {loaded}"));
                    self.offer(sum);
                }
            }
        }
    }

    fn call(&mut self, argument: &str) {
        self.calls += 1;
        let callee = self.function + 1 + self.below(FUNCTIONS - 1 - self.function);
        let call = format!("f{callee}({argument}, {})", self.pointer(4));
        if returns_value(callee) {
            let result = self.define(format!("call i32 {call}"));
            self.offer(result);
        } else {
            self.line(format!("call {call}"));
        }
    }

    /// The statements of an arm, which goes on to `next` unless it jumps elsewhere.
    fn arm(&mut self, label: &str, context: &Context, next: &str) {
        self.start(label);
        self.statements(context);
        match (self.below(40), &context.leave, &context.next_round) {
            _ if self.visible.is_none() => {}
            (0, ..) if self.discards => self.end("!discard\nhalt"),
            (1..9, ..) => self.leave_function(),
            (9..13, Some(target), _) | (13..17, _, Some(target)) => self.jump(target),
            _ => self.jump(next),
        }
    }

    fn selection(&mut self, context: &Context) {
        let ([yes, no, shared, merge], condition) = (self.labels(), self.condition());
        let structure = format!("selection {merge}");
        match (self.below(8), &context.leave) {
            (0, Some(leave)) => self.branch("", &condition, [leave, &merge]),
            (0..4, _) => {
                self.branch(&structure, &condition, [&yes, &merge]);
                self.arm(&yes, context, &merge);
            }
            (shape, _) => {
                // The arms may meet before the merge block.
                let next = if shape == 4 { &shared } else { &merge };
                self.branch(&structure, &condition, [&yes, &no]);
                self.arm(&yes, context, next);
                self.arm(&no, context, next);
                self.arm(&shared, context, &merge);
            }
        }
        self.start(&merge);
    }

    fn switch(&mut self, context: &Context) {
        let ([one, two, other, merge], selector) = (self.labels(), self.low_bits());
        let default = if self.below(2) == 0 { &other } else { &merge };
        let [a, b, c] = [default, &one, &two].map(|label| self.edge(label));
        self.end(format!("selection {merge}\nswitch {selector}, {a}, 1: {b}, 2: {c}"));
        let context = Context { leave: Some(merge.clone()), ..context.clone() };
        let after_one = if self.below(3) == 0 { &two } else { &merge };
        self.arm(&other, &context, &merge);
        self.arm(&one, &context, after_one);
        self.arm(&two, &context, &merge);
        self.start(&merge);
    }

    fn repeat(&mut self, depth: usize) {
        let [header, first, second, body, latch, merge] = self.labels();
        let context =
            Context { depth, leave: Some(merge.clone()), next_round: Some(latch.clone()) };
        let entry = self.edge_with(&header, "0");
        self.end(format!("jump {entry}"));
        let round = self.start(&header);
        self.straight_line();
        let next = self.define(format!("add i32 {round}, 1"));
        let (more, again) =
            (self.define(format!("lt bool {round}, 2")), format!("{header}({next})"));
        let structure = format!("loop {merge}, {latch}");
        let shape = self.below(5);
        match shape {
            0 => {
                let done = self.edge(&merge);
                self.end(format!("loop {merge}, {header}\nbranch {more}, {again}, {done}"));
            }
            1 => {
                // Unless the body breaks, only a return ends this loop.
                self.line(&structure);
                self.jump(&first);
                self.start(&first);
                self.branch(&format!("selection {body}"), &more, [&body, &second]);
                self.start(&second);
                self.leave_function();
            }
            2 => {
                self.line(&structure);
                self.jump(&body);
            }
            _ => self.branch(&structure, &more, [&body, &merge]),
        }
        self.arm(&body, &context, &latch);
        self.start(&latch);
        if self.visible.is_some() {
            self.straight_line();
            let exit = match shape {
                2 => format!("branch {more}, {again}, {}", self.edge(&merge)),
                _ => format!("jump {again}"),
            };
            self.end(exit);
        }
        self.start(&merge);
    }
}
