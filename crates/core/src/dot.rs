//! Dots, which name updates, and compact sets of them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

use super::{Error, ReplicaId, Result};

/// Names one update: the `counter`th, from 1, that `replica` made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dot {
    pub replica: ReplicaId,
    pub counter: u64,
}

impl Dot {
    pub fn new(replica: ReplicaId, counter: u64) -> Self {
        Self { replica, counter }
    }

    /// The dot that `replica` takes next, if `latest` is its greatest counter so far.
    pub fn after(replica: ReplicaId, latest: u64) -> Result<Self> {
        match latest.checked_add(1) {
            Some(counter) => Ok(Self { replica, counter }),
            None => Err(Error::CountersExhausted { replica }),
        }
    }

    /// A dot from outside the program.
    pub(super) fn load(replica: ReplicaId, counter: u64) -> Result<Self> {
        match counter {
            0 => Err(Error::ZeroCounter { replica }),
            _ => Ok(Self { replica, counter }),
        }
    }

    pub(super) fn listed_twice(self) -> Error {
        let Self { replica, counter } = self;
        Error::DuplicateDot { replica, counter }
    }
}

/// The dots of one replica from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub replica: ReplicaId,
    pub first: u64,
    pub last: u64,
}

impl Run {
    pub fn dots(self) -> RangeInclusive<Dot> {
        Dot::new(self.replica, self.first)..=self.end()
    }

    pub fn end(self) -> Dot {
        Dot::new(self.replica, self.last)
    }

    fn from_entry((start, &last): (&Dot, &u64)) -> Self {
        Self {
            replica: start.replica,
            first: start.counter,
            last,
        }
    }
}

/// A run in JSON: replica, first, last.
pub(super) type SavedRun = (ReplicaId, u64, u64);

/// A set of dots, stored as runs.
///
/// Without gaps there is one run for each replica, from 1: a version vector.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DotSet {
    /// First dot to last counter. Runs neither overlap nor touch, so a set has one form.
    runs: BTreeMap<Dot, u64>,
}

impl DotSet {
    /// The runs, in order.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = Run> {
        self.runs.iter().map(Run::from_entry)
    }

    pub fn contains(&self, dot: Dot) -> bool {
        self.run_with(dot).is_some()
    }

    /// The run that holds `dot`.
    pub fn run_with(&self, dot: Dot) -> Option<Run> {
        self.run_before(dot).filter(|run| dot.counter <= run.last)
    }

    /// The greatest counter of `replica`, or 0.
    pub fn latest(&self, replica: ReplicaId) -> u64 {
        self.run_before(Dot::new(replica, u64::MAX))
            .map_or(0, |run| run.last)
    }

    /// The last run of `dot`'s replica that starts no later than `dot`.
    fn run_before(&self, dot: Dot) -> Option<Run> {
        let run = Run::from_entry(self.runs.range(..=dot).next_back()?);
        (run.replica == dot.replica).then_some(run)
    }

    pub fn insert(&mut self, dot: Dot) {
        self.insert_run(Run {
            replica: dot.replica,
            first: dot.counter,
            last: dot.counter,
        });
    }

    pub fn insert_run(&mut self, mut run: Run) {
        // From right to left, swallow the runs that the new one overlaps or touches.
        let reach = Dot::new(run.replica, run.last.saturating_add(1));
        while let Some((&start, last)) = self.runs.range_mut(..=reach).next_back() {
            if start.replica != run.replica || last.saturating_add(1) < run.first {
                break;
            }
            run.last = run.last.max(*last);
            if start.counter <= run.first {
                *last = run.last;
                return;
            }
            self.runs.remove(&start);
        }
        self.runs.insert(Dot::new(run.replica, run.first), run.last);
    }

    /// Set union.
    pub fn merge_from(&mut self, other: &Self) {
        if self != other {
            other.runs().for_each(|run| self.insert_run(run));
        }
    }

    /// The set as numbers for a state key. The count in front marks where they end.
    pub(super) fn key_numbers(&self) -> Vec<u64> {
        let mut numbers = vec![self.runs.len() as u64];
        numbers.extend(self.runs().flat_map(|r| [r.replica, r.first, r.last]));
        numbers
    }

    /// Checks runs from outside the program. They may come in any order.
    pub(super) fn load(mut saved: Vec<SavedRun>) -> Result<Self> {
        saved.sort_unstable();
        let mut set = Self::default();
        let mut previous_end = None;
        for (replica, first, last) in saved {
            let start = Dot::load(replica, first)?;
            if last < first {
                return Err(Error::ReversedRun { replica });
            }
            if Some(start) <= previous_end {
                return Err(start.listed_twice());
            }
            previous_end = Some(Dot::new(replica, last));
            set.insert_run(Run {
                replica,
                first,
                last,
            });
        }
        Ok(set)
    }
}

impl Serialize for DotSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.runs().map(|run| (run.replica, run.first, run.last)))
    }
}
