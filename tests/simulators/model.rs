//! Converts a design with rotor, and simulates the model.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use btor2::{ArrayValue, BitVec, Signal, Simulator, Sort, Terms, Trace, Value};
use fastrand::Rng;

use crate::bench::{Stimulus, Waveform, run};
use crate::module::Design;

/// Runs the model with random values wherever the model leaves a choice.
pub fn simulate(
    folder: &Path,
    design: &Design,
    stimulus: &Stimulus,
    seed: u64,
) -> Result<Waveform> {
    fs::write(folder.join("design.sv"), &design.text)?;
    run(folder, env!("CARGO_BIN_EXE_rotor"), "convert design.sv --top top -o design.btor2")?;
    let model = btor2::parse(&fs::read(folder.join("design.btor2"))?)?;
    ensure!(model.constraints.is_empty(), "a design without assumptions has constraints");
    let mut outputs = Vec::new();
    for port in &design.outputs {
        let line = model.outputs.iter().find(|line| line.name.as_ref() == Some(&port.name));
        outputs.push(line.with_context(|| format!("no output is named {}", port.name))?.term);
    }

    let mut rng = Rng::with_seed(seed);
    let steps = stimulus.0.iter().map(|inputs| {
        let choose = |Signal { term, name, .. }: &Signal| {
            let value = match name.as_ref().and_then(|name| inputs.get(name)) {
                Some(digits) => BitVec::from_binary(digits).unwrap().into(),
                None => random_value(&mut rng, &model.terms, model.terms.sort(*term)),
            };
            (*term, value)
        };
        // The simulator ignores the value of a state wherever `init` or `next` gives one.
        model.variables().map(choose).collect()
    });
    let trace = Trace { steps: steps.collect() };

    let mut simulator = Simulator::new(&model, &trace);
    let mut waveform = Waveform::new();
    for _ in &trace.steps {
        let digits = |&output| simulator.value(output).bits().to_string();
        waveform.push(outputs.iter().map(digits).collect());
        simulator.advance();
    }
    Ok(waveform)
}

fn random_value(rng: &mut Rng, terms: &Terms, sort: Sort) -> Value {
    match sort {
        Sort::Bits(width) => BitVec::from_bits((0..width).map(|_| rng.bool())).into(),
        Sort::Array(array) => {
            let shape = terms[array];
            let mut array = ArrayValue::filled(random_value(rng, terms, shape.element));
            for _ in 0..8 {
                let index = random_value(rng, terms, shape.index).bits().clone();
                array.cells.insert(index, random_value(rng, terms, shape.element));
            }
            array.into()
        }
    }
}
