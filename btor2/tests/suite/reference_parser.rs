//! Compares the parser with that of btor2tools.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::io::Write;

use btor2tools_sys as sys;
use fastrand::Rng;
use rotor_btor2::{BitVec, Model, Op, PrintStyle, Sort, Term, parse};

use crate::{generate, parsed, printed};

/// What btor2tools refuses, though it has a clear meaning.
const ONLY_THEY_REFUSE: [&str; 5] = [
    "id out-of-order",
    "state id must be greater",
    "inputs are not allowed in initialization",
    "expected bit-vector constant as second argument",
    "expected bitvec sort for output",
];

/// What btor2tools forgets to check.
const ONLY_WE_REFUSE: [&str; 5] =
    ["cannot slice", "cannot be negated", "the result is", "the initial value is array", "cyclic"];

/// A line as btor2tools reads it.
struct Line {
    id: u64,
    keyword: String,
    operands: Vec<i64>,
    constant: Option<String>,
    symbol: Option<String>,
}

#[allow(unsafe_code)]
fn their_lines(text: &str) -> Result<Vec<Line>, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let path = CString::new(file.path().to_str().unwrap()).unwrap();
    // SAFETY: The parser owns its lines and their strings, and all is copied before it is deleted.
    // `args` holds `nargs` numbers.
    unsafe {
        let string = |text: *const c_char| {
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        };
        let (stream, parser) = (sys::fopen(path.as_ptr(), c"r".as_ptr()), sys::btor2parser_new());
        assert!(!stream.is_null());
        let result = if sys::btor2parser_read_lines(parser, stream) == 0 {
            Err(string(sys::btor2parser_error(parser)).unwrap())
        } else {
            let mut cursor = sys::btor2parser_iter_init(parser);
            let lines = std::iter::from_fn(|| sys::btor2parser_iter_next(&mut cursor).as_ref());
            let copy = |line: &sys::Btor2Line| Line {
                id: line.id as u64,
                keyword: string(line.name).unwrap(),
                operands: (0..line.nargs as usize).map(|index| *line.args.add(index)).collect(),
                constant: string(line.constant),
                symbol: string(line.symbol),
            };
            Ok(lines.map(copy).collect())
        };
        sys::btor2parser_delete(parser);
        sys::fclose(stream);
        result
    }
}

fn their_constant(line: &Line, width: u32) -> BitVec {
    let digits = line.constant.as_deref().unwrap_or_default();
    let number =
        |digits, radix| BitVec::new(width, dashu_int::UBig::from_str_radix(digits, radix).unwrap());
    match (line.keyword.as_str(), digits.strip_prefix('-')) {
        ("zero", _) => BitVec::zero(width),
        ("one", _) => BitVec::one(width),
        ("ones", _) => BitVec::ones(width),
        ("const", _) => number(digits, 2),
        ("consth", _) => number(digits, 16),
        ("constd", None) => number(digits, 10),
        ("constd", Some(magnitude)) => number(magnitude, 10).negate(),
        (other, _) => panic!("`{other}` is no constant"),
    }
}

/// Checks that `model` says what `lines` say. Every line with a value must have a symbol.
fn assert_same(mut model: Model, lines: &[Line]) {
    let states = model.states.iter().map(|state| &state.signal);
    let signals = states.chain(&model.inputs).chain(&model.wires);
    let by_id: HashMap<_, _> = signals.map(|signal| (signal.id.unwrap(), signal)).collect();
    let mut counts = HashMap::<&str, usize>::new();
    for line in lines.iter().filter(|line| line.keyword != "sort") {
        let operand = |&id: &i64| {
            let term = by_id[&id.unsigned_abs()].term;
            if id > 0 { term } else { model.terms.apply(Op::Not, &[term]).unwrap() }
        };
        let operands: Vec<Term> = line.operands.iter().map(operand).collect();
        let position = *counts.entry(&line.keyword).and_modify(|count| *count += 1).or_default();
        let state = || model.states.iter().find(|state| state.signal.term == operands[0]).unwrap();
        match line.keyword.as_str() {
            "input" => assert_eq!(model.inputs[position].name, line.symbol),
            "state" => assert_eq!(model.states[position].signal.name, line.symbol),
            "bad" => assert_eq!(model.bads[position].term, operands[0]),
            "constraint" => assert_eq!(model.constraints[position].term, operands[0]),
            "fair" => assert_eq!(model.fairness[position].term, operands[0]),
            "output" => assert_eq!(model.outputs[position].term, operands[0]),
            "justice" => assert_eq!(model.justice[position].conditions, operands),
            "next" => assert_eq!(state().next, Some(operands[1])),
            "init" => {
                let init = state().init.unwrap();
                let is_fill = matches!(model.terms[init].op, Op::Fill(_));
                assert_eq!(if is_fill { model.terms[init].args[0] } else { init }, operands[1]);
            }
            keyword => {
                let signal = by_id[&line.id];
                let node = model.terms[signal.term];
                assert_eq!((&signal.name, node.operands()), (&line.symbol, &operands[..]));
                match (node.op, node.sort) {
                    (Op::Const(id), Sort::Bits(width)) => {
                        assert_eq!(model.terms[id], their_constant(line, width));
                    }
                    _ => assert_eq!(node.op.name(), keyword),
                }
            }
        }
    }
}

/// `text` with a line lost, or with a word before a symbol lost or changed.
fn mutated(rng: &mut Rng, text: &str) -> String {
    let mut lines: Vec<Vec<String>> =
        text.lines().map(|line| line.split(' ').map(String::from).collect()).collect();
    let at = rng.usize(..lines.len());
    let earlier_id = lines[rng.usize(..=at)][0].clone();
    let line = &mut lines[at];
    let has_symbol = line.last().unwrap().starts_with(['n', 'p']);
    let word = rng.usize(..line.len() - usize::from(has_symbol));
    match rng.u8(..8) {
        0 => line.clear(),
        1 => line.truncate(word),
        2 => line[word] = rng.u32(..6).to_string(),
        3 => line[word] = format!("-{earlier_id}"),
        4 if has_symbol => line[1] = rng.choice(Op::PLAIN).unwrap().name().into(),
        _ => line[word] = earlier_id,
    }
    lines.iter().map(|line| line.join(" ") + "\n").collect()
}

#[test]
fn generated_models_are_read_alike() {
    for seed in 0..300 {
        let text = generate::model_text(seed);
        assert_same(parsed(&text), &their_lines(&text).unwrap());
    }
}

#[test]
fn mutated_models_are_read_alike_or_refused_at_the_same_line() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..3000 {
        let text = mutated(&mut Rng::with_seed(seed), &generate::model_text(seed / 10));
        match (parse(text.as_bytes()), their_lines(&text)) {
            (_, Err(theirs)) if ONLY_THEY_REFUSE.iter().any(|known| theirs.contains(known)) => {}
            (Err(ours), _) if ONLY_WE_REFUSE.iter().any(|known| ours.cause.contains(known)) => {}
            (Ok(model), Ok(lines)) => {
                assert_same(model, &lines);
                accepted += 1;
            }
            (Err(ours), Err(theirs)) => {
                // They blame the next line when one ends too early.
                let last = ours.line + usize::from(ours.cause.contains("the line ends"));
                let is_blamed = |line| theirs.starts_with(&format!("line {line}:"));
                assert!((ours.line..=last).any(is_blamed), "seed {seed}: {ours}, but {theirs}");
                refused += 1;
            }
            (ours, theirs) => panic!("seed {seed}: {:?}, but {:?}", ours.err(), theirs.err()),
        }
    }
    assert!(accepted > 100 && refused > 1000, "{accepted} accepted, {refused} refused");
}

#[test]
fn what_is_printed_suits_btor2tools() {
    let init_after_state = "1 sort bitvec 2\n2 state 1\n3 state 1\n4 inc 1 3\n5 init 1 2 4\n";
    for text in (0..100).map(generate::model_text).chain([init_after_state.into()]) {
        for style in [PrintStyle::Canonical, PrintStyle::WithSymbols] {
            assert_eq!(their_lines(&printed(&parsed(&text), style)).err(), None);
        }
    }
}
