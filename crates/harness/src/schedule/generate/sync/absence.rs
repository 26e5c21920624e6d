//! One replica is cut off while the others write. Code that bounds a log, a page or its tombstones
//! goes wrong only after a long silence.

use super::time::Span;
use super::{Pool, SyncBuilder};
use crate::history::Replica;
use crate::schedule::Schedule;
use crate::schedule::generate::builder::Input;
use crate::spec::Bias;

const SIZES: &[usize] = &[2, 3, 3, 3, 4, 5];
/// Up to ten minutes, which is longer than anything else takes.
const AWAY: Span = &[6000, 45_000, 45_000, 70_000, 70_000, 600_000];

/// The replica misses up to `most` updates.
pub fn build(input: Input, most: usize) -> Option<Schedule> {
    // An app's repairs are updates too, and a cluster may have only so many.
    let limit = if input.profile.is_app() { 80 } else { 200 };
    let most = most.min(limit).min(5 * input.workload.ops / 2);
    let mut builder = SyncBuilder::for_cluster(input, SIZES, Pool::Large)?;
    builder.open();
    builder.absence(most);
    Some(builder.close())
}

impl SyncBuilder<'_> {
    fn absence(&mut self, most: usize) {
        // The last is at the edge of every topology, so the others go on hearing from one another.
        let (last, any) = (
            Replica::at(usize::from(self.state.cluster.replicas) - 1),
            self.any_member(),
        );
        let absent = self.dice.pick(&[last, any]);
        if self.dice.percent(70) {
            for _ in 0..self.dice.between(1, 6) {
                self.actor = self.any_member();
                self.write(Bias::Creating);
            }
            self.settle();
        }
        for peer in self.state.cluster.peers(absent) {
            self.link_down([absent, peer]);
        }
        let missed = self.dice.between(most.div_ceil(2) as u64, most as u64);
        let bias = self.dice.pick(&[Bias::None, Bias::None, Bias::Creating]);
        let (new_writer_percent, flush_percent) = (
            self.dice.pick(&[0, 10, 100, 100]),
            self.dice.pick(if missed > 40 {
                &[0, 5, 20]
            } else {
                &[0, 70, 100, 100]
            }),
        );
        self.actor = self.any_member();
        for _ in 0..missed {
            if self.dice.percent(new_writer_percent) {
                self.actor = self.any_member();
            }
            self.write(bias);
            if self.dice.percent(flush_percent) {
                self.flush(self.actor);
            }
        }
        // Timers go on, and may give the absent replica up.
        for _ in 0..self.dice.below(3) {
            self.flow(AWAY);
        }
        if self.dice.percent(60) {
            self.actor = absent;
            let peer = self.neighbour();
            self.handshake(absent, peer);
            self.random_moves(4);
        }
    }
}
