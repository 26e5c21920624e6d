//! What a one-update delta costs in a large state, beside the same in a small one.
//!
//! A merge that walked the state would show a ratio near 0.001.

use crdtkit::crdt::{ORMap, ORSet, Orswot};

use crate::measure::{print_row, race, time};
use crate::orswot::scatter;

const SMALL: u64 = 1_000;
const LARGE: u64 = 1_000_000;
/// How many removes are timed, and as many adds.
const PAIRS: u64 = 500;

pub fn run() {
    compare(
        "ORSet",
        |set: &mut ORSet<u64>, n| set.add(1, n).expect("a free counter"),
        |set, n| set.remove(&n),
        ORSet::merge_from,
    );
    compare(
        "Orswot",
        |set: &mut Orswot<u64>, n| set.add(1, n).expect("a free counter"),
        |set, n| set.remove(&n),
        Orswot::merge_from,
    );
    compare(
        "ORMap",
        |map: &mut ORMap<u64, u64>, n| map.add(1, n % 100, n).expect("a free counter"),
        |map, n| map.remove(&(n % 100), &n),
        ORMap::merge_from,
    );
}

fn compare<S: Default + Clone + PartialEq>(
    name: &str,
    add: fn(&mut S, u64) -> S,
    remove: fn(&mut S, u64) -> S,
    merge_from: fn(&mut S, &S),
) {
    let timer = |size: u64| {
        let mut before = S::default();
        (0..size).for_each(|n| drop(add(&mut before, scatter(n))));
        let mut after = before.clone();
        let mut deltas = Vec::new();
        for n in 0..PAIRS {
            deltas.push(remove(&mut after, scatter(n * size / PAIRS)));
            deltas.push(add(&mut after, scatter(size + n)));
        }
        move || {
            let mut state = before.clone();
            let seconds = time(|| deltas.iter().for_each(|d| merge_from(&mut state, d)));
            assert!(state == after, "the deltas must rebuild the writer's state");
            seconds / deltas.len() as f64
        }
    };
    print_row(
        &format!("`{name}` add or remove delta, into {LARGE} elements"),
        &format!("itself, into {SMALL}"),
        race(5, timer(LARGE), timer(SMALL)),
        |seconds| format!("{:.0} ns", seconds * 1e9),
    );
}
