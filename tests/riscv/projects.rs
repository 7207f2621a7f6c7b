//! `validate` on a compilation database, and the programs that show its differences.

use serde_json::json;

use super::validation::{PATIENT, folder_with, having, row};
use super::*;

const SLIP: &str = "#ifdef __OPTIMIZE__\n#define SLIP 1\n#else\n#define SLIP 0\n#endif\n";

#[test]
fn each_file_is_built_with_its_own_flags() {
    let folder =
        folder_with("it's.c", &format!("{SLIP}int wrong(int x) {{ return x == LIMIT && SLIP; }}"));
    folder.write("plain.c", &format!("{SLIP}int plain(void) {{ return SLIP; }}"));
    folder.write("broken.c", "int broken(");
    let database = json!([
        {"directory": ".", "file": "it's.c", "command": "gcc -O2 -DLIMIT=9 -c \"it's.c\" -o a.o"},
        {"directory": ".", "file": "plain.c", "arguments": ["gcc", "-O0", "-c", "plain.c"]},
        {"directory": ".", "file": "broken.c", "arguments": ["gcc", "-O2", "-c", "broken.c"]},
    ]);
    folder.write("compile_commands.json", &database.to_string());
    let table = folder.expect(&format!("validate compile_commands.json {PATIENT}"), "reachable");
    assert_eq!(row(&table, "wrong")["inputs"]["x"], "9");
    assert_mentions(&row(&table, "wrong")["file"], "it's.c");
    assert_eq!(having(&table, "proved"), ["plain"]);
    assert_mentions(&row(&table, "(all)")["reason"], "does not compile");

    let run = folder.run("rotor validate compile_commands.json -- -O2 -DLIMIT=1 -Dbroken=");
    assert!(run.stdout.contains("plain.c"), "{run:?}");
}

#[test]
fn a_reproducer_shows_the_difference_under_qemu() {
    let functions = "struct node { struct node *next; int value; }; int put(int); int total;
        int result(int x) { return x == 1234 && SLIP; }
        void memory(struct node *node) { if (node->next->value == 77) total = SLIP; }
        void call(int x) { if (put(1) == 5) put(x + SLIP); }
        int hook(int (*get)(int)) { return get(3) == 9 ? SLIP : 0; }";
    let folder = folder_with("a.c", &format!("{SLIP}{functions}"));
    for flags in ["-- -O2", "--compiler clang -- -O2 -march=rv32imac -mabi=ilp32"] {
        let table = folder
            .expect(&format!("validate a.c --reproducers out {PATIENT} {flags}"), "reachable");
        for name in ["result", "memory", "call", "hook"] {
            let file =
                row(&table, name)["reproducer"].as_str().unwrap_or_else(|| panic!("{table}"));
            let program = folder.read(file);
            folder.write("reproducer.c", &program);
            let commands = program.lines().filter_map(|it| it.strip_prefix("//$ "));
            let run = |command: &str| {
                folder.tool(&format!("sh -c {}", shlex::try_quote(command).unwrap()))
            };
            let printed = Vec::from_iter(commands.map(run).filter(|it| !it.is_empty()));
            assert!(
                matches!(&printed[..], [first, second] if first != second),
                "{printed:?}\n{program}"
            );
        }
    }
}
