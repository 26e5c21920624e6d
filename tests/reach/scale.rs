//! Types that are right until a count, or an id, passes some limit.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit::{Crdt, Kind, Profile, Refusal, Update, Value};
use serde::{Deserialize, Serialize};

use crate::{fails_with, failure, passes};

/// A state is sent in pages, each of which begins one element too late.
#[derive(Default, Serialize, Deserialize)]
struct Paged<const PAGE: usize>(BTreeSet<Value>);

impl<const PAGE: usize> Crdt for Paged<PAGE> {
    fn profile() -> Profile {
        Profile::new("Paged", Kind::GSet)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, _: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        self.0.extend(update.field("element"));
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        let elements = Vec::from_iter(other.0.iter().cloned());
        for (number, page) in elements.chunks(PAGE).enumerate() {
            self.0.extend(page[number.min(1)..].iter().cloned());
        }
        Ok(())
    }

    fn read(&self) -> Value {
        self.0.iter().collect()
    }
}

#[test]
fn a_key_that_is_lost_between_pages_is_found_by_its_count() {
    passes::<Paged<{ usize::MAX }>>();
    fails_with::<Paged<200>>("r01 adds 201 elements");
    let report = failure::<Paged<512>>();
    assert!(report.contains("r01 adds 513 elements"), "{report}");
    assert!(report.contains("missing:  \"e99\""), "{report}");
}

/// Each writer's number of updates and their sum. It has room for `WRITERS` of them, and counts
/// updates up to `UPDATES`. An id keeps its low `BITS`, and is read in this `RADIX`.
#[derive(Default, Serialize, Deserialize)]
struct Counter<const WRITERS: usize, const UPDATES: u64, const BITS: u32, const RADIX: u32>(
    BTreeMap<u64, (u64, u64)>,
);

impl<const WRITERS: usize, const UPDATES: u64, const BITS: u32, const RADIX: u32> Crdt
    for Counter<WRITERS, UPDATES, BITS, RADIX>
{
    fn profile() -> Profile {
        Profile::new("Counter", Kind::GCounter)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let Update::Increment { amount } = update else {
            unreachable!()
        };
        // As in C, only a leading zero changes the radix.
        let radix = if replica < 10 { RADIX } else { 10 };
        let id = u64::from_str_radix(&format!("{replica:02}"), radix)? % (1 << BITS);
        let (count, sum) = self.0.entry(id).or_default();
        (*count, *sum) = ((*count + 1) % UPDATES, *sum + amount);
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        for (&id, &theirs) in &other.0 {
            if self.0.len() < WRITERS || self.0.contains_key(&id) {
                let ours = self.0.entry(id).or_default();
                *ours = theirs.max(*ours);
            }
        }
        Ok(())
    }

    fn read(&self) -> Value {
        self.0.values().map(|(_, sum)| sum).sum::<u64>().into()
    }
}

type Clock<const WRITERS: usize, const UPDATES: u64> = Counter<WRITERS, UPDATES, 31, 10>;
type Ids<const BITS: u32, const RADIX: u32> = Counter<{ usize::MAX }, { u64::MAX }, BITS, RADIX>;

#[test]
fn a_clock_with_room_for_few_writers_is_found() {
    passes::<Ids<31, 10>>();
    fails_with::<Clock<5, { u64::MAX }>>("r06");
    fails_with::<Clock<32, { u64::MAX }>>(" times");
}

#[test]
fn a_count_that_wraps_is_found() {
    fails_with::<Clock<{ usize::MAX }, 1024>>(" times");
}

#[test]
fn an_id_that_is_misread_is_found() {
    fails_with::<Ids<31, 8>>("invalid digit");
    fails_with::<Ids<8, 10>>("all have one width");
    fails_with::<Ids<16, 10>>("all have one width");
}
