//! The linker script of a whole program.

use std::path::PathBuf;

use super::files::undefined;
use crate::environment::{MISSING, OWN_CODE};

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
  .rodata : {{ *(.rodata .rodata.* .srodata .srodata.*) }}
  {preinit}
  {init}
  {fini}
  . = ALIGN(. + {ROOM}, {ROOM});
  .data : {{ *(.data .data.* .sdata .sdata.*) }}
  .tdata : {{ *(.tdata .tdata.*) }}
  .tbss : {{ *(.tbss .tbss.*) }}
  .bss : {{ *(.sbss .sbss.* .bss .bss.* COMMON) }}
  . = ALIGN(. + {ROOM}, {ROOM});
  {missing} = .;
{provided}  {missing_end} = . + {ROOM};
  {marks}
}}
"
    ))
}
