//! The pure operations on numbers, vectors and matrices: their names and typing.
//! Their values are defined in [`super::value`].

use super::{Kind, Numeric, Scalar};

/// The lane types that an operation accepts.
#[derive(Clone, Copy)]
enum Domain {
    Float,
    Integer,
    Number,
    Logic,
    Bool,
    Any,
}

impl Domain {
    fn admits(self, scalar: Scalar) -> bool {
        match self {
            Self::Float => scalar.is_float(),
            Self::Integer => scalar.is_integer(),
            Self::Number => scalar.kind != Kind::Bool,
            Self::Logic => !scalar.is_float(),
            Self::Bool => scalar.kind == Kind::Bool,
            Self::Any => true,
        }
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal $domain:ident,)*) => {
        /// A pure operation. Its operands' type decides between float, signed and unsigned forms.
        ///
        /// Those up to [`Math::Convert`] work lane by lane, and repeat a scalar operand for each lane.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Math {
            $(#[doc = concat!("`", $name, "`")] $(#[$doc])* $variant,)*
        }

        impl Math {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name in rule files and in the IR's text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self { $(Self::$variant => $arity,)* }
            }

            fn domain(self) -> Domain {
                match self { $(Self::$variant => Domain::$domain,)* }
            }
        }
    };
}

operations! {
    Add "add" 2 Number,
    Sub "sub" 2 Number,
    Mul "mul" 2 Number,
    Neg "neg" 1 Number,
    Div "div" 2 Number,
    Rcp "rcp" 1 Float,
    /// has the sign of the dividend.
    Rem "rem" 2 Number,
    /// has the sign of the divisor.
    Mod "mod" 2 Number,
    Abs "abs" 1 Number,
    Sign "sign" 1 Number,
    Min "min" 2 Number,
    Max "max" 2 Number,
    Clamp "clamp" 3 Number,
    /// is `min` where the driver too must prefer a number to a NaN.
    NMin "nmin" 2 Float,
    NMax "nmax" 2 Float,
    NClamp "nclamp" 3 Float,
    /// rounds the product, then the sum.
    Mad "mad" 3 Number,
    /// rounds once.
    Fma "fma" 3 Float,
    Mix "mix" 3 Float,
    Step "step" 2 Float,
    SmoothStep "smoothstep" 3 Float,
    Floor "floor" 1 Float,
    Ceil "ceil" 1 Float,
    Round "round" 1 Float,
    RoundEven "round-even" 1 Float,
    Trunc "trunc" 1 Float,
    Fract "fract" 1 Float,
    Sqrt "sqrt" 1 Float,
    Rsqrt "rsqrt" 1 Float,
    Pow "pow" 2 Float,
    Exp "exp" 1 Float,
    Exp2 "exp2" 1 Float,
    Log "log" 1 Float,
    Log2 "log2" 1 Float,
    Sin "sin" 1 Float,
    Cos "cos" 1 Float,
    Tan "tan" 1 Float,
    Asin "asin" 1 Float,
    Acos "acos" 1 Float,
    Atan "atan" 1 Float,
    Atan2 "atan2" 2 Float,
    Sinh "sinh" 1 Float,
    Cosh "cosh" 1 Float,
    Tanh "tanh" 1 Float,
    Asinh "asinh" 1 Float,
    Acosh "acosh" 1 Float,
    Atanh "atanh" 1 Float,
    Radians "radians" 1 Float,
    Degrees "degrees" 1 Float,
    Ldexp "ldexp" 2 Float,
    /// rounds to a value that `f16` can hold.
    Quantize "quantize" 1 Float,
    Lt "lt" 2 Number,
    Le "le" 2 Number,
    Eq "eq" 2 Any,
    /// is true of a NaN.
    Ne "ne" 2 Any,
    /// is false of a NaN.
    OrderedNe "ordered-ne" 2 Float,
    IsNan "is-nan" 1 Float,
    IsInf "is-inf" 1 Float,
    Not "not" 1 Logic,
    And "and" 2 Logic,
    Or "or" 2 Logic,
    Xor "xor" 2 Logic,
    Shl "shl" 2 Integer,
    Shr "shr" 2 Integer,
    BitCount "bit-count" 1 Integer,
    BitReverse "bit-reverse" 1 Integer,
    FindLsb "find-lsb" 1 Integer,
    FindMsb "find-msb" 1 Integer,
    /// takes a base, an offset and a count.
    BitExtract "bit-extract" 3 Integer,
    /// takes a base, the bits to insert, an offset and a count.
    BitInsert "bit-insert" 4 Integer,
    Select "select" 3 Any,
    /// turns a boolean into the mask 0 or -1.
    Set "set" 1 Bool,
    Convert "convert" 1 Number,
    Bitcast "bitcast" 1 Number,
    Dot "dot" 2 Float,
    Cross "cross" 2 Float,
    Length "length" 1 Float,
    Distance "distance" 2 Float,
    Normalize "normalize" 1 Float,
    Reflect "reflect" 2 Float,
    Refract "refract" 3 Float,
    FaceForward "face-forward" 3 Float,
    /// is the point where a direction meets the unit cube: all that a cube lookup sees of it.
    CubeDirection "cube-direction" 1 Float,
    /// takes a vector on its left as a row.
    MatMul "matmul" 2 Float,
    Outer "outer" 2 Float,
    Transpose "transpose" 1 Float,
    Inverse "inverse" 1 Float,
    /// is the inverse times the determinant.
    Adjugate "adjugate" 1 Float,
    Determinant "determinant" 1 Float,
    Any "any" 1 Bool,
    All "all" 1 Bool,
    /// takes a vector and an index.
    GetLane "get-lane" 2 Any,
    /// takes a vector, a scalar and an index.
    SetLane "set-lane" 3 Any,
    PackHalf "pack-half" 1 Float,
    PackUnorm "pack-unorm" 1 Float,
    PackSnorm "pack-snorm" 1 Float,
    UnpackHalf "unpack-half" 1 Integer,
    UnpackUnorm "unpack-unorm" 1 Integer,
    UnpackSnorm "unpack-snorm" 1 Integer,
}

impl Math {
    /// The operation with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// Whether each lane of the result depends only on the same lane of the operands.
    pub fn is_lanewise(self) -> bool {
        self <= Self::Convert
    }

    /// Whether the first two operands may be swapped without changing a bit.
    pub fn is_commutative(self) -> bool {
        use Math::*;
        matches!(self, Add | Mul | Min | Max | NMin | NMax | Mad | Fma | Eq | Ne | OrderedNe)
            || matches!(self, And | Or | Xor | Dot | Distance)
    }

    /// Whether the float result is the same on every chip, so that folding it keeps every bit.
    pub fn is_exactly_defined(self) -> bool {
        use Math::*;
        !matches!(self, Div | Rcp | Rem | Mod | Fma | Mix | SmoothStep | Round | Quantize)
            && !(Sqrt..=Degrees).contains(&self)
            && !(Dot..=Outer).contains(&self)
            && !matches!(self, Inverse | Adjugate | Determinant)
            && !(PackHalf..=UnpackSnorm).contains(&self)
    }

    /// Whether a NaN operand may give an ordinary result.
    pub fn drops_nan(self) -> bool {
        use Math::*;
        (Sign..=NClamp).contains(&self)
            || matches!(self, Lt | Le | Step | SmoothStep | Refract | FaceForward)
    }

    /// The operand whose lane type selects the form of the operation.
    pub fn ruling_operand(self) -> usize {
        usize::from(self == Self::Select)
    }

    /// The type of the result, or `None` if the operands do not fit.
    /// Conversions, masks, bit casts and unpacking take from `wanted` what their operand leaves open.
    pub fn result(self, operands: &[Numeric], wanted: Numeric) -> Option<Numeric> {
        use Math::*;
        let first = *operands.get(self.ruling_operand())?;
        if operands.len() != self.arity() || !self.domain().admits(first.scalar) {
            return None;
        }
        if self.is_lanewise() {
            return self.lanewise_result(operands, first.scalar, wanted.scalar);
        }
        let lane = Numeric::from(first.scalar);
        let last = operands[operands.len() - 1];
        let alike = operands.iter().all(|&ty| ty == first) && !first.is_matrix();
        let square = first.is_matrix() && first.rows == first.columns;
        let indexed = first.is_vector() && last.is_scalar() && last.scalar.is_integer();
        let packs = |ty: Numeric| {
            ty.scalar == Scalar::F32
                && (ty.lanes() == 2 || ty.rows == 4 && !matches!(self, PackHalf | UnpackHalf))
                && ty.is_vector()
        };
        let width = |ty: Numeric| ty.lanes() * usize::from(ty.scalar.bits);
        let (fits, result) = match self {
            Bitcast => {
                let same_width = first.scalar.bits == wanted.scalar.bits;
                let result = if same_width { first.of(wanted.scalar) } else { wanted };
                let flat = !first.is_matrix() && !result.is_matrix();
                (flat && wanted.scalar.kind != Kind::Bool && width(first) == width(result), result)
            }
            Dot | Length | Distance => (alike, lane),
            Cross | CubeDirection => (alike && first.rows == 3, first),
            Normalize | Reflect | FaceForward => (alike, first),
            Refract => (!first.is_matrix() && operands[1] == first && last == lane, first),
            MatMul => return matrix_product(first, last),
            Outer => (
                first.is_vector() && last.is_vector() && first.scalar == last.scalar,
                Numeric { columns: last.rows, ..first },
            ),
            Transpose => {
                (first.is_matrix(), Numeric { rows: first.columns, columns: first.rows, ..first })
            }
            Inverse | Adjugate => (square, first),
            Determinant => (square, lane),
            Any | All => (first.is_vector(), lane),
            GetLane => (indexed, lane),
            SetLane => (indexed && operands[1] == lane, first),
            PackHalf | PackUnorm | PackSnorm => (packs(first), Scalar::U32.into()),
            _ => (first == Scalar::U32.into() && packs(wanted), wanted),
        };
        fits.then_some(result)
    }

    fn lanewise_result(
        self,
        operands: &[Numeric],
        ruling: Scalar,
        wanted: Scalar,
    ) -> Option<Numeric> {
        use Math::*;
        let shape = operands.iter().copied().find(|ty| !ty.is_scalar()).unwrap_or(operands[0]);
        let fits = operands.iter().enumerate().all(|(index, &ty)| {
            let lane_fits = match (self, index) {
                (Select, 0) => ty.scalar == Scalar::BOOL,
                (Shl | Shr | Ldexp, 1) => ty.scalar.is_integer(),
                (BitExtract, 1..) | (BitInsert, 2..) => ty.scalar.is_integer() && ty.is_scalar(),
                _ => ty.scalar == ruling,
            };
            lane_fits && (ty.is_scalar() || ty.of(shape.scalar) == shape)
        });
        let allowed = match self {
            Set => wanted.is_integer(),
            Convert => wanted.kind != Kind::Bool,
            Abs | Sign => ruling.kind != Kind::Uint,
            _ => true,
        };
        let on_matrices = matches!(self, Add | Sub | Mul | Neg | Mad);
        let scalar = match self {
            Lt | Le | Eq | Ne | OrderedNe | IsNan | IsInf => Scalar::BOOL,
            Set | Convert => wanted,
            _ => ruling,
        };
        (fits && allowed && (on_matrices || !shape.is_matrix())).then_some(shape.of(scalar))
    }
}

fn matrix_product(left: Numeric, right: Numeric) -> Option<Numeric> {
    let (inner, result) = if left.is_matrix() {
        (left.columns, Numeric { columns: right.columns, ..left })
    } else if right.is_matrix() {
        (left.rows, Numeric { rows: right.columns, ..left })
    } else {
        return None;
    };
    (left.scalar == right.scalar && inner == right.rows).then_some(result)
}
