//! Local search over a selection. Every move is measured exactly, and kept only if it gains.
//!
//! A *switch* gives one vertex another option. An *eviction* switches all users of a shared vertex
//! away from it, which no single switch would pay for. A *kick* makes a switch that loses a little,
//! and then switches what that brought in.

use smallvec::SmallVec;

use super::selection::Selection;
use super::shape::Mask;
use crate::egraph::Cost;
use crate::ir::graph;

const IMPOSSIBLE: i64 = i64::MAX / 8;
/// How far below a switch new vertices are planned.
const PLAN_DEPTH: u32 = 14;
/// How far a path is followed before it is taken to close a cycle.
const CYCLE_DEPTH: u32 = 64;
/// How far below a switch the vertices that it may free are charged to plans that keep them.
const CHARGE_DEPTH: u32 = 3;
/// The most users that an eviction switches.
const MAX_EVICTED_USERS: usize = 8;
/// How far up an eviction goes when a user has no other option.
const EVICTION_DEPTH: u32 = 2;
/// The most that a kick may lose at first.
const KICK_SLACK: i64 = 3 * Cost::UNIT as i64 + 8;
const MAX_SWEEPS: usize = 4;

/// What planning one switch has found out about a vertex.
#[derive(Clone, Copy, Default)]
struct Note {
    /// The plan that this belongs to.
    plan: u32,
    cost: i64,
    /// For a vertex outside the program, the option that it would take.
    choice: u32,
    is_settled: bool,
    cycle_plan: u32,
    closes_cycle: bool,
}

struct Search<'s, 'p> {
    selection: &'s mut Selection<'p>,
    notes: Vec<Note>,
    plan: u32,
    /// The vertex whose switch is being planned.
    target: u32,
    banned: SmallVec<[u32; 4]>,
    limit: usize,
}

/// Improves a selection for about `steps` steps.
pub fn improve(selection: &mut Selection, steps: usize) {
    let notes = vec![Note::default(); selection.problem.vertices.len()];
    let limit = selection.steps + steps;
    let mut search =
        Search { selection, notes, plan: 0, target: 0, banned: SmallVec::new(), limit };
    search.sweep(|search, vertex| search.switch_if_better(vertex, true));
    for _ in 0..MAX_SWEEPS {
        search.sweep(|search, vertex| search.switch_if_better(vertex, false));
        let before = search.selection.total;
        search.sweep(Search::evict_if_better);
        search.sweep(Search::kick_if_better);
        if search.selection.total == before {
            break;
        }
    }
}

impl Search<'_, '_> {
    /// Tries a move on each vertex of the program, users first.
    fn sweep(&mut self, mut attempt: impl FnMut(&mut Self, u32)) {
        let selection = &*self.selection;
        let roots = selection.problem.roots.iter().copied();
        let mut pending =
            graph::postorder(self.notes.len(), roots, |vertex| selection.option(vertex).children());
        while let Some(vertex) = pending.pop().filter(|_| self.selection.steps < self.limit) {
            if self.selection.live(vertex) != 0 {
                let before = self.selection.total;
                self.selection.entered.clear();
                attempt(self, vertex);
                if self.selection.total < before {
                    pending.extend(self.newcomers(0).into_iter().rev());
                }
            }
        }
    }

    /// The vertices that have entered the program since `entered` had this length, and are still in it.
    fn newcomers(&self, since: usize) -> SmallVec<[u32; 16]> {
        let mut newcomers = SmallVec::<[u32; 16]>::new();
        for &vertex in &self.selection.entered[since..] {
            if newcomers.len() < 16
                && self.selection.live(vertex) != 0
                && !newcomers.contains(&vertex)
            {
                newcomers.push(vertex);
            }
        }
        newcomers
    }

    fn options(&self, vertex: u32) -> std::ops::Range<u32> {
        self.selection.problem.vertices[vertex as usize].options.clone()
    }

    fn switch_if_better(&mut self, vertex: u32, input_only: bool) {
        let limit = self.selection.total;
        if let Some(choice) = self.best_switch(vertex, limit, input_only) {
            self.take(vertex, choice);
        }
    }

    /// The other option of `vertex` that gives the lowest total below `limit`.
    fn best_switch(&mut self, vertex: u32, mut limit: i64, input_only: bool) -> Option<u32> {
        if self.options(vertex).len() < 2 {
            return None;
        }
        self.start_plan(vertex);
        let (current, entered, mut best) =
            (self.selection.choice(vertex), self.selection.entered.len(), None);
        for choice in self.options(vertex).filter(|&choice| choice != current) {
            let option = &self.selection.problem.options[choice as usize];
            if input_only && !option.is_input {
                continue;
            }
            if self.plan_option(vertex, choice, self.selection.live(vertex), 0) < IMPOSSIBLE {
                let mark = self.selection.mark();
                self.take(vertex, choice);
                if self.selection.total < limit {
                    (limit, best) = (self.selection.total, Some(choice));
                }
                self.selection.undo(mark);
            }
        }
        self.selection.entered.truncate(entered);
        best
    }

    fn start_plan(&mut self, target: u32) {
        (self.plan, self.target) = (self.plan + 1, target);
        self.charge(target, 0);
        for index in 0..=self.banned.len() {
            let banned = self.banned.get(index).copied().unwrap_or(target);
            self.notes[banned as usize] =
                Note { plan: self.plan, cost: IMPOSSIBLE, is_settled: true, ..Note::default() };
        }
    }

    /// Notes what keeping each vertex that only `vertex` uses would cost, and returns that of `vertex`.
    fn charge(&mut self, vertex: u32, depth: u32) -> i64 {
        let option = self.selection.option(vertex);
        let mut cost = self.selection.cost(vertex, option, self.selection.live(vertex));
        for &child in option.children() {
            if depth < CHARGE_DEPTH && self.selection.user_count(child) == 1 {
                cost += self.charge(child, depth + 1);
            }
        }
        let note = &mut self.notes[vertex as usize];
        (note.plan, note.cost, note.is_settled) = (self.plan, cost, true);
        cost
    }

    /// Whether a vertex of the program depends on the target.
    fn closes_cycle(&mut self, vertex: u32, depth: u32) -> bool {
        let components = &self.selection.problem.components;
        if vertex == self.target || components[vertex as usize] != components[self.target as usize]
        {
            return vertex == self.target;
        }
        if self.notes[vertex as usize].cycle_plan != self.plan {
            self.selection.steps += 1;
            let children = self.selection.option(vertex).children();
            let closes = depth >= CYCLE_DEPTH
                || children.iter().any(|&child| self.closes_cycle(child, depth + 1));
            (self.notes[vertex as usize].cycle_plan, self.notes[vertex as usize].closes_cycle) =
                (self.plan, closes);
        }
        self.notes[vertex as usize].closes_cycle
    }

    /// Roughly what an option would add, counting as a tree down to the vertices of the program.
    fn plan_option(&mut self, vertex: u32, choice: u32, lanes: Mask, depth: u32) -> i64 {
        self.selection.steps += 1;
        let option = &self.selection.problem.options[choice as usize];
        let (shape, children) = (self.selection.shape(option), option.children());
        let mut cost = self.selection.cost(vertex, option, lanes);
        for (index, &child) in children.iter().enumerate() {
            if cost < IMPOSSIBLE && !children[..index].contains(&child) {
                cost += self.plan_vertex(child, shape.demand(index, lanes), depth + 1);
            }
        }
        cost.min(IMPOSSIBLE)
    }

    fn plan_vertex(&mut self, vertex: u32, lanes: Mask, depth: u32) -> i64 {
        let note = self.notes[vertex as usize];
        if note.plan == self.plan {
            return if note.is_settled { note.cost } else { IMPOSSIBLE };
        }
        let live = self.selection.live(vertex);
        if live != 0 {
            let option = self.selection.option(vertex);
            return match self.closes_cycle(vertex, 0) {
                true => IMPOSSIBLE,
                false if lanes & !live == 0 => 0,
                false => {
                    self.selection.cost(vertex, option, live | lanes)
                        - self.selection.cost(vertex, option, live)
                }
            };
        }
        if depth > PLAN_DEPTH {
            return IMPOSSIBLE;
        }
        self.notes[vertex as usize] = Note { plan: self.plan, ..Note::default() };
        let planned = self
            .options(vertex)
            .map(|choice| (self.plan_option(vertex, choice, lanes, depth), choice));
        let (cost, choice) = planned.min().expect("an option");
        self.notes[vertex as usize] =
            Note { plan: self.plan, cost, choice, is_settled: true, ..Note::default() };
        cost
    }

    /// Makes a planned switch.
    fn take(&mut self, vertex: u32, choice: u32) {
        for &child in self.selection.problem.options[choice as usize].children() {
            if self.selection.live(child) == 0 {
                self.take(child, self.notes[child as usize].choice);
            }
        }
        self.selection.switch(vertex, choice);
    }

    /// Switches what has come in since `since`, and then undoes everything from `mark` on unless the
    /// total is below `limit`.
    fn settle(&mut self, mark: usize, since: usize, limit: i64, also: &[u32]) {
        for vertex in self.newcomers(since).into_iter().chain(also.iter().copied()) {
            if self.selection.live(vertex) != 0 {
                self.switch_if_better(vertex, false);
            }
        }
        if self.selection.total >= limit {
            self.selection.undo(mark);
        }
    }

    fn users(&self, vertex: u32) -> SmallVec<[u32; 8]> {
        let uses = |&parent: &u32| {
            self.selection.live(parent) != 0
                && self.selection.option(parent).children().contains(&vertex)
        };
        self.selection.problem.parents[vertex as usize].iter().copied().filter(uses).collect()
    }

    fn evict_if_better(&mut self, vertex: u32) {
        let selection = &*self.selection;
        let is_shared = (2..=MAX_EVICTED_USERS as u32).contains(&selection.user_count(vertex));
        if !is_shared || selection.option(vertex).children().is_empty() {
            return;
        }
        let (mark, since, limit) = (selection.mark(), selection.entered.len(), selection.total);
        let users = self.users(vertex);
        let evicted = self.evict(vertex, 0);
        self.banned.clear();
        if evicted { self.settle(mark, since, limit, &users) } else { self.selection.undo(mark) }
    }

    /// Takes a vertex out of the program, whatever it costs. Returns false if it cannot be.
    fn evict(&mut self, vertex: u32, depth: u32) -> bool {
        let users = self.users(vertex);
        let references = users
            .iter()
            .flat_map(|&user| self.selection.option(user).children())
            .filter(|&&child| child == vertex);
        if users.len() > MAX_EVICTED_USERS
            || (references.count() as u32) < self.selection.user_count(vertex)
        {
            return false;
        }
        self.banned.push(vertex);
        users.into_iter().all(|user| {
            if self.selection.live(user) == 0 {
                return true;
            }
            match self.best_switch(user, IMPOSSIBLE, false) {
                Some(choice) => {
                    self.take(user, choice);
                    true
                }
                None => depth < EVICTION_DEPTH && self.evict(user, depth + 1),
            }
        })
    }

    fn kick_if_better(&mut self, vertex: u32) {
        let (mark, since, limit) =
            (self.selection.mark(), self.selection.entered.len(), self.selection.total);
        let slack = self.selection.problem.vertices[vertex as usize].frequency * KICK_SLACK;
        if let Some(choice) = self.best_switch(vertex, limit + slack, false) {
            self.take(vertex, choice);
            let mut also: SmallVec<[u32; 16]> = SmallVec::new();
            for newcomer in self.newcomers(since) {
                let parents = self.selection.problem.parents[newcomer as usize].iter();
                also.extend(parents.copied().filter(|&parent| parent != vertex).take(8));
            }
            self.settle(mark, since, limit, &also);
        }
    }
}
