//! The checks that the judge makes, and what a run must have for one to apply.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::schedule::{Fault, Workload};
use crate::spec::{Feature, Kind, Profile};

/// Ordered by how plainly a violation tells what is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Crash,
    Hang,
    Oracle,
    Difference,
    Agreement,
    Convergence,
    Commutativity,
    Associativity,
    Idempotence,
    Inflation,
    Purity,
    RoundTrip,
}

impl Check {
    pub const LAWS: [Self; 6] = [
        Self::Commutativity,
        Self::Associativity,
        Self::Idempotence,
        Self::Inflation,
        Self::Purity,
        Self::RoundTrip,
    ];

    /// The letter of the block that makes this claim. A breakdown fails every block.
    pub fn block(self) -> Option<char> {
        match self {
            Self::Crash | Self::Hang => None,
            Self::Convergence => Some('A'),
            Self::Oracle | Self::Difference | Self::Agreement => Some('C'),
            _ => Some('D'),
        }
    }

    /// The oracle's promise depends on the data type, so a plan has a more exact one.
    pub fn promise(self) -> &'static str {
        match self {
            Self::Crash => "every request of a valid schedule succeeds",
            Self::Hang => "every request is answered in time",
            Self::Oracle => "a replica reads what its specification says",
            Self::Difference => "both implementations read the same after the same steps",
            Self::Agreement => "replicas that have seen the same updates read the same",
            Self::Convergence => {
                "after gossip, every replica equals the join of all pre-gossip states"
            }
            Self::Commutativity => "merge is commutative",
            Self::Associativity => "merge is associative",
            Self::Idempotence => "merge is idempotent",
            Self::Inflation => {
                "an update only moves a state up, so the state before it adds nothing"
            }
            Self::Purity => "merging leaves its argument alone",
            Self::RoundTrip => {
                "a round trip through the saved state changes nothing, now or in later merges"
            }
        }
    }

    pub fn needs(self) -> &'static [Need] {
        match self {
            Self::Oracle => &[Need::Oracle],
            Self::Convergence => &[Need::PEERS],
            Self::Purity => &[Need::Feature(Feature::LiveMerge)],
            _ => &[],
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&crate::spec::wire_name(self))
    }
}

/// Something without which a check, a mutant or a situation is skipped.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    Replicas(usize),
    Elements(usize),
    /// Any one of these.
    Faults(&'static [Fault]),
    Feature(Feature),
    Action(&'static str),
    /// Any one of these.
    Kinds(&'static [Kind]),
    Deltas,
    Oracle,
}

impl Need {
    pub const PEERS: Self = Self::Replicas(2);
    /// A message can overtake another, or be the only one of two to arrive.
    pub const DISORDER: Self = Self::Faults(&[Fault::Reorder, Fault::Loss, Fault::Join]);

    /// The first of `needs` that is not met, and what would meet it.
    pub fn unmet(needs: &[Self], profile: &Profile, workload: &Workload) -> Option<String> {
        let need = needs.iter().find(|need| !need.is_met(profile, workload))?;
        Some(match need {
            Self::Replicas(least) => format!("needs --replicas {least} or more"),
            Self::Elements(least) => format!("needs --elements {least} or more"),
            Self::Faults(faults) => format!("needs --faults with {}", either(faults)),
            Self::Feature(feature) => format!("needs the `{feature}` feature"),
            Self::Action(action) => format!("needs the `{action}` action"),
            Self::Kinds(kinds) => format!("applies only to {}", either(kinds)),
            Self::Deltas => "needs the `delta` or `causal-delta` feature".into(),
            Self::Oracle => "needs an oracle, and the `custom` spec has none".into(),
        })
    }

    pub fn is_met(&self, profile: &Profile, workload: &Workload) -> bool {
        match *self {
            Self::Replicas(least) => workload.replicas >= least,
            Self::Elements(least) => workload.elements >= least,
            Self::Faults(faults) => faults.iter().any(|fault| workload.faults.contains(fault)),
            // A subject that declares both kinds of delta gets only causal ones.
            Self::Feature(Feature::Delta) => profile.tolerates_gaps(),
            Self::Feature(feature) => profile.has(feature),
            Self::Action(action) => profile.has_action(action),
            Self::Kinds(kinds) => kinds.contains(&profile.kind),
            Self::Deltas => profile.has_deltas(),
            Self::Oracle => profile.oracle().is_some(),
        }
    }
}

fn either(items: &[impl ToString]) -> String {
    items
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" or ")
}
