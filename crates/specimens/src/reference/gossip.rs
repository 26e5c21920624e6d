//! A set behind a protocol for datagrams. At each tick it sends its state to every neighbour that
//! has not acknowledged the latest version.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crdtkit_core::{Orswot, Scalar};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::spec::{Feature, Kind, Link, Profile, Topology};
use crdtkit_harness::subject::{Crdt, Outcome, Peer, Post, Refusal, Seat};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Versioned {
    pub version: u64,
    pub set: Orswot<Scalar>,
}

#[derive(Serialize, Deserialize)]
pub enum Datagram {
    State(Versioned),
    Ack(u64),
}

pub struct GossipSet {
    pub seat: Seat,
    pub state: Versioned,
    /// As it was just after the last own update.
    pub own_last: Versioned,
    /// By neighbour, the greatest version that it has acknowledged.
    pub acked: BTreeMap<u64, u64>,
}

impl Peer for GossipSet {
    type Message = Datagram;

    fn profile() -> Profile {
        Profile::new("GossipSet", Kind::OrSet)
            .feature(Feature::Load)
            .sync(Link::Datagram)
            .topologies(&[Topology::Mesh, Topology::Star, Topology::Chain])
            .causal()
            .rounds(4)
    }

    fn new(seat: Seat) -> Self {
        let (state, own_last, acked) = Default::default();
        Self {
            seat,
            state,
            own_last,
            acked,
        }
    }

    fn update(&mut self, update: &Update, _: &mut Post<Self>) -> Result<Outcome, Refusal> {
        Crdt::update(&mut self.state.set, self.seat.replica, update)?;
        self.state.version += 1;
        self.own_last.clone_from(&self.state);
        Ok(Outcome::done())
    }

    fn receive(
        &mut self,
        from: u64,
        datagram: Datagram,
        post: &mut Post<Self>,
    ) -> Result<(), Refusal> {
        match datagram {
            Datagram::State(Versioned { version, set }) => {
                let before = self.state.set.clone();
                self.state.set.merge_from(&set);
                self.state.version += u64::from(self.state.set != before);
                post.send(from, Datagram::Ack(version));
            }
            Datagram::Ack(version) => {
                let acked = self.acked.entry(from).or_default();
                *acked = version.max(*acked);
            }
        }
        Ok(())
    }

    fn read(&self) -> Value {
        Crdt::read(&self.state.set)
    }

    fn tick(&mut self, post: &mut Post<Self>) {
        for &peer in &self.seat.peers {
            if self.acked.get(&peer).copied().unwrap_or(0) < self.state.version {
                post.send(peer, Datagram::State(self.state.clone()));
            }
        }
    }

    fn save(&self) -> Result<String, Refusal> {
        Ok(serde_json::to_string(&self.state)?)
    }

    fn load(seat: Seat, saved: &str) -> Result<Self, Refusal> {
        let state: Versioned = serde_json::from_str(saved)?;
        Ok(Self {
            own_last: state.clone(),
            state,
            ..<Self as Peer>::new(seat)
        })
    }
}
