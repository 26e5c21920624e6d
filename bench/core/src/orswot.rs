//! `Orswot` beside the one in `crdts`, with `u64` elements and replica ids on both sides.

use crdtkit::crdt::Orswot;
use crdts::{CmRDT, CvRDT};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::measure::{print_row, race, time};

const PEER: &str = "`crdts` 7.3.2";

type PeerSet = crdts::Orswot<u64, u64>;

// `read_ctx` and `contains` are the peer's cheap ways to a context; `read` copies every element.
fn peer_add(set: &mut PeerSet, replica: u64, element: u64) {
    set.apply(set.add(element, set.read_ctx().derive_add_ctx(replica)));
}

fn peer_remove(set: &mut PeerSet, element: u64) {
    set.apply(set.rm(element, set.contains(&element).derive_rm_ctx()));
}

/// Maps numbers one to one onto scattered ones. Ascending elements would flatter a sorted set.
pub fn scatter(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// One replica in both libraries.
#[derive(Clone, Default)]
struct Both {
    ours: Orswot<u64>,
    peer: PeerSet,
}

impl Both {
    fn add(&mut self, replica: u64, element: u64) {
        self.ours.add(replica, element).expect("a free counter");
        peer_add(&mut self.peer, replica, element);
    }

    fn remove(&mut self, element: u64) {
        self.ours.remove(&element);
        peer_remove(&mut self.peer, element);
    }

    fn merge_from(&mut self, other: &Self) {
        self.ours.merge_from(&other.ours);
        self.peer.merge(other.peer.clone());
    }

    fn assert_same_elements(&self) {
        let mut theirs = Vec::from_iter(self.peer.read().val);
        theirs.sort_unstable();
        assert!(self.ours.iter().eq(&theirs), "the libraries disagree");
    }
}

/// Two replicas of `size` elements each, of which nine in ten are shared.
fn diverged(size: u64) -> (Both, Both) {
    let shared = size / 10 * 9;
    let mut a = Both::default();
    (0..shared).for_each(|n| a.add(1, scatter(n)));
    let mut b = a.clone();
    for n in shared..size {
        a.add(1, scatter(n));
        b.add(2, scatter(n + size));
    }
    (a, b)
}

pub fn merges() {
    let millis = |seconds: f64| format!("{:.3} ms", seconds * 1e3);
    for (size, rounds) in [(1_000, 300), (100_000, 11), (1_000_000, 3)] {
        let (mut a, b) = diverged(size);

        // The peer's merge consumes its argument. Here its copy is made off the clock.
        let in_place = race(
            rounds,
            || {
                let mut target = a.ours.clone();
                time(|| target.merge_from(&b.ours))
            },
            || {
                let (mut target, source) = (a.peer.clone(), b.peer.clone());
                time(|| target.merge(source))
            },
        );
        let work = format!("`Orswot` merge in place, {size} elements");
        print_row(&work, PEER, in_place, millis);

        let peer_pure = || {
            let mut merged = a.peer.clone();
            merged.merge(b.peer.clone());
            merged
        };
        let pure = race(
            rounds,
            || time(|| a.ours.merge(&b.ours)),
            || time(peer_pure),
        );
        let work = format!("`Orswot` merge that keeps both inputs, {size} elements");
        print_row(&work, PEER, pure, millis);

        a.merge_from(&b);
        a.assert_same_elements();
    }
}

pub fn adds() {
    for (count, rounds) in [(1_000, 300), (100_000, 11), (1_000_000, 3)] {
        let ours = || {
            let mut set = Orswot::new();
            for n in 0..count {
                std::hint::black_box(set.add(1, scatter(n)).expect("a free counter"));
            }
            set
        };
        let peer = || {
            let mut set = PeerSet::new();
            (0..count).for_each(|n| peer_add(&mut set, 1, scatter(n)));
            set
        };
        print_row(
            &format!("`Orswot` adds, {count} new elements"),
            PEER,
            race(rounds, || time(ours), || time(peer)),
            |seconds| format!("{:.2} million/s", count as f64 / seconds / 1e6),
        );
    }
}

/// Three replicas add and remove at random, and sync after every 1,000 updates.
pub fn size_after_churn() {
    let mut rng = Pcg64::seed_from_u64(0);
    let mut synced = Both::default();
    for _ in 0..100 {
        let mut replicas = [synced.clone(), synced.clone(), synced.clone()];
        for _ in 0..1_000 {
            let (at, element) = (rng.random_range(0..3), rng.random_range(0..1_000));
            if rng.random() {
                replicas[at].add(at as u64 + 1, element);
            } else {
                replicas[at].remove(element);
            }
        }
        replicas.iter().for_each(|other| synced.merge_from(other));
    }
    synced.assert_same_elements();
    let ours = synced.ours.to_json().expect("integers serialize");
    let peer = serde_json::to_string(&synced.peer).expect("integers serialize");
    print_row(
        "`Orswot` JSON after 100000 updates over 1000 keys",
        PEER,
        (ours.len() as f64, peer.len() as f64),
        |bytes| format!("{:.1} kB", bytes / 1e3),
    );
}
