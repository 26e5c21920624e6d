//! The fields that specifications share: `key`, `element`, `value`, `amount` and `timestamp`.
//! What a subject may rely on in each, and which values are plain. [`super::draw::pool`] draws them.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::{Feature, Profile, Slot};
use crate::history::{Fields, Json, LARGEST_EXACT, Replica, Update, Value};

pub fn element_name(index: usize) -> String {
    let letter = char::from(b'a' + (index % 26) as u8);
    if index < 26 {
        letter.into()
    } else {
        format!("{letter}{}", index / 26)
    }
}

pub fn key_name(index: usize) -> String {
    format!("k{}", index + 1)
}

/// What the steps of a schedule have used up so far.
#[derive(Default)]
pub struct Ledger {
    used: HashSet<(&'static str, Value)>,
    timestamps: BTreeMap<Replica, i128>,
}

impl Ledger {
    pub fn claim(&mut self, what: &'static str, value: impl Into<Value>) -> Result<(), String> {
        match self.used.replace((what, value.into())) {
            Some((_, value)) => Err(format!("{what} {value} is used twice; each must be new")),
            None => Ok(()),
        }
    }
}

pub fn admit(
    profile: &Profile,
    replica: Replica,
    update: &Update,
    ledger: &mut Ledger,
) -> Result<(), String> {
    let (action, fields) = (profile.declared(update.action())?, update.fields());
    let given = || fields[1..].iter().map(|(name, _)| *name);
    if given().count() != action.fields.len() || !given().all(|name| action.fields.contains(&name))
    {
        let (wanted, given) = (
            action.fields.join(", "),
            given().collect::<Vec<_>>().join(", "),
        );
        return Err(format!(
            "under {}, `{}` has the fields [{wanted}], not [{given}]",
            profile.kind, action.name
        ));
    }
    for (name, content) in &fields[1..] {
        match (*name, content.as_integer()) {
            ("key", _) if !is_ascii_text(content) => {
                return Err("a key must be a short ASCII string".into());
            }
            ("element", _) => admit_scalar(content, profile)?,
            ("value", _) if *content == Value::NULL => {
                return Err("a written value cannot be null".into());
            }
            ("value", _) => {
                admit_scalar(content, profile).and(ledger.claim("the value", content))?
            }
            ("amount", Some(1..=1000)) => {}
            ("amount", Some(1001..0x8000_0000_0000_0000)) => {
                profile.require("an amount over 1000", Feature::LargeAmounts)?
            }
            ("amount", None) if content.as_f64().is_some_and(|it| it > 0.0 && it < 1000.0) => {
                profile.require("an amount that is not whole", Feature::FractionalAmounts)?
            }
            ("amount", None) => {
                return Err("an amount that is not whole lies between 0 and 1000".into());
            }
            ("amount", _) => return Err(format!("an amount goes from 1 to {}", i64::MAX)),
            ("timestamp", Some(time @ 1..=LARGEST_EXACT)) => {
                if let Some(last) = ledger
                    .timestamps
                    .insert(replica, time)
                    .filter(|&last| last >= time)
                {
                    return Err(format!(
                        "the timestamps of {replica} must rise, but {time} comes after {last}"
                    ));
                }
            }
            ("timestamp", _) => return Err(format!("a timestamp goes from 1 to {LARGEST_EXACT}")),
            _ => {}
        }
    }
    Ok(())
}

/// It may have any length but zero.
pub fn is_ascii_text(content: &Value) -> bool {
    content
        .as_str()
        .is_some_and(|text| text.is_ascii() && !text.is_empty())
}

fn admit_scalar(content: &Value, profile: &Profile) -> Result<(), String> {
    let is_large = match content.as_integer() {
        Some(integer) => !(-LARGEST_EXACT..=LARGEST_EXACT).contains(&integer),
        None => content
            .as_f64()
            .is_some_and(|it| it.abs() > LARGEST_EXACT as f64),
    };
    let survives = || {
        content
            .as_spelled_float()
            .is_some_and(|float| is_large || Value::from(float) == *content)
    };
    match &content.0 {
        Json::Text(_) if is_ascii_text(content) => Ok(()),
        Json::Array(_) | Json::Object(_) => Err("an element or value must be a JSON scalar".into()),
        _ if is_large && !profile.has(Feature::LargeNumbers) => Err(format!(
            "an element or value cannot be past {LARGEST_EXACT} without the `large-numbers` feature"
        )),
        Json::Integer(_) | Json::Decimal(_) if !survives() => {
            Err(format!("{content} would not survive as a 64-bit float"))
        }
        _ if is_large || profile.has(Feature::Scalars) => Ok(()),
        Json::Null | Json::Bool(_) | Json::Integer(_) | Json::Decimal(_) | Json::Text(_) => {
            profile.require(&content.to_string(), Feature::Scalars)
        }
    }
}

/// A long text with parts left out, the most first.
fn shorter(old: &Value) -> impl Iterator<Item = Value> {
    let text = old
        .as_str()
        .filter(|text| text.len() > 32)
        .unwrap_or_default();
    let cuts = std::iter::successors(Some(text.chars().count() / 2), |cut| Some(cut / 2));
    cuts.take_while(|&cut| cut > 0)
        .map(|cut| text.chars().skip(cut).collect::<String>().into())
}

/// Values that might stand in for `old` in this field.
pub fn plainer(field: &str, old: &Value) -> Vec<Value> {
    let number = old.as_integer().unwrap_or(0);
    match field {
        "element" | "value" => (0..4)
            .map(|index| element_name(index).into())
            .chain(shorter(old))
            .collect(),
        "key" => (0..3).map(|index| key_name(index).into()).collect(),
        "amount" if old.as_integer().is_none() => {
            [1.0, 2.0, 0.1, 0.2, 0.3, 0.5, 0.7].map(Value::from).into()
        }
        "amount" | "timestamp" => [1, 2, 3, 4, number / 2].map(Value::from).into(),
        "pick" => [0, 1, 2, 3, number / 2].map(Value::from).into(),
        _ => Vec::new(),
    }
}

pub fn is_plain(field: &str, value: &Value) -> bool {
    let is_name = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_lowercase())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    !matches!(field, "element" | "value" | "key") || value.as_str().is_some_and(is_name)
}

/// The update with one field made plainer, in each way.
pub fn simpler(update: &Update) -> Vec<Update> {
    let fields = update.fields();
    let changes = fields
        .iter()
        .flat_map(|(field, old)| plainer(field, old).into_iter().map(move |new| (field, new)));
    changes
        .filter_map(|(field, new)| update.with(field, &new))
        .collect()
}

pub fn enumerate(profile: &Profile, slot: Slot) -> Vec<Update> {
    // With one timestamp for each update, the search reaches every order and every tie.
    let times = if profile.kind.has_field("timestamp") {
        slot.updates
    } else {
        1
    };
    // Values sort neither with the replicas nor against them, or a register could go by value.
    let value =
        element_name((slot.replica.index() + slot.made + 1) % 2) + &slot.serial().to_string();
    let mut updates = Vec::new();
    for (time, variant) in
        (1..=times).flat_map(|time| (0..slot.elements).map(move |variant| (time, variant)))
    {
        for action in profile.declared_actions() {
            updates.extend((0..slot.elements).map(|key| {
                build(action.name, action.fields, |field| match field {
                    "key" => key_name(key).into(),
                    "element" => element_name(variant).into(),
                    "value" => value.as_str().into(),
                    "amount" if variant == 0 && profile.has(Feature::FractionalAmounts) => {
                        ((slot.replica.index() + slot.made + 1) as f64 / 10.0).into()
                    }
                    "amount" => (variant as u64 + 1).into(),
                    "timestamp" => (time as u64).into(),
                    _ => {
                        unreachable!("a specification with a `{field}` enumerates its own updates")
                    }
                })
            }));
        }
    }
    updates
}

pub fn build(action: &str, fields: &[&str], mut fill: impl FnMut(&str) -> Value) -> Update {
    let fields: Fields = fields.iter().map(|&field| (field, fill(field))).collect();
    intent(action, &fields)
}

pub fn intent(action: &str, fields: &[(&str, Value)]) -> Update {
    Update::new(action, fields).expect("each field is filled with its own type")
}
