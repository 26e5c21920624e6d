//! A sync layer through the `Peer` trait.

use std::collections::BTreeSet;

use crdtkit::{Gate, Kind, Link, Outcome, Peer, Post, Profile, Refusal, Seat, Update, Value};

/// Tells its neighbours all that it has at each tick, unless it is mute.
struct Tags<const IS_MUTE: bool>(Vec<u64>, BTreeSet<String>);

impl<const IS_MUTE: bool> Peer for Tags<IS_MUTE> {
    type Message = Vec<String>;

    fn profile() -> Profile {
        let name = if IS_MUTE { "MuteTags" } else { "Tags" };
        Profile::new(name, Kind::GSet)
            .sync(Link::Datagram)
            .rounds(1)
    }

    fn new(seat: Seat) -> Self {
        Self(seat.peers, Default::default())
    }

    fn update(&mut self, update: &Update, _: &mut Post<Self>) -> Result<Outcome, Refusal> {
        let element = update.field("element").unwrap();
        self.1.insert(element.as_str().unwrap().into());
        Ok(Outcome::done())
    }

    fn receive(&mut self, _: u64, tags: Vec<String>, _: &mut Post<Self>) -> Result<(), Refusal> {
        self.1.extend(tags);
        Ok(())
    }

    fn tick(&mut self, post: &mut Post<Self>) {
        for &peer in self.0.iter().filter(|_| !IS_MUTE) {
            post.send(peer, self.1.iter().cloned().collect());
        }
    }

    fn read(&self) -> Value {
        self.1.iter().map(String::as_str).collect()
    }
}

#[test]
fn a_peer_passes_and_its_own_mutant_is_caught() {
    let gate = || Gate::of_peer::<Tags<false>>().seeds(0..2).no_regressions();
    gate().peer_mutant::<Tags<true>>().check();
    let uncaught = std::panic::catch_unwind(|| gate().peer_mutant::<Tags<false>>().check());
    assert!(uncaught.is_err());
}
