//! Grows the e-graph: the shrinking rules until they are done, then all rules under a hard cap.

use egg::{Id, Language};
use rustc_hash::FxHashSet;

use super::apply::apply;
use super::graph::Graph;
use super::language::{Head, Node};
use super::levels::{self, Relevel};
use super::matcher::{Compiled, Match};
use super::snapshot::Snapshot;
use super::{Budget, Setting};
use crate::ir::FloatMode;

/// The most rounds of the shrinking rules alone.
const SHRINKING_ROUNDS: usize = 3;

enum Task {
    Rule(Match),
    /// Makes a node again, as more is known of its operands.
    Remake(Id, Node),
    Relevel(Box<Relevel>),
}

#[derive(Default)]
struct Done {
    matches: FxHashSet<Match>,
    remade: FxHashSet<Node>,
    releveled: FxHashSet<Relevel>,
}

/// Returns whether the rules ran out of things to add within the budget.
pub fn saturate(graph: &mut Graph, setting: Setting, budget: Budget) -> bool {
    let cap = graph.size() * budget.growth + budget.spare_nodes;
    let mut done = Done::default();
    let mut grow = |expanding: bool, rounds: usize| {
        for _ in 0..rounds {
            let before = (graph.size(), graph.egraph.number_of_classes());
            if before.0 >= cap {
                break;
            }
            for (_, task) in find_tasks(graph, setting, expanding, &mut done) {
                match task {
                    _ if graph.size() >= cap => break,
                    Task::Rule(found) => apply(graph, setting.matcher.rule(&found), &found),
                    Task::Remake(class, node) => remake(graph, class, &node, setting.float),
                    Task::Relevel(change) => change.apply(graph),
                }
            }
            if before == (graph.size(), graph.egraph.number_of_classes()) {
                return true;
            }
            graph.rebuild();
        }
        false
    };
    grow(false, SHRINKING_ROUNDS);
    grow(true, budget.rounds)
}

/// What has not been done yet, with its priority, most urgent first.
fn find_tasks(
    graph: &Graph,
    setting: Setting,
    expanding: bool,
    done: &mut Done,
) -> Vec<(isize, Task)> {
    let (snapshot, matcher) = (Snapshot::new(graph), setting.matcher);
    let (mut tasks, mut found, mut registers) = (Vec::new(), Vec::new(), Vec::new());
    for &class in &snapshot.classes {
        let relaxed = setting.float == FloatMode::Relaxed && !snapshot.facts(class).strict;
        let wanted = |compiled: &Compiled| {
            (expanding || compiled.priority < 0) && (relaxed || compiled.rule.exact)
        };
        for node in snapshot.nodes(class) {
            matcher.find(&snapshot, class, node, wanted, &mut registers, &mut found);
            let fresh = found
                .drain(..)
                .filter(|found| (relaxed || found.exact) && done.matches.insert(*found));
            tasks.extend(fresh.map(|found| (matcher.rule(&found).priority, Task::Rule(found))));
            if is_stale(&snapshot, node) && done.remade.insert(*node) {
                tasks.push((isize::MIN, Task::Remake(class, *node)));
            }
            if expanding {
                levels::find(&snapshot, class, node, relaxed, |change| {
                    tasks.extend(
                        done.releveled
                            .insert(change.clone())
                            .then(|| (0, Task::Relevel(Box::new(change)))),
                    );
                });
            }
        }
    }
    tasks.sort_by_key(|&(priority, _)| priority);
    tasks
}

/// Whether unions have left a node in a form that the constructors would not give it.
fn is_stale(snapshot: &Snapshot, node: &Node) -> bool {
    let is_constant = |&child: &Id| snapshot.facts(child).constant.is_some();
    match node.head {
        Head::Leaf(_) | Head::Const(_) | Head::Approx(_) => false,
        _ if node.children().iter().all(is_constant) => true,
        Head::Math(op) => op.is_commutative() && snapshot.graph.egraph.lookup(*node).is_none(),
        Head::Swizzle(_) | Head::Construct => false,
    }
}

fn remake(graph: &mut Graph, class: Id, node: &Node, float: FloatMode) {
    if let Some(exact) = graph.remake(node, FloatMode::Strict) {
        graph.egraph.union(class, exact);
    }
    if let Some(relaxed) = graph.remake(node, float) {
        graph.approximate(class, relaxed);
    }
}
