//! Makes LLVM IR for any 64-bit little-endian machine fit for RV64, and for AddressSanitizer.

use std::path::{Path, PathBuf};

use super::files::write;
use super::folder::{BuildError, BuildFolder};
use super::tools::Tool;

/// The machines that lay out data as RV64 does.
const MACHINES: [&str; 4] = ["riscv64", "x86_64", "aarch64", "arm64"];
const OTHER_MACHINES: [&str; 5] = ["riscv32", "i386", "i686", "armv7", "wasm32"];
/// Plain bitcode, and the wrapper that it has for Apple's systems.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC", b"\xde\xc0\x17\x0b"];
const MACHINE_ATTRIBUTES: [&str; 3] = ["\"target-cpu\"=", "\"target-features\"=", "\"tune-cpu\"="];
/// The back end fuses this intrinsic whatever `-ffp-contract` says, so a function takes its place.
const MAY_FUSE: &str = "@llvm.fmuladd.";
const UNFUSED: &str = "@rotor.unfused.";

/// Writes the IR of `source` as text beside `object`, and gives the path of that.
pub fn retarget(
    clang: &Tool,
    source: &Path,
    object: &Path,
    folder: &BuildFolder,
) -> Result<PathBuf, BuildError> {
    let as_text = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"];
    let text = folder.run(clang.command().args(as_text).arg(source), "it does not compile")?;
    let machine = machine(&std::fs::read(source).map_err(|error| error.to_string())?);
    if !MACHINES.contains(&machine) {
        let machines = MACHINES.join(", ");
        return Err(format!("the IR is for {machine}, and not for one of {machines}").into());
    } else if machine != MACHINES[0] && text.contains("@llvm.va_start") {
        return Err("IR that defines a variadic function has to be for riscv64".into());
    }
    let path = object.with_extension("ll");
    write(&path, &text.lines().map(adapted).collect::<String>())?;
    Ok(path)
}

/// The machine that IR is for, which clang does not tell. Bitcode has its triple as plain text
/// near its end. IR that names none suits any.
fn machine(ir: &[u8]) -> &'static str {
    let line = btor2::lines(ir).find(|line| line.starts_with(b"target triple"));
    let is_bitcode = BITCODE_MAGICS.iter().any(|magic| ir.starts_with(magic));
    let text = if is_bitcode { ir } else { line.unwrap_or_default() };
    let last_mention = |name: &str| {
        text.windows(name.len() + 1).rposition(|at| at.strip_suffix(b"-") == Some(name.as_bytes()))
    };
    let named = MACHINES
        .into_iter()
        .chain(OTHER_MACHINES)
        .filter_map(|name| Some((last_mention(name)?, name)));
    named
        .max()
        .map_or(if text.is_empty() { MACHINES[0] } else { "another machine" }, |(_, name)| name)
}

fn adapted(line: &str) -> String {
    if line.starts_with("attributes #") {
        let is_kept = |word: &&str| !MACHINE_ATTRIBUTES.iter().any(|key| word.starts_with(key));
        let kept = line.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ");
        // A group must not be empty.
        return kept.replace("{ }", "{ nounwind }") + "\n";
    } else if let Some((flag, _)) = line.split_once("!\"target-abi\", ") {
        return format!("{flag}!\"target-abi\", !\"lp64d\"}}\n");
    } else if line.contains(MAY_FUSE) {
        return unfused(&line.replace(MAY_FUSE, UNFUSED));
    }
    match line.starts_with("define ").then(|| attributes_start(line)).flatten() {
        Some(at) => format!("{} sanitize_address{}\n", &line[..at], &line[at..]),
        None => format!("{line}\n"),
    }
}

/// Makes a definition of the declaration of [`UNFUSED`], and leaves a call as it is.
fn unfused(line: &str) -> String {
    let declared = line.strip_prefix("declare ").and_then(|rest| {
        let (of, rest) = rest.split_once(UNFUSED)?;
        Some((of.trim(), rest.split_once('(')?.0))
    });
    let Some((of, suffix)) = declared else { return format!("{line}\n") };
    format!(
        "define internal {of} {UNFUSED}{suffix}({of} %a, {of} %b, {of} %c) alwaysinline {{
  %product = fmul {of} %a, %b
  %sum = fadd {of} %product, %c
  ret {of} %sum
}}
"
    )
}

/// Where the attributes of a function can stand in the first line of its definition.
fn attributes_start(line: &str) -> Option<usize> {
    let (name, mut depth, mut is_quoted) = (line.find('@')?, 0, false);
    let end =
        name + line[name..].find(|c| {
            is_quoted ^= c == '"';
            depth += if is_quoted { 0 } else { i32::from(c == '(') - i32::from(c == ')') };
            !is_quoted && c == ')' && depth == 0
        })? + 1;
    let marks = [" unnamed_addr", " local_unnamed_addr"];
    Some(
        end + marks.iter().find(|mark| line[end..].starts_with(*mark)).map_or(0, |mark| mark.len()),
    )
}
