//! Recognizes dot products, matrix products and normalization in lifted arithmetic.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{lane_of, sibling};
use crate::ir::cfg::Cfg;
use crate::ir::{Args, BlockId, Function, Inst, Math, Module, Numeric, Op, Swizzle, Value};

/// The factors of each product in a sum: two lanes, or a column and its scale.
type Terms = SmallVec<[[Value; 2]; 4]>;

struct Recognizer<'a> {
    module: &'a Module,
    function: &'a mut Function,
    block: BlockId,
    /// The instruction being rewritten.
    like: Inst,
    /// The values that are sums of a vector product's lanes: the product, and the lanes.
    dots: FxHashMap<Value, (Value, u8)>,
    /// The values that are sums of scaled vectors.
    combinations: FxHashMap<Value, Terms>,
    /// What has been added to this block, so that equal matrices are one value.
    known: FxHashMap<(Op, Numeric, Args), Value>,
}

/// Rewrites those of `candidates` that are such products.
pub fn recognize(
    module: &Module,
    function: &mut Function,
    cfg: &Cfg,
    candidates: FxHashSet<Value>,
) {
    let like = Inst::new(Op::Undef, function.result, &[]);
    let (dots, combinations, known) = Default::default();
    let mut recognizer =
        Recognizer { module, function, block: Function::ENTRY, like, dots, combinations, known };
    for id in cfg.reachable() {
        recognizer.block = id;
        recognizer.known.clear();
        for value in std::mem::take(&mut recognizer.function[id].insts) {
            if candidates.contains(&value)
                && let Some((op, args)) = recognizer.better_form(value)
            {
                (recognizer.function[value].op, recognizer.function[value].args) =
                    (Op::Math(op), args);
            }
            recognizer.function[id].insts.push(value);
        }
    }
}

impl Recognizer<'_> {
    fn ty(&self, value: Value) -> Numeric {
        self.function[value].ty.numeric().expect("a number")
    }

    /// The operands of `value`, if it is `op` with the flags of what is being rewritten.
    fn operands<const N: usize>(&self, value: Value, op: Math) -> Option<[Value; N]> {
        let inst = &self.function[value];
        (inst.op == Op::Math(op) && inst.flags == self.like.flags)
            .then(|| inst.args[..].try_into().ok())?
    }

    fn add(&mut self, op: Op, ty: Numeric, args: &[Value]) -> Value {
        let fresh = || self.function.append(self.block, sibling(&self.like, op, ty, args));
        *self.known.entry((op, ty, args.into())).or_insert_with(fresh)
    }

    fn better_form(&mut self, value: Value) -> Option<(Math, Args)> {
        self.like = self.function[value].clone();
        match self.operands(value, Math::Add) {
            Some(addends) if self.ty(value).is_scalar() => self.dot(value, addends),
            Some(addends) => self.matrix_product(value, addends),
            None => {
                self.normalized(value).map(|vector| (Math::Normalize, [vector].as_slice().into()))
            }
        }
    }

    fn dot(&mut self, sum: Value, addends: [Value; 2]) -> Option<(Math, Args)> {
        let lanes = |addend| {
            self.dots.get(&addend).copied().or_else(|| {
                lane_of(self.function, addend).map(|(product, lane)| (product, 1 << lane))
            })
        };
        let ((product, first), (other, second)) = (lanes(addends[0])?, lanes(addends[1])?);
        let factors: [Value; 2] = self.operands(product, Math::Mul)?;
        if product != other
            || first & second != 0
            || factors.iter().any(|&factor| self.ty(factor).is_scalar())
        {
            return None;
        }
        let lanes = first | second;
        self.dots.insert(sum, (product, lanes));
        let ty = Numeric::vector(self.ty(sum).scalar, lanes.count_ones() as usize);
        let picked = Op::Swizzle(Swizzle::new((0..4).filter(|lane| lanes >> lane & 1 != 0)));
        let narrow =
            |factor| if self.ty(factor) == ty { factor } else { self.add(picked, ty, &[factor]) };
        Some((Math::Dot, factors.into_iter().map(narrow).collect()))
    }

    fn terms(&self, addend: Value) -> Option<Terms> {
        if let Some(terms) = self.combinations.get(&addend) {
            return Some(terms.clone());
        }
        let mut factors: [Value; 2] = self.operands(addend, Math::Mul)?;
        factors.sort_by_key(|&factor| self.ty(factor).is_scalar());
        (self.ty(factors[0]).is_vector() && self.ty(factors[1]).is_scalar())
            .then(|| [factors].as_slice().into())
    }

    fn matrix_product(&mut self, sum: Value, addends: [Value; 2]) -> Option<(Math, Args)> {
        let mut terms = self.terms(addends[0])?;
        terms.extend(self.terms(addends[1])?);
        if terms.len() > 4 {
            return None;
        }
        self.combinations.insert(sum, terms.clone());
        // Two terms are more likely a blend than a matrix.
        if terms.len() < 3 {
            return None;
        }
        // The order of the addends need not be that of the source, but the scales' lanes tell it.
        terms.sort_by_key(|&[_, scale]| lane_of(self.function, scale).map_or(4, |(_, lane)| lane));
        let [columns, scales]: [Args; 2] =
            [0, 1].map(|side| terms.iter().map(|term| term[side]).collect());
        let scales =
            self.add(Op::Construct, Numeric::vector(self.ty(sum).scalar, terms.len()), &scales);
        Some((Math::MatMul, [self.matrix(&columns), scales].as_slice().into()))
    }

    /// The matrix with these columns. Products of one matrix with each are one product.
    fn matrix(&mut self, columns: &[Value]) -> Value {
        let ty = Numeric { columns: columns.len() as u8, ..self.ty(columns[0]) };
        let products: Option<SmallVec<[[Value; 2]; 4]>> =
            columns.iter().map(|&column| self.operands(column, Math::MatMul)).collect();
        match products.filter(|all| {
            all.iter().all(|product| product[0] == all[0][0] && self.ty(product[0]).is_matrix())
        }) {
            Some(products) => {
                let right: Args = products.iter().map(|product| product[1]).collect();
                let right = self.add(
                    Op::Construct,
                    Numeric { columns: ty.columns, ..self.ty(right[0]) },
                    &right,
                );
                self.add(Op::Math(Math::MatMul), ty, &[products[0][0], right])
            }
            None => self.add(Op::Construct, ty, columns),
        }
    }

    /// `v`, if `value` is `v / length(v)` in one of its spellings.
    fn normalized(&self, value: Value) -> Option<Value> {
        let is_one = |one: Value| {
            self.module
                .constant(self.function[one].op)
                .is_some_and(|one| one.ty.scalar.decode(one.lanes[0]) == 1.0)
        };
        let root = |length| self.operands(length, Math::Sqrt);
        let (vector, [square]) = match self.operands(value, Math::Div) {
            Some([vector, length]) => (vector, root(length)?),
            None => {
                let [vector, scale] = *self.terms(value)?.first()?;
                let reciprocal = self.operands(scale, Math::Div).filter(|&[one, _]| is_one(one));
                (vector, self.operands(scale, Math::Rsqrt).or_else(|| root(reciprocal?[1]))?)
            }
        };
        (self.operands(square, Math::Dot)? == [vector; 2] && self.ty(vector) == self.ty(value))
            .then_some(vector)
    }
}
