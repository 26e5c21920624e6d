//! Members that crash, restart, leave and join.

use super::Driver;
use crate::history::{Crash, CrashPoint, Moment, Replica, Side};
use crate::schedule::{Cluster, Schedule, Step};
use crate::spec::Link;
use crate::subject::post::Signal;
use crate::subject::{Halt, Op};

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// It has started, but has no link and is not read until its `join` step.
    Fresh,
    Running,
    /// It has died at a write, and has not been restarted. Its links stay up until then, so what
    /// it sent last may still arrive.
    Crashed,
    Left,
}

pub struct Member {
    pub presence: Presence,
    pub armed: Option<CrashPoint>,
}

impl Member {
    pub fn all(schedule: &Schedule, cluster: Cluster) -> Vec<Self> {
        let member = |replica| {
            let joins = (schedule.parts()).any(|part| *part == Step::Join { replica });
            Self {
                presence: if joins {
                    Presence::Fresh
                } else {
                    Presence::Running
                },
                armed: None,
            }
        };
        cluster.members().map(member).collect()
    }

    pub fn is_alive(&self) -> bool {
        matches!(self.presence, Presence::Fresh | Presence::Running)
    }
}

impl Driver<'_> {
    /// Why a member that the step names cannot take part in it.
    pub(super) fn absence(&self, step: &Step) -> Option<&'static str> {
        if matches!(
            step,
            Step::Receive(_) | Step::Lose(_) | Step::Repeat(_) | Step::Skew { .. } | Step::Bulk(_)
        ) {
            return None;
        }
        let is_join = matches!(step, Step::Join { .. });
        let ends_it = matches!(step, Step::Restart { .. } | Step::Leave { .. });
        (step.replicas()).find_map(|replica| match self.members[replica.index()].presence {
            Presence::Left => Some("the replica has left"),
            Presence::Fresh => (!is_join).then_some("the replica has not joined"),
            Presence::Crashed => (!ends_it).then_some("the replica has crashed"),
            Presence::Running => is_join.then_some("the replica has joined"),
        })
    }

    /// With no `writes` it disarms.
    pub(super) fn arm(&mut self, replica: Replica, writes: u32, before: bool) -> Result<(), Halt> {
        let point = CrashPoint { writes, before };
        self.members[replica.index()].armed = (writes > 0).then_some(point);
        self.request(replica, Op::Signal(Signal::Arm(point)))
    }

    /// Two processes of one adapter are of one release.
    pub(super) fn release_of(&self, replica: Replica) -> Side {
        let side = self.exchange.placement.of(replica.index());
        if side.is_release() { side } else { Side::New }
    }

    pub(super) fn take_crashes(&mut self) -> Result<(), Halt> {
        for replica in std::mem::take(&mut self.exchange.outbox.crashed) {
            let member = &mut self.members[replica.index()];
            let Some(point) = member.armed.take() else {
                let cause = format!("{replica} says `crashed`, but it was not armed");
                return Err(self.exchange.unusable(&cause));
            };
            member.presence = Presence::Crashed;
            self.sure.crash(replica, self.exchange.clocks.elapsed);
            self.outdate_read(replica);
            let (step, release) = (self.exchange.step, self.release_of(replica));
            self.network.traffic.crashes.push(Crash {
                step,
                read: self.exchange.next_read(),
                replica,
                release,
                point,
            });
            self.network.set_deaf(step, replica, true);
        }
        Ok(())
    }

    pub(super) fn restart(&mut self, replica: Replica) -> Result<(), Halt> {
        let state = self.exchange.save(replica.index());
        self.collect()?;
        let broken = match self.sync.link {
            Link::Connection => self.cut_off(replica),
            Link::Datagram => Vec::new(),
        };
        self.members[replica.index()] = Member {
            presence: Presence::Running,
            armed: None,
        };
        self.network.set_deaf(self.exchange.step, replica, false);
        self.exchange.ask(replica.index(), Op::Load(replica, state));
        self.exchange.release(state);
        self.outdate_read(replica);
        let kept = self.sure.fall_back(replica, self.exchange.clocks.elapsed);
        self.note(Moment::Restart { replica, kept });
        self.read_after_request(replica)?;
        (broken.into_iter()).try_for_each(|peer| self.notice([peer, replica]))
    }

    pub(super) fn leave(&mut self, replica: Replica) -> Result<(), Halt> {
        let broken = self.cut_off(replica);
        self.members[replica.index()] = Member {
            presence: Presence::Left,
            armed: None,
        };
        (broken.into_iter()).try_for_each(|peer| self.notice([peer, replica]))
    }

    /// Breaks the links of a process that is gone, and returns the peers that had one.
    fn cut_off(&mut self, replica: Replica) -> Vec<Replica> {
        let mut peers: Vec<_> = self.cluster.peers(replica).collect();
        peers.retain(|&peer| self.network.is_up([replica, peer]));
        peers.iter().for_each(|&peer| self.cut([replica, peer]));
        self.unaware.retain(|&[end, _]| end != replica);
        peers
    }
}
