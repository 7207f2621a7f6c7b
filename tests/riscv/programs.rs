//! `rotor check` on the programs of `fixtures/programs.txt`, however they are built.

use super::*;

struct Program {
    name: String,
    /// The check that fails, or else the verdict.
    expected: String,
    flags: String,
    source: String,
}

fn programs() -> Vec<Program> {
    let text = std::fs::read_to_string(fixture("programs.txt")).unwrap();
    let (prelude, rest) = text.split_once("\n//// ").unwrap();
    let program = |section: &str| {
        let (title, body) = section.split_once('\n').unwrap();
        let (name, rest) = title.split_once(": ").unwrap();
        let (expected, flags) = rest.split_once(' ').unwrap_or((rest, ""));
        let source = format!("{prelude}\n{body}\n");
        Program { name: name.into(), expected: expected.into(), flags: flags.into(), source }
    };
    rest.split("\n//// ").map(program).collect()
}

/// The programs with these names, which are separated by blanks.
fn named(names: &str) -> Vec<Program> {
    let mut programs = programs();
    programs.retain(|program| names.split_whitespace().any(|name| name == program.name));
    assert_eq!(programs.len(), names.split_whitespace().count());
    programs
}

impl Program {
    /// Checks `file`, which `build` makes of `a.c` if it is not that.
    fn check(&self, build: Option<&str>, file: &str, flags: &str) {
        let folder = Folder::new();
        let source = if self.name.ends_with(".cpp") { "a.cpp" } else { "a.c" };
        let file = if build.is_some() { file } else { source };
        folder.write(source, &self.source);
        if let Some(build) = build {
            let header = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("frontend-riscv/src/toolchain/include/caffeine.h");
            std::fs::copy(header, folder.path("caffeine.h")).unwrap();
            std::fs::copy(fixture("interface.c"), folder.path("interface.c")).unwrap();
            folder.tool(build);
        }
        let answer = folder.ask(&format!("check {file} {flags} {}", self.flags));
        let outcome = answer["check"].as_str().or(answer["verdict"].as_str());
        assert_eq!(outcome, Some(&self.expected[..]), "{} {build:?} {flags}: {answer}", self.name);
        assert_eq!(answer["vacuous"], false, "{}", self.name);
    }
}

/// What any file shows enough of.
const PLAIN: &str = "plain_assert aborts exit_status constructor null_from_a_global null_function
    remainder_by_zero stack_through_pointer stack_from_the_end constant_through_pointer zeroed moved
    free_of_a_global terminated library_that_reads_words long_read jump_back jump_into_dead_frame
    large_frames";

#[test]
fn unoptimised() {
    programs().iter().for_each(|program| program.check(None, "a.c", ""));
}

#[test]
fn optimised() {
    programs().iter().for_each(|program| program.check(None, "a.c", "-O2"));
}

#[test]
fn with_gcc() {
    for program in
        named(&format!("{PLAIN} overflow_that_cancels copy_into_next_field standard_headers.cpp"))
    {
        program.check(None, "a.c", "-O1 --compiler gcc");
    }
}

#[test]
fn at_lower_layers() {
    for program in
        named("aborts null_from_a_global remainder_by_zero status_of_256 free_of_a_global")
    {
        (1..3).for_each(|layer| program.check(None, "a.c", &format!("-O2 --layer {layer}")));
    }
}

#[test]
fn linked_with_glibc() {
    let build = format!("{LINUX_GCC} -static -g -w a.c interface.c -o a.elf");
    for program in named(&format!("{PLAIN} exit_handler line short_line number long_write")) {
        program.check(Some(&build), "a.elf", "");
    }
}

#[test]
fn linked_with_picolibc_for_rv32() {
    let build = format!(
        "{GCC} --specs=picolibc.specs -march=rv32imac -mabi=ilp32 -O2 -g -w a.c interface.c -o a.elf"
    );
    named(PLAIN).iter().for_each(|program| program.check(Some(&build), "a.elf", ""));
}

#[test]
fn the_arguments_of_printf_are_found_at_either_width() {
    for target in ["-march=rv32imac -mabi=ilp32", "-march=rv64imac -mabi=lp64 -mcmodel=medany"] {
        let build =
            format!("{GCC} --specs=picolibc.specs --oslib=semihost {target} -w a.c -o a.elf");
        for program in named("printed_in_every_way bad_string_after_many") {
            program.check(Some(&build), "a.elf", "");
        }
    }
}

#[test]
fn linked_dynamically_or_not_at_all() {
    for program in named("plain_assert exit_status null_from_a_global zeroed moved terminated") {
        program.check(
            Some(&format!("{LINUX_GCC} -O1 -g -w a.c interface.c -o a.elf")),
            "a.elf",
            "",
        );
        program.check(Some(&format!("{LINUX_GCC} -O1 -g -w -c a.c")), "a.o", "");
    }
    for mut program in named("number line") {
        program.expected = "unknown".into();
        program.check(Some(&format!("{LINUX_GCC} -g -w a.c interface.c -o a.elf")), "a.elf", "");
    }
}

#[test]
fn as_llvm_ir_of_another_machine() {
    for program in named("bit_count stack_through_pointer terminated") {
        program.check(Some("clang -g -O1 -w -c -emit-llvm a.c"), "a.bc", "");
        program.check(Some("clang -w -S -emit-llvm a.c"), "a.ll", "");
    }
}

#[test]
fn a_type_has_to_be_the_same_in_every_file() {
    let folder = Folder::new();
    let classes = "struct Shape { virtual ~Shape() {} }; struct Square : Shape { int side = 0; }; Shape *make();";
    folder.write(
        "a.cpp",
        &format!("{classes} int main() {{ return static_cast<Square *>(make())->side; }}"),
    );
    folder.write("b.cpp", &format!("{classes} struct Circle : Shape {{ int radius = 0; }}; Shape *make() {{ return new KIND; }}"));
    folder.write("a.c", "int zero(KIND); int main(void) { return zero(1); }");
    folder.write("b.c", "int zero(long n) { return 0; }");
    for (files, right, wrong) in [("a.cpp b.cpp", "Square", "Circle"), ("a.c b.c", "long", "int")] {
        folder.expect(&format!("check {files} -DKIND={right}"), "proved");
        let answer = folder.expect(&format!("check {files} -DKIND={wrong}"), "reachable");
        assert_eq!(answer["check"], "undefined-behaviour");
    }
}

#[test]
fn the_bit_count_fails_only_for_all_ones() {
    let folder = Folder::new();
    folder.write("a.c", &named("bit_count")[0].source);
    assert_eq!(folder.expect("check a.c", "reachable")["inputs"]["x"], "4294967295");
    assert!(folder.run("rotor check a.c -O3").stdout.contains("x = 0xFFFFFFFF"));
}
