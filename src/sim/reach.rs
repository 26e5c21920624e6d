//! Counts the situations in which faults hide. A green run that never met one says little.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::Need;
use crate::schedule::{Fault, Replica, Step, World};
use crate::spec::{EventId, Feature, Kind, Seen, Update, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Situation {
    ConcurrentUpdates,
    ConcurrentAddRemove,
    ReAdd,
    ForeignRemove,
    Tie,
    SkewedWrite,
    StaleDelivery,
    DuplicateDelivery,
    WriteAfterRestart,
    HealedPartition,
    LateJoiner,
    Delta,
    DeltaGap,
    RestartWithGap,
    Compaction,
    MixedScalars,
    HugeSum,
}

impl Situation {
    /// Each situation, its name in the matrix, and what it needs.
    pub const ALL: [(Self, &str, &[Need]); 17] = {
        use Need::{Action, Faults, Feature as Has, Kinds};
        const SETS: Need = Kinds(&[Kind::OrSet, Kind::OrMap]);
        const LWW: Need = Kinds(&[Kind::LwwRegister]);
        const COUNTERS: Need = Kinds(&[Kind::GCounter, Kind::PnCounter]);
        const CONTENT: Need = Kinds(&[
            Kind::GSet,
            Kind::OrSet,
            Kind::OrMap,
            Kind::LwwRegister,
            Kind::Register,
            Kind::MvRegister,
            Kind::RegisterMap,
        ]);
        const REMOVES: &[Need] = &[SETS, Action("add"), Action("remove"), Need::PEERS];
        const RESTART: Need = Faults(&[Fault::Restart]);
        const GAPS: Need = Has(Feature::Delta);
        [
            (
                Self::ConcurrentUpdates,
                "concurrent updates",
                &[Need::PEERS],
            ),
            (
                Self::ConcurrentAddRemove,
                "concurrent add and remove",
                REMOVES,
            ),
            (
                Self::ReAdd,
                "re-add after a remove",
                &[SETS, Action("add"), Action("remove")],
            ),
            (
                Self::ForeignRemove,
                "remove of another replica's add",
                REMOVES,
            ),
            (
                Self::Tie,
                "timestamp tie",
                &[LWW, Need::PEERS, Faults(&[Fault::Tie])],
            ),
            (
                Self::SkewedWrite,
                "write with a skewed clock",
                &[LWW, Need::PEERS, Faults(&[Fault::Skew])],
            ),
            (
                Self::StaleDelivery,
                "stale delivery",
                &[Need::PEERS, Faults(&[Fault::Delay, Fault::Reorder])],
            ),
            (
                Self::DuplicateDelivery,
                "duplicate delivery",
                &[Need::PEERS, Faults(&[Fault::Duplicate])],
            ),
            (
                Self::WriteAfterRestart,
                "write after a restart",
                &[Has(Feature::Load), RESTART],
            ),
            (
                Self::HealedPartition,
                "healed partition",
                &[Need::PEERS, Faults(&[Fault::Partition])],
            ),
            (
                Self::LateJoiner,
                "late joiner",
                &[Need::Replicas(3), Faults(&[Fault::Join])],
            ),
            (Self::Delta, "delta delivery", &[Need::Deltas, Need::PEERS]),
            (
                Self::DeltaGap,
                "delta that leaves a gap",
                &[GAPS, Need::PEERS, Need::DISORDER],
            ),
            (
                Self::RestartWithGap,
                "restart with a gap",
                &[
                    GAPS,
                    Has(Feature::Load),
                    Need::PEERS,
                    Need::DISORDER,
                    RESTART,
                ],
            ),
            (Self::Compaction, "compaction", &[Has(Feature::Compact)]),
            (
                Self::MixedScalars,
                "scalar that is not a string",
                &[CONTENT, Has(Feature::Scalars)],
            ),
            (
                Self::HugeSum,
                "amounts that sum past 2^64",
                &[COUNTERS, Has(Feature::LargeAmounts)],
            ),
        ]
    };
}

/// The last add and the last remove of one element.
#[derive(Default)]
struct Fate {
    add: Option<(usize, Replica)>,
    remove: Option<usize>,
}

#[derive(Default)]
pub(super) struct Reach {
    pub counts: BTreeMap<Situation, u64>,
    /// By key and element; the numbers are places in the world's events.
    fates: HashMap<(Option<String>, Value), Fate>,
    deliveries: hashbrown::HashSet<Step>,
    restarted: BTreeSet<Replica>,
    /// The last write with each timestamp.
    timestamps: BTreeMap<i64, usize>,
    amounts: u128,
}

impl Reach {
    /// `world` is as it stands before the step.
    pub fn observe(&mut self, step: &Step, world: &World) {
        let has_gap = |replica| world.seen(replica).without_gap().is_none();
        match *step {
            Step::Update {
                replica,
                ref update,
                ..
            } => self.observe_update(replica, update, world),
            Step::Deliver { replica, snapshot } => {
                let sent = world.snapshot(snapshot).map(|(_, seen)| seen);
                let is_stale = sent.is_some_and(|sent| knows_more(world.seen(replica), sent));
                self.note(Situation::StaleDelivery, is_stale);
            }
            Step::DeliverDelta { replica, delta } => {
                let is_early = world
                    .delta(delta)
                    .is_some_and(|event| !world.seen(replica).is_ready_for(event));
                self.note(Situation::Delta, true);
                self.note(Situation::DeltaGap, is_early);
            }
            Step::Restart { replica } => {
                self.restarted.insert(replica);
                self.note(Situation::RestartWithGap, has_gap(replica));
            }
            Step::Heal {} => {
                let held_back = |&(from, to): &(_, _)| {
                    let (theirs, ours) = (world.seen(from), world.seen(to));
                    theirs != ours && !knows_more(ours, theirs)
                };
                self.note(
                    Situation::HealedPartition,
                    world.cuts().iter().any(held_back),
                );
            }
            Step::Join { .. } => self.note(Situation::LateJoiner, !world.events().is_empty()),
            Step::Compact { replica } => self.note(
                Situation::Compaction,
                *world.seen(replica) != Seen::default(),
            ),
            _ => {}
        }
        if matches!(step, Step::Deliver { .. } | Step::DeliverDelta { .. }) {
            let is_repeat = !self.deliveries.insert(step.clone());
            self.note(Situation::DuplicateDelivery, is_repeat);
        }
    }

    fn observe_update(&mut self, replica: Replica, update: &Update, world: &World) {
        let events = world.events();
        let knows = |id: EventId| world.seen(replica).contains(id);
        let has_seen = |position: usize| knows(events[position].id());
        self.note(
            Situation::ConcurrentUpdates,
            events.last().is_some_and(|last| !knows(last.id())),
        );
        let has_restarted = self.restarted.remove(&replica);
        self.note(Situation::WriteAfterRestart, has_restarted);
        let content = update.element().or(update.value());
        self.note(
            Situation::MixedScalars,
            content.is_some_and(|content| content.as_str().is_none()),
        );
        self.amounts += u128::from(update.amount().unwrap_or(0));
        self.note(Situation::HugeSum, self.amounts > 1 << 64);

        if let Some(timestamp) = update.timestamp() {
            let is_behind = self
                .timestamps
                .range(timestamp + 1..)
                .any(|(_, &write)| has_seen(write));
            self.note(Situation::SkewedWrite, is_behind);
            let is_tie = self.timestamps.insert(timestamp, events.len()).is_some();
            self.note(Situation::Tie, is_tie);
        }
        let Some(element) = update.element() else {
            return;
        };
        let fate = self
            .fates
            .entry((update.key().map(String::from), element.clone()))
            .or_default();
        let met = if update.action() == "add" {
            fate.add = Some((events.len(), replica));
            fate.remove.take().map(|remove| {
                if has_seen(remove) {
                    Situation::ReAdd
                } else {
                    Situation::ConcurrentAddRemove
                }
            })
        } else {
            let Some((add, adder)) = fate.add else { return };
            if has_seen(add) {
                *fate = Fate {
                    add: None,
                    remove: Some(events.len()),
                };
                (adder != replica).then_some(Situation::ForeignRemove)
            } else {
                Some(Situation::ConcurrentAddRemove)
            }
        };
        met.into_iter()
            .for_each(|situation| self.note(situation, true));
    }

    fn note(&mut self, situation: Situation, is_met: bool) {
        if is_met {
            *self.counts.entry(situation).or_default() += 1;
        }
    }
}

fn knows_more(ours: &Seen, theirs: &Seen) -> bool {
    let mut both = ours.clone();
    both.join(theirs);
    both == *ours && ours != theirs
}
