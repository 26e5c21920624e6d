//! The judge. Each check is one file, and a plain function of a [`History`].

mod choose;
mod findings;
mod need;
mod reach;
mod table;

mod agreement;
mod associativity;
mod authority;
mod breakdown;
mod commutativity;
mod convergence;
mod difference;
mod expectation;
mod growth;
mod idempotence;
mod inflation;
mod invariants;
mod liveness;
mod mirror;
mod oracle;
mod purity;
mod round_trip;
mod rules;

use std::collections::BTreeSet;
use std::sync::LazyLock;

pub use choose::{by_name, to_skip};
pub use findings::{Evidence, Finding, Findings};
pub use growth::{Trend, trend};
pub use need::Need;
pub use oracle::is_allowed;
pub use reach::{Situation, met_by_release, reach};

use crate::history::{History, Probe};
use crate::spec::Profile;

// Where several checks fail at once, the earliest here is told, so the clearest come first.
table::checks! {
    Crash => breakdown::CRASH,
    Hang => breakdown::HANG,
    Growth => growth::CHECK,
    Storm => breakdown::STORM,
    Flood => breakdown::FLOOD;
    // The rules of the specifications rank here.
    NoCause => authority::NO_CAUSE,
    Serial => authority::SERIAL,
    View => authority::VIEW,
    Monotonic => authority::MONOTONIC,
    Decided => authority::DECIDED,
    Oracle => oracle::CHECK,
    Expectation => expectation::CHECK,
    Mirror => mirror::CHECK,
    Invariant => invariants::ALWAYS,
    Settled => invariants::SETTLED,
    Repairs => invariants::REPAIRS,
    Difference => difference::CHECK,
    Agreement => agreement::CHECK,
    Convergence => convergence::CHECK,
    Liveness => liveness::CHECK,
    Commutativity => commutativity::CHECK,
    Associativity => associativity::CHECK,
    Idempotence => idempotence::CHECK,
    Inflation => inflation::CHECK,
    Purity => purity::CHECK,
    RoundTrip => round_trip::CHECK,
}

#[derive(Clone)]
pub struct Definition {
    pub name: &'static str,
    /// For the end of a story.
    pub promise: &'static str,
    pub topic: Topic,
    /// Without these it is skipped.
    pub needs: &'static [Need],
    /// What it wants read at each `laws` step.
    pub probes: &'static [&'static Probe],
    pub judge: fn(&History, &Profile, &mut Findings),
}

/// Which claim of the matrix a check serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// A subject that breaks down has shown no claim.
    Breakdown,
    Convergence,
    Reference,
    Law,
}

/// The probes of all checks. They are sorted, so that a probe can reuse the merges of the last.
pub static PROBES: LazyLock<BTreeSet<&Probe>> = LazyLock::new(|| {
    Check::all()
        .flat_map(|check| check.definition().probes)
        .copied()
        .collect()
});

/// The reason for a skip, as it ends the sentence "the … check …".
pub const SWITCHED_OFF: &str = "was switched off by name";

impl Profile {
    /// Switches off these checks, and no others.
    #[doc(hidden)]
    pub fn skip(&mut self, checks: &[Check]) {
        self.switched_off = checks.iter().map(|check| check.name).collect();
    }

    #[doc(hidden)]
    pub fn skips(&self, check: Check) -> bool {
        self.switched_off.contains(&check.name)
    }

    pub(crate) fn skipped_checks(&self) -> impl Iterator<Item = Check> {
        let names = self.switched_off.iter();
        names.filter_map(|name| Check::all().find(|check| check.name == *name))
    }
}

pub fn judge(history: &History, profile: &Profile) -> Findings {
    let mut findings = Findings::new();
    rules::judge(history, profile, &mut findings);
    for &check in Check::GENERAL {
        findings.turn_to(check);
        (check.judge)(history, profile, &mut findings);
    }
    findings.mute(profile.skipped_checks());
    findings
}
