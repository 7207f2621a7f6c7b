//! The integer instructions.
//!
//! The GNU assembler encodes one small function of `a0` and `a1` for each instruction, once with
//! compression and once without, and QEMU runs them all on a table of operands.

use std::fmt::Write;

use btor2::word::mask;
use fastrand::Rng;

use super::{Subject, link, run_in_qemu};
use crate::Program;

const BINARY: &str = "add sub sll slt sltu xor srl sra or and mul mulh mulhsu mulhu \
    div divu rem remu sh1add sh2add sh3add andn orn xnor max maxu min minu rol ror \
    clmul clmulh clmulr bclr bext binv bset";
const BINARY_64: &str = "addw subw sllw srlw sraw mulw divw divuw remw remuw rolw rorw \
    add.uw sh1add.uw sh2add.uw sh3add.uw";
const UNARY: &str = "clz ctz cpop sext.b sext.h zext.h orc.b rev8 mv";
const SHIFTS: &str = "slli srli srai rori bclri bexti binvi bseti";
const UPDATES: &str = "amoswap amoadd amoxor amoand amoor amomin amomax amominu amomaxu";

/// Zicond is newer than the assembler and the QEMU of some systems. Where QEMU lacks it, it runs
/// the second text, which is the definition in base instructions.
const ZICOND: [(&str, &str); 2] = [
    (".insn r 0x33, 5, 7, a0, a0, a1", "bnez a1, 1f; li a0, 0; 1:"),
    (".insn r 0x33, 7, 7, a0, a0, a1", "beqz a1, 1f; li a0, 0; 1:"),
];

/// Models are slower to run than the interpreter, so they get every so many-th pair of operands.
const TERM_STRIDE: usize = 7;

fn computations(xlen: u32, random: &mut Rng) -> Vec<String> {
    let names = |both: &'static str, wide: &'static str| {
        both.split_whitespace().chain(wide.split_whitespace().filter(move |_| xlen == 64))
    };
    let mut bodies: Vec<_> =
        names(BINARY, BINARY_64).map(|name| format!("{name} a0, a0, a1")).collect();
    bodies.extend(names(UNARY, "clzw cpopw").map(|name| format!("{name} a0, a1")));
    // QEMU 7 wrongly counts on into the upper half, which does no harm if that starts with a one.
    bodies.extend((xlen == 64).then(|| "bseti a1, a1, 32; ctzw a0, a1".into()));
    for name in names("addi slti sltiu xori ori andi", "addiw") {
        let immediates =
            [-2048, -32, -1, 0, 1, 31, 2047, random.i32(-32..32), random.i32(-2048..2048)];
        bodies.extend(immediates.map(|immediate| format!("{name} a0, a0, {immediate}")));
    }
    for name in names(SHIFTS, "slli.uw slliw srliw sraiw roriw") {
        let width = if name.ends_with("iw") { 32 } else { xlen };
        bodies.extend(
            [0, 1, 31, width - 1, random.u32(..width)].map(|by| format!("{name} a0, a0, {by}")),
        );
    }
    for upper in [1, 31, 0xfffe0, 0x7ffff, 0x80000, 0xfffff, random.u32(..1 << 20)] {
        bodies.extend([format!("lui a0, {upper}"), format!("auipc a0, {upper}")]);
    }
    bodies.extend(["li a0, -32", "li a0, 21", "add zero, a0, a1; mv a0, zero"].map(String::from));
    bodies.extend(["fence", "fence.tso", "fence.i", "nop"].map(String::from));
    for bit in 2..10 {
        bodies.push(format!("addi a0, sp, {}; sub a0, a0, sp", 1 << bit));
        let step = 4 << bit.min(7);
        bodies
            .push(format!("mv a1, sp; addi sp, sp, -{step}; sub a0, a1, sp; addi sp, sp, {step}"));
    }
    bodies
}

/// Each bit of each kind of offset is set in some jump.
fn jumps() -> Vec<String> {
    let mut bodies = Vec::new();
    for gap in (2..12).map(|bit| (1 << bit) - 2) {
        let over = |jump: &str| format!("{jump} 1f; li a0, 5; ret; .skip {gap}; 1: li a0, 6");
        bodies.extend(["j", "beqz a0,", "bnez a0,"].map(over));
        bodies.push(format!("j 2f; 1: ret; .skip {gap}; 2: beqz a1, 1b; not a0, a0; j 1b"));
    }
    for test in ["beq", "bne", "blt", "bge", "bltu", "bgeu"] {
        bodies.push(format!("{test} a0, a1, 1f; li a0, 5; ret; 1: li a0, 6"));
    }
    bodies.push("mv t1, ra; jal 1f; mv ra, t1; ret; 1: mv a0, ra".into());
    bodies.push("mv t1, ra; lla a1, 1f; jalr a1; mv ra, t1; ret; 1: mv a0, ra".into());
    bodies.push("lla a0, 1f - 6; jalr a0, 7(a0); .skip 4; 1:".into());
    bodies.push("jal a0, 1f; .skip 70000; 1:".into());
    bodies
}

fn accesses(xlen: u32) -> Vec<String> {
    let (word, letters) = if xlen == 64 { ('d', "bhwd") } else { ('w', "bhw") };
    let (mut bodies, size) = (Vec::new(), xlen / 8);
    let mut add = |offset: u32, body: String| {
        // The slots are filled and read back through another register than the one under test.
        let fill = format!("addi t1, sp, {offset}; s{word} a0, 0(t1); s{word} a1, {size}(t1)");
        let body = body.replace("STORED", &format!("l{word} a0, 0(t1)"));
        bodies.push(format!("addi sp, sp, -1024; mv a3, sp; {fill}; {body}; addi sp, sp, 1024"));
    };
    for letter in letters.chars() {
        for (offset, base) in
            [0, 4, 8, 16, 32, 64, 128, 256].into_iter().flat_map(|at| [(at, "sp"), (at, "a3")])
        {
            add(offset, format!("l{letter} a0, {offset}({base})"));
            add(offset, format!("s{letter} a1, {offset}({base}); STORED"));
        }
        let sign = if letter == word { "" } else { "u" };
        add(8, format!("l{letter}{sign} a0, 3(t1)"));
        add(8, format!("addi a3, t1, 5; s{letter} a1, -4(a3); STORED"));
    }
    for letter in letters.chars().skip(2) {
        for (name, result) in
            UPDATES.split_whitespace().flat_map(|name| [(name, ""), (name, "STORED")])
        {
            add(8, format!("{name}.{letter}.aqrl a0, a1, (t1); {result}"));
        }
        let (reserve, commit) =
            (format!("lr.{letter} a0, (t1)"), format!("sc.{letter} a0, a1, (t1)"));
        for before in
            [reserve.clone(), format!("{reserve}; {commit}"), format!("lr.{letter} a0, (sp)")]
        {
            add(8, format!("{before}; {commit}"));
            add(8, format!("{before}; {commit}; STORED"));
        }
        add(8, format!("{reserve}; sc.{letter} t2, a0, (t1)"));
    }
    bodies
}

fn operands(xlen: u32, random: &mut Rng) -> Vec<[u64; 2]> {
    let top = 1 << (xlen - 1);
    let edges =
        [0, 1, 31, 32, 63, 0x80, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, top - 1, top, u64::MAX];
    let mut pairs: Vec<_> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).collect();
    pairs.extend(
        (0..60).map(|_| [(); 2].map(|()| random.u64(..) >> (random.u32(..3) * random.u32(..32)))),
    );
    pairs.into_iter().map(|pair| pair.map(|operand| operand & mask(xlen))).collect()
}

/// A program that prints the result of each function for each pair of operands.
fn assemble(
    xlen: u32,
    bodies: &[String],
    operands: &[[u64; 2]],
    folder: &std::path::Path,
) -> std::path::PathBuf {
    let (word, data, size) = if xlen == 64 { ('d', ".quad", 8) } else { ('w', ".word", 4) };
    let mut text = String::from(".option norelax\n.globl _start\n_start: lla s2, results\n");
    for index in 0..bodies.len() {
        writeln!(text, "lla s0, test{index}; call run").unwrap();
    }
    writeln!(
        text,
        "li a0, 1; lla a1, results; sub a2, s2, a1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall
        run: mv s3, ra; lla s1, operands; lla s4, end
        1: l{word} a0, 0(s1); l{word} a1, {size}(s1); jalr s0; s{word} a0, 0(s2)
        addi s2, s2, {size}; addi s1, s1, 2 * {size}; bne s1, s4, 1b; jr s3"
    )
    .unwrap();
    for (index, body) in bodies.iter().enumerate() {
        writeln!(text, "test{index}: {body}; ret").unwrap();
    }
    text += ".data\noperands:\n";
    operands.iter().for_each(|[a, b]| writeln!(text, "{data} {a}, {b}").unwrap());
    writeln!(text, "end:\n.bss\nresults: .skip {}", size * bodies.len() * operands.len()).unwrap();

    let abi = if xlen == 64 { "lp64" } else { "ilp32" };
    link(&text, &format!("rv{xlen}imac_zifencei_zba_zbb_zbc_zbs"), abi, folder)
}

fn agree_with_qemu(xlen: u32) {
    let (mut random, folder) = (Rng::with_seed(xlen.into()), tempfile::tempdir().unwrap());
    let plain = [computations(xlen, &mut random), jumps(), accesses(xlen)].concat();
    let in_mode = |mode| plain.iter().map(move |body| format!(".option {mode}; {body}"));
    let with_zicond = |pick: fn((&'static str, &'static str)) -> &'static str| -> Vec<String> {
        in_mode("rvc")
            .chain(in_mode("norvc"))
            .chain(ZICOND.map(|texts| pick(texts).into()))
            .collect()
    };
    let (bodies, operands) = (with_zicond(|texts| texts.0), operands(xlen, &mut random));
    let elf = assemble(xlen, &bodies, &operands, folder.path());
    let program = Program::parse("test", &std::fs::read(&elf).unwrap()).unwrap();
    let size = xlen as usize / 8;
    let by_definition = || {
        run_in_qemu(
            xlen,
            &assemble(xlen, &with_zicond(|texts| texts.1), &operands, folder.path()),
            size,
        )
    };
    let results =
        run_in_qemu(xlen, &elf, size).or_else(by_definition).expect("QEMU runs the program");
    assert_eq!(results.len(), bodies.len() * operands.len());
    for (index, (body, results)) in bodies.iter().zip(results.chunks(operands.len())).enumerate() {
        let call = |(&[a, b], &result): (&[u64; 2], _)| vec![("a0", a), ("a1", b), ("a2", result)];
        let calls: Vec<_> = operands.iter().zip(results).map(call).collect();
        Subject { program: &program, index, body }.check("a0 == old(a2)", &[], &calls, TERM_STRIDE);
    }
}

#[test]
fn rv32_agrees_with_qemu() {
    agree_with_qemu(32);
}

#[test]
fn rv64_agrees_with_qemu() {
    agree_with_qemu(64);
}
