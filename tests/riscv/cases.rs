//! The questions that the fixtures ask of themselves, at several builds.

use super::*;

pub struct Case {
    pub verdict: String,
    inputs: String,
    /// The command line, about `a.elf` and its unoptimised twin `plain.elf`.
    pub arguments: String,
}

pub fn cases(name: &str) -> Vec<Case> {
    let source = std::fs::read_to_string(fixture(name)).unwrap();
    let lines: Vec<&str> = source.lines().collect();
    let case = |(position, line): (usize, &&str)| {
        let (verdict, rest) = line.strip_prefix("// ")?.split_once(' ')?;
        let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        let (inputs, (verb, flags)) = bracketed
            .map_or(Some(("", rest.split_once(' ')?)), |(inputs, rest)| {
                Some((inputs, rest.split_once(' ')?))
            })?;
        let definition = lines[position..].iter().find(|line| !line.starts_with("//"))?;
        let function = definition.split('(').next()?.rsplit([' ', '*']).next()?;
        let flags = flags.replace("SELF", "a.elf").replace("PLAIN", "plain.elf");
        let arguments = format!("{verb} a.elf {flags} --function {function}");
        Some(Case { verdict: verdict.into(), inputs: inputs.into(), arguments })
    };
    let cases: Vec<_> = lines.iter().enumerate().filter_map(case).collect();
    assert_eq!(cases.len(), lines.iter().filter(|line| line.starts_with("//")).count());
    cases
}

impl Case {
    pub fn check(&self, folder: &Folder, flags: &str) {
        let answer = folder.expect(&format!("{} {flags}", self.arguments), &self.verdict);
        for (name, value) in self.inputs.split_whitespace().filter_map(|pair| pair.split_once('='))
        {
            assert_eq!(answer["inputs"][name], value, "{}: {answer}", self.arguments);
        }
    }
}

/// A folder with `a.elf` and `plain.elf`.
pub fn builds(name: &str, compiler: &str) -> Folder {
    let folder = Folder::new();
    folder.compile(&fixture(name), &format!("{compiler} -o a.elf"));
    folder.compile(&fixture(name), &format!("{compiler} -O0 -o plain.elf"));
    folder
}

fn check(name: &str) {
    let compilers = [RV64_O2, RV64_O0, RV32_OS].map(|flags| format!("{GCC} {BARE} {flags}"));
    let objects = [
        "clang --target=riscv64 -march=rv64imac -O2 -g -ffreestanding -c".into(),
        format!("{GCC} {RV32_OS} -g -ffreestanding -fPIC -c"),
    ];
    for compiler in compilers.iter().chain(&objects) {
        println!("{compiler}");
        let folder = builds(name, compiler);
        cases(name).iter().for_each(|case| case.check(&folder, ""));
    }
}

#[test]
fn control() {
    check("control.c");
}

#[test]
fn memory() {
    check("memory.c");
}

#[test]
fn types() {
    check("types.c");
}

#[test]
fn loops() {
    check("loops.c");
}

#[test]
fn pairs() {
    check("pairs.c");
}

#[test]
fn an_emitted_model_has_the_same_verdict() {
    for name in ["control.c", "memory.c", "loops.c", "pairs.c"] {
        let folder = builds(name, &format!("{GCC} {BARE} {RV32_OS}"));
        for case in cases(name) {
            case.check(&folder, "--emit-btor2 model.btor2");
            std::fs::write(
                folder.path("plain.btor2"),
                folder.tool("rotor btor2-roundtrip model.btor2"),
            )
            .unwrap();
            let (property, verdict) = if case.verdict == "unknown" {
                ("b1", "reachable")
            } else {
                ("goal", &case.verdict[..])
            };
            assert!(folder.read("model.btor2").lines().any(|line| line.ends_with(" goal")));
            folder.expect(&format!("solve-btor2 plain.btor2 --property {property}"), verdict);
        }
    }
}

#[test]
fn evidence_is_about_the_emitted_model() {
    let folder = Folder::with("loops.c", RV64_O2);
    let question = "verify a.elf --function triples --emit-btor2 model --witness evidence --certificate evidence";
    let answer = folder.expect(&format!("{question} --ensures 'result == 3 * n + 1'"), "proved");
    assert_mentions(&answer["invariant"], "3 * loop0.");
    folder.tool("rotor certify model evidence");
    folder.expect(&format!("{question} --ensures 'result != 7'"), "reachable");
    folder.tool("rotor certify model evidence");
}

#[test]
fn impossible_assumptions_prove_nothing() {
    let folder = Folder::with("control.c", RV64_O2);
    let answer = folder
        .expect("reach a.elf --function through_call --target fail --assume 'n > 127'", "unknown");
    assert_mentions(&answer["reason"], "no run both meets the assumptions and ends");
    assert_mentions(&answer["assumptions"], "at entry, n > 127");
}

#[test]
fn what_is_not_modelled_is_named_with_its_line() {
    let folder = Folder::with("control.c", RV64_O2);
    let answer = folder.expect("reach a.elf --function system_call --target fail", "unknown");
    assert_mentions(&answer["reason"], "a system call at 0x1");
    assert_mentions(
        &answer["reason"],
        &format!("(control.c:{})", line_of("control.c", "void system_call")),
    );
}

#[test]
fn a_line_is_a_target() {
    let folder = Folder::with("control.c", RV64_O0);
    let line = line_of("control.c", "case 5:");
    let answer = folder.expect(
        &format!("reach a.elf --function jump_table --target fixtures/control.c:{line}"),
        "reachable",
    );
    assert_eq!(answer["inputs"]["which"], "5");
    folder.expect(
        &format!("reach a.elf --function through_call --target control.c:{line}"),
        "proved",
    );
}

#[test]
fn other_engines_take_the_same_questions() {
    let folder = Folder::with("loops.c", RV32_OS);
    for flags in ["--unbounded", "--cegar", "--engine kind", "--include-fn fail"] {
        folder.expect(&format!("reach a.elf --function spins --target fail {flags}"), "proved");
        folder.expect(
            &format!("verify a.elf --function digits --ensures 'result < 3' {flags}"),
            "reachable",
        );
    }
}

#[test]
fn library_code_is_checked_as_the_example_says() {
    let folder = Folder::new();
    folder.compile(
        &example("port.c"),
        &format!("{GCC} --specs=picolibc.specs -march=rv32imac -mabi=ilp32 -O2 -g -o port.elf"),
    );
    let contract = "--assume 'text[6] == 0' --ensures 'result >= -1 && result <= 65535'";
    folder
        .expect(&format!("verify port.elf --function parse_port_hastily {contract}"), "reachable");
    folder.expect(&format!("verify port.elf --function parse_port {contract}"), "proved");
}
