//! Layer 3 on state machines, held to an enumeration of their states.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

const STATES: usize = 7;
const CLASSES: usize = 4;
const LENGTH: usize = 6;

/// A table picks the next state, and each state changes a signed counter or ends the run.
struct Automaton {
    next: [[usize; CLASSES]; STATES],
    changes: [i32; STATES],
    limit: u8,
}

impl Automaton {
    fn random(random: &mut Rng) -> Self {
        let next = [(); STATES].map(|()| [(); CLASSES].map(|()| random.usize(..STATES)));
        Self { next, changes: [(); STATES].map(|()| random.i32(-2..3)), limit: random.u8(1..) }
    }

    fn source(&self) -> String {
        let table = format!("{:?}", self.next).replace('[', "{").replace(']', "}");
        let case = |(state, change)| format!("case {state}: count += {change}; break;");
        let cases: String = self.changes.iter().enumerate().map(case).collect();
        format!(
            "static const unsigned char next[][{CLASSES}] = {table};
             int fail(const unsigned char *text) {{
               int state = 0, count = 0;
               for (int i = 0; i < {LENGTH}; i++) {{
                 state = next[state][text[i] % {CLASSES}];
                 if (state == 1 && text[i] < {}) break;
                 switch (state) {{ {cases} }}
               }}
               return count * {STATES} + state;
             }}",
            self.limit
        )
    }

    fn results(&self) -> BTreeSet<i32> {
        let (mut running, mut ended) = (BTreeSet::from([(0, 0)]), BTreeSet::new());
        for _ in 0..LENGTH {
            for (state, count) in std::mem::take(&mut running) {
                for byte in 0..=u8::MAX {
                    match self.next[state][usize::from(byte) % CLASSES] {
                        1 if byte < self.limit => ended.insert((1, count)),
                        next => running.insert((next, count + self.changes[next])),
                    };
                }
            }
        }
        running.union(&ended).map(|&(state, count)| count * STATES as i32 + state as i32).collect()
    }
}

#[test]
fn results_are_exactly_those_of_the_enumeration() {
    for (seed, flags) in (0..6).zip([RV64_O2, RV64_O0, RV32_OS].iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let (automaton, folder) = (Automaton::random(&mut random), Folder::new());
        std::fs::write(folder.path("a.c"), automaton.source()).unwrap();
        folder.tool(&format!("{GCC} {BARE} {flags} a.c -o a.elf"));
        let mut results: Vec<_> =
            automaton.results().iter().map(|n| format!("result == {n}")).collect();
        let question = "a.elf --function fail --layer 3";
        folder.expect(&format!("verify {question} --ensures '{}'", results.join("||")), "proved");
        random.shuffle(&mut results);
        for result in results.iter().take(8) {
            folder.expect(&format!("find-input {question} --such-that '{result}'"), "reachable");
        }
    }
}

#[test]
fn the_example_folds_to_a_constant_and_a_slip_in_its_table_is_found() {
    let (folder, source) = (Folder::new(), std::fs::read_to_string(example("utf8.c")).unwrap());
    let ask = |source: &str, verdict| {
        std::fs::write(folder.path("a.c"), source).unwrap();
        folder.tool(&format!("{GCC} {BARE} {RV64_O2} -Wl,-e,main -DLENGTH=12 a.c -o a.elf"));
        let question = "verify a.elf --function validators_agree --ensures result";
        folder.expect(&format!("{question} --emit-btor2 model"), verdict);
        folder.read("model").lines().count()
    };
    assert!(ask(&source, "proved") < 10);
    ask(&source.replace("[0x80 ... 0x8f]", "[0x80 ... 0x90]"), "reachable");
}
