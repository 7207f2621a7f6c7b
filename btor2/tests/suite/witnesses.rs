//! Witnesses are written, read and checked.

use fastrand::Rng;
use rotor_btor2::{Meter, Property, is_witness, read_witnesses, write_witness};

use crate::{generate, parsed};

/// `armed` takes on the input. The bad state needs it and a 3 in cell 1 of the memory.
const MODEL: &str = "\
1 sort bitvec 1
2 sort bitvec 2
3 sort array 1 2
4 zero 1
5 input 1 arm
6 state 1 armed
7 init 1 6 4
8 next 1 6 5
9 state 3 memory
10 next 3 9 9
11 read 2 9 -4
12 redand 1 11
13 and 1 6 12
14 bad 13
15 nand 1 5 6
16 constraint 15
";

const WITNESS: &str = "\
sat
b0
#0
1 [*] 00 memory#0
1 [1] 11 memory#0
@0
0 1 arm@0
@1
0 0 arm@1
.
";

fn check(text: &str) -> Result<Vec<usize>, String> {
    let model = parsed(MODEL);
    let witnesses = read_witnesses(&model, text.as_bytes(), &Meter::unlimited())
        .map_err(|error| error.to_string())?;
    witnesses[0].check(&model).map_err(|error| error.to_string())
}

#[test]
fn written_witnesses_read_back_as_the_same_trace() {
    for seed in 0..200 {
        let model = parsed(&generate::model_text(seed));
        let trace = generate::trace(&mut Rng::with_seed(seed), &model, 3);
        let mut text = Vec::new();
        write_witness(&model, Property::Bad(1), &trace, &mut text).unwrap();
        let [witness] = &read_witnesses(&model, &text, &Meter::unlimited()).unwrap()[..] else {
            panic!("seed {seed}")
        };
        assert_eq!((&witness.bads[..], &witness.trace), (&[1][..], &trace), "seed {seed}");
    }
}

#[test]
fn the_written_form_is_that_of_btormc() {
    let model = parsed(MODEL);
    let trace = &read_witnesses(&model, WITNESS.as_bytes(), &Meter::unlimited()).unwrap()[0].trace;
    let mut text = Vec::new();
    write_witness(&model, Property::Bad(0), trace, &mut text).unwrap();
    assert_eq!(String::from_utf8(text).unwrap(), WITNESS);
    assert!(is_witness(WITNESS.as_bytes()) && !is_witness(MODEL.as_bytes()));
}

#[test]
fn the_habits_of_other_checkers_are_accepted() {
    for text in [
        WITNESS.replace('\n', "\r\n").replace(' ', "\t"),
        format!("[log] solving\n{WITNESS}[log] done\n"),
        WITNESS.replace("#0\n1 [*] 00", "#0\n0 0\n1 [*] 00").replace("@1\n0", "#1\n0 1\n@1\n0"),
        WITNESS.replace("\n.", "\n@2\n0 1\n@3\n0 1\n."),
        "sat\nb0\n#0\n1 11\n@0\n0 1\n@1\n.".into(),
    ] {
        assert_eq!(check(&text), Ok(vec![1]), "{text}");
    }
}

#[test]
fn a_flaw_is_named() {
    for (old, new, message) in [
        ("b0\n", "", "names no property"),
        ("b0", "b1", "line 2: the model has no property `b1`"),
        ("[1] 11", "[1] 10", "b0 holds at no step"),
        ("[1] 11", "[1] 111", "line 5: `111` has 3 digits"),
        ("[*] 00", "[1] 00", "line 5: an earlier line of this step gives another value"),
        ("1 [*] 00", "0 1", "line 4 of the witness contradicts the model"),
        ("0 1 arm", "1 1 arm", "line 7: the model has no input 1"),
        ("0 0 arm", "0 1 arm", "constraint 0 does not hold at step 1"),
        ("\n@1", "\n@2", "line 8: expected step 1, found step 2"),
        (".\n", "", "line 9: the witness ends without its final `.`"),
        ("b0\n", "b0\n.\n", "the trace has no step"),
    ] {
        let error = check(&WITNESS.replace(old, new)).unwrap_err();
        assert!(error.contains(message), "{old} -> {new}: {error}");
    }
}

#[test]
fn a_star_on_a_determined_array_stands_for_the_unlisted_cells() {
    let restating = |lines| {
        check(&format!("sat\nb0\n#0\n1 [*] 00\n1 [0] 11\n1 [1] 11\n@0\n0 1\n#1\n{lines}@1\n."))
    };
    assert_eq!(restating("1 [*] 11\n"), Ok(vec![1]));
    assert_eq!(restating("1 [*] 01\n1 [0] 11\n1 [1] 11\n"), Ok(vec![1]));
    assert!(restating("1 [*] 00\n").unwrap_err().contains("contradicts"));
}
