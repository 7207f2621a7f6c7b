//! One run: submits the open tasks, waits for their outputs, and submits the lost ones again.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::folder::{Folder, LATENCY};
use crate::queue::{Job, Queue};
use crate::submit::Submission;
use crate::{Event, Task};

/// A task that is lost so often is not just unlucky.
const ATTEMPTS: usize = 3;
/// The looks at the queue thin out, to spare the controller during a long run.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How often a pause asks whether the user has had enough.
const TICK: Duration = Duration::from_millis(20);
/// Under a tight limit there is an array for each task.
const MAX_LISTED_JOBS: usize = 10;

pub struct Run<'a, Listener> {
    pub folder: &'a Folder,
    pub queue: &'a Queue,
    pub tasks: &'a [Task],
    /// The positions of the tasks that have not finished, in ascending order.
    pub open: Vec<usize>,
    pub is_stopped: &'a dyn Fn() -> bool,
    pub listen: Listener,
}

impl<Listener: FnMut(Event) -> Result<()>> Run<'_, Listener> {
    pub fn finish(&mut self) -> Result<()> {
        let Self { folder, queue, .. } = *self;
        if queue.is_busy()? {
            (self.listen)(Event::Note("waiting for the jobs of an earlier run".into()))?;
        }
        self.wait()?;
        for attempt in 0..ATTEMPTS {
            if self.open.is_empty() || (self.is_stopped)() {
                return Ok(());
            }
            let (count, total) = (self.open.len(), self.tasks.len());
            let arrays = self.submit()?;
            if arrays.is_empty() {
                continue;
            }
            let jobs = list(&arrays);
            (self.listen)(Event::Note(match attempt {
                0 => format!("submitted {count} of {total} tasks as job {jobs}"),
                _ => format!("{count} of {total} tasks were lost, and run again as job {jobs}"),
            }))?;
            self.wait()?;
            self.await_late_outputs(&arrays)?;
        }
        for &position in self.open.iter().filter(|_| !(self.is_stopped)()) {
            let diagnostic = folder.diagnostic(&self.tasks[position]);
            let reason = format!("its task was lost {ATTEMPTS} times: {diagnostic}");
            (self.listen)(Event::Lost(position, reason))?;
        }
        Ok(())
    }

    /// Submits the open tasks, and gives each array with the tasks of its elements.
    fn submit(&mut self) -> Result<Vec<(Job, Vec<usize>)>> {
        let Self { folder, queue, .. } = *self;
        self.open.iter().try_for_each(|&position| folder.prepare(&self.tasks[position]))?;
        let mut submission = Submission::new(queue, self.tasks, &self.open);
        let (mut pause, mut has_told) = (FIRST_PAUSE, false);
        while !submission.waiting.is_empty() && !(self.is_stopped)() {
            let Some(refusal) = submission.advance()? else {
                pause = FIRST_PAUSE;
                continue;
            };
            if !std::mem::replace(&mut has_told, true) && !(self.is_stopped)() {
                (self.listen)(Event::Note(format!("trying again, since {refusal}")))?;
            }
            self.sleep(&mut pause);
            self.collect()?;
            submission.waiting.retain(|position| self.open.binary_search(position).is_ok());
        }
        Ok(submission.arrays)
    }

    /// Collects outputs until all are there, or no job is left that could give one.
    fn wait(&mut self) -> Result<()> {
        let queue = self.queue;
        self.collect_while(|_| queue.is_busy())
    }

    /// Gives the file system time to show the outputs of jobs that are not known to have failed.
    fn await_late_outputs(&mut self, arrays: &[(Job, Vec<usize>)]) -> Result<()> {
        if self.open.is_empty() || (self.is_stopped)() {
            return Ok(());
        }
        let (failed, start) = (self.queue.failed_elements(), Instant::now());
        let mut expected = Vec::new();
        for (array, positions) in arrays {
            let has_run = |&(index, _): &(usize, _)| !failed.contains(&array.element(index));
            expected.extend(positions.iter().enumerate().filter(has_run).map(|(_, &it)| it));
        }
        self.collect_while(|open| {
            let is_missing = expected.iter().any(|position| open.binary_search(position).is_ok());
            Ok(is_missing && start.elapsed() < LATENCY)
        })
    }

    /// Collects outputs until all are there, or `expects_more` denies that of the open tasks.
    fn collect_while(&mut self, expects_more: impl Fn(&[usize]) -> Result<bool>) -> Result<()> {
        let mut pause = FIRST_PAUSE;
        while !(self.is_stopped)() {
            // Asked first, so that the output of a job that ends in between is not missed.
            let goes_on = expects_more(&self.open)?;
            self.collect()?;
            if !goes_on || self.open.is_empty() {
                return Ok(());
            }
            self.sleep(&mut pause);
        }
        self.collect()
    }

    /// Sleeps for `pause` unless the run is stopped, and makes it longer for the next time.
    fn sleep(&self, pause: &mut Duration) {
        let end = Instant::now() + *pause;
        while Instant::now() < end && !(self.is_stopped)() {
            thread::sleep(TICK);
        }
        *pause = LONGEST_PAUSE.min(*pause + *pause / 8);
    }

    fn collect(&mut self) -> Result<()> {
        self.folder.refresh();
        for position in std::mem::take(&mut self.open) {
            match self.folder.output(&self.tasks[position])? {
                Some(output) => (self.listen)(Event::Finished(position, output))?,
                None => self.open.push(position),
            }
        }
        Ok(())
    }
}

fn list(arrays: &[(Job, Vec<usize>)]) -> String {
    let jobs = Vec::from_iter(arrays.iter().take(MAX_LISTED_JOBS).map(|(job, _)| job.to_string()));
    match arrays.len() - jobs.len() {
        0 => jobs.join(", "),
        more => format!("{} and {more} more", jobs.join(", ")),
    }
}
