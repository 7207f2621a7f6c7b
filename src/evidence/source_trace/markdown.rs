//! A trace as Markdown that also reads well on a terminal.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use riscv::{Place, Run};

use super::{SourceTrace, assignments};
use crate::presentation::{aligned, printable};

/// A longer source file is not quoted, and a longer line is cut.
const MAX_SOURCE_BYTES: u64 = 16 << 20;
const MAX_LINE_CHARS: usize = 100;
/// Deeper calls are not indented further.
const MAX_INDENT: usize = 8;
/// A path comes from the ELF file, so only what is named like source code is ever quoted.
const SOURCE_EXTENSIONS: &[&str] =
    &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "inc", "rs", "s", "S", "zig"];

pub fn write(trace: &SourceTrace, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# Counterexample\n")?;
    block(out, &[trace.summary()])?;
    if !trace.inputs().is_empty() {
        writeln!(out, "\n## Inputs\n")?;
        let rows = trace.inputs().iter().map(|input| {
            vec![input.type_name.clone(), format!("{} = {}", input.name, input.value)]
        });
        block(out, &aligned(rows.collect()))?;
    }
    let mut sources = Sources::default();
    for (position, run) in trace.lifted.runs.iter().enumerate() {
        let owner = if trace.lifted.runs.len() == 1 {
            ""
        } else {
            [" of the first function", " of the second function"][position]
        };
        writeln!(out, "\n## Call stack{owner}\n")?;
        block(out, &stack(run))?;
        writeln!(out, "\n## Steps{owner}\n")?;
        block(out, &steps(run, &mut sources))?;
    }
    Ok(())
}

fn stack(run: &Run) -> Vec<String> {
    let rows = run.stack.iter().enumerate().map(|(depth, frame)| {
        let inlined = if frame.is_inlined { " (inlined)" } else { "" };
        let function = format!("{}{inlined}", frame.place.function.as_deref().unwrap_or("?"));
        vec![format!("#{depth}"), function, position(&frame.place), assignments(&frame.variables)]
    });
    aligned(rows.collect())
}

fn steps(run: &Run, sources: &mut Sources) -> Vec<String> {
    let mut rows = Vec::new();
    for event in &run.events {
        if event.skipped > 0 {
            rows.push(vec!["...".into(), format!("{} lines", event.skipped)]);
        }
        let code = event
            .instruction
            .clone()
            .or_else(|| sources.line(&event.place))
            .or(event.place.function.clone());
        let indent = "  ".repeat(event.depth.min(MAX_INDENT));
        let changes = if event.changes.is_empty() {
            String::new()
        } else {
            format!("  // {}", assignments(&event.changes))
        };
        rows.push(vec![
            event.step.to_string(),
            position(&event.place),
            format!("{indent}{}{changes}", code.unwrap_or_default()),
        ]);
        rows.extend(
            event
                .notes
                .iter()
                .map(|note| vec![String::new(), String::new(), format!("{indent}  <- {note}")]),
        );
    }
    rows.extend(
        run.result.iter().map(|result| vec![String::new(), "returns".into(), result.clone()]),
    );
    aligned(rows)
}

fn position(place: &Place) -> String {
    place.source.as_ref().map_or(format!("{:#x}", place.address), ToString::to_string)
}

/// An indented code block, in which nothing is markup.
fn block(out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(out, "    {}", printable(line)))
}

/// The lines of the source files that are still where the compiler found them.
#[derive(Default)]
struct Sources(HashMap<Arc<Path>, Vec<String>>);

impl Sources {
    fn line(&mut self, place: &Place) -> Option<String> {
        let source = place.source.as_ref()?;
        let lines = self
            .0
            .entry(source.path.clone())
            .or_insert_with(|| read_lines(&source.path).unwrap_or_default());
        let line = lines.get(source.line as usize - 1)?.trim().replace('\t', " ");
        Some(line.chars().take(MAX_LINE_CHARS).collect())
    }
}

fn read_lines(path: &Path) -> Option<Vec<String>> {
    let is_source = SOURCE_EXTENSIONS.contains(&path.extension()?.to_str()?);
    let metadata = path.metadata().ok()?;
    if !is_source || !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let text = encoding_rs::UTF_8.decode(&std::fs::read(path).ok()?).0.into_owned();
    Some(btor2::lines(text.as_bytes()).map(|line| String::from_utf8_lossy(line).into()).collect())
}
