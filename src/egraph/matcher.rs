//! Finds where rules match. Rules are indexed by operation, commuting operands are tried both ways,
//! and below the root the matcher sees through `approx` nodes.

use egg::{Id, Language};

use super::facts::Facts;
use super::language::{Head, Node};
use super::snapshot::Snapshot;
use crate::ir::{Flags, Math, Swizzle};
use crate::rules::{Literal, MAX_VARIABLES, Rule, Term};

/// One step of matching a left side. Each examines the class in a register.
#[derive(Debug, Clone, Copy)]
enum Step {
    /// For each node with this operation, puts its operands in the registers from the second on.
    Operation(usize, Math, usize),
    /// For each swizzle that is this part of its operand, puts the operand in the second register.
    Part(usize, usize, usize),
    Bind(usize, usize),
    Compare(usize, usize),
    Literal(usize, Literal),
    /// Checks a guard, as soon as its variables are bound.
    Guard(usize),
}

struct Compiled<'r> {
    index: usize,
    rule: &'r Rule,
    steps: Vec<Step>,
    registers: usize,
    /// The operations that the root's operands must offer.
    needs: Vec<Math>,
}

/// A set of rules, ready to be matched.
pub struct Matcher<'r> {
    rules: &'r [Rule],
    by_operation: Vec<Vec<Compiled<'r>>>,
    priorities: Vec<isize>,
}

/// A place where a rule matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Match {
    pub rule: usize,
    pub class: Id,
    pub flags: Flags,
    /// Whether the match went through no `approx` node.
    pub direct: bool,
    pub bindings: [Id; MAX_VARIABLES],
}

impl<'r> Matcher<'r> {
    /// Compiles rules.
    pub fn new(rules: &'r [Rule]) -> Self {
        let mut by_operation: Vec<Vec<Compiled>> = Math::ALL.iter().map(|_| Vec::new()).collect();
        for (index, rule) in rules.iter().enumerate() {
            let Term::Apply(op, operands) = &rule.left else { continue };
            let needs = operands
                .iter()
                .filter_map(|term| if let Term::Apply(op, _) = term { Some(*op) } else { None });
            let mut compiled = Compiled {
                index,
                rule,
                steps: Vec::new(),
                registers: operands.len(),
                needs: needs.collect(),
            };
            compiled.add_steps(operands, 0, &mut [false; MAX_VARIABLES]);
            by_operation[*op as usize].push(compiled);
        }
        let priority = |rule: &Rule| match rule.right.size() as isize - rule.left.size() as isize {
            // Definitions of built-ins come right after the shrinking rules, as all else builds on them.
            growth if growth >= 0 && rule.left.size() <= 1 => 0,
            growth if growth >= 0 => growth + 1,
            growth => growth,
        };
        Self { rules, by_operation, priorities: rules.iter().map(priority).collect() }
    }

    pub(super) fn rule(&self, index: usize) -> &'r Rule {
        &self.rules[index]
    }

    /// Lower is applied sooner. Shrinking rules are below 0.
    pub(super) fn priority(&self, rule: usize) -> isize {
        self.priorities[rule]
    }

    /// Reports each match, rooted at `node` of `class`, of the rules that `wanted` accepts.
    pub(super) fn find(
        &self,
        snapshot: &Snapshot,
        class: Id,
        node: &Node,
        wanted: impl Fn(usize) -> bool,
        registers: &mut Vec<Id>,
        found: &mut Vec<Match>,
    ) {
        let Head::Math(op) = node.head else { return };
        let offered = |&op: &Math| node.children().iter().any(|&child| snapshot.offers(child, op));
        for compiled in &self.by_operation[op as usize] {
            if compiled.needs.iter().all(offered) && wanted(compiled.index) {
                registers.resize(registers.len().max(compiled.registers), class);
                let bindings = [class; MAX_VARIABLES];
                let current = Match {
                    rule: compiled.index,
                    class,
                    flags: node.flags,
                    direct: true,
                    bindings,
                };
                Search { snapshot, compiled, registers, current, found }.enter(node, 0, 0);
            }
        }
    }
}

impl Compiled<'_> {
    /// Adds the steps for `terms`, whose classes are in the registers from `first` on: leaves first,
    /// as they are cheap to refuse.
    fn add_steps(&mut self, terms: &[Term], first: usize, bound: &mut [bool; MAX_VARIABLES]) {
        for leaves in [true, false] {
            for (register, term) in
                (first..).zip(terms).filter(|(_, term)| term.children().is_empty() == leaves)
            {
                let operands = self.registers;
                self.steps.push(match *term {
                    Term::Variable(variable) if bound[variable] => {
                        Step::Compare(register, variable)
                    }
                    Term::Variable(variable) => Step::Bind(register, variable),
                    Term::Literal(literal) => Step::Literal(register, literal),
                    Term::Apply(op, _) => Step::Operation(register, op, operands),
                    Term::Part(_, index) => Step::Part(register, index, operands),
                    Term::Vector(_) => unreachable!("the parser keeps `vector` off the left side"),
                });
                if let Term::Variable(variable) = *term
                    && !std::mem::replace(&mut bound[variable], true)
                {
                    let is_known =
                        |term: &Term| !matches!(*term, Term::Variable(other) if !bound[other]);
                    let guards = self.rule.guards.iter().enumerate();
                    let ready = guards.filter(|(_, guard)| {
                        guard.operands.contains(term) && guard.operands.iter().all(is_known)
                    });
                    self.steps.extend(ready.map(|(index, _)| Step::Guard(index)));
                }
                self.registers += term.children().len();
                self.add_steps(term.children(), operands, bound);
            }
        }
    }
}

struct Search<'a> {
    snapshot: &'a Snapshot<'a>,
    compiled: &'a Compiled<'a>,
    registers: &'a mut [Id],
    current: Match,
    found: &'a mut Vec<Match>,
}

impl Search<'_> {
    fn enter(&mut self, node: &Node, first: usize, step: usize) {
        let operands = node.children();
        self.registers[first..first + operands.len()].copy_from_slice(operands);
        self.run(step);
        if node.math().is_some_and(Math::is_commutative) && operands[0] != operands[1] {
            self.registers.swap(first, first + 1);
            self.run(step);
        }
    }

    fn descend(&mut self, class: Id, first: usize, step: usize, fits: impl Fn(&Node) -> bool) {
        let (snapshot, direct) = (self.snapshot, self.current.direct);
        for node in snapshot.view(class).filter(|node| fits(node)) {
            self.current.direct = direct && snapshot.owns(class, node);
            self.enter(node, first, step + 1);
        }
        self.current.direct = direct;
    }

    fn run(&mut self, first_step: usize) {
        let (snapshot, rule) = (self.snapshot, self.compiled.rule);
        for (index, &step) in self.compiled.steps.iter().enumerate().skip(first_step) {
            let holds = match step {
                Step::Operation(register, op, first) => {
                    let (class, flags) = (self.registers[register], self.current.flags);
                    if snapshot.offers(class, op) {
                        self.descend(class, first, index, |node| {
                            node.head == Head::Math(op) && node.flags == flags
                        });
                    }
                    return;
                }
                Step::Part(register, part, first) => {
                    return self.descend(self.registers[register], first, index, |node| {
                        let lanes = node.ty.lanes();
                        node.head
                            == Head::Swizzle(Swizzle::new(
                                (0..lanes).map(|lane| (part * lanes + lane) % 16),
                            ))
                            && snapshot.facts(node.children()[0]).ty.part() == node.ty
                    });
                }
                Step::Bind(register, variable) => {
                    self.current.bindings[variable] = self.registers[register];
                    rule.variables[variable]
                        .types
                        .contains(snapshot.facts(self.registers[register]).ty)
                }
                Step::Compare(register, variable) => {
                    self.current.bindings[variable] == self.registers[register]
                }
                Step::Literal(register, literal) => {
                    snapshot.facts(self.registers[register]).constant.is_some_and(|index| {
                        let constant = snapshot.graph.constant_at(index);
                        constant.ty.is_scalar()
                            && literal.matches(constant.ty.scalar, constant.lanes[0])
                    })
                }
                Step::Guard(guard) => Facts::prove(&rule.guards[guard], |variable| {
                    snapshot.facts(self.current.bindings[variable])
                }),
            };
            if !holds {
                return;
            }
        }
        self.found.push(self.current);
    }
}
