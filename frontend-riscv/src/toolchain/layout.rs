//! A linker script that gives each global a segment of its own. An overrun then comes to no other
//! object, but to an address that is not mapped.

use std::path::PathBuf;

use object::{Object, ObjectSection};

use super::files::{is_plain, parse, read, undefined};
use crate::environment::{INSTRUMENTED, MISSING, UNOPTIMISED};

const PAGE: u64 = 4096;
/// Far above what a null pointer with an offset reaches.
const START: u64 = 0x1000_0000;

/// The room for all gaps, which code has to reach across, and the widest that one need be.
const GAP_ROOM: u64 = 1 << 30;
const MAX_GAP: u64 = 1 << 20;
/// More segments than this make the file large and the model slow. Further globals have no gaps.
const MAX_SEPARATE: usize = 2000;
/// Gaps differ by multiples of this, so that no one stride leads from each object to the next.
const GAP_STEP: u64 = PAGE + 64;
/// The multiples are squares modulo this prime, which follow no straight line.
const GAP_MODULUS: u64 = 61;

/// The room for a symbol that no file defines. Only a run that uses it is the worse for that.
const MISSING_SIZE: u64 = 1 << 16;

const TEXT_DIRECTIVES: [&str; 2] = [".string", ".asci"];
#[rustfmt::skip]
const NUMBER_DIRECTIVES: [&str; 12] = [
    ".zero", ".byte", ".half", ".short", ".2byte", ".word", ".long", ".4byte", ".dword", ".quad",
    ".8byte", ".base64",
];

/// `assembly` with each string literal in a section of its own, as each global is. The initialiser
/// of a local array or record can start as a literal does, and has to stay in one piece.
pub fn separate_literals(assembly: &str) -> String {
    let is_among =
        |line: &str, stems: &[&str]| stems.iter().any(|s| line.trim_start().starts_with(s));
    let is_text = |line: &&str| is_among(line, &TEXT_DIRECTIVES);
    let is_data = |line: &&str| is_text(line) || is_among(line, &NUMBER_DIRECTIVES);
    let (mut lines, mut text) = (assembly.lines().peekable(), String::new());
    while let Some(line) = lines.next() {
        let is_label =
            line.ends_with(':') && [".LC", ".L.str"].iter().any(|stem| line.starts_with(stem));
        if is_label && lines.peek().is_some_and(is_text) {
            text +=
                &format!(".pushsection .rodata.literal{},\"a\"\n.balign 8\n{line}\n", text.len());
            text.extend(
                std::iter::from_fn(|| lines.next_if(is_data)).flat_map(|line| [line, "\n"]),
            );
            text += ".popsection\n";
        } else {
            text.extend([line, "\n"]);
        }
    }
    text
}

pub fn script(objects: &[PathBuf], is_optimised: bool) -> Result<String, String> {
    let (mut globals, undefined) = (Vec::new(), undefined(objects, false)?);
    for (unit, path) in objects.iter().enumerate() {
        let bytes = read(path)?;
        let file = parse(&bytes)?;
        let names = file.sections().filter(|section| section.size() > 0);
        let names = names.filter_map(|section| section.name().ok().filter(|name| is_global(name)));
        globals.extend(names.map(|name| (unit, name.to_owned())));
    }
    globals.truncate(MAX_SEPARATE);
    let gap = MAX_GAP.min(GAP_ROOM / (globals.len() as u64 + 1));
    let separate = globals.iter().zip(0..).map(|((unit, name), index)| {
        let gap = gap + index * index % GAP_MODULUS * GAP_STEP;
        format!("  {name}.{index} ALIGN(. + {gap}, {PAGE}) : {{ *unit{unit}.o({name}) }}\n")
    });
    let ([first, end], separate) = (INSTRUMENTED, separate.collect::<String>());
    let table = |name: &str| {
        format!(
            ".{name} : {{ __{name}_start = .; KEEP(*(SORT_BY_INIT_PRIORITY(.{name}.*) .{name})) __{name}_end = .; }}"
        )
    };
    let [preinit, init, fini] = ["preinit_array", "init_array", "fini_array"].map(table);
    let [missing, missing_end] = MISSING;
    let provided =
        undefined.iter().map(|name| format!("  . += {MISSING_SIZE}; PROVIDE(\"{name}\" = .);\n"));
    let provided: String = provided.collect();
    let unoptimised_end = if is_optimised { first } else { end };
    Ok(format!(
        "SECTIONS {{
  . = {START:#x};
  .text : {{ {first} = .; KEEP(*unit[0-9]*.o(.text .text.*)) {end} = .; *(.text .text.*) }}
{separate}  . = ALIGN(. + {MAX_GAP}, {PAGE});
  .rodata : {{ *(.rodata .rodata.* .srodata .srodata.*) }}
  {preinit}
  {init}
  {fini}
  . = ALIGN(. + {MAX_GAP}, {PAGE});
  .data : {{ *(.data .data.* .sdata .sdata.*) }}
  .tdata : {{ *(.tdata .tdata.*) }}
  .tbss : {{ *(.tbss .tbss.*) }}
  .bss : {{ *(.sbss .sbss.* .bss .bss.* COMMON) }}
  . = ALIGN(. + {MAX_GAP}, {PAGE});
  {missing} = .;
{provided}  {UNOPTIMISED} = {unoptimised_end};
  {missing_end} = . + {MISSING_SIZE};
}}
"
    ))
}

/// Whether a section holds one variable or constant.
fn is_global(section: &str) -> bool {
    [".data.", ".bss.", ".rodata."].iter().any(|stem| section.starts_with(stem))
        && is_plain(section)
}
