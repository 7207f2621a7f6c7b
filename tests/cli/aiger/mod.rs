//! AIGER.

mod certificates;
mod random;

use rotor::{Design, ReadOptions};

use crate::{Folder, assert_mentions};

/// A latch that takes the input, and their conjunction as an output.
const BINARY: &[u8] = b"aig 3 1 1 1 1\n2\n6\n\x02\x02i0 a b\no0 twice\nc\nany \xff text";

#[test]
fn an_output_of_an_old_file_is_a_property() {
    let folder = Folder::new();
    folder.write("old.aig", BINARY);
    let answer = folder.json("solve old.aig --bound 5 --witness witness --vcd waves", 1);
    assert_eq!(answer["property_name"], "twice");
    assert_eq!(folder.read("witness"), "1\nb0\n0\n1\n1\n.\n");
    assert!(folder.read("waves").contains(" a_b $end"));
    // Beside a bad state, it is only an output.
    folder.write("new.aag", "aag 1 1 0 1 0 1\n2\n2\n0\n");
    assert_eq!(folder.json("solve new.aag", 0)["verdict"], "proved");
}

#[test]
fn a_witness_is_checked() {
    let folder = Folder::new();
    folder.write("old.aig", BINARY);
    folder.write("witness", "c found by hand\n1\nb0\nx\n1\n1\nx\n.\n");
    assert_mentions(&folder.json("certify old.aig witness", 0)["meaning"], "at step 1");
    for (witness, reason) in [
        ("1\nb0\n0\n1\nx\n.\n", "holds at no step"),
        ("1\nb0\n1\n1\n.\n", "line 3 of the witness contradicts"),
        ("1\nb0\n0\n11\n.\n", "line 4: the line has 2 values for 1 inputs"),
        ("1\nb1\n0\n1\n.\n", "no property `b1`"),
        ("1\nb0\n0\n1\n1\n", "the final `.`"),
        ("0\nb0\n.\n", "no witness"),
    ] {
        folder.write("witness", witness);
        assert_mentions(&folder.json("certify old.aig witness", 1)["reason"], reason);
    }
    assert_mentions(&folder.json("certify memory.btor2 witness", 1)["reason"], "with words");
}

#[test]
fn a_fault_is_named_with_its_place() {
    let folder = Folder::new();
    let faults: [(&[u8], &str); 15] = [
        (b"aag 1 1 0 1\n", "line 1: the line ends where the number of gates should be"),
        (b"aag 1 2 0 0 0\n2\n4\n", "line 1: the header has 1 variables, but defines 2"),
        (b"aag 1 1 0 1 0\n2\n", "line 3: the file ends where an output should be"),
        (b"aag 1 1 0 1 0\n2\n4\n", "line 3: literal 4 is beyond"),
        (b"aag 2 1 0 1 0\n2\n4\n", "line 3: literal 4 is not defined"),
        (b"aag 2 2 0 0 0\n2\n2\n", "line 3: literal 2 is defined twice"),
        (b"aag 2 0 0 0 2\n2 4 1\n4 3 1\n", "line 3: literal 3 is on a cycle of gates"),
        (b"aag 1 0 1 0 0\n2 2 3\n", "line 2: the reset value depends on its latch"),
        (b"aag 1 1 0 0 0\n2\n3\n", "line 3: `3` is no symbol"),
        (b"aig 2 1 0 0 1\n\x05\x00", "byte 14: gate 4 has an operand below zero"),
        (b"aig 2 1 0 0 1\n\x82", "byte 15: the file ends within its gates"),
        (b"aig 2 1 0 0 1\r\n\x02\x00", "line 1: the line ends of this binary file have been"),
        (b"aig 2 1 0 0 1\r\x02\x00", "line 1: the line ends of this binary file have been"),
        (b"aig 20000000 20000000 0 0 0\n", "line 1: the header claims 20000000 inputs"),
        (b"aig 20000000 0 0 0 20000000\n", "byte 28: the file ends within its gates"),
    ];
    for (text, message) in faults {
        folder.write("faulty", text);
        folder.run("solve faulty").assert_error(&format!("faulty: {message}"));
    }
    assert_eq!(folder.json("solve faulty", 2)["offset"], 28);
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    let ascii = Folder::new().read("handshake.aag").into_bytes();
    for whole in [BINARY, &ascii].repeat(2000) {
        let mut damaged = whole[..random.usize(1..=whole.len())].to_vec();
        let place = random.usize(..damaged.len());
        damaged[place] = random.choice(*b"0123456789 \n\xffcj").unwrap();
        refused += u32::from(Design::parse("it.aig", &damaged, &ReadOptions::default()).is_err());
    }
    assert!((2000..4000).contains(&refused), "{refused}");
}

#[test]
fn a_long_chain_of_gates_may_come_backwards() {
    const GATES: usize = 200_000;
    let last = 2 * (GATES + 1);
    let gates = (2..=GATES + 1).rev().map(|own| format!("{} {} 2\n", 2 * own, 2 * own - 1));
    let text = format!("aag {} 1 0 1 {GATES}\n2\n{last}\n{}", GATES + 1, gates.collect::<String>());
    let folder = Folder::new();
    folder.write("chain.aag", text);
    assert_eq!(folder.json("solve chain.aag", 1)["step"], 0);
}
