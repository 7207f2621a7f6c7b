//! The tracks `aig` and `live`.

use std::fs;

use crate::corpus::gzip;
use crate::{Bench, CAT};

const HOLDS: &str = "0\nb0\n.\n";
const STARVES: &str = "1\nj0\n0\n0\n.\n";
const WITNESS: &str = "--track live --tool 't=./tool {model} {witness}'";

fn bench() -> Bench {
    let bench = Bench::new();
    bench.add("holds.aig", HOLDS, "aig\th\tproved\theld-out");
    bench.add("starves.aag", STARVES, "live\th\treachable\theld-out");
    bench
}

#[test]
fn a_model_keeps_its_extension_however_it_is_packed() {
    for corpus in ["my corpus", "packed", "archive"] {
        let bench = bench();
        bench.write("packed/holds.aig.gz", gzip(HOLDS.as_bytes()));
        bench.write("packed/starves.aag.gz", gzip(STARVES.as_bytes()));
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_dir_all("all", bench.path("my corpus")).unwrap();
        bench.write("archive", archive.into_inner().unwrap());
        bench.script("tool", r#"echo "${1##*.}" >> extensions; cat "$1""#);
        bench.run_on(corpus, "--suite held-out --tool 't=./tool {model}' --require-solved", 0);
        assert_eq!(bench.read("extensions"), "aig\naag\n");
        assert_eq!(bench.stored("/instance/track"), ["aig", "live"]);
    }
}

#[test]
fn a_namesake_in_the_other_format_is_not_a_changed_model() {
    let bench = bench();
    fs::remove_file(bench.path("my corpus/safe.btor2")).unwrap();
    bench.write("my corpus/safe.aig", "bit-blasted");
    bench.run(&format!("{CAT} --allow-missing"), 0).has("lacks 1 of 5 instances: x/safe");
    bench.write("my corpus/holds.aig", "changed");
    bench.run(&format!("{CAT} --allow-missing"), 2).has("holds.aig: wrong checksum");
}

#[test]
fn a_witness_must_exist_make_a_claim_and_satisfy_aigsim() {
    for (writer, aigsim, code, message) in [
        (r#"cp "$1" $2"#, r#"[ $1 = -c ] && cmp "$2" "$3""#, 0, "accepted"),
        (r"printf 'c found\nu3\n1\nb0\n0\n1\n.\n' > $2", "true", 0, "accepted"),
        (r#"cp "$1" $2"#, "echo no loop; exit 1", 1, "no loop"),
        (r"printf '0\nj0\n.\n' > $2", "true", 1, "does not start with `1`"),
        (r"printf '2\nj0\n.\n' > $2", "true", 1, "does not start with `1`"),
        (": > $2", "true", 1, "does not start with `1`"),
        ("true", "true", 1, "no witness was written"),
    ] {
        let bench = bench();
        bench.script("tool", &format!("echo SAT; {writer}"));
        bench.script("aigsim", aigsim);
        bench.run(&format!("{WITNESS} --aigsim ./aigsim"), code).has(message);
    }
}

#[test]
fn only_the_simulator_of_the_chosen_models_is_needed() {
    let bench = bench();
    bench.script("tool", "echo unknown");
    bench.run(&format!("{WITNESS} --aigsim ./absent"), 2).has("needs --aigsim");
    bench.run(&format!("{WITNESS} --aigsim true --btorsim ./absent"), 0);
    let bit_vectors = WITNESS.replace("live", "bv");
    bench.run(&format!("{bit_vectors} --aigsim ./absent --btorsim true"), 0);
}

#[test]
fn a_certificate_is_named_as_aiger() {
    let bench = bench();
    bench.script("tool", "echo UNSAT; echo > $2");
    bench.script("certify", r#"[ "${2##*.}" = aag ]"#);
    let arguments = "--track aig --tool 't=./tool {model} {certificate}' \
        --certify './certify {model} {certificate}'";
    bench.run(arguments, 0).has("accepted");
}
