//! The make-up of one hostile schedule.
//!
//! Each schedule switches some kinds of step off and weights the rest unevenly. A fault that needs
//! several rare steps in a row is far likelier under a mix that favours them than under an even one
//! (Groce and others, "Swarm Testing", 2012).

use std::collections::BTreeSet;

use crate::schedule::{Fault, Workload};
use crate::spec::{Dice, Feature, Profile};

#[derive(Clone, Copy)]
pub enum Move {
    Update,
    /// Several updates by one replica, and then all that is in flight arrives.
    Burst,
    /// Every replica makes the same update, and one of them hears of all.
    SameUpdate,
    Sync,
    Send,
    Arrive,
    Repeat,
    Partition,
    StaleRestart,
    Join,
    Laws,
}

/// What one schedule is made of. Chances are in percent.
pub struct Mix {
    pub moves: Vec<(Move, u64)>,
    faults: BTreeSet<Fault>,
    pub deltas: bool,
    pub has_same_updates: bool,
    /// The chance that a sync merges object to object.
    pub live: u64,
    /// The chance that the replica which acted last acts again.
    pub same_actor: u64,
    /// The chance that an update is passed on at once, which builds long causal chains.
    pub pass_on: u64,
    /// The chance that the newest message is the next to arrive.
    pub overtake: u64,
    /// The chances that the actor restarts, and compacts, after a move. These must change nothing,
    /// and a faulty one shows only at certain moments, so some mixes try them at most moments.
    pub restart: u64,
    pub compact: u64,
}

impl Mix {
    pub fn draw(dice: &mut Dice, profile: &Profile, workload: &Workload) -> Self {
        let faults: BTreeSet<_> = workload
            .faults
            .iter()
            .copied()
            .filter(|_| dice.percent(65))
            .collect();
        let on = |fault| faults.contains(&fault);
        let deltas = profile.has_deltas() && dice.percent(55);
        // A whole state repairs what a delta got wrong, so most mixes with deltas go without.
        let syncs = dice.percent(if deltas { 35 } else { 95 });
        let has_same_updates = dice.percent(20);
        let loads = profile.has(Feature::Load);
        let holds_back = on(Fault::Delay) || on(Fault::Reorder);
        let kinds = [
            (Move::Update, true, 6),
            (Move::Burst, dice.percent(if deltas { 60 } else { 15 }), 1),
            (Move::SameUpdate, has_same_updates, 1),
            (Move::Sync, syncs, 3),
            (
                Move::Send,
                holds_back || on(Fault::Duplicate) || on(Fault::StaleRestart),
                1,
            ),
            (Move::Arrive, holds_back, if deltas { 5 } else { 2 }),
            (Move::Repeat, on(Fault::Duplicate), 1),
            (Move::Partition, on(Fault::Partition) && dice.percent(50), 1),
            (Move::StaleRestart, on(Fault::StaleRestart) && loads, 1),
            (Move::Join, on(Fault::Join), 1),
            (Move::Laws, dice.percent(25), 1),
        ];
        let kinds = kinds.into_iter().filter(|&(_, on, _)| on);
        Self {
            moves: kinds
                .map(|(kind, _, weight)| (kind, weight * dice.between(1, 3)))
                .collect(),
            live: if profile.has(Feature::LiveMerge) {
                dice.pick(&[0, 0, 50, 100])
            } else {
                0
            },
            same_actor: dice.pick(&[0, 40, 70]),
            pass_on: if syncs { dice.pick(&[0, 0, 30, 70]) } else { 0 },
            overtake: if on(Fault::Reorder) {
                dice.pick(&[0, 80])
            } else {
                0
            },
            restart: if on(Fault::Restart) && loads {
                dice.pick(&[15, 50, 90])
            } else {
                0
            },
            compact: if profile.has(Feature::Compact) {
                dice.pick(&[0, 0, 15, 70])
            } else {
                0
            },
            has_same_updates,
            faults,
            deltas,
        }
    }

    pub fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }
}
