//! The linker script of a whole program.

use std::path::PathBuf;

use object::{Object, ObjectSection};

use super::files::{is_plain, parse, read, undefined};
use crate::environment::{MISSING, OWN_CODE, WIDEST_ACCESS};

/// The symbols around the code that has annotations.
pub const ANNOTATED: [&str; 2] = [OWN_CODE[0], "__rotor_annotated_end"];

/// Far above what a null pointer with an offset reaches, and where few devices lie.
const START: u64 = 0x6d20_0000;
/// The room between the parts, and for each symbol that no file defines. Only a run that uses such
/// a symbol is the worse for it.
const ROOM: u64 = 1 << 16;

pub fn script(objects: &[PathBuf], marks: &[&str]) -> Result<String, String> {
    let table = |name: &str| {
        format!(
            ".{name} : {{ __{name}_start = .; KEEP(*(SORT_BY_INIT_PRIORITY(.{name}.*) .{name})) __{name}_end = .; }}"
        )
    };
    let [preinit, init, fini] = ["preinit_array", "init_array", "fini_array"].map(table);
    let ([own, own_end], [missing, missing_end], [_, annotated_end]) =
        (OWN_CODE, MISSING, ANNOTATED);
    let provide = |name: String| format!("  . += {ROOM}; PROVIDE(\"{name}\" = .);\n");
    let mut undefined = undefined(objects, false)?;
    // The linker defines these itself, around a section of that name.
    undefined.retain(|name| !name.starts_with("__start_") && !name.starts_with("__stop_"));
    let provided: String = undefined.into_iter().map(provide).collect();
    let marks: String = marks.iter().map(|mark| format!("{mark} = 1; ")).collect();
    let (constants, data, zeros) =
        (skewed(objects, ".rodata.")?, skewed(objects, ".data.")?, skewed(objects, ".bss.")?);
    let code = "INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_EXECINSTR)";
    Ok(format!(
        "SECTIONS {{
  . = {START:#x};
  .text : {{
    {own} = .; KEEP({code} *annotated_unit*.o(*)) {annotated_end} = .;
    KEEP({code} *plain_unit*.o(*)) {own_end} = .;
    *(.text .text.*)
  }}
  . = ALIGN(. + {ROOM}, {ROOM});
  .rodata : {{ {constants} *(.rodata .rodata.* .srodata .srodata.*) }}
  {preinit}
  {init}
  {fini}
  . = ALIGN(. + {ROOM}, {ROOM});
  .data : {{ {data} *(.data .data.* .sdata .sdata.*) }}
  .tdata : {{ *(.tdata .tdata.*) }}
  .tbss : {{ *(.tbss .tbss.*) }}
  .bss : {{ {zeros} *(.sbss .sbss.* .bss .bss.* COMMON) }}
  . = ALIGN(. + {ROOM}, {ROOM});
  {missing} = .;
{provided}  {missing_end} = . + {ROOM};
  {marks}
}}
"
    ))
}

/// Places each variable whose section starts with `stem` so that it has no more alignment than it
/// asks for.
fn skewed(objects: &[PathBuf], stem: &str) -> Result<String, String> {
    let mut lines = String::new();
    for path in objects.iter().filter(|it| it.to_string_lossy().contains("annotated_unit")) {
        let (bytes, file) = (read(path)?, path.file_name().unwrap_or_default().display());
        for section in parse(&bytes)?.sections() {
            let (name, alignment) = (section.name().unwrap_or_default(), section.align().max(1));
            if name.starts_with(stem)
                && is_plain(name)
                && alignment < WIDEST_ACCESS.min(section.size())
            {
                lines +=
                    &format!("\n    . = ALIGN({}) + {alignment}; *{file}({name})", 2 * alignment);
            }
        }
    }
    Ok(lines)
}
