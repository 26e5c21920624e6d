//! A document of cards, stock and notes; and an app on its cards, with a limit that takes a repair.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sequence::{Stamp, Text};
use crdtkit_core::{MVRegister, ORMap, PNCounter};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::spec::{Kind, Profile, Schema};
use crdtkit_harness::subject::builtin::unsupported;
use crdtkit_harness::subject::{self, Crdt, Outcome, Refusal};

#[derive(Serialize, Deserialize)]
pub struct Board {
    pub cards: Cards,
    pub stock: CounterMap,
    notes: Text,
}
crdtkit_harness::document!(Board {
    cards: Cards,
    stock: CounterMap,
    notes: Text
});

/// A deleted card stays as `None`, so that it cannot come back.
#[derive(Default, Serialize, Deserialize)]
pub struct Cards(pub BTreeMap<String, Option<Card>>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Card {
    pub column: MVRegister<String>,
    votes: PNCounter,
}

impl Cards {
    pub fn present(&self) -> impl Iterator<Item = (&str, &Card)> {
        self.0
            .iter()
            .filter_map(|(key, card)| Some((key.as_str(), card.as_ref()?)))
    }
}

impl Crdt for Cards {
    fn profile() -> Profile {
        let card = Schema::record([
            ("column", Kind::Register.into()),
            ("votes", Kind::PnCounter.into()),
        ]);
        Profile::document("Cards", Schema::entries(card))
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let Update::At { path, update } = update else {
            return unsupported(update);
        };
        match (
            &**update,
            path.first().and_then(|key| self.0.get_mut(key)?.as_mut()),
        ) {
            (Update::CreateEntry { key }, _) => {
                _ = self.0.insert(key.clone(), Some(Card::default()))
            }
            (Update::Delete { key }, _) => _ = self.0.insert(key.clone(), None),
            (Update::Write { value }, Some(card)) => {
                _ = card
                    .column
                    .write(replica, value.as_str().ok_or("not text")?.into())?
            }
            (_, Some(card)) => _ = card.votes.update(replica, update)?,
            (_, None) => return Err("there is no such card".into()),
        }
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        for (key, theirs) in &other.0 {
            match (self.0.get_mut(key), theirs) {
                (Some(Some(ours)), Some(theirs)) => {
                    ours.column.merge_from(&theirs.column);
                    ours.votes.merge_from(&theirs.votes);
                }
                (Some(None), _) => {}
                _ => _ = self.0.insert(key.clone(), theirs.clone()),
            }
        }
        Ok(())
    }

    fn read(&self) -> Value {
        let card = |card: &Card| {
            Value::object([
                ("column", card.column.iter().max().into()),
                ("votes", card.votes.read()),
            ])
        };
        Value::object(self.present().map(|(key, present)| (key, card(present))))
    }
}

/// Under each name, every increment that no delete has seen.
#[derive(Default, Serialize, Deserialize)]
pub struct CounterMap {
    time: u64,
    pub increments: ORMap<String, (Stamp, u64)>,
}

impl Crdt for CounterMap {
    fn profile() -> Profile {
        Profile::document("Stock", Schema::shared_entries(Kind::GCounter.into()))
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let Update::At { path, update } = update else {
            return unsupported(update);
        };
        self.time += 1;
        match (&**update, &path[..]) {
            (Update::Increment { amount }, [key]) => {
                _ = self
                    .increments
                    .add(replica, key.clone(), ((self.time, replica), *amount))?
            }
            (Update::Delete { key }, []) => _ = self.increments.remove_key(key),
            (other, _) => return unsupported(other),
        }
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.time = self.time.max(other.time);
        self.increments.merge_from(&other.increments);
        Ok(())
    }

    fn read(&self) -> Value {
        Value::object(
            self.increments
                .iter()
                .map(|(key, increments)| (key, increments.map(|(_, amount)| amount).sum::<u64>())),
        )
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Kanban(pub Cards);

pub const SHOWN_ONCE: &str = "each card is in one column";
const WITHIN_LIMIT: &str = "at most two cards are being done";

impl Kanban {
    pub fn doing(&self) -> impl Iterator<Item = &str> {
        let is_doing = |card: &Card| {
            card.column
                .iter()
                .max()
                .is_some_and(|column| column == "doing")
        };
        self.0
            .present()
            .filter(move |(_, card)| is_doing(card))
            .map(|(key, _)| key)
    }

    /// What the user means by an update, as a line for stories and effects on the cards.
    pub fn plan(&self, update: &Update) -> Option<(String, Vec<Update>)> {
        let Update::App { serial, picks, .. } = update else {
            return None;
        };
        let put = |key: &str, column: &str| {
            Update::Write {
                value: column.into(),
            }
            .at(&[key, "column"])
        };
        let count = self.0.present().count();
        let card = self
            .0
            .present()
            .nth(picks[0] as usize % count.max(1))
            .map(|(key, _)| key);
        Some(match (update.action(), card) {
            ("add", _) if count < 6 => {
                let key = format!("c{serial}");
                (
                    format!("add {key}"),
                    vec![
                        Update::CreateEntry { key: key.clone() }.at(&[]),
                        put(&key, "backlog"),
                    ],
                )
            }
            ("vote", Some(key)) => (
                format!("vote for {key}"),
                vec![Update::Increment { amount: 1 }.at(&[key, "votes"])],
            ),
            ("start", Some(key)) if self.doing().count() < 2 => {
                (format!("start {key}"), vec![put(key, "doing")])
            }
            ("finish", Some(key)) => (format!("finish {key}"), vec![put(key, "done")]),
            ("remove", Some(key)) => (
                format!("remove {key}"),
                vec![Update::Delete { key: key.into() }.at(&[])],
            ),
            ("trim", _) if self.doing().count() > 2 => (
                "put back all but two".into(),
                self.doing()
                    .skip(2)
                    .map(|key| put(key, "backlog"))
                    .collect(),
            ),
            _ => return None,
        })
    }

    pub fn carry_out<D>(
        &mut self,
        writer: u64,
        plan: Option<(String, Vec<Update>)>,
    ) -> Result<Outcome<D>, Refusal> {
        let Some((did, effects)) = plan else {
            return Ok(Outcome::declined());
        };
        let mut outcome = Outcome::done().did(did);
        for effect in effects {
            self.0.update(writer, &effect)?;
            outcome = outcome.effect(&[], effect);
        }
        Ok(outcome)
    }
}

impl subject::Replicated for Kanban {
    type Delta = ();

    fn profile() -> Profile {
        let profile = Profile::document("Kanban", Cards::profile().into());
        let operations = [
            ("add", 2),
            ("vote", 2),
            ("start", 4),
            ("finish", 1),
            ("remove", 1),
        ];
        let profile = operations
            .into_iter()
            .fold(profile, |profile, (action, weight)| {
                profile.operation(action, weight, 1)
            });
        profile
            .repair("trim")
            .invariant(SHOWN_ONCE)
            .settled_invariant(WITHIN_LIMIT)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Outcome, Refusal> {
        self.carry_out(replica, self.plan(update))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.0.merge(&other.0)
    }

    fn read(&self) -> Value {
        self.0.read()
    }

    fn broken(&self) -> Vec<&'static str> {
        let unplaced = self
            .0
            .present()
            .any(|(_, card)| card.column.iter().next().is_none());
        unplaced
            .then_some(SHOWN_ONCE)
            .into_iter()
            .chain((self.doing().count() > 2).then_some(WITHIN_LIMIT))
            .collect()
    }
}
