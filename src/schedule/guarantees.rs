//! What every schedule guarantees to a subject. A shrunk or edited schedule that broke one of
//! these could make a correct subject look faulty.

use std::collections::{BTreeMap, BTreeSet};

use super::updates::build_update;
use super::{Replica, Schedule, Step};
use crate::spec::{Feature, Json, Kind, Profile, Update, Value};

/// Every JSON parser reads integers exactly up to here.
const LARGEST_EXACT: u128 = 1 << 53;

impl Schedule {
    /// Names the first step that a subject with this profile need not cope with, and says why.
    pub fn validate(&self, profile: &Profile) -> Result<(), String> {
        let mut used = Used::default();
        for (step, number) in self.steps.iter().zip(1..) {
            used.admit(step, profile)
                .map_err(|cause| format!("step {number}: {cause}"))?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Used<'a> {
    numbers: BTreeSet<(&'static str, u32)>,
    values: BTreeSet<&'a Value>,
    timestamps: BTreeMap<Replica, i64>,
}

impl<'a> Used<'a> {
    fn admit(&mut self, step: &'a Step, profile: &Profile) -> Result<(), String> {
        let has =
            |feature| profile.has(feature) || (feature == Feature::Delta && profile.has_deltas());
        if let Some(feature) = step.feature().filter(|&feature| !has(feature)) {
            return Err(needs("this step", feature));
        }
        match step {
            Step::Send { snapshot, .. } => self.claim("snapshot", *snapshot),
            Step::Update {
                replica,
                update,
                delta,
            } => {
                delta.map_or(Ok(()), |delta| self.claim("delta", delta))?;
                check_shape(update, profile)?;
                self.admit_update(*replica, update, profile)
            }
            _ => Ok(()),
        }
    }

    fn admit_update(
        &mut self,
        replica: Replica,
        update: &'a Update,
        profile: &Profile,
    ) -> Result<(), String> {
        if let Update::Custom { serial, .. } = update {
            self.claim("serial", *serial)?;
        }
        if update
            .key()
            .is_some_and(|key| key.is_empty() || !key.is_ascii())
        {
            return Err("a key must be a short ASCII string".into());
        }
        for content in update.element().into_iter().chain(update.value()) {
            check_scalar(content, profile)?;
        }
        match update.value() {
            Some(value) if *value == Value::NULL => {
                return Err("a written value cannot be null".into());
            }
            Some(value) if !self.values.insert(value) => {
                return Err(format!(
                    "{value} is written twice; each written value must be new"
                ));
            }
            _ => {}
        }
        match update.amount() {
            Some(1..=1000) | None => {}
            Some(0 | 0x8000_0000_0000_0000..) => {
                return Err(format!("an amount goes from 1 to {}", i64::MAX));
            }
            Some(_) if profile.has(Feature::LargeAmounts) => {}
            Some(_) => return Err(needs("an amount over 1000", Feature::LargeAmounts)),
        }
        if let Some(timestamp) = update.timestamp() {
            if timestamp < 1 || timestamp as u128 > LARGEST_EXACT {
                return Err(format!("a timestamp goes from 1 to {LARGEST_EXACT}"));
            }
            if let Some(last) = self
                .timestamps
                .insert(replica, timestamp)
                .filter(|&last| last >= timestamp)
            {
                return Err(format!(
                    "the timestamps of {replica} must rise, but {timestamp} comes after {last}"
                ));
            }
        }
        Ok(())
    }

    fn claim(&mut self, what: &'static str, number: u32) -> Result<(), String> {
        if self.numbers.insert((what, number)) {
            Ok(())
        } else {
            Err(format!("{what} {number} is used twice"))
        }
    }
}

fn check_shape(update: &Update, profile: &Profile) -> Result<(), String> {
    let action = update.action();
    if matches!(update, Update::Custom { fields, .. } if profile.updates.contains(fields)) {
        return Ok(());
    }
    if profile.kind == Kind::Custom || !profile.has_action(action) {
        return Err(format!("{} has no such `{action}` update", profile.name));
    }
    let model = build_update(profile.kind, action, "", Value::NULL, 0);
    if std::mem::discriminant(update) == std::mem::discriminant(&model) {
        return Ok(());
    }
    let names: Vec<_> = model.fields().into_iter().map(|(name, _)| name).collect();
    Err(format!(
        "under {}, `{action}` has the fields {}",
        profile.kind,
        names.join(", ")
    ))
}

fn check_scalar(content: &Value, profile: &Profile) -> Result<(), String> {
    match &content.0 {
        Json::Text(text) if text.is_ascii() && !text.is_empty() => Ok(()),
        Json::Array(_) | Json::Object(_) => Err("an element or value must be a JSON scalar".into()),
        Json::Integer(integer) if integer.unsigned_abs() > LARGEST_EXACT => Err(format!(
            "an integer element or value cannot be past {LARGEST_EXACT}"
        )),
        Json::Decimal(digits)
            if !digits
                .parse()
                .is_ok_and(|float: f64| Value::from(float) == *content && float.fract() != 0.0) =>
        {
            Err(format!("{content} would not survive as a 64-bit float"))
        }
        _ if profile.has(Feature::Scalars) => Ok(()),
        _ => Err(needs(&content.to_string(), Feature::Scalars)),
    }
}

fn needs(what: &str, feature: Feature) -> String {
    format!("{what} needs the `{feature}` feature, which the subject lacks")
}
