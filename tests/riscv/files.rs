//! The kinds of ELF file.

use super::*;

/// The address that `info` gives for a function.
fn address_of(folder: &Folder, function: &str) -> String {
    let info: Value =
        serde_json::from_str(&folder.tool("rotor info a.elf --functions --json")).unwrap();
    let mut functions = info["functions"].as_array().unwrap().iter();
    functions.find(|known| known["name"] == function).unwrap()["address"].as_str().unwrap().into()
}

#[test]
fn info_and_disasm_agree_with_binutils() {
    let folder = Folder::with("control.c", RV64_O2);
    let address = u64::from_str_radix(&address_of(&folder, "through_call")[2..], 16).unwrap();
    assert!(
        folder
            .tool("riscv64-unknown-elf-nm a.elf")
            .contains(&format!("{address:016x} T through_call"))
    );
    assert!(folder.tool("rotor info a.elf").contains("is_64bit : true"));
    for line in folder.tool("rotor disasm a.elf --function through_call").lines() {
        let ((address, _), (_, source)) =
            (line.split_once(':').unwrap(), line.split_once("; ").unwrap());
        assert!(
            folder
                .tool(&format!("riscv64-unknown-elf-addr2line -e a.elf {address}"))
                .contains(source),
            "{line}"
        );
    }
    let listing = folder.tool("rotor disasm a.elf --function twice");
    assert!(listing.contains(": slliw a0, a0, 1 ") && listing.contains(": ret "), "{listing}");
}

#[test]
fn a_stripped_file_is_asked_by_address() {
    let folder = Folder::with("control.c", RV64_O2);
    let [function, target] = ["through_tail_call", "fail"].map(|name| address_of(&folder, name));
    folder.tool("riscv64-unknown-elf-strip a.elf");
    let answer = folder.expect(
        &format!("reach a.elf --function {function} --target {target} --assume '(int) a0 == a0'"),
        "reachable",
    );
    assert_eq!(answer["inputs"]["a0"], "-8");
    assert_mentions(&answer["warnings"], "no DWARF");
    assert_mentions(&answer["assumptions"], "full width");
    assert_eq!(
        folder.tool(&format!("rotor disasm a.elf --function {function}")).lines().count(),
        2
    );
    folder
        .expect_error(&format!("verify a.elf --function {function} --ensures 'n > 0'"), "no DWARF");
}

#[test]
fn damaged_dwarf_gives_an_answer_in_machine_terms() {
    let folder = Folder::with("control.c", RV32_OS);
    std::fs::write(folder.path("junk"), [0x7f; 300]).unwrap();
    folder.tool("riscv64-unknown-elf-objcopy --update-section .debug_info=junk a.elf");
    let answer =
        folder.expect("reach a.elf --function through_tail_call --target fail", "reachable");
    assert_eq!(answer["inputs"]["a0"], "-8");
    assert_mentions(&answer["warnings"], "DWARF is damaged");
}

#[test]
fn compressed_dwarf_is_read() {
    let folder = Folder::with("control.c", &format!("{RV32_OS} -gz"));
    let answer =
        folder.expect("reach a.elf --function through_tail_call --target fail", "reachable");
    assert_eq!(answer["inputs"]["n"], "-8");
}

#[test]
fn linux_programs_are_loaded_however_they_are_linked() {
    for linking in ["-static", "-pie -fPIE", "-no-pie", "-shared -fPIC", "-c"] {
        println!("{linking}");
        let folder = Folder::new();
        folder.compile(&fixture("linux.c"), &format!("{LINUX_GCC} -O2 -g {linking} -o a.elf"));
        let answer = folder.expect(
            "find-input a.elf --function initial --such-that \"result == 'g'\" --assume 'i < 3'",
            "reachable",
        );
        assert_eq!(answer["inputs"]["i"], "2");
        folder.expect("verify a.elf --function initial --ensures 'result >= 97'", "proved");
        let answer = folder.expect("reach a.elf --function guards --target abort", "reachable");
        assert_eq!(answer["inputs"]["code"], "1234");
        let answer =
            folder.expect("verify a.elf --function process --ensures 'result > 0'", "unknown");
        assert_mentions(
            &answer["reason"],
            if linking == "-static" { "a system call" } else { "a call of `getpid`" },
        );
        if linking == "-static" {
            folder.expect("verify a.elf --function bumps --ensures 'result == 8 && per_thread == 8' --initial-data", "proved");
            folder.expect(
                "verify a.elf --function length --ensures 'result <= 3' --assume 'text[3] == 0'",
                "proved",
            );
        }
    }
}

#[test]
fn mangled_names_are_known_as_the_source_spells_them() {
    let folder = Folder::new();
    folder.compile(&fixture("names.cpp"), &format!("{GCC} {RV64_O2} -g -c -o a.elf"));
    let functions = folder.tool("rotor info a.elf --functions");
    assert!(
        functions.contains("shapes::Box::area() const") && functions.contains("demo::half\n"),
        "{functions}"
    );
    folder.expect("verify a.elf --function shapes::Box::area --ensures 'result == this->width * this->height'", "proved");
    folder.expect(
        "verify a.elf --function 'shapes::twice(int)' --ensures 'result == 2 * n'",
        "proved",
    );
    folder.expect("verify a.elf --function demo::half --ensures 'result <= n'", "proved");
    folder.expect_error("disasm a.elf --function shapes::twice", "ambiguous");
}
