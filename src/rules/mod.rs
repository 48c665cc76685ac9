//! The rule language. Rules are text, in the top-level `rules/`; `docs/rules.md` describes it.

mod parse;

use std::sync::LazyLock;

pub use parse::{RuleError, parse};

use crate::ir::{Kind, Math, Numeric, Scalar};

/// The most variables that a rule may have.
pub const MAX_VARIABLES: usize = 8;

macro_rules! rule_files {
    ($($name:literal),*) => {
        &[$((concat!("rules/", $name), include_str!(concat!("../../rules/", $name)))),*]
    };
}

/// The name and text of each rule file that is built in.
pub const BUILT_IN_FILES: &[(&str, &str)] = rule_files![
    "identities.rules",
    "products.rules",
    "sums.rules",
    "powers.rules",
    "bounds.rules",
    "geometry.rules",
    "matrices.rules",
    "logic.rules",
    "integers.rules"
];

/// The rules that are built in.
pub fn built_in() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> =
        LazyLock::new(|| parse(BUILT_IN_FILES).expect("a test parses the built-in rules"));
    &RULES
}

/// A rewrite.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// Its name. The reverse of a two-way rule has `-reversed` added.
    pub name: String,
    /// Whether both sides have the same bits, NaN payloads aside.
    pub exact: bool,
    /// Its variables.
    pub variables: Vec<Variable>,
    /// What it matches.
    pub left: Term,
    /// What it offers instead.
    pub right: Term,
    /// What must hold for it to apply.
    pub guards: Vec<Guard>,
}

impl Rule {
    /// Whether it rewrites one operation, whatever its operands are.
    pub fn is_definition(&self) -> bool {
        self.left.size() <= 1
    }
}

/// A pattern variable.
#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The types that it may have.
    pub types: TypeSet,
}

/// A set of numeric types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TypeSet {
    kinds: &'static [Kind],
    bits: Option<u8>,
    shape: Shape,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    ScalarOrVector,
    Lanes(u8),
    Vector,
    Matrix,
    Any,
}

impl TypeSet {
    /// Whether `ty` is in the set.
    pub fn contains(self, ty: Numeric) -> bool {
        let shape_fits = match self.shape {
            Shape::ScalarOrVector => !ty.is_matrix(),
            Shape::Lanes(lanes) => !ty.is_matrix() && ty.rows == lanes,
            Shape::Vector => ty.is_vector(),
            Shape::Matrix => ty.is_matrix(),
            Shape::Any => true,
        };
        shape_fits
            && self.kinds.contains(&ty.scalar.kind)
            && self.bits.is_none_or(|bits| bits == ty.scalar.bits)
    }
}

/// A number in a rule. It takes its type from the operands beside it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Literal {
    /// Its value. Integers wrap, so -1 is all ones; `true` is 1.
    pub value: f64,
    /// Whether it was written `0`, which matches a zero of either sign.
    pub either_zero: bool,
}

impl Literal {
    /// Whether a lane of type `ty` with these bits is this number.
    pub fn matches(self, ty: Scalar, bits: u64) -> bool {
        (ty.is_float() || self.value.fract() == 0.0)
            && (bits == ty.encode(self.value) || self.either_zero && ty.decode(bits) == 0.0)
    }
}

/// One side of a rule, or a part of one.
#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    /// A variable, by its index.
    Variable(usize),
    /// A number.
    Literal(Literal),
    /// An operation.
    Apply(Math, Vec<Term>),
    /// A lane of a vector or a column of a matrix.
    Part(Box<Term>, usize),
    /// A vector of lanes. Only on the right.
    Vector(Vec<Term>),
}

impl Term {
    /// The terms directly inside this one.
    pub fn children(&self) -> &[Term] {
        match self {
            Self::Apply(_, children) | Self::Vector(children) => children,
            Self::Part(whole, _) => std::slice::from_ref(whole),
            Self::Variable(_) | Self::Literal(_) => &[],
        }
    }

    /// The operation at its root.
    pub fn operation(&self) -> Option<Math> {
        if let Self::Apply(op, _) = self { Some(*op) } else { None }
    }

    /// How many operations it has, negation aside.
    pub fn size(&self) -> usize {
        let own = matches!(self, Self::Apply(op, _) if *op != Math::Neg);
        usize::from(own) + self.children().iter().map(Self::size).sum::<usize>()
    }

    /// Whether a variable occurs in it.
    pub fn mentions(&self, variable: usize) -> bool {
        *self == Self::Variable(variable)
            || self.children().iter().any(|child| child.mentions(variable))
    }

    /// Builds the term bottom-up. `wanted` is the type of a result that the operands leave open.
    /// `None` if it is ill-typed, or `builder` refuses.
    pub fn build<B: Builder>(&self, builder: &mut B, wanted: Numeric) -> Option<B::Value> {
        match self {
            &Self::Variable(index) => Some(builder.variable(index)),
            &Self::Literal(literal) => Some(builder.literal(literal, wanted.scalar)),
            &Self::Part(ref whole, index) => {
                let whole = whole.build(builder, wanted)?;
                let ty = builder.ty(&whole);
                (!ty.is_scalar() && index < ty.parts()).then(|| builder.part(whole, index))
            }
            Self::Vector(lanes) => {
                let lanes: Operands<B> =
                    lanes.iter().map(|lane| lane.build(builder, wanted)).collect::<Option<_>>()?;
                let lane = Numeric::from(builder.ty(&lanes[0]).scalar);
                lanes.iter().all(|value| builder.ty(value) == lane).then(|| builder.vector(&lanes))
            }
            &Self::Apply(op, ref operands) => {
                let mut built: smallvec::SmallVec<[Option<B::Value>; 4]> =
                    operands.iter().map(|_| None).collect();
                let mut beside = None;
                for literals in [false, true] {
                    for (index, operand) in operands.iter().enumerate() {
                        if matches!(operand, Self::Literal(_)) == literals {
                            let value = operand.build(builder, beside.unwrap_or(wanted))?;
                            beside = beside
                                .or((index >= op.ruling_operand()).then(|| builder.ty(&value)));
                            built[index] = Some(value);
                        }
                    }
                }
                let values: Operands<B> = built.into_iter().flatten().collect();
                let types: smallvec::SmallVec<[Numeric; 4]> =
                    values.iter().map(|value| builder.ty(value)).collect();
                builder.apply(op, op.result(&types, wanted)?, &values)
            }
        }
    }
}

type Operands<B> = smallvec::SmallVec<[<B as Builder>::Value; 4]>;

/// Something that a [`Term`] can be built in: an e-graph, or numbers.
pub trait Builder {
    /// What a term becomes.
    type Value;

    /// A value's type.
    fn ty(&self, value: &Self::Value) -> Numeric;
    /// The value of a variable.
    fn variable(&mut self, index: usize) -> Self::Value;
    /// A scalar constant.
    fn literal(&mut self, literal: Literal, ty: Scalar) -> Self::Value;
    /// A well-typed operation.
    fn apply(&mut self, op: Math, ty: Numeric, operands: &[Self::Value]) -> Option<Self::Value>;
    /// A lane or column that exists.
    fn part(&mut self, whole: Self::Value, index: usize) -> Self::Value;
    /// A vector of scalars of one type.
    fn vector(&mut self, lanes: &[Self::Value]) -> Self::Value;
}

/// A condition of a rule.
#[derive(Debug, Clone, PartialEq)]
pub struct Guard {
    /// What is asked.
    pub predicate: Predicate,
    /// Variables or literals.
    pub operands: Vec<Term>,
}

/// What a guard asks. It holds only if the analyses prove it, for every lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Predicate {
    /// `(le a b)`: unless one is a NaN, `a <= b`.
    AtMost,
    /// `(lt a b)`: unless one is a NaN, `a < b`.
    Below,
    /// `(not-nan a)`
    NotNan,
    /// `(finite a)`
    Finite,
    /// `(positive a)`: above 0, unless some input is huge or infinite.
    Positive,
    /// `(unit v)`: its length is 1, rounding aside.
    Unit,
    /// `(short v)`: its length is at most 1, rounding aside.
    Short,
    /// `(disjoint a b)`: no bit is set in both.
    Disjoint,
    /// `(covers mask a)`: every bit that is set in `a` is set in `mask`.
    Covers,
    /// `(constant a)`
    Constant,
    /// `(variable a)`: not a constant.
    Variable,
    /// `(uniform a)`: the same for all invocations.
    Uniform,
    /// `(assembled a)`: put together from separate lanes or columns.
    Assembled,
}

impl Predicate {
    const ALL: [(Self, &str, usize); 13] = [
        (Self::AtMost, "le", 2),
        (Self::Below, "lt", 2),
        (Self::NotNan, "not-nan", 1),
        (Self::Finite, "finite", 1),
        (Self::Positive, "positive", 1),
        (Self::Unit, "unit", 1),
        (Self::Short, "short", 1),
        (Self::Disjoint, "disjoint", 2),
        (Self::Covers, "covers", 2),
        (Self::Constant, "constant", 1),
        (Self::Variable, "variable", 1),
        (Self::Uniform, "uniform", 1),
        (Self::Assembled, "assembled", 1),
    ];

    /// Whether it only says where the rule is worth trying. A rule must be right without it.
    pub fn is_hint(self) -> bool {
        matches!(self, Self::Constant | Self::Variable | Self::Uniform | Self::Assembled)
    }
}
