//! Every operation in terms of primitives on single lanes.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Kind, Math, Numeric, Scalar};

/// Something that can stand for the value of a lane.
pub trait Algebra {
    /// The stand-in.
    type Lane: Copy;

    /// A constant.
    fn constant(&mut self, ty: Scalar, bits: u64) -> Self::Lane;

    /// A [`primitive`](super::primitive) operation.
    fn apply(
        &mut self,
        op: Math,
        result: Scalar,
        operand: Scalar,
        args: &[Self::Lane],
    ) -> Self::Lane;
}

/// The lanes of a numeric value.
pub type Lanes<L> = SmallVec<[L; 16]>;

/// An operand of [`expand`].
#[derive(Clone, Copy)]
pub struct Operand<'a, L> {
    /// Its type.
    pub ty: Numeric,
    /// Its lanes.
    pub lanes: &'a [L],
}

/// The lanes of `op`'s result, of type `ty`. The operands must fit, as [`Math::result`] decides.
pub fn expand<A: Algebra>(
    algebra: &mut A,
    op: Math,
    ty: Numeric,
    operands: &[Operand<A::Lane>],
) -> Lanes<A::Lane> {
    let mut expander = Expander { algebra, ty: operands[op.ruling_operand()].ty.scalar };
    if !op.is_lanewise() {
        return expander.across_lanes(op, ty, operands);
    }
    let mut lanes = Lanes::new();
    let mut args = [operands[0].lanes[0]; 4];
    for lane in 0..ty.lanes() {
        for (arg, operand) in args.iter_mut().zip(operands) {
            *arg = operand.lanes[lane.min(operand.lanes.len() - 1)];
        }
        if op == Math::Ldexp {
            args[1] = expander.exponent(operands[1].ty.scalar, args[1]);
        }
        lanes.push(expander.lane(op, ty.scalar, &args[..operands.len()]));
    }
    lanes
}

struct Expander<'a, A> {
    algebra: &'a mut A,
    /// The lane type of the ruling operand.
    ty: Scalar,
}

impl<L: Copy, A: Algebra<Lane = L>> Expander<'_, A> {
    fn op<const N: usize>(&mut self, op: Math, args: [L; N]) -> L {
        self.algebra.apply(op, self.ty, self.ty, &args)
    }

    fn number(&mut self, value: f64) -> L {
        self.algebra.constant(self.ty, self.ty.encode(value))
    }

    fn scaled(&mut self, a: L, factor: f64) -> L {
        let factor = self.number(factor);
        self.op(Math::Mul, [a, factor])
    }

    fn sub(&mut self, a: L, b: L) -> L {
        let negated = self.op(Math::Neg, [b]);
        self.op(Math::Add, [a, negated])
    }

    fn mad(&mut self, a: L, b: L, c: L) -> L {
        let product = self.op(Math::Mul, [a, b]);
        self.op(Math::Add, [product, c])
    }

    fn minus_product(&mut self, c: L, a: L, b: L) -> L {
        let product = self.op(Math::Mul, [a, b]);
        self.sub(c, product)
    }

    /// `a < b ? then : otherwise`
    fn if_less(&mut self, a: L, b: L, then: L, otherwise: L) -> L {
        let less = self.algebra.apply(Math::Lt, Scalar::BOOL, self.ty, &[a, b]);
        self.op(Math::Select, [less, then, otherwise])
    }

    fn convert(&mut self, to: Scalar, from: Scalar, a: L) -> L {
        if to == from { a } else { self.algebra.apply(Math::Convert, to, from, &[a]) }
    }

    fn cast(&mut self, to: Scalar, from: Scalar, a: L) -> L {
        if to == from { a } else { self.algebra.apply(Math::Bitcast, to, from, &[a]) }
    }

    fn exponent(&mut self, from: Scalar, a: L) -> L {
        let signed = Scalar::new(Kind::Int, from.bits);
        let a = self.cast(signed, from, a);
        self.convert(Scalar::I32, signed, a)
    }

    #[inline]
    fn lane(&mut self, op: Math, result: Scalar, args: &[L]) -> L {
        use Math::*;
        match op {
            Sub => self.sub(args[0], args[1]),
            Mad => self.mad(args[0], args[1], args[2]),
            Rem | Mod if self.ty.is_float() => {
                let quotient = self.op(Div, [args[0], args[1]]);
                let whole = self.op(if op == Rem { Trunc } else { Floor }, [quotient]);
                self.minus_product(args[0], args[1], whole)
            }
            Mix => {
                let one = self.number(1.0);
                let rest = self.sub(one, args[2]);
                let second = self.op(Mul, [args[1], args[2]]);
                self.mad(args[0], rest, second)
            }
            Step => {
                let (zero, one) = (self.number(0.0), self.number(1.0));
                self.if_less(args[1], args[0], zero, one)
            }
            SmoothStep => {
                let (offset, width) = (self.sub(args[2], args[0]), self.sub(args[1], args[0]));
                let ratio = self.op(Div, [offset, width]);
                let [zero, one, two, three] = [0.0, 1.0, 2.0, 3.0].map(|n| self.number(n));
                let t = self.op(Clamp, [ratio, zero, one]);
                let (square, slope) = (self.op(Mul, [t, t]), self.minus_product(three, two, t));
                self.op(Mul, [square, slope])
            }
            Radians => self.scaled(args[0], 1f64.to_radians()),
            Degrees => self.scaled(args[0], 1f64.to_degrees()),
            _ => self.algebra.apply(op, result, self.ty, args),
        }
    }

    /// Sums from the last term, as drivers do, so that a constant `w` starts the chain.
    fn sum_of_products(&mut self, terms: usize, term: impl Fn(usize) -> (L, L)) -> L {
        let (a, b) = term(terms - 1);
        let last = self.op(Math::Mul, [a, b]);
        (0..terms - 1).rev().map(term).fold(last, |sum, (a, b)| self.mad(a, b, sum))
    }

    fn dot(&mut self, a: &[L], b: &[L]) -> L {
        self.sum_of_products(a.len(), |index| (a[index], b[index]))
    }

    fn length(&mut self, a: &[L]) -> L {
        if let [only] = *a {
            return self.op(Math::Abs, [only]);
        }
        let square = self.dot(a, a);
        self.op(Math::Sqrt, [square])
    }

    fn across_lanes(&mut self, op: Math, ty: Numeric, operands: &[Operand<L>]) -> Lanes<L> {
        use Math::*;
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let (a, z) = (first.lanes, last.lanes);
        let (rows, lanes) = (usize::from(ty.rows), 0..ty.lanes());
        match op {
            Dot => smallvec![self.dot(a, z)],
            Length => smallvec![self.length(a)],
            Distance => {
                let difference: Lanes<L> = a.iter().zip(z).map(|(&a, &z)| self.sub(a, z)).collect();
                smallvec![self.length(&difference)]
            }
            Normalize => {
                let square = self.dot(a, a);
                let scale = self.op(Rsqrt, [square]);
                a.iter().map(|&a| self.op(Mul, [a, scale])).collect()
            }
            Cross => lanes
                .map(|lane| {
                    let (next, after) = ((lane + 1) % 3, (lane + 2) % 3);
                    let forward = self.op(Mul, [a[next], z[after]]);
                    self.minus_product(forward, a[after], z[next])
                })
                .collect(),
            Reflect => {
                let along = self.dot(a, z);
                let twice = self.scaled(along, 2.0);
                lanes.map(|lane| self.minus_product(a[lane], z[lane], twice)).collect()
            }
            Refract => self.refract(a, operands[1].lanes, z[0]),
            FaceForward => {
                let (facing, zero) = (self.dot(operands[1].lanes, z), self.number(0.0));
                let flip = |&lane| {
                    let negated = self.op(Neg, [lane]);
                    self.if_less(facing, zero, lane, negated)
                };
                a.iter().map(flip).collect()
            }
            CubeDirection => {
                let [x, y, z] = [0, 1, 2].map(|lane| self.op(Abs, [a[lane]]));
                let major = self.op(Max, [x, y]);
                let major = self.op(Max, [major, z]);
                a.iter().map(|&lane| self.op(Div, [lane, major])).collect()
            }
            MatMul => {
                let inner = usize::from(last.ty.rows);
                let height = a.len() / inner;
                let entry = |lane: usize| {
                    let (row, column) = (lane % height, lane / height);
                    self.sum_of_products(inner, |k| (a[k * height + row], z[column * inner + k]))
                };
                lanes.map(entry).collect()
            }
            Outer => lanes.map(|lane| self.op(Mul, [a[lane % rows], z[lane / rows]])).collect(),
            Transpose => {
                lanes.map(|lane| a[lane % rows * usize::from(ty.columns) + lane / rows]).collect()
            }
            Determinant => {
                let all = (1 << first.ty.rows) - 1;
                smallvec![self.minor(first, all, all)]
            }
            Adjugate => self.adjugate(first),
            Inverse => {
                let adjugate = self.adjugate(first);
                let determinant = self.sum_of_products(rows, |k| (adjugate[k * rows], a[k]));
                let scale = self.op(Rcp, [determinant]);
                adjugate.into_iter().map(|lane| self.op(Mul, [lane, scale])).collect()
            }
            Any | All => {
                let join = if op == Any { Or } else { And };
                smallvec![a[1..].iter().fold(a[0], |so_far, &lane| self.op(join, [so_far, lane]))]
            }
            GetLane => {
                let pick = |so_far, lane: usize| self.if_index(last, lane, a[lane], so_far);
                smallvec![(1..a.len()).fold(a[0], pick)]
            }
            SetLane => {
                lanes.map(|lane| self.if_index(last, lane, operands[1].lanes[0], a[lane])).collect()
            }
            Bitcast => self.regroup(ty.scalar, self.ty, a),
            PackHalf | PackUnorm | PackSnorm => self.pack(op, a),
            UnpackHalf | UnpackUnorm | UnpackSnorm => self.unpack(op, ty, a),
            _ => unreachable!("{} works lane by lane", op.name()),
        }
    }

    fn if_index(&mut self, index: Operand<L>, lane: usize, then: L, otherwise: L) -> L {
        let lane = self.algebra.constant(index.ty.scalar, lane as u64);
        let hit =
            self.algebra.apply(Math::Eq, Scalar::BOOL, index.ty.scalar, &[index.lanes[0], lane]);
        self.op(Math::Select, [hit, then, otherwise])
    }

    fn refract(&mut self, incident: &[L], normal: &[L], eta: L) -> Lanes<L> {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let cosine = self.dot(normal, incident);
        let sine_squared = self.minus_product(one, cosine, cosine);
        let bent = self.op(Math::Mul, [eta, sine_squared]);
        let k = self.minus_product(one, eta, bent);
        let root = self.op(Math::Sqrt, [k]);
        let along = self.mad(eta, cosine, root);
        let lane = |(&incident, &normal)| {
            let scaled = self.op(Math::Mul, [eta, incident]);
            let refracted = self.minus_product(scaled, along, normal);
            self.if_less(k, zero, zero, refracted)
        };
        incident.iter().zip(normal).map(lane).collect()
    }

    /// The determinant of the rows and columns whose bits are set, by the first of those columns.
    fn minor(&mut self, matrix: Operand<L>, rows: u32, columns: u32) -> L {
        let (size, column) = (usize::from(matrix.ty.rows), columns.trailing_zeros() as usize);
        let mut sum = None;
        for (index, row) in (0..size).filter(|row| rows >> row & 1 != 0).enumerate() {
            let entry = matrix.lanes[column * size + row];
            if rows == 1 << row {
                return entry;
            }
            let rest = self.minor(matrix, rows & !(1 << row), columns & (columns - 1));
            sum = Some(match sum {
                None => self.op(Math::Mul, [entry, rest]),
                Some(sum) if index % 2 == 1 => self.minus_product(sum, entry, rest),
                Some(sum) => self.mad(entry, rest, sum),
            });
        }
        sum.expect("a minor has a row")
    }

    fn adjugate(&mut self, matrix: Operand<L>) -> Lanes<L> {
        let size = usize::from(matrix.ty.rows);
        let all = (1 << size) - 1;
        let cofactor = |lane: usize| {
            let (row, column) = (lane % size, lane / size);
            let minor = self.minor(matrix, all & !(1 << column), all & !(1 << row));
            if (row + column) % 2 == 1 { self.op(Math::Neg, [minor]) } else { minor }
        };
        (0..size * size).map(cofactor).collect()
    }

    /// The same bits in lanes of another type, the first lane lowest.
    fn regroup(&mut self, to: Scalar, from: Scalar, lanes: &[L]) -> Lanes<L> {
        let (source, target) =
            (Scalar::new(Kind::Uint, from.bits), Scalar::new(Kind::Uint, to.bits));
        if from.bits == to.bits {
            return lanes.iter().map(|&lane| self.cast(to, from, lane)).collect();
        }
        let mut result = Lanes::new();
        for (index, &lane) in lanes.iter().enumerate() {
            let lane = self.cast(source, from, lane);
            for start in (0..from.bits).step_by(to.bits.into()) {
                let piece = self.shifted(Math::Shr, source, lane, start.into());
                let piece = self.convert(target, source, piece);
                let offset = index * usize::from(from.bits) % usize::from(to.bits);
                let piece = self.shifted(Math::Shl, target, piece, offset);
                match result.last_mut() {
                    Some(low) if offset > 0 => {
                        *low = self.algebra.apply(Math::Or, target, target, &[*low, piece]);
                    }
                    _ => result.push(piece),
                }
            }
        }
        result.into_iter().map(|lane| self.cast(to, target, lane)).collect()
    }

    fn shifted(&mut self, op: Math, ty: Scalar, lane: L, count: usize) -> L {
        if count == 0 {
            return lane;
        }
        let count = self.algebra.constant(Scalar::U32, count as u64);
        self.algebra.apply(op, ty, ty, &[lane, count])
    }

    fn pack(&mut self, op: Math, lanes: &[L]) -> Lanes<L> {
        let (field, least) = packed_field(op, lanes.len());
        let narrow = |&(mut lane): &L| {
            if !field.is_float() {
                let (least, one) = (self.number(least), self.number(1.0));
                let clamped = self.op(Math::Clamp, [lane, least, one]);
                let scaled = self.scaled(clamped, field.limits().1 as f64);
                lane = self.op(Math::RoundEven, [scaled]);
            }
            self.convert(field, Scalar::F32, lane)
        };
        let fields: Lanes<L> = lanes.iter().map(narrow).collect();
        self.regroup(Scalar::U32, field, &fields)
    }

    fn unpack(&mut self, op: Math, ty: Numeric, word: &[L]) -> Lanes<L> {
        let (field, least) = packed_field(op, ty.lanes());
        let fields = self.regroup(field, Scalar::U32, word);
        self.ty = Scalar::F32;
        let widen = |lane| {
            let wide = self.convert(Scalar::F32, field, lane);
            if field.is_float() {
                return wide;
            }
            let (greatest, floor) = (self.number(field.limits().1 as f64), self.number(least));
            let ratio = self.op(Math::Div, [wide, greatest]);
            if least < 0.0 { self.op(Math::Max, [ratio, floor]) } else { ratio }
        };
        fields.into_iter().map(widen).collect()
    }
}

/// The type of each of a packed word's fields, and the least value that one stands for.
fn packed_field(op: Math, fields: usize) -> (Scalar, f64) {
    let bits = (32 / fields) as u8;
    match op {
        Math::PackUnorm | Math::UnpackUnorm => (Scalar::new(Kind::Uint, bits), 0.0),
        Math::PackSnorm | Math::UnpackSnorm => (Scalar::new(Kind::Int, bits), -1.0),
        _ => (Scalar::F16, 0.0),
    }
}
