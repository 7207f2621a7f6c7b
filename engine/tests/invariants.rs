//! Invariant inference, operator abstraction and word-level sweeping.

use btor2::Op;
use btor2::word::{Environment, Lifetime, Valuation, Word, Words};
use rotor_engine::invariants::*;
use rotor_engine::{Context, Engine, Monitor, Options, Verdict, check};

fn context() -> Context {
    Context::new(&Options::default(), &Monitor::default())
}

/// Infers for `i = sum = 0; while (i < n) { sum += i == 1000 ? rare : 3; i++ }`, whose bad states
/// have `sum != 3 * i` or `i > n`. No random run gets as far as the rare round.
fn counting_loop(rare: u64) -> (String, bool) {
    let words = &Words::rewriting();
    let [running, i, sum] = [("running", 1), ("i", 32), ("sum", 32)]
        .map(|(name, width)| words.variable(name.into(), width, Lifetime::Step));
    let n = words.variable("n".into(), 32, Lifetime::Run);
    let goes_on = words.and(running, words.less(i, n));
    let adding = |state: Word, amount| {
        let next = words.ite(goes_on, words.add(state, amount), state);
        Latch { state, init: Some(state.like(0)), next: words.ite(running, next, state.like(0)) }
    };
    let latches = vec![
        Latch { state: running, init: Some(Word::FALSE), next: Word::TRUE },
        adding(i, i.like(1)),
        adding(sum, words.ite(words.is(i, 1000), i.like(rare), i.like(3))),
    ];
    let is_off = words.differ(sum, words.binary(Op::Mul, i, i.like(3)));
    let bad = words.and(running, words.or(is_off, words.less(n, i)));
    let system = WordSystem { words, latches, counters: vec![running], assumed: Word::TRUE, bad };
    let operand = |word| {
        let (name, role, reading) = (words.describe(word), Role::Unknown, Reading::Whole);
        Operand { word, name, varies: word != n, role, reading }
    };
    let templates =
        |_: &[u64]| Templates { operands: [sum, i, n].map(operand).into(), ..Templates::default() };
    let (invariant, is_sufficient) = infer(&system, &templates, &context()).unwrap();
    (invariant.text.concat(), is_sufficient)
}

#[test]
fn an_equation_and_an_order_prove_a_loop() {
    let (text, is_sufficient) = counting_loop(3);
    assert!(is_sufficient && text.contains("sum == 3 * i") && text.contains("i <=u n"), "{text}");
}

#[test]
fn a_counterexample_to_induction_prunes_what_all_samples_suggest() {
    let (text, is_sufficient) = counting_loop(4);
    assert!(!is_sufficient && !text.contains("sum == 3 * i") && text.contains("i <=u n"), "{text}");
}

/// The lemmas about abstracted operators, and the cases for a cell, lose no solution and add none.
#[test]
fn abstraction_changes_no_answer() {
    let (context, mut answers) = (context(), [0; 2]);
    for seed in 0..150 {
        let (words, mut random) = (&Words::rewriting(), fastrand::Rng::with_seed(seed));
        let [x, y, z] = [(); 3].map(|()| words.variable("x".into(), 8, Lifetime::Run));
        let (mut pool, mut memory) =
            (vec![x, y, words.offset(x, 3)], words.byte_array("m".into(), 8));
        let op = random.choice([Op::Mul, Op::Mul, Op::Udiv, Op::Urem, Op::Sdiv]).unwrap();
        for _ in 0..4 {
            let [a, b] = [(); 2].map(|()| pool[random.usize(..pool.len())]);
            memory = words.write(memory, a, b);
            pool.push(words.binary(op, a, b));
        }
        pool.push(words.read(memory, z));
        let mut exact = Prover::new(words, &context);
        let mut abstracting = Prover::abstracting(words, &[z], &context);
        for _ in 0..4 {
            // With the inputs fixed, a false lemma leaves no other solution.
            let inputs = [x, y].map(|input| words.is(input, random.u64(..6).wrapping_sub(1)));
            let [a, b] = [(); 2].map(|()| pool[random.usize(3..pool.len())]);
            let condition = words.and(words.all(inputs), words.not(words.less(a, b)));
            let found = exact.example(condition).unwrap();
            assert_eq!(
                abstracting.example(condition).unwrap().is_some(),
                found.is_some(),
                "{seed}"
            );
            answers[usize::from(found.is_some())] += 1;
            let holds =
                |found| Valuation::new(&Environment::of(found), 0, []).holds(words, condition);
            assert!(found.is_none_or(holds), "seed {seed}");
        }
    }
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}

#[test]
fn strength_reduction_is_proved_without_a_multiplier() {
    let (words, context) = (&Words::rewriting(), context());
    let [x, y] = [(); 2].map(|()| words.variable("x".into(), 64, Lifetime::Run));
    let times_y = |word| words.binary(Op::Mul, word, y);
    let failure = words.differ(times_y(words.offset(x, 1)), words.add(times_y(x), y));
    assert!(Prover::abstracting(words, &[], &context).example(failure).unwrap().is_none());
}

fn bounded_verdict(text: &str) -> Verdict {
    let model = btor2::parse(text.as_bytes()).unwrap().into();
    let deadline = std::time::Instant::now().checked_add(std::time::Duration::from_secs(60));
    let options = Options { engine: Engine::Bmc, bound: Some(2), deadline, ..Options::default() };
    check(&model, &options, &Monitor::default()).unwrap().verdict
}

/// No SAT solver finishes on the gates of these products.
#[test]
fn hardware_gets_linear_forms() {
    let text = "1 sort bitvec 64\n2 sort bitvec 1\n3 input 1\n4 input 1
        5 consth 1 9e3779b97f4a7c15\n6 add 1 3 4\n7 mul 1 6 5
        8 mul 1 3 5\n9 mul 1 4 5\n10 add 1 8 9\n11 neq 2 7 10\n12 bad 11";
    assert!(matches!(bounded_verdict(text), Verdict::Unreachable { .. } | Verdict::Proved { .. }));
}

/// `(x + s) + (y - s)` comes before `x + y`, which is where `s` starts.
#[test]
fn sweeping_does_not_start_a_state_at_itself() {
    let text = "1 sort bitvec 8\n2 sort bitvec 1\n3 state 1 x\n4 state 1 y\n5 state 1 s
        6 add 1 3 5\n7 sub 1 4 5\n8 add 1 6 7\n9 add 1 3 4\n10 init 1 5 9\n11 next 1 5 8
        12 redand 2 5\n13 bad 12";
    assert!(matches!(bounded_verdict(text), Verdict::Reachable { .. }));
}
