//! Every instruction against QEMU, as numbers and as terms, in both widths.
//!
//! The GNU assembler encodes one small function of `a0` and `a1` for each instruction, once with
//! compression and once without, and QEMU runs them all on a table of operands.

use std::fmt::Write;
use std::process::Command;

use btor2::{BitVec, Simulator, Sort, Trace, Value};
use fastrand::Rng;

use super::Register;
use crate::interpreter::{Interpreter, Witness};
use crate::layers::{GOAL, Obligation, stepwise, unrolled};
use crate::lessons::Lessons;
use crate::machine::{Call, Context, Stop};
use crate::setting::Setting;
use crate::symbolic::Limits;
use crate::words::{Word, Words, mask};
use crate::{Aim, Condition, Layer, Program, Question};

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
        writeln!(text, "lla s0, f{index}; call run").unwrap();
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
        writeln!(text, "f{index}: {body}; ret").unwrap();
    }
    text += ".data\noperands:\n";
    operands.iter().for_each(|[a, b]| writeln!(text, "{data} {a}, {b}").unwrap());
    writeln!(text, "end:\n.bss\nresults: .skip {}", size * bodies.len() * operands.len()).unwrap();

    let (source, elf) = (folder.join("test.s"), folder.join("test.elf"));
    std::fs::write(&source, text).unwrap();
    let abi = if xlen == 64 { "lp64" } else { "ilp32" };
    let flags = [format!("-march=rv{xlen}imac_zifencei_zba_zbb_zbc_zbs"), format!("-mabi={abi}")];
    let mut gcc = Command::new("riscv64-unknown-elf-gcc");
    let status = gcc.args(flags).arg("-nostdlib").arg(source).arg("-o").arg(&elf).status();
    assert!(status.expect("the cross compiler is installed").success());
    elf
}

fn run_in_qemu(xlen: u32, elf: &std::path::Path) -> Option<Vec<u64>> {
    let mut qemu = Command::new(format!("qemu-riscv{xlen}"));
    let output = qemu.arg(elf).current_dir(elf.parent()?).output().expect("qemu-user is installed");
    let number =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
    output.status.success().then(|| output.stdout.chunks(xlen as usize / 8).map(number).collect())
}

/// Whether the model reaches its goal, and nothing else, with these values of `a0` to `a2`.
fn reaches_goal(obligation: &Obligation, values: [u64; 3]) -> bool {
    let model = &obligation.model;
    let signals = model
        .inputs
        .iter()
        .chain(model.states.iter().filter(|state| state.init.is_none()).map(|state| &state.signal));
    let chosen = signals.filter_map(|signal| {
        let position =
            ["a0", "a1", "a2"].iter().position(|name| signal.name.as_deref() == Some(name))?;
        Some((signal.term, BitVec::new(model.terms.width(signal.term), values[position]).into()))
    });
    let trace = Trace { steps: vec![chosen.collect()] };
    let mut simulator = Simulator::new(model, &trace);
    (0..if obligation.is_stateless { 1 } else { 20 }).any(|_| {
        assert!(!simulator.value(model.bads[GOAL + 1].term).is_true());
        let is_reached = simulator.value(model.bads[GOAL].term).is_true();
        simulator.advance();
        is_reached
    })
}

fn check(program: &Program, index: usize, body: &str, cases: &[([u64; 2], u64)]) {
    let (function, aim) =
        (format!("f{index}"), Aim::Satisfy(Condition::Expression("a0 == old(a2)".into())));
    let (layer, assumptions) = (Layer::default(), &[]);
    let question = Question {
        program,
        function: &function,
        aim: &aim,
        assumptions,
        initial_data: false,
        layer,
        prefers_usable_pointers: false,
    };
    let (setting, words) = (Setting::new(&question).unwrap(), Words::default());
    let mut terms = btor2::Terms::default();
    let memory = terms.array_sort(Sort::Bits(setting.xlen), Sort::Bits(8));
    let (memory, zero) = (Value::zero(&terms, memory), Word::new(setting.xlen, 0));

    let mut lessons = Lessons::default();
    for &([a, b], result) in cases {
        let mut call = Call { registers: [zero; Register::COUNT], stack: Vec::new(), probe: zero };
        call.registers[Register::A0.index()..][..3]
            .copy_from_slice(&[a, b, result].map(|value| zero.like(value)));
        let witness = Witness { call, memory: memory.clone() };
        let mut run = Interpreter::new(
            Context { words: &words, setting: &setting, side: &setting.sides[0] },
            &witness,
        );
        run.run(20);
        assert_eq!(run.stop, Some(Stop::Goal), "`{body}` on {a:#x}, {b:#x} gives {result:#x}");
        for (address, target) in run.jumps {
            lessons
                .jumps
                .entry(crate::lessons::Site { side: 0, address })
                .or_default()
                .insert(target);
        }
    }
    let limits =
        Limits { rounds: 1, work: usize::MAX, deadline: None, bound: None, has_value_sets: true };
    for obligation in [stepwise(&setting, &lessons), unrolled(&setting, &lessons, limits).0] {
        for &([a, b], result) in cases.iter().skip(index % TERM_STRIDE).step_by(TERM_STRIDE) {
            assert!(
                reaches_goal(&obligation, [a, b, result]),
                "the term of `{body}` on {a:#x}, {b:#x}"
            );
        }
        let ([a, b], result) = cases[0];
        assert!(!reaches_goal(&obligation, [a, b, result ^ 1]), "`{body}` has one result");
    }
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
    let by_definition = || {
        run_in_qemu(xlen, &assemble(xlen, &with_zicond(|texts| texts.1), &operands, folder.path()))
    };
    let results = run_in_qemu(xlen, &elf).or_else(by_definition).expect("QEMU runs the program");
    assert_eq!(results.len(), bodies.len() * operands.len());
    for (index, (body, results)) in bodies.iter().zip(results.chunks(operands.len())).enumerate() {
        check(
            &program,
            index,
            body,
            &operands.iter().copied().zip(results.iter().copied()).collect::<Vec<_>>(),
        );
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

#[test]
fn reserved_and_foreign_encodings_are_no_instructions() {
    let (unimp, c_lui_0, c_fld, flw, csrr, slli_32, ld) =
        (0, 0x6501, 0x2108, 0x52507, 0xc000_2573, 0x0205_1513, 0x53503);
    for bits in [unimp, c_lui_0, c_fld, flw, csrr, slli_32, ld] {
        assert!(super::decode(bits, 32).is_none(), "{bits:#x}");
    }
}
