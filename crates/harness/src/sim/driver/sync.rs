//! The driver's part for a subject that makes its own messages. The harness is only its network
//! and its clock, so what a replica has seen is known only between bounds: each message carries what
//! its sender may have seen, and the world keeps what is sure whatever anyone reads. The judge adds
//! what reads reveal.

use std::collections::BTreeSet;

use super::Driver;
use super::network::{Network, Packet};
use crate::history::{Breakdown, Cause, Happening, Moment, Reader, Replica, Traffic, Update, View};
use crate::schedule::{Cluster, Reads, Step};
use crate::spec::{Link, Terms};
use crate::subject::post::{Signal, Stamp};
use crate::subject::{Halt, Op};

/// Deliveries that are asked for before their replies are looked at.
const BATCH: usize = 64;
/// A storm that has sent this much is too dear to meet again at every seed.
const HEAVY_STORM_BYTES: usize = 32 << 20;
const NO_MAIL: Happening = Happening::Skipped("there is no such message");

/// How long a cluster is given to settle.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounds {
    Promised,
    Fourfold,
}

pub(super) struct Running<'a> {
    cluster: Cluster,
    terms: &'a Terms,
    network: Network,
    /// The ends that have yet to be told of a break, each with its peer.
    unaware: BTreeSet<[Replica; 2]>,
    rounds: Rounds,
}

impl<'a> Running<'a> {
    pub fn new(cluster: Cluster, terms: &'a Terms, rounds: Rounds) -> Self {
        let (network, unaware) = (Network::new(terms.link), BTreeSet::new());
        Self {
            cluster,
            terms,
            network,
            unaware,
            rounds,
        }
    }

    pub fn into_traffic(self) -> Traffic {
        self.network.traffic
    }
}

impl<'a> Driver<'a> {
    fn running(&mut self) -> &mut Running<'a> {
        self.running
            .as_mut()
            .expect("only a cluster takes this step")
    }

    pub(super) fn run_cluster(&mut self, cluster: Cluster) -> Result<(), Halt> {
        let may = self.exchange.history.view_of(&Default::default());
        let stamp = |replica| Stamp {
            cluster,
            replica,
            may,
            turn: 0,
        };
        self.exchange.stamps = cluster.members().map(stamp).collect();
        cluster.members().for_each(|replica| self.admit(replica));
        cluster.members().for_each(|replica| self.glance(replica));
        for (index, step) in self.schedule.steps.iter().enumerate() {
            self.exchange.step = index;
            let happening = self.take_in_cluster(step)?;
            self.exchange.history.happenings.push(happening);
        }
        if self.schedule.reads == Reads::AtEnd {
            self.read_all(false, None);
        }
        self.collect()
    }

    #[expect(
        clippy::wildcard_enum_match_arm,
        reason = "validation leaves only the shared steps"
    )]
    fn take_in_cluster(&mut self, step: &Step) -> Result<Happening, Halt> {
        let index = self.exchange.step;
        if !matches!(step, Step::Update { .. } | Step::Tick { times: 1, .. }) {
            self.collect()?;
        }
        let Running {
            network, unaware, ..
        } = self.running();
        match *step {
            Step::Update {
                replica,
                ref update,
                ..
            } => {
                let happening = self.edit(replica, update, None)?;
                if !self.profile.data_type().reads_writer() {
                    self.glance(replica);
                }
                return Ok(happening);
            }
            Step::LinkUp { replica, peer } if network.is_up([replica, peer]) => {
                return Ok(Happening::Skipped("the link is up"));
            }
            Step::LinkUp { replica, peer } => self.raise([replica, peer])?,
            Step::LinkDown { replica, peer, .. } if !network.is_up([replica, peer]) => {
                return Ok(Happening::Skipped("the link is down"));
            }
            Step::LinkDown {
                replica,
                peer,
                unnoticed,
            } => {
                self.cut([replica, peer]);
                if !unnoticed {
                    self.notice([replica, peer]);
                    self.notice([peer, replica]);
                }
            }
            Step::Notice { replica, peer } if !unaware.contains(&[replica, peer]) => {
                return Ok(Happening::Skipped("there is no break to notice"));
            }
            Step::Notice { replica, peer } => self.notice([replica, peer]),
            Step::Receive(mail) => match network.deliver(index, mail) {
                Some(packet) => self.hand_over(packet),
                None => return Ok(NO_MAIL),
            },
            Step::Repeat(mail) => match network.repeat(index, mail) {
                Some(packet) => self.hand_over(packet),
                None => return Ok(NO_MAIL),
            },
            Step::Lose(mail) if network.lose(index, mail).is_none() => return Ok(NO_MAIL),
            Step::Lose(_) => {}
            Step::Tick { replica, times } => {
                (0..times).for_each(|_| self.signal(replica, Signal::Tick))
            }
            Step::Drain {} => self.drain()?,
            Step::Restart { replica, .. } => return self.restart_member(replica, step),
            Step::Settle {} if self.profile.is_app() => return self.settle(),
            Step::Settle {} => return Ok(Happening::Settled(self.settle_cluster()?)),
            Step::Compact { replica } => {
                self.take(step)?;
                self.glance(replica);
            }
            Step::Bulk(_) => step
                .parts()
                .try_for_each(|part| self.take_in_cluster(&part).map(drop))?,
            _ => return self.take(step),
        }
        Ok(Happening::Other)
    }

    /// Returns the first of the reads that end it.
    pub(super) fn settle_cluster(&mut self) -> Result<usize, Halt> {
        let Running {
            cluster,
            terms,
            rounds,
            ..
        } = *self.running();
        self.collect()?;
        for ends in cluster.links() {
            if !self.running().network.is_up(ends) {
                self.raise(ends)?;
            }
        }
        self.drain()?;
        self.tick_rounds(cluster, terms.rounds)?;
        if rounds == Rounds::Fourfold {
            self.read_all(false, None);
            self.tick_rounds(cluster, 3 * terms.rounds)?;
        }
        self.world.gather(cluster);
        cluster.members().for_each(|replica| self.refresh(replica));
        let everything = self
            .exchange
            .history
            .view_of(self.world.seen(Replica::at(0)).may());
        (self.exchange.stamps.iter_mut()).for_each(|stamp| stamp.may = everything);
        let first = self.exchange.next_read();
        self.read_all(false, None);
        let reads = first..self.exchange.next_read();
        self.running().network.traffic.settled.push(reads);
        Ok(first)
    }

    fn tick_rounds(&mut self, cluster: Cluster, rounds: u32) -> Result<(), Halt> {
        (0..rounds).try_for_each(|_| {
            cluster
                .members()
                .for_each(|replica| self.signal(replica, Signal::Tick));
            self.drain()
        })
    }

    fn drain(&mut self) -> Result<(), Halt> {
        self.collect()?;
        let (step, updates) = (self.exchange.step, self.world.events().len());
        let Running {
            cluster, network, ..
        } = self.running();
        let limit =
            10 * (network.in_flight() + usize::from(cluster.replicas).pow(2)) * (updates + 10);
        let mut deliveries = 0;
        while self.running().network.in_flight() > 0 {
            if deliveries == limit {
                return Err(self.storm(limit));
            }
            let batch = self
                .running()
                .network
                .in_flight()
                .min(BATCH)
                .min(limit - deliveries);
            for _ in 0..batch {
                let packet = self.running().network.deliver_oldest(step);
                self.hand_over(packet.expect("it is in flight"));
            }
            deliveries += batch;
            self.collect()?;
        }
        Ok(())
    }

    fn storm(&mut self, deliveries: usize) -> Halt {
        let is_heavy = self.exchange.outbox.sent.bytes > HEAVY_STORM_BYTES;
        let left = self.running().network.in_flight();
        Halt::Breakdown(Breakdown {
            step: self.exchange.step,
            request: "receive",
            handle: 0,
            is_scratch: false,
            kind: if is_heavy { Cause::Flood } else { Cause::Storm },
            cause: format!("after {deliveries} deliveries with no tick, {left} more in flight"),
            stderr: Vec::new(),
        })
    }

    /// Waits for all replies, and puts what they send on the links as these stand now. So it comes
    /// before any change to a link.
    fn collect(&mut self) -> Result<(), Halt> {
        let answered = self.exchange.flush();
        for envelope in std::mem::take(&mut self.exchange.outbox.envelopes) {
            self.running().network.accept(envelope);
        }
        self.exchange.outbox.in_flight = self.running().network.weight;
        answered
    }

    fn raise(&mut self, [replica, peer]: [Replica; 2]) -> Result<(), Halt> {
        self.notice([replica, peer]);
        self.notice([peer, replica]);
        self.collect()?;
        let step = self.exchange.step;
        self.running().network.switch(step, [replica, peer], true);
        if self.profile.has_link(Link::Connection) {
            self.signal(replica, Signal::Connect(peer));
            self.signal(peer, Signal::Connect(replica));
        }
        Ok(())
    }

    fn cut(&mut self, [replica, peer]: [Replica; 2]) {
        let step = self.exchange.step;
        let Running {
            terms,
            network,
            unaware,
            ..
        } = self.running();
        network.switch(step, [replica, peer], false);
        if terms.link == Link::Connection {
            unaware.extend([[replica, peer], [peer, replica]]);
        }
    }

    fn notice(&mut self, [replica, peer]: [Replica; 2]) {
        if self.running().unaware.remove(&[replica, peer]) {
            self.signal(replica, Signal::Disconnect(peer));
        }
    }

    fn restart_member(&mut self, replica: Replica, step: &Step) -> Result<Happening, Halt> {
        let state = self.save(replica);
        self.collect()?;
        let mut broken: Vec<_> = self.running().cluster.peers(replica).collect();
        let is_connection = self.profile.has_link(Link::Connection);
        broken.retain(|&peer| is_connection && self.running().network.is_up([replica, peer]));
        broken.iter().for_each(|&peer| self.cut([replica, peer]));
        self.running().unaware.retain(|&[end, _]| end != replica);
        self.exchange.placement.replicas.follow(step);
        self.ask(replica, Op::Load(replica, state));
        self.exchange.release(state);
        self.world.fall_back(replica);
        self.refresh(replica);
        self.note(Moment::Restart(replica));
        self.glance(replica);
        broken
            .into_iter()
            .for_each(|peer| self.notice([peer, replica]));
        Ok(Happening::Restarted(replica))
    }

    fn hand_over(
        &mut self,
        Packet {
            from,
            to,
            message,
            may,
            ..
        }: Packet,
    ) {
        let (history, stamp) = (
            &mut self.exchange.history,
            &mut self.exchange.stamps[to.index()],
        );
        if !history.views[stamp.may].covers(&history.views[may]) {
            let mut both = history.views[stamp.may].clone();
            both.join(&history.views[may]);
            stamp.may = history.view_of(&both);
        }
        self.signal(to, Signal::Receive(from, message));
    }

    fn signal(&mut self, replica: Replica, signal: Signal) {
        if matches!(signal, Signal::Tick) {
            self.exchange.outbox.allow_for_tick();
        }
        self.ask(replica, Op::Signal(signal));
        self.glance(replica);
    }

    /// Some faults heal, so most schedules read a replica after each request to it.
    fn glance(&mut self, replica: Replica) {
        if self.schedule.reads != Reads::AtEnd {
            self.read(replica, false);
        }
    }

    fn note(&mut self, moment: Moment) {
        let read = self.exchange.next_read();
        self.running().network.traffic.moments.push((read, moment));
    }

    /// Its reply may send the update, so a member is taken to have made it before it is asked.
    /// Returns what it may have seen until then.
    pub(super) fn presume_update(&mut self, writer: Replica, update: &Update) -> Option<View> {
        self.running.as_ref()?;
        self.exchange.outbox.allow_for_update(update);
        let (history, stamp) = (
            &mut self.exchange.history,
            &mut self.exchange.stamps[writer.index()],
        );
        let mut after = history.views[stamp.may].clone();
        after.include(self.world.next_id(writer));
        Some(std::mem::replace(&mut stamp.may, history.view_of(&after)))
    }

    /// Records the update that was presumed, or takes it back if an app has declined it.
    pub(super) fn confirm_update(&mut self, writer: Replica, may: View, happening: Happening) {
        if let Happening::Updated(event) = happening {
            return self.note(Moment::Update { event, may });
        }
        let presumed = std::mem::replace(&mut self.exchange.stamps[writer.index()].may, may);
        let stamps = self
            .exchange
            .outbox
            .envelopes
            .iter_mut()
            .map(|it| &mut it.stamp);
        stamps
            .filter(|it| it.may == presumed)
            .for_each(|it| it.may = may);
    }

    /// What the world has for a member of a cluster is only what it has surely seen.
    pub(super) fn widened(&self, reader: Reader) -> Reader {
        if let Reader::Replica(replica, sure) = reader
            && let Some(&Stamp { may, .. }) = self.exchange.stamps.get(replica.index())
        {
            return Reader::Between { replica, sure, may };
        }
        reader
    }
}
