//! A compiler that gets one instruction wrong is never validated, and is most often caught.

use std::os::unix::fs::PermissionsExt;

use fastrand::Rng;

use super::*;

const MUTANTS_PER_SEED: usize = 3;

#[rustfmt::skip]
const SLIPS: [(&str, &str); 22] = [
    ("add", "sub"), ("addw", "subw"), ("addw", "add"), ("addiw", "addi"), ("and", "or"),
    ("andi", "ori"), ("xor", "or"), ("beq", "bne"), ("blt", "ble"), ("bge", "bgt"), ("bltu", "blt"),
    ("bgeu", "bgtu"), ("bleu", "bltu"), ("lbu", "lb"), ("lh", "lhu"), ("lw", "lwu"), ("sw", "sh"),
    ("sh", "sb"), ("srli", "srai"), ("srliw", "sraiw"), ("divw", "divuw"), ("remuw", "remw"),
];

/// An assembler for gcc's `-B` that takes the mutant in place of any optimised code.
const ASSEMBLER: &str = r#"#!/bin/sh
for source; do :; done
if grep -q 'GNU C.* -O2' "$source" && ! grep -q fsanitize "$source"; then cp mutant.s "$source"; fi
exec riscv64-unknown-elf-as "$@"
"#;

/// Another operation, another number, another register, or nothing at all.
fn mutate(line: &str, random: &mut Rng) -> Option<String> {
    let (operation, operands) = line.strip_prefix('\t')?.split_once('\t')?;
    let (mut operation, mut operands) =
        (operation, Vec::from_iter(operands.split(',').map(String::from)));
    if operation.starts_with('.') {
        return None;
    }
    let operand = random.choice(&mut operands)?;
    match random.u8(..7) {
        0 => return Some("\tnop".into()),
        1 | 2 => {
            let slips = SLIPS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
            operation = random.choice(Vec::from_iter(slips.filter(|slip| slip.0 == operation)))?.1;
        }
        3 | 4 => *operand = (operand.parse::<i64>().ok()? + [1, -1][random.usize(..2)]).to_string(),
        _ => {
            *operand = format!(
                "a{}",
                (operand.strip_prefix('a')?.parse::<u8>().ok()? + random.u8(1..6)) % 6
            )
        }
    }
    Some(format!("\t{operation}\t{}", operands.join(",")))
}

/// What the driver prints on QEMU, if `code` assembles. The limit ends a mutant that spins.
fn behaviour(folder: &Folder, code: &str) -> Option<String> {
    let link = "-nostdlib -Wl,--no-relax,--section-start=.arena=0x40020000";
    let built = folder.run(&format!("{GCC} {link} driver.o {code} -o driver"));
    (built.status == Some(0))
        .then(|| folder.run("sh -c 'ulimit -c 0; ulimit -t 2; exec qemu-riscv64 driver'").stdout)
}

#[test]
fn a_mutant_that_qemu_tells_apart_is_never_proved_and_mostly_caught() {
    let (folder, source) = (Folder::new(), fixture("firmware.c"));
    let compiler = format!("{GCC} --specs=picolibc.specs");
    folder.compile(
        &fixture("firmware_driver.c"),
        &format!("{compiler} -O1 -fno-builtin -c -o driver.o"),
    );
    folder.compile(&source, &format!("{compiler} -O2 -g -S -o right.s"));
    let checks = "-fsanitize=undefined -fsanitize-undefined-trap-on-error -fno-sanitize=shift-base";
    folder.compile(&source, &format!("{compiler} {checks} -S -o checked.s"));
    let right = behaviour(&folder, "right.s");
    assert_eq!(right.as_ref().map(String::len), Some(16));
    assert_eq!(behaviour(&folder, "checked.s"), right, "the driver's calls are defined");

    folder.write("as", ASSEMBLER);
    std::fs::set_permissions(folder.path("as"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::copy(source, folder.path("firmware.c")).unwrap();
    let assembly = folder.read("right.s");
    let lines: Vec<&str> = assembly.lines().collect();
    let (mut caught, mut missed) = (0, 0);
    for mut random in seeds().map(Rng::with_seed) {
        let mutant = |_| {
            let position = random.usize(..lines.len());
            let wrong = mutate(lines[position], &mut random)?;
            folder.write(
                "mutant.s",
                &[&lines[..position], &[&wrong[..]], &lines[position + 1..], &[""]]
                    .concat()
                    .join("\n"),
            );
            let name = lines[..position]
                .iter()
                .rev()
                .find_map(|line| line.strip_prefix("\t.type\t")?.strip_suffix(", @function"))?;
            (behaviour(&folder, "mutant.s")? != *right.as_ref()?).then_some((
                name,
                lines[position],
                wrong,
            ))
        };
        for (name, line, wrong) in (0..).filter_map(mutant).take(MUTANTS_PER_SEED) {
            let answer = folder.ask(&format!("validate firmware.c --function {name} -- -O2 -B./"));
            println!("{name}: `{line}` as `{wrong}` is {}", answer["verdict"]);
            match answer["verdict"].as_str() {
                Some("reachable") => caught += 1,
                Some("unknown") => missed += 1,
                _ => panic!("{answer}"),
            }
        }
    }
    assert!(caught > missed, "{caught} are caught, and {missed} are unknown");
}
