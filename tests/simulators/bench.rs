//! Input values, and the test bench that runs a design on them in Icarus Verilog.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::generator::binary_digits;
use crate::module::{ALWAYS_STAR, Design, Port};

const CYCLES: usize = 48;

/// For each cycle, the binary digits of each output.
pub type Waveform = Vec<Vec<String>>;

/// For each cycle, the binary digits of each input but the clock, by name.
pub struct Stimulus(pub Vec<BTreeMap<String, String>>);

impl Stimulus {
    /// Both resets are active in the first cycle, which makes the registers that have one known.
    pub fn random(design: &Design, seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let mut value = |cycle, input: &Port| match input.name.as_str() {
            "rst" => u8::from(cycle == 0 || rng.u8(..12) == 0).to_string(),
            "rst_n" => u8::from(cycle != 0 && rng.u8(..12) != 0).to_string(),
            _ => binary_digits(&mut rng, input.width),
        };
        let cycles = (0..CYCLES).map(|cycle| {
            design.inputs.iter().map(|input| (input.name.clone(), value(cycle, input))).collect()
        });
        Self(cycles.collect())
    }

    pub fn assignments(&self, cycle: usize) -> String {
        self.0[cycle]
            .iter()
            .map(|(name, digits)| format!("{name} = {}'b{digits}; ", digits.len()))
            .collect()
    }
}

pub fn simulate(folder: &Path, design: &Design, stimulus: &Stimulus) -> Result<Waveform> {
    fs::write(folder.join("bench.sv"), adapt(&design.text) + &bench(design, stimulus))?;
    // By default Icarus widens an expression with an unsized number, so that it cannot overflow.
    run(folder, "iverilog", "-g2012 -gstrict-expr-width -s bench -o bench.vvp bench.sv")?;
    let printed = run(folder, "vvp", "-n bench.vvp")?;
    let lines = printed.lines().filter_map(|line| line.strip_prefix("outputs "));
    let waveform: Waveform = lines.map(|line| line.split(' ').map(Into::into).collect()).collect();
    ensure!(waveform.len() == CYCLES, "the bench ended early:\n{printed}");
    Ok(waveform)
}

/// Rewrites what Icarus gets wrong as an equivalent that it gets right.
fn adapt(text: &str) -> String {
    // Its `always_comb` can loop forever.
    text.replace("always_comb begin", ALWAYS_STAR)
        // Its constant functions misplace the parts of vectors.
        .replace("localparam /* call */", "wire")
        // A comment `/*< … >*/` holds code that helps Icarus and changes no meaning.
        .replace("/*<", "")
        .replace(">*/", "")
}

/// Inputs, sampling and the clock's edges each have a time of their own, so that nothing races.
fn bench(design: &Design, stimulus: &Stimulus) -> String {
    let mut text = format!("module bench;\nlogic clk = {};\n", u8::from(design.is_negedge));
    for Port { name, width, .. } in &design.inputs {
        text += &format!("logic [{width}-1:0] {name};\n");
    }
    for Port { name, width, .. } in &design.outputs {
        text += &format!("wire [{width}-1:0] {name};\n");
    }
    let formats = " %b".repeat(design.outputs.len());
    let outputs: String = design.outputs.iter().map(|port| format!(", {}", port.name)).collect();
    text +=
        &format!("top dut(.*);\ntask sample; $display(\"outputs{formats}\"{outputs}); endtask\n");
    text += "initial begin\n";
    for cycle in 0..CYCLES {
        let inputs = stimulus.assignments(cycle);
        text += &format!("#1 {inputs} #1 sample; #1 clk = !clk; #1 clk = !clk;\n");
    }
    text + "end\nendmodule\n"
}

/// The standard output of a program that must succeed. One that hangs fails its design only.
pub fn run(folder: &Path, program: &str, arguments: &str) -> Result<String> {
    let mut command = Command::new("timeout");
    let output =
        command.args(["60", program]).args(arguments.split(' ')).current_dir(folder).output()?;
    ensure!(
        output.status.success(),
        "{}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
