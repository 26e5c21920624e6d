//! `custom`: the subject lists its own updates, and there is no oracle.

use super::bounds::Row;
use super::draw::pool::Pool;
use super::listed::unmarked;
use super::{
    Action, Author, DataType, Dice, Drawing, Feature, Ledger, Profile, Slot, Spec, Style, Turn,
    field,
};
use crate::history::{Replica, Update, Value};

/// The fields of an `update` request that the harness fills in.
const RESERVED_FIELDS: [&str; 4] = ["op", "handle", "serial", "pick"];

pub struct Custom;

impl DataType for Custom {
    fn actions(&self) -> &'static [Action] {
        &[]
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        None
    }

    fn row(&self) -> Option<&'static Row> {
        None
    }

    fn drawing(&self) -> &dyn Drawing {
        self
    }
}

impl Drawing for Custom {
    fn validate(&self, profile: &Profile) -> Result<(), String> {
        if profile.updates.is_empty() {
            return Err("the custom spec needs a list of `updates`".into());
        }
        for update in &profile.updates {
            if update.get("action").and_then(Value::as_str).is_none() {
                return Err(format!("the update {update} has no `action` string"));
            }
            if let Some(name) = RESERVED_FIELDS
                .iter()
                .chain(profile.has(Feature::Clock).then_some(&"now"))
                .find(|name| update.get(name).is_some())
            {
                return Err(format!(
                    "the update {update} sets `{name}`, which the harness fills in"
                ));
            }
        }
        Ok(())
    }

    fn author<'a>(
        &self,
        profile: &'a Profile,
        style: Style,
        dice: &mut Dice,
    ) -> Box<dyn Author + 'a> {
        let pool = Pool::new(profile, style, profile.updates.len(), None, dice);
        Box::new(CustomAuthor(profile, pool))
    }

    fn admit(
        &self,
        profile: &Profile,
        _: Replica,
        update: &Update,
        ledger: &mut Ledger,
    ) -> Result<(), String> {
        if let Update::Custom { fields, serial, .. } = update
            && profile.updates.iter().any(|it| unmarked(it) == *fields)
        {
            return ledger.claim("serial", serial);
        }
        Err(profile.lacks(update.action()))
    }

    fn simpler(&self, profile: &Profile, update: &Update) -> Vec<Update> {
        let mut simpler = field::simpler(update);
        if let Update::Custom { serial, pick, .. } = *update {
            simpler.extend(each_listed(profile, serial, pick));
        }
        simpler
    }

    fn enumerate(&self, profile: &Profile, slot: Slot) -> Vec<Update> {
        let picks = 0..slot.picks as u32;
        picks
            .flat_map(|pick| each_listed(profile, slot.serial() as u32, pick))
            .collect()
    }
}

fn each_listed(profile: &Profile, serial: u32, pick: u32) -> impl Iterator<Item = Update> {
    let listed = profile.updates.iter().map(unmarked);
    listed.map(move |fields| Update::Custom {
        fields,
        serial,
        pick,
    })
}

struct CustomAuthor<'a>(&'a Profile, Pool<'a>);

impl Author for CustomAuthor<'_> {
    fn next(&mut self, turn: Turn, dice: &mut Dice) -> Update {
        let Self(profile, pool) = self;
        Update::Custom {
            fields: unmarked(&profile.updates[pool.choose(turn.bias, dice)]),
            serial: pool.serial,
            pick: dice.below(10_000) as u32,
        }
    }
}
