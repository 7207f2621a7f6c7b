//! `rotor check` and `rotor explain`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rotor::{Answer, Harness, TraceFormat};

use super::STILL_OPEN;
use crate::conclusion::Conclusion;
use crate::destination::Destination;
use crate::report::show_diagnostics;
use crate::status::Status;
use crate::verbs::Whole;
use crate::watch::Watch;

/// Keeps `--input` from reading an endless device.
const MAX_INPUT_BYTES: u64 = 1 << 20;

pub enum Task<'a> {
    Check,
    /// The input in this file, or else the first that is found.
    Explain(Option<&'a PathBuf>),
}

pub fn run(whole: &Whole, task: Task, start: Instant) -> Result<Status> {
    let (asking, search) = (&whole.asking, &whole.asking.search);
    let (is_explained, given) = match task {
        Task::Check => (false, None),
        Task::Explain(given) => (true, given.cloned()),
    };
    ensure!(
        asking.trace_format != TraceFormat::Gdb,
        "a GDB script cannot run a whole program; use --save-input"
    );
    ensure!(
        !is_explained || !search.all_properties,
        "explain is about one failure, not --all-properties"
    );
    let files: Vec<&PathBuf> = whole.files.iter().chain(&given).collect();
    let outputs = super::outputs(asking, &files)?;
    let saved = input_destination(whole, &files)?;
    let (options, inspection) = (search.options(start), whole.inspection());
    let lists_all = search.all_properties;
    let watch = Watch::new(start, &options)?;

    let (paths, function, build) = (whole.files.clone(), whole.function.clone(), whole.build());
    let is_json = search.common.json;
    let load = move || {
        let input = given.as_deref().map(read_input).transpose()?;
        let harness = Harness::load(&paths, function.as_deref(), &build);
        Ok((harness.map_err(|error| show_diagnostics(error, is_json))?, input))
    };
    let (mut loaded, mut scope) = (None, "");
    let answer = watch.run("reading the program", load).and_then(|(harness, input)| {
        loaded = Some(harness.clone());
        scope = if input.is_some() { "with this input, " } else { "" };
        watch.run_with_grace("solving", move |monitor| {
            Ok(match (is_explained, lists_all) {
                (true, _) => harness.explain(input.as_deref(), &inspection, &options, monitor),
                (_, true) => harness.check_all(&inspection, &options, monitor),
                _ => harness.check(&inspection, &options, monitor),
            }?)
        })
    });
    if let (Some(destination), Ok(Answer { source_trace: Some(trace), .. })) = (saved, &answer) {
        destination.write(trace.saved_input())?;
    }
    let meaning = |answer: &Answer| match &loaded {
        Some(harness) => format!("{scope}{}", harness.meaning(answer)),
        None => STILL_OPEN.into(),
    };
    Conclusion { search, watch, outputs, start }.present(answer, meaning)
}

/// Where `--save-input` puts the failing input, which must be where nothing else goes.
fn input_destination(whole: &Whole, files: &[&PathBuf]) -> Result<Option<Destination>> {
    let Some(path) = &whole.save_input else { return Ok(None) };
    let (asking, destination) = (&whole.asking, Destination::new(path, files)?);
    ensure!(
        destination != Destination::StandardOutput,
        "--save-input needs a file, not standard output"
    );
    for other in asking.counterexample_files() {
        ensure!(
            Destination::new(other, files)? != destination,
            "--save-input names the file of another output"
        );
    }
    Ok(Some(destination))
}

fn read_input(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, name) = (Vec::new(), path.display());
    let read =
        File::open(path).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes));
    read.with_context(|| name.to_string())?;
    ensure!(
        bytes.len() as u64 <= MAX_INPUT_BYTES,
        "{name}: it is larger than {MAX_INPUT_BYTES} bytes"
    );
    Ok(bytes)
}
