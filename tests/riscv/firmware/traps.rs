//! Random programs of traps and control registers, against QEMU. Each hashes what it sees into `s0`.

use fastrand::Rng;

use super::*;

const PROGRAMS: u64 = 12;
const OPERATIONS: usize = 16;

const PRELUDE: &str = "
.macro see register
  slli t6, s0, 5; sub s0, t6, s0; add s0, s0, \\register
.endm
.macro see_status
  csrr t4, mstatus; li t5, 0x1888; and t4, t4, t5; see t4
.endm
.globl _start
_start:
  li sp, 0x80100000; li s0, 1; li s1, 0
  li t0, -1; csrw pmpaddr0, t0; li t0, 0x1f; csrw pmpcfg0, t0
  li t0, 0x1800; csrw mstatus, t0; csrw mscratch, zero; csrw mepc, zero
  la t0, vectors; csrw mtvec, t0; j start
.balign 64
vectors: .rept 12
  jal s1, handler
.endr
handler:
  see s1; csrr t3, mcause; see t3; see_status; csrr t4, mepc; see t4
  bltz t3, 1f
  addi t4, t4, 4; csrw mepc, t4; li t4, 0x1800; csrs mstatus, t4; mret
1: li t4, 0x2000000; sw zero, 0(t4); csrci mie, 8; mret
start:
";

/// Prints `s0` to the UART of QEMU's board `virt`, a digit of four bits at a time, and switches it off.
const PRINT: &str = "
  li t0, 0x10000000; li t1, 8
1: srli t2, s0, 28; addi t2, t2, 'A'; sb t2, 0(t0); slli s0, s0, 4; addi t1, t1, -1; bnez t1, 1b
  li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)
2: j 2b
";

fn operation(random: &mut Rng, has_interrupts: bool) -> String {
    let change = ['w', 's', 'c'][random.usize(..3)];
    let trap = ["ecall", "ebreak", "unimp"][random.usize(..3)];
    match random.u8(..if has_interrupts { 8 } else { 7 }) {
        0 => format!("li t0, {}; csrr{change} t0, mscratch, t0; see t0", random.u32(..)),
        1 => format!("csrr{change}i t0, mepc, {}; see t0", 4 * random.u8(..8)),
        2 => format!("li t0, {}; csr{change} mstatus, t0; see_status", [0x8, 0x80, 0x88, 0x1800, 0x1888][random.usize(..5)]),
        3 => format!("{trap}; see_status"),
        4 => format!("csr{}i mtvec, 1", if random.bool() { 's' } else { 'c' }),
        5 => {
            let trap = if random.bool() { trap } else { ["csrr t0, mscratch", "mret"][random.usize(..2)] };
            format!("la t0, 1f; csrw mepc, t0; li t0, 0x1800; csrc mstatus, t0; mret; 1: {trap}")
        }
        6 => "la t0, 1f; csrw mepc, t0; li t0, 0x1800; csrs mstatus, t0; mret; 1: see_status".into(),
        _ => "csrci mstatus, 8; li t0, 0x2000000; li t1, 1; sw t1, 0(t0); csrsi mie, 8; csrsi mstatus, 8; csrci mie, 8".into(),
    }
}

#[test]
fn traps_agree_with_qemu() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(0));
    for number in seeds().flat_map(|_| 0..PROGRAMS) {
        let has_interrupts = number % 3 == 0;
        let body: String =
            (0..OPERATIONS).map(|_| operation(&mut random, has_interrupts) + "\n").collect();
        let link = |ending: &str| {
            folder.write("a.s", &format!("{PRELUDE}{body}{ending}\n"));
            folder.tool(&format!("{GCC} -march=rv32im_zicsr -mabi=ilp32 -nostdlib -Wl,-N,-Ttext=0x80000000,--no-relax,--no-warn-rwx-segments a.s -o a.elf"));
        };
        link(PRINT);
        let digits = folder.tool("timeout 60 qemu-system-riscv32 -M virt -bios none -kernel a.elf -display none -serial stdio -monitor none");
        let hash = digits.bytes().fold(0_u32, |hash, digit| hash << 4 | u32::from(digit - b'A'));
        // QEMU shows one of the times at which an interrupt may come, so only its hash can be asked for.
        let cases = [("bne", "reachable"), ("beq", if has_interrupts { "" } else { "proved" })];
        for (branch, verdict) in cases.into_iter().filter(|it| !it.1.is_empty()) {
            link(&format!("li t0, {hash}; {branch} s0, t0, 1f; sw zero, 0(zero); 1: j 1b"));
            let answer = folder.ask("check a.elf --no-check abort,illegal-instruction");
            assert_eq!(answer["verdict"], verdict, "{body}{answer}");
            assert!(verdict == "proved" || answer["check"] == "null-pointer", "{body}{answer}");
        }
    }
}
