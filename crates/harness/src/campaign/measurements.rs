//! What a run of the gate counted. The matrix is a function of this alone, and the measurements
//! of shards add up to those of the whole run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::known::KnownTally;
use super::shard::Shard;
use crate::check::{Check, Situation, Topic};
use crate::known::Known;
use crate::schedule::{Seeds, TraceFile, Workload};
use crate::spec::Settling;
use crate::story::Story;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurements {
    pub setup: Setup,
    pub shard: Option<Shard>,
    pub stop: Option<Stop>,
    pub tally: Tally,
    /// For each subject and check, the one from the lowest seed.
    pub counterexamples: Vec<Counterexample>,
    #[serde(default, skip_serializing_if = "SavedTally::is_empty")]
    pub saved: SavedTally,
}

/// What came of the saved traces that ran before the seeds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SavedTally {
    /// For the header: what was tested, and what was not.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// The entries of known failures that they met, by index.
    pub known: BTreeSet<usize>,
}

impl SavedTally {
    /// A trace that meets an entry is counted in a note.
    fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.warnings.is_empty()
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (ours, mut theirs) in [
            (&mut self.notes, other.notes),
            (&mut self.warnings, other.warnings),
        ] {
            theirs.retain(|line| !ours.contains(line));
            ours.extend(theirs);
        }
        self.known.extend(other.known);
    }
}

/// What was asked for. It is equal in all shards of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub release: String,
    pub scope: Scope,
    pub seeds: Seeds,
    pub workload: Workload,
    /// The laws that its release checked, so that a stored report is not asked for newer ones.
    #[serde(default = "first_laws")]
    pub laws: Vec<Check>,
    pub subjects: Vec<SubjectSetup>,
    pub variants: Vec<VariantSetup>,
    /// Variants whose type was not chosen.
    pub left_out: usize,
    /// Whether the variants were chosen by name, and so have their stories told.
    pub tells_stories: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Known>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub switched_off: Vec<Check>,
}

/// The laws of a report that does not list its own.
fn first_laws() -> Vec<Check> {
    vec![
        Check::Commutativity,
        Check::Associativity,
        Check::Idempotence,
        Check::Inflation,
        Check::Purity,
        Check::RoundTrip,
    ]
}

/// Which blocks are printed and judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Run,
    Mutants,
    Diff,
}

impl Scope {
    pub fn judges(self, check: Check) -> bool {
        self != Self::Diff || Claim::Reference.is_refuted_by(check)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubjectSetup {
    /// The name of its rows.
    pub label: String,
    /// Differs from the label if a mutant is injected.
    pub name: String,
    pub origin: crate::schedule::Origin,
    pub selector: Option<String>,
    /// The updates of an app that it must accept at some seed.
    #[serde(default)]
    pub operations: Vec<String>,
    /// Only in reports up to release 0.1.1, where a reference subject met a sample of the schedules.
    #[serde(default)]
    pub is_sampled: bool,
    /// The features that it could declare to be tested further.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undeclared: Vec<String>,
    /// What only one of two adapters declares, or only some fields of a `document!`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub one_sided: Vec<String>,
    /// If it makes its own messages, the rounds in which it promises to settle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u32>,
    /// In their place, if it has timers: the simulated milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle: Option<u32>,
    /// The rules of its specification, the skipped ones too.
    #[serde(default)]
    pub rules: Vec<Check>,
    /// The checks that did not run, each with the reason.
    pub skipped_checks: BTreeMap<Check, String>,
    /// The situations that its data type has, and why each is skipped, if it is.
    pub situations: BTreeMap<Situation, Option<String>>,
}

impl SubjectSetup {
    /// `None` unless it makes its own messages.
    pub fn settling(&self) -> Option<Settling> {
        (self.rounds.map(Settling::Rounds)).or(self.settle.map(Settling::Time))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariantSetup {
    pub name: String,
    /// The label of its subject.
    pub of: String,
    pub sound: bool,
    /// The checks that it is there to make fail.
    pub shows: Vec<Check>,
    pub skipped: Option<String>,
}

/// Why some seeds were not run. If there are several reasons, the greatest is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// A subject hangs or floods.
    Hang,
    Interrupted,
    /// The campaign was to end at its first failure. Nothing is counted then.
    FirstFailure,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub seeds: u64,
    /// In a run that was interrupted: the schedules that had passed ahead of their seeds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub early_schedules: Option<u64>,
    /// By label.
    pub subjects: BTreeMap<String, SubjectTally>,
    pub variants: BTreeMap<String, VariantTally>,
    #[serde(default, skip_serializing_if = "KnownTally::is_empty")]
    pub known: KnownTally,
}

/// The claim of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Claim {
    TidyConvergence,
    EnsembleConvergence,
    HostileConvergence,
    Reference,
    Laws,
}

impl Claim {
    /// Whether a finding of `check` counts against the claim.
    pub(crate) fn is_refuted_by(self, check: Check) -> bool {
        let topic = match self {
            Self::TidyConvergence | Self::EnsembleConvergence | Self::HostileConvergence => {
                Topic::Convergence
            }
            Self::Reference => Topic::Reference,
            Self::Laws => Topic::Law,
        };
        check.topic == topic || check.topic == Topic::Breakdown
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SubjectTally {
    pub failed_seeds: Counter<Claim>,
    /// Seeds with a known failure, and no new one.
    #[serde(default)]
    pub known_seeds: Counter<Claim>,
    /// How many comparisons each check made.
    pub comparisons: Counter<Check>,
    pub seeds_that_met: Counter<Situation>,
    pub times_met: Counter<Situation>,
    /// Under two adapters, the situations that each must meet, with 0 or 1 for the one that has.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub met_by_adapter: BTreeSet<(Situation, usize)>,
    /// Seeds in which no step changed a read.
    #[serde(default)]
    pub constant_seeds: u64,
    /// Schedules in which a cluster settled only after more rounds than it promises.
    #[serde(default)]
    pub slow_schedules: u64,
    /// Schedules for which the search for a server's order had no answer.
    #[serde(default)]
    pub inconclusive_schedules: u64,
    /// The lowest seed that has such a schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inconclusive_seed: Option<u64>,
    /// The listed updates that have done something.
    #[serde(default)]
    pub accepted: BTreeSet<String>,
    /// The leaves of an app's document that no effect has reached; `None` before the first schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed_leaves: Option<BTreeSet<String>>,
}

impl SubjectTally {
    pub(super) fn note_missed(&mut self, leaves: &BTreeSet<String>) {
        let missed = self.missed_leaves.get_or_insert_with(|| leaves.clone());
        missed.retain(|leaf| leaves.contains(leaf));
    }

    pub(super) fn note_inconclusive(&mut self, seed: Option<u64>) {
        self.inconclusive_seed = self.inconclusive_seed.into_iter().chain(seed).min();
    }
}

/// Each count is a number of seeds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VariantTally {
    pub caught: u64,
    pub caught_in_value: u64,
    /// Where a sabotage made the subject break down again and again, or a mutant raised its storm.
    #[serde(default)]
    pub provoked: u64,
    pub caught_by: Counter<Check>,
    /// Where it was caught, but the real subject failed too.
    pub real_failed: u64,
    /// Where a check that is switched off would have caught it in the value read.
    #[serde(default)]
    pub muted: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counter<K: Ord>(BTreeMap<K, u64>);

impl<K: Ord> Default for Counter<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + Copy> Counter<K> {
    pub fn get(&self, key: K) -> u64 {
        self.0.get(&key).copied().unwrap_or(0)
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.0.keys().copied()
    }

    pub fn add(&mut self, key: K, count: u64) {
        add(self.0.entry(key).or_default(), count);
    }

    fn absorb(&mut self, other: Self) {
        other
            .0
            .into_iter()
            .for_each(|(key, count)| self.add(key, count));
    }
}

/// Counts may come from a file, so they must not overflow.
fn add(total: &mut u64, count: u64) {
    *total = total.saturating_add(count);
}

impl Tally {
    pub fn absorb(&mut self, other: Self) {
        add(&mut self.seeds, other.seeds);
        if let Some(count) = other.early_schedules {
            add(self.early_schedules.get_or_insert(0), count);
        }
        self.known.absorb(other.known);
        for (label, theirs) in other.subjects {
            let ours = self.subjects.entry(label).or_default();
            ours.failed_seeds.absorb(theirs.failed_seeds);
            ours.known_seeds.absorb(theirs.known_seeds);
            ours.comparisons.absorb(theirs.comparisons);
            ours.seeds_that_met.absorb(theirs.seeds_that_met);
            ours.times_met.absorb(theirs.times_met);
            ours.note_inconclusive(theirs.inconclusive_seed);
            ours.met_by_adapter.extend(theirs.met_by_adapter);
            ours.accepted.extend(theirs.accepted);
            (theirs.missed_leaves.iter()).for_each(|it| ours.note_missed(it));
            add(&mut ours.constant_seeds, theirs.constant_seeds);
            add(&mut ours.slow_schedules, theirs.slow_schedules);
            add(
                &mut ours.inconclusive_schedules,
                theirs.inconclusive_schedules,
            );
        }
        for (name, theirs) in other.variants {
            let ours = self.variants.entry(name).or_default();
            add(&mut ours.caught, theirs.caught);
            add(&mut ours.caught_in_value, theirs.caught_in_value);
            add(&mut ours.provoked, theirs.provoked);
            add(&mut ours.real_failed, theirs.real_failed);
            add(&mut ours.muted, theirs.muted);
            ours.caught_by.absorb(theirs.caught_by);
        }
    }
}

/// A shrunk failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    pub culprit: Culprit,
    pub check: Check,
    pub seed: u64,
    pub story: Story,
    pub trace: TraceFile,
}

/// Who failed. A run keeps one counterexample for each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Culprit {
    /// An index into the setup's subjects.
    Subject(usize, Check),
    /// An index into the setup's variants.
    Variant(usize),
}
