//! The rows of the portfolio that a model with arrays gets on many cores, each alone.

use crate::Folder;

/// A register shadows one cell of a large memory. It is loaded when the two addresses are in RELATION.
const SHADOW: &str = "1 sort bitvec 1\n2 sort bitvec 32\n3 sort bitvec 2\n4 sort array 2 3\n\
    5 state 4\n6 state 2\n7 next 2 6 6\n8 read 3 5 6\n9 state 3\n10 init 3 9 8\n11 input 2\n\
    12 input 3\n13 write 4 5 11 12\n14 next 4 5 13\n15 RELATION 1 11 6\n16 ite 3 15 12 9\n\
    17 next 3 9 16\n18 neq 1 8 9\n19 bad 18\n";

#[test]
fn each_gives_the_right_answer() {
    let folder = Folder::new();
    folder.write("right", SHADOW.replace("RELATION", "eq"));
    folder.write("wrong", SHADOW.replace("RELATION", "ulte"));
    let tuning = folder.run("--list-tuning").stdout;
    let weights = tuning.split_whitespace().filter_map(|word| word.strip_prefix("weight."));
    let mut rows = vec![
        "bmc.arrays",
        "bmc.leaping",
        "cegar.look-ahead",
        "cegar.signals",
        "ic3.array-localised",
        "ic3.array-look-ahead",
        "ic3.array-plain",
        "ic3.array-signals",
    ];
    if cfg!(feature = "bitwuzla") {
        rows.extend(["bmc.bitwuzla", "kind.bitwuzla"]);
    }
    for row in rows {
        let others = weights.clone().filter(|&other| other != row);
        let flags = String::from_iter(others.map(|other| format!(" --tune weight.{other}=0")));
        let solve = |model, status| {
            let answer =
                folder.json(&format!("solve {model} --jobs 16 --timeout 60{flags}"), status);
            assert_eq!(answer["configuration"], row);
            answer
        };
        assert_eq!(solve("wrong", 1)["verdict"], "reachable");
        if !row.starts_with("bmc") {
            assert_eq!(solve("right", 0)["verdict"], "proved");
        }
    }
}
