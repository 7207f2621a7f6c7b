//! Seeded random systems against a search of their states that shares no code with rotor.
//!
//! Their numbers pass what the literals suggest, so the first bit-vectors are too narrow.

use fastrand::Rng;
use rotor::{Design, Monitor, Options, ReadOptions, Solver, Verdict};

const NAMES: [&str; 4] = ["x", "y", "x'", "y'"];
const RANGES: &str = "-3 * 3 * 2 <= x and x <= 3 * 3 * 2 and -2 <= y and y <= 2";
const BOUND: usize = 8;

/// The text of an expression, and its value given those of [`NAMES`]. True is 1.
struct Expression(String, Box<dyn Fn([i64; 4]) -> i64>);

type Operator = (&'static str, fn(i64, i64) -> i64);

const ARITHMETIC: [Operator; 7] = [
    ("+", |a, b| a + b),
    ("+", |a, b| a + b),
    ("-", |a, b| a - b),
    ("*", |a, b| a * b),
    ("/", i64::div_euclid),
    ("mod", i64::rem_euclid),
    ("rem", |a, b| a.rem_euclid(b) * b.signum()),
];
const COMPARISONS: [Operator; 6] = [
    ("=", |a, b| (a == b).into()),
    ("/=", |a, b| (a != b).into()),
    ("<", |a, b| (a < b).into()),
    ("<=", |a, b| (a <= b).into()),
    (">", |a, b| (a > b).into()),
    (">=", |a, b| (a >= b).into()),
];
const CONNECTIVES: [Operator; 5] = [
    ("and", |a, b| a & b),
    ("or", |a, b| a | b),
    ("xor", |a, b| a ^ b),
    ("iff", |a, b| 1 ^ a ^ b),
    ("imply", |a, b| (1 ^ a) | b),
];

fn join(a: Expression, (name, apply): Operator, b: Expression) -> Expression {
    Expression(format!("({} {name} {})", a.0, b.0), Box::new(move |it| apply(a.1(it), b.1(it))))
}

fn literal(value: i64) -> Expression {
    Expression(format!("({value})"), Box::new(move |_| value))
}

fn variable(position: usize) -> Expression {
    Expression(NAMES[position].into(), Box::new(move |values| values[position]))
}

/// Makes expressions over the first so many [`NAMES`].
struct Generator(Rng, usize);

impl Generator {
    fn number(&mut self, depth: u32) -> Expression {
        match (depth, self.0.usize(..8)) {
            (0, ..3) => literal(self.0.i64(-3..=3)),
            (0, _) | (_, 0) => variable(self.0.usize(..self.1)),
            (_, 1) => {
                let [test, a, b] =
                    [self.condition(0), self.number(depth - 1), self.number(depth - 1)];
                let text = format!("(if {} then {} else {})", test.0, a.0, b.0);
                Expression(
                    text,
                    Box::new(move |it| if test.1(it) == 1 { a.1(it) } else { b.1(it) }),
                )
            }
            _ => {
                let (operator, mut b) =
                    (self.0.choice(ARITHMETIC).unwrap(), self.number(depth - 1));
                if ["/", "mod", "rem"].contains(&operator.0) {
                    b = join(join(b, ARITHMETIC[3], literal(2)), ARITHMETIC[0], literal(1));
                }
                join(self.number(depth - 1), operator, b)
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Expression {
        match depth.checked_sub(1) {
            Some(less) => join(
                self.condition(less),
                self.0.choice(CONNECTIVES).unwrap(),
                self.condition(less),
            ),
            None => join(self.number(1), self.0.choice(COMPARISONS).unwrap(), self.number(0)),
        }
    }

    /// The initial states, the transitions and the property.
    fn system(mut self) -> [Expression; 3] {
        let equals = |position, value| join(variable(position), COMPARISONS[0], value);
        let initial =
            join(equals(0, literal(self.0.i64(-3..=3))), CONNECTIVES[0], self.condition(0));
        let far = join(
            literal(self.0.i64(-3..=3)),
            ARITHMETIC[3],
            join(literal(3), ARITHMETIC[0], literal(2)),
        );
        let property =
            join(join(variable(0), COMPARISONS[1], far), CONNECTIVES[1], self.condition(1));
        let moves = equals(2, join(variable(0), ARITHMETIC[0], self.number(2)));
        self.1 = NAMES.len();
        [initial, join(moves, CONNECTIVES[self.0.usize(..4) / 3], self.condition(1)), property]
    }
}

fn first_violation([initial, transition, property]: &[Expression; 3]) -> Option<usize> {
    let states = (-18..=18).flat_map(|x| (-2..=2).map(move |y| [x, y]));
    let holds = |it: &Expression, [x, y]: [i64; 2], [u, v]: [i64; 2]| it.1([x, y, u, v]) == 1;
    let (mut frontier, mut unseen): (Vec<_>, Vec<_>) =
        states.partition(|&it| holds(initial, it, it));
    for step in 0.. {
        if frontier.iter().any(|&state| !holds(property, state, state)) {
            return Some(step);
        } else if frontier.is_empty() {
            break;
        }
        let follows = |&next: &[i64; 2]| frontier.iter().any(|&now| holds(transition, now, next));
        (frontier, unseen) = unseen.into_iter().partition(follows);
    }
    None
}

fn agrees_with_enumeration(solver: Option<Solver>, count: u64) {
    let mut verdicts = [0, 0];
    for seed in crate::seeds(count) {
        let system = Generator(Rng::with_seed(seed), 2).system();
        let [initial, transition, property] = system.each_ref().map(|expression| &expression.0);
        let text = format!(
            "specification S {{ property P : {{ var x : int var y : int invariant {RANGES}
            initial {initial} transition {transition} }} models G({property}) }}"
        );
        let design = Design::parse("random", text.as_bytes(), &ReadOptions::default()).unwrap();
        let solve = |bound| {
            let mut options = Options::default();
            (options.bound, options.solver) = (bound, solver);
            let answer = design.solve(&options, &Monitor::default()).unwrap();
            assert!(
                answer.verdict != Verdict::Unknown && answer.warnings.is_empty(),
                "{answer:?} {text}"
            );
            answer.step()
        };
        let expected = first_violation(&system);
        assert_eq!(solve(Some(BOUND)), expected.filter(|&step| step <= BOUND), "{text}");
        // Z3 alone need not end on products of variables.
        if solver != Some(Solver::Z3) {
            assert_eq!(solve(None).is_some(), expected.is_some(), "{text}");
        }
        verdicts[usize::from(expected.is_some())] += 1;
    }
    assert!(verdicts.iter().all(|&seen| seen >= count / 10), "both are common: {verdicts:?}");
}

#[test]
fn bit_vectors_agree_with_enumeration() {
    agrees_with_enumeration(Some(Solver::Builtin), 100);
}

#[cfg(feature = "z3")]
#[test]
fn z3_agrees_with_enumeration() {
    agrees_with_enumeration(Some(Solver::Z3), 20);
}
