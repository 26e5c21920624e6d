//! The options of a check.

use std::fmt;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Model;

/// The memory budget of a search unless [`Checker::max_memory`] sets one: 2 GiB.
pub const DEFAULT_MAX_MEMORY: u64 = 2 << 30;

/// How far a running check has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// States so far, counted as in [`Outcome::states`](super::Outcome::states).
    pub states: u64,
    /// The steps to the furthest of them.
    pub depth: u32,
}

/// Checks a [`Model`]: set options, then [`search`](Self::search) or
/// [`simulate`](Self::simulate).
#[must_use]
pub struct Checker<'a, M> {
    pub(super) model: &'a M,
    pub(super) max_depth: Option<u32>,
    pub(super) max_states: u64,
    pub(super) max_memory: u64,
    pub(super) stop_at_first_violation: bool,
    jobs: usize,
    on_progress: Option<Box<dyn Fn(Progress) + Sync + 'a>>,
    cancel: Option<Box<dyn Fn() -> bool + Sync + 'a>>,
}

impl<'a, M: Model> Checker<'a, M> {
    /// A checker that uses all cores and at most [`DEFAULT_MAX_MEMORY`].
    pub fn new(model: &'a M) -> Self {
        Self {
            model,
            max_depth: None,
            max_states: u64::MAX,
            max_memory: DEFAULT_MAX_MEMORY,
            stop_at_first_violation: false,
            jobs: 0,
            on_progress: None,
            cancel: None,
        }
    }

    /// The number of threads; 0 means one for each core. It changes no result.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.jobs = jobs;
        self
    }

    /// Searches only the states within `depth` steps of the initial one.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.max_depth = Some(depth);
        self
    }

    /// Gives up a search that finds more than this many distinct states.
    /// No search holds more than about three billion.
    pub fn max_states(mut self, states: u64) -> Self {
        self.max_states = states;
        self
    }

    /// Gives up a search before its states, their [`Model::heap_bytes`] and
    /// their index outgrow `bytes`. The sum is computed, not measured, so
    /// every run stops at the same state. It leaves out whatever the model itself
    /// holds, and the successors in hand, which take about an eighth as much again.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.max_memory = bytes;
        self
    }

    /// Ends a search with the level at which a violation first shows.
    pub fn stop_at_first_violation(mut self) -> Self {
        self.stop_at_first_violation = true;
        self
    }

    /// Calls `report` after each batch of work, possibly on another thread.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Sync + 'a) -> Self {
        self.on_progress = Some(Box::new(report));
        self
    }

    /// Ends the check soon after `wanted` turns true. It is asked often.
    pub fn cancel_when(mut self, wanted: impl Fn() -> bool + Sync + 'a) -> Self {
        self.cancel = Some(Box::new(wanted));
        self
    }

    pub(super) fn pool(&self) -> ThreadPool {
        let builder = ThreadPoolBuilder::new().num_threads(self.jobs);
        builder.build().expect("cannot start the checker's threads")
    }

    pub(super) fn cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|wanted| wanted())
    }

    pub(super) fn report(&self, states: u64, depth: u32) {
        if let Some(report) = &self.on_progress {
            report(Progress { states, depth });
        }
    }
}

impl<M> fmt::Debug for Checker<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker")
            .field("jobs", &self.jobs)
            .field("max_depth", &self.max_depth)
            .field("max_states", &self.max_states)
            .field("max_memory", &self.max_memory)
            .finish_non_exhaustive()
    }
}
