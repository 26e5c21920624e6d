//! Every specification behind a sync layer: sound ones pass, and broken ones do not.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit_core::{LWWRegister, MVRegister, ORMap, ORSet, PNCounter, Scalar};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::schedule::{Cluster, Schedule, Workload, hostile};
use crdtkit_harness::sim::{Run, Standing, shrink};
use crdtkit_harness::spec::{Feature, Kind, Link, Profile, Topology};
use crdtkit_harness::subject::{Crdt, Outcome, Peer, PeerMethods, Post, Refusal, Seat};
use crdtkit_specimens::catalogue;
use crdtkit_specimens::reference::board::{Board, Kanban};
use crdtkit_specimens::reference::editor::Editor;
use crdtkit_specimens::reference::sequence::{MovableList, RichText, Text};
use crdtkit_specimens::reference::tree::Tree;

/// Sends its state at each tick, and writes to disk only when it updates. Its digests keep what it
/// has seen well below what it may have.
struct Gossip<T, const IS_CAUSAL: bool> {
    seat: Seat,
    state: T,
    disk: String,
    received: usize,
    /// Only a mutant sets it.
    is_stuck: bool,
}

impl<T: Crdt, const IS_CAUSAL: bool> Peer for Gossip<T, IS_CAUSAL> {
    type Message = String;

    fn profile() -> Profile {
        let mut profile = profile_under_sync::<T>();
        if T::new(1).mirror().is_none() {
            profile = profile.without(Feature::Mirror);
        }
        let profile = profile
            .sync(Link::Datagram)
            .topologies(&[Topology::Mesh, Topology::Chain])
            .rounds(4);
        if IS_CAUSAL && profile.kind != Kind::PnCounter {
            profile.causal()
        } else {
            profile
        }
    }

    fn new(seat: Seat) -> Self {
        let state = T::new(seat.replica);
        let disk = state.encode().unwrap();
        Self {
            seat,
            state,
            disk,
            received: 0,
            is_stuck: false,
        }
    }

    fn update(&mut self, update: &Update, post: &mut Post<Self>) -> Result<Outcome, Refusal> {
        let outcome = perform(&mut self.state, self.seat.replica, update)?;
        self.disk = self.state.encode()?;
        // A digest: it tells nothing, but the harness cannot know that.
        self.seat
            .peers
            .iter()
            .for_each(|&peer| post.send(peer, String::new()));
        Ok(outcome)
    }

    fn receive(&mut self, _: u64, state: String, _: &mut Post<Self>) -> Result<(), Refusal> {
        self.received += 1;
        if state.is_empty() {
            Ok(())
        } else {
            self.state.merge(&T::decode(&state)?)
        }
    }

    fn tick(&mut self, post: &mut Post<Self>) {
        let state = self.state.encode().unwrap();
        self.seat
            .peers
            .iter()
            .for_each(|&peer| post.send(peer, state.clone()));
    }

    fn read(&self) -> Value {
        self.state.read()
    }

    fn mirror(&self) -> Option<Value> {
        self.state.mirror()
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

pub fn perform<T: Crdt>(state: &mut T, writer: u64, update: &Update) -> Result<Outcome, Refusal> {
    let calls = T::BEHAVIOUR;
    Ok((calls.perform)(&calls, state, writer, update, false)?.with_delta(None))
}

/// `steps` are as in a trace.
pub fn star(replicas: u8, steps: &str) -> Schedule {
    let topology = Topology::Star;
    Schedule {
        cluster: Some(Cluster { topology, replicas }),
        steps: serde_json::from_str(steps).unwrap(),
        ..Schedule::default()
    }
}

fn short_schedules(seeds: std::ops::Range<u64>, profile: &Profile) -> Vec<Schedule> {
    let workload = Workload::default();
    let all = seeds.flat_map(|seed| hostile(seed, profile, &workload).collect::<Vec<_>>());
    all.filter(|schedule| schedule.steps.len() < 60).collect()
}

/// That of the type, without the features that `sync` cannot test.
pub fn profile_under_sync<T: Crdt>() -> Profile {
    use Feature::{BackwardRuns, Delta, ForwardRuns, LastingMarks, SharedRuns};
    let untested = [Delta, ForwardRuns, BackwardRuns, SharedRuns, LastingMarks];
    (untested.into_iter()).fold(T::profile().feature(Feature::Load), Profile::without)
}

/// The checks that fail, each with the first schedule on which it does.
pub fn failures<P: Peer>(
    methods: PeerMethods<P>,
    seeds: std::ops::Range<u64>,
) -> BTreeMap<&'static str, Schedule> {
    let (profile, mut failed) = (PeerMethods::<P>::profile(), BTreeMap::new());
    profile.validate().unwrap();
    for schedule in short_schedules(seeds, &profile) {
        schedule.validate(&profile).unwrap();
        let run = Run::new(&schedule, &profile, &mut { methods }).unwrap();
        failed.extend(run.is_slow.then(|| ("slow", schedule.clone())));
        for finding in run.findings.iter() {
            failed
                .entry(finding.check.definition().name)
                .or_insert(schedule.clone());
        }
    }
    failed
}

fn for_each_type(visit: &mut dyn FnMut(String, [BTreeSet<&'static str>; 2])) {
    fn try_type<T: Crdt>(seed: u64, visit: &mut dyn FnMut(String, [BTreeSet<&'static str>; 2])) {
        let mut sound = failures(PeerMethods::<Gossip<T, true>>::REAL, seed..seed + 1);
        sound.extend(failures(
            PeerMethods::<Gossip<T, false>>::REAL,
            seed + 20..seed + 21,
        ));
        // It takes a state in the place of its own, and soon gets its own back from a neighbour.
        let receive = |this: &mut Gossip<T, false>, from, state: String, post: &mut _| {
            if !state.is_empty() && this.received == 1 {
                this.state = T::decode(&state)?;
            }
            this.receive(from, state, post)
        };
        let forgetful = failures(
            PeerMethods {
                receive,
                ..PeerMethods::REAL
            },
            seed..seed + 1,
        );
        visit(
            T::profile().name,
            [sound, forgetful].map(|it| it.into_keys().collect()),
        );
    }
    try_type::<ORSet<Scalar>>(0, visit);
    try_type::<PNCounter>(1, visit);
    try_type::<LWWRegister<Scalar>>(2, visit);
    try_type::<MVRegister<Scalar>>(3, visit);
    try_type::<ORMap<String, Scalar>>(4, visit);
    try_type::<Text>(5, visit);
    try_type::<MovableList>(6, visit);
    try_type::<RichText>(7, visit);
    try_type::<Editor>(11, visit);
    try_type::<Tree>(8, visit);
    try_type::<Board>(9, visit);
    try_type::<Kanban>(10, visit);
}

#[test]
fn every_spec_passes_a_sound_layer_and_fails_one_that_forgets() {
    for_each_type(&mut |name, [sound, forgetful]| {
        assert_eq!(sound, BTreeSet::new(), "{name}");
        assert!(
            forgetful
                .iter()
                .any(|&check| !["liveness", "crash", "slow"].contains(&check)),
            "{name}: {forgetful:?}"
        );
    });
}

#[test]
fn a_layer_that_needs_more_rounds_is_slow_and_not_faulty() {
    let profile = PeerMethods::<Gossip<ORSet<Scalar>, true>>::profile().rounds(1);
    let runs = short_schedules(0..8, &profile).into_iter().map(|schedule| {
        Run::new(&schedule, &profile, &mut {
            PeerMethods::<Gossip<ORSet<Scalar>, true>>::REAL
        })
        .unwrap()
    });
    assert!(
        runs.filter(|run| run.is_slow)
            .inspect(|run| assert_eq!(run.findings.iter().count(), 0))
            .count()
            > 0
    );
}

#[test]
fn a_lasting_divergence_is_not_called_slowness() {
    type Layer = Gossip<ORSet<Scalar>, true>;
    // It goes wrong only in its first ticks, which a longer first settling would use up.
    let purges = PeerMethods {
        receive: |this: &mut Layer, from, state: String, post| {
            this.receive(from, state.clone(), post)?;
            this.is_stuck |= this.seat.replica == 2 && state.is_empty() && this.received < 8;
            if this.is_stuck {
                this.state = Crdt::decode(&this.disk)?;
            }
            Ok(())
        },
        ..PeerMethods::REAL
    };
    let schedule = star(
        2,
        r#"[{"update":{"replica":"r02","does":{"action":"add","element":"a"}}}, {"settle":{}},
            {"update":{"replica":"r01","does":{"action":"remove","element":"a"}}}, {"settle":{}}]"#,
    );
    let profile = PeerMethods::<Layer>::profile().topologies(&[Topology::Star]);
    let run = Run::new(&schedule, &profile, &mut { purges }).unwrap();
    assert!(!run.is_slow);
    assert_eq!(run.findings.iter().next().unwrap().step, 3);
}

#[test]
fn the_faults_of_a_sync_layer_shrink_to_ten_steps() {
    let mutants = catalogue::all()
        .into_iter()
        .filter(|it| it.is_mutant() && it.profile.is_sync());
    for mutant in mutants {
        let (profile, subject) = (&mutant.profile, &mut *(mutant.factory)());
        let case = short_schedules(0..4, profile)
            .into_iter()
            .find_map(|schedule| {
                let run = Run::new(&schedule, profile, subject).unwrap();
                Some(run.case(&schedule, run.findings.iter().next()?))
            });
        let (case, standing) = shrink(
            case.expect(&mutant.name),
            profile,
            &mutant.factory,
            Watch::start(),
        );
        assert_eq!(standing, Standing::Minimal, "{}", mutant.name);
        assert!(
            case.schedule.steps.len() <= 10,
            "{}: {:?}",
            mutant.name,
            case.schedule
        );
    }
}
