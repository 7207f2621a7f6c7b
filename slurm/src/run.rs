//! One run: submits the open tasks, waits for their outputs, and submits the lost ones again.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::{Cluster, Event, Task};

/// A task that is lost so often is not just unlucky.
const ATTEMPTS: usize = 3;
/// The looks at the queue thin out, to spare the controller during a long run.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How often a pause asks whether the user has had enough.
const TICK: Duration = Duration::from_millis(20);

pub struct Run<'a, Listener> {
    cluster: &'a Cluster,
    tasks: &'a [Task],
    /// The positions of the tasks that have not finished.
    open: Vec<usize>,
    is_stopped: &'a dyn Fn() -> bool,
    listen: Listener,
}

impl<'a, Listener: FnMut(Event) -> Result<()>> Run<'a, Listener> {
    pub fn new(
        cluster: &'a Cluster,
        tasks: &'a [Task],
        is_stopped: &'a dyn Fn() -> bool,
        listen: Listener,
    ) -> Self {
        Self { cluster, tasks, open: (0..tasks.len()).collect(), is_stopped, listen }
    }

    pub fn finish(&mut self) -> Result<()> {
        let Cluster { folder, queue } = self.cluster;
        if queue.is_busy()? {
            (self.listen)(Event::Note("waiting for the jobs of an earlier run".into()))?;
        }
        self.wait()?;
        for attempt in 0..ATTEMPTS {
            if self.open.is_empty() || (self.is_stopped)() {
                return Ok(());
            }
            let open: Vec<&Task> =
                self.open.iter().map(|&position| &self.tasks[position]).collect();
            open.iter().try_for_each(|task| folder.prepare(task))?;
            let jobs = queue.submit(&open)?.join(", ");
            let (count, total) = (open.len(), self.tasks.len());
            (self.listen)(Event::Note(match attempt {
                0 => format!("submitted {count} of {total} tasks as job {jobs}"),
                _ => format!("{count} of {total} tasks were lost, and run again as job {jobs}"),
            }))?;
            self.wait()?;
        }
        for &position in self.open.iter().filter(|_| !(self.is_stopped)()) {
            let complaint = folder.complaint(&self.tasks[position]);
            let reason = format!("its task was lost {ATTEMPTS} times: {complaint}");
            (self.listen)(Event::Lost(position, reason))?;
        }
        Ok(())
    }

    /// Collects outputs until all are there, or no job is left that could give one.
    fn wait(&mut self) -> Result<()> {
        let mut pause = FIRST_PAUSE;
        loop {
            // Asked first, so that the output of a job that ends in between is not missed.
            let is_busy = self.cluster.queue.is_busy()?;
            self.collect()?;
            if !is_busy || self.open.is_empty() {
                return Ok(());
            }
            let end = Instant::now() + pause;
            while Instant::now() < end {
                if (self.is_stopped)() {
                    return self.collect();
                }
                thread::sleep(TICK);
            }
            pause = LONGEST_PAUSE.min(pause + pause / 8);
        }
    }

    fn collect(&mut self) -> Result<()> {
        for position in std::mem::take(&mut self.open) {
            match self.cluster.folder.output(&self.tasks[position])? {
                Some(output) => (self.listen)(Event::Finished(position, output))?,
                None => self.open.push(position),
            }
        }
        Ok(())
    }
}
