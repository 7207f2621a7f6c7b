//! Witnesses and certificates.

use crate::Bench;

const WITNESS: &str = "--match buggy --tool 't=./tool {model} {witness}' --btorsim ./btorsim";
const CERTIFICATE: &str = "--match safe --tool 't=./tool {model} {certificate}' \
    --certify './certify {model} {certificate}'";

#[test]
fn a_witness_must_exist_make_a_claim_and_satisfy_btorsim() {
    for (writer, btorsim, code, message) in [
        (r"printf 'sat\nb0\n@0\n.\n' > $2", r#"[ $1 = -c ] && grep b0 "$3""#, 0, "accepted"),
        (r"printf 'sat\nb0\n@0\n.\n' > $2", "echo not reached; exit 1", 1, "not reached"),
        (r"printf 'sat\n\n@0\n.\n' > $2", "true", 1, "does not start with"),
        (": > $2", "true", 1, "does not start with"),
        ("true", "true", 1, "no witness was written"),
    ] {
        let bench = Bench::new();
        bench.script("tool", &format!("echo sat; {writer}"));
        bench.script("btorsim", btorsim);
        bench.run(WITNESS, code).has(message);
    }
}

#[test]
fn a_certificate_is_checked_if_it_was_written() {
    for (writer, code, message) in
        [("echo good > $2", 0, "accepted"), ("echo bad > $2", 1, "refused"), ("true", 0, "proved")]
    {
        let bench = Bench::new();
        bench.script("tool", &format!("echo unsat; {writer}"));
        bench.script("certify", "grep good $2");
        bench.run(CERTIFICATE, code).has(message);
    }
}

#[test]
fn a_check_that_times_out_is_reported() {
    let bench = Bench::new();
    bench.script("tool", "echo unsat; echo > $2");
    bench.script("certify", "sleep 600");
    bench
        .run(&format!("{CERTIFICATE} --check-timeout 0.1"), 0)
        .has("could not be checked for t: 1");
}
