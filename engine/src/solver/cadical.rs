//! CaDiCaL on a growing circuit, of which it is given only the gates that are asked about.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cadical_sys::{CaDiCal, Status, Terminator};
use runtime::{Budget, Counter, Stop, Work};

use super::Workload;
use super::lrat::Checker;
use super::proof::{Observer, Tracer};
use crate::options::Options;
use crate::solver::aig::{Circuit, Gate, Lit, Var};

const CLAUSE_TICKS: usize = 25;
/// The least that a solve or a call back counts for, and the fewest calls that give a fair mean.
const CALL_TICKS: usize = 100;
const MIN_CALLS: usize = 10;
/// Long AND gates save variables, but hide the structure that learnt clauses could name.
const MAX_AND_INPUTS: usize = 64;
/// CaDiCaL's own ticks count cache lines, and leave out some of its work.
const TICKS_PER_CADICAL_TICK: usize = 3;

type Traced<O> = Rc<RefCell<Tracer<O>>>;

pub struct Sat {
    cadical: CaDiCal,
    budget: Budget,
    /// CaDiCaL's number for each variable of the circuit; 0 until it is encoded.
    numbers: Vec<i32>,
    encoded: i32,
    /// How many gates use each variable.
    uses: Vec<u8>,
    /// The values that have been looked up in the last model.
    values: Vec<Option<bool>>,
    pace: Rc<Pace>,
    checker: Option<Traced<Checker>>,
}

/// CaDiCaL calls back without saying how much it did, so the earlier solves serve as the estimate.
#[derive(Default)]
struct Pace {
    ticks_per_call: Cell<usize>,
    calls: Cell<usize>,
    charged: Cell<usize>,
}

struct Poller(Budget, Rc<Pace>);

impl Terminator for Poller {
    fn terminated(&mut self) -> bool {
        let Self(budget, pace) = self;
        pace.calls.update(|calls| calls + 1);
        pace.charged.update(|charged| charged + pace.ticks_per_call.get());
        budget.spend(pace.ticks_per_call.get()).is_err()
    }
}

impl Sat {
    pub fn new(workload: Workload, options: &Options, budget: &Budget) -> Self {
        let checker = options.checks_refutations.then(Traced::<Checker>::default);
        Self { checker: checker.clone(), ..Self::with(workload, checker, options, budget) }
    }

    /// One whose proof `observer` follows. It is by resolution alone, over the encoded variables.
    pub fn traced(
        observer: Traced<impl Observer + 'static>,
        options: &Options,
        budget: &Budget,
    ) -> Self {
        Self::with(Workload::ManyEasy, Some(observer), options, budget)
    }

    fn with(
        workload: Workload,
        observer: Option<Traced<impl Observer + 'static>>,
        options: &Options,
        budget: &Budget,
    ) -> Self {
        let mut cadical = CaDiCal::new();
        cadical.set("quiet", 1);
        cadical.set("seed", (options.seed % (1 << 30)) as i32);
        // Looking for lucky assignments walks the whole formula at every call.
        cadical.set("lucky", 0);
        let settings: &[(&str, i32)] = match workload {
            Workload::FewHard => &[],
            Workload::Unrolled => &[("inprobing", 0)],
            Workload::Satisfiable => &[("inprobing", 0), ("stabilizeonly", 1)],
            Workload::ManyEasy => &[("inprocessing", 0)],
        };
        for &(name, value) in settings {
            cadical.set(name, value);
        }
        if let Some(observer) = observer {
            cadical.connect_proof_tracer1(observer, true, false);
        }
        let pace = Rc::new(Pace::default());
        cadical.connect_terminator(Poller(budget.clone(), Rc::clone(&pace)));
        cadical.clause6(&[-1]);
        Self {
            cadical,
            budget: budget.clone(),
            numbers: vec![1],
            encoded: 1,
            uses: vec![0],
            values: Vec::new(),
            pace,
            checker: None,
        }
    }

    pub fn assert(&mut self, circuit: &Circuit, fact: Lit) -> Work<()> {
        self.catch_up(circuit);
        self.inputs_of_and(circuit, fact)
            .into_iter()
            .try_for_each(|conjunct| self.add_clause(circuit, &[conjunct]))
    }

    pub fn add_clause(&mut self, circuit: &Circuit, clause: &[Lit]) -> Work<()> {
        self.catch_up(circuit);
        let clause: Vec<Lit> = clause
            .iter()
            .flat_map(|&lit| self.inputs_of_and(circuit, !lit))
            .map(|lit| !lit)
            .collect();
        clause.iter().try_for_each(|lit| self.encode(circuit, lit.var()))?;
        self.emit(clause)
    }

    pub fn solve(&mut self, circuit: &Circuit, assumptions: &[Lit]) -> Work<bool> {
        self.catch_up(circuit);
        assumptions.iter().try_for_each(|lit| self.encode(circuit, lit.var()))?;
        for &lit in assumptions {
            self.cadical.assume(self.number(lit));
        }
        self.values.clear();
        self.budget.count(Counter::Queries, 1);
        let mean = self.ticks() / self.pace.calls.get().max(MIN_CALLS);
        self.pace.ticks_per_call.set(mean.max(CALL_TICKS + self.encoded as usize / 100));
        let status = self.cadical.solve();

        let owed = self.ticks().saturating_sub(self.pace.charged.get());
        self.pace.charged.update(|charged| charged + owed);
        self.budget.spend(owed + CALL_TICKS)?;
        match status {
            Status::SATISFIABLE => Ok(true),
            Status::UNSATISFIABLE => self.check_refutation(assumptions).map(|()| false),
            Status::UNKNOWN => self.budget.poll().and(Err(Stop::Failed("CaDiCaL gave up".into()))),
        }
    }

    fn check_refutation(&mut self, assumptions: &[Lit]) -> Work<()> {
        let Some(checker) = &self.checker else { return Ok(()) };
        self.cadical.conclude();
        let assumptions: Vec<i32> = assumptions.iter().map(|&lit| self.number(lit)).collect();
        match checker.borrow_mut().0.refutes(&assumptions) {
            true => Ok(()),
            false => Err(Stop::Internal("a refutation of CaDiCaL's does not check".into())),
        }
    }

    /// The value of any literal in the last model, where leaves that were never encoded are false.
    pub fn value(&mut self, circuit: &Circuit, lit: Lit) -> bool {
        self.values.resize(circuit.size(), None);
        let mut pending = smallvec::SmallVec::<[Var; 8]>::from_slice(&[lit.var()]);
        while let Some(&var) = pending.last() {
            let known = |lit: &Lit| Some(self.values[lit.var().index()]? != lit.is_negated());
            let value = match (known(&var.lit()), self.numbers.get(var.index())) {
                (Some(value), _) => Some(value),
                (_, Some(&number)) if number != 0 => Some(self.cadical.val(number) > 0),
                _ => circuit[var]
                    .evaluate(|lit| known(&lit).ok_or(lit))
                    .map_err(|lit| pending.push(lit.var()))
                    .ok(),
            };
            if value.is_some() {
                self.values[var.index()] = value;
                pending.pop();
            }
        }
        self.values[lit.var().index()] == Some(!lit.is_negated())
    }

    pub fn is_in_core(&mut self, assumption: Lit) -> bool {
        self.cadical.failed(self.number(assumption))
    }

    /// The work of all solves so far.
    fn ticks(&mut self) -> usize {
        TICKS_PER_CADICAL_TICK * self.cadical.get_statistic_value("ticks") as usize
    }

    /// Takes note of the gates that were added since the last call.
    fn catch_up(&mut self, circuit: &Circuit) {
        let known = self.uses.len();
        self.uses.resize(circuit.size(), 0);
        self.numbers.resize(circuit.size(), 0);
        for lit in (known..circuit.size()).flat_map(|index| circuit[Var::new(index)].fanin()) {
            let uses = &mut self.uses[lit.var().index()];
            *uses = uses.saturating_add(1);
        }
    }

    fn encode(&mut self, circuit: &Circuit, root: Var) -> Work<()> {
        let mut pending = vec![root];
        while let Some(&var) = pending.last() {
            if self.numbers[var.index()] != 0 {
                pending.pop();
                continue;
            }
            let gate = circuit[var];
            let inputs = match gate {
                Gate::And(fanin) => self.widened(circuit, fanin.to_vec(), MAX_AND_INPUTS),
                _ => gate.fanin().to_vec(),
            };
            let waiting = pending.len();
            pending.extend(
                inputs.iter().map(|lit| lit.var()).filter(|var| self.numbers[var.index()] == 0),
            );
            if pending.len() > waiting {
                continue;
            }
            self.encoded += 1;
            self.numbers[var.index()] = self.encoded;
            match gate {
                Gate::Leaf => self.cadical.resize(self.encoded),
                Gate::And(_) => {
                    inputs.iter().try_for_each(|&input| self.emit([!var.lit(), input]))?;
                    self.emit(inputs.iter().map(|&input| !input).chain([var.lit()]))?;
                }
                _ => {
                    gate.clauses(var.lit()).into_iter().try_for_each(|clause| self.emit(clause))?
                }
            }
        }
        Ok(())
    }

    /// Literals whose conjunction is `lit`.
    fn inputs_of_and(&self, circuit: &Circuit, lit: Lit) -> Vec<Lit> {
        match circuit.conjuncts(lit) {
            Some(fanin) if self.numbers[lit.var().index()] == 0 => {
                self.widened(circuit, fanin.to_vec(), usize::MAX)
            }
            _ => vec![lit],
        }
    }

    /// Replaces the AND gates among `inputs` that nothing else uses by their own inputs.
    fn widened(&self, circuit: &Circuit, mut inputs: Vec<Lit>, limit: usize) -> Vec<Lit> {
        let mut position = 0;
        while position < inputs.len() && inputs.len() < limit {
            let index = inputs[position].var().index();
            match circuit.conjuncts(inputs[position]) {
                Some([a, b]) if self.uses[index] == 1 && self.numbers[index] == 0 => {
                    inputs[position] = a;
                    inputs.push(b);
                }
                _ => position += 1,
            }
        }
        inputs
    }

    fn emit(&mut self, clause: impl IntoIterator<Item = Lit>) -> Work<()> {
        let numbers: smallvec::SmallVec<[i32; 8]> =
            clause.into_iter().map(|lit| self.number(lit)).collect();
        self.cadical.clause6(&numbers);
        self.budget.spend(CLAUSE_TICKS)
    }

    /// The greatest number that a variable has in CaDiCaL.
    pub fn variable_count(&self) -> i32 {
        self.encoded
    }

    /// CaDiCaL's number for a literal, or 0 if it has not been encoded.
    pub fn number(&self, lit: Lit) -> i32 {
        let number = self.numbers[lit.var().index()];
        if lit.is_negated() { -number } else { number }
    }
}
