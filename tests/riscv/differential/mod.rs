//! Holds `rotor check` to the sanitizers, on random C programs with one byte of input.
//!
//! `ROTOR_PROGRAMS` says how many programs to try and `ROTOR_FIRST_SEED` which ones.
//! `ROTOR_BINARY` names another build of rotor to test.

mod arrays;
mod idiom;
mod oracle;
mod pointers;
mod program;
mod template;
mod values;

use std::collections::BTreeSet;
use std::{env, fmt, fs};

use serde_json::Value;

use self::oracle::Oracle;
use self::program::Program;
use super::{Folder, Run};

const LEVELS: [&str; 2] = ["-O0", "-O2"];
const TIMEOUT_SECONDS: u32 = 10;
const MAX_UNKNOWN_PERCENT: usize = 5;

/// An answer that does not contradict the sanitizers.
enum Verdict {
    Proved,
    Reachable,
    Unknown,
}

#[derive(Default)]
struct Tally {
    programs: usize,
    planted: usize,
    faulty: usize,
    proved: usize,
    reachable: usize,
    unknown: Vec<(u64, &'static str)>,
    disagreements: Vec<String>,
}

impl Tally {
    fn add(&mut self, seed: u64, oracle: &Oracle) {
        let (Program { text, fault }, folder) = (Program::generate(seed), Folder::new());
        folder.write("a.c", &text);
        folder.write("differential.h", include_str!("../fixtures/differential.h"));
        let failing = oracle.failing_inputs(&folder);
        assert!(
            fault.is_some() || failing.is_empty(),
            "seed {seed} has no planted fault, but fails natively on {failing:?}:\n{text}"
        );
        self.programs += 1;
        self.planted += usize::from(fault.is_some());
        self.faulty += usize::from(!failing.is_empty());

        for level in LEVELS {
            let run = check(&folder, level);
            match judge(&run.stdout, &failing) {
                Ok(Verdict::Proved) => self.proved += 1,
                Ok(Verdict::Reachable) => self.reachable += 1,
                Ok(Verdict::Unknown) => self.unknown.push((seed, level)),
                Err(error) => self.disagreements.push(format!(
                    "seed {seed} at {level}: {error}\nfails natively on {failing:?}\n{text}{}{}",
                    run.stdout, run.stderr
                )),
            }
        }
    }

    /// A program counts if it is unknown at any level.
    fn has_few_unknowns(&self) -> bool {
        let seeds = BTreeSet::from_iter(self.unknown.iter().map(|(seed, _)| seed));
        100 * seeds.len() <= MAX_UNKNOWN_PERCENT * self.programs
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { programs, planted, faulty, proved, reachable, unknown, disagreements } = self;
        writeln!(out, "{programs} programs: {planted} with a planted fault, {faulty} that fail")?;
        write!(out, "answers: {proved} proved, {reachable} reachable, ")?;
        write!(out, "{} wrong, {} unknown {unknown:?}", disagreements.len(), unknown.len())
    }
}

fn check(folder: &Folder, level: &str) -> Run {
    // The command runs in `folder`, where a relative path would mean something else.
    let other = env::var_os("ROTOR_BINARY").map(|path| fs::canonicalize(path).unwrap());
    let rotor = shlex::try_quote(other.as_ref().map_or("rotor", |path| path.to_str().unwrap()));
    folder.run(&format!("{} check a.c {level} --json --timeout {TIMEOUT_SECONDS}", rotor.unwrap()))
}

fn judge(answer: &str, failing: &BTreeSet<u8>) -> Result<Verdict, &'static str> {
    let answer: Value = serde_json::from_str(answer).unwrap_or_default();
    let is_confirmed = match answer["inputs"]["nondet"].as_str() {
        Some(input) => input.parse().is_ok_and(|input| failing.contains(&input)),
        // To name no input is to claim that any will do.
        None => failing.len() == 256,
    };
    match answer["verdict"].as_str() {
        Some("proved") if failing.is_empty() => Ok(Verdict::Proved),
        Some("proved") => Err("a false proof"),
        Some("reachable") if is_confirmed => Ok(Verdict::Reachable),
        Some("reachable") if failing.is_empty() => Err("a false alarm"),
        Some("reachable") => Err("a counterexample that does not fail"),
        Some("unknown") => Ok(Verdict::Unknown),
        _ => Err("no verdict"),
    }
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[test]
fn verdicts_agree_with_the_sanitizers() {
    let (first, count) = (setting("ROTOR_FIRST_SEED", 0), setting("ROTOR_PROGRAMS", 12));
    let (oracle, mut tally) = (Oracle::new(), Tally::default());
    for seed in first..first + count {
        tally.add(seed, &oracle);
    }
    for disagreement in &tally.disagreements {
        println!("{disagreement}");
    }
    println!("{tally}");
    assert!(tally.disagreements.is_empty(), "rotor and the sanitizers disagree");
    assert!(tally.has_few_unknowns(), "over {MAX_UNKNOWN_PERCENT}% of the programs are unknown");
}
