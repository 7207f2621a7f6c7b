//! Keeps attempts that have run out of time, so that the next round goes on with them.

use std::collections::BTreeMap;

use runtime::{Task, Work, tunable};

tunable! {
    /// How many paused attempts are kept, with their memory and threads. Any others start afresh.
    MAX_PAUSED: "portfolio.max-paused" = 4, 0..=1000;
}

/// Paused attempts, such as [`Check`](crate::Check)s, by what they are about.
pub struct Paused<K, A>(BTreeMap<K, A>);

impl<K, A> Default for Paused<K, A> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord, A> Paused<K, A> {
    /// Resumes the attempt at `key`, or a new one. `resume` gives `None` if it has paused again.
    pub fn attempt<T>(
        &mut self,
        key: K,
        parent: &Task,
        start: impl FnOnce() -> Work<A>,
        resume: impl FnOnce(&mut A) -> Work<Option<T>>,
    ) -> Work<Option<T>> {
        let mut attempt = self.0.remove(&key).map_or_else(start, Ok)?;
        let result = resume(&mut attempt)?;
        if parent.is_short_of_memory() {
            self.0.clear();
        } else if result.is_none() && self.0.len() < MAX_PAUSED.count() {
            self.0.insert(key, attempt);
        }
        Ok(result)
    }

    /// Drops the attempts that are no longer wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&K) -> bool) {
        self.0.retain(|key, _| is_wanted(key));
    }
}
