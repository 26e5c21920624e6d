//! Every specification behind a server with timers, late saves and crash points.

use std::time::Duration;

use crdtkit_core::{LWWRegister, MVRegister, ORMap, ORSet, PNCounter, Scalar};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::schedule::{Workload, hostile};
use crdtkit_harness::spec::{Feature, Hub, Kind, Link, Profile};
use crdtkit_harness::subject::{Crdt, Outcome, Peer, PeerMethods, Post, Refusal, Seat};
use crdtkit_specimens::reference::board::{Board, Kanban};
use crdtkit_specimens::reference::editor::Editor;
use crdtkit_specimens::reference::sequence::{MovableList, RichText, Text};
use crdtkit_specimens::reference::tree::Tree;

use crate::sync::{failures, perform, profile_under_sync};

/// Sends its whole state at each change. A client saves within its own update, and all else is
/// saved a little later.
struct Stored<T> {
    seat: Seat,
    writer: u64,
    state: T,
    disk: String,
    save_at: Option<u64>,
}

impl<T: Crdt> Stored<T> {
    fn spread(&self, post: &mut Post<Self>) {
        let state = self.state.encode().unwrap();
        (self.seat.peers.iter()).for_each(|&peer| post.send(peer, state.clone()));
    }

    fn flush(&mut self, post: &mut Post<Self>) {
        (self.disk, self.save_at) = (self.state.encode().unwrap(), None);
        post.wrote(self);
    }
}

impl<T: Crdt> Peer for Stored<T> {
    type Message = String;

    fn profile() -> Profile {
        let profile = profile_under_sync::<T>().feature(Feature::CrashPoints);
        (profile.sync(Link::Connection).hub(Hub::Store)).settle(Duration::from_secs(1))
    }

    fn new(seat: Seat) -> Self {
        // The specification breaks a register's ties by the replica's number.
        let is_ranked = T::profile().kind == Kind::LwwRegister;
        let writer = if is_ranked {
            seat.replica
        } else {
            seat.seed.into()
        };
        let state = T::new(writer);
        Self {
            disk: state.encode().unwrap(),
            seat,
            writer,
            state,
            save_at: None,
        }
    }

    fn update(&mut self, update: &Update, post: &mut Post<Self>) -> Result<Outcome, Refusal> {
        let outcome = perform(&mut self.state, self.writer, update)?;
        self.spread(post);
        self.flush(post);
        Ok(outcome)
    }

    fn connect(&mut self, _: u64, post: &mut Post<Self>) {
        self.spread(post);
    }

    fn receive(&mut self, _: u64, state: String, post: &mut Post<Self>) -> Result<(), Refusal> {
        let before = self.state.encode()?;
        self.state.merge(&T::decode(&state)?)?;
        if self.state.encode()? != before {
            self.save_at.get_or_insert(post.now() + 300);
            if self.seat.hub == Some(self.seat.replica) {
                self.spread(post);
            }
        }
        Ok(())
    }

    fn tick(&mut self, post: &mut Post<Self>) {
        self.flush(post);
    }

    fn wake(&self) -> Option<u64> {
        self.save_at
    }

    fn read(&self) -> Value {
        self.state.read()
    }

    fn broken(&self) -> Vec<&'static str> {
        (T::BEHAVIOUR.broken)(&self.state)
    }

    fn save(&self) -> Result<String, Refusal> {
        Ok(self.disk.clone())
    }

    fn load(seat: Seat, saved: &str) -> Result<Self, Refusal> {
        Ok(Self {
            state: T::decode(saved)?,
            disk: saved.into(),
            ..Self::new(seat)
        })
    }
}

fn passes_and_fails<T: Crdt>(seed: u64) {
    let name = T::profile().name;
    let sound = failures(PeerMethods::<Stored<T>>::REAL, seed..seed + 1);
    assert!(sound.is_empty(), "{name}: {sound:?}");
    // Clients that stay make up for this server, and agree with each other.
    let never_saves = PeerMethods {
        tick: |this: &mut Stored<T>, _| this.save_at = None,
        ..PeerMethods::REAL
    };
    let failed = failures(never_saves, seed..seed + 1);
    let is_judged = |check: &&str| !["liveness", "crash", "slow"].contains(check);
    assert!(failed.keys().any(is_judged), "{name}: {failed:?}");
}

#[test]
fn every_spec_passes_a_sound_store_and_fails_one_that_never_saves() {
    passes_and_fails::<ORSet<Scalar>>(0);
    passes_and_fails::<PNCounter>(1);
    passes_and_fails::<LWWRegister<Scalar>>(2);
    passes_and_fails::<MVRegister<Scalar>>(3);
    passes_and_fails::<ORMap<String, Scalar>>(4);
    passes_and_fails::<Text>(5);
    passes_and_fails::<MovableList>(6);
    passes_and_fails::<RichText>(7);
    passes_and_fails::<Editor>(11);
    passes_and_fails::<Tree>(8);
    passes_and_fails::<Board>(9);
    passes_and_fails::<Kanban>(10);
}

#[test]
fn the_schedules_of_a_server_are_valid_at_any_size() {
    let profiles = [
        PeerMethods::<Stored<Text>>::profile(),
        PeerMethods::<Stored<Board>>::profile(),
    ];
    for (profile, seed) in profiles.iter().cycle().zip(0..48) {
        let profile = profile
            .clone()
            .hub([Hub::Store, Hub::Relay, Hub::Peer][seed % 3]);
        let workload = Workload {
            replicas: [1, 2, 3, 3, 9][seed % 5],
            ..Workload::default()
        };
        for schedule in hostile(seed as u64, &profile, &workload) {
            assert_eq!(schedule.validate(&profile), Ok(()), "seed {seed}");
            assert_eq!(schedule.validate_form(profile.kind), Ok(()), "seed {seed}");
        }
    }
}

#[test]
fn a_client_that_has_shown_an_insert_makes_it_safe() {
    let unloads_unsaved = PeerMethods {
        disconnect: |this: &mut Stored<Text>, _, _| {
            if this.seat.hub == Some(this.seat.replica) {
                this.state = Text::decode(&this.disk).unwrap();
            }
        },
        ..PeerMethods::REAL
    };
    let steps = r#"[
        {"link-up":{"replica":"r01","peer":"r02"}}, {"link-up":{"replica":"r01","peer":"r03"}},
        {"update":{"replica":"r02","does":{"action":"insert","index":0,"text":"a"}}},
        {"drain":{}}, {"leave":{"replica":"r02"}}, {"leave":{"replica":"r03"}},
        {"restart":{"replica":"r01"}},
        {"join":{"replica":"r04"}}, {"settle":{}}
    ]"#;
    let mut schedule = crate::sync::star(4, steps);
    let fails = |schedule: &_| {
        let profile = PeerMethods::<Stored<Text>>::profile();
        let run = crdtkit_harness::sim::Run::new(schedule, &profile, &mut { unloads_unsaved });
        run.unwrap().findings.iter().next().is_some()
    };
    assert!(!fails(&schedule), "a crash of the hub excuses the loss");
    schedule.steps.remove(6);
    assert!(fails(&schedule));
}
