//! A proof that checks nothing is none.

use super::{holds, solve, solve_with};
use crate::{Folder, assert_mentions};

const COUNTER: &str = "reg [11:0] n = 0; always @(posedge clk) n <= n + 1;";

#[test]
fn assumptions_that_end_every_execution_are_named_with_the_step() {
    let body = format!(
        "{COUNTER}\nalways @* harmless: assume (b);\nalways @* assume (a);
        always @* late: assume (!a || n != 300);\nalways @* assert (n != 400);"
    );
    for flags in ["", "--all-properties", "--property b0", "--bound 300"] {
        let answer = solve_with(flags, "input clk, a, b", &body, 2);
        assert_eq!((&answer["verdict"], &answer["vacuous"]), (&"unknown".into(), &true.into()));
        assert_mentions(&answer["reason"], "at step 300; to blame: it.sv:4, late at it.sv:5");
    }
    assert_eq!(solve_with("--bound 299", "input clk, a, b", &body, 0)["verdict"], "unreachable");
    let contradiction = "always @* begin assume (a); assume (!a); assert (0); end";
    assert_mentions(&solve("input a", contradiction, 2)["reason"], "at step 0");
}

#[test]
fn a_failure_before_the_end_counts() {
    let body = format!("{COUNTER} always @* begin assume (n != 5); assert (n != 4); end");
    assert_eq!(solve("input clk", &body, 1)["step"], 4);
}

#[test]
fn one_execution_that_goes_on_is_enough() {
    let body = "reg [31:0] n = 0; always @(posedge clk) n <= n + a;
        always @* begin assume (n != 3); assert (n < 3); end";
    holds("input clk, a", body);
}

#[test]
fn an_assumption_may_not_stop_its_clock() {
    let body = "always @(posedge clk) begin assume (a && !a); assert (a); end";
    assert_mentions(
        &solve_with("--multiclock", "input clk, a", body, 2)["reason"],
        "stop its clock",
    );
}

#[test]
fn some_assertion_must_see_its_clock_tick() {
    for (body, reason) in [
        ("always @* assume (!clk); always @(posedge clk) assert (a);", "stop its clock"),
        (
            "wire g = clk & a; always @(posedge g) begin assume (0); assert (0); end",
            "stop its clock",
        ),
        ("wire tied = 0; always @(posedge tied) assert (a);", "no clock of an assertion"),
    ] {
        assert_mentions(&solve("input clk, a", body, 2)["reason"], reason);
    }
}

#[test]
fn a_design_without_an_assertion_is_unknown() {
    for body in
        ["", "always @* cover (a);", "always @* if (0) assert (a);", "task t; assert (a); endtask"]
    {
        for flags in ["", "--all-properties"] {
            assert_mentions(&solve_with(flags, "input a", body, 2)["reason"], "no assertion");
        }
    }
    assert_mentions(
        &solve_with("--cover", "input a", "always @* assert (a);", 2)["reason"],
        "no cover",
    );
}

#[test]
fn covers_pass_if_all_are_hit() {
    let covers =
        |second: &str| format!("{COUNTER} always @* begin soon: cover (n == 2); {second} end");
    solve_with("--cover", "input clk", &covers("cover (n == 9);"), 0);
    solve_with("--cover --bound 5", "input clk", &covers("cover (n == 9);"), 1);
    let never = covers("never: cover (n > 4095);");
    solve_with("--cover", "input clk", &never, 1);
    solve_with("--cover --property soon", "input clk", &never, 0);
    solve_with("--cover --property never", "input clk", &never, 1);
}

#[test]
fn btor2_keeps_its_own_meaning() {
    let folder = Folder::new();
    folder.write(
        "it.sv",
        "module it(input a); always @* begin assume (a && !a); assert (a); end endmodule",
    );
    folder.run("convert it.sv -o it.btor2");
    assert_eq!(folder.json("solve it.btor2", 0)["vacuous"], true);
}
