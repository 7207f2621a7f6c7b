//! Turns a question into one for the engine, or says why the engine cannot take it.

use crate::{BvddUse, Engine, Options, Solver};

/// The engine's options for one `bad` line or for all, or the reason for answering `unknown`.
pub(crate) fn translate(
    options: &Options,
    property: Option<usize>,
) -> Result<engine::Options, String> {
    let engine = match options.engine {
        Engine::Auto => engine::Engine::Auto,
        Engine::Bmc => engine::Engine::Bmc,
        Engine::Kind => engine::Engine::Kind,
        Engine::Ic3 => engine::Engine::Ic3,
        Engine::Cegar => engine::Engine::Cegar,
        Engine::Spacer => engine::Engine::Spacer,
        Engine::Bvdd => engine::Engine::Bvdd,
    };
    let backend = options.solver.map(backend);
    let spacer_needs = (engine == engine::Engine::Spacer).then_some(engine::Backend::Z3);
    backend.into_iter().chain(spacer_needs).try_for_each(engine::Backend::ensure_built)?;
    // Only a final answer comes with a proof, so a bounded one may be found by any means.
    let is_final = options.bound.is_none();
    let keeps = |bvdd_use| !options.no_bvdd.contains(&bvdd_use);
    let mut translated = engine::Options {
        property,
        bound: options.bound,
        deadline: options.deadline,
        memory_limit: options.memory_limit,
        seed: options.seed,
        engine,
        backend,
        external: Some(options.external.clone()).filter(|words| !words.is_empty()),
        certificate: options.certificate && is_final,
        invariant: options.show_invariant && is_final,
        diagrams: engine::Diagrams {
            frames: keeps(BvddUse::Frames),
            reach: keeps(BvddUse::Reach),
            invariants: keeps(BvddUse::Invariants),
            bmc: keeps(BvddUse::Bmc),
        },
        ..engine::Options::default()
    };
    translated.jobs = options.jobs.map_or(translated.jobs, usize::from);
    Ok(translated)
}

pub(crate) fn backend(solver: Solver) -> engine::Backend {
    match solver {
        Solver::Builtin => engine::Backend::Builtin,
        Solver::Bitwuzla => engine::Backend::Bitwuzla,
        Solver::Z3 => engine::Backend::Z3,
    }
}
