//! Hands tasks to Slurm as fast as it takes them.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::Task;
use crate::client::{Cause, LONGEST_OUTAGE, Refusal};
use crate::queue::{Job, Queue};

/// A site's own filter can fail in any words, so even an unknown failure gets a few more tries.
const SHORT_RETRY_TIME: Duration = Duration::from_secs(3);

/// The submission of some tasks, each of which is known by its position.
pub struct Submission<'a> {
    queue: &'a Queue,
    tasks: &'a [Task],
    /// In ascending order.
    pub waiting: Vec<usize>,
    /// Each array that Slurm has taken, with the task of each of its elements.
    pub arrays: Vec<(Job, Vec<usize>)>,
    /// Slurm does not say how much room a limit leaves, so this halves and doubles to find out.
    array_size: usize,
    /// The tasks of a call that got no answer, and that the controller may have carried out.
    in_doubt: Option<Vec<usize>>,
    refused_since: Option<Instant>,
}

impl<'a> Submission<'a> {
    /// The queue must be empty, so that every job in it comes from this submission.
    pub fn new(queue: &'a Queue, tasks: &'a [Task], positions: &[usize]) -> Self {
        Self {
            queue,
            tasks,
            waiting: positions.into(),
            arrays: Vec::new(),
            array_size: queue.array_size,
            in_doubt: None,
            refused_since: None,
        }
    }

    /// Makes one call of sbatch. Gives a refusal that calls for a pause before the next.
    pub fn advance(&mut self) -> Result<Option<Refusal>> {
        if self.adopt()? {
            return Ok(None);
        }
        let positions = Vec::from_iter(self.waiting.iter().copied().take(self.array_size));
        let tasks = Vec::from_iter(positions.iter().map(|&position| &self.tasks[position]));
        let refusal: Refusal = match self.queue.submit(&tasks) {
            Ok(job) => {
                self.accept(job, positions);
                return Ok(None);
            }
            Err(error) => error.downcast()?,
        };

        let retry_time = match refusal.cause() {
            Cause::Limit | Cause::Size if positions.len() > 1 => {
                self.array_size = positions.len() / 2;
                return Ok(None);
            }
            // The run's own jobs will make room, however long they take.
            Cause::Limit | Cause::Size if self.queue.is_busy()? => {
                self.refused_since = None;
                return Ok(Some(refusal));
            }
            Cause::Limit => LONGEST_OUTAGE,
            Cause::Outage => {
                self.in_doubt = Some(positions);
                LONGEST_OUTAGE
            }
            Cause::Size | Cause::Other => SHORT_RETRY_TIME,
        };
        let retries = self.refused_since.get_or_insert_with(Instant::now).elapsed() < retry_time;
        if retries { Ok(Some(refusal)) } else { Err(refusal.into()) }
    }

    /// Takes an unknown array in the queue for the one in doubt, so that no task runs twice.
    fn adopt(&mut self) -> Result<bool> {
        let Some(positions) = self.in_doubt.take() else { return Ok(false) };
        let is_new = |job: &Job| !self.arrays.iter().any(|(known, _)| job.may_be(known));
        let Some(job) = self.queue.arrays()?.into_iter().flatten().find(is_new) else {
            return Ok(false);
        };
        self.accept(job, positions);
        Ok(true)
    }

    fn accept(&mut self, job: Job, positions: Vec<usize>) {
        self.waiting.retain(|position| positions.binary_search(position).is_err());
        self.arrays.push((job, positions));
        self.array_size = self.queue.array_size.min(2 * self.array_size);
        self.refused_since = None;
    }
}
