//! Random Verilog designs, whose models must agree with Icarus Verilog cycle by cycle.
//!
//! `ROTOR_DESIGNS` is the number of designs, and `ROTOR_SEED` is the seed of the first.
//!
//! A model makes an arbitrary bit of each x or z, so it is held only to the bits that Icarus knows.
//! That is sound while unknown values flow through data alone: a simulator takes `if (x)` for false
//! and drops a write at an index x, where the model may not. The generator therefore tracks which
//! signals are always known.

mod bench;
mod declaration;
mod expression;
mod generator;
mod model;
mod module;
mod statement;

use std::env;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use bench::Stimulus;
use module::Design;

/// How many output bits were compared, and how many Icarus left unknown.
#[derive(Default)]
struct Coverage {
    known: usize,
    unknown: usize,
}

#[test]
fn models_agree_with_icarus() {
    let (first, count) = (setting("ROTOR_SEED", 0), setting("ROTOR_DESIGNS", 30));
    let mut coverage = Coverage::default();
    let mut failed = Vec::new();
    for seed in first..first + count {
        let design = Design::generate(seed);
        if let Err(error) = compare(&design, seed, &mut coverage) {
            if failed.is_empty() {
                println!("{}", design.text);
            }
            println!("ROTOR_SEED={seed} ROTOR_DESIGNS=1: {error:#}");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "of {count} designs, those of these seeds fail: {failed:?}");
    let Coverage { known, unknown } = coverage;
    println!("{count} designs agree on {known} bits; {unknown} more are unknown");
    assert!(known > 2 * unknown, "too few bits are known for the comparison to mean much");
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn compare(design: &Design, seed: u64, coverage: &mut Coverage) -> Result<()> {
    let folder = TempDir::new()?;
    let stimulus = Stimulus::random(design, seed);
    let expected = bench::simulate(folder.path(), design, &stimulus).context("Icarus")?;
    let actual = model::simulate(folder.path(), design, &stimulus, seed).context("rotor")?;
    for (cycle, (expected, actual)) in expected.iter().zip(&actual).enumerate() {
        for ((output, expected), actual) in design.outputs.iter().zip(expected).zip(actual) {
            let name = &output.name;
            ensure!(expected.len() == actual.len(), "{name} has {} bits", actual.len());
            for bits in expected.chars().zip(actual.chars()) {
                match bits {
                    ('x' | 'z', _) if output.is_known => {
                        bail!("{name} should be known, but is {expected} in cycle {cycle}")
                    }
                    ('x' | 'z', _) => coverage.unknown += 1,
                    ('0', '0') | ('1', '1') => coverage.known += 1,
                    _ => bail!(
                        "{name} differs in cycle {cycle}\n  Icarus {expected}\n  \
                         rotor  {actual}\n  inputs {}",
                        stimulus.assignments(cycle)
                    ),
                }
            }
        }
    }
    Ok(())
}
