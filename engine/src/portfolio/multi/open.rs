//! The properties that are still open.

use std::collections::BTreeSet;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use btor2::{Model, Property, Trace};
use runtime::{Stop, Work, engine_of, lock};

use crate::verdict::{Outcome, Verdict};

pub struct Open {
    pub model: Arc<Model>,
    table: Mutex<Table>,
}

struct Table {
    open: BTreeSet<Property>,
    /// Gone once the search is over, though a task may run on for a moment.
    news: Option<Sender<(Property, Outcome)>>,
}

impl Open {
    pub fn new(model: Arc<Model>, open: &[Property], news: Sender<(Property, Outcome)>) -> Self {
        let table = Table { open: open.iter().copied().collect(), news: Some(news) };
        Self { model, table: Mutex::new(table) }
    }

    pub fn all(&self) -> Vec<Property> {
        lock(&self.table).open.iter().copied().collect()
    }

    pub fn contains(&self, property: Property) -> bool {
        lock(&self.table).open.contains(&property)
    }

    /// The positions of the `bad` lines that are open.
    pub fn bads(&self) -> Vec<usize> {
        let bad = |property| match property {
            Property::Bad(bad) => Some(bad),
            Property::Justice(_) => None,
        };
        self.all().into_iter().filter_map(bad).collect()
    }

    /// The model with only these `bad` lines.
    pub fn model_of(&self, bads: &[usize]) -> Arc<Model> {
        let bads = bads.iter().map(|&bad| self.model.bads[bad].clone()).collect();
        Arc::new(Model { bads, ..Model::clone(&self.model) })
    }

    /// Reports the outcome, unless the property has one.
    pub fn settle(&self, property: Property, outcome: Outcome) {
        let Table { open, news: Some(news) } = &mut *lock(&self.table) else { return };
        if open.remove(&property) {
            let _ = news.send((property, outcome));
        }
    }

    /// Settles each of `bads` by one outcome that is true of them all.
    pub fn settle_all(&self, bads: &[usize], outcome: &Outcome) {
        bads.iter().for_each(|&bad| self.settle(Property::Bad(bad), outcome.clone()));
    }

    /// Settles those of `bads` that hold in `trace`, where none can before step `from`. One must.
    pub fn refute(
        &self,
        bads: Vec<usize>,
        trace: &Trace,
        from: usize,
        configuration: &'static str,
    ) -> Work<()> {
        let failure = |cause: String| Stop::Internal(format!("a trace failed its replay: {cause}"));
        let reached = btor2::replay_from(&self.model, trace, from, bads)
            .map_err(|error| failure(error.to_string()))?;
        if reached.is_empty() {
            return Err(failure("it reaches no bad state".into()));
        }
        for (property, step) in reached {
            let trace = Trace { steps: trace.steps[..=step].to_vec() };
            let verdict = Verdict::Reachable { property, trace };
            self.settle(
                Property::Bad(property),
                Outcome {
                    verdict,
                    backend: engine_of(configuration),
                    configuration,
                    warnings: Vec::new(),
                },
            );
        }
        Ok(())
    }

    pub fn close(&self) {
        lock(&self.table).news = None;
    }
}
