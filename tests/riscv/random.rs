//! Random C functions with branches, loops, arrays and aliasing pointers, held to QEMU.
//!
//! The inputs are given only in the condition at return, so each run is wholly symbolic.

use fastrand::Rng;

use super::*;

const FUNCTIONS: usize = 12;

fn expression(random: &mut Rng, depth: u32) -> String {
    let operand = |random: &mut Rng| expression(random, depth - 1);
    match random.u32(if depth == 0 { 0..4 } else { 2..16 }) {
        0 => format!("{}u", random.choice([1, 3, 7, 200, 65535, 1 << 31, u32::MAX]).unwrap()),
        1..4 => random.choice(["x", "y", "z", "*p", "*q", "cells.words[1]"]).unwrap().into(),
        4 => format!(
            "(unsigned) ({}) {}",
            random.choice(["int8_t", "uint8_t", "int16_t"]).unwrap(),
            operand(random)
        ),
        5 => format!("(unsigned) table[{} % 7]", operand(random)),
        6 => format!("(unsigned) cells.bytes[{} & 15]", operand(random)),
        7 => format!("({} ? {} : {})", condition(random), operand(random), operand(random)),
        8 => format!("(unsigned) ((int) {} >> {})", operand(random), random.u32(..32)),
        9 => format!(
            "({} {} ({} & 31))",
            operand(random),
            random.choice(["<<", ">>"]).unwrap(),
            operand(random)
        ),
        10 => format!(
            "({} {} {}u)",
            operand(random),
            random.choice(["*", "/", "%"]).unwrap(),
            random.u32(1..12)
        ),
        _ => format!(
            "({} {} {})",
            operand(random),
            random.choice(["+", "-", "^", "&", "|"]).unwrap(),
            operand(random)
        ),
    }
}

fn condition(random: &mut Rng) -> String {
    let cast = random.choice(["", "(int) ", "(uint8_t) "]).unwrap();
    let [a, b] = [(); 2].map(|()| expression(random, 0));
    format!("{cast}{a} {} {cast}{b}", random.choice(["<", "<=", "==", "!=", ">"]).unwrap())
}

fn statements(random: &mut Rng, depth: u32) -> String {
    let statement = |_| {
        let (value, index) = (expression(random, 2), expression(random, 0));
        match random.u32(..if depth == 0 { 6 } else { 11 }) {
            0 | 1 => format!("{} = {value};", random.choice(["x", "y", "z", "*p", "*q"]).unwrap()),
            2 => format!("cells.bytes[{index} & 15] = {value};"),
            3 => format!("cells.halves[{index} % 5] = {value};"),
            4 => format!("q = {} ? &cells.words[{index} & 3] : &global;", condition(random)),
            5 => format!("mix({}, {value});", random.choice(["q", "&z", "p"]).unwrap()),
            6 | 7 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                condition(random),
                statements(random, depth - 1),
                statements(random, 0)
            ),
            8 => format!(
                "for (unsigned i = {index} & 3; i; i--) {{ {} if ({}) break; }}",
                statements(random, 0),
                condition(random)
            ),
            9 => format!("if ({}) return {value};", condition(random)),
            _ => {
                let cases: String = (0..6)
                    .map(|case| format!("case {case}: z += {};", expression(random, 1)))
                    .collect();
                format!("switch ({index} & 7) {{ {cases} }}")
            }
        }
    };
    (0..=depth + 1).map(statement).collect::<Vec<_>>().join("\n")
}

/// A program that prints what each function gives for its `inputs`.
fn program(random: &mut Rng, inputs: &[[u32; 3]]) -> String {
    let mut text = std::fs::read_to_string(fixture("random.h")).unwrap();
    let mut calls = String::new();
    for (index, [x, y, cell]) in inputs.iter().enumerate() {
        text += &format!("FUNCTION(f{index}, {})\n", statements(random, 2).replace('\n', " "));
        calls += &format!("cell = {cell}u, global = 5, print(f{index}({x}u, {y}u, &cell));\n");
    }
    text + &format!("void start(void) {{ unsigned cell; {calls} leave(); }}\n")
}

fn agree_with_qemu(seed: u64, flags: &str, qemu: &str) {
    let (mut random, folder) = (Rng::with_seed(seed), Folder::new());
    let inputs = [(); FUNCTIONS]
        .map(|()| [(); 3].map(|()| random.u32(..) >> random.choice([0, 0, 24, 29]).unwrap()));
    std::fs::write(folder.path("a.c"), program(&mut random, &inputs)).unwrap();
    folder.tool(&format!(
        "{GCC} {BARE} {flags} -w -fno-strict-aliasing -mno-relax -Wl,-e,start a.c -o a.elf"
    ));
    let results = folder.tool(&format!("{qemu} a.elf"));
    assert_eq!(results.lines().count(), FUNCTIONS);
    for (index, ([x, y, cell], result)) in inputs.iter().zip(results.lines()).enumerate() {
        let call = format!(
            "x == {x}u && y == {y}u && old(*p) == {cell}u && old(global) == 5 && p == (unsigned *) 0x1000"
        );
        let question =
            format!("find-input a.elf --function f{index} --such-that '{call} && result");
        println!("seed {seed}");
        folder.expect(&format!("{question} == 0x{result}'"), "reachable");
        folder.expect(&format!("{question} != 0x{result}'"), "proved");
    }
}

#[test]
fn optimised() {
    seeds().for_each(|seed| agree_with_qemu(3 * seed, RV64_O2, "qemu-riscv64"));
}

#[test]
fn unoptimised() {
    seeds().for_each(|seed| agree_with_qemu(3 * seed + 1, RV64_O0, "qemu-riscv64"));
}

#[test]
fn small() {
    seeds().for_each(|seed| agree_with_qemu(3 * seed + 2, RV32_OS, "qemu-riscv32"));
}
