//! A trace as a GDB script: it sets up the call in a stopped program, and runs it to its end.
//!
//! The stack and the caller's data of a counterexample lie at addresses that rotor has made up.
//! The script moves them, and every pointer to them, below the program's own stack pointer.

use std::io::{self, Write};

use riscv::Setup;

use super::SourceTrace;
use crate::presentation::printable;

/// Moved addresses keep this alignment.
const ALIGNMENT: u64 = 0x1_0000;

pub fn write(trace: &SourceTrace, out: &mut dyn Write) -> io::Result<()> {
    let setup = &trace.lifted.setup;
    // The summary ends in a full stop, so no backslash joins the next line to the comment.
    writeln!(out, "# {}", printable(&trace.summary()))?;
    writeln!(out, "#   qemu-riscv{} -g 1234 PROGRAM &", setup.xlen)?;
    writeln!(out, "#   gdb-multiarch PROGRAM -ex 'target remote :1234' -x SCRIPT")?;
    writeln!(out, "set language c")?;
    let is_plain =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    match setup.anchor.as_ref().filter(|(name, _)| is_plain(name)) {
        Some((name, address)) => {
            writeln!(out, "tbreak *main\ncontinue")?;
            writeln!(out, "set $image = (unsigned long) &'{name}' - {address:#x}")?;
        }
        None => writeln!(out, "set $image = 0")?,
    }
    writeln!(
        out,
        "set $scratch = ((unsigned long) $sp & -{ALIGNMENT}) - {:#x}",
        setup.scratch.end - setup.scratch.start
    )?;
    // GDB would convert a number, so the bits go by way of memory.
    for (name, bits) in &setup.floats {
        writeln!(out, "set *(unsigned long long *) $scratch = {bits:#x}")?;
        writeln!(out, "if sizeof ${name} == 8\nset ${name}.double = *(double *) $scratch")?;
        writeln!(out, "else\nset ${name} = *(float *) $scratch\nend")?;
    }
    for (address, bytes) in &setup.memory {
        write_memory(setup, *address, bytes, out)?;
    }
    for (name, value) in &setup.registers {
        let value = if name == "gp" { located(setup, *value, true) } else { moved(setup, *value) };
        writeln!(out, "set ${name} = {value}")?;
    }
    writeln!(out, "set $pc = $image + {:#x}", setup.entry)?;
    if setup.visits > 0 {
        writeln!(
            out,
            "tbreak *($image + {:#x})\nignore $bpnum {}\ncontinue",
            setup.stop,
            setup.visits - 1
        )?;
    }
    writeln!(out, "set language auto\nframe")
}

fn write_memory(setup: &Setup, start: u64, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        let word = bytes[offset..].get(..setup.xlen as usize / 8);
        let number =
            word.map(|word| word.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)));
        let address = start + offset as u64;
        let place =
            located(setup, address, setup.image.iter().any(|range| range.contains(&address)));
        match word.zip(number).filter(|(_, number)| setup.scratch.contains(number)) {
            Some((word, pointer)) => {
                writeln!(out, "set *(unsigned long *) ({place}) = {}", moved(setup, pointer))?;
                offset += word.len();
            }
            None => {
                writeln!(out, "set *(unsigned char *) ({place}) = {byte}")?;
                offset += 1;
            }
        }
    }
    Ok(())
}

/// An expression for where `address` is in the running program.
fn located(setup: &Setup, address: u64, is_in_image: bool) -> String {
    if is_in_image { format!("$image + {address:#x}") } else { moved(setup, address) }
}

/// The same for a value that may as well be a number, unless rotor has made it up.
fn moved(setup: &Setup, address: u64) -> String {
    if setup.scratch.contains(&address) {
        format!("$scratch + {:#x}", address - setup.scratch.start)
    } else {
        format!("{address:#x}")
    }
}
