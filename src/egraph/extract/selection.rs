//! A choice of one option for each vertex, with its exact cost kept up to date by counting, for each
//! lane, the users that need it.

use super::problem::{Alternative, Problem};
use super::shape::{Mask, PRESENT, Shape};

pub struct Selection<'p> {
    pub problem: &'p Problem,
    choices: Vec<u32>,
    users: Vec<[u32; 17]>,
    live: Vec<Mask>,
    /// The cost of the lanes that are live.
    pub total: i64,
    /// Each switch so far: the vertex, and its option before.
    history: Vec<(u32, u32)>,
    pending: Vec<(u32, Mask)>,
    /// The vertices that have entered the program since this was last emptied.
    pub entered: Vec<u32>,
    /// The work done, for budgets.
    pub steps: usize,
}

impl<'p> Selection<'p> {
    /// The input.
    pub fn new(problem: &'p Problem) -> Self {
        let count = problem.vertices.len();
        let mut selection = Self {
            problem,
            choices: problem.vertices.iter().map(|vertex| vertex.options.start).collect(),
            users: vec![[0; 17]; count],
            live: vec![0; count],
            total: 0,
            history: Vec::new(),
            pending: problem
                .roots
                .iter()
                .map(|&root| (root, problem.vertices[root as usize].lanes))
                .collect(),
            entered: Vec::new(),
            steps: 0,
        };
        selection.propagate::<true>();
        selection
    }

    pub fn choice(&self, vertex: u32) -> u32 {
        self.choices[vertex as usize]
    }

    pub fn option(&self, vertex: u32) -> &'p Alternative {
        &self.problem.options[self.choice(vertex) as usize]
    }

    pub fn shape(&self, option: &Alternative) -> &'p Shape {
        &self.problem.shapes[option.shape as usize]
    }

    /// The lanes of a vertex that are needed; none if it is not in the program.
    pub fn live(&self, vertex: u32) -> Mask {
        self.live[vertex as usize]
    }

    /// How many operands and roots refer to a vertex.
    pub fn user_count(&self, vertex: u32) -> u32 {
        self.users[vertex as usize][PRESENT.ilog2() as usize]
    }

    /// What an option of `vertex` costs by itself.
    pub fn cost(&self, vertex: u32, option: &Alternative, lanes: Mask) -> i64 {
        i64::from(self.shape(option).cost(lanes)) * self.problem.vertices[vertex as usize].frequency
    }

    /// Adds or takes away the pending users, and whatever follows from that.
    fn propagate<const ADD: bool>(&mut self) {
        while let Some((vertex, mut lanes)) = self.pending.pop() {
            self.steps += 1;
            let (users, before) = (&mut self.users[vertex as usize], self.live[vertex as usize]);
            let mut after = before;
            while lanes != 0 {
                let lane = lanes.trailing_zeros();
                lanes &= lanes - 1;
                let count = &mut users[lane as usize];
                *count = if ADD { *count + 1 } else { *count - 1 };
                after = after & !(1 << lane) | u32::from(*count > 0) << lane;
            }
            if after == before {
                continue;
            }
            self.live[vertex as usize] = after;
            if before == 0 {
                self.entered.push(vertex);
            }
            let option = self.option(vertex);
            let (shape, less, more) = (self.shape(option), before & after, before | after);
            let change = self.cost(vertex, option, more)
                - if less == 0 { 0 } else { self.cost(vertex, option, less) };
            self.total += if ADD { change } else { -change };
            for (index, &child) in option.children().iter().enumerate() {
                let changed = shape.demand(index, more)
                    & if less == 0 { !0 } else { !shape.demand(index, less) };
                if changed != 0 {
                    self.pending.push((child, changed));
                }
            }
        }
    }

    fn count_operands<const ADD: bool>(&mut self, vertex: u32, option: &Alternative) {
        let (lanes, shape) = (self.live(vertex), self.shape(option));
        self.total += self.cost(vertex, option, lanes) * if ADD { 1 } else { -1 };
        let demands = option
            .children()
            .iter()
            .enumerate()
            .map(|(index, &child)| (child, shape.demand(index, lanes)));
        self.pending.extend(demands);
        self.propagate::<ADD>();
    }

    fn set(&mut self, vertex: u32, choice: u32) {
        let old = self.option(vertex);
        self.choices[vertex as usize] = choice;
        if self.live(vertex) != 0 {
            self.count_operands::<true>(vertex, self.option(vertex));
            self.count_operands::<false>(vertex, old);
        }
    }

    /// Changes a vertex's option. The program must stay free of cycles.
    pub fn switch(&mut self, vertex: u32, choice: u32) {
        if choice != self.choice(vertex) {
            self.history.push((vertex, self.choice(vertex)));
            self.set(vertex, choice);
        }
    }

    /// A point that [`Self::undo`] can return to.
    pub fn mark(&self) -> usize {
        self.history.len()
    }

    pub fn undo(&mut self, mark: usize) {
        while self.history.len() > mark {
            let (vertex, choice) = self.history.pop().expect("a switch");
            self.set(vertex, choice);
        }
    }
}
