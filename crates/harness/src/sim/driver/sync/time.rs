//! Simulated time, which jumps from one timer to the next.

use super::Driver;
use crate::history::{Cause, Replica};
use crate::spec::SyncProfile;
use crate::subject::post::Signal;
use crate::subject::{Halt, Op};

/// A read may set a timer. If each tick were followed by a read, the two would then feed each other
/// for as long as the wait lasts.
const MOST_READS_IN_A_WAIT: usize = 32;

impl Driver<'_> {
    /// With `delivers` each message arrives at once. Without, messages wait while the time passes.
    pub(super) fn wait(&mut self, ms: u64, delivers: bool) -> Result<(), Halt> {
        self.pass_time(ms, delivers, MOST_READS_IN_A_WAIT)
    }

    /// With no timer left nothing more can change, so it jumps to the end.
    /// A read follows each of the first `reads` ticks.
    pub(super) fn pass_time(
        &mut self,
        ms: u64,
        delivers: bool,
        mut reads: usize,
    ) -> Result<(), Halt> {
        let end = self.exchange.clocks.elapsed + ms;
        loop {
            if delivers {
                self.drain()?;
            } else {
                self.collect()?;
            }
            if !self.fire_timers(end, &mut reads)? {
                return Ok(());
            }
        }
    }

    /// Jumps to the next timers and fires them. If none is due by `end`, it jumps there and returns false.
    pub(super) fn fire_timers(&mut self, end: u64, reads: &mut usize) -> Result<bool, Halt> {
        let next = self.cluster.members().filter_map(|it| self.until_wake(it));
        let left = end - self.exchange.clocks.elapsed;
        let Some(jump) = next.min().filter(|&jump| jump <= left) else {
            self.exchange.clocks.elapsed = end;
            return Ok(false);
        };
        self.exchange.clocks.elapsed += jump;
        for replica in self.cluster.members() {
            if self.until_wake(replica) == Some(0) {
                self.tick(replica)?;
                if *reads > 0 {
                    *reads -= 1;
                    self.read_after_request(replica)?;
                }
            }
        }
        Ok(true)
    }

    /// In milliseconds. `None` if it has no timer.
    fn until_wake(&self, replica: Replica) -> Option<u64> {
        let wake = self.exchange.outbox.wakes.get(&replica)?;
        (self.members[replica.index()].is_alive())
            .then(|| wake.saturating_sub(self.exchange.clocks.now(replica)))
    }

    fn tick(&mut self, replica: Replica) -> Result<(), Halt> {
        let release = self.release_of(replica);
        self.network.traffic.ticks[release.index()] += 1;
        if self.network.traffic.ticks.iter().sum::<u64>() > SyncProfile::MOST_TICKS {
            let cause = format!("timers past the limit of {} ticks", SyncProfile::MOST_TICKS);
            return Err(self.exchange.breakdown("tick", Cause::Flood, cause));
        }
        self.exchange.outbox.allow_for_tick();
        self.request(replica, Op::Signal(Signal::Tick))
    }

    /// A subject may have declared `clock` only to learn the time. Its `tick` must still run.
    pub(super) fn tick_if_timerless(&mut self) -> Result<(), Halt> {
        let is_timerless = |it: &Replica| {
            let (release, mut set) = (self.release_of(*it), self.exchange.outbox.wakes.keys());
            self.network.traffic.ticks[release.index()] == 0
                && !set.any(|&it| self.release_of(it) == release)
        };
        // Only once, or it would stand in for a timer that the subject forgets to set.
        let is_due = self.profile.is_timed() && !self.has_ticked_unasked;
        let members = self.cluster.members().filter(|_| is_due);
        for member in members.filter(is_timerless).collect::<Vec<_>>() {
            self.has_ticked_unasked = true;
            self.signal(member, Signal::Tick)?;
        }
        Ok(())
    }

    /// After a settling. A timeout that is cancelled by then need never come due.
    pub(super) fn note_lasting_timers(&mut self) {
        for replica in self.cluster.members() {
            let release = self.release_of(replica);
            self.network.traffic.has_timers[release.index()] |= self.until_wake(replica).is_some();
        }
    }

    /// A timer that never fired would leave its code untested.
    pub(super) fn refuse_idle_timers(&self) -> Result<(), Halt> {
        if self.exchange.outbox.wakes.is_empty() || self.profile.is_timed() {
            return Ok(());
        }
        let cause =
            "`wake` is tested only with the feature `clock`, and with no `rounds` in `sync`";
        Err(self.exchange.unusable(cause))
    }
}
