//! Checks the typing and dominance that every pass and the interpreter rely on.

use smallvec::SmallVec;

use super::cfg::Cfg;
use super::{BlockId, ExitKind, Function, Inst, Module, Op, Scalar, Type, TypeDef, Value, graph};

/// What is wrong with a function, if anything.
pub fn validate(module: &Module, function: &Function) -> Result<(), String> {
    let cfg = Cfg::new(function);
    let mut homes: Vec<Option<BlockId>> = vec![None; function.insts.len()];
    for id in cfg.reachable() {
        let block = &function[id];
        let visible = |homes: &[Option<BlockId>], value: Value| {
            function[value].op.is_floating()
                || homes[value.index()].is_some_and(|home| cfg.dominates(home, id))
        };
        block.params.iter().for_each(|param| homes[param.index()] = Some(id));
        for &value in &block.insts {
            if !function[value].args.iter().all(|&arg| visible(&homes, arg)) {
                return Err(format!(
                    "{:?} uses a value that is not defined on every path to it",
                    function[value].op
                ));
            }
            if !is_well_typed(module, function, &function[value]) {
                return Err(format!(
                    "the operands of {:?} have the wrong types",
                    function[value].op
                ));
            }
            homes[value.index()] = Some(id);
        }
        if !block.exit.uses().all(|value| visible(&homes, value)) {
            return Err(
                "a branch or phi uses a value that is not defined on every path to it".into()
            );
        }
        check_exit(function, &cfg, id)?;
    }
    Ok(())
}

/// How many functions the longest chain of calls has, or `None` if a function calls itself.
pub(crate) fn call_depth(module: &Module) -> Option<usize> {
    let callees = module.call_graph();
    let mut depths: Vec<Option<usize>> = vec![None; callees.len()];
    for function in
        graph::postorder(callees.len(), 0..callees.len() as u32, |f| &callees[f as usize])
    {
        let deepest = (callees[function as usize].iter())
            .try_fold(0, |deepest, &callee| Some(depths[callee as usize]?.max(deepest)))?;
        depths[function as usize] = Some(deepest + 1);
    }
    Some(depths.into_iter().flatten().max().unwrap_or(0))
}

fn types_of<'a>(function: &'a Function, values: &'a [Value]) -> impl Iterator<Item = Type> + 'a {
    values.iter().map(|&value| function[value].ty)
}

fn check_exit(function: &Function, cfg: &Cfg, id: BlockId) -> Result<(), String> {
    let exit = &function[id].exit;
    let operand = exit.operand.map_or(Type::Void, |value| function[value].ty);
    let fits = match &exit.kind {
        ExitKind::Jump => exit.edges.len() == 1,
        ExitKind::Branch => exit.edges.len() == 2 && operand == Scalar::BOOL.into(),
        ExitKind::Switch(cases) => {
            exit.edges.len() == cases.len() + 1
                && operand.numeric().is_some_and(|ty| ty.is_scalar() && ty.scalar.is_integer())
        }
        ExitKind::Return => operand == function.result,
        ExitKind::Halt | ExitKind::Unreachable => true,
    };
    if !fits {
        return Err(format!("{:?} has the wrong operands", exit.kind));
    }
    for edge in &exit.edges {
        let target = &function[edge.to];
        if !types_of(function, &edge.args).eq(types_of(function, &target.params)) {
            return Err("a phi's operands have the wrong types".into());
        }
        let is_loop = target.structure.as_ref().is_some_and(|s| s.continuing.is_some());
        let goes_back = cfg.rank(edge.to) <= cfg.rank(id);
        if edge.to == Function::ENTRY || goes_back && !(is_loop && cfg.dominates(edge.to, id)) {
            return Err("the control flow is not structured".into());
        }
    }
    Ok(())
}

/// Whether an instruction's operands and result have types that fit its operation.
pub(crate) fn is_well_typed(module: &Module, function: &Function, inst: &Inst) -> bool {
    let types = &module.types;
    let args: SmallVec<[Type; 4]> = types_of(function, &inst.args).collect();
    let numbers: Option<SmallVec<[_; 4]>> = args.iter().map(|ty| ty.numeric()).collect();
    let part = |ty, index| types.part(ty, index).map(|(part, _)| part);
    let pointee = |ty| types.pointer(ty).map(|(_, pointee)| pointee);
    match (inst.op, &args[..], inst.ty.numeric().zip(numbers)) {
        (Op::Math(op), _, Some((ty, args))) => op.result(&args, ty) == Some(ty),
        (Op::Swizzle(swizzle), [_], Some((ty, args))) => {
            ty.scalar == args[0].scalar
                && (0..ty.lanes()).all(|lane| swizzle.source(lane) < args[0].lanes())
        }
        (Op::Construct, _, Some((ty, args))) => {
            args.iter().all(|arg| arg.scalar == ty.scalar)
                && args.iter().map(|arg| arg.lanes()).sum::<usize>() == ty.lanes()
        }
        (Op::Construct, _, None) => {
            types.definition(inst.ty).is_some()
                && (0..types.part_count(inst.ty))
                    .map(|index| part(inst.ty, index))
                    .eq(args.iter().copied().map(Some))
        }
        (Op::Extract(index), &[from @ Type::Defined(_)], _) => part(from, index) == Some(inst.ty),
        (Op::Insert(index), &[into @ Type::Defined(_), member], _) => {
            into == inst.ty && part(into, index) == Some(member)
        }
        (Op::Choose, &[condition, a, b], _) => {
            condition == Scalar::BOOL.into() && a == inst.ty && b == inst.ty
        }
        (Op::Copy, &[from], _) => types.lanes(from) == types.lanes(inst.ty),
        (Op::Load, &[pointer], _) => pointee(pointer) == Some(inst.ty),
        (Op::Store, &[pointer, value], _) => pointee(pointer) == Some(value),
        (Op::Access, &[base, ..], _) => {
            let target = pointee(base).and_then(|start| {
                inst.args[1..].iter().try_fold(start, |ty, &index| {
                    function[index]
                        .ty
                        .numeric()
                        .filter(|ty| ty.is_scalar() && ty.scalar.is_integer())?;
                    match types.definition(ty) {
                        Some(TypeDef::Struct(_)) => {
                            part(ty, module.constant(function[index].op)?.lanes[0].try_into().ok()?)
                        }
                        _ => part(ty, 0),
                    }
                })
            });
            target.is_some() && target == pointee(inst.ty)
        }
        (Op::Call(callee), _, _) => module.functions.get(callee.index()).is_some_and(|callee| {
            let params = callee.blocks.first().map(|entry| types_of(callee, &entry.params));
            callee.result == inst.ty && params.is_some_and(|params| params.eq(args.iter().copied()))
        }),
        (Op::Intrinsic(_), _, _) => true,
        _ => false,
    }
}
