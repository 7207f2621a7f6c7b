//! The same for F and D, with every rounding mode and with the flags.

use std::fmt::Write;

use binary::softfloat::Format;
use btor2::word::mask;
use fastrand::Rng;

use super::operands::{Registers, cases};
use super::{Subject, link, run_in_qemu};
use crate::Program;

/// `ROTOR_SEEDS=N` takes N times as many.
const RANDOM_CASES: usize = 500;
const TERM_STRIDE: usize = 23;
const MODES: [&str; 6] = ["", ", rne", ", rtz", ", rdn", ", rup", ", rmm"];
/// The expected results are in registers that no instruction under test touches.
const GOAL: &str = "fa0 == fa3 && a0 == a2 && (frm << 5 | fflags) == a4";

/// Those whose operands have this `format`, written as rotor prints them.
fn instructions(format: Format, xlen: u32) -> Vec<String> {
    let [own, other, raw] = [["s", "d", "w"], ["d", "s", "d"]][format as usize];
    let each = |names: &str, operands: &str| -> Vec<_> {
        names.split(' ').map(|name| format!("{name}.{own} {operands}")).collect()
    };
    let mut rounding = [
        each("fadd fsub fmul fdiv", "fa0, fa0, fa1"),
        each("fmadd fmsub fnmsub fnmadd", "fa0, fa0, fa1, fa2"),
        each("fsqrt", "fa0, fa0"),
    ]
    .concat();
    let mut exact = [
        each("fsgnj fsgnjn fsgnjx fmin fmax", "fa0, fa0, fa1"),
        each("fmv fneg fabs", "fa0, fa1"),
        each("feq flt fle", "a0, fa0, fa1"),
        each("fclass", "a0, fa0"),
    ]
    .concat();
    let is_double = format == Format::Double;
    (if is_double { &mut rounding } else { &mut exact })
        .push(format!("fcvt.{other}.{own} fa0, fa0"));
    for integer in &["w", "wu", "l", "lu"][..xlen as usize / 16] {
        rounding.push(format!("fcvt.{integer}.{own} a0, fa0"));
        let list = if is_double && integer.starts_with('w') { &mut exact } else { &mut rounding };
        list.push(format!("fcvt.{own}.{integer} fa0, a0"));
    }
    if format.bits() <= xlen {
        exact.extend([format!("fmv.x.{raw} a0, fa0"), format!("fmv.{raw}.x fa0, a0")]);
    }
    let rounded = rounding.iter().flat_map(|text| MODES.map(|mode| format!("{text}{mode}")));
    rounded.chain(exact).collect()
}

fn controls() -> Vec<String> {
    let mut texts = Vec::new();
    for csr in ["fflags", "frm", "fcsr"] {
        texts.push(format!("csrr a0, {csr}"));
        for name in ["csrrw", "csrrs", "csrrc"] {
            texts.extend([format!("{name} a0, {csr}, a0"), format!("{name}i a0, {csr}, 21")]);
        }
    }
    texts
}

/// Each bit of each kind of offset is set in some access, with and without compression.
fn accesses(format: Format) -> Vec<String> {
    let (letter, mut bodies) = (["w", "d"][format as usize], Vec::new());
    let places =
        [0, 4, 8, 16, 32, 64, 128, 256].into_iter().flat_map(|at| [(at, "sp"), (at, "a3")]);
    for (offset, base) in places {
        let fill = format!("addi sp, sp, -512; mv a3, sp; addi t1, sp, {offset}; fsd fa1, 0(t1)");
        let load = format!("fl{letter} fa0, {offset}({base})");
        let store = format!("fs{letter} fa2, {offset}({base}); fld fa0, 0(t1)");
        for (mode, access) in [("rvc", &load), ("rvc", &store), ("norvc", &load), ("norvc", &store)]
        {
            bodies.push(format!(".option {mode}; {fill}; {access}; addi sp, sp, 512"));
        }
    }
    bodies
}

/// A program that prints `fa0`, `a0` and `fcsr`, in 8 bytes each, after each function on each case.
fn driver(xlen: u32, bodies: &[String], cases: &[Registers]) -> String {
    let word = if xlen == 64 { 'd' } else { 'w' };
    let mut text = String::from(".option norelax\n.globl _start\n_start:\n");
    (0..bodies.len()).for_each(|index| writeln!(text, "lla s0, test{index}; call run").unwrap());
    writeln!(
        text,
        "li a0, 0; li a7, 93; ecall
        run: mv s3, ra; lla s1, operands; lla s4, end; lla s2, results
        1: fld fa0, 0(s1); fld fa1, 8(s1); fld fa2, 16(s1); l{word} a0, 24(s1); lw t0, 32(s1)
        fscsr t0; jalr s0; frcsr t0; fsd fa0, 0(s2); s{word} a0, 8(s2); sw t0, 16(s2)
        addi s2, s2, 24; addi s1, s1, 40; bne s1, s4, 1b
        li a0, 1; lla a1, results; sub a2, s2, a1; li a7, 64; ecall; jr s3"
    )
    .unwrap();
    for (index, body) in bodies.iter().enumerate() {
        writeln!(text, "test{index}: {body}; ret").unwrap();
    }
    text += ".data\noperands:\n";
    for Registers { floats: [a, b, c], a0, fcsr } in cases {
        writeln!(text, ".quad {a}, {b}, {c}, {a0}, {fcsr}").unwrap();
    }
    text + &format!("end:\n.bss\nresults: .skip {}\n", 24 * cases.len())
}

fn agree_with_qemu(xlen: u32, format: Format) {
    let scale = std::env::var("ROTOR_SEEDS").map_or(1, |count| count.parse().unwrap());
    let mut random = Rng::with_seed((xlen + format.bits() / 8).into());
    let cases = cases(format, xlen, scale * RANDOM_CASES, &mut random);
    let printed = [instructions(format, xlen), controls()].concat();
    let (bodies, folder) =
        ([printed.clone(), accesses(format)].concat(), tempfile::tempdir().unwrap());
    let abi = if xlen == 64 { "lp64d" } else { "ilp32d" };
    let elf = link(&driver(xlen, &bodies, &cases), &format!("rv{xlen}gc"), abi, folder.path());
    let program = Program::parse("test", &std::fs::read(&elf).unwrap()).unwrap();
    let results = run_in_qemu(xlen, &elf, 8).expect("QEMU runs the program");
    assert_eq!(results.len(), 3 * bodies.len() * cases.len());

    for (index, (body, results)) in bodies.iter().zip(results.chunks(3 * cases.len())).enumerate() {
        let call = |(case, after): (&Registers, &[u64])| {
            let Registers { floats: [a, b, c], a0, fcsr } = *case;
            let before = [("fa0", a), ("fa1", b), ("fa2", c), ("a0", a0), ("frm", fcsr >> 5)];
            let rest =
                [("fflags", fcsr & mask(5)), ("fa3", after[0]), ("a2", after[1]), ("a4", after[2])];
            [&before[..], &rest].concat()
        };
        // Moving bits does not depend on what they are.
        let step = if index < printed.len() { 1 } else { TERM_STRIDE };
        let calls: Vec<_> = cases.iter().zip(results.chunks(3)).step_by(step).map(call).collect();
        Subject { program: &program, index, body }.check(
            GOAL,
            &["frm <= 4".into()],
            &calls,
            TERM_STRIDE,
        );
        if index < printed.len() {
            assert_eq!(program.disassemble(&format!("test{index}")).unwrap()[0].text, *body);
        }
    }
}

#[test]
fn rv32_f_agrees_with_qemu() {
    agree_with_qemu(32, Format::Single);
}

#[test]
fn rv32_d_agrees_with_qemu() {
    agree_with_qemu(32, Format::Double);
}

#[test]
fn rv64_f_agrees_with_qemu() {
    agree_with_qemu(64, Format::Single);
}

#[test]
fn rv64_d_agrees_with_qemu() {
    agree_with_qemu(64, Format::Double);
}
