//! What a run must have for a check, a mutant or a situation to apply.

use crate::schedule::{Fault, Workload};
use crate::spec::{Feature, Kind, Profile};

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Replicas(usize),
    Elements(usize),
    /// Any one of these.
    Faults(&'static [Fault]),
    Feature(Feature),
    Action(&'static str),
    /// Under other specifications the thing is not skipped: it does not exist.
    Kind(fn(Kind) -> bool),
    Deltas,
    Oracle,
}

impl Need {
    pub const PEERS: Self = Self::Replicas(2);
    /// A message can overtake another, or be the only one of two to arrive.
    pub const DISORDER: Self = Self::Faults(&[Fault::Reorder, Fault::Loss, Fault::Join]);

    pub fn exists(needs: &[Self], kind: Kind) -> bool {
        !needs
            .iter()
            .any(|need| matches!(need, Self::Kind(has) if !has(kind)))
    }

    /// What would meet the first of `needs` that is not met.
    pub fn unmet(needs: &[Self], profile: &Profile, workload: &Workload) -> Option<String> {
        let lack = |need: &Self| match *need {
            Self::Replicas(least) => {
                (workload.replicas < least).then(|| format!("{least} replicas or more"))
            }
            Self::Elements(least) => {
                (workload.elements < least).then(|| format!("{least} elements or more"))
            }
            Self::Faults(faults) => (!faults.iter().any(|fault| workload.faults.contains(fault)))
                .then(|| {
                    let names: Vec<_> = faults.iter().map(|fault| format!("`{fault}`")).collect();
                    format!("the fault {}", names.join(" or "))
                }),
            // A subject that declares both kinds of delta gets only causal ones.
            Self::Feature(Feature::Delta) => {
                (!profile.tolerates_gaps()).then(|| "the `delta` feature".into())
            }
            Self::Feature(feature) => {
                (!profile.has(feature)).then(|| format!("the `{feature}` feature"))
            }
            Self::Action(action) => profile
                .declared(action)
                .is_err()
                .then(|| format!("the `{action}` action")),
            Self::Kind(has) => (!has(profile.kind)).then(|| "another spec".into()),
            Self::Deltas => {
                (!profile.has_deltas()).then(|| "the `delta` or `causal-delta` feature".into())
            }
            Self::Oracle => profile
                .oracle()
                .is_none()
                .then(|| "an oracle, and the `custom` spec has none".into()),
        };
        needs
            .iter()
            .find_map(lack)
            .map(|lack| format!("needs {lack}"))
    }
}
