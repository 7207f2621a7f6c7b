//! What rotor says about itself.

use std::process::Command;

use crate::Folder;

#[test]
fn the_version_lists_the_backends_of_this_build() {
    let version = Folder::new().run("--version").stdout;
    let backends = version.lines().find_map(|line| line.strip_prefix("backends: ")).unwrap();
    assert!(backends.starts_with("builtin"));
    assert_eq!(backends.contains("bitwuzla"), cfg!(feature = "bitwuzla"));
    assert_eq!(backends.contains("z3"), cfg!(feature = "z3"));
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::new();
    folder.write("completions", folder.run("completions bash").stdout);
    let script = ". ./completions; COMP_WORDS=(rotor solve-btor2 --cert); COMP_CWORD=2
        _rotor rotor --cert solve-btor2; echo ${COMPREPLY[@]}";
    let output = Command::new("bash").args(["-c", script]).current_dir(folder.path("")).output();
    assert_eq!(output.unwrap().stdout, b"--certificate\n");
}

#[test]
fn each_command_has_a_manual_page_with_its_examples() {
    let folder = Folder::new();
    assert_eq!(folder.run("man pages/man1").status, Some(0));
    assert!(folder.read("pages/man1/rotor.1").contains(r"rotor\-certify(1)"));
    assert!(folder.read("pages/man1/rotor-certify.1").contains("rotor certify model.btor2"));
}

#[test]
fn the_help_gives_the_exit_status_for_covers() {
    let help = Folder::new().run("solve --help").stdout;
    assert!(help.contains("With --cover: 0 every cover is hit, 1 one cannot be"), "{help}");
}
