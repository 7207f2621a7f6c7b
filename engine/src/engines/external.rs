//! Races another BTOR2 checker.
//!
//! It gets a copy of the model with one property, the question's, so that a bare `unsat` cannot be
//! about something else. Its witness is replayed. Its `unsat` is the one thing taken on trust.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use btor2::{Model, PrintStyle, Signal, TermMap, Trace};
use runtime::{Scratch, Stop, Work, read_back};

use crate::context::Context;
use crate::export::init_inputs_to_states;
use crate::options::memory_meter;
use crate::system::{Finding, System, Uncertified};

/// What stands for the model's file in an argument.
const PLACEHOLDER: &str = "{model}";
/// A checker that prints more is taken to have run wild.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

pub fn external(model: &Model, context: &Context) -> Work<Finding> {
    let command = &context.options().external;
    let (program, arguments) = command.split_first().ok_or_else(|| failure("it has no command"))?;
    let question = question(model, context.options().bad);
    let mut text = Vec::new();
    btor2::print(&question, PrintStyle::WithSymbols, &mut text).map_err(failure)?;
    let (output, ending, account) = run(program, arguments, &text, context)?;

    let says = |word: &[u8]| {
        btor2::lines(&output).any(|line| line.trim_ascii().eq_ignore_ascii_case(word))
    };
    match (says(b"sat"), says(b"unsat")) {
        (true, false) => read_trace(model, &text, &output, context.options().memory_limit)
            .map(Finding::Trace)
            .map_err(|cause| failure(format!("{program} gave no valid witness: {cause}"))),
        (false, true) if ending.code().is_some() => {
            Ok(Finding::Safe(Err(Uncertified("it is an external checker's"))))
        }
        (true, true) => Err(failure(format!("{program} said both `sat` and `unsat`"))),
        _ => Err(failure(format!("{program} gave no verdict, and ended with {account}"))),
    }
}

fn failure(cause: impl ToString) -> Stop {
    Stop::Failed(cause.to_string())
}

/// The model with one `bad` line, and with each variable named after its position.
fn question(model: &Model, property: Option<usize>) -> Model {
    let System { terms, bad, .. } = System::whole(model, property);
    let mut question = Model {
        terms,
        inputs: model.inputs.clone(),
        states: model.states.clone(),
        bads: vec![bad.into()],
        constraints: model.constraints.iter().map(|line| line.term.into()).collect(),
        ..Model::default()
    };
    for (position, signal) in question.variables_mut().enumerate() {
        signal.name = Some(format!("v{position}"));
    }
    init_inputs_to_states(&mut question);
    question
}

/// What the checker prints for the model in `text`, how it ends, and that in words.
fn run(
    program: &str,
    arguments: &[String],
    text: &[u8],
    context: &Context,
) -> Work<(Vec<u8>, ExitStatus, String)> {
    let no_files = |error: io::Error| failure(format!("cannot use a temporary file: {error}"));
    let no_start = |error: io::Error| failure(format!("cannot run {program}: {error}"));
    let folder = Scratch::new().map_err(no_files)?;
    let file = folder.path().join("model.btor2");
    std::fs::write(&file, text).map_err(no_files)?;
    let output = tempfile::tempfile().map_err(no_files)?;
    let mut command = command(program, arguments, &file);
    command.stdin(Stdio::null()).stdout(output.try_clone().map_err(no_files)?);

    let mut process = context.start_process(command, Some(&folder)).map_err(no_start)?;
    let ending = process.wait_for(|process| {
        let ending = process.ending();
        if output.metadata().map_err(no_files)?.len() + process.message_bytes() > MAX_OUTPUT_BYTES {
            return Err(failure(format!(
                "{program} printed more than {} MB",
                MAX_OUTPUT_BYTES >> 20
            )));
        }
        Ok(ending)
    })?;
    let account = process.describe(ending);
    // What the checker has started must not write while the output is read.
    drop(process);
    Ok((read_back(&output).map_err(no_files)?, ending, account))
}

fn command(program: &str, arguments: &[String], file: &Path) -> Command {
    let mut command = Command::new(program);
    let path = file.to_string_lossy();
    command.args(arguments.iter().map(|argument| argument.replace(PLACEHOLDER, &path)));
    if !arguments.iter().any(|argument| argument.contains(PLACEHOLDER)) {
        command.arg(file);
    }
    command
}

/// The execution of `model` that the checker's output shows for the question in `text`.
fn read_trace(
    model: &Model,
    text: &[u8],
    output: &[u8],
    memory_limit: Option<u64>,
) -> Result<Trace, String> {
    // Printing may reorder the states, by whose positions a witness goes.
    let meter = memory_meter(memory_limit);
    let printed = btor2::parse_within(text, &meter).map_err(|error| error.to_string())?;
    let witnesses =
        btor2::read_witnesses(&printed, output, &meter).map_err(|error| error.to_string())?;
    let witness = witnesses.into_iter().next().ok_or("it printed none")?;
    let last = witness.check(&printed).map_err(|error| error.to_string())?[0];

    let originals: Vec<&Signal> = model.variables().collect();
    let original = |signal: &Signal| {
        let position: usize = signal.name.as_deref()?.strip_prefix('v')?.parse().ok()?;
        Some((signal.term, originals[position].term))
    };
    let originals: TermMap<_> = printed.variables().filter_map(original).collect();
    let steps = witness.trace.steps.into_iter().take(last + 1).map(|values| {
        values.into_iter().filter_map(|(var, value)| Some((*originals.get(var)?, value))).collect()
    });
    Ok(Trace { steps: steps.collect() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Monitor, Options};

    /// Why this command gives no answer.
    fn reason(command: &[&str]) -> String {
        let model = btor2::parse(b"1 sort bitvec 1\n2 input 1\n3 bad 2\n").unwrap();
        let options = Options {
            external: command.iter().map(|&it| it.into()).collect(),
            ..Options::default()
        };
        external(&model, &Context::new(&options, &Monitor::default())).err().unwrap().to_string()
    }

    #[test]
    fn nothing_but_a_plain_verdict_is_an_answer() {
        for (script, complaint) in [
            ("", "sh gave no verdict, and ended with exit status: 0"),
            ("echo unknown; echo 'not unsat'; echo why >&2; exit 3", "exit status: 3: why"),
            ("echo unsat; kill -s KILL $$", "no verdict, and ended with signal: 9"),
            ("echo unsat; echo sat", "both"),
            (r"printf '50%%\runsat\nsat\n'", "both"),
            ("echo sat", "no valid witness"),
            (r"printf 'sat\nb0\n@0\n0 0\n.\n'", "b0 holds at no step"),
            ("yes", "printed more than 256 MB"),
        ] {
            let reason = reason(&["sh", "-c", script]);
            assert!(reason.contains(complaint), "{script}: {reason}");
        }
        assert!(reason(&["./absent"]).contains("cannot run ./absent"));
    }
}
