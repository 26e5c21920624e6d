//! An update gets part of the way to a neighbour, and then something fails. Little else happens,
//! since any later update heals most faults.

use super::moves::Move;
use super::{Pool, SyncBuilder};
use crate::history::Replica;
use crate::schedule::generate::builder::Input;
use crate::schedule::{Fault, Mail, Schedule, Step};
use crate::spec::{Bias, Link};

/// Mostly two, since a third replica would pass on what was lost.
const SIZES: &[usize] = &[2, 2, 2, 2, 3, 3, 4];

pub fn build(input: Input, pool: Pool) -> Option<Schedule> {
    let mut builder = SyncBuilder::for_cluster(input, SIZES, pool)?;
    builder.open();
    let ends = [builder.actor, builder.neighbour()];
    for _ in 0..builder.dice.pick(&[1, 1, 2, 2, 3]) {
        builder.interrupted_update(ends);
    }
    Some(builder.close())
}

impl SyncBuilder<'_> {
    pub(super) fn interrupted_update(&mut self, mut ends: [Replica; 2]) {
        if self.dice.percent(25) {
            ends.reverse();
        }
        let [writer, peer] = ends;
        self.link_up(ends);
        self.actor = writer;
        for _ in 0..self.dice.pick(&[1, 1, 1, 2, 3]) {
            self.write(Bias::None);
            if self.dice.percent(self.state.tick_percent) {
                self.tick(writer);
            }
        }
        if self.dice.percent(self.state.tick_percent / 3) {
            self.tick(peer);
        }
        let mut way = (writer, peer);
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 1, 2, 2, 3, 4]) {
            let position = self.position();
            self.steps
                .push(Step::Receive(Mail::on(way.0, way.1, position)));
            way = (way.1, way.0);
        }
        if self.dice.percent(30) {
            self.steps.push(Step::Drain {});
            if self.dice.percent(50) {
                let early = self.dice.pick(&ends);
                self.tick(early);
                self.steps.push(Step::Drain {});
            }
        }
        let faults = [
            Fault::Restart,
            Fault::Restart,
            Fault::Partition,
            Fault::Loss,
            Fault::Duplicate,
        ];
        let faults: Vec<_> = faults
            .into_iter()
            .filter(|&fault| self.has(fault))
            .map(Some)
            .chain([None])
            .collect();
        let (fault, position) = (self.dice.pick(&faults), self.dice.pick(&[0, -1]));
        self.actor = self.dice.pick(&ends);
        let mail = Mail::on(way.0, way.1, position);
        if fault == Some(Fault::Restart) {
            self.restart(self.actor);
        } else if fault == Some(Fault::Partition) {
            self.link_down(ends);
        } else if fault == Some(Fault::Loss) {
            self.steps.push(Step::Lose(mail));
        } else if fault == Some(Fault::Duplicate) {
            self.make(Move::Repeat);
        }
        if self.dice.percent(50) {
            self.write(Bias::Creating);
        }
        if self.state.sync.link == Link::Connection && self.dice.percent(35) {
            self.reconnect(ends);
        }
        if self.has(Fault::Duplicate) && self.dice.percent(30) {
            self.make(Move::Repeat);
        }
    }
}
