//! What the checks found in one history.

use std::collections::BTreeMap;

use super::{Check, Topic};
use crate::history::{History, Probe, ValueId};

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub check: Check,
    /// The index of the step at which it shows.
    pub step: usize,
    /// False if only states differ, or if the subject broke down.
    pub in_value: bool,
    pub evidence: Evidence,
}

impl Finding {
    /// A key to sort by. A wrong value or a crash tells more than a state, and an early one has the
    /// shortest story.
    pub fn plainest_first(&self) -> impl Ord + use<> {
        let is_plain = self.in_value || self.check.topic == Topic::Breakdown;
        (!is_plain, self.step, self.check)
    }
}

/// The numbers are places among the history's reads.
#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    Breakdown,
    /// The specification rules the read out.
    Unexpected {
        read: usize,
        expected: String,
        promise: &'static str,
        /// Where in a document.
        path: Vec<String>,
        /// The elements or nodes at fault.
        culprits: Vec<String>,
    },
    /// The read is not the value that its step states.
    Stated {
        read: usize,
        value: ValueId,
    },
    /// The subject's second source showed this in place of the read.
    Mirror {
        read: usize,
        mirror: ValueId,
    },
    /// The read lists this invariant as broken.
    Broken {
        read: usize,
        invariant: String,
    },
    /// A fault that is tied to no read.
    Plain {
        expected: String,
        actual: String,
    },
    /// The read should equal the read `standard`, which is taken to be right.
    Differs {
        read: usize,
        standard: usize,
    },
    /// Two reads should be equal, and either may be the wrong one.
    Disagree {
        read: usize,
        other: usize,
    },
    /// The second implementation of a pair read something else.
    Rival {
        read: usize,
    },
}

impl Evidence {
    /// The read at which the fault shows.
    pub fn read(&self) -> Option<usize> {
        match *self {
            Self::Unexpected { read, .. }
            | Self::Stated { read, .. }
            | Self::Mirror { read, .. }
            | Self::Broken { read, .. }
            | Self::Differs { read, .. }
            | Self::Disagree { read, .. }
            | Self::Rival { read } => Some(read),
            Self::Breakdown | Self::Plain { .. } => None,
        }
    }

    /// The two reads that should be equal, if that is the fault.
    pub fn pair(&self) -> Option<[usize; 2]> {
        let (Self::Differs {
            read,
            standard: other,
        }
        | Self::Disagree { read, other }) = *self
        else {
            return None;
        };
        Some([read, other])
    }
}

#[derive(Clone, Debug)]
pub struct Findings {
    /// The check that is judging.
    check: Check,
    /// For each check, the first that shows in a value, or else the first.
    found: BTreeMap<Check, Finding>,
    /// Each check that made a comparison, and how many.
    pub comparisons: Vec<(Check, u64)>,
    /// Whether a check that is switched off found a wrong value.
    pub has_muted: bool,
    /// Whether a check could tell neither that it holds nor that it fails.
    pub is_inconclusive: bool,
}

impl Findings {
    pub(super) fn new() -> Self {
        Self {
            check: Check::Crash,
            found: BTreeMap::new(),
            comparisons: Vec::new(),
            has_muted: false,
            is_inconclusive: false,
        }
    }

    pub(super) fn turn_to(&mut self, check: Check) {
        self.check = check;
    }

    pub(super) fn mute(&mut self, checks: impl Iterator<Item = Check>) {
        for check in checks {
            self.has_muted |= self.found.remove(&check).is_some_and(|it| it.in_value);
            self.comparisons.retain(|&(other, _)| other != check);
        }
    }

    /// In the order of [`Check`].
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.found.values()
    }

    pub fn of(&self, check: Check) -> Option<&Finding> {
        self.found.get(&check)
    }

    pub(super) fn count_comparison(&mut self) {
        match self.comparisons.last_mut() {
            Some((check, count)) if *check == self.check => *count += 1,
            _ => self.comparisons.push((self.check, 1)),
        }
    }

    pub(super) fn report(
        &mut self,
        step: usize,
        in_value: bool,
        evidence: impl FnOnce() -> Evidence,
    ) {
        let check = self.check;
        if self
            .of(check)
            .is_none_or(|first| in_value && !first.in_value)
        {
            self.found.insert(
                check,
                Finding {
                    check,
                    step,
                    in_value,
                    evidence: evidence(),
                },
            );
        }
    }

    /// A read that a breakdown prevented is `None`, and is not judged; the breakdown is.
    pub(super) fn expect_same(
        &mut self,
        history: &History,
        read: Option<usize>,
        standard: Option<usize>,
    ) {
        if let Some((read, standard)) = read.zip(standard) {
            self.compare(
                history,
                read,
                standard,
                Evidence::Differs { read, standard },
            );
        }
    }

    pub(super) fn expect_agreement(&mut self, history: &History, read: usize, other: usize) {
        self.compare(history, read, other, Evidence::Disagree { read, other });
    }

    /// At each `laws` step, each first probe must read as its second does.
    pub(super) fn expect_equal_probes(
        &mut self,
        history: &History,
        pairs: &[(&'static Probe, &'static Probe)],
    ) {
        for step in history.probed_steps() {
            for &(probe, standard) in pairs {
                self.expect_same(
                    history,
                    history.probe_at(step, probe),
                    history.probe_at(step, standard),
                );
            }
        }
    }

    fn compare(&mut self, history: &History, read: usize, other: usize, evidence: Evidence) {
        self.count_comparison();
        let (read, other) = (&history.reads[read], &history.reads[other]);
        let in_value = !history.values.are_equal(read.value, other.value);
        if in_value || (read.state.is_some() && other.state.is_some() && read.state != other.state)
        {
            self.report(read.step, in_value, || evidence);
        }
    }
}
