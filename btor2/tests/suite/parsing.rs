//! What the parser refuses, and what it puts up with.

use fastrand::Rng;
use rotor_btor2::{PrintStyle, parse, read_file};

use crate::{generate, parsed, printed};

const PRELUDE: &str = "\
; A comment and a blank line count as lines.

1 sort bitvec 1
2 sort bitvec 4
3 sort array 2 2
4 input 1
5 state 2
6 state 3
7 next 2 5 5
";

#[test]
fn errors_name_the_line_and_the_cause() {
    for (line, cause) in [
        ("x input 1", "expected an id, found `x`"),
        ("0 input 1", "ids start at 1"),
        ("4 input 1", "id 4 is already defined"),
        ("99999999999999999999 input 1", "too large for an id"),
        ("8 frob 1 4", "unknown keyword `frob`"),
        ("8 \x1b[2J 1", "unknown keyword `\\x1b[2J`"),
        ("8 sort bitvec 0", "the width 0 is not from 1"),
        ("8 sort bitvec 4000000000", "the width 4000000000 is not from 1"),
        ("8 input 4", "id 4 is no sort"),
        ("8 and 1 4", "the line ends where an operand should be"),
        ("8 and 1 4 8", "id 8 is not defined"),
        ("8 and 1 4 1", "id 1 is a sort"),
        ("8 and 1 4 7", "id 7 has no value"),
        ("8 and 1 4 5", "operand 2 of `and` must be bitvec 1, not bitvec 4"),
        ("8 not 1 5", "the result is bitvec 4, where bitvec 1 is expected"),
        ("8 read 2 -6 5", "cannot be negated"),
        ("8 slice 1 5 4 4", "cannot slice bits 4 to 4 of 4"),
        ("8 uext 2 5 4294967295", "the result is"),
        ("8 const 2 101", "has 3 digits, but needs 4"),
        ("8 constd 2 16", "does not fit in 4 bits"),
        ("8 constd 2 -9", "does not fit in 4 bits"),
        ("8 consth 2 0x1", "no hexadecimal number"),
        ("8 zero 3", "a constant must be a bit-vector"),
        ("8 next 1 4 4", "must be a state"),
        ("8 next 2 5 5", "already has a `next`"),
        ("8 init 3 6 4", "the initial value is bitvec 1"),
        ("8 bad 5", "the condition is bitvec 4"),
        ("8 justice 18446744073709551615 4", "the line ends"),
        ("8 input 1 two words", "unexpected `words` after the symbol `two`"),
    ] {
        let error = parse(format!("{PRELUDE}{line}\n20 input 1\n").as_bytes()).unwrap_err();
        assert!(error.line == 10 && error.cause.contains(cause), "{line}: {error}");
    }
}

#[test]
fn cyclic_init_is_refused_at_an_init_on_the_cycle() {
    for (inits, lines) in [
        ("5 init 1 2 2", 5..=5),
        ("5 init 1 2 -2", 5..=5),
        ("5 init 1 2 3\n6 init 1 3 4\n7 not 1 3\n8 init 1 4 7", 6..=8),
    ] {
        let text = format!("1 sort bitvec 1\n2 state 1\n3 state 1\n4 state 1\n{inits}");
        let error = parse(text.as_bytes()).unwrap_err();
        assert!(error.cause.contains("cyclic") && lines.contains(&error.line), "{inits}: {error}");
    }
}

#[test]
fn untidy_files_give_the_same_model() {
    let tidy = generate::model_text(1);
    let utf16 = format!("\u{feff}{tidy}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let untidy: [Vec<u8>; 9] = [
        format!("\u{feff}{tidy}").into(),
        tidy.replace('\n', "\r\n").into(),
        tidy.replace('\n', "\r").into(),
        tidy.replace(' ', "\t").into(),
        tidy.replace(' ', "   ").replace('\n', " \n\n\t").into(),
        tidy.replace('\n', " ; why not\n").into(),
        tidy.trim_end().into(),
        [b"; caf\xe9\n", tidy.as_bytes()].concat(),
        utf16,
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (position, bytes) in untidy.iter().enumerate() {
        std::fs::write(&file, bytes).unwrap();
        let model =
            parse(&read_file(file.path(), &rotor_btor2::Meter::unlimited()).unwrap()).unwrap();
        let [found, expected] =
            [model, parsed(&tidy)].map(|m| printed(&m, PrintStyle::WithSymbols));
        assert_eq!(found, expected, "variant {position}");
    }
}

#[test]
fn ids_may_be_huge_and_out_of_order() {
    let model = parsed("9000000000000000000 sort bitvec 1\n7 input 9000000000000000000\n3 bad 7");
    assert_eq!(printed(&model, PrintStyle::Canonical), "1 sort bitvec 1\n2 input 1\n3 bad 2\n");
}

#[test]
fn damaged_bytes_give_a_model_or_an_error_inside_the_text() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let mut text = generate::model_text(seed / 20).into_bytes();
        text.truncate(rng.usize(1..text.len()));
        let at = rng.usize(..text.len());
        text[at] = rng.u8(..);
        match parse(&text) {
            Ok(model) => {
                assert!(parse(printed(&model, PrintStyle::WithSymbols).as_bytes()).is_ok())
            }
            Err(error) => assert!(error.line <= text.split(|byte| b"\r\n".contains(byte)).count()),
        }
    }
}
