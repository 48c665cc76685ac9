//! Every built-in rule, tested from its own text against the interpreter's definitions.

use eggshade::egraph::Facts;
use eggshade::ir::value::{Algebra, Exact, Lanes, Operand, expand, fold, primitive};
use eggshade::ir::{Constant, Kind, Math, Numeric, Scalar};
use eggshade::rules::{self, Builder, Literal, Rule};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Attempts for each rule, and how many of them its types and guards must admit.
const ATTEMPTS: usize = 6000;
const LEAST_ADMITTED: usize = 20;

/// Derivatives are taken over this fraction of an error.
const STEP: f64 = 1e-4;

const F64: Scalar = Scalar::new(Kind::Float, 64);

struct Dice(TestRng);

impl Dice {
    fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }

    fn fraction(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / 2f64.powi(32)
    }

    /// A float that the contract covers: zero, or within 2^-30..2^30. Small integers cancel often.
    fn covered(&mut self, style: usize) -> f64 {
        let size = match style % 5 {
            0 => self.pick(&[0.0, 1.0, 1.0, 2.0, 0.5]),
            1 => self.fraction().max(1e-6),
            2 => self.pick(&[0.0, 1.0, 2f64.powi(30), 2f64.powi(-30)]),
            3 => 2f64.powf(60.0 * self.fraction() - 30.0),
            _ => self.pick(&[1000.0, 1000.0, 1001.0, 1.0, 0.0]),
        };
        f64::from(size as f32) * self.pick(&[1.0, 1.0, -1.0])
    }

    fn any_bits(&mut self, ty: Scalar) -> u64 {
        let random = self.0.next_u64();
        let awkward = [0.0, -0.0, 1.0, -1.0, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        match self.below(4) {
            0 => random & ty.mask(),
            1 if ty.is_float() => ty.encode(self.pick(&awkward)),
            1 => self.pick(&[0, -1, ty.limits().0, ty.limits().1]) as u64 & ty.mask(),
            _ if ty.is_float() => ty.encode(self.covered(random as usize % 5)),
            _ => (random % 16) & ty.mask(),
        }
    }

    fn covered_value(&mut self, ty: Numeric, style: usize) -> Constant {
        let mut lanes: Vec<f64> = (0..ty.lanes()).map(|_| self.covered(style)).collect();
        let length = lanes.iter().map(|lane| lane * lane).sum::<f64>().sqrt();
        if style == 1 && self.below(2) == 0 {
            lanes.iter_mut().for_each(|lane| *lane = f64::from((*lane / length) as f32));
        }
        Constant { ty, lanes: lanes.iter().map(|&lane| ty.scalar.encode(lane)).collect() }
    }

    /// A type for each variable. They mostly share a lane type and a size, or few would fit.
    fn types(&mut self, rule: &Rule, lane: Scalar) -> Option<Vec<Numeric>> {
        let (size, other) = (2 + self.below(3), 2 + self.below(3));
        let shapes =
            [(1, 1), (size, 1), (size, 1), (size, size), (size, other), (other, size), (other, 1)];
        let likely = if self.below(4) == 0 { shapes.len() } else { 4 };
        let mut types = Vec::new();
        for variable in &rule.variables {
            let mut fitting = [lane, Scalar::BOOL].into_iter().map(|lane| {
                let all = shapes[..likely]
                    .iter()
                    .map(move |&(rows, columns)| Numeric::matrix(lane, rows, columns));
                all.filter(|&ty| variable.types.contains(ty)).collect::<Vec<_>>()
            });
            types.push(self.pick(&fitting.find(|types| !types.is_empty())?));
        }
        Some(types)
    }
}

/// Evaluates a term over any algebra, given its variables' lanes.
struct Evaluator<'a, A: Algebra> {
    algebra: A,
    variables: &'a [(Numeric, Lanes<A::Lane>)],
    /// What a literal `0` is.
    zero: f64,
}

impl<A: Watcher> Builder for Evaluator<'_, A> {
    type Value = (Numeric, Lanes<A::Lane>);

    fn ty(&self, value: &Self::Value) -> Numeric {
        value.0
    }

    fn variable(&mut self, index: usize) -> Self::Value {
        self.variables[index].clone()
    }

    fn literal(&mut self, literal: Literal, ty: Scalar) -> Self::Value {
        let bits = ty.encode(if literal.either_zero { self.zero } else { literal.value });
        (ty.into(), [self.algebra.constant(ty, bits)].into_iter().collect())
    }

    fn apply(&mut self, op: Math, ty: Numeric, args: &[Self::Value]) -> Option<Self::Value> {
        let operands: Vec<_> = args.iter().map(|(ty, lanes)| Operand { ty: *ty, lanes }).collect();
        self.algebra.begin(op, args[args.len() - 1].0);
        Some((ty, expand(&mut self.algebra, op, ty, &operands)))
    }

    fn part(&mut self, (ty, lanes): Self::Value, index: usize) -> Self::Value {
        (ty.part(), lanes.chunks(ty.part().lanes()).nth(index).unwrap().into())
    }

    fn vector(&mut self, lanes: &[Self::Value]) -> Self::Value {
        (
            Numeric::vector(lanes[0].0.scalar, lanes.len()),
            lanes.iter().map(|lane| lane.1[0]).collect(),
        )
    }
}

/// Both sides, lane by lane, if they are well typed.
fn sides<A: Watcher>(
    rule: &Rule,
    mut evaluator: Evaluator<A>,
    wanted: Numeric,
) -> Option<(Scalar, Vec<[A::Lane; 2]>)> {
    let (ty, left) = rule.left.build(&mut evaluator, wanted)?;
    evaluator.zero = 0.0;
    let (right_ty, right) = rule.right.build(&mut evaluator, ty)?;
    let pairs = left.iter().zip(right.iter().cycle()).map(|(&left, &right)| [left, right]);
    (right_ty == ty || right_ty == ty.scalar.into()).then(|| (ty.scalar, pairs.collect()))
}

/// A real number, and the first-order bound on its error had each step been rounded to `f32`.
#[derive(Clone, Copy, Debug)]
struct Rounded {
    value: f64,
    error: f64,
}

#[derive(Default)]
struct FirstOrder {
    /// The terms of the dot product being summed. The languages leave their order to the driver, so
    /// its bound is that of the worst order: each term may go through that many roundings.
    terms: Option<u8>,
}

/// An algebra that is told which operation is about to be expanded.
trait Watcher: Algebra {
    fn begin(&mut self, _op: Math, _last_operand: Numeric) {}
}

impl Watcher for Exact {}

impl Watcher for FirstOrder {
    fn begin(&mut self, op: Math, last_operand: Numeric) {
        self.terms = matches!(op, Math::Dot | Math::MatMul).then_some(last_operand.rows);
    }
}

impl Algebra for FirstOrder {
    type Lane = Rounded;

    fn constant(&mut self, ty: Scalar, bits: u64) -> Rounded {
        let value = ty.decode(bits);
        Rounded { value, error: (f64::from(value as f32) - value).abs() }
    }

    fn apply(&mut self, op: Math, result: Scalar, operand: Scalar, args: &[Rounded]) -> Rounded {
        use Math::*;
        let at = |moved: usize, by: f64| {
            let nudged = args
                .iter()
                .enumerate()
                .map(|(index, arg)| arg.value + if index == moved { by } else { -0.0 });
            result.decode(primitive(
                op,
                result,
                operand,
                &nudged.map(|x| operand.encode(x)).collect::<Vec<_>>(),
            ))
        };
        let value = at(0, -0.0);
        let carried: f64 = match op {
            Add => args[0].error + args[1].error,
            _ if !result.is_float() => 0.0,
            _ => (args.iter().enumerate())
                .map(|(index, arg)| {
                    [1.0, -1.0]
                        .map(|sign| (at(index, sign * arg.error * STEP) - value).abs() / STEP)
                })
                .map(|[up, down]| up.max(down))
                .sum(),
        };
        let roundings = match (op, self.terms) {
            (Mul, Some(terms)) => terms,
            (Add, Some(_)) | (Neg | Abs | Min | Max | NMin | NMax | Clamp | NClamp, _) => 0,
            _ => u8::from(result.is_float()),
        };
        Rounded {
            value,
            error: carried + f64::from(roundings) * value.abs() * Scalar::F32.roundoff(),
        }
    }
}

/// What is wrong with an inexact rule at these `f32` values, by clause 3 of the float contract.
fn inaccuracy(
    rule: &Rule,
    values: &[Constant],
    computed: &[[u64; 2]],
    ty: Scalar,
) -> Option<String> {
    if computed
        .iter()
        .any(|&[left, right]| ty.decode(left).is_finite() && !ty.decode(right).is_finite())
    {
        return Some("a finite result is lost".into());
    }
    // Shaders count on `min` and `max` to drop a NaN, so a number may not take its place either.
    if computed
        .iter()
        .any(|&[left, right]| ty.decode(left).is_nan() && ty.decode(right).is_finite())
        && values.iter().all(is_moderate)
    {
        return Some("a NaN is lost".into());
    }
    let exact = |&bits| Rounded { value: Scalar::F32.decode(bits), error: 0.0 };
    let variables: Vec<_> = values
        .iter()
        .map(|value| (value.ty.of(F64), value.lanes.iter().map(exact).collect()))
        .collect();
    let (_, lanes) = sides(
        rule,
        Evaluator { algebra: FirstOrder::default(), variables: &variables, zero: 0.0 },
        F64.into(),
    )?;
    lanes.into_iter().filter(|[left, _]| (left.value + left.error).is_finite()).find_map(
        |[left, right]| {
            // A guard such as `unit` admits leaves that are off by a rounding or two.
            let slack = 4.0 * (left.error + right.error);
            let equal = (left.value - right.value).abs() <= slack;
            let accurate = right.error <= 4.001 * left.error
                || right.error < left.error + 0.5f64.powi(20) && is_bounded(rule);
            (!equal || !accurate).then(|| format!("{left:?} became {right:?}"))
        },
    )
}

/// Whether a value is far from making any product overflow.
fn is_moderate(value: &Constant) -> bool {
    value
        .lanes
        .iter()
        .map(|&bits| value.ty.scalar.decode(bits).abs())
        .all(|size| size == 0.0 || (1e-3..=1e4).contains(&size))
}

/// An absolute error can be proved small only where guards bound every variable.
fn is_bounded(rule: &Rule) -> bool {
    (0..rule.variables.len()).all(|variable| {
        rule.guards
            .iter()
            .filter(|guard| {
                !guard.predicate.is_hint()
                    && guard.operands.iter().any(|term| term.mentions(variable))
            })
            .count()
            >= 2
    })
}

/// How many cases the rule admitted, or a case that refutes it.
fn examine(rule: &Rule) -> Result<usize, String> {
    let mut dice = Dice::new();
    let lanes: Vec<Scalar> = if rule.exact { Scalar::all().collect() } else { vec![Scalar::F32] };
    let mut admitted = 0;
    for attempt in 0..ATTEMPTS {
        let lane = dice.pick(&lanes);
        let Some(types) = dice.types(rule, lane) else { continue };
        let values: Vec<Constant> = (types.into_iter())
            .map(|ty| match rule.exact {
                true => Constant {
                    ty,
                    lanes: (0..ty.lanes()).map(|_| dice.any_bits(ty.scalar)).collect(),
                },
                false => dice.covered_value(ty, attempt % 5),
            })
            .collect();
        let facts: Vec<Facts> = values.iter().map(Facts::of_constant).collect();
        if !rule
            .guards
            .iter()
            .all(|guard| guard.predicate.is_hint() || Facts::prove(guard, |index| &facts[index]))
        {
            continue;
        }
        let variables: Vec<_> =
            values.iter().map(|value| (value.ty, value.lanes.as_slice().into())).collect();
        let evaluator =
            Evaluator { algebra: Exact, variables: &variables, zero: dice.pick(&[0.0, -0.0]) };
        let Some((ty, computed)) = sides(rule, evaluator, dice.pick(&lanes).into()) else {
            continue;
        };
        admitted += 1;
        let differs = |&&[left, right]: &&[u64; 2]| {
            left != right && !(ty.decode(left).is_nan() && ty.decode(right).is_nan())
        };
        let fault = match rule.exact {
            true => computed
                .iter()
                .find(differs)
                .map(|&[left, right]| format!("{} became {}", ty.show(left), ty.show(right))),
            false => inaccuracy(rule, &values, &computed, ty),
        };
        if let Some(fault) = fault {
            let shown: Vec<Vec<String>> = values
                .iter()
                .map(|v| v.lanes.iter().map(|&bits| v.ty.scalar.show(bits)).collect())
                .collect();
            return Err(format!("{fault} at {shown:?}"));
        }
    }
    Ok(admitted)
}

#[test]
fn every_built_in_rule_holds() {
    let faults: Vec<String> = (rules::built_in().iter())
        .filter_map(|rule| match examine(rule) {
            Ok(LEAST_ADMITTED..) => None,
            Ok(admitted) => {
                Some(format!("{}: only {admitted} cases fit its types and guards", rule.name))
            }
            Err(fault) => Some(format!("{}: {fault}", rule.name)),
        })
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn wrong_rules_are_refuted() {
    let text = "version 1
        rule positive-zero exact [a b: float] (mad a b +0) => (mul a b)
        rule signed-halving exact [a: signed] (div a 2) => (shr a 1)
        rule any-mask exact [a: int] (neg (and a 1)) => a
        rule root-of-square inexact [a: float] (sqrt (mul a a)) => a
        rule distribute inexact [a b c: float] (mul (sub a b) c) => (sub (mul a c) (mul b c))
        rule regroup inexact [a b c: float] (add (add a b) c) => (add a (add b c))
        rule overflow inexact [a b: float] (mul a b) => (sqrt (sqrt (pow (mul a b) 4))) if (le 0 a) (le 0 b)
        rule root-by-rsqrt inexact [a: float] (sqrt a) => (mul a (rsqrt a))";
    for rule in rules::parse(&[("wrong.rules", text)]).unwrap() {
        assert!(examine(&rule).is_err(), "{} was not refuted", rule.name);
    }
}

#[test]
fn every_rule_file_is_built_in() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap();
    let mut found: Vec<String> =
        folder.map(|file| format!("rules/{}", file.unwrap().file_name().display())).collect();
    let mut listed: Vec<&str> = rules::BUILT_IN_FILES.iter().map(|file| file.0).collect();
    found.sort();
    listed.sort_unstable();
    assert_eq!(found, listed);
}

#[test]
fn a_mistake_in_a_rule_file_is_named_with_its_line() {
    let cases = [
        ("rule r exact [a: int]\n(frob a) => a", "x.rules:3: `frob` is not an operation"),
        ("rule r exact [a: int] (neg a) => b", "x.rules:2: `b` is not a declared variable"),
        (
            "rule r exact [a b: int] (neg a) => b",
            "x.rules:2: the left side of `r` does not bind `b`",
        ),
        ("rule r exact [a: long] (neg a) => a", "x.rules:2: `long` is not a type"),
        ("rule r exact [a: int] (add a) => a", "x.rules:2: `add` cannot take 1 operands"),
        ("rule r [a: int] (neg a) => a", "x.rules:2: expected `exact` or `inexact`, found `[`"),
        ("rule r exact [a: int] (neg a) => a if (odd a)", "x.rules:2: `odd` is not a guard"),
        (
            "rule r exact [a: float] (abs a) => 1 if (unit a)",
            "x.rules:2: `r` is exact, but `positive`, `unit` and `short` hold only roughly",
        ),
        ("rule r exact [a: int] (neg a", "x.rules:2: the file ends too early"),
        (
            "rule r exact [a: int] (neg a) => a\nrule r exact [a: int] (not a) => a",
            "x.rules:3: another rule is named `r`",
        ),
    ];
    for (text, message) in cases {
        let error =
            rules::parse(&[("x.rules", &format!("\u{feff}version 1 # é\r\n{text}"))]).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

/// A random expression's value, and what the analysis knows of it.
fn expression(dice: &mut Dice, lane: Scalar, depth: usize) -> (Constant, Facts) {
    for _ in 0..if depth == 0 { 0 } else { 20 } {
        let op = dice.pick(Math::ALL);
        let mut args: Vec<_> = (0..op.arity()).map(|_| expression(dice, lane, depth - 1)).collect();
        let same = args.len() > 1 && dice.below(4) == 0;
        if same {
            args[1] = args[0].clone();
        }
        let wanted = dice.pick(&Scalar::all().collect::<Vec<_>>());
        let Some(ty) =
            op.result(&args.iter().map(|arg| arg.0.ty).collect::<Vec<_>>(), wanted.into())
        else {
            continue;
        };
        let value = fold(op, ty, &args.iter().map(|arg| &arg.0).collect::<Vec<_>>());
        let facts =
            Facts::of_operation(op, ty, &args.iter().map(|arg| &arg.1).collect::<Vec<_>>(), same);
        let holds = value.lanes.iter().all(|&bits| facts.bounds.admit(ty.scalar, bits));
        assert!(holds, "{} of {args:?} is {value:?}, outside {facts:?}", op.name());
        return (value, facts);
    }
    let ty = Numeric::vector(lane, dice.pick(&[1, 1, 3]));
    let [value, other] = [(); 2]
        .map(|()| Constant { ty, lanes: (0..ty.lanes()).map(|_| dice.any_bits(lane)).collect() });
    let mut facts = Facts::any(ty);
    if dice.below(4) > 0 {
        facts.bounds = Facts::of_constant(&value).bounds.hull(Facts::of_constant(&other).bounds);
    }
    (value, facts)
}

#[test]
fn the_facts_that_guards_rely_on_hold() {
    let mut dice = Dice::new();
    for lane in Scalar::all().cycle().take(6000) {
        let (value, facts) = expression(&mut dice, lane, 2);
        assert!(facts.bounds.admit(value.ty.scalar, value.lanes[0]));
    }
}
