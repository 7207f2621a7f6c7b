//! A run on a real Slurm.

use slurm::Loopback;

use crate::{Bench, CAT};

/// Has its own job cancelled on the buggy model, for as long as the file `curse` has a line left.
const CURSED: &str = r#"if grep -q buggy "$1" && [ -s curse ]; then
    sed -i 1d curse; scancel ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; sleep 60
fi
cat "$1""#;

#[test]
fn lost_tasks_are_retried_and_then_left_for_the_next_run() {
    let (bench, slurm) = (Bench::new(), Loopback::start().unwrap());
    std::fs::copy(slurm.configuration(), bench.path("slurm.conf")).unwrap();
    bench.script("cursed", CURSED);
    bench.write("curse", "\n".repeat(4));
    let arguments =
        format!("{CAT} --tool 'cursed=./cursed {{model}}' --timeout 600 --slurm 'my run'");

    let printed = bench.run(&arguments, 2);
    printed.has("submitted 3 of 3 tasks").has("Of x/buggy, its task was lost 3 times");
    assert_eq!(bench.stored("/verdict").len(), 4);

    let printed = bench.run(&arguments, 0);
    printed.has("submitted 1 of 1 tasks").has("1 of 1 tasks were lost, and run again");
    assert_eq!(bench.stored("/verdict")[4..], ["reachable", "reachable"]);
    assert_eq!(bench.stored("/machine").len(), 7);

    bench.run(&arguments, 0).lacks("submitted");
    bench
        .run(
            &format!(
                "{CAT} --timeout 600 --tool 'new=cat {{model}}' --slurm s --sbatch=--partition=none"
            ),
            2,
        )
        .has("sbatch failed");
}
