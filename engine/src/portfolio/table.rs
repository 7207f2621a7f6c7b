//! The portfolio: which engines run on which form of the model, and with how much of the time.
//!
//! Few engines win most often, and start at once. Specialists start late, so easy models do not pay
//! for them. Those that win quickly or never fade. Each weight is a tuning constant too.

use std::sync::Arc;

use btor2::{Model, Op, Sort, Terms};
use runtime::{MemoryClass, Profile, Schedule, Stop, Work, tunable};

use super::checker::Checker;
use super::stage::Stage;
use crate::context::{Context, Spawner};
use crate::engines::bmc::bmc;
use crate::engines::cegar::{Level, Scope, cegar};
use crate::engines::explicit::explicit;
use crate::engines::external::external;
use crate::engines::ic3::{Style, bit_level_ic3, word_level_ic3};
use crate::engines::kind::{bit_level_kind, kind};
use crate::engines::reach::{self, Direction, cluster_invariants, has_narrow_inputs, narrow_bmc};
use crate::engines::simulation::{narrowed_walk, random_walk, word_walk};
use crate::engines::spacer::spacer;
use crate::invariants::{implications, location_invariants};
use crate::options::Engine::{Auto, Bmc, Bvdd, Cegar, Ic3, Kind, Spacer};
use crate::options::{BvddUse, Options};
use crate::preprocess::{
    MAX_ARRAY_GATES, Reconstruction, eliminate_inputs, flatten, is_hard_operator, merge_states,
    narrow_inputs, sweep_words, to_netlist,
};
use crate::system::{Finding, Netlist, System};
use crate::verdict::Outcome;

tunable! {
    /// The share of the time for the passes, on which most engines wait.
    PREPROCESSING: "portfolio.preprocessing" = 20, 1..=1000;
    /// An array sort that comes to no more gates than this is not worth abstracting.
    TINY_ARRAY_GATES: "portfolio.tiny-array-gates" = 4_000, 0..=u64::MAX;
    /// The traces of diagrams are too costly to refute on more bits of logic than this.
    MAX_DIAGRAM_LOGIC: "portfolio.max-diagram-logic" = 5_000, 0..=u64::MAX;
    /// The templates of a system with more terms are too many, and seldom enough.
    MAX_TEMPLATE_TERMS: "portfolio.max-template-terms" = 1000, 0..=u64::MAX;
    /// One with more states of one bit has them for control logic, which no template describes.
    MAX_TEMPLATE_FLAGS: "portfolio.max-template-flags" = 14, 0..=u64::MAX;
    /// Diagrams seldom hold the states of more latches than this.
    MAX_DIAGRAM_LATCHES: "portfolio.max-diagram-latches" = 400, 0..=u64::MAX;
    /// A model with more latches has too many states to list.
    MAX_EXPLICIT_LATCHES: "portfolio.max-explicit-latches" = 1000, 0..=u64::MAX;
    /// Beyond this many gates, each further run of IC3 costs much memory and seldom wins.
    MAX_SMALL_GATES: "portfolio.max-small-gates" = 100_000, 0..=u64::MAX;
    /// The gates for more bits of logic than this take gigabytes, so words are simulated first.
    HUGE_LOGIC: "portfolio.huge-logic" = 4_000_000, 0..=u64::MAX;
}
/// A state this wide is taken for data, which word predicates may describe better than bits.
const MIN_DATA_WIDTH: u32 = 16;
/// Bits and diagrams do well enough on a narrower counter.
const MIN_COUNTER_WIDTH: u32 = 8;
/// The edges of diagrams, of 64 bytes each: when they were asked for, and beside other engines.
const FULL_NODE_LIMIT: usize = 16_000_000;
const TRIAL_NODE_LIMIT: usize = 1_000_000;
/// The cores that the other engines keep busy. Each one more gets an IC3 of another style.
const BUSY_CORES: usize = 6;
const MAX_SPARE_RUNS: usize = 10;

/// A netlist, and the arena that names its leaves.
type Gates = (Arc<Netlist>, Terms);

/// Each row has the name of a configuration, its weight with any factor in thirds, its schedule, its
/// memory class, when it runs, and its role. It `decides` the question, `guesses` a trace on an
/// inexact model, or `helps` with lemmas.
macro_rules! table {
    ($stage:expr; $($name:literal $weight:literal $(*$factor:ident)? $schedule:ident $memory:ident
        if $applies:expr => $role:ident($engine:expr);)+) => {$(
        if $applies {
            const HELP: &str = "The share of the time for this row of the portfolio; 0 leaves it out.";
            let weight = tunable!(@value concat!("weight.", $name), HELP, $weight, 0..=1000) $(* $factor / 3)?;
            let (schedule, memory) = (Schedule::$schedule, MemoryClass::$memory);
            $stage.$role(Profile { name: $name, weight, schedule, memory }, $engine);
        }
    )+};
}

/// The engines that take the simplified system as it is.
fn on_words(stage: &Stage<System>, options: &Options) {
    let (system, may_blast) = (stage.model, options.solver.is_none());
    let is_narrow = || may_blast && options.allows(BvddUse::Bmc) && has_narrow_inputs(system);
    let is_kind_on_words = options.runs(Kind) && (system.has_arrays() || !may_blast);
    // BMC's factor. The more logic a step has, the less far IC3 gets, and the more a shallow bug is
    // the best hope.
    let size = (logic_bits(system) / 3000).clamp(3, 24);
    table! { stage;
        "spacer"            4      Steady Small     if options.engine == Spacer => decides(spacer);
        "bmc.diagrams"      1      Fading Unbounded if options.runs(Bmc) && is_narrow() => decides(narrow_bmc);
        "bmc"               3*size Steady Unbounded if options.runs(Bmc) => decides(bmc);
        "kind.words"        4      Steady Unbounded if is_kind_on_words => decides(kind);
        "invariants"        8      Fading Small     if is_whole(options) && suits_templates(system) => decides(location_invariants);
        "simulation.narrow" 3      Fading Small     if is_whole(options) => guesses(narrowed_walk);
    }
}

/// The engines that abstract, once tiny arrays are cells.
fn on_abstractions(stage: &Stage<System>, options: &Options) {
    let (system, may_blast) = (stage.model, options.solver.is_none());
    let is_costly = options.engine == Cegar || has_costly_parts(system);
    let suits_diagrams = may_blast
        && options.allows(BvddUse::Reach)
        && options.bound.is_none()
        && logic_bits(system) <= MAX_DIAGRAM_LOGIC.get();
    let refine =
        |level| move |system, context: &_| cegar(system, Scope::Everything, level, context);
    table! { stage;
        "cegar.words"    4 Fading Small     if is_costly => decides(refine(Level::Words));
        "ic3.words"      2 Fading Small     if !is_costly && may_blast && has_words(system, MIN_DATA_WIDTH) => decides(word_level_ic3);
        "cegar"          3 Steady Small     if may_blast => decides(refine(Level::Bits));
        "cegar.diagrams" 3 Late   Unbounded if suits_diagrams => decides(refine(Level::Diagrams));
    }
}

/// IC3 for a system that does not become gates.
fn on_arrays(stage: &Stage<System>, options: &Options) {
    let refine = |level| move |system, context: &_| cegar(system, Scope::Arrays, level, context);
    table! { stage;
        "ic3.array-words" 4 Steady Small if true => decides(refine(Level::Words));
        "ic3.arrays"      4 Steady Small if options.solver.is_none() => decides(refine(Level::Bits));
    }
}

/// The time that IC3 needs varies wildly with its style, so two short runs beat one long one.
fn on_gates(stage: &Stage<Gates>, options: &Options, has_kind: bool) {
    let netlist = &stage.model.0;
    let (has_ic3, is_small) =
        (options.runs(Ic3), netlist.circuit.size() <= MAX_SMALL_GATES.count());
    let ic3 = |style| {
        move |(netlist, terms): Gates, context: &_| bit_level_ic3(&netlist, terms, style, context)
    };
    // IC3's factor. A netlist that never had words is of the kind on which little else wins.
    let focus = if netlist.words().all(|word| word.len() == 1) { 6 } else { 3 };
    let value_sets = options.allows(BvddUse::Frames);
    let second = Style { looks_ahead: true, value_sets, shares_lemmas: true, ..Style::default() };
    table! { stage;
        "kind"           4       Steady Unbounded if has_kind => decides(|(it, terms), context| bit_level_kind(&it, terms, context));
        "ic3"            6*focus Steady Small     if has_ic3 && is_small => decides(ic3(Style::default()));
        "ic3.large"      6*focus Steady Large     if has_ic3 && !is_small => decides(ic3(Style::default()));
        "ic3.look-ahead" 4       Late   Small     if has_ic3 && is_small => decides(ic3(second));
    }
    for run in 0..options.job_count().saturating_sub(BUSY_CORES).min(MAX_SPARE_RUNS) {
        let (internal_signals, looks_ahead) = (run.is_multiple_of(2), run % 4 < 2);
        let (value_sets, seed) = (value_sets && run.is_multiple_of(3), 1 + run as u64);
        let style = Style { internal_signals, looks_ahead, value_sets, seed, ..second };
        table! { stage; "ic3.spare" 1 Late Small if has_ic3 && is_small => decides(ic3(style)); }
    }

    let wants_lemmas = (has_ic3 || has_kind) && is_small && options.bound.is_none();
    let tries_diagrams = options.engine == Auto
        && options.allows(BvddUse::Reach)
        && netlist.latches.len() <= MAX_DIAGRAM_LATCHES.count();
    let tries_states = is_whole(options) && netlist.latches.len() <= MAX_EXPLICIT_LATCHES.count();
    let reach = |direction, limit| {
        move |(netlist, terms): Gates, context: &_| {
            reach::reachability(&netlist, terms, direction, limit, context)
        }
    };
    table! { stage;
        "simulation"    3 Fading Small     if is_whole(options) => decides(|it, context| random_walk(&it.0, context));
        "explicit"      6 Late   Unbounded if tries_states => decides(|(it, terms), context| explicit(&it, terms, context));
        "implications"  2 Late   Small     if wants_lemmas => helps(|it, context| implications(&it.0, context));
        "bvdd.clusters" 1 Late   Unbounded if wants_lemmas && options.allows(BvddUse::Invariants) => helps(|it, context| cluster_invariants(&it.0, context));
        "bvdd"          2 Late   Unbounded if tries_diagrams => decides(reach(Direction::Forward, TRIAL_NODE_LIMIT));
        "bvdd.forward"  2 Late   Unbounded if options.engine == Bvdd => decides(reach(Direction::Forward, FULL_NODE_LIMIT));
        "bvdd.backward" 2 Late   Unbounded if options.engine == Bvdd => decides(reach(Direction::Backward, FULL_NODE_LIMIT));
    }
}

/// Preprocesses the model, and starts each engine as soon as its form of the model is there.
pub fn start(model: Arc<Model>, spawner: Spawner<Outcome>) {
    let own = spawner.clone();
    spawner.spawn(Profile::new("preprocessing", PREPROCESSING.get()), move |context| {
        preprocess(model, &own, context).map(|()| None)
    });
}

fn preprocess(model: Arc<Model>, spawner: &Spawner<Outcome>, context: &Context) -> Work<()> {
    let (options, budget) = (context.options(), &context.budget);
    let mut system = System::simplified(&model, options.bad, budget)?;
    let checker = &Checker { model: Arc::clone(&model), system: Arc::new(system.clone()) };
    let reconstruction = &mut Reconstruction::default();
    macro_rules! stage {
        ($model:expr, $terms:expr) => {
            &Stage { spawner, checker, reconstruction, terms: $terms, model: $model }
        };
    }

    if is_whole(options)
        && logic_bits(&system) > HUGE_LOGIC.get()
        && let Some(trace) = word_walk(&model, context)?
    {
        let found = move |_, _: &_| Ok(Finding::Trace(trace));
        stage!(&(), &system.terms).decides(Profile::new("simulation.words", 1), found);
        return Ok(());
    }
    table! { stage!(&model, &system.terms);
        "external" 8 Steady Small if !options.external.is_empty() => decides(|it, context| external(&it, context));
    }
    eliminate_inputs(&mut system, reconstruction, context)?;
    narrow_inputs(&mut system, reconstruction, budget)?;
    sweep_words(&mut system, budget)?;
    merge_states(&mut system, options.certificate, reconstruction, budget)?;
    on_words(stage!(&system, &system.terms), options);

    let may_blast = options.solver.is_none();
    let has_kind = options.runs(Kind) && may_blast && !system.has_arrays();
    if !(has_kind || [Ic3, Cegar, Bvdd].into_iter().any(|engine| options.runs(engine))) {
        return Ok(());
    }
    flatten(&mut system, TINY_ARRAY_GATES.get(), reconstruction, budget)?;
    if options.runs(Cegar) {
        on_abstractions(stage!(&system, &system.terms), options);
    }
    if options.engine == Cegar {
        return Ok(());
    }

    if may_blast {
        flatten(&mut system, MAX_ARRAY_GATES.get(), reconstruction, budget)?;
    }
    if may_blast && !system.has_arrays() {
        let (netlist, terms) = to_netlist(system, reconstruction, options.seed, budget)?;
        on_gates(stage!(&(Arc::new(netlist), terms.clone()), &terms), options, has_kind);
    } else if options.engine == Bvdd {
        return Err(Stop::Declined("diagrams take no large arrays and no `--solver`".into()));
    } else {
        on_arrays(stage!(&system, &system.terms), options);
    }
    Ok(())
}

/// Whether the engines run that no `--engine` names.
fn is_whole(options: &Options) -> bool {
    options.engine == Auto && options.solver.is_none() && options.bound.is_none()
}

fn has_costly_parts(system: &System) -> bool {
    let terms = &system.terms;
    let is_costly = |term| terms.sort(term).is_array() || is_hard_operator(terms, term);
    system.cone().into_iter().any(is_costly)
}

fn suits_templates(system: &System) -> bool {
    let flags = system.states.iter().filter(|state| system.terms.sort(state.var) == Sort::BOOL);
    flags.count() <= MAX_TEMPLATE_FLAGS.count()
        && has_words(system, MIN_COUNTER_WIDTH)
        && system.size().nodes <= MAX_TEMPLATE_TERMS.count()
}

fn has_words(system: &System, min_width: u32) -> bool {
    let is_wide = |sort| matches!(sort, Sort::Bits(width) if width >= min_width);
    system.states.iter().any(|state| is_wide(system.terms.sort(state.var)))
}

/// The bits that operators compute in a step, apart from those that are only wired.
fn logic_bits(system: &System) -> u64 {
    let bits = |node: btor2::Node| match (node.op, node.sort) {
        (Op::Const(_) | Op::Var(_) | Op::Not | Op::Slice { .. } | Op::Concat, _) => 0,
        (_, Sort::Bits(width)) => u64::from(width),
        (_, Sort::Array(_)) => 1,
    };
    system.cone().into_iter().map(|term| bits(system.terms[term])).sum()
}
