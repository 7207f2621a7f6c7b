//! Seeded random models that use every feature of the format.

use btor2::{BitVec, Model, Op, Sort, State, Term, Terms};
use fastrand::Rng;

/// What kind of variables a model has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Few enough bits to enumerate.
    Bits,
    /// Up to 32 bits of state.
    WideBits,
    /// Arrays, nested ones too, and still few enough bits to enumerate.
    TinyArrays,
    /// Arrays with wide indices.
    LargeArrays,
    /// As a program has them: next values are inputs, and a latch notes that they meet a relation.
    Relational,
    /// The same as SMV has them: on bits, with a conjunction of equations for the relation.
    BitRelational,
}

struct Generator {
    model: Model,
    random: Rng,
    pool: Vec<Term>,
}

pub fn random_model(family: Family, seed: u64) -> Model {
    let mut generator =
        Generator { model: Model::default(), random: Rng::with_seed(seed), pool: Vec::new() };
    let (inputs, states) = generator.sorts(family);
    let Generator { model, pool, .. } = &mut generator;
    model.inputs = inputs.into_iter().map(|sort| model.terms.variable(sort).into()).collect();
    pool.extend(model.inputs.iter().map(|input| input.term));
    for sort in states {
        generator.add_state(sort);
    }
    generator.grow(25);
    for position in 0..generator.model.states.len() {
        generator.model.states[position].next =
            generator.next_of(generator.model.states[position].signal.term);
    }
    let valid = (family == Family::Relational).then(|| generator.add_relation());
    for _ in 0..generator.random.usize(..6).saturating_sub(3) {
        let (a, b) = (generator.pick(Sort::BOOL), generator.pick(Sort::BOOL));
        let constraint = generator.apply(Op::Or, &[a, b]);
        generator.model.constraints.push(constraint.into());
    }
    for _ in 0..generator.random.usize(1..3) {
        let bad = generator.rare_condition();
        generator.model.bads.push(bad.into());
    }
    if let Some(valid) = valid {
        let words = [0, 1].map(|at| generator.model.states[at].signal.term);
        let [a, b] = words.map(|word| generator.equation(word, &[]));
        let both = generator.apply(Op::And, &[a, b]);
        generator.model.bads = vec![generator.apply(Op::And, &[both, valid]).into()];
    }
    if family == Family::BitRelational {
        generator.add_bit_relation();
    }
    // Through text, for ids and for what only an `init` can say.
    let mut text = Vec::new();
    btor2::print(&generator.model, btor2::PrintStyle::Canonical, &mut text).unwrap();
    btor2::parse(&text).unwrap()
}

impl Generator {
    /// The sorts of the inputs and of the states.
    fn sorts(&mut self, family: Family) -> (Vec<Sort>, Vec<Sort>) {
        let (terms, random) = (&mut self.model.terms, &mut self.random);
        let [one, two] = [1, 2].map(Sort::Bits);
        match family {
            Family::Bits => {
                let word = Sort::Bits(random.u32(2..4));
                (vec![one, two], vec![word, word, one, one])
            }
            Family::Relational => (vec![two, two, two], vec![two, two]),
            Family::BitRelational => (vec![one; 5], vec![one; 4]),
            Family::WideBits => {
                let word = Sort::Bits(random.u32(4..8));
                (vec![one, one, Sort::Bits(4)], vec![word, word, word, word, two, one, one])
            }
            Family::TinyArrays => {
                let row = terms.array_sort(one, one);
                let tables = [
                    terms.array_sort(two, one),
                    terms.array_sort(one, two),
                    terms.array_sort(one, row),
                ];
                let states = if random.bool() {
                    vec![two, row, row, one]
                } else {
                    vec![two, one, tables[random.usize(..3)]]
                };
                (vec![one, if random.bool() { row } else { one }], states)
            }
            Family::LargeArrays => {
                let index = Sort::Bits([17, 32, 64][random.usize(..3)]);
                let memory = terms.array_sort(index, two);
                let other =
                    if random.usize(..4) == 0 { terms.array_sort(index, memory) } else { memory };
                (
                    vec![one, index, if random.usize(..4) == 0 { memory } else { two }],
                    vec![two, index, memory, other, one],
                )
            }
        }
    }

    fn add_state(&mut self, sort: Sort) {
        self.grow(2);
        let init = match self.random.usize(..10) {
            0 => None,
            1 => Some(self.pick(sort)),
            _ => Some(self.constant(sort)),
        };
        let var = self.model.terms.variable(sort);
        self.model.states.push(State { signal: var.into(), init, next: None });
        self.pool.push(var);
    }

    /// Mostly a small change, so that executions are long.
    fn next_of(&mut self, var: Term) -> Option<Term> {
        let sort = self.model.terms.sort(var);
        let changed = match (self.random.usize(..16), self.model.terms.shape(var)) {
            (0, _) => return None,
            (1..5, _) => return Some(self.pick(sort)),
            (5..8, _) => self.pick(sort),
            (_, None) => self.apply(Op::Inc, &[var]),
            (_, Some(shape)) => {
                let operands = [var, self.pick(shape.index), self.pick(shape.element)];
                self.apply(Op::Write, &operands)
            }
        };
        let enable = self.pick(Sort::BOOL);
        Some(self.apply(Op::Ite, &[enable, changed, var]))
    }

    /// Has each state copy an input. The property may read inputs, with or without their equations.
    fn add_bit_relation(&mut self) {
        let bits: Vec<Term> = self.model.variables().map(|it| it.term).collect();
        let (inputs, states) = bits.split_at(self.model.inputs.len());
        for (state, input) in self.model.states.iter_mut().zip(inputs) {
            (state.init, state.next) = (Some(Term::FALSE), Some(*input));
        }
        let [first, later] = [inputs, &bits[..]].map(|read| {
            let ends = inputs.iter().chain(&bits[self.random.usize(..bits.len())..][..1]);
            Vec::from_iter(ends.filter_map(|&it| self.bit_equation(it, read)))
        });
        let mut required = Vec::from_iter(states.iter().map(|&it| self.literal(&[it])));
        required.extend(later.iter().filter(|_| self.random.usize(..3) == 0));
        required.extend(self.random.bool().then(|| self.literal(inputs)));

        let terms = &mut self.model.terms;
        let [has_begun, valid] = [(); 2].map(|()| terms.variable(Sort::BOOL));
        let [first, later] = [first, [later, vec![valid]].concat()].map(|it| terms.all(it));
        for (var, next) in [(has_begun, Term::TRUE), (valid, terms.ite(has_begun, later, first))] {
            let (init, next) = (Some(Term::FALSE), Some(next));
            self.model.states.push(State { signal: var.into(), init, next });
        }
        self.model.bads = vec![terms.all(required.into_iter().chain([valid])).into()];
    }

    /// Most often, that `bit` is some function of those that are `read`, spelt in one of two ways.
    fn bit_equation(&mut self, bit: Term, read: &[Term]) -> Option<Term> {
        let operands = [self.literal(read), self.literal(read)];
        let op = [Op::And, Op::Or, Op::Xor][self.random.usize(..3)];
        let value = if self.random.bool() { self.apply(op, &operands) } else { operands[0] };
        let ways = [[bit, value], [value, bit]].map(|it| self.apply(Op::Implies, &it));
        match self.random.usize(..5) {
            0 | 1 => None,
            2 => Some(self.apply(Op::Eq, &[bit, value])),
            _ => Some(self.apply(Op::And, &ways)),
        }
    }

    fn literal(&mut self, bits: &[Term]) -> Term {
        let bit = bits[self.random.usize(..bits.len())];
        if self.random.bool() { bit } else { self.apply(Op::Not, &[bit]) }
    }

    /// Gives the condition that the relation has held so far. The words are free until the entry of
    /// the program, which comes after reset, and which most often sets them without reading them.
    fn add_relation(&mut self) -> Term {
        let words: Vec<Term> = self.model.variables().map(|it| it.term).collect();
        for (state, input) in self.model.states.iter_mut().zip(&words) {
            (state.init, state.next) = (None, Some(*input));
        }
        let [has_begun, has_entered, valid] =
            [(); 3].map(|()| self.model.terms.variable(Sort::BOOL));
        let read = if self.random.usize(..4) == 0 { &words[..] } else { &words[2..3] };
        let [a, b] = [0, 1].map(|at| self.equation(words[at], read));
        let (entry, step) = (self.apply(Op::And, &[a, b]), self.formula(&words, 3));
        let is_entry = self.apply(Op::Not, &[has_entered]);
        let sides = [[has_entered, step], [is_entry, entry]].map(|side| self.apply(Op::And, &side));
        let relation = self.apply(Op::Or, &sides);
        let so_far = self.apply(Op::And, &[valid, relation]);
        let holds = self.apply(Op::Implies, &[has_begun, so_far]);
        for (latch, next) in [(has_begun, Term::TRUE), (has_entered, has_begun), (valid, holds)] {
            self.model.states.push(State {
                signal: latch.into(),
                init: Some(Term::FALSE),
                next: Some(next),
            });
        }
        self.apply(Op::And, &[valid, has_entered])
    }

    fn formula(&mut self, words: &[Term], depth: usize) -> Term {
        if depth == 0 || self.random.usize(..6) == 0 {
            let word = words[self.random.usize(..words.len())];
            let equation = self.equation(word, words);
            return if self.random.usize(..5) == 0 {
                self.apply(Op::Not, &[equation])
            } else {
                equation
            };
        }
        let sides = [(); 2].map(|()| self.formula(words, depth - 1));
        let op = if self.random.usize(..5) < 2 { Op::Or } else { Op::And };
        self.apply(op, &sides)
    }

    /// Equates `word` with a constant, with one of the `others`, or with the successor of that.
    fn equation(&mut self, word: Term, others: &[Term]) -> Term {
        let value = match (self.random.choice(others), self.random.usize(..3)) {
            (Some(&other), 0) => other,
            (Some(&other), 1) => self.apply(Op::Inc, &[other]),
            _ => self.constant(self.model.terms.sort(word)),
        };
        self.apply(Op::Eq, &[word, value])
    }

    fn rare_condition(&mut self) -> Term {
        let mut condition = self.pick(Sort::BOOL);
        for _ in 0..self.random.usize(1..4) {
            let mut state =
                self.model.states[self.random.usize(..self.model.states.len())].signal.term;
            while let Some(shape) =
                self.model.terms.shape(state).filter(|_| self.random.usize(..4) > 0)
            {
                let index = self.pick(shape.index);
                state = self.apply(Op::Read, &[state, index]);
            }
            let other = self.pick(self.model.terms.sort(state));
            let op = if self.random.usize(..3) == 0 { Op::Neq } else { Op::Eq };
            let comparison = self.apply(op, &[state, other]);
            condition = self.apply(Op::And, &[condition, comparison]);
        }
        condition
    }

    fn grow(&mut self, count: usize) {
        for _ in 0..count {
            let first = self.pool[self.random.usize(..self.pool.len())];
            let sort = self.model.terms.sort(first);
            let (op, operands) = match (self.model.terms.shape(first), self.random.usize(..8)) {
                (_, 0) => (Op::Ite, vec![self.pick(Sort::BOOL), first, self.pick(sort)]),
                (_, 1) => (Op::Eq, vec![first, self.pick(sort)]),
                (Some(shape), 2..5) => {
                    (Op::Write, vec![first, self.pick(shape.index), self.pick(shape.element)])
                }
                (Some(shape), _) => (Op::Read, vec![first, self.pick(shape.index)]),
                (None, 2) => (Op::Slice { high: 0, low: 0 }, vec![first]),
                (None, _) if self.model.terms.width(first) > 8 => (
                    [Op::Add, Op::Xor, Op::Ult][self.random.usize(..3)],
                    vec![first, self.pick(sort)],
                ),
                (None, _) => {
                    let op = Op::PLAIN[self.random.usize(..Op::PLAIN.len())];
                    (op, [first, self.pick(sort), first][..op.arity()].to_vec())
                }
            };
            self.pool.extend(self.model.terms.apply(op, &operands));
        }
    }

    fn pick(&mut self, sort: Sort) -> Term {
        let fitting: Vec<Term> =
            self.pool.iter().copied().filter(|&term| self.model.terms.sort(term) == sort).collect();
        match self.random.choice(fitting) {
            Some(term) if self.random.usize(..4) > 0 || sort.is_array() => term,
            _ => self.constant(sort),
        }
    }

    fn constant(&mut self, sort: Sort) -> Term {
        match sort {
            Sort::Bits(width) => self.model.terms.constant(BitVec::new(width, self.random.u8(..8))),
            Sort::Array(array) => {
                let element = self.constant(self.model.terms[array].element);
                self.apply(Op::Fill(array), &[element])
            }
        }
    }

    fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        Terms::apply(&mut self.model.terms, op, operands).unwrap()
    }
}
