//! The moves that let time pass, and those that crash a replica at a write.

use super::SyncBuilder;
use crate::history::Replica;
use crate::schedule::{Fault, Step};
use crate::spec::Feature;

/// The longest of a wait, in milliseconds, is drawn from one of these.
pub type Span = &'static [u32];
/// While a disk or a handler is at work.
pub const MOMENT: Span = &[2, 10, 30, 30, 100];
/// Enough for most debounces and first retries.
pub const WHILE: Span = &[300, 1000, 3000, 3000, 6000];
/// Mostly enough to dial again and shake hands.
pub const CONNECTING: Span = &[1000, 6000, 6000, 12_000];
/// Enough for timeouts.
pub const AGE: Span = &[6000, 15_000, 45_000, 70_000];
pub const ANY: Span = &[2, 10, 30, 100, 300, 1000, 3000, 3000, 6000, 15_000, 45_000];

impl SyncBuilder<'_> {
    /// Time passes while messages wait. A subject without timers gets a tick of the actor.
    pub(super) fn hold(&mut self, span: Span) {
        if self.profile.is_timed() {
            self.wait(span, false);
        } else {
            self.tick(self.actor);
        }
    }

    /// Time passes on a sound network.
    pub(super) fn flow(&mut self, span: Span) {
        if self.profile.is_timed() {
            return self.wait(span, true);
        }
        (self.state.cluster.members()).for_each(|replica| self.tick(replica));
        self.steps.push(Step::Drain {});
    }

    pub(super) fn wait(&mut self, span: Span, deliver: bool) {
        let longest = self.dice.pick(span);
        let ms = self.dice.between((longest / 2).into(), longest.into()) as u32;
        self.steps.push(Step::Wait { ms, deliver });
    }

    pub(super) fn can_arm(&self) -> bool {
        self.profile.has(Feature::CrashPoints) && self.workload.faults.contains(&Fault::Restart)
    }

    pub(super) fn arm(&mut self, replica: Replica) {
        self.steps.push(Step::Arm {
            replica,
            writes: self.dice.pick(&[1, 1, 1, 1, 2, 2, 3, 4]),
            before: self.dice.percent(35),
        });
    }
}
