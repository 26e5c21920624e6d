//! A look ahead through a schedule, before it runs.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::history::Replica;
use crate::schedule::{Idling, Step};

/// An ordinary step, and the place in the schedule of the step that it is, or is a part of.
pub type Part<'a> = (usize, Cow<'a, Step>);

/// What later steps will need, so that nothing else is asked for or kept.
#[derive(Default)]
pub struct Outlook {
    /// The last step that uses each snapshot.
    pub snapshots: BTreeMap<u32, usize>,
    /// Those that some step uses.
    pub deltas: BTreeSet<u32>,
    /// The part that is each replica's last update, if there are replicas to gossip.
    pub updates: BTreeMap<Replica, usize>,
}

impl Outlook {
    pub fn of(parts: &[Part]) -> Self {
        let mut outlook = Self::default();
        let mut replicas = parts.iter().flat_map(|(_, step)| step.replicas());
        let first = replicas.next();
        let has_peers = replicas.any(|replica| Some(replica) != first);
        for (part, &(index, ref step)) in parts.iter().enumerate() {
            let step = &**step;
            if let Step::Deliver { snapshot, .. } | Step::StaleRestart { snapshot, .. } = *step {
                outlook.snapshots.insert(snapshot, index);
            } else if let Step::DeliverDelta { delta, .. }
            | Step::Idle {
                by: Idling::DeliverDelta(delta),
                ..
            } = *step
            {
                outlook.deltas.insert(delta);
            } else if let Step::JoinDeltas { deltas, .. } = step {
                outlook.deltas.extend(deltas);
            } else if let (&Step::Update { replica, .. }, true) = (step, has_peers) {
                outlook.updates.insert(replica, part);
            }
        }
        outlook
    }
}
