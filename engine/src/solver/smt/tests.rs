//! Every backend of this build against the contract of [`Solver`], on seeded random queries.

use btor2::{BitVec, Op, Sort, Term, TermMap, Terms, Value};
use fastrand::Rng;
use runtime::{Monitor, Work};

use super::{Solver, Workload, builtin, new_solver};
use crate::context::Context;
use crate::options::{Backend, Options};

const SESSIONS: u64 = 60;
const CHECKS_PER_SESSION: usize = 12;

/// Terms over a few variables.
struct Pool {
    terms: Terms,
    variables: Vec<Term>,
    members: Vec<Term>,
    random: Rng,
}

impl Pool {
    /// By seed: words alone, or also flat, filled or nested arrays.
    fn new(seed: u64) -> Self {
        let (mut terms, mut random) = (Terms::default(), Rng::with_seed(seed));
        let (word, wide) = (Sort::Bits(random.u32(1..6)), Sort::Bits([64, 67][random.usize(..2)]));
        let index = if random.bool() { word } else { wide };
        let array = terms.array_sort(index, word);
        let mut sorts = vec![Sort::BOOL, Sort::BOOL, word, word, word, wide, wide];
        sorts.extend([array; 2].iter().filter(|_| !seed.is_multiple_of(4)));
        sorts.extend((seed % 4 == 3).then(|| terms.array_sort(word, array)));
        let variables: Vec<Term> = sorts.into_iter().map(|sort| terms.variable(sort)).collect();
        let mut members = variables.clone();
        members.push(terms.constant(BitVec::ones(terms.width(variables[5]))));
        if let (Sort::Array(sort), 2..) = (array, seed % 4) {
            members.push(terms.build(Op::Fill(sort), &[variables[2]]));
        }
        Self { terms, variables, members, random }
    }

    fn condition(&mut self) -> Term {
        (0..4).for_each(|_| self.grow());
        let left = self.pick(|_| true);
        let right = self.like(self.terms.sort(left));
        let equality = self.terms.equal(left, right);
        self.terms.xor(equality, self.random.bool().into())
    }

    fn grow(&mut self) {
        let first = self.pick(|_| true);
        let sort = self.terms.sort(first);
        let (op, operands) = match (self.terms.shape(first), self.random.usize(..4)) {
            (_, 0) => (Op::Ite, vec![self.like(Sort::BOOL), first, self.like(sort)]),
            (Some(shape), 1) => (Op::Read, vec![first, self.like(shape.index)]),
            (Some(shape), _) => {
                (Op::Write, vec![first, self.like(shape.index), self.like(shape.element)])
            }
            (None, _) => {
                let cheap = [Op::Add, Op::Xor, Op::Slt, Op::RedXor, Op::Slice { high: 0, low: 0 }];
                let choice = if self.terms.width(first) > 8 { &cheap } else { Op::PLAIN };
                let op = choice[self.random.usize(..choice.len())];
                (op, [first, self.like(sort), first][..op.arity()].to_vec())
            }
        };
        if self.terms.apply(op, &operands).is_ok() {
            self.members.push(self.terms.build(op, &operands));
        }
    }

    fn like(&mut self, sort: Sort) -> Term {
        self.pick(|other| other == sort)
    }

    fn pick(&mut self, fits: impl Fn(Sort) -> bool) -> Term {
        let fitting = self.members.iter().copied().filter(|&term| fits(self.terms.sort(term)));
        self.random.choice(fitting.collect::<Vec<_>>()).unwrap()
    }
}

/// Gives the number of satisfiable checks.
fn session(seed: u64, solver: &mut dyn Solver, judge: &mut dyn Solver) -> Work<usize> {
    let (mut pool, mut facts, mut satisfiable) = (Pool::new(seed), Vec::new(), 0);
    for round in 0..CHECKS_PER_SESSION {
        if round % 4 == 3 {
            let (a, b) = (pool.condition(), pool.condition());
            let fact = pool.terms.or(a, b);
            solver.assert(&mut pool.terms, fact)?;
            judge.assert(&mut pool.terms, fact)?;
            facts.push(fact);
        }
        let assumptions: Vec<Term> = (0..round).map(|_| pool.condition()).collect();
        let Pool { terms, variables, .. } = &mut pool;
        if solver.check(terms, &assumptions)? {
            let values = solver.values(terms, variables)?;
            let mut values: TermMap<Value> = variables.iter().copied().zip(values).collect();
            for &condition in facts.iter().chain(&assumptions) {
                let value = terms.evaluate(condition, &mut values, |_| unreachable!());
                assert!(value.is_true(), "seed {seed}, round {round}: the model is none");
            }
            satisfiable += 1;
        } else {
            let core = solver.core(terms, &assumptions)?;
            assert!(core.iter().all(|member| assumptions.contains(member)));
            assert!(!judge.check(terms, &core)?, "seed {seed}, round {round}: the core is none");
        }
    }
    Ok(satisfiable)
}

fn keeps_the_contract(backend: Backend) {
    let context = &Context::new(
        &Options { solver: Some(backend), ..Options::default() },
        &Monitor::default(),
    );
    let run = |seed| {
        let workload = if seed % 3 == 0 { Workload::FewHard } else { Workload::ManyEasy };
        session(
            seed,
            &mut *new_solver(context, workload),
            &mut *builtin(context, Workload::FewHard),
        )
        .unwrap()
    };
    let (satisfiable, checks) =
        ((0..SESSIONS).map(run).sum(), SESSIONS as usize * CHECKS_PER_SESSION);
    assert!((checks / 5..checks * 4 / 5).contains(&satisfiable), "both are common: {satisfiable}");
    let handover = format!("{} does not fully support", backend.name());
    let is_expected = |warning: &String| warning.starts_with(&handover);
    let warnings = context.take_warnings();
    assert!(warnings.iter().all(is_expected), "{warnings:?}");
}

#[test]
fn the_builtin_solver_keeps_the_contract() {
    keeps_the_contract(Backend::Builtin);
}

#[cfg(feature = "bitwuzla")]
#[test]
fn bitwuzla_keeps_the_contract() {
    keeps_the_contract(Backend::Bitwuzla);
}

#[cfg(feature = "z3")]
#[test]
fn z3_keeps_the_contract() {
    keeps_the_contract(Backend::Z3);
}
