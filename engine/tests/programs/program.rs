//! Seeded random programs, and their interpreter.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

pub const LOCATIONS: usize = 6;
/// The location that is bad. The first one is the entry.
pub const ERROR: usize = LOCATIONS - 1;
pub const VARIABLES: usize = 3;
/// A choice is 16 bits wide, and only compared with constants up to 3.
const CHOICES: [u16; 6] = [0, 1, 2, 3, 4, 0x8000];
const MAX_STATES: usize = 3000;

/// Of 8 bits.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Constant(u8),
    Offset(usize, u8),
    /// The cell of the array at a variable.
    Cell(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal(Value, Value),
    Less(Value, Value),
    ChoiceIs(u16),
    /// As a signed number.
    ChoiceBelow(u16),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Value),
    Store(usize, Value),
    Assume(Test),
    If(Test, [Vec<Statement>; 2]),
}

/// The entry sets each variable. The array starts as zeros.
#[derive(Debug)]
pub struct Program {
    /// Each with its source, its statements and its target.
    pub edges: Vec<(usize, Vec<Statement>, usize)>,
    pub has_array: bool,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Store {
    variables: [u8; VARIABLES],
    cells: BTreeMap<u8, u8>,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let (random, has_array) = (&mut Rng::with_seed(seed), seed.is_multiple_of(4));
        let mut program = Self { edges: Vec::new(), has_array };
        let start = (0..VARIABLES).map(|it| Statement::Assign(it, Value::Constant(random.u8(..2))));
        program.edges.push((0, start.collect(), 1));
        for location in 1..ERROR {
            // A loop over a counter, which the next may start again.
            let (counter, end) = (random.usize(..VARIABLES), Value::Constant(random.u8(2..7)));
            let goes_on = Test::Less(Value::Offset(counter, 0), end);
            let count = Statement::Assign(counter, Value::Offset(counter, 1));
            let body = [vec![Statement::Assume(goes_on)], program.block(random, 2), vec![count]];
            program.edges.push((location, body.concat(), location));
            let never = Statement::Assume(Test::Less(end, end));
            let mut exit = vec![Statement::If(goes_on, [vec![never], program.block(random, 1)])];
            if location + 1 == ERROR {
                exit.extend([(); 2].map(|()| Statement::Assume(program.test(random))));
            }
            program.edges.push((location, exit, location + 1));
        }
        if random.bool() {
            program.edges.push((random.usize(2..ERROR), program.block(random, 1), 1));
        }
        program
    }

    fn block(&self, random: &mut Rng, depth: usize) -> Vec<Statement> {
        let statement = |random: &mut Rng| match random.u8(..8) {
            0..3 if depth > 0 => {
                Statement::If(self.test(random), [(); 2].map(|()| self.block(random, depth - 1)))
            }
            3 | 4 if self.has_array => {
                Statement::Store(random.usize(..VARIABLES), self.value(random))
            }
            _ => Statement::Assign(random.usize(..VARIABLES), self.value(random)),
        };
        (0..random.usize(..3)).map(|_| statement(random)).collect()
    }

    fn test(&self, random: &mut Rng) -> Test {
        match random.u8(..6) {
            0 => Test::ChoiceIs(random.u16(..4)),
            1 => Test::ChoiceBelow(random.u16(..4)),
            2 | 3 => Test::Less(self.value(random), self.value(random)),
            _ => Test::Equal(self.value(random), self.value(random)),
        }
    }

    fn value(&self, random: &mut Rng) -> Value {
        match random.u8(..6) {
            0 | 1 => Value::Constant(random.u8(..4)),
            2 if self.has_array => Value::Cell(random.usize(..VARIABLES)),
            _ => Value::Offset(random.usize(..VARIABLES), random.u8(..4) / 3),
        }
    }

    /// The fewest edges that lead to the error, if any do. There is no answer if the states are many.
    pub fn shortest_failure(&self) -> Option<Option<usize>> {
        let mut frontier = BTreeSet::from([(0, Store::default())]);
        let mut seen = frontier.clone();
        for length in 0.. {
            if frontier.iter().any(|&(location, _)| location == ERROR) {
                return Some(Some(length));
            } else if frontier.is_empty() || seen.len() > MAX_STATES {
                break;
            }
            for (location, store) in std::mem::take(&mut frontier) {
                for (_, statements, target) in self.edges.iter().filter(|it| it.0 == location) {
                    let after = CHOICES.iter().filter_map(|&it| store.clone().run(statements, it));
                    frontier
                        .extend(after.map(|it| (*target, it)).filter(|it| seen.insert(it.clone())));
                }
            }
        }
        frontier.is_empty().then_some(None)
    }
}

impl Store {
    fn run(mut self, statements: &[Statement], choice: u16) -> Option<Self> {
        for statement in statements {
            match *statement {
                Statement::Assign(variable, value) => self.variables[variable] = self.value(value),
                Statement::Store(at, value) => {
                    self.cells.insert(self.variables[at], self.value(value));
                }
                Statement::Assume(test) => self.holds(test, choice).then_some(())?,
                Statement::If(test, ref sides) => {
                    let side = usize::from(!self.holds(test, choice));
                    self = self.run(&sides[side], choice)?;
                }
            }
        }
        self.cells.retain(|_, cell| *cell != 0);
        Some(self)
    }

    fn holds(&self, test: Test, choice: u16) -> bool {
        match test {
            Test::Equal(a, b) => self.value(a) == self.value(b),
            Test::Less(a, b) => self.value(a) < self.value(b),
            Test::ChoiceIs(value) => choice == value,
            Test::ChoiceBelow(value) => (choice as i16) < value as i16,
        }
    }

    fn value(&self, value: Value) -> u8 {
        match value {
            Value::Constant(constant) => constant,
            Value::Offset(variable, offset) => self.variables[variable].wrapping_add(offset),
            Value::Cell(at) => self.cells.get(&self.variables[at]).copied().unwrap_or(0),
        }
    }
}
