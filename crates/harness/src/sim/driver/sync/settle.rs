//! Settling: the network is sound for as long as the subject says that it needs.
//!
//! A settling ends early when no message is in flight and no timer is due within it, since nothing
//! more can change. With a heartbeat it takes its whole time, as a save may yet come.

use super::Driver;
use super::members::Presence;
use crate::history::{Events, Moment, Replica, Update};
use crate::sim::driver::repairs::Repairing;
use crate::spec::Settling;
use crate::subject::Halt;
use crate::subject::post::Signal;

impl Driver<'_> {
    /// Returns the first of the reads that end it.
    pub(super) fn settle(&mut self) -> Result<usize, Halt> {
        self.mend()?;
        self.tick_if_timerless()?;
        self.run_soundly(1)?;
        if self.lengthened == Some(self.network.traffic.settled.len()) {
            self.read_settled()?;
            self.run_soundly(3)?;
        }
        self.note_lasting_timers();
        self.share();
        self.note(Moment::Settled);
        let first = self.read_settled()?;
        let reads = first..self.exchange.next_read();
        self.network.traffic.settled.push(reads);
        Ok(first)
    }

    fn with_presence(&self, presence: Presence) -> Vec<Replica> {
        let has = |replica: &Replica| self.members[replica.index()].presence == presence;
        self.cluster.members().filter(has).collect()
    }

    /// Ends every fault. Those that have left or not yet joined stay away.
    fn mend(&mut self) -> Result<(), Halt> {
        self.collect()?;
        self.network.resume();
        for replica in self.cluster.members() {
            if self.members[replica.index()].armed.is_some() {
                self.arm(replica, 0, false)?;
            }
        }
        for replica in self.with_presence(Presence::Crashed) {
            self.restart(replica)?;
        }
        let running = self.with_presence(Presence::Running);
        for ends @ [one, other] in self.cluster.links() {
            if !ends.iter().all(|end| running.contains(end)) {
                self.notice([one, other])?;
            } else if !self.network.is_up(ends) {
                self.raise(ends)?;
            }
        }
        self.drain()
    }

    /// For so many times what the subject has promised to need.
    fn run_soundly(&mut self, times: u32) -> Result<(), Halt> {
        match self.profile.settling().expect("a cluster settles") {
            // Most of its ticks are heartbeats, and a read after each would double the cost.
            Settling::Time(ms) => self.pass_time(u64::from(times * ms), true, 0),
            Settling::Rounds(rounds) => (0..times * rounds).try_for_each(|_| {
                (self.cluster.members()).try_for_each(|it| self.signal(it, Signal::Tick))?;
                self.drain()
            }),
        }
    }

    /// The members that are connected now have all that any of them had.
    fn share(&mut self) {
        let running = self.with_presence(Presence::Running);
        // What a server holds is not for the harness to say: a relay may keep nothing.
        let readers = running.iter().copied().filter(|&it| self.is_readable(it));
        let mut may = self.sure.share(&readers.collect::<Vec<_>>());
        let (history, stamps) = (&mut self.exchange.history, &mut self.exchange.stamps);
        (running.iter()).for_each(|it| may.join(&history.views[stamps[it.index()].may]));
        let may = history.view_of(&may);
        running.iter().for_each(|it| stamps[it.index()].may = may);
    }
}

impl Repairing for Driver<'_> {
    fn events(&self) -> &Events {
        &self.sure.events
    }

    fn gather(&mut self) -> Result<Vec<Replica>, Halt> {
        self.settle()?;
        let mut writers = self.with_presence(Presence::Running);
        writers.retain(|&it| self.cluster.writes(it, self.sync));
        Ok(writers)
    }

    fn repair(&mut self, replica: Replica, update: &Update) -> Result<(), Halt> {
        self.edit(replica, update).map(drop)
    }

    fn read_settled(&mut self) -> Result<usize, Halt> {
        let first = self.exchange.next_read();
        self.cluster.members().try_for_each(|it| self.read(it))?;
        Ok(first)
    }
}
