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
fn an_input_has_changed_at_the_first_tick() {
    // A net is `z` before it (IEEE 1800 16.5.1).
    holds(PORTS, &clocked("initial assert property (!$stable(a) && $rose(a) == a);"));

    holds(
        PORTS,
        "logic on = 0; always @(posedge clk) on <= 1; assert property ($stable(a) |-> on);",
    );
    fails_at(0, PORTS, &clocked("assume property ($stable(a)); assert property (a);"));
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
fn what_is_always_disabled_is_still_a_property() {
    holds(PORTS, &clocked("assert property (disable iff (1) a);"));
    solve_with("--cover", PORTS, &clocked("cover property (disable iff (1) a);"), 1);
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
fn without_a_clock_each_step_is_a_tick() {
    holds(PORTS, &format!("{DELAYS} assert property (a |=> a1 ##1 a2);"));
    holds(PORTS, &format!("{DELAYS} assert property (##1 $past(a) == a1);"));
    fails_at(1, PORTS, &format!("{DELAYS} always @* assert property (a |=> a2);"));
}

#[test]
fn an_initial_assertion_has_one_attempt() {
    let body = "initial begin assert property (!a1); second: assert property (##1 !a2); end";
    holds(PORTS, &clocked(body));
    holds(PORTS, &format!("{DELAYS} {body}"));
    fails_at(2, PORTS, &clocked("initial assert property (always !a2);"));
    fails_at(
        3,
        PORTS,
        &clocked("initial assume property (!a); initial assert property (!a2[*4]);"),
    );
}

#[test]
fn each_attempt_has_its_own_local_variables() {
    let named = |role: &str, body: &str| {
        clocked(&format!("property p; logic [1:0] k; {body}; endproperty {role} property (p);"))
    };
    holds(PORTS, &named("assert", "(1, k = a) |-> ##2 a2 == k"));
    fails_at(2, PORTS, &named("assert", "(1, k = a) |-> ##2 a1 == k"));
    holds(PORTS, &named("assert", "(b, k = 0) ##0 (a, k += 1)[*1:2] |-> k inside {1, 2}"));
    fails_at(2, PORTS, &named("assert", "(b, k = 0) ##0 (a, k++)[*1:$] |-> k < 3"));
    // The first attempt fails only after a later one with another value has joined it.
    let late = "(b, k = a) ##1 rst[->1] |-> !k || a1 || a2";
    fails_at(3, PORTS, &(named("assert", late) + "assume property (b);"));
    let carries = "property p(x, y); bit k; (1, k = x) |=> y == k; endproperty";
    holds(PORTS, &clocked(&format!("{carries} assert property (p(a, a1) and p(a1, a2));")));
    let copies = named("assume", "(1, k = a) |=> b == k");
    holds(PORTS, &format!("{copies} assert property (##1 b == a1);"));
    fails_at(2, PORTS, &format!("{copies} assert property (##2 b == a2);"));
    holds(PORTS, &clocked("property p; bit k = a; ##1 a1 == k; endproperty assert property (p);"));
}

#[test]
fn a_case_chooses_and_an_abort_decides() {
    holds(
        PORTS,
        &clocked("assert property (case ({a, b}) 2, 3: ##1 a1; default: ##1 !a1; endcase);"),
    );
    fails_at(1, PORTS, &clocked("assert property (case ({a, b}) 1, 3: ##1 a1; endcase);"));
    holds(PORTS, &clocked("assert property (accept_on (!a) a |=> a && a1);"));
    fails_at(1, PORTS, &clocked("initial assert property (sync_reject_on (a1) ##3 1);"));
}

#[test]
fn strong_operators_are_liveness() {
    for (assumption, assertion, status) in [
        ("1", "a |-> s_eventually a2", 0),
        ("1", "a |-> strong(##[1:$] b)", 1),
        ("1", "a |-> ##[1:$] b", 0),
        ("1", "not (a ##[1:$] 0)", 1),
        ("1", "a |-> always s_eventually a2", 1),
        ("1", "disable iff (b) s_eventually b", 1),
        ("s_eventually rst", "disable iff (rst) s_eventually b", 0),
        ("s_eventually a", "s_eventually a2", 0),
        ("s_eventually a", "!a1 s_until a1", 0),
        ("s_eventually a", "b s_until a1", 1),
        ("s_eventually a", "s_eventually (a ##1 a)", 1),
        ("s_eventually (a ##1 a)", "s_eventually (a1 && a2)", 0),
        // Some attempt is open at every tick, though each ends.
        ("a |=> s_eventually b", "s_eventually !a", 1),
        ("a |=> s_eventually b", "a1 |-> s_eventually b", 0),
        ("s_eventually 0", "s_eventually b", 2),
        ("a |=> a", "a |-> s_eventually always a2", 0),
        ("s_eventually a", "s_eventually always a2", 1),
        ("1", "(always !a) or (s_eventually a1)", 0),
    ] {
        let body = format!("assume property ({assumption}); assert property ({assertion});");
        solve_with("", PORTS, &clocked(&body), status);
    }
}

#[test]
fn safety_liveness_and_covers_are_answered_together() {
    let body = "live: assert property (s_eventually a); hit: cover property (a2);
        fine: assert property (a |-> s_eventually a1);";
    for safety in ["", "safe: assert property (a |=> a1);"] {
        let all = solve_with("--all-properties", PORTS, &clocked(&format!("{body} {safety}")), 1);
        let verdicts = all["properties"].as_array().unwrap().iter().map(|it| &it["verdict"]);
        let expected = ["proved", "reachable", "reachable", "proved"];
        assert_eq!(Vec::from_iter(verdicts), expected[usize::from(safety.is_empty())..]);
    }
}

#[test]
fn what_a_monitor_cannot_decide_is_refused() {
    for (body, cause) in [
        ("assume property (s_eventually always a);", "`s_eventually always`"),
        ("cover property (always a);", "may take for ever"),
        ("assert property (@(posedge other) s_eventually a1);", "a clock that can stop"),
        ("always @* assert property (a |=> b);", "another clock"),
        ("assert property (@(edge clk) a |=> b);", "several clock edges"),
        ("assert property (@(posedge clk iff b) s_nexttime a);", "a clock that can stop"),
        ("assert property (@(posedge other) not (a1 ##1 a));", "a clock that can stop"),
        ("assert property (a |=> @(posedge other) b);", "several clocks"),
        ("assert property (@(posedge other) accept_on (b) a |=> a1);", "`accept_on`"),
        (
            "property p; bit k; (a, k = b) |-> ##[1:$] k; endproperty assume property (p);",
            "may wait in one place",
        ),
        (
            "property p; bit k; first_match(##[0:2] (a, k = b)) |=> k; endproperty assert property (p);",
            "`first_match`",
        ),
        (
            "property p(local input bit k); a |=> k; endproperty assert property (p(b));",
            "`local` argument",
        ),
        ("always @(posedge clk) assert property (a |=> const'(b));", "captures a value"),
        ("int n; assert property (a |=> b) else n++;", "has effects"),
        ("assert property (a |-> ##100000000 b);", "too many states"),
    ] {
        refused(PORTS, &clocked(body), cause);
    }
    refused(PORTS, "initial if (a) assert property (a |=> b);", "other initial statements");
}
