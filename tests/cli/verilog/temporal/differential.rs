//! Random safety properties on random traces. `ROTOR_PROPERTIES` is their number.

use std::env;
use std::fmt::{self, Display, Formatter};

use btor2::{BitVec, Model, Signal, Simulator, Trace};
use fastrand::Rng;

use super::annex_f::{Letter, Literal, Property, Range, Sequence, Word};
use crate::Folder;

const SIGNALS: [&str; 5] = ["a", "b", "c", "go", "rst"];
const GO: Letter = 1 << 3;
const RESET: Letter = 1 << 4;
const PER_MODULE: u64 = 100;
const TRACES: usize = 4;
const TICKS: usize = 10;

#[test]
fn monitors_agree_with_the_formal_semantics() {
    let count = env::var("ROTOR_PROPERTIES").map_or(300, |it| it.parse().unwrap());
    let mut outcomes = [0; 2];
    for seed in 0..count / PER_MODULE {
        let mut generator = Generator(Rng::with_seed(seed));
        let mut properties =
            Vec::from_iter((0..PER_MODULE).map(|_| generator.property(3, Some(false))));
        let model = model_of(&mut properties);
        assert!(properties.len() as u64 >= PER_MODULE - 3, "too many are refused");
        for _ in 0..TRACES {
            let trace = generator.trace();
            for (property, found) in properties.iter().zip(first_failures(&model, &trace)) {
                let expected = first_failure(property, &trace);
                assert_eq!(found, [expected; 2], "seed {seed}: {property} on {trace:?}");
                outcomes[usize::from(expected.is_some())] += 1;
            }
        }
    }
    let [passes, failures] = outcomes;
    assert!(passes < 4 * failures && failures < 4 * passes, "{outcomes:?}");
}

/// Drops those whose monitors have too many states, or that slang takes for degenerate.
fn model_of(properties: &mut Vec<Property>) -> Model {
    let mut text = format!("module it(input clk, {});\n", SIGNALS.join(", "));
    for property in properties.iter() {
        for role in ["assert", "assume"] {
            text +=
                &format!("{role} property (@(posedge clk) disable iff (rst) go |-> {property});\n");
        }
    }
    let folder = Folder::new();
    folder.write("it.sv", text.clone() + "endmodule\n");
    let run = folder.run("convert it.sv -o it.btor2");
    let causes = [": this property has too many states", ": sequence "];
    if let Some((place, _)) = causes.iter().find_map(|cause| run.stderr.split_once(cause)) {
        let line: usize = place.rsplit(' ').next().unwrap().parse().unwrap();
        properties.remove(line / 2 - 1);
        return model_of(properties);
    }
    assert_eq!(run.status, Some(0), "{text}{run:?}");
    let model = btor2::parse(folder.read("it.btor2").as_bytes()).unwrap();
    assert_eq!([model.bads.len(), model.constraints.len()], [properties.len(); 2]);
    model
}

/// For each property, as an assertion and as an assumption.
fn first_failures(model: &Model, letters: &[Letter]) -> Vec<[Option<usize>; 2]> {
    let steps = letters.iter().map(|letter| {
        let value = |Signal { term, name, .. }: &Signal| {
            let signal = SIGNALS.iter().position(|&it| Some(it) == name.as_deref());
            (*term, BitVec::from_bits([signal.is_some_and(|it| letter >> it & 1 == 1)]).into())
        };
        model.variables().map(value).collect()
    });
    let trace = Trace { steps: steps.collect() };
    let mut simulator = Simulator::new(model, &trace);
    let mut failures = vec![[None; 2]; model.bads.len()];
    for tick in 0..letters.len() {
        for (at, [assertion, assumption]) in failures.iter_mut().enumerate() {
            let mut is_zero = |it: &Signal| simulator.value(it.term).bits().is_zero();
            *assertion = assertion.or((!is_zero(&model.bads[at])).then_some(tick));
            *assumption = assumption.or(is_zero(&model.constraints[at]).then_some(tick));
        }
        simulator.advance();
    }
    failures
}

fn first_failure(property: &Property, trace: &[Letter]) -> Option<usize> {
    (0..trace.len()).find(|&last| {
        let holds = Word { trace: &trace[..=last], ends_in_top: true }.satisfies(property);
        let mut enabled = (0..=last).rev().take_while(|&at| trace[at] & RESET == 0);
        enabled.any(|at| trace[at] & GO != 0 && !holds[at])
    })
}

struct Generator(Rng);

impl Generator {
    fn trace(&mut self) -> Vec<Letter> {
        let mut letter = |_| {
            let go = if self.0.u8(..3) == 0 { GO } else { 0 };
            self.0.u8(..GO) | go | if self.0.u8(..12) == 0 { RESET } else { 0 }
        };
        (0..TICKS).map(&mut letter).collect()
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.0.choice(choices).unwrap()
    }

    fn literal(&mut self) -> Literal {
        Literal { signal: self.0.u8(..3), value: self.0.bool() }
    }

    fn range(&mut self, may_be_open: bool) -> Range {
        let least = self.0.usize(..3);
        (least, (!may_be_open || self.0.u8(..3) > 0).then(|| least + self.0.usize(..3)))
    }

    /// Under `intersect`, annex F and every tool part ways on `first_match`, since ⊤ makes it early.
    fn sequence(&mut self, depth: u32, is_open: bool, has_free_length: bool) -> Sequence {
        let inner = |it: &mut Self, is_free| Box::new(it.sequence(depth - 1, is_open, is_free));
        let sequence = match if depth == 0 { 0 } else { self.0.u8(..12) } {
            1 if is_open => Sequence::Goto(self.literal(), self.range(true)),
            2 if is_open => Sequence::Nonconsecutive(self.literal(), self.range(true)),
            3 => Sequence::Throughout(self.literal(), inner(self, false)),
            4 => Sequence::Repeat(inner(self, has_free_length), self.range(is_open)),
            5 => Sequence::Later(self.range(is_open), inner(self, has_free_length)),
            6 if has_free_length => Sequence::FirstMatch(inner(self, true)),
            7 => {
                let operator = self.pick(&["intersect", "within"]);
                Sequence::Binary(operator, inner(self, false), inner(self, false))
            }
            8 => {
                let operator = self.pick(&["and", "or"]);
                Sequence::Binary(
                    operator,
                    inner(self, has_free_length),
                    inner(self, has_free_length),
                )
            }
            9.. => {
                let (left, right) = (inner(self, has_free_length), inner(self, has_free_length));
                Sequence::Delay(left, self.range(is_open), right)
            }
            _ => Sequence::Boolean(self.literal()),
        };
        // One that has no match but the empty one is illegal (IEEE 1800 16.12.22).
        match lengths(&sequence) >> 1 {
            0 => self.sequence(depth, is_open, has_free_length),
            _ => sequence,
        }
    }

    /// `is_negated` is `None` under `iff`. An operator is open only where it is weak in effect.
    fn property(&mut self, depth: u32, is_negated: Option<bool>) -> Property {
        let is_open = |is_strong| is_negated == Some(is_strong);
        let inner = |it: &mut Self, is_negated| Box::new(it.property(depth - 1, is_negated));
        let opposite = is_negated.map(|it| !it);
        match if depth == 0 { 0 } else { self.0.u8(..10) } {
            1 => Property::Not(inner(self, opposite)),
            2 | 3 => {
                let operator = self.pick(&["|->", "|=>", "|->", "|=>", "#-#", "#=#"]);
                let sequence = self.sequence(2, is_open(operator.starts_with('#')), true);
                Property::After(sequence, operator, inner(self, is_negated))
            }
            4 => {
                let operator = self.pick(&["always", "s_always", "eventually", "s_eventually"]);
                let may_be_open = ["always", "s_eventually"].contains(&operator)
                    && is_open(operator.starts_with("s_"));
                Property::Ranged(operator, self.range(may_be_open), inner(self, is_negated))
            }
            5 => {
                let (operator, ticks) = (self.pick(&["nexttime", "s_nexttime"]), self.0.usize(..3));
                Property::Ranged(operator, (ticks, Some(ticks)), inner(self, is_negated))
            }
            6 => {
                let otherwise = self.0.bool().then(|| inner(self, is_negated));
                Property::If(self.literal(), inner(self, is_negated), otherwise)
            }
            7 => match self.pick(&["and", "or", "implies", "iff"]) {
                "implies" => {
                    Property::Binary("implies", inner(self, opposite), inner(self, is_negated))
                }
                "iff" => {
                    let mut side = || Box::new(self.property(0, None));
                    Property::Binary("iff", side(), side())
                }
                it => Property::Binary(it, inner(self, is_negated), inner(self, is_negated)),
            },
            8 if is_negated.is_some() => {
                let operators = if is_open(true) {
                    ["s_until", "s_until_with"]
                } else {
                    ["until", "until_with"]
                };
                Property::Binary(
                    self.pick(&operators),
                    inner(self, is_negated),
                    inner(self, is_negated),
                )
            }
            _ => loop {
                let strength = self.pick(&["", "", "weak", "strong"]);
                let sequence =
                    self.sequence(depth.clamp(1, 2), is_open(strength == "strong"), true);
                if lengths(&sequence) & 1 == 0 {
                    break Property::Sequence(strength, sequence);
                }
            },
        }
    }
}

/// A bit for each length that a match may have.
fn lengths(sequence: &Sequence) -> u64 {
    Word { trace: &[], ends_in_top: true }.matches(sequence).0[0]
}

fn bounds((least, most): Range) -> String {
    format!("{least}:{}", most.map_or("$".into(), |it| it.to_string()))
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.value { "" } else { "!" }, SIGNALS[usize::from(self.signal)])
    }
}

impl Display for Sequence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Boolean(it) => write!(f, "{it}"),
            Self::Goto(it, range) => write!(f, "({it}[->{}])", bounds(*range)),
            Self::Nonconsecutive(it, range) => write!(f, "({it}[={}])", bounds(*range)),
            Self::Throughout(it, inner) => write!(f, "({it} throughout {inner})"),
            Self::Repeat(inner, range) => write!(f, "({inner}[*{}])", bounds(*range)),
            Self::Later(range, inner) => write!(f, "(##[{}] {inner})", bounds(*range)),
            Self::Delay(left, range, right) => write!(f, "({left} ##[{}] {right})", bounds(*range)),
            Self::FirstMatch(inner) => write!(f, "(first_match({inner}))"),
            Self::Binary(operator, left, right) => write!(f, "({left} {operator} {right})"),
        }
    }
}

impl Display for Property {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Sequence(strength, sequence) => write!(f, "{strength}({sequence})"),
            Self::Not(operand) => write!(f, "(not {operand})"),
            Self::After(sequence, operator, then) => write!(f, "({sequence} {operator} {then})"),
            Self::Ranged(operator, (ticks, _), operand) if operator.ends_with("nexttime") => {
                write!(f, "({operator} [{ticks}] {operand})")
            }
            Self::Ranged(operator, range, operand) => {
                write!(f, "({operator} [{}] {operand})", bounds(*range))
            }
            Self::If(condition, then, None) => write!(f, "(if ({condition}) {then})"),
            Self::If(condition, then, Some(otherwise)) => {
                write!(f, "(if ({condition}) {then} else {otherwise})")
            }
            Self::Binary(operator, left, right) => write!(f, "({left} {operator} {right})"),
        }
    }
}
