//! An app as a Rust type: it declines, states an invariant, and has deltas of a type of their own.

use std::collections::BTreeMap;

use crdtkit::{Feature, Gate, Kind, Outcome, Profile, Refusal, Replicated, Schema, Update, Value};
use serde::{Deserialize, Serialize};

const QUOTA: u64 = 3;
const WITHIN_QUOTA: &str = "no voter is past the quota";

/// Each voter's count, or with `IS_SHARED` one count that all of them write.
#[derive(Serialize, Deserialize)]
struct Poll<const IS_SHARED: bool>(BTreeMap<u64, u64>);

#[derive(Serialize, Deserialize)]
struct Ballot {
    voter: u64,
    count: u64,
}

impl<const IS_SHARED: bool> Replicated for Poll<IS_SHARED> {
    type Delta = Ballot;

    fn profile() -> Profile {
        Profile::document("Poll", Schema::record([("votes", Kind::GCounter.into())]))
            .feature(Feature::Delta)
            .operation("vote", 1, 1)
            .invariant(WITHIN_QUOTA)
    }

    fn new(_: u64) -> Self {
        Self(BTreeMap::new())
    }

    fn update(&mut self, replica: u64, _: &Update) -> Result<Outcome<Ballot>, Refusal> {
        let voter = if IS_SHARED { 0 } else { replica };
        let count = self.0.get(&voter).unwrap_or(&0) + 1;
        if count > QUOTA {
            return Ok(Outcome::declined());
        }
        self.0.insert(voter, count);
        let outcome = Outcome::done().did("vote").delta(Ballot { voter, count });
        Ok(outcome.effect(&["votes"], Update::Increment { amount: 1 }))
    }

    fn merge_delta(&mut self, Ballot { voter, count }: Ballot) -> Result<(), Refusal> {
        let own = self.0.entry(voter).or_default();
        *own = count.max(*own);
        Ok(())
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        (other.0.iter()).try_for_each(|(&voter, &count)| self.merge_delta(Ballot { voter, count }))
    }

    fn read(&self) -> Value {
        Value::object([("votes", self.0.values().sum::<u64>())])
    }

    fn broken(&self) -> Vec<&'static str> {
        let is_past = self.0.values().any(|&count| count > QUOTA);
        Vec::from_iter(is_past.then_some(WITHIN_QUOTA))
    }
}

#[test]
fn a_count_for_each_voter_passes() {
    Gate::of::<Poll<false>>()
        .no_regressions()
        .seeds(0..4)
        .check();
}

#[test]
#[should_panic(expected = "at:       votes")]
fn a_shared_count_loses_a_vote() {
    Gate::of::<Poll<true>>()
        .no_regressions()
        .seeds(0..4)
        .check();
}
