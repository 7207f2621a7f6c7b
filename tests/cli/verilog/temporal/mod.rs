//! Concurrent assertions that take more than one tick.

mod annex_f;
mod differential;

use super::{fails_at, holds, refused, solve_with};

const PORTS: &str = "input clk, other, rst, a, b";
/// `a1` and `a2` are `a`, one and two ticks later.
const DELAYS: &str = "logic a1 = 0, a2 = 0; always @(posedge clk) {a2, a1} <= {a1, a};";

fn clocked(body: &str) -> String {
    format!("{DELAYS} default clocking @(posedge clk); endclocking {body}")
}

#[test]
fn a_failure_is_at_the_tick_that_shows_it() {
    holds(PORTS, &clocked("assert property (a |-> ##[1:2] a2);"));
    fails_at(1, PORTS, &clocked("assert property (a |-> ##[0:1] a2);"));
    fails_at(3, PORTS, &clocked("assert property (a[*2] |=> a2 ##1 a1);"));
    holds(PORTS, &clocked("assume property (a |=> !a); assert property (not strong(a1[*2]));"));
}

#[test]
fn names_take_arguments_and_bring_their_clocks() {
    let body = |ticks| {
        format!(
            "{DELAYS} sequence rises(it); @(posedge clk) !it ##1 it; endsequence
            property follows(sequence cause, untyped effect, int n); cause |-> ##n effect; endproperty
            assert property (follows(rises(a), $rose(a2), {ticks})) else $error(\"late\");"
        )
    };
    holds(PORTS, &body(2));
    fails_at(2, PORTS, &body(1));
}

#[test]
fn an_attempt_goes_on_after_its_process_has_taken_another_path() {
    let function = "function automatic f(x); if (x) return 1; return 0; endfunction";
    for property in ["nexttime !f(a1)", "##1 !a1"] {
        let body =
            format!("{function} always @(posedge clk) if (a && !a1) assert property ({property});");
        fails_at(1, PORTS, &clocked(&body));
    }
    holds(PORTS, &clocked("always @(posedge clk) if (a) assert property (##2 a2);"));
    let past =
        "reg on = 0; always @(posedge clk) begin on <= 1; if (on && !a) assert (!$past(f(a))); end";
    fails_at(1, PORTS, &format!("{function} {past}"));
}

#[test]
fn each_round_of_a_loop_has_its_own_attempts() {
    let body = |effect| {
        clocked(&format!(
            "wire [1:0] now = {{a, b}}; logic [1:0] late; always @(posedge clk) begin late <= now;
            for (int i = 0; i < 2; i++) assert property (now[i] |=> late[{effect}]); end"
        ))
    };
    holds(PORTS, &body("i"));
    fails_at(1, PORTS, &body("0"));
}

#[test]
fn a_reset_between_two_ticks_disables_an_attempt() {
    let body = |disable| {
        format!(
            "logic q = 0; always @(posedge clk, posedge rst) if (rst) q <= 0; else q <= a;
            assert property (@(posedge clk) disable iff ({disable}) a && !rst |=> q);"
        )
    };
    solve_with("--multiclock", PORTS, &body("rst"), 0);
    solve_with("--multiclock", PORTS, &body("$sampled(b)"), 1);
}

#[test]
fn a_gated_clock_skips_ticks() {
    let body = "logic q; always @(posedge clk) if (b) q <= a; assert property (@(posedge clk";
    holds(PORTS, &format!("{body} iff b) a |=> q);"));
    fails_at(1, PORTS, &format!("{body}) a |=> q);"));
}

#[test]
fn a_cover_is_hit_as_its_sequence_ends() {
    let hit =
        solve_with("--cover --bound 9", PORTS, &clocked("cover property (a[->2] ##[1:$] a2);"), 0);
    assert_eq!(hit["properties"][0]["step"], 2);
    solve_with("--cover", PORTS, &clocked("cover sequence (a ##1 !a1);"), 1);
}

#[test]
fn what_a_monitor_cannot_decide_is_refused() {
    for (body, cause) in [
        ("assert property (a |-> s_eventually b);", "liveness"),
        ("assume property (a s_until b);", "liveness"),
        ("assert property (not (a ##[1:$] b));", "liveness"),
        ("cover property (always a);", "liveness"),
        ("assert property (@(posedge clk iff b) s_nexttime a);", "a clock that can stop"),
        ("assert property (@(posedge other) not (a1 ##1 a));", "a clock that can stop"),
        ("assert property (a |=> @(posedge other) b);", "several clocks"),
        ("assert property (accept_on (b) a |=> a);", "`accept_on`"),
        (
            "property p; bit k; (a, k = b) |=> k; endproperty assert property (p);",
            "local variables",
        ),
        ("always @(posedge clk) assert property (a |=> const'(b));", "captures a value"),
        ("int n; assert property (a |=> b) else n++;", "has effects"),
        ("assert property (a |-> ##100000000 b);", "too many states"),
    ] {
        refused(PORTS, &clocked(body), cause);
    }
    refused(PORTS, "always @* assert property (a |=> b);", "one clock edge");
}
