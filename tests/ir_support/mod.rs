//! Runs modules on the interpreter, for the tests of the IR.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod programs;
pub mod structure;

use eggshade::ir::interpret::{End, Observation, Place, Program, Run, World};
use eggshade::ir::{Entry, Function, Module, Scalar, mix, text, validate};

/// Enough for every test that is meant to end.
const STEPS: u64 = 50_000;

/// Parses text that is meant to be valid.
#[track_caller]
pub fn parse(source: &str) -> Module {
    text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

/// An entry point's own function.
pub fn body<'a>(module: &'a Module, entry: &Entry) -> &'a Function {
    &module.functions[entry.function.index()]
}

/// The inputs that a test gives, by the name of their lane. All others are 0.
struct Given<'a>(&'a Module, &'a [(&'a str, f64)]);

impl World for Given<'_> {
    fn input(&mut self, address: u64, ty: Scalar) -> u64 {
        let name = Place::Memory(address).name(self.0);
        let given = self.1.iter().find(|input| Some(input.0) == name.as_deref());
        given.map_or(0, |input| ty.encode(input.1))
    }
}

/// What the first entry point does on these inputs, as `name[lane] = value` or `effect = operand`.
/// A run that does not finish ends with the reason.
pub fn effects(module: &Module, inputs: &[(&str, f64)]) -> Vec<String> {
    let entry = &module.entries[0];
    let program = Program::new(module, body(module, entry), entry.stage);
    let Run { trace, end, .. } = program.run(&mut Given(module, inputs), STEPS);
    let show = |&Observation { place, ty, bits }| {
        format!("{} = {}", place.name(module).expect("a named place"), ty.show(bits))
    };
    trace.iter().map(show).chain((end != End::Finished).then(|| format!("{end:?}"))).collect()
}

/// Small inputs, so that comparisons go both ways and loops end.
pub struct Seeded(pub u64);

impl World for Seeded {
    fn input(&mut self, address: u64, ty: Scalar) -> u64 {
        let random = mix(mix(address, self.0), 0);
        let number =
            if ty.is_float() { (random % 64) as f64 / 16.0 - 1.0 } else { (random % 4) as f64 };
        ty.encode(number)
    }
}

/// Runs a form of an entry point on the inputs that `seed` picks.
pub fn run(module: &Module, function: &Function, entry: &Entry, seed: u64) -> Run {
    Program::new(module, function, entry.stage).run(&mut Seeded(seed), STEPS)
}

/// The module with each entry point's function replaced by its prepared form, which must be valid.
#[track_caller]
pub fn prepared(module: &Module) -> Result<Module, eggshade::ir::Unsupported> {
    let mut result = module.clone();
    for entry in &module.entries {
        let (function, _) = eggshade::ir::pass::prepare(&mut result, entry)?;
        if let Err(cause) = validate(&result, &function).and_then(|()| structure::check(&function))
        {
            panic!("{cause}\n{}{}", text::print(module), text::print_function(&result, &function));
        }
        result.functions[entry.function.index()] = function;
    }
    Ok(result)
}

/// Asserts that two modules do the same on `seeds` sets of inputs. Gives how many runs finished.
#[track_caller]
pub fn assert_same_runs(before: &Module, after: &Module, seeds: u64) -> usize {
    assert_eq!(before.entries, after.entries);
    let mut finished = 0;
    for (entry, seed) in before.entries.iter().flat_map(|e| (0..seeds).map(move |seed| (e, seed))) {
        let [expected, actual] = [before, after].map(|m| run(m, body(m, entry), entry, seed));
        if expected.end != End::OutOfSteps {
            assert!(
                (expected.end, &expected.trace) == (actual.end, &actual.trace),
                "seed {seed}:\n{}\nbecame\n{}\n{expected:?}\n{actual:?}",
                text::print(before),
                text::print(after),
            );
            finished += 1;
        }
    }
    finished
}
