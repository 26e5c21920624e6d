//! The moves of the search, and the schedule that a list of them stands for.

use super::Gossip;
use crate::alphabet::Choice;
use crate::knowledge::Counts;
use crdtkit_harness::history::Replica;
use crdtkit_harness::schedule::{Schedule, Step};

pub struct Move {
    pub actor: usize,
    pub action: Action,
    /// Whether the actor's state before the move becomes the held snapshot. A snapshot is stale
    /// only once its sender has changed, so no other moment is worth taking one.
    pub holds: bool,
}

#[derive(Clone, Copy)]
pub enum Action {
    Update(Choice),
    /// An index into the state's locals.
    Merge(usize),
    Delta {
        maker: usize,
        /// What it had seen.
        past: Counts,
        text: u32,
    },
    Restart,
}

impl Gossip<'_> {
    pub fn schedule<'m>(&self, moves: impl Iterator<Item = &'m Move>) -> Schedule {
        // A replica may be wrong before it has done anything.
        let replicas = (0..self.bounds.replicas).map(Replica::at);
        let mut steps: Vec<_> = replicas.map(|replica| Step::Join { replica }).collect();
        let (mut snapshot, mut made) = (0, Counts::default());
        let number = |maker: usize, earlier: u8| {
            u32::from(earlier) * self.bounds.replicas as u32 + maker as u32 + 1
        };
        for &Move {
            actor,
            action,
            holds,
        } in moves
        {
            let replica = Replica::at(actor);
            let step = match action {
                Action::Update(choice) => {
                    let update = self.alphabet.updates[choice.update as usize].clone();
                    let delta = (self.bounds.deltas > 0).then(|| number(actor, made[actor]));
                    made[actor] += 1;
                    Step::Update {
                        replica,
                        update,
                        delta,
                    }
                }
                Action::Merge(from) if from < self.bounds.replicas => Step::Merge {
                    replica,
                    from: Replica::at(from),
                },
                Action::Merge(_) => Step::Deliver { replica, snapshot },
                Action::Delta { maker, past, .. } => Step::DeliverDelta {
                    replica,
                    delta: number(maker, past[maker]),
                },
                Action::Restart => Step::Restart { replica, on: None },
            };
            if holds {
                snapshot += 1;
                steps.push(Step::Send { replica, snapshot });
            }
            steps.push(step);
        }
        Schedule {
            steps,
            ..Schedule::default()
        }
    }
}
