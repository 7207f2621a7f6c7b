//! Several clocks, and clocks that the design makes. The answers are those of Icarus Verilog.

use super::{fails_at, holds, solve};
use crate::assert_mentions;

const COUNTER: &str = "reg [1:0] c = 0, q = 0; reg half = 0; always @(posedge clk) c <= c + 1;";

#[test]
fn a_clock_from_a_register_sees_the_other_registers_updated() {
    let late =
        format!("{COUNTER} always @(posedge clk) half <= !half; always @(posedge half) q <= c;");
    holds("input clk", &format!("{late} always @* if (half) assert (q == c);"));
    fails_at(1, "input clk", &format!("{late} always @* assert (!q[0]);"));
    holds("input clk", &format!("{late} assert property (@(posedge half) !c[0]);"));
    let early =
        format!("{COUNTER} always @(posedge clk) half = !half; always @(posedge half) q <= c;");
    holds("input clk", &format!("{early} always @* assert (!q[0]);"));
}

#[test]
fn a_gate_without_a_latch_lets_a_glitch_through() {
    let counter = "reg on = 0, seen = 0; always @(posedge clk) on <= !on;";
    let gated = "always @(posedge (clk & on)) if (on) seen <= !seen;";
    // `on` rises while the clock is high, and is still high as the clock rises next.
    holds("input clk", &format!("{counter} {gated} always @* assert (seen == on);"));
}

#[test]
fn registers_may_gate_their_own_clock() {
    let body = "reg [1:0] n = 0; reg on = 0; always_latch if (!clk) on = n != 2;
        wire gated = clk & on; always @(posedge gated) n <= n + 1;";
    holds("input clk", &format!("{body} always @* assert (n != 3);"));
    fails_at(3, "input clk", &format!("{body} always @* assert (n != 2);"));
}

#[test]
fn a_clock_is_high_at_its_rising_edge_by_any_name() {
    let part = "endmodule module part(input clk, d); reg q = 0; always @(posedge clk) q <= d;";
    fails_at(1, "input clk", &format!("part p(clk, clk); always @* assert (!p.q); {part}"));
}

#[test]
fn the_global_clock_ticks_beside_others() {
    let global = "(* gclk *) reg g; reg q = 0; always @(posedge clk) q <= s;";
    holds(
        "input clk, s",
        &format!("{global} always @(posedge g) assume (!s); always @* assert (!q);"),
    );
    let steps = "reg is_late = 0; always @(posedge g) is_late <= 1;";
    holds("input clk, s", &format!("{global} {steps} always @* assert (is_late != $initstate);"));
}

#[test]
fn a_latch_may_open_between_two_edges() {
    let body = "reg l = 0, seen = 0; always_latch if (open) l = 1;
        always @(posedge clk) begin if (open) seen <= 1; assert (!l || seen || open); end";
    solve("input clk, open", body, 1);
    let complete =
        "reg y, q = 0; always @* case (s) 0: y = 0; 1: y = 1; 2: y = 1; 3: y = 0; endcase
        always @(posedge clk) q <= y; always @* assert (!q);";
    assert_eq!(solve("input clk, input [1:0] s", complete, 1)["warnings"], serde_json::json!([]));
}

#[test]
fn a_set_that_outlasts_a_reset_may_be_missed() {
    let flop =
        "reg q; always @(posedge clk, posedge r, posedge s) if (r) q <= 0; else if (s) q <= 1;";
    holds("input clk, r, s", &format!("{flop} always @* if (r) assert (!q);"));
    let answer = solve("input clk, r, s", &format!("{flop} always @* if (s && !r) assert (q);"), 1);
    assert_mentions(&answer["warnings"][0], "asynchronous reset");
}

#[test]
fn each_update_takes_its_delta_cycle() {
    let resettable =
        |reset| format!("always @(posedge clk, posedge {reset}) if ({reset}) x <= 0; else x <= 1;");
    let rising = "always @(posedge clk) {a, b} <= 2'b11;";
    for makes_y_one in [
        // The edge that resets a register still sees its old value.
        format!("{} always @(posedge cs) y <= x;", resettable("cs")),
        format!("{rising} {} always @(posedge b) y <= x;", resettable("a")),
        // A pulse on a reset, and on the data of a latch.
        "always @(posedge clk) a <= 1; always @(posedge a) b <= 1; wire r = a & !b;
        always @(posedge cs, posedge r) if (r) y <= 1; else y <= y;"
            .into(),
        format!("{rising} always @(posedge a) x <= 1; always @* if (!x) y = b;"),
        "always @(clk) a <= clk; always @(posedge clk) x <= !x; always @(posedge a) y <= x & !b;
        always @(posedge clk) b <= x | b;"
            .into(),
        "always @(posedge clk) a = !a; always @(posedge a) y <= clk;".into(),
    ] {
        solve(
            "input clk, cs",
            &format!("reg a = 0, b = 0, x = 0, y = 0; {makes_y_one} always @* assert (!y);"),
            1,
        );
    }
    let mux = "reg a = 0, x = 0, y = 0, s = 0; always @(posedge clk) a = !a; always @(posedge clk) x <= !x;
        always @(posedge cs) s <= 1; always @(posedge (s ? cs : a)) y <= x; always @* assert (s || !y);";
    holds("input clk, cs", mux);
}

#[test]
fn a_reset_may_clear_itself() {
    let counter = "reg [3:0] c = 0; wire r = c == 3;
        always @(posedge clk, posedge r) if (r) c <= 0; else c <= c + 1;";
    holds("input clk", &format!("{counter} always @* assert (c < 3);"));
    fails_at(3, "input clk", &format!("{counter} always @* assert (c < 2);"));
}
