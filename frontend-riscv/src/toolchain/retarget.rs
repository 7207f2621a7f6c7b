//! Makes the LLVM IR of another machine fit for RISC-V. Its types are laid out already, so it keeps
//! its own data model.

use std::path::Path;

use super::folder::{BuildError, BuildFolder};
use super::instrument::Stage;
use super::judge::Unit;
use super::llvm::{Function, Module, syntax};
use super::target::Target;
use super::tools::Tool;

/// The machines that lay out data as RV64 or RV32 does.
const MACHINES: [(&str, u32); 7] = [
    ("riscv64", 64),
    ("x86_64", 64),
    ("aarch64", 64),
    ("arm64", 64),
    ("riscv32", 32),
    ("armv7", 32),
    ("wasm32", 32),
];
const OTHER_MACHINES: [&str; 2] = ["i386", "i686"];
/// Plain bitcode, and the wrapper that it has for Apple's systems.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC", b"\xde\xc0\x17\x0b"];
const MACHINE_ATTRIBUTES: [&str; 3] = ["\"target-cpu\"=", "\"target-features\"=", "\"tune-cpu\"="];

/// The machine that a file of IR is for, and the width of its pointers.
pub fn machine(source: &Path) -> Result<(&'static str, u32), String> {
    let name = machine_name(&std::fs::read(source).map_err(|error| error.to_string())?);
    MACHINES.into_iter().find(|it| it.0 == name).ok_or_else(|| {
        format!("the IR is for {name}, and not for one of {}", MACHINES.map(|it| it.0).join(", "))
    })
}

/// clang does not tell it. Bitcode has its triple as plain text near its end. IR that names none
/// suits any.
fn machine_name(ir: &[u8]) -> &'static str {
    let line = btor2::lines(ir).find(|line| line.starts_with(b"target triple"));
    let is_bitcode = BITCODE_MAGICS.iter().any(|magic| ir.starts_with(magic));
    let text = if is_bitcode { ir } else { line.unwrap_or_default() };
    let last_mention = |name: &str| {
        text.windows(name.len() + 1).rposition(|at| at.strip_suffix(b"-") == Some(name.as_bytes()))
    };
    let names = MACHINES.map(|it| it.0).into_iter().chain(OTHER_MACHINES);
    let last = names.filter_map(|name| Some((last_mention(name)?, name))).max();
    last.map_or(if text.is_empty() { MACHINES[0].0 } else { "another machine" }, |(_, name)| name)
}

/// Reads IR with the first clang that can, as each knows only its own version and older ones.
pub fn read(
    clang: &Tool,
    source: &Path,
    target: &Target,
    folder: &BuildFolder,
) -> Result<Unit, BuildError> {
    let (machine, xlen) = machine(source)?;
    if xlen != target.xlen {
        return Err(
            format!("the IR is for {machine}, but the program is for RV{}", target.xlen).into()
        );
    }
    let as_text = |clang: Tool| {
        let mut command = clang.command();
        command.args(target.clang_flags()).args([
            "-S",
            "-emit-llvm",
            "-Xclang",
            "-disable-llvm-passes",
        ]);
        Ok((
            folder.run(command.args(["-o", "-", "-x", "ir"]).arg(source), "it does not compile")?,
            clang,
        ))
    };
    let (text, clang) = as_text(clang.clone()).or_else(|error: BuildError| {
        clang.versions().find_map(|it| as_text(it).ok()).ok_or(error)
    })?;
    if !machine.starts_with("riscv") && text.contains("@llvm.va_start") {
        return Err("IR that defines a variadic function has to be for RISC-V".into());
    } else if syntax::has_word(&text, "x86_fp80") {
        return Err("RISC-V has no `long double` of 80 bits".into());
    }
    let mut module = Module::parse(&text);
    module.lines.iter_mut().for_each(|line| adapt_line(line, target));
    module.functions.iter_mut().for_each(adapt_function);
    module.replace_words(|word| word.starts_with("arm_aapcs").then_some(""));
    let stage = if syntax::has_word(&text, "optnone") && !text.contains("!tbaa") {
        Stage::Unoptimised
    } else {
        Stage::Optimised
    };
    Ok(Unit {
        module,
        stage,
        is_c: false,
        may_pack: true,
        clang,
        differences: Default::default(),
        initialisers: Vec::new(),
        is_folded: false,
    })
}

fn adapt_line(line: &mut String, target: &Target) {
    if line.starts_with("attributes #") {
        let is_kept = |word: &&str| !MACHINE_ATTRIBUTES.iter().any(|key| word.starts_with(key));
        *line = line.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ");
    } else if let Some((flag, _)) = line.split_once("!\"target-abi\", ") {
        *line = format!("{flag}!\"target-abi\", !\"{}\"}}", target.abi);
    } else if let Some((flag, _)) = line.split_once("!\"Dwarf Version\", ") {
        // Version 5 needs relocations that make a GNU linker before 2.41 crash.
        *line = format!("{flag}!\"Dwarf Version\", i32 4}}");
    } else if line.starts_with('@') {
        *line = line.replacen(" thread_local ", " thread_local(localexec) ", 1);
    }
}

fn adapt_function(function: &mut Function) {
    // RISC-V's library counts on whole registers.
    let result = format!(" i32 {}(", function.name());
    if !function.header.contains(&format!("ext{result}")) {
        function.header = function.header.replacen(&result, &format!(" signext{result}"), 1);
    }
    function.rewrite(|instruction, out| {
        // The back end fuses this whatever `-ffp-contract` says.
        if let Some(&[a, b, c]) = instruction.intrinsic("fmuladd").as_deref() {
            let product = out.value(format!("fmul {a}, {}", b.value));
            return out.define(
                instruction.result.clone(),
                format!("fadd {}, {}", a.like(&product), c.value),
            );
        }
        let call = instruction.call().filter(|call| !call.callee.starts_with("@llvm."));
        let Some(call) = call else { return out.keep(instruction) };
        let arguments: Vec<String> = call.arguments.into_iter().map(extended).collect();
        out.keep(instruction.with(&instruction.text[call.range], &arguments.join(", ")));
    });
}

fn extended(argument: &str) -> String {
    match syntax::leading_type(argument) {
        _ if ["signext", "zeroext"].iter().any(|it| syntax::has_word(argument, it)) => {
            argument.into()
        }
        ("i32", rest) => format!("i32 signext {rest}"),
        ("i1", rest) => format!("i1 zeroext {rest}"),
        _ => argument.into(),
    }
}
