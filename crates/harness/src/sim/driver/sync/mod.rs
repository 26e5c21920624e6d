//! Drives a subject that makes its own messages. The harness is only its network and its clock, so
//! what a replica has seen is known only between bounds. Each message carries what its sender may
//! have seen, and [`sure`] keeps what is certain whatever anyone reads. The judge adds what reads
//! reveal.

mod flow;
mod links;
mod members;
mod network;
mod settle;
mod stalls;
mod sure;
mod time;
mod updates;

use std::collections::{BTreeMap, BTreeSet};

use self::members::{Member, Presence};
use self::network::Network;
use self::sure::SureSets;
use super::exchange::Exchange;
use super::repairs::settle_app;
use crate::history::{Happening, History, Moment, Reader, Replica};
use crate::schedule::{Cluster, Reads, Schedule, Step};
use crate::spec::{Link, Profile, SyncProfile};
use crate::subject::post::{Signal, Stamp};
use crate::subject::{Halt, Op, Subject, SubjectError};

const NO_MAIL: Happening = Happening::Skipped("there is no such message");

pub fn drive(
    schedule: &Schedule,
    profile: &Profile,
    subject: &mut dyn Subject,
    lengthened: Option<usize>,
) -> Result<History, SubjectError> {
    let (cluster, sync) = (schedule.cluster.zip(profile.sync.as_ref()))
        .expect("a valid schedule has a cluster only for a subject with `sync`");
    let mut driver = Driver {
        schedule,
        profile,
        sync,
        cluster,
        exchange: Exchange::for_schedule(schedule, profile, subject)?,
        network: Network::new(sync.link),
        members: Member::all(schedule, cluster),
        sure: SureSets::new(cluster, sync),
        unaware: BTreeSet::new(),
        serials: BTreeMap::new(),
        hub_read: None,
        lengthened,
        has_ticked_unasked: false,
    };
    driver.network.traffic.store = cluster.hub().filter(|_| sync.hub.keeps());
    let outcome = driver.run();
    Ok(History {
        events: driver.sure.events,
        traffic: Some(driver.network.traffic),
        ..driver.exchange.close(outcome)?
    })
}

/// A member's handle is its place in the cluster.
struct Driver<'a> {
    schedule: &'a Schedule,
    profile: &'a Profile,
    sync: &'a SyncProfile,
    cluster: Cluster,
    exchange: Exchange<'a>,
    network: Network,
    members: Vec<Member>,
    sure: SureSets,
    /// The ends that have yet to be told of a break, each with its peer.
    unaware: BTreeSet<[Replica; 2]>,
    /// By writer and `serial`, the event of each update. One that an app declined has none.
    serials: BTreeMap<(Replica, u32), Option<usize>>,
    /// The hub's last read, unless it has been asked anything since.
    hub_read: Option<usize>,
    /// The settling, counted from 0, that takes four times as long and ends the run.
    lengthened: Option<usize>,
    has_ticked_unasked: bool,
}

impl Driver<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        let (cluster, may) = (
            self.cluster,
            self.exchange.history.view_of(&Default::default()),
        );
        let stamp = |replica| Stamp {
            cluster,
            replica,
            may,
            serial: None,
            turn: 0,
        };
        self.exchange.stamps = cluster.members().map(stamp).collect();
        for replica in cluster.members() {
            self.exchange.ask(replica.index(), Op::New(replica));
        }
        cluster
            .members()
            .try_for_each(|it| self.read_after_request(it))?;
        for (index, step) in self.schedule.steps.iter().enumerate() {
            self.exchange.step = index;
            let happening = self.take(step)?;
            self.exchange.end_step(happening);
            if self
                .lengthened
                .is_some_and(|it| it < self.network.traffic.settled.len())
            {
                break;
            }
        }
        if self.schedule.reads == Reads::AtEnd {
            cluster.members().try_for_each(|it| self.read(it))?;
        }
        self.collect()
    }

    #[expect(
        clippy::wildcard_enum_match_arm,
        reason = "validation refuses the steps that carry states"
    )]
    fn take(&mut self, step: &Step) -> Result<Happening, Halt> {
        let index = self.exchange.step;
        // These two change no link, so their requests can wait for a batch.
        if !matches!(step, Step::Update { .. } | Step::Tick { times: 1, .. }) {
            self.collect()?;
        }
        if let Some(objection) = self.objection(step) {
            return Ok(Happening::Skipped(objection));
        }
        match *step {
            Step::Update {
                replica,
                ref update,
                ..
            } => return self.update(replica, update),
            Step::LinkUp { replica, peer } => self.raise([replica, peer])?,
            Step::LinkDown {
                replica,
                peer,
                unnoticed,
            } => {
                self.cut([replica, peer]);
                if !unnoticed {
                    self.notice([replica, peer])?;
                    self.notice([peer, replica])?;
                }
            }
            Step::Notice { replica, peer } => self.notice([replica, peer])?,
            Step::Receive(mail) => match self.network.deliver(index, mail) {
                Some(packet) => self.hand_over(packet)?,
                None => return Ok(NO_MAIL),
            },
            Step::Repeat(mail) => match self.network.repeat(index, mail) {
                Some(packet) => self.hand_over(packet)?,
                None => return Ok(NO_MAIL),
            },
            Step::Lose(mail) if self.network.lose(index, mail).is_none() => return Ok(NO_MAIL),
            Step::Lose(_) | Step::Skew { .. } => {}
            Step::Stall { from, to, after } => self.network.stalls.add([from, to], after),
            Step::Resume {} => self.network.resume(),
            Step::Drain {} => self.drain()?,
            Step::Flow { messages } => self.flow(messages as usize)?,
            Step::Tick { replica, times } => {
                (0..times).try_for_each(|_| self.signal(replica, Signal::Tick))?
            }
            Step::Wait { ms, deliver } => self.wait(ms.into(), deliver)?,
            Step::Restart { replica, .. } => {
                self.exchange.placement.replicas.follow(step);
                self.restart(replica)?;
                return Ok(Happening::Restarted(replica));
            }
            Step::Arm {
                replica,
                writes,
                before,
            } => self.arm(replica, writes, before)?,
            Step::Leave { replica } => self.leave(replica)?,
            Step::Join { replica } => self.members[replica.index()].presence = Presence::Running,
            Step::Settle {} if self.profile.is_app() => {
                return settle_app(self, self.schedule, self.profile);
            }
            Step::Settle {} => return self.settle().map(Happening::Settled),
            Step::Compact { replica } => {
                self.request(replica, Op::Compact)?;
                self.read_after_request(replica)?;
            }
            Step::Expect { replica, ref value } => {
                self.read_authority()?;
                let (read, value) = self.exchange.expect(value);
                self.read(replica)?;
                return Ok(if self.is_readable(replica) {
                    Happening::Expected(read, value)
                } else {
                    Happening::Skipped("the replica has crashed")
                });
            }
            Step::Cursor { replica, .. } | Step::Locate { replica, .. } => {
                if self.members[replica.index()].armed.is_some() {
                    return Ok(Happening::Skipped("the replica is about to crash"));
                }
                let reader = (replica.index(), self.reader(replica));
                return self
                    .exchange
                    .take_cursor_step(step, reader, &self.sure.events);
            }
            Step::Bulk(_) => {
                for part in step.parts() {
                    let happening = self.take(&part)?;
                    self.exchange.end_part(step, happening);
                }
            }
            _ => unreachable!("a cluster has no such step"),
        }
        Ok(Happening::Other)
    }

    /// Why the step has no meaning now, if it has none.
    fn objection(&self, step: &Step) -> Option<&'static str> {
        if let Step::LinkUp { replica, peer } = *step
            && self.network.is_up([replica, peer])
        {
            Some("the link is up")
        } else if let Step::LinkDown { replica, peer, .. } = *step {
            (!self.network.is_up([replica, peer])).then_some("the link is down")
        } else if let Step::Notice { replica, peer } = *step {
            (!self.unaware.contains(&[replica, peer])).then_some("there is no break to notice")
        } else {
            self.absence(step)
        }
    }

    /// Waits for all replies, and acts on them. What they send goes on the links as these stand now,
    /// so this comes before any change to a link.
    fn collect(&mut self) -> Result<(), Halt> {
        let answered = self.exchange.flush();
        for envelope in std::mem::take(&mut self.exchange.outbox.envelopes) {
            if envelope.stream.is_some() && self.sync.link != Link::Connection {
                let cause = "`stream` is tested only with the link `connection`";
                return Err(self.exchange.unusable(cause));
            }
            self.network.accept(envelope);
        }
        answered?;
        self.take_crashes()?;
        self.exchange.outbox.in_flight = self.network.weight;
        self.take_told()?;
        self.refuse_idle_timers()
    }

    /// Asks a member, unless it is gone. One that may crash gets one request at a time.
    fn request(&mut self, replica: Replica, op: Op) -> Result<(), Halt> {
        if self.members[replica.index()].is_alive() {
            self.exchange.ask(replica.index(), op);
            self.outdate_read(replica);
        }
        self.collect_if_armed(replica)
    }

    fn collect_if_armed(&mut self, replica: Replica) -> Result<(), Halt> {
        match self.members[replica.index()].armed {
            Some(_) => self.collect(),
            None => Ok(()),
        }
    }

    fn signal(&mut self, replica: Replica, signal: Signal) -> Result<(), Halt> {
        if matches!(signal, Signal::Tick) {
            self.exchange.outbox.allow_for_tick();
        }
        let may = &self.exchange.history.views[self.exchange.stamps[replica.index()].may];
        if matches!(signal, Signal::Tick | Signal::Receive(..)) && may != self.sure.of(replica) {
            self.exchange.writers.note_arrival(replica);
        }
        self.request(replica, Op::Signal(signal))?;
        self.read_after_request(replica)
    }

    fn reader(&mut self, replica: Replica) -> Reader {
        Reader::Between {
            replica,
            sure: self.exchange.history.view_of(self.sure.of(replica)),
            may: self.exchange.stamps[replica.index()].may,
        }
    }

    /// Whether it is there to be read. A hub may only serve.
    fn is_readable(&self, replica: Replica) -> bool {
        self.members[replica.index()].presence == Presence::Running
            && self.cluster.is_read(replica, self.sync)
    }

    fn outdate_read(&mut self, replica: Replica) {
        self.hub_read
            .take_if(|_| self.cluster.hub() == Some(replica));
    }

    /// A client's read is held to what an authority has committed so far. So the hub is read
    /// first, if that may have changed.
    fn read_authority(&mut self) -> Result<(), Halt> {
        match self.cluster.hub() {
            Some(hub) if self.profile.has_authority() && self.hub_read.is_none() => self.read(hub),
            Some(_) | None => Ok(()),
        }
    }

    fn read(&mut self, replica: Replica) -> Result<(), Halt> {
        if self.is_readable(replica) {
            if self.cluster.hub() == Some(replica) {
                self.hub_read = Some(self.exchange.next_read());
            } else {
                self.read_authority()?;
            }
            let reader = self.reader(replica);
            self.exchange.read(replica.index(), reader, false);
        }
        self.collect_if_armed(replica)
    }

    /// Reads the replica, unless the schedule reads only at its end. Some faults heal, so most
    /// schedules read after each request.
    fn read_after_request(&mut self, replica: Replica) -> Result<(), Halt> {
        match self.schedule.reads {
            Reads::AtEnd => Ok(()),
            Reads::EveryStep | Reads::Involved => self.read(replica),
        }
    }

    fn note(&mut self, moment: Moment) {
        let read = self.exchange.next_read();
        self.network.traffic.moments.push((read, moment));
    }
}
