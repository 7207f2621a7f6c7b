//! Seeded random circuits against a search of their states that shares no code with rotor.

use std::collections::BTreeSet;

use fastrand::Rng;
use rotor::{Certification, Design, Evidence, Monitor, Options, ReadOptions, Target, Verdict};

const INPUTS: usize = 2;
const LATCHES: usize = 4;
const LEAVES: usize = INPUTS + LATCHES;
const GATES: usize = 14;

/// Literals are numbered as in a binary file.
struct Circuit {
    /// The next and the reset value of each latch.
    latches: Vec<[usize; 2]>,
    gates: Vec<[usize; 2]>,
    bad: usize,
    constraint: usize,
    justice: [usize; 2],
    fairness: usize,
}

impl Circuit {
    fn new(random: &mut Rng) -> Self {
        let mut below = |variable: usize| random.usize(2..2 * variable);
        let end = LEAVES + GATES + 1;
        let latch = |own: usize| {
            let resets = [0, 0, 0, 1, 2 * own, below(own)];
            [below(end), resets[below(4) - 2]]
        };
        Self {
            latches: (INPUTS + 1..=LEAVES).map(latch).collect(),
            gates: (LEAVES + 1..end).map(|own| [below(own), below(own)]).collect(),
            bad: 2 * (end - 1),
            constraint: 2 * (end - 2) + 1,
            justice: [below(end), below(end)],
            fairness: below(end) | 1,
        }
    }

    /// With its variables renumbered, and its gates in any order.
    fn text(&self, random: &mut Rng) -> String {
        let mut names: Vec<usize> = (0..=2 * (LEAVES + GATES)).collect();
        random.shuffle(&mut names[1..]);
        let line = |literals: &[usize]| {
            let words = literals.iter().map(|it| (2 * names[it / 2] + it % 2).to_string());
            words.collect::<Vec<_>>().join(" ") + "\n"
        };
        let defining = |(own, &[a, b]): (usize, &[usize; 2])| line(&[2 * own, a, b]);
        let mut gates: Vec<String> = (LEAVES + 1..).zip(&self.gates).map(defining).collect();
        random.shuffle(&mut gates);
        [
            format!("aag {} {INPUTS} {LATCHES} 0 {GATES} 1 1 1 1\n", names.len()),
            (1..=INPUTS).map(|own| line(&[2 * own])).collect(),
            (INPUTS + 1..).zip(&self.latches).map(defining).collect(),
            line(&[self.bad]) + &line(&[self.constraint]) + "2\n",
            [self.justice[0], self.justice[1], self.fairness].map(|it| line(&[it])).concat(),
            gates.concat(),
        ]
        .concat()
    }

    /// A node has a bit for each input and latch.
    fn holds(&self, node: usize, literal: usize) -> bool {
        let value = match literal / 2 {
            0 => false,
            leaf @ ..=LEAVES => node >> (leaf - 1) & 1 == 1,
            gate => self.gates[gate - LEAVES - 1].iter().all(|&it| self.holds(node, it)),
        };
        value != (literal % 2 == 1)
    }

    /// The allowed nodes in which each latch has the `next` or `reset` value that `source` gives.
    fn nodes(&self, column: usize, source: impl Fn(usize) -> usize) -> BTreeSet<usize> {
        let fits = |&node: &usize| {
            let mut latches = (INPUTS + 1..).zip(&self.latches);
            latches
                .all(|(own, it)| self.holds(node, 2 * own) == self.holds(source(node), it[column]))
        };
        (0..1 << LEAVES).filter(|&node| self.holds(node, self.constraint)).filter(fits).collect()
    }

    /// Whether the bad state is reached, and whether the justice property is violated.
    fn failures(&self) -> [bool; 2] {
        let mut later: Vec<_> = (0..1 << LEAVES).map(|node| self.nodes(0, |_| node)).collect();
        for via in 0..later.len() {
            let onwards = later[via].clone();
            later.iter_mut().filter(|it| it.contains(&via)).for_each(|it| it.extend(&onwards));
        }
        let mut reached = self.nodes(1, |node| node);
        reached.extend(reached.clone().into_iter().flat_map(|node| later[node].clone()));
        let recurs = |node: usize, literal| {
            later[node].iter().any(|&it| later[it].contains(&node) && self.holds(it, literal))
        };
        let conditions = [self.justice[0], self.justice[1], self.fairness];
        [
            reached.iter().any(|&node| self.holds(node, self.bad)),
            reached.iter().any(|&node| conditions.iter().all(|&it| recurs(node, it))),
        ]
    }
}

/// Each failure, after a round trip of its evidence through text.
fn failures(design: &Design) -> [bool; 2] {
    ["b0", "j0"].map(|property| {
        let (mut options, mut text) = (Options::default(), Vec::new());
        (options.property, options.certificate) = (Some(property.into()), true);
        let answer = design.solve(&options, &Monitor::default()).unwrap();
        assert_ne!(answer.verdict, Verdict::Unknown);
        answer.execution.iter().for_each(|it| it.write_witness(&mut text).unwrap());
        answer.certificate.iter().for_each(|it| it.write(&mut text).unwrap());
        if property == "b0" || answer.verdict == Verdict::Reachable {
            let evidence = Evidence::parse("evidence", &text).unwrap();
            let checked = design.model().unwrap().certify(&evidence, &options, &Monitor::default());
            assert!(matches!(checked, Ok(Certification::Valid(_))), "{checked:?}");
        }
        answer.verdict == Verdict::Reachable
    })
}

#[test]
fn random_circuits_agree_with_enumeration_in_every_form() {
    let mut seen = BTreeSet::new();
    for seed in crate::seeds(100) {
        let random = &mut Rng::with_seed(seed);
        let circuit = Circuit::new(random);
        let (text, expected) = (circuit.text(random), circuit.failures());
        let read = |bytes: &[u8]| Design::parse("random", bytes, &ReadOptions::default()).unwrap();
        let design = read(text.as_bytes());
        assert_eq!(failures(&design), expected, "{text}");
        for (target, simplify) in [(Target::Aig, false), (Target::Aag, true)] {
            let mut converted = Vec::new();
            design.model().unwrap().convert(target, simplify, &mut converted).unwrap();
            assert_eq!(failures(&read(&converted)), expected, "{target:?} of {text}");
        }
        seen.insert(expected);
    }
    assert_eq!(seen.len(), 4, "each pair of verdicts occurs");
}
