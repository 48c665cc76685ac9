//! Random shader bodies, dense in the arithmetic that rules look for.

use eggshade::ir::mix;

use crate::support::INPUTS;

/// Each type and its operations. A capital letter stands for an operand, as in [`TYPES`].
const FORMS: [(&str, &str); 7] = [
    (
        "f32",
        "add F F|add F F|add F F|sub F F|sub F F|mul F F|mul F F|mul F F|mul F F|mul F F|neg F|abs F|\
         div F F|rcp F|min F F|max F F|clamp F 0.0 1.0|max F 0.0|min F 1.0|sub 1.0 F|mad F F F|\
         fma F F F|mix F F F|step F F|smoothstep 0.25 2.0 F|sqrt F|rsqrt F|pow F F|pow F 2.0|\
         pow F 5.0|exp F|exp2 F|log F|sin F|cos F|sign F|dot V V|dot V V|dot Q Q|length V|\
         distance V V|swizzle V[0]|swizzle V[2]|swizzle Q[3]|select B F F|convert I|!ddx F|\
         nmax F 0.0|floor F|fract F|mod F 3.0",
    ),
    (
        "f32x3",
        "add V V|add V V|sub V V|mul V V|mul V F|mul V F|mul V F|div V F|neg V|abs V|normalize V|\
         normalize V|cross V V|reflect V V|mix V V F|max V 0.0|clamp V 0.0 1.0|construct F F F|\
         swizzle V[2,0,1]|swizzle Q[0,1,2]|matmul T V|matmul V T|select B V V|!sample %image V",
    ),
    (
        "f32x4",
        "add Q Q|sub Q Q|mul Q F|mul Q Q|construct V 1.0|construct V F|matmul M Q|matmul M Q|\
         matmul Q M|swizzle Q[3,3,0,1]",
    ),
    ("f32x3x3", "construct V V V|transpose T|matmul T T|mul T F|swizzle M[0,1,2,4,5,6,8,9,10]"),
    ("f32x4x4", "matmul M M|matmul M M|transpose M|mul M F|add M M"),
    (
        "i32",
        "add I I|add I I|sub I I|mul I I|mul I I|neg I|abs I|and I I|and I I|or I I|xor I I|not I|\
         shl I 3|shr I 2|shr I 28|div I 4|mod I 256|rem I 7|div I I|min I I|max I I|select B I I|\
         set B|convert F|bitcast F",
    ),
    ("bool", "lt F F|lt F F|le F F|lt I I|le I I|eq I I|and B B|or B B|not B|eq F F|is-nan F"),
];
/// The letter for each type of [`FORMS`].
const TYPES: &str = "FVQTMIB";
/// How often each type is made.
const WEIGHTS: &str = "FFFFFFFVVVVQQTMIIB";
/// The constants of each type, the special ones included.
const CONSTANTS: [&str; 7] = [
    "0.0 -0.0 1.0 1.0 -1.0 2.0 0.5 3.0 0.1 -0.75 0.0001 255.0 1e-20 1e20 f32(inf)",
    "f32x3(0) f32x3(1) f32x3(0,1,0) f32x3(0.3,0.59,0.11) f32x3(-1,2,-0.0)",
    "f32x4(0,0,0,1) f32x4(0.5) f32x4(1,-1,1,1)",
    "f32x3x3(1,0,0,0,1,0,0,0,1) f32x3x3(0,1,0,-1,0,0,0.5,0.5,2)",
    "f32x4x4(0.5,0,0,0,0,0.5,0,0,0,0,1,0,0.5,0.5,0,1)",
    "0 1 1 -1 2 3 15 255 -256 2147483647 -2147483648 @mode",
    "true false",
];
const MAX_DEPTH: usize = 2;

struct Generator {
    random: u64,
    text: String,
    names: usize,
    /// The values that dominate this point, with their types.
    visible: Vec<(usize, String)>,
    /// Out of 8, how many float operations are `mediump`.
    mediump: usize,
}

/// A body for [`shader`](crate::support::shader), with branches and loops that end.
pub fn generate(seed: u64, with_position: bool) -> String {
    let inputs = INPUTS.iter().filter_map(|&(names, _, ty)| {
        let ty = FORMS.iter().position(|form| form.0 == ty)?;
        Some(names.split(' ').map(move |name| (ty, format!("%{name}"))))
    });
    let visible = inputs.flatten().collect();
    let mut generator =
        Generator { random: seed, text: String::new(), names: 0, visible, mediump: 0 };
    generator.mediump = [0, 0, 0, 2, 8][generator.below(5)];
    generator.statements(0);
    let outputs = [('F', "out"), ('V', "out3"), ('I', "int"), ('F', "steady"), ('Q', "position")];
    for (letter, output) in outputs {
        let wanted = match output {
            "steady" => generator.below(8) == 0,
            "position" => with_position,
            _ => true,
        };
        if wanted {
            let value = generator.expression(type_of(letter), 2);
            generator.line(format!("store @{output}, {value}"));
        }
    }
    generator.text
}

fn type_of(letter: char) -> usize {
    TYPES.find(letter).expect("a type's letter")
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.random = mix(self.random, 1);
        (self.random % limit as u64) as usize
    }

    fn pick<T: Clone>(&mut self, choices: impl Iterator<Item = T>) -> T {
        let choices: Vec<T> = choices.collect();
        choices[self.below(choices.len())].clone()
    }

    fn line(&mut self, line: String) {
        self.text.extend([&line, "\n"]);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn any_type(&mut self) -> usize {
        type_of(self.pick(WEIGHTS.chars()))
    }

    /// Favours a few recent values, so that expressions have factors in common.
    fn leaf(&mut self, ty: usize) -> String {
        let known = self.visible.iter().rev().filter(|value| value.0 == ty);
        let known: Vec<String> = known.map(|value| value.1.clone()).collect();
        match self.below(6) {
            choice if choice == 0 || known.is_empty() => self.pick(CONSTANTS[ty].split(' ')).into(),
            1 | 2 => self.pick(known.into_iter()),
            _ => self.pick(known.into_iter().take(3)),
        }
    }

    fn expression(&mut self, ty: usize, depth: usize) -> String {
        if depth == 0 || self.below(5) == 0 {
            return self.leaf(ty);
        }
        let (type_name, forms) = FORMS[ty];
        let (op, operands) = self.pick(forms.split('|')).split_once(' ').expect("an operand");
        let operand = |word: &str| match word.chars().next().filter(char::is_ascii_uppercase) {
            Some(letter) => self.expression(type_of(letter), depth - 1) + &word[1..],
            None => word.into(),
        };
        let operands = operands.split(' ').map(operand).collect::<Vec<_>>().join(", ");
        let flag = match () {
            _ if !type_name.starts_with('f') => "",
            _ if self.below(100) == 0 => "precise",
            _ if self.below(8) < self.mediump => "mediump",
            _ => "",
        };
        let name = self.name();
        self.line(format!("%{name} = {op} {type_name} {operands} {flag}"));
        format!("%{name}")
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..1 + self.below(4 - depth) {
            let ty = self.any_type();
            let value = match self.below(if depth < MAX_DEPTH { 10 } else { 8 }) {
                0..8 => self.expression(ty, 3),
                8 => self.selection(ty, depth + 1),
                _ => self.repeat(ty, depth + 1),
            };
            if self.below(3) == 0 {
                self.line(format!("!emit {value}"));
            }
            self.visible.push((ty, value));
        }
    }

    /// Statements whose values are not seen afterwards, but for the one that is returned.
    fn scope(&mut self, ty: usize, depth: usize) -> String {
        let outside = self.visible.len();
        self.statements(depth);
        let value = self.expression(ty, 2);
        self.visible.truncate(outside);
        value
    }

    fn selection(&mut self, ty: usize, depth: usize) -> String {
        let (name, test) = (self.name(), self.expression(type_of('B'), 2));
        self.line(format!("selection {name}\nbranch {test}, {name}-yes, {name}-no"));
        for arm in ["yes", "no"] {
            self.line(format!("{name}-{arm}:"));
            let value = self.scope(ty, depth);
            self.line(format!("jump {name}({value})"));
        }
        self.line(format!("{name}(%{name}: {}):", FORMS[ty].0));
        format!("%{name}")
    }

    fn repeat(&mut self, ty: usize, depth: usize) -> String {
        let (name, start) = (self.name(), self.leaf(ty));
        self.line(format!(
            "jump {name}(0, {start})\n{name}(%{name}-turn: i32, %{name}: {}):
             %{name}-more = lt bool %{name}-turn, 2\nloop {name}-done, {name}-next
             branch %{name}-more, {name}-body, {name}-done\n{name}-body:",
            FORMS[ty].0
        ));
        self.visible.extend([(type_of('I'), format!("%{name}-turn")), (ty, format!("%{name}"))]);
        let value = self.scope(ty, depth);
        self.line(format!(
            "jump {name}-next\n{name}-next:\n%{name}-turned = add i32 %{name}-turn, 1
             jump {name}(%{name}-turned, {value})\n{name}-done:"
        ));
        format!("%{name}")
    }
}
