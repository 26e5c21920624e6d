//! A random mix of updates, deliveries, ticks and faults.

use super::moves::Move;
use super::{Pool, SyncBuilder};
use crate::schedule::generate::builder::Input;
use crate::schedule::{Fault, Schedule, Step};
use crate::spec::Link;

/// A third replica heals many a fault between two, and other faults take three to show.
const SIZES: &[usize] = &[2, 2, 3, 3, 3, 4, 4, 5];

pub fn build(input: Input, moves: usize, pool: Pool) -> Option<Schedule> {
    let moves = moves.min(input.workload.ops);
    let mut builder = SyncBuilder::for_cluster(input, SIZES, pool)?;
    builder.open();
    builder.random_moves(moves);
    Some(builder.close())
}

impl SyncBuilder<'_> {
    /// Each call switches some kinds of move off, and weights the rest unevenly.
    pub(super) fn random_moves(&mut self, moves: usize) {
        let (breaks, restarts) = (self.has(Fault::Partition), self.has(Fault::Restart));
        let is_connection = self.state.sync.link == Link::Connection;
        let kinds = [
            (Move::Update, true, 100, 7),
            (Move::Deliver, true, 90, 5),
            (Move::Drain, true, 60, 1),
            (Move::Tick, true, 75, 3),
            (Move::LinkUp, true, 90, 2),
            (Move::LinkDown, breaks, 90, 2),
            (Move::Notice, breaks && is_connection, 70, 1),
            (Move::Lose, self.has(Fault::Loss), 100, 3),
            (Move::Repeat, self.has(Fault::Duplicate), 100, 3),
            (Move::Restart, restarts, 80, 2),
            (Move::Handshake, breaks, 60, 2),
            (Move::InterruptedUpdate, true, 60, 2),
            (Move::Relay, true, 40, 1),
            (Move::Scene, self.author.has_scenes(), 30, 1),
        ];
        let mut mix = Vec::new();
        for (kind, is_possible, chance, weight) in kinds {
            if is_possible && self.dice.percent(chance) {
                mix.push((kind, weight * self.dice.between(1, 3)));
            }
        }
        let (same_actor_percent, settle_percent) =
            (self.dice.pick(&[0, 40, 70]), self.dice.pick(&[0, 0, 5, 20]));
        for _ in 0..=moves / 2 + self.dice.below(moves) {
            if !self.dice.percent(same_actor_percent) {
                self.actor = self.any_member();
            }
            let choice = self.dice.weighted(mix.iter().map(|&(_, weight)| weight));
            self.make(mix[choice].0);
            if !self.has(Fault::Delay) && self.dice.percent(30) {
                self.steps.push(Step::Drain {});
            }
            if self.dice.percent(settle_percent) {
                self.settle();
            }
            if self.dice.percent(self.state.compact_percent) {
                self.steps.push(Step::Compact {
                    replica: self.actor,
                });
            }
        }
    }
}
