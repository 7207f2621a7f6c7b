//! Models that only one technique decides soon.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rotor_engine::{BvddUse, Engine, Monitor, Options, Outcome, Verdict, check};

fn outcome(text: &str, options: Options) -> Outcome {
    let model = Arc::new(btor2::parse(text.as_bytes()).unwrap());
    check(&model, &Options { jobs: NonZeroUsize::new(1), ..options }, &Monitor::default()).unwrap()
}

/// The verdict of BMC, which must be that of the diagrams.
fn bounded(text: &str, bound: usize) -> Verdict {
    // The solver's BMC takes the safe depth from the diagrams, and so might be the first to answer.
    runtime::tuning::set("weight.bmc", 0).unwrap();
    let found =
        outcome(text, Options { engine: Engine::Bmc, bound: Some(bound), ..Options::default() });
    assert_eq!(found.configuration, "bmc.diagrams");
    found.verdict
}

#[test]
fn simulation_fills_a_deep_queue_that_is_never_pushed_and_popped_at_once() {
    let queue = "1 sort bitvec 1\n2 sort bitvec 16\n3 input 1 push\n4 input 1 pop\n\
        5 zero 2\n6 state 2 level\n7 init 2 6 5\n8 uext 2 3 15\n9 uext 2 4 15\n10 add 2 6 8\n\
        11 sub 2 10 9\n12 next 2 6 11\n13 nand 1 3 4\n14 constraint 13\n15 redor 1 6\n\
        16 implies 1 4 15\n17 constraint 16\n18 constd 2 3000\n19 eq 1 6 18\n20 bad 19\n";
    let options = Options { no_bvdd: vec![BvddUse::Reach, BvddUse::Bmc], ..Options::default() };
    let Outcome { verdict, backend, .. } = outcome(queue, options);
    assert!(matches!(verdict, Verdict::Reachable { trace, .. } if trace.steps.len() > 3000));
    assert_eq!(backend, "simulation");
}

#[test]
fn narrow_inputs_are_carried_through_wide_remainders() {
    let verdict = bounded(include_str!("../../examples/remainder.btor2"), 24);
    assert!(matches!(verdict, Verdict::Unreachable { .. }), "{verdict:?}");
}

#[test]
fn narrow_inputs_index_a_large_array() {
    // Each input counts up a cell far apart from the others. One of them gets to 3.
    let histogram = "1 sort bitvec 1\n2 sort bitvec 3\n3 sort bitvec 64\n4 sort array 3 2\n\
        5 input 2 key\n6 zero 2\n7 state 4 counts\n8 init 4 7 6\n9 uext 3 5 61\n\
        10 consth 3 9e3779b97f4a7c15\n11 mul 3 9 10\n12 read 2 7 11\n13 inc 2 12\n\
        14 write 4 7 11 13\n15 next 4 7 14\n16 add 3 10 10\n17 read 2 7 16\n18 constd 2 3\n\
        19 eq 1 17 18\n20 bad 19\n";
    assert!(matches!(bounded(histogram, 2), Verdict::Unreachable { .. }));
    let verdict = bounded(histogram, 5);
    assert!(matches!(verdict, Verdict::Reachable { trace, .. } if trace.steps.len() == 4));
}

/// One loop fills an array of 100,000 cells with `i + 7`. A second checks each.
const FILL_AND_CHECK: &str = "1 sort bitvec 1\n2 sort bitvec 32\n3 sort array 2 2\n4 zero 2\n5 zero 1\n6 state 3 cells\n\
         7 state 2 i\n8 init 2 7 4\n9 state 1 is_checking\n10 init 1 9 5\n11 constd 2 100000\n\
         12 slt 1 7 11\n13 inc 2 7\n14 ite 2 12 13 4\n15 next 2 7 14\n16 or 1 9 -12\n17 next 1 9 16\n\
         18 constd 2 7\n19 add 2 7 18\n20 write 3 6 7 19\n21 ite 3 16 6 20\n22 next 3 6 21\n\
         23 constd 2 7\n24 add 2 7 23\n25 read 2 6 7\n26 neq 1 25 24\n27 and 1 9 12\n\
         28 and 1 27 26\n29 bad 28\n";

#[test]
fn an_invariant_quantifies_over_the_cells_that_a_loop_has_filled() {
    let options = Options { certificate: true, ..Options::default() };
    let Outcome { verdict, backend, warnings, .. } = outcome(FILL_AND_CHECK, options);
    assert!(matches!(verdict, Verdict::Proved { certificate: Some(_), .. }), "{verdict:?}");
    assert!(matches!(&warnings[..], [only] if only.contains("quantifies")), "{warnings:?}");
    assert_eq!(backend, "invariants");
}

/// The same for any length, with locations 0 to 2 in a word: fill, check, and fail.
const NUMBERED_LOCATIONS: &str = "1 sort bitvec 1\n2 sort bitvec 32\n3 sort array 2 2\n4 zero 2\n\
    5 one 2\n6 constd 2 2\n7 state 3 cells\n8 state 2 i\n9 init 2 8 4\n10 state 2 n\n\
    11 next 2 10 10\n12 state 2 pc\n13 init 2 12 4\n14 ult 1 8 10\n15 inc 2 8\n16 ite 2 14 15 4\n\
    17 next 2 8 16\n18 eq 1 12 4\n19 and 1 18 14\n20 write 3 7 8 6\n21 ite 3 19 20 7\n\
    22 next 3 7 21\n23 read 2 7 8\n24 neq 1 23 6\n25 and 1 14 24\n26 ite 2 25 6 12\n\
    27 ite 2 14 4 5\n28 ite 2 18 27 26\n29 next 2 12 28\n30 eq 1 12 6\n31 bad 30\n";

#[test]
fn a_word_can_be_the_program_counter() {
    let deadline = Some(Instant::now() + Duration::from_secs(120));
    let options = Options { certificate: true, deadline, ..Options::default() };
    let Outcome { verdict, backend, .. } = outcome(NUMBERED_LOCATIONS, options.clone());
    assert!(matches!(verdict, Verdict::Proved { certificate: Some(_), .. }), "{verdict:?}");
    assert_eq!(backend, "invariants");
    let skipping = NUMBERED_LOCATIONS.replace("init 2 8 4", "init 2 8 5");
    assert!(matches!(outcome(&skipping, options).verdict, Verdict::Reachable { .. }));
}

#[test]
fn simulation_holds_a_reset_still_for_thousands_of_steps() {
    let timer = "1 sort bitvec 1\n2 sort bitvec 16\n3 input 1 reset\n4 zero 2\n5 state 2\n\
        6 init 2 5 4\n7 inc 2 5\n8 ite 2 3 4 7\n9 next 2 5 8\n10 constd 2 5000\n11 eq 1 5 10\n\
        12 state 2 noise\n13 input 2\n14 next 2 12 13\n15 redor 1 12\n16 and 1 11 15\n17 bad 16\n";
    let options = Options { no_bvdd: BvddUse::ALL.into(), ..Options::default() };
    let Outcome { verdict, backend, .. } = outcome(timer, options);
    assert!(matches!(verdict, Verdict::Reachable { trace, .. } if trace.steps.len() > 5000));
    assert_eq!(backend, "simulation");
}

/// Two copies of an accumulator. One stores its operands, and the other their sum.
const RETIMED: &str = "1 sort bitvec 1\n2 sort bitvec 24\n3 input 2 a\n4 input 2 b\n5 zero 2\n\
     6 state 2\n7 init 2 6 5\n8 next 2 6 3\n9 state 2\n10 init 2 9 5\n11 next 2 9 4\n\
     12 add 2 6 9\n13 state 2\n14 init 2 13 5\n16 add 2 13 12\n17 next 2 13 16\n\
     18 state 2\n19 init 2 18 5\n20 add 2 3 4\n21 next 2 18 20\n\
     22 state 2\n23 init 2 22 5\n25 add 2 22 18\n26 next 2 22 25\n\
     27 slice 1 13 23 23\n28 slice 1 22 23 23\n29 xor 1 27 28\n30 bad 29\n";

#[test]
fn the_engines_move_to_what_the_background_pass_leaves() {
    let model = btor2::parse(RETIMED.as_bytes()).unwrap();
    let gates = Arc::new(rotor_engine::to_gates(&model).unwrap());
    let options = Options { jobs: NonZeroUsize::new(1), ..Options::default() };
    let monitor = Monitor::default();
    let Outcome { verdict, .. } = check(&gates, &options, &monitor).unwrap();
    assert!(matches!(verdict, Verdict::Proved { .. }), "{verdict:?}");
    let passes = monitor.statistics().passes;
    let pass = passes.iter().find(|pass| pass.name == "signal correspondence").unwrap();
    assert!(2 * pass.after.nodes < pass.before.nodes);
}
