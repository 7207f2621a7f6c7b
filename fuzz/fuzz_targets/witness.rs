//! Any text is refused or can be judged, as a witness of BTOR2 and as one of AIGER.
#![no_main]

use std::sync::LazyLock;

use btor2::{Model, Witness};

static WORDS: LazyLock<Model> = LazyLock::new(|| {
    btor2::parse(include_bytes!("../../examples/memory.btor2")).expect("the example is a model")
});
static GATES: LazyLock<Model> = LazyLock::new(|| {
    aiger::parse(include_bytes!("../../examples/handshake.aag"), &btor2::Meter::unlimited())
        .expect("the example is a model")
});

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for model in [&WORDS, &GATES] {
        judge(
            model,
            btor2::read_witnesses(model, text, &btor2::Meter::unlimited()).unwrap_or_default(),
        );
    }
    judge(
        &GATES,
        aiger::read_witnesses(&GATES, text, &btor2::Meter::unlimited()).unwrap_or_default(),
    );
});

fn judge(model: &Model, witnesses: Vec<Witness>) {
    for witness in witnesses {
        let Ok(steps) = witness.check(model) else { continue };
        assert!(steps.iter().all(|&step| step < witness.trace.steps.len()));
        for &justice in &witness.justice {
            let _ = btor2::replay_lasso(model, justice, &witness.trace);
        }
    }
}
