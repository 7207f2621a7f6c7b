//! Models that only an abstraction proves, each with a twin that has a bug.

use std::num::NonZeroUsize;
use std::sync::Arc;

use rotor_engine::{Backend, Engine, Monitor, Options, Outcome, Verdict, check};

/// A memory whose cell at a fixed, unknown address is shadowed by a register.
const SHADOWED_CELL: &str = "
1 sort bitvec 1
2 sort bitvec 64
3 sort bitvec 8
4 sort array 2 3
5 input 2 address
6 input 3 data
7 zero 3
8 state 4 memory
9 init 4 8 7
10 state 3 shadow
11 init 3 10 7
12 state 2 watched
13 next 2 12 12
14 write 4 8 5 6
15 next 4 8 14
16 RELATION 1 5 12
17 ite 3 16 6 10
18 next 3 10 17
19 read 3 8 12
20 neq 1 19 10
21 bad 20
";

/// A memory that takes only small values, and is read anywhere one step before the check.
const SMALL_CELLS: &str = "
1 sort bitvec 1
2 sort bitvec 32
3 sort bitvec 8
4 sort array 2 3
5 input 2 address
6 input 3 data
7 zero 3
8 state 4 memory
9 init 4 8 7
10 constd 3 100
11 RELATION 1 6 10
12 write 4 8 5 6
13 ite 4 11 12 8
14 next 4 8 13
15 input 2 probe
16 read 3 8 15
17 state 3 loaded
18 init 3 17 7
19 next 3 17 16
20 ugte 1 17 10
21 bad 20
";

/// Two quotients of registers that are loaded alike, though by different logic.
const TWIN_QUOTIENTS: &str = "
1 sort bitvec 1
2 sort bitvec 32
3 input 2 x
4 input 2 y
5 zero 2
6 state 2 a
7 state 2 b
8 state 2 c
9 state 2 d
10 init 2 6 5
11 init 2 7 5
12 init 2 8 5
13 init 2 9 5
14 xor 2 3 4
15 RELATION 2 14 4
16 next 2 6 3
17 next 2 7 4
18 next 2 8 15
19 next 2 9 4
22 udiv 2 6 7
23 udiv 2 8 9
24 neq 1 22 23
25 bad 24
";

/// Two wide counters that start at one unknown value.
const LOCKSTEP: &str = "
1 sort bitvec 1
2 sort bitvec 64
3 input 2 stride
4 state 2 a
5 state 2 b
6 init 2 5 4
7 add 2 4 3
8 RELATION 2 5 3
9 next 2 4 7
10 next 2 5 8
11 state 1 differed
12 zero 1
13 init 1 11 12
14 neq 1 4 5
15 next 1 11 14
16 bad 11
";

fn solve(template: &str, relation: &str, options: &Options) -> Outcome {
    let model = btor2::parse(template.replace("RELATION", relation).as_bytes()).unwrap();
    check(&Arc::new(model), options, &Monitor::default()).unwrap()
}

fn on_both_levels(engine: Engine, certificate: bool) -> [Options; 2] {
    [None, Some(Backend::Builtin)].map(|backend| Options {
        engine,
        solver: backend,
        certificate,
        jobs: NonZeroUsize::new(1),
        ..Options::default()
    })
}

#[test]
fn a_cell_at_a_fixed_index_is_tracked_with_a_certificate() {
    for options in [Engine::Ic3, Engine::Cegar].map(|e| on_both_levels(e, true)).concat() {
        let verdict = solve(SHADOWED_CELL, "eq", &options).verdict;
        assert!(matches!(verdict, Verdict::Proved { certificate: Some(_), .. }), "{options:?}");
        let verdict = solve(SHADOWED_CELL, "ulte", &options).verdict;
        assert!(matches!(verdict, Verdict::Reachable { .. }), "{options:?}");
    }
}

#[test]
fn a_prophecy_proves_a_fact_of_all_cells_with_a_quantified_certificate() {
    for options in [Engine::Ic3, Engine::Cegar].map(|e| on_both_levels(e, true)).concat() {
        let Outcome { verdict, warnings, .. } = solve(SMALL_CELLS, "ult", &options);
        assert!(matches!(verdict, Verdict::Proved { certificate: Some(_), .. }), "{options:?}");
        assert!(matches!(&warnings[..], [only] if only.contains("quantifies")), "{warnings:?}");
        let verdict = solve(SMALL_CELLS, "ulte", &options).verdict;
        assert!(matches!(verdict, Verdict::Reachable { .. }), "{options:?}");
    }
}

#[test]
fn equal_operands_give_equal_results_of_a_cut_operator() {
    for options in on_both_levels(Engine::Cegar, false) {
        let verdict = solve(TWIN_QUOTIENTS, "xor", &options).verdict;
        assert!(matches!(verdict, Verdict::Proved { .. }), "{options:?}");
        let verdict = solve(TWIN_QUOTIENTS, "and", &options).verdict;
        assert!(matches!(verdict, Verdict::Reachable { .. }), "{options:?}");
    }
}

#[test]
fn a_word_predicate_relates_wide_counters() {
    let [_, options] = on_both_levels(Engine::Ic3, true);
    let verdict = solve(LOCKSTEP, "add", &options).verdict;
    assert!(matches!(verdict, Verdict::Proved { certificate: Some(_), .. }));
    assert!(matches!(solve(LOCKSTEP, "sub", &options).verdict, Verdict::Reachable { .. }));
}

/// A state starts at one cell of a table, and is the index of an earlier read of that table.
const SELF_INDEXED: &str = "
1 sort bitvec 1
2 sort bitvec 8
3 sort array 2 2
4 input 3 table
5 state 2 p
6 state 2 q
7 read 2 4 5
8 zero 2
9 read 2 4 8
10 init 2 5 9
11 init 2 6 9
12 next 2 5 5
13 next 2 6 6
14 RELATION 1 5 6
15 redor 1 7
16 and 1 14 15
17 bad 16
";

#[test]
fn a_read_in_an_init_does_not_come_to_depend_on_its_state() {
    for options in on_both_levels(Engine::Cegar, true) {
        let verdict = solve(SELF_INDEXED, "neq", &options).verdict;
        assert!(matches!(verdict, Verdict::Proved { certificate: Some(_), .. }), "{options:?}");
        let verdict = solve(SELF_INDEXED, "eq", &options).verdict;
        assert!(matches!(verdict, Verdict::Reachable { .. }), "{options:?}");
    }
}

/// One register takes a product at every step, and the other only after its operand has changed.
const GATED_PRODUCT: &str = "
1 sort bitvec 1
2 sort bitvec WIDTH
3 input 2 data
4 input 1 load
5 zero 2
6 one 1
7 state 2 operand
8 ite 2 4 3 7
9 next 2 7 8
10 state 1 is_new
11 init 1 10 6
12 RELATION 1 4 6
13 next 1 10 12
14 state 2 factor
15 next 2 14 14
16 mul 2 7 14
17 state 2 eager
18 init 2 17 5
19 next 2 17 16
20 state 2 lazy
21 init 2 20 5
22 ite 2 10 16 20
23 next 2 20 22
24 neq 1 17 20
25 bad 24
";

#[test]
fn a_cut_operator_gives_the_same_result_a_step_later() {
    // A certificate is checked on the real multiplier, so it gets a narrow one.
    for (width, certificate) in [("64", false), ("8", true)] {
        let (model, [_, options]) =
            (GATED_PRODUCT.replace("WIDTH", width), on_both_levels(Engine::Cegar, certificate));
        let verdict = solve(&model, "and", &options).verdict;
        assert!(
            matches!(verdict, Verdict::Proved { certificate: proof, .. } if proof.is_some() == certificate)
        );
        assert!(matches!(solve(&model, "xor", &options).verdict, Verdict::Reachable { .. }));
    }
}
