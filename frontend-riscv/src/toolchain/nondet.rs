//! The functions that a harness only declares, and that give any value of their type.

use std::fmt::Write;

use super::llvm::{Module, Types, syntax};

/// How their names start, in CBMC's harnesses and in SV-COMP's.
const STEMS: [&str; 2] = ["nondet_", "__VERIFIER_nondet_"];

/// The name of each that `module` declares, with assembly that defines it unless the program does.
pub fn definitions(module: &Module, types: &Types) -> impl Iterator<Item = (String, String)> {
    module.lines.iter().filter_map(|line| {
        let (result, rest) = line.strip_prefix("declare ")?.split_once(" @")?;
        let (symbol, parameters) = rest.split_once('(')?;
        let name = binary::elf::demangle(symbol, false);
        STEMS.iter().find(|stem| name.starts_with(*stem))?;
        let mut text = format!(".text\n.weak {symbol}\n.type {symbol},@function\n{symbol}:\n");
        if let Some((_, returned)) = parameters.split_once("sret(") {
            let size = types.layout(returned.split_once(')')?.0).size;
            write!(text, "li a1, {size}\ntail __VERIFIER_nondet_memory\n").ok()?;
        } else {
            let is_unsigned = name.contains("nondet_u") || name.contains("size_t");
            writeln!(text, "tail {}", stand_in(result, is_unsigned)?).ok()?;
        }
        Some((symbol.into(), text + &format!(".size {symbol}, .-{symbol}\n")))
    })
}

/// The function of the library that gives any `result`. A name hints at the sign, for reports.
fn stand_in(result: &str, is_unsigned: bool) -> Option<String> {
    let (of, is_signed) = (syntax::trailing_type(result), syntax::has_word(result, "signext"));
    let sign = if is_unsigned { "u" } else { "" };
    let kind = match of {
        "i1" => "bool".into(),
        "i8" => if is_signed { "schar" } else { "uchar" }.into(),
        "i16" => if is_signed { "short" } else { "ushort" }.into(),
        "i32" => format!("{sign}int"),
        "i64" => format!("{sign}longlong"),
        "float" | "double" => of.into(),
        "i128" | "[2 x i32]" | "[2 x i64]" => return Some("__rotor_nondet_pair".into()),
        _ if Types::is_pointer(of) => "pointer".into(),
        _ => return None,
    };
    Some(format!("__VERIFIER_nondet_{kind}"))
}
