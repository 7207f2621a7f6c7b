//! A program as translators of C write it: a relation on inputs that stand for the next values and
//! for each value in between, and a latch that notes whether it has always held, or else a constraint.

use btor2::{Model, Op, Sort, State, Term};

use crate::program::{ERROR, Program, Statement, Test, VARIABLES, Value};

const BYTE: Sort = Sort::Bits(8);
const COUNTER_BITS: usize = 3;

struct Encoder {
    model: Model,
    choice: Term,
    /// The inputs for the values in between. Each edge uses the same ones again.
    versions: Vec<Vec<Term>>,
    used: Vec<usize>,
}

/// The step of a bad state is one more than the edges that lead there.
pub fn relation(program: &Program, is_constraint: bool) -> Model {
    let mut encoder = Encoder {
        model: Model::default(),
        choice: Term::FALSE,
        versions: Vec::new(),
        used: Vec::new(),
    };
    encoder.choice = encoder.input(Sort::Bits(16));
    let array = encoder.model.terms.array_sort(BYTE, BYTE);
    let sorts = [BYTE; VARIABLES].into_iter().chain(program.has_array.then_some(array));
    let (data, next_data): (Vec<Term>, Vec<Term>) = sorts.map(|sort| encoder.state(sort)).unzip();
    let (counter, next_counter): (Vec<Term>, Vec<Term>) =
        (0..COUNTER_BITS).map(|_| encoder.state(Sort::BOOL)).unzip();
    encoder.versions = vec![Vec::new(); data.len()];

    let mut edges = Vec::new();
    for (source, statements, target) in &program.edges {
        let mut values = data.clone();
        encoder.used = vec![0; data.len()];
        let mut parts =
            vec![encoder.is_at(&counter, *source), encoder.is_at(&next_counter, *target)];
        parts.push(encoder.block(statements, &mut values));
        let terms = &mut encoder.model.terms;
        parts.extend(next_data.iter().zip(values).map(|(&next, value)| terms.equal(next, value)));
        edges.push(terms.all(parts));
    }

    let (mut starts, is_error) = (encoder.is_at(&next_counter, 0), encoder.is_at(&counter, ERROR));
    let Model { terms, states, bads, constraints, .. } = &mut encoder.model;
    if let (Sort::Array(sort), true) = (array, program.has_array) {
        let zero = terms.number(8, 0);
        states[VARIABLES].init = Some(terms.build(Op::Fill(sort), &[zero]));
        let is_clear = terms.equal(next_data[VARIABLES], data[VARIABLES]);
        starts = terms.and(starts, is_clear);
    }
    let mut latch = |var: Term, next| {
        states.push(State { signal: var.into(), init: Some(Term::FALSE), next: Some(next) });
    };
    let has_begun = terms.variable(Sort::BOOL);
    latch(has_begun, Term::TRUE);
    let valid = if is_constraint { has_begun } else { terms.variable(Sort::BOOL) };
    let step = terms.any(edges);
    let so_far = terms.and(valid, step);
    let parts = [terms.implies(has_begun, so_far), terms.or(has_begun, starts)];
    let (holds, bad) = (terms.all(parts), terms.and(valid, is_error));
    match is_constraint {
        true => constraints.push(terms.or(holds, bad).into()),
        false => latch(valid, holds),
    }
    bads.push(bad.into());
    // Through text, for ids.
    let mut text = Vec::new();
    btor2::print(&encoder.model, btor2::PrintStyle::WithSymbols, &mut text).unwrap();
    btor2::parse(&text).unwrap()
}

impl Encoder {
    fn input(&mut self, sort: Sort) -> Term {
        let input = self.model.terms.variable(sort);
        self.model.inputs.push(input.into());
        input
    }

    /// A state, and the input for its next value.
    fn state(&mut self, sort: Sort) -> (Term, Term) {
        let (next, state) = (self.input(sort), self.model.terms.variable(sort));
        self.model.states.push(State { signal: state.into(), init: None, next: Some(next) });
        (state, next)
    }

    fn is_at(&mut self, counter: &[Term], location: usize) -> Term {
        let terms = &mut self.model.terms;
        let bits = counter
            .iter()
            .enumerate()
            .map(|(at, &it)| terms.equal(it, (location >> at & 1 == 1).into()));
        let bits = Vec::from_iter(bits);
        terms.all(bits)
    }

    fn version(&mut self, variable: usize, like: Term) -> Term {
        if self.used[variable] == self.versions[variable].len() {
            let input = self.input(self.model.terms.sort(like));
            self.versions[variable].push(input);
        }
        self.used[variable] += 1;
        self.versions[variable][self.used[variable] - 1]
    }

    fn block(&mut self, statements: &[Statement], values: &mut [Term]) -> Term {
        let parts = Vec::from_iter(statements.iter().map(|it| self.statement(it, values)));
        self.model.terms.all(parts)
    }

    fn statement(&mut self, statement: &Statement, values: &mut [Term]) -> Term {
        let (variable, value) = match *statement {
            Statement::Assume(test) => return self.test(test, values),
            Statement::If(test, ref sides) => return self.branch(test, sides, values),
            Statement::Assign(variable, value) => (variable, self.value(value, values)),
            Statement::Store(at, value) => {
                let value = self.value(value, values);
                (VARIABLES, self.model.terms.write(values[VARIABLES], values[at], value))
            }
        };
        values[variable] = self.version(variable, value);
        self.model.terms.equal(values[variable], value)
    }

    fn branch(&mut self, test: Test, sides: &[Vec<Statement>; 2], values: &mut [Term]) -> Term {
        let (test, mut after) = (self.test(test, values), [values.to_vec(), values.to_vec()]);
        let mut sides = [0, 1].map(|side| {
            let taken = self.model.terms.equal(test, (side == 0).into());
            vec![taken, self.block(&sides[side], &mut after[side])]
        });
        for variable in (0..values.len()).filter(|&it| after[0][it] != after[1][it]) {
            values[variable] = self.version(variable, values[variable]);
            for (side, after) in sides.iter_mut().zip(&after) {
                side.push(self.model.terms.equal(values[variable], after[variable]));
            }
        }
        let sides = sides.map(|side| self.model.terms.all(side));
        self.model.terms.any(sides)
    }

    fn test(&mut self, test: Test, values: &[Term]) -> Term {
        let (op, operands) = match test {
            Test::Equal(a, b) => (Op::Eq, [a, b].map(|it| self.value(it, values))),
            Test::Less(a, b) => (Op::Ult, [a, b].map(|it| self.value(it, values))),
            Test::ChoiceIs(it) => (Op::Eq, [self.choice, self.model.terms.number(16, it.into())]),
            Test::ChoiceBelow(it) => {
                (Op::Slt, [self.choice, self.model.terms.number(16, it.into())])
            }
        };
        self.model.terms.build(op, &operands)
    }

    fn value(&mut self, value: Value, values: &[Term]) -> Term {
        let terms = &mut self.model.terms;
        match value {
            Value::Constant(constant) => terms.number(8, constant.into()),
            Value::Cell(at) => terms.read(values[VARIABLES], values[at]),
            Value::Offset(variable, offset) => {
                let offset = terms.number(8, offset.into());
                terms.add(values[variable], offset)
            }
        }
    }
}
