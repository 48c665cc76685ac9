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
    /// Binds a part of the left side that the right repeats.
    Remember(usize, usize),
    Compare(usize, usize),
    Literal(usize, Literal),
    /// Checks a guard, as soon as its variables are bound.
    Guard(usize),
}

/// The most classes that a match binds: variables, and parts of the left side that the right repeats.
const MAX_BINDINGS: usize = MAX_VARIABLES + 2;

/// A rule, ready to be matched.
pub struct Compiled<'r> {
    pub rule: &'r Rule,
    /// The right side, with a new variable for each part that it shares with the left. Such a part
    /// may match in many forms, and all give one rewrite.
    pub right: Term,
    /// Lower is applied sooner. Shrinking rules are below 0.
    pub priority: isize,
    /// Whether it moves a factor into or out of a sum.
    pub crosses_sum: bool,
    /// The variables that `right` uses.
    pub used: Vec<usize>,
    steps: Vec<Step>,
    registers: usize,
    bindings: usize,
    /// The operations that the root's operands must offer, as a set of bits.
    needs: u128,
}

/// A set of rules, ready to be matched.
pub struct Matcher<'r> {
    rules: Vec<Compiled<'r>>,
    by_operation: Vec<Vec<usize>>,
}

/// A place where a rule matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Match {
    pub rule: u32,
    pub class: Id,
    pub flags: Flags,
    /// Whether both sides have the same bits: the rule is exact, and matched through no `approx` node.
    pub exact: bool,
    /// The class of each variable that the right side uses.
    pub bindings: [Id; MAX_BINDINGS],
}

impl<'r> Matcher<'r> {
    /// Compiles rules.
    pub fn new(rules: &'r [Rule]) -> Self {
        let mut by_operation = vec![Vec::new(); Math::ALL.len()];
        for (index, rule) in rules.iter().enumerate() {
            rule.left.operation().iter().for_each(|&op| by_operation[op as usize].push(index));
        }
        Self { rules: rules.iter().map(Compiled::new).collect(), by_operation }
    }

    pub(super) fn rule(&self, found: &Match) -> &Compiled<'r> {
        &self.rules[found.rule as usize]
    }

    /// Reports each match, rooted at `node` of `class`, of the rules that `wanted` accepts.
    pub(super) fn find(
        &self,
        snapshot: &Snapshot,
        class: Id,
        node: &Node,
        wanted: impl Fn(&Compiled) -> bool,
        registers: &mut Vec<Id>,
        found: &mut Vec<Match>,
    ) {
        let Head::Math(op) = node.head else { return };
        let offered =
            node.children().iter().fold(0, |offered, &child| offered | snapshot.operations(child));
        for &index in &self.by_operation[op as usize] {
            let compiled = &self.rules[index];
            if compiled.needs & !offered == 0 && wanted(compiled) {
                registers.resize(registers.len().max(compiled.registers), class);
                let (rule, exact) = (index as u32, compiled.rule.exact);
                let current = Match {
                    rule,
                    class,
                    flags: node.flags,
                    exact,
                    bindings: [class; MAX_BINDINGS],
                };
                Search { snapshot, compiled, registers, current, found }.enter(node, 0, 0);
            }
        }
    }
}

/// Replaces each occurrence of `old` in `term`. Returns whether there was one.
fn substitute(term: &mut Term, old: &Term, new: &Term) -> bool {
    match term {
        _ if term == old => *term = new.clone(),
        Term::Apply(_, children) | Term::Vector(children) => {
            return children
                .iter_mut()
                .fold(false, |found, child| found | substitute(child, old, new));
        }
        Term::Part(whole, _) => return substitute(whole, old, new),
        Term::Variable(_) | Term::Literal(_) => return false,
    }
    true
}

impl<'r> Compiled<'r> {
    fn new(rule: &'r Rule) -> Self {
        let operands = rule.left.children();
        let is_sum = |term: &Term| {
            matches!(
                term.operation(),
                Some(Math::Add | Math::Dot | Math::Cross | Math::MatMul | Math::Reflect)
            )
        };
        let mut compiled = Self {
            rule,
            right: rule.right.clone(),
            priority: match rule.right.size() as isize - rule.left.size() as isize {
                growth @ ..0 => growth,
                // Definitions of built-ins come next, as all else builds on them.
                _ if rule.is_definition() => 0,
                growth => growth + 1,
            },
            crosses_sum: is_sum(&rule.left) != is_sum(&rule.right),
            used: Vec::new(),
            steps: Vec::new(),
            registers: operands.len(),
            bindings: rule.variables.len(),
            needs: operands
                .iter()
                .filter_map(Term::operation)
                .fold(0, |needs, op| needs | 1 << op as u32),
        };
        compiled.add_steps(operands, 0, &mut [false; MAX_VARIABLES]);
        compiled.used =
            (0..compiled.bindings).filter(|&index| compiled.right.mentions(index)).collect();
        compiled
    }

    /// Adds the steps for `terms`, whose classes are in the registers from `first` on: leaves first,
    /// as they are cheap to refuse.
    fn add_steps(&mut self, terms: &[Term], first: usize, bound: &mut [bool; MAX_VARIABLES]) {
        for leaves in [true, false] {
            for (register, term) in
                (first..).zip(terms).filter(|(_, term)| term.children().is_empty() == leaves)
            {
                let operands = self.registers;
                if !leaves
                    && self.bindings < MAX_BINDINGS
                    && substitute(&mut self.right, term, &Term::Variable(self.bindings))
                {
                    self.steps.push(Step::Remember(register, self.bindings));
                    self.bindings += 1;
                }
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
        let (snapshot, exact) = (self.snapshot, self.current.exact);
        for node in snapshot.view(class).filter(|node| fits(node)) {
            self.current.exact = exact && snapshot.owns(class, node);
            self.enter(node, first, step + 1);
        }
        self.current.exact = exact;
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
                Step::Remember(register, variable) => {
                    self.current.bindings[variable] = self.registers[register];
                    true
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
        let mut found = Match { bindings: [self.current.class; MAX_BINDINGS], ..self.current };
        self.compiled
            .used
            .iter()
            .for_each(|&index| found.bindings[index] = self.current.bindings[index]);
        if self.found.last() != Some(&found) {
            self.found.push(found);
        }
    }
}
