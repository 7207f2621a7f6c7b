//! The solver against truth tables, over long runs of queries on random circuits.

use std::sync::Arc;

use fastrand::Rng;
use runtime::Budget;

use super::{Cnf, ConeSolver};
use crate::solver::aig::{Circuit, Gate, Lanes, Lit, lanes_of};

const LEAVES: usize = 12;

/// The value of every variable under every assignment of the leaves, 64 assignments a row.
struct Table(Vec<Vec<Lanes>>);

impl Table {
    fn new(circuit: &Circuit) -> Self {
        let row = |row: u64| {
            let mut lanes = vec![0; circuit.size()];
            for leaf in 0..LEAVES {
                lanes[leaf + 1] = (0..64).map(|lane| ((row << 6 | lane) >> leaf & 1) << lane).sum();
            }
            circuit.simulate(&mut lanes);
            lanes
        };
        Self((0..1 << (LEAVES - 6)).map(row).collect())
    }

    fn satisfying(&self, clauses: &[Vec<Lit>]) -> u32 {
        let any = |lanes: &[Lanes], clause: &[Lit]| {
            clause.iter().fold(0, |any, &lit| any | lanes_of(lanes, lit))
        };
        self.0
            .iter()
            .map(|lanes| {
                clauses.iter().fold(Lanes::MAX, |all, clause| all & any(lanes, clause)).count_ones()
            })
            .sum()
    }
}

fn some(random: &mut Rng, among: &[Lit], most: usize) -> Vec<Lit> {
    let mut chosen: Vec<Lit> = (0..random.usize(1..=most))
        .map(|_| among[random.usize(..among.len())] ^ random.bool())
        .collect();
    chosen.sort();
    chosen.dedup();
    chosen
}

fn random_circuit(random: &mut Rng) -> (Circuit, Vec<Lit>) {
    let mut circuit = Circuit::default();
    let mut all: Vec<Lit> = (0..LEAVES).map(|_| circuit.leaf()).collect();
    for _ in 0..random.usize(20..300) {
        let [a, b, c] = [(); 3]
            .map(|()| all[random.usize(all.len().saturating_sub(40)..all.len())] ^ random.bool());
        all.push(
            circuit.add(
                [Gate::And([a, b]), Gate::Xor([a, b]), Gate::Ite([a, b, c])][random.usize(..3)],
            ),
        );
    }
    let kept = [&all[..LEAVES], &some(random, &all, 40)].concat();
    (circuit, kept)
}

#[test]
fn answers_models_and_cores_agree_with_truth_tables() {
    let budget = Budget::unlimited();
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (circuit, kept) = random_circuit(random);
        let table = Table::new(&circuit);
        let cnf = Arc::new(Cnf::new(&circuit, &kept, seed % 2 == 0, &budget).unwrap());
        let images = |lits: &[Lit]| lits.iter().map(|&lit| cnf.image(lit)).collect::<Vec<_>>();
        let units = |lits: &[Lit]| lits.iter().map(|&lit| vec![lit]).collect::<Vec<_>>();
        let mut solver = ConeSolver::new(Arc::clone(&cnf));
        let mut lasting = Vec::new();
        for _ in 0..100 {
            match random.usize(..20) {
                0 | 1 => {
                    lasting.push(some(random, &kept, 5));
                    solver.add_clause(images(&lasting[lasting.len() - 1]));
                }
                2 => {
                    solver.forget_clauses();
                    lasting.iter().for_each(|clause| solver.add_clause(images(clause)));
                }
                3..10 => solver.narrow(),
                _ => {}
            }
            let assumptions = some(random, &kept, 10);
            let clause = random.bool().then(|| some(random, &kept, 3));
            let given = [&lasting[..], clause.as_slice()].concat();
            let asked = [given.clone(), units(&assumptions)].concat();
            let answer = solver
                .solve(&images(&assumptions), clause.as_deref().map(images).as_deref(), &budget)
                .unwrap();
            assert_eq!(answer, table.satisfying(&asked) > 0, "seed {seed}");
            if answer {
                let assigned = kept[..LEAVES]
                    .iter()
                    .filter_map(|&leaf| Some(leaf ^ !solver.value(cnf.image(leaf))?));
                let model = units(&assigned.collect::<Vec<_>>());
                let completions = table.satisfying(&model);
                assert_eq!(table.satisfying(&[asked, model].concat()), completions, "seed {seed}");
            } else {
                let core: Vec<Lit> = assumptions
                    .into_iter()
                    .filter(|&lit| solver.is_in_core(cnf.image(lit)))
                    .collect();
                assert_eq!(table.satisfying(&[given, units(&core)].concat()), 0, "seed {seed}");
            }
        }
    }
}

#[test]
fn hard_queries_survive_restarts_and_collection() {
    let budget = Budget::unlimited();
    let mut circuit = Circuit::default();
    let [a, b, c]: [Vec<Lit>; 3] = [(); 3].map(|()| (0..5).map(|_| circuit.leaf()).collect());
    let (ab, bc) =
        (circuit.product(&a, &b, &budget).unwrap(), circuit.product(&b, &c, &budget).unwrap());
    let (left, right) =
        (circuit.product(&ab, &c, &budget).unwrap(), circuit.product(&a, &bc, &budget).unwrap());
    let differences: Vec<Lit> = left.iter().zip(&right).map(|(&x, &y)| circuit.xor(x, y)).collect();
    let cnf =
        Arc::new(Cnf::new(&circuit, &[&differences[..], &left].concat(), true, &budget).unwrap());
    let mut clause: Vec<Lit> = differences.iter().map(|&lit| cnf.image(lit)).collect();
    let mut solver = ConeSolver::new(Arc::clone(&cnf));
    assert!(!solver.solve(&[], Some(&clause), &budget).unwrap(), "multiplication is associative");
    clause.push(cnf.image(left[4]));
    assert!(solver.solve(&[], Some(&clause), &budget).unwrap());
}
