//! Fractions, large numbers, and states that grow.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit::{Crdt, Feature, Gate, Kind, Profile, Refusal, Update, Value};
use serde::{Deserialize, Serialize};

/// Each amount under its replica and place, in the order of arrival.
#[derive(Default, Serialize, Deserialize)]
struct Purse<const DESIGN: u8>(Vec<((u64, usize), f64)>);

const SORTED: u8 = 0;
const AS_THEY_CAME: u8 = 1;
const IN_CENTS: u8 = 2;

impl<const DESIGN: u8> Crdt for Purse<DESIGN> {
    fn profile() -> Profile {
        Profile::new(&format!("Purse{DESIGN}"), Kind::PnCounter).feature(Feature::FractionalAmounts)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let amount = match *update {
            Update::Increment { amount } => amount as f64,
            Update::Decrement { amount } => -(amount as f64),
            Update::IncrementFraction { amount } => amount.get(),
            Update::DecrementFraction { amount } => -amount.get(),
            _ => return Err("no such update".into()),
        };
        self.0.push(((replica, self.0.len()), amount));
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        let known: BTreeSet<_> = self.0.iter().map(|&(tag, _)| tag).collect();
        self.0
            .extend(other.0.iter().filter(|(tag, _)| !known.contains(tag)));
        Ok(())
    }

    fn read(&self) -> Value {
        let mut amounts = self.0.clone();
        if DESIGN != AS_THEY_CAME {
            amounts.sort_by_key(|&(tag, _)| tag);
        }
        let sum: f64 = amounts.iter().map(|(_, amount)| amount).sum();
        if DESIGN == IN_CENTS {
            (sum * 100.0).round() / 100.0
        } else {
            sum
        }
        .into()
    }
}

/// It keeps every number as a float, and so reads a large one with other digits than it got.
#[derive(Default, Serialize, Deserialize)]
struct Floats<const IS_SOUND: bool>(BTreeMap<String, Value>);

impl<const IS_SOUND: bool> Crdt for Floats<IS_SOUND> {
    fn profile() -> Profile {
        Profile::new(if IS_SOUND { "Floats" } else { "Narrow" }, Kind::GSet)
            .feature(Feature::Scalars)
            .feature(Feature::LargeNumbers)
            .feature(Feature::SpecialKeys)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, _: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let element = update.field("element").ok_or("no such update")?;
        let least = if IS_SOUND { f64::MIN } else { f32::MIN.into() };
        let kept = match element.as_f64() {
            Some(number) => serde_json::from_str(&format!("{:.16e}", number.max(least)))?,
            None => element.clone(),
        };
        self.0.insert(element.to_string(), kept);
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.0.extend(other.0.clone());
        Ok(())
    }

    fn read(&self) -> Value {
        self.0.values().collect()
    }
}

/// It notes each merge, and forgets them all when there are `MOST`.
#[derive(Default, Serialize, Deserialize)]
struct Noting<const MOST: usize> {
    elements: BTreeSet<Value>,
    notes: String,
}

impl<const MOST: usize> Crdt for Noting<MOST> {
    fn profile() -> Profile {
        Profile::new("Noting", Kind::GSet)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, _: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        self.elements.extend(update.field("element"));
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.elements.extend(other.elements.iter().cloned());
        self.notes = "+".repeat((self.notes.len() + 1) % MOST);
        Ok(())
    }

    fn read(&self) -> Value {
        self.elements.iter().collect()
    }
}

#[derive(Serialize, Deserialize)]
struct Till {
    purse: Purse<SORTED>,
    codes: Floats<true>,
}
crdtkit::document!(Till { purse: Purse<SORTED>, codes: Floats<true> });

/// The last of these seeds waits out steady growth.
fn gate<T: Crdt>() -> Gate {
    Gate::of::<T>().seeds(0..4).no_regressions()
}

#[test]
fn fractions_may_round_but_must_agree() {
    gate::<Purse<SORTED>>()
        .mutant::<Purse<AS_THEY_CAME>>()
        .mutant::<Purse<IN_CENTS>>()
        .check();
}

#[test]
fn a_large_number_may_be_respelled_but_not_changed() {
    gate::<Floats<true>>().mutant::<Floats<false>>().check();
}

#[test]
fn the_same_holds_at_the_leaves_of_a_document() {
    gate::<Till>().check();
}

#[test]
fn a_state_may_grow_until_it_is_compacted() {
    gate::<Noting<1000>>().check();
}

#[test]
#[should_panic(expected = "growth: Noting")]
fn a_state_that_gains_a_byte_at_each_merge_fails() {
    gate::<Noting<{ usize::MAX }>>().check();
}
