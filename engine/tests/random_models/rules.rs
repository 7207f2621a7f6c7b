//! Random event-condition-action systems over signed words, with an interpreter.

use std::collections::HashSet;

use btor2::{Model, Op, Sort, State, Term, Terms};
use fastrand::Rng;

const WIDTH: u32 = 8;
const WORDS: usize = 3;
const EVENTS: u8 = 4;

/// The first rule that applies is taken.
pub struct Rules {
    start: [i8; WORDS],
    rules: Vec<Rule>,
    failure: Vec<Test>,
}

struct Rule {
    event: u8,
    tests: Vec<Test>,
    actions: Vec<Action>,
}

/// The word to set, the word to start from, and the operators with their constants.
type Action = (usize, usize, Vec<(Op, i8)>);
/// A word, `eq`, `slt` or `sgt`, and a constant.
type Test = (usize, Op, i8);

impl Rules {
    pub fn random(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let tests = |random: &mut Rng, count| {
            let ops = [Op::Slt, Op::Sgt, Op::Slt, Op::Sgt, Op::Eq];
            let test = |_| (random.usize(..WORDS), ops[random.usize(..5)], 10 * random.i8(-3..=3));
            (0..count).map(test).collect()
        };
        let operator = |random: &mut Rng| match random.u8(..5) {
            0 => (Op::Mul, random.i8(-3..=5)),
            1 => (Op::Sdiv, [-5, -1, 2, 3, 10][random.usize(..5)]),
            2 => (Op::Srem, random.i8(2..40)),
            _ => (Op::Add, random.i8(-50..50)),
        };
        let rule = |_| {
            let (event, count) = (random.u8(..EVENTS), random.usize(..3));
            let tests = tests(random, count);
            let actions = (0..random.usize(1..3)).map(|_| {
                let (target, source) = (random.usize(..WORDS), random.usize(..WORDS));
                (target, source, (0..random.usize(1..4)).map(|_| operator(random)).collect())
            });
            Rule { event, tests, actions: actions.collect() }
        };
        let rules = (0..5).map(rule).collect();
        Self { start: [(); WORDS].map(|()| random.i8(-40..40)), rules, failure: tests(random, 2) }
    }

    pub fn can_fail(&self) -> bool {
        let hold = |tests: &[Test], words: [i8; WORDS]| {
            tests.iter().all(|&(word, op, bound)| match op {
                Op::Slt => words[word] < bound,
                Op::Sgt => words[word] > bound,
                _ => words[word] == bound,
            })
        };
        let apply = |value: i8, &(op, constant): &(Op, i8)| match op {
            Op::Mul => value.wrapping_mul(constant),
            Op::Sdiv => value.wrapping_div(constant),
            Op::Srem => value.wrapping_rem(constant),
            _ => value.wrapping_add(constant),
        };
        let (mut seen, mut pending) = (HashSet::from([self.start]), vec![self.start]);
        while let Some(words) = pending.pop() {
            if hold(&self.failure, words) {
                return true;
            }
            for event in 0..EVENTS {
                let rule = self.rules.iter().find(|it| it.event == event && hold(&it.tests, words));
                let mut next = words;
                for (target, source, operators) in rule.iter().flat_map(|it| &it.actions) {
                    next[*target] = operators.iter().fold(words[*source], apply);
                }
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        false
    }

    pub fn model(&self) -> Model {
        let mut terms = Terms::default();
        let words = [(); WORDS].map(|()| terms.variable(Sort::Bits(WIDTH)));
        let event = terms.variable(Sort::Bits(EVENTS.ilog2()));
        let apply = |terms: &mut Terms, word: Term, op, constant: i8| {
            let constant = terms.number(terms.width(word), constant as u64);
            terms.apply(op, &[word, constant]).unwrap()
        };
        let hold = |terms: &mut Terms, tests: &[Test]| {
            let each = Vec::from_iter(tests.iter().map(|it| apply(terms, words[it.0], it.1, it.2)));
            terms.all(each)
        };
        let mut nexts = words;
        for rule in self.rules.iter().rev() {
            let parts =
                [apply(&mut terms, event, Op::Eq, rule.event as i8), hold(&mut terms, &rule.tests)];
            let (applies, mut results) = (terms.all(parts), words);
            for (target, source, operators) in &rule.actions {
                let step = |value, &(op, constant): &_| apply(&mut terms, value, op, constant);
                results[*target] = operators.iter().fold(words[*source], step);
            }
            nexts = std::array::from_fn(|at| terms.ite(applies, results[at], nexts[at]));
        }
        let state = |at: usize| State {
            signal: words[at].into(),
            init: Some(terms.number(WIDTH, self.start[at] as u64)),
            next: Some(nexts[at]),
        };
        let states = (0..WORDS).map(state).collect();
        let bads = vec![hold(&mut terms, &self.failure).into()];
        Model { terms, inputs: vec![event.into()], states, bads, ..Model::default() }
    }
}
