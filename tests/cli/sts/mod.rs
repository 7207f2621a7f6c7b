//! Symbolic transition systems.

mod random;

use serde_json::{Value, json};

use crate::{Folder, assert_mentions};

/// The answer about a system with this body, after checking the exit status.
#[track_caller]
fn solve(body: &str, property: &str, flags: &str, status: i32) -> Value {
    let folder = Folder::new();
    folder.write(
        "it",
        format!("specification S {{ property P : {{ {body} }} models G({property}) }}"),
    );
    // The limit only keeps a failing test from hanging.
    folder.json(&format!("solve it --timeout 60 {flags}"), status)
}

/// Each fact is proved, and its negation fails on a trace that is replayed.
fn assert_facts(body: &str, facts: &[&str], flags: &str) {
    let all = facts.iter().map(|fact| format!("({fact})")).collect::<Vec<_>>().join(" and ");
    assert_eq!(solve(body, &all, flags, 0)["vacuous"], false);
    solve(body, &format!("not ({all})"), flags, 1);
}

const INTEGER_FACTS: [&str; 12] = [
    "1 + 2 * 3 = 7 and 7 - 2 - 1 = 4 and 2 * 7 / 4 = 3",
    "-5 / 3 = -2 and 5 / -3 = -1 and -5 / -3 = 2",
    "-5 mod 3 = 1 and 5 mod -3 = 2",
    "-5 rem 3 = 1 and 5 rem -3 = -2 and -5 rem -3 = -1",
    "true or true and false",
    "true or true xor true",
    "true xor true and false",
    "not 1 = 2 and not not true",
    "false imply false imply false",
    "not (false imply true iff false) and (false equal false)",
    "if false then false else if true then true else false iff false",
    "-2<-1 /* no write */ and (if 0 /= 0 then 1 / 0 else 1) = 1",
];

#[test]
fn operators_mean_what_they_do_in_theta() {
    assert_facts("", &INTEGER_FACTS, "--solver builtin");
}

#[test]
fn a_trace_is_a_table() {
    let folder = Folder::new();
    let run = folder.run("solve bakery.sts --property modest --bound 9 --vcd waves");
    assert!(run.stdout.contains("violates the property b1 (modest)"), "{run:?}");
    assert!(run.stderr.starts_with("| step | a | b | ticket_a | ticket_b |\n| ----"), "{run:?}");
    assert_eq!(run.stderr.lines().count(), 2 + 6);
    assert!(folder.read("waves").contains("$var integer 3 # ticket_a $end"));
}

#[test]
fn numbers_never_wrap_around() {
    let grows = "var x : int initial x = 1 transition x' = 1000 * x";
    solve(grows, "x > 0", "--solver builtin", 0);
    let answer = solve(grows, "x < 99999999999999999999", "--solver builtin --bound 20", 1);
    assert_eq!(answer["trace"][7], json!({ "x": "1000000000000000000000" }));
    // Its only successor is far beyond any literal.
    let leaps = "var x : int initial x = 3 transition x' = x * x * x * x * x * x * x * x * x";
    assert_eq!(solve(leaps, "x < 4", "--solver builtin", 1)["trace"][1]["x"], "19683");
}

#[test]
fn a_state_without_a_successor_can_fail() {
    let stuck = "var x : int initial x = 0 transition x = 0 and x' = 1";
    assert_eq!(solve(stuck, "x = 0", "", 1)["step"], 1);
    assert_eq!(solve("var x : int invariant x > 0 initial x = 0", "false", "", 0)["vacuous"], true);
}

#[test]
fn systems_take_arguments_and_constants_stay_as_they_are() {
    let folder = Folder::new();
    let text = "specification S(limit : int) {
        property bounded : Twice(limit) models G(limit < 0 or x <= 2 * limit)
        property small : Counter(3) models G(x < end)
        system Twice(half : int) := Counter(2 * half)
        system Counter(end : int) := { initial x = 0 transition (x - step)' = x and x < end }
        var x : int
        const step : int := 1
    }";
    folder.write("it", text);
    assert_eq!(folder.json("solve it --bound 9", 1)["property_name"], "small");
    if cfg!(feature = "z3") {
        folder.json("solve it --property bounded", 0);
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let folder = Folder::new();
    let deep = format!("initial {}true", "(".repeat(5000));
    for (body, message) in [
        ("initial y = 0", "at `y`: it is not declared here"),
        ("initial x + true = 0", "at `+`: expected `int`, found `bool`"),
        ("initial x' = 0", "only a `transition` may speak of the next state"),
        ("transition x'' = 0", "at `\\'`: there is no state after the next"),
        ("initial 0 < x < 9", "comparisons do not chain"),
        ("initial x = 0.5", "unexpected character `.`"),
        ("initial x = 1 % 0", "the denominator of a rational is zero"),
        ("initial x[0] = 0", "at `[`: expected an array, found `int`"),
        ("const x : int", "at `x`: it is declared twice"),
        ("/* open", "this comment is never closed"),
        (&deep, "the expression nests more than 1000 deep"),
    ] {
        let text =
            format!("specification S {{ property P : {{ var x : int\n{body} }} models G(true) }}");
        folder.write("it", text);
        folder.run("solve it").assert_error(&format!("it: line 2: {message}"));
    }
    folder.write("it", "specification S { system A := A\nproperty P : A models G(true) }");
    folder.run("solve it").assert_error("line 1: at `A`: the system is defined by itself");
}

#[test]
fn a_long_chain_is_no_nesting() {
    let cases = (0..3000).map(|case| format!("if x = {case} then {} else ", case + 1));
    let body = format!("var x : int initial x = 0 transition x' = {}0", cases.collect::<String>());
    let property = format!("{}x < 1", "true imply ".repeat(20_000));
    assert_eq!(solve(&body, &property, "--solver builtin", 1)["step"], 1);
}

#[test]
fn what_bit_vectors_cannot_take_is_unknown_without_z3() {
    let answer = solve("var r : rat", "r < 1", "--solver builtin", 2);
    assert_mentions(&answer["reason"], "no rationals");
    assert_eq!(answer["reason"].to_string().contains("`make build`"), !cfg!(feature = "z3"));
}

#[cfg(feature = "z3")]
mod with_z3 {
    use super::*;

    #[test]
    fn rationals_arrays_and_quantifiers_are_exact() {
        assert_facts("", &INTEGER_FACTS, "--solver z3");
        let body = "var a : [int] -> rat  var b : [bool] -> [int] -> bool
            invariant a[1] = 1 % 3 and a[-2] = -2 % 4 and b[true][0] and not b[false][0]";
        let facts = [
            "3 * a[1] = 1 and a[1] / a[-2] = 2 % -3 and 1 / 2 < 1 % 2",
            "a[1 <- 0][1] = 0 and a[1 <- 1 % 3] = a and a[1 <- 0] /= a",
            "b[true <- b[false]] = b[true <- b[true]][true <- b[false]] and b[true] /= b[false]",
            "exists (i : int, t : bool) a[i] < 0 and b[t][0]",
        ];
        assert_facts(body, &facts, "");
        assert_facts("", &["forall (i : int) exists (j : int) j > i"], "");
        let even = "var x : int initial x = 0 transition exists (d : int) x' = x + 2 * d";
        solve(even, "forall (k : int) x /= 2 * k + 1", "", 0);
    }

    #[test]
    fn an_array_may_be_a_formula() {
        let answer = solve(
            "var a : [int] -> int initial forall (i : int) a[i] = if i < 3 then 1 else 9",
            "a[7] < 7",
            "",
            1,
        );
        assert_mentions(&answer["trace"][0]["a"], "lambda");
    }

    #[test]
    fn each_engine_decides() {
        let halves = "var r : rat initial r = 1 transition r' = r / 2";
        for engine in ["bmc", "kind", "spacer"] {
            let flags = format!("--engine {engine}");
            assert_eq!(solve(halves, "r > 1 % 8", &flags, 1)["trace"][3]["r"], "1 % 8");
            solve(halves, "r > 1 % 8", &format!("{flags} --bound 2"), 0);
        }
        solve(halves, "r > 0", "--engine kind", 0);
        let answer =
            Folder::new().json("solve bakery.sts --property exclusive --show-invariant", 0);
        assert_mentions(&answer["invariant"], "ticket_a");
    }

    #[test]
    fn no_verdict_rests_on_a_value_that_the_language_lacks() {
        let answer = solve("var x : int initial x = 0", "1 / x = 0", "--engine bmc --solver z3", 2);
        assert_mentions(&answer["reason"], "division by zero");
        let answer = solve("var r : rat", "r * r /= 2", "--engine bmc", 2);
        assert_mentions(&answer["reason"], "not rational");
    }
}
