//! The tidy OR-Set trial with JSON snapshots: as the gate runs it, and with no harness around it.
//!
//! Three replicas make 80 updates each over five elements. Then, in each of four
//! rounds, every replica's snapshot reaches every other, a quarter of them twice.
//! crdtkit decodes each snapshot once. The peer is timed doing the same, and
//! decoding at each delivery as a first attempt would.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit::crdt::{ORSet, Scalar};
use crdtkit_harness::schedule::{Workload, tidy};
use crdtkit_harness::sim::Run;
use crdtkit_harness::subject::Behaviour;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::measure::{print_row, race, time};

const ELEMENTS: [&str; 5] = ["a", "b", "c", "d", "e"];
const SEEDS: u64 = 100;

trait Set: Default + Serialize + DeserializeOwned {
    fn add(&mut self, replica: u64, element: &str);
    fn remove(&mut self, element: &str);
    fn merge_from(&mut self, other: &Self);
    fn read(&self) -> Vec<String>;
}

impl Set for ORSet<String> {
    fn add(&mut self, replica: u64, element: &str) {
        ORSet::add(self, replica, element.to_owned()).expect("a free counter");
    }

    fn remove(&mut self, element: &str) {
        ORSet::remove(self, element);
    }

    fn merge_from(&mut self, other: &Self) {
        ORSet::merge_from(self, other);
    }

    fn read(&self) -> Vec<String> {
        self.iter().cloned().collect()
    }
}

/// The textbook OR-Set. It makes no deltas and checks nothing that it loads.
#[derive(Default, Serialize, Deserialize)]
struct Plain {
    tags: BTreeMap<String, BTreeSet<(u64, u64)>>,
    tombstones: BTreeSet<(u64, u64)>,
    counter: u64,
}

impl Set for Plain {
    fn add(&mut self, replica: u64, element: &str) {
        self.counter += 1;
        let tags = self.tags.entry(element.to_owned()).or_default();
        tags.insert((replica, self.counter));
    }

    fn remove(&mut self, element: &str) {
        let tags = self.tags.get(element).into_iter().flatten();
        self.tombstones.extend(tags);
    }

    fn merge_from(&mut self, other: &Self) {
        for (element, tags) in &other.tags {
            self.tags.entry(element.clone()).or_default().extend(tags);
        }
        self.tombstones.extend(&other.tombstones);
    }

    fn read(&self) -> Vec<String> {
        let all = self.tags.iter();
        let live = all.filter(|(_, tags)| !tags.is_subset(&self.tombstones));
        live.map(|(element, _)| element.clone()).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Decode {
    Once,
    AtEachDelivery,
}

/// What each replica reads at the end.
fn trial<S: Set>(seed: u64, decode: Decode) -> [Vec<String>; 3] {
    let mut rng = Pcg64::seed_from_u64(seed);
    let mut replicas: [S; 3] = Default::default();
    for (id, replica) in (1..).zip(&mut replicas) {
        for _ in 0..80 {
            let element = ELEMENTS[rng.random_range(0..ELEMENTS.len())];
            if rng.random_ratio(3, 5) {
                replica.add(id, element);
            } else {
                replica.remove(element);
            }
        }
    }
    for _ in 0..4 {
        let snapshots = replicas.each_ref().map(serde_json::to_string);
        for (from, json) in snapshots.into_iter().enumerate() {
            let json = json.expect("strings serialize");
            let mut decoded = None;
            for to in (0..3).filter(|&to| to != from) {
                for _ in 0..=u8::from(rng.random_ratio(1, 4)) {
                    decoded.take_if(|_| decode == Decode::AtEachDelivery);
                    let load = || serde_json::from_str(&json).expect("a saved state loads");
                    replicas[to].merge_from(decoded.get_or_insert_with(load));
                }
            }
        }
    }
    replicas.each_ref().map(S::read)
}

fn all_trials<S: Set>(decode: Decode) -> Vec<[Vec<String>; 3]> {
    (0..SEEDS).map(|seed| trial::<S>(seed, decode)).collect()
}

/// Generated, planned, run and judged.
fn gated_trials() {
    type Gated = Behaviour<ORSet<Scalar>>;
    let (profile, workload) = (Gated::profile(), Workload::default());
    for seed in 0..SEEDS {
        let run = Run::new(&tidy(seed, &profile, &workload), &profile, &mut {
            Gated::REAL
        });
        assert!(run.is_ok_and(|run| run.findings.iter().next().is_none()));
    }
}

pub fn run() {
    for (decode, how) in [
        (Decode::AtEachDelivery, "each delivery"),
        (Decode::Once, "each snapshot once"),
    ] {
        let ours = || all_trials::<ORSet<String>>(Decode::Once);
        let peer = || all_trials::<Plain>(decode);
        assert_eq!(ours(), peer(), "the two sets disagree");
        let name = format!("plain `BTreeMap` and serde_json, decoding {how}");
        let rate = |seconds| format!("{:.0}/s", SEEDS as f64 / seconds);
        let gated = race(30, || time(gated_trials), || time(peer));
        print_row(
            "`ORSet` trial, with generator and judge",
            &name,
            gated,
            rate,
        );
        let bare = race(30, || time(ours), || time(peer));
        print_row("`ORSet` trial, no harness", &name, bare, rate);
    }
}
