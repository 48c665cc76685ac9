//! Links the matrix, vector and scalar levels.
//!
//! These rewrites hold for every operation and every choice of lanes, so they are code and not
//! rules: a swizzle moves below an operation, an operation splits along an assembled operand, and
//! like operations on separate lanes pack into one.

use egg::{Id, Language};
use smallvec::SmallVec;

use super::graph::{Graph, Lane};
use super::language::{Head, Node};
use super::snapshot::Snapshot;
use crate::ir::{FloatMode, Math, Numeric, Swizzle};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Change {
    /// The class is these lanes of this operation.
    Push(Swizzle, Node),
    /// The class is this operation, one of whose operands is this construct.
    Split(Node, Node),
    /// The class is these operations, side by side.
    Pack(Vec<Node>),
}

/// Another level's form of a class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Relevel {
    class: Id,
    exact: bool,
    change: Change,
}

/// Reports the changes of level that start at `node` of `class`.
pub fn find(
    snapshot: &Snapshot,
    class: Id,
    node: &Node,
    relaxed: bool,
    mut report: impl FnMut(Relevel),
) {
    let mut offer = |exact: bool, change| {
        if exact || relaxed {
            report(Relevel { class, exact, change });
        }
    };
    let args = node.children();
    match node.head {
        Head::Swizzle(swizzle) if !snapshot.facts(args[0]).ty.is_scalar() => {
            for inner in snapshot.view(args[0]) {
                match inner.math() {
                    Some(Math::MatMul) if !node.ty.is_scalar() => {
                        offer(false, Change::Push(swizzle, *inner))
                    }
                    Some(Math::Mul | Math::Neg | Math::Add)
                        if is_worth_pushing(snapshot, node, inner) =>
                    {
                        offer(snapshot.owns(args[0], inner), Change::Push(swizzle, *inner));
                    }
                    _ => {}
                }
            }
        }
        Head::Math(Math::Mul | Math::Add | Math::Neg | Math::Div) if node.ty.is_vector() => {
            let mut constructs = args.iter().flat_map(|&arg| snapshot.nodes(arg).first());
            if let Some(construct) = constructs.find(|operand| operand.head == Head::Construct) {
                offer(true, Change::Split(*node, *construct));
            }
        }
        Head::Construct => {
            for first in snapshot.nodes(args[0]).iter().filter(|first| is_packable(first)) {
                let twin = |&part: &Id| {
                    snapshot
                        .nodes(part)
                        .iter()
                        .find(|other| (other.head, other.flags) == (first.head, first.flags))
                        .copied()
                };
                if let Some(parts) = args.iter().map(twin).collect() {
                    offer(true, Change::Pack(parts));
                }
            }
        }
        _ => {}
    }
}

fn is_packable(node: &Node) -> bool {
    matches!(node.math(), Some(Math::Add | Math::Mul | Math::Neg))
}

/// The extractor already leaves out dead lanes, so a swizzle moves down only to meet a rule: to bare
/// a scale or a sign, or one lane of a constant.
fn is_worth_pushing(snapshot: &Snapshot, swizzle: &Node, inner: &Node) -> bool {
    let operands = || inner.children().iter().map(|&arg| snapshot.facts(arg));
    !swizzle.ty.is_scalar() && inner.math() != Some(Math::Add)
        || operands().any(|facts| facts.constant.is_some() || facts.ty.is_scalar())
}

impl Relevel {
    pub fn apply(&self, graph: &mut Graph) {
        let ty = graph.ty(self.class);
        let result = match &self.change {
            Change::Push(swizzle, product) if product.math() == Some(Math::MatMul) => {
                block_of_product(graph, ty, *swizzle, product)
            }
            Change::Push(swizzle, node) => {
                Some(lanes_of(graph, node, ty, |lane| swizzle.source(lane)))
            }
            Change::Split(node, construct) => Some(split(graph, node, construct)),
            Change::Pack(parts) => pack(graph, ty, parts),
        };
        match result {
            Some(result) if self.exact => drop(graph.egraph.union(self.class, result)),
            Some(result) => graph.approximate(self.class, result),
            None => {}
        }
    }
}

fn operation(graph: &mut Graph, like: &Node, ty: Numeric, args: &[Id]) -> Id {
    graph.math(like.math().expect("an operation"), ty, like.flags, args, FloatMode::Strict)
}

/// Some lanes of a lane-by-lane operation, as that operation on those lanes of its operands.
fn lanes_of(graph: &mut Graph, node: &Node, ty: Numeric, source: impl Fn(usize) -> usize) -> Id {
    let narrow =
        |&arg: &Id| if graph.ty(arg).is_scalar() { arg } else { graph.pick(arg, ty, &source) };
    let args: SmallVec<[Id; 4]> = node.children().iter().map(narrow).collect();
    operation(graph, node, ty, &args)
}

fn split(graph: &mut Graph, node: &Node, construct: &Node) -> Id {
    let mut end = 0;
    let part = |&part: &Id| {
        let (ty, start) = (graph.ty(part), end);
        end += ty.lanes();
        lanes_of(graph, node, ty, |lane| start + lane)
    };
    let parts: SmallVec<[Id; 4]> = construct.children().iter().map(part).collect();
    graph.construct(node.ty, &parts)
}

/// Packs only where an operand comes from one value; otherwise the shuffling has just moved.
fn pack(graph: &mut Graph, ty: Numeric, parts: &[Node]) -> Option<Id> {
    let mut operands: [SmallVec<[Lane; 16]>; 2] = Default::default();
    for part in parts {
        let mut args: SmallVec<[_; 2]> =
            part.children().iter().map(|&arg| graph.lanes(&[arg])).collect();
        // Of the two orders, take the one that continues the operands so far.
        let continues = |so_far: &[Lane], next: &[Lane]| match (so_far.last(), next[0]) {
            (Some(&last), next) if last == next => 2,
            (Some(&Lane::Of(a, _)), Lane::Of(b, _)) => usize::from(a == b),
            (Some(Lane::Constant(_)), Lane::Constant(_)) => 1,
            _ => 0,
        };
        let score =
            |a: &[Lane], b: &[Lane]| continues(&operands[0], a) + continues(&operands[1], b);
        if args.len() == 2 && score(&args[1], &args[0]) > score(&args[0], &args[1]) {
            args.swap(0, 1);
        }
        for (operand, lanes) in operands.iter_mut().zip(args) {
            operand.extend(lanes.into_iter().cycle().take(part.ty.lanes()));
        }
    }
    let is_whole = |lanes: &[Lane]| lanes.iter().all(|lane| lane.source() == lanes[0].source());
    if !operands.iter().any(|lanes| !lanes.is_empty() && is_whole(lanes)) {
        return None;
    }
    let args: SmallVec<[Id; 2]> = operands
        .iter()
        .filter(|lanes| !lanes.is_empty())
        .map(|lanes| graph.gather(ty, lanes))
        .collect();
    Some(operation(graph, &parts[0], ty, &args))
}

/// Some rows and columns of a product are the product of those rows and those columns.
fn block_of_product(
    graph: &mut Graph,
    ty: Numeric,
    swizzle: Swizzle,
    product: &Node,
) -> Option<Id> {
    let &[a, b] = product.children() else { return None };
    let inner = usize::from(graph.ty(b).rows);
    if product.ty.is_vector() && !ty.is_vector() {
        return None;
    }
    if graph.ty(a).is_vector() {
        let columns = graph.pick(b, Numeric::matrix(ty.scalar, inner, ty.lanes()), |lane| {
            swizzle.source(lane / inner) * inner + lane % inner
        });
        return Some(operation(graph, product, ty, &[a, columns]));
    }
    let height = usize::from(product.ty.rows);
    let (rows, columns) = (usize::from(ty.rows), usize::from(ty.columns));
    let source = |row: usize, column: usize| {
        let lane = swizzle.source(column * rows + row);
        [lane % height, lane / height]
    };
    // `along` is 0 if the block's rows are the product's rows, and 1 if it is transposed.
    let is_block = |&along: &usize| {
        let mut entries = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
        entries.all(|(row, column)| {
            source(row, column)[along] == source(row, 0)[along]
                && source(row, column)[1 - along] == source(0, column)[1 - along]
        })
    };
    let along = [0, 1].into_iter().find(is_block).filter(|_| rows > 1)?;
    let lane_of = |side: usize, outer: usize, k: usize| {
        if side == 0 { k * height + outer } else { outer * inner + k }
    };
    let left = graph.pick([a, b][along], Numeric::matrix(ty.scalar, rows, inner), |lane| {
        lane_of(along, source(lane % rows, 0)[along], lane / rows)
    });
    let right = graph.pick([b, a][along], Numeric::matrix(ty.scalar, inner, columns), |lane| {
        lane_of(1 - along, source(0, lane / inner)[1 - along], lane % inner)
    });
    Some(operation(graph, product, ty, &[left, right]))
}
