//! Finds the vector and matrix arithmetic in code that a compiler or a person wrote out lane by lane.
//!
//! rust-gpu, for one, multiplies matrices in scalars. No rule can reorder such a chain in a few
//! steps, so the search starts from this pass's result. Sums of products change their order, which
//! the float contract allows outside strict regions.

mod lift;
mod products;

use super::{remove_dead, strict_values};
use crate::ir::cfg::Cfg;
use crate::ir::{Flags, Function, Inst, Math, Module, Numeric, Op, Value};

/// `function` with its scalar arithmetic packed, if any packs. Only instructions whose
/// [`Flags::POSITION`] is as in `flags`, and that have no other flag, take part.
pub fn repack(
    module: &mut Module,
    function: &Function,
    cfg: &Cfg,
    flags: Flags,
) -> Option<Function> {
    let is_candidate = |&value: &Value| {
        let inst = &function[value];
        let mixes_types = matches!(inst.op, Op::Math(Math::Select | Math::Ldexp | Math::Convert));
        matches!(inst.op, Op::Math(op) if op.is_lanewise() && !mixes_types)
            && inst.flags == flags
            && inst
                .ty
                .numeric()
                .is_some_and(|ty| ty.is_scalar() && ty.scalar.is_float() && ty.scalar.bits > 16)
    };
    let mut scalars: Vec<Value> =
        cfg.reachable().flat_map(|id| &function[id].insts).copied().filter(is_candidate).collect();
    if scalars.len() < 2 {
        return None;
    }
    let strict = strict_values(module, function, cfg);
    scalars.retain(|value| !strict[value.index()]);
    let mut packed = function.clone();
    let vectors = lift::lift(module, &mut packed, cfg, &scalars);
    if vectors.is_empty() {
        return None;
    }
    products::recognize(module, &mut packed, cfg, scalars.into_iter().chain(vectors).collect());
    remove_dead(module, &mut packed);
    Some(packed)
}

/// The vector that a scalar is a lane of, and the lane.
fn lane_of(function: &Function, scalar: Value) -> Option<(Value, usize)> {
    let Inst { op: Op::Swizzle(swizzle), args, ty, .. } = &function[scalar] else { return None };
    let picks_one = ty.numeric()?.is_scalar() && function[args[0]].ty.numeric()?.is_vector();
    picks_one.then(|| (args[0], swizzle.source(0)))
}

/// A new instruction with the flags and location of `like`.
fn sibling(like: &Inst, op: Op, ty: Numeric, args: &[Value]) -> Inst {
    Inst { flags: like.flags, ..Inst::new(op, ty, args).located(like.meta.location) }
}
