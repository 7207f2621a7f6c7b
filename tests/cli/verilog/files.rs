//! Sources, headers, file lists and flags as people write them.

use std::fs;

use super::solve_with;
use crate::{Folder, Run, assert_mentions};

const BENCH: &str = "`include \"limit.svh\"
module it(input [3:0] a);
always @* assert (a <= `LIMIT);
endmodule
";

#[test]
fn a_header_is_the_same_however_it_is_saved() {
    let folder = Folder::new();
    let headers: [&[u8]; 4] = [
        b"\xef\xbb\xbf`define LIMIT 9\r\n",
        b"// Gr\xf6\xdfe\n`define LIMIT 9",
        b"// one\r`define LIMIT 9\r",
        b"// one\r`define LIMIT 9\n",
    ];
    for (header, line_end) in headers.into_iter().zip(["\n", "\r\n", "\r", "\n"]) {
        folder.write("limit.svh", header);
        folder.write("IT.SV", BENCH.replace('\n', line_end));
        assert_eq!(folder.json("solve IT.SV", 1)["place"], "IT.SV:3");
    }
}

#[test]
fn a_comment_does_not_run_into_the_next_file() {
    let folder = Folder::new();
    folder.write("open.sv", "module part; endmodule\n/* unfinished");
    folder.write("it.sv", "module it(input a); part p(); /* */ always @* assert (a); endmodule");
    assert_eq!(folder.json("solve open.sv it.sv", 2)["file"], "open.sv");
}

#[test]
fn the_keywords_of_systemverilog_are_names_in_verilog() {
    let folder = Folder::new();
    folder.write("old.v", "module old(input byte, output int); assign int = !byte; always @* assert (int != byte); endmodule");
    folder.write(
        "new.v",
        "module new_(input bit a); logic b; always_comb begin b = a; assert (b); end endmodule",
    );
    folder.json("solve old.v new.v --top old", 0);
    folder.json("solve old.v new.v --top new_", 1);
}

#[test]
fn a_file_list_names_files_macros_and_folders() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("rtl/my headers")).unwrap();
    folder.write("rtl/it.sv", BENCH);
    folder.write("rtl/my headers/limit.svh", "`define LIMIT `GIVEN\n");
    folder.write(
        "rtl/inner.f",
        "\u{feff}// sources\r\n-I \"my headers\" /* and\r\n*/ ${NAME}.sv\r\n",
    );
    let run = |flags: &str| {
        Run::of(
            folder
                .command(&format!("solve --json -f all.f {flags}"))
                .env("NAME", "it")
                .spawn()
                .unwrap(),
        )
    };
    folder.write("all.f", "+define+OTHER+GIVEN=15 # wide enough\n-F rtl/inner.f\n");
    assert_eq!(run("").json(0)["verdict"], "proved");
    assert_eq!(run("-D GIVEN=14").json(1)["place"], "rtl/it.sv:3");
    run("--vcd rtl/it.sv").json(2);
    assert_eq!(folder.read("rtl/it.sv"), BENCH);
    for (list, cause) in [
        ("\n-y lib", "line 2: `-y`"),
        ("-f all.f", "include each other"),
        ("$UNSET_NAME/a.sv", "`UNSET_NAME`"),
    ] {
        folder.write("all.f", list);
        assert_mentions(&run("").json(2)["error"], cause);
    }
}

#[test]
fn the_last_definition_of_a_macro_counts() {
    solve_with("-D N=1 -D N=2", "", "always @* assert (`N == 2);", 0);
    solve_with(
        "-D N",
        "",
        "always @* assert (`N == 1);\n`define N 3\nalways @* assert (`N == 3);",
        0,
    );
}

#[test]
fn a_parameter_takes_any_constant() {
    let body = "parameter integer LOW = 0; localparam FIXED = 1; always @* assert (a >= LOW);";
    let solve = |flags, status| solve_with(flags, "input signed [3:0] a", body, status);
    solve("-G LOW=-8", 0);
    solve("-G LOW=-7", 1);
    for flags in ["-G LOWW=1", "-G FIXED=2"] {
        assert_mentions(&solve(flags, 2)["error"], "has no parameter");
    }
    solve("-G LOW=)", 2);
}

#[test]
fn a_memory_is_loaded_from_its_file() {
    let folder = Folder::new();
    let design = |check: &str| {
        let body = format!(
            "reg [7:0] m [64:1]; initial $readmemh(\"m.hex\", m); always @* assert ({check});"
        );
        folder.write("it.sv", format!("module it(input [1:0] a); {body} endmodule"));
    };
    folder.write("m.hex", "0a // first\r\nB_B /* next */ @40 3x");
    design("m[1] == 10 && m[2] == 8'hbb && m[64][7:4] == 3");
    folder.json("solve it.sv", 0);
    design("m[a + 3] == 0");
    folder.json("solve it.sv", 1);
    folder.write("m.hex", "0a\nzebra");
    assert_mentions(&folder.json("solve it.sv", 2)["error"], "line 2: `zebra`");
}

#[test]
fn the_words_of_the_user_are_no_commands() {
    let folder = Folder::new();
    let name = "-a; touch leak #[1].sv";
    folder.write("limit.svh", "");
    folder.write(name, BENCH);
    let run = |flags: [&str; 2]| {
        Run::of(folder.command("solve --json").args(flags).args(["--", name]).spawn().unwrap())
    };
    assert_eq!(run(["-D", "LIMIT=8 + 8"]).json(0)["verdict"], "proved");
    assert_eq!(run(["-D", "LIMIT=9"]).json(1)["place"], format!("{name}:3"));
    for flag in ["--top", "-I", "-G"] {
        assert!(run([flag, "it=1; touch leak"]).json(2)["error"].is_string());
    }
    assert!(!folder.path("leak").exists());
}

#[test]
fn a_missing_slang_comes_with_the_way_to_install_it() {
    let folder = Folder::new();
    let mut command = folder.command("solve fifo.sv");
    Run::of(command.env("ROTOR_PYTHON", "/nowhere/python").spawn().unwrap())
        .assert_error("which `/nowhere/python` does not have; run `pip install pyslang==");
}
