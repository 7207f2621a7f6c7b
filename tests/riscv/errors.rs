//! Bad files and bad questions get one message with the cause.

use rotor::{Monitor, Options, Program, Question};

use super::*;

#[test]
fn a_file_that_is_no_riscv_program() {
    let folder = Folder::with("control.c", RV64_O2);
    let whole = std::fs::read(folder.path("a.elf")).unwrap();
    std::fs::write(folder.path("cut.elf"), &whole[..whole.len() / 2]).unwrap();
    std::fs::write(folder.path("empty"), "").unwrap();
    folder.compile(&fixture("names.cpp"), "clang --target=aarch64 -c -o arm.o");
    folder.expect_error("info cut.elf", "cut.elf: the ELF file is damaged or cut off");
    folder.expect_error("info arm.o", "arm.o: the file is for the architecture Aarch64");
    folder.expect_error("info empty", "empty: not an ELF file");
    folder.expect_error("info /dev/zero", "not an ELF file");
    folder.expect_error("reach missing --function f --target g", "missing: No such file");
    folder.compile(&fixture("control.c"), &format!("{GCC} {BARE} {RV32_OS} -o narrow.elf"));
    folder.expect_error("equivalent a.elf narrow.elf --function twice", "not as wide");
}

#[test]
fn a_name_or_a_place_that_is_not_there() {
    let folder = Folder::with("control.c", RV64_O2);
    let reach = |rest: &str, message: &str| {
        folder.expect_error(&format!("reach a.elf --function {rest}"), message)
    };
    reach(
        "thruogh_call --target fail",
        "a.elf: there is no function `thruogh_call`; did you mean `through_call`",
    );
    reach("inlined_alarm --target fail", "only inlined");
    reach("twice --target table", "not code");
    reach("twice --target control.c:1", "control.c:1 has no code; the next line with code is 4");
    reach("twice --target other.c:4", "no file `other.c`");
    reach("twice --target 0x20", "no instruction at 0x20");
    reach("twice --target fail --property b7", "not about `b7`");
    reach("twice --target fail --trace a.elf", "it is the input file");
    reach("twice --target fail --trace out --emit-btor2 out", "name the same file");
}

#[test]
fn a_bad_expression() {
    let folder = Folder::with("types.c", RV32_OS);
    let deep = format!("{}1{}", "(".repeat(200), ")".repeat(200));
    for (expression, message) in [
        ("", "expected an operand, not the end"),
        ("result = 1", "`==` compares"),
        ("(n", "expected `)`"),
        ("n n", "expected an operator"),
        ("reslut", "did you mean `result`"),
        ("n->colur", "did you mean `colour`"),
        ("*n", "no number or pointer"),
        ("*result", "no pointer"),
        ("n * 2", "does not apply"),
        ("&n", "no address"),
        ("f(1)", "cannot be called"),
        ("n->5", "name of a field"),
        ("99999999999999999999", "no integer of 64 bits"),
        ("n # 1", "`#` is no part"),
        (&deep, "nested more than"),
        (&"1+".repeat(600), "more than 1000 tokens"),
    ] {
        folder.expect_error(
            &format!("verify a.elf --function level_of --ensures '{expression}'"),
            message,
        );
    }
    folder.expect_error(
        "verify a.elf --function level_of --invariant result",
        "once the function returns",
    );
    folder.expect_error(
        "verify a.elf --function level_of --register x32 --op eq --value 1",
        "no register `x32`",
    );
    folder.expect_error(
        "verify a.elf --function level_of --register a0 --op eq --value 0x100000000",
        "32 bits",
    );
}

#[test]
fn no_damage_to_a_file_makes_rotor_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    for flags in [RV32_OS.into(), format!("{RV64_O2} -c")] {
        let whole = std::fs::read(Folder::with("story.c", &flags).path("a.elf")).unwrap();
        let mut answered = 0;
        for _ in 0..300 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..6) {
                bytes[random.usize(..whole.len())] =
                    random.choice([0, 0x80, 0xff, random.clone().u8(..)]).unwrap();
            }
            let Ok(program) = Program::parse("damaged", &bytes) else { continue };
            let options = Options { bound: Some(80), ..Options::default() };
            let mut question = Question::reach("audit", "fail");
            question.assumptions.push("last->previous->value == 3".into());
            drop(program.disassemble("audit"));
            match program.ask(&question, &options, &Monitor::default()) {
                Err(rotor::Error::Internal(cause)) => panic!("{cause}"),
                answer => answered += usize::from(answer.is_ok()),
            }
        }
        assert!(answered > 50, "only {answered} damaged files were still worth a question");
    }
}
