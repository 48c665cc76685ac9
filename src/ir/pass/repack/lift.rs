//! Turns like operations on the lanes of vectors into lanes of one vector operation.
//!
//! `a.y * b.x` may be a lane of `a * b.x` or of `a.y * b`. It joins whichever has more lanes in the
//! program. The other lanes of the new vector are dead, and cost nothing.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{lane_of, sibling};
use crate::ir::cfg::Cfg;
use crate::ir::{Args, BlockId, Constant, Function, Math, Module, Numeric, Op, Swizzle, Value};

/// What an operand is to a vector operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Role {
    Vector(Value),
    Repeated(Value),
    /// A constant that may differ from lane to lane.
    Constants,
}

/// A vector operation that some scalars could be lanes of.
#[derive(PartialEq, Eq, Hash)]
struct Group {
    block: BlockId,
    op: Math,
    roles: SmallVec<[Role; 3]>,
}

/// Each scalar that could be in a group, with its lane, in source order.
type Members = SmallVec<[(Value, usize); 4]>;

/// Replaces `scalars`, which are in source order, where they pack. Returns the new vectors.
pub fn lift(
    module: &mut Module,
    function: &mut Function,
    cfg: &Cfg,
    scalars: &[Value],
) -> Vec<Value> {
    // Operations at one depth do not depend on each other, and their operands are settled.
    let mut depths = vec![0; function.insts.len()];
    let mut levels: Vec<Vec<Value>> = Vec::new();
    for &scalar in scalars {
        let depth = function[scalar].args.iter().map(|arg| depths[arg.index()]).max().unwrap_or(0);
        depths[scalar.index()] = depth + 1;
        levels.resize_with(levels.len().max(depth + 1), Vec::new);
        levels[depth].push(scalar);
    }
    let homes = function.homes();
    let mut inserted: FxHashMap<Value, Args> = FxHashMap::default();
    let mut vectors = Vec::new();
    for level in levels {
        let mut groups: IndexMap<Group, Members, FxBuildHasher> = IndexMap::default();
        for scalar in level {
            let block = homes[scalar.index()].expect("a placed value");
            for_each_reading(module, function, scalar, |op, roles, lane| {
                let members = groups.entry(Group { block, op, roles }).or_default();
                if members.iter().all(|&(_, taken)| taken != lane) {
                    members.push((scalar, lane));
                }
            });
        }
        // Among equals, a constant for each lane is the most likely to be chance.
        groups.sort_by_cached_key(|group, members| {
            (std::cmp::Reverse(members.len()), group.roles.contains(&Role::Constants))
        });
        for (group, mut members) in groups {
            members.retain(|&mut (scalar, _)| function[scalar].op == Op::Math(group.op));
            if members.len() >= 2 {
                let made = pack(module, function, &group, &members);
                vectors.extend(made.last());
                inserted.insert(members[0].0, made);
            }
        }
    }
    for id in cfg.reachable() {
        let with_new =
            |&value: &Value| inserted.get(&value).into_iter().flatten().copied().chain([value]);
        function[id].insts = function[id].insts.iter().flat_map(with_new).collect();
    }
    vectors
}

/// Calls `visit` with each way of reading `scalar` as a lane of a vector operation.
fn for_each_reading(
    module: &Module,
    function: &Function,
    scalar: Value,
    mut visit: impl FnMut(Math, SmallVec<[Role; 3]>, usize),
) {
    let (Op::Math(op), args) = (function[scalar].op, &function[scalar].args) else { return };
    let lanes: SmallVec<[_; 3]> = args.iter().map(|&arg| lane_of(function, arg)).collect();
    for vectors in 1..1u32 << args.len() {
        let mut chosen = (0..args.len())
            .filter(|index| vectors >> index & 1 != 0)
            .map(|index| lanes[index].map(|(_, lane)| lane));
        let Some(lane) =
            chosen.next().flatten().filter(|&lane| chosen.all(|other| other == Some(lane)))
        else {
            continue;
        };
        let is_constant = |&arg: &Value| module.constant(function[arg].op).is_some();
        let one_constant = args.iter().filter(|arg| is_constant(arg)).count() == 1;
        for varied in [false, true].into_iter().take(1 + usize::from(one_constant)) {
            let role = |(index, &arg): (usize, &Value)| match lanes[index] {
                Some((vector, _)) if vectors >> index & 1 != 0 => Role::Vector(vector),
                _ if varied && is_constant(&arg) => Role::Constants,
                _ => Role::Repeated(arg),
            };
            let mut roles: SmallVec<[Role; 3]> = args.iter().enumerate().map(role).collect();
            if op.is_commutative() && args.len() == 2 {
                roles.sort_unstable();
            }
            visit(op, roles, lane);
        }
    }
}

/// Makes a group's members lanes of its operation. Returns the new instructions, that one last.
fn pack(module: &mut Module, function: &mut Function, group: &Group, members: &Members) -> Args {
    let first = function[members[0].0].clone();
    let vector_type = |role: &Role| {
        if let Role::Vector(vector) = role { function[*vector].ty.numeric() } else { None }
    };
    let ty: Numeric = group
        .roles
        .iter()
        .filter_map(vector_type)
        .min_by_key(|ty| ty.lanes())
        .expect("a vector operand");
    let (mut made, mut args) = (Args::new(), Args::new());
    for &role in &group.roles {
        args.push(match role {
            Role::Vector(wider) if function[wider].ty != ty.into() => {
                made.push(function.add(sibling(
                    &first,
                    Op::Swizzle(Swizzle::new(0..ty.lanes())),
                    ty,
                    &[wider],
                )));
                made[made.len() - 1]
            }
            Role::Vector(value) | Role::Repeated(value) => value,
            Role::Constants => {
                let own = |scalar: Value| {
                    function[scalar]
                        .args
                        .iter()
                        .find_map(|&arg| module.constant(function[arg].op))
                        .expect("a constant")
                        .lanes[0]
                };
                let mut constant = Constant::splat(ty, own(members[0].0));
                members.iter().for_each(|&(scalar, lane)| constant.lanes[lane] = own(scalar));
                module.constant_value(function, constant)
            }
        });
    }
    let vector = function.add(sibling(&first, first.op, ty, &args));
    for &(scalar, lane) in members {
        (function[scalar].op, function[scalar].args) =
            (Op::Swizzle(Swizzle::new([lane])), [vector].as_slice().into());
    }
    made.push(vector);
    made
}
