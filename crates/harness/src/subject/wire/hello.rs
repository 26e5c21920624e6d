//! The reply to `hello`, which is a [`Profile`] as JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::quote;
use crate::history::{Value, wire_name};
use crate::names;
use crate::spec::{Feature, Kind, Profile};

/// What an adapter says about itself.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HelloLine {
    name: String,
    #[cfg_attr(test, schemars(with = "Kind"))]
    spec: String,
    #[cfg_attr(test, schemars(with = "Option<Vec<Feature>>"))]
    features: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    actions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updates: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        test,
        schemars(with = "Option<std::collections::BTreeMap<String, crate::spec::Due>>")
    )]
    invariants: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Vec<crate::history::Update>>"))]
    initial: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<crate::spec::SyncProfile>"))]
    sync: Option<Box<RawValue>>,
    /// Takes up the offer of batches in the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batches: Option<bool>,
    /// The adapter's own. The harness never looks inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    extra: Option<Box<RawValue>>,
}

impl HelloLine {
    pub fn new(profile: &Profile) -> Self {
        Self {
            name: profile.name.clone(),
            spec: profile.kind.to_string(),
            features: Some(profile.features.iter().map(wire_name).collect()),
            actions: Some(profile.actions.clone()).filter(|actions| !actions.is_empty()),
            updates: Some(profile.updates.clone()).filter(|updates| !updates.is_empty()),
            schema: profile.schema.as_ref().and_then(raw),
            invariants: raw(&profile.invariants).filter(|_| !profile.invariants.is_empty()),
            initial: raw(&profile.initial).filter(|_| !profile.initial.is_empty()),
            sync: profile.sync.as_ref().and_then(raw),
            batches: None,
            extra: None,
        }
    }

    pub fn into_profile(self) -> Result<Profile, String> {
        let mut profile = Profile::new(&self.name, kind_named(&self.spec)?);
        profile.actions = self.actions.unwrap_or(profile.actions);
        profile.updates = self.updates.unwrap_or_default();
        for name in self.features.unwrap_or_default() {
            let feature = Feature::deserialize(serde_json::Value::from(name));
            let feature = feature.map_err(|error| names::explain_variant("feature", &error))?;
            profile = profile.feature(feature);
        }
        profile.schema = parse("schema", self.schema)?;
        let invariants = parse::<Value>("invariants", self.invariants)?;
        if let Some(name) = invariants.as_ref().and_then(Value::repeated_key) {
            return Err(format!("`invariants` has {name:?} twice"));
        }
        let invariants = invariants.as_ref().and_then(raw);
        profile.invariants = parse("invariants", invariants)?.unwrap_or_default();
        profile.initial = parse("initial", self.initial)?.unwrap_or_default();
        // By way of a `Value`, so that `10.0` rounds are 10.
        let sync = parse::<Value>("sync", self.sync)?.map(without_nulls);
        if sync.as_ref().is_some_and(|it| it.fields().is_none()) {
            return Err(r#"in `sync`: it must be an object, such as {"link":"connection"}"#.into());
        }
        profile.sync = parse("sync", sync.as_ref().and_then(raw))?;
        let profile = profile.bound();
        profile.validate()?;
        // Once parsed, a 0 cannot be told from the default.
        if sync.is_some_and(|it| it.get("saves-within").is_some()) {
            profile.require("`saves-within`", Feature::Load)?;
        }
        Ok(profile)
    }
}

/// They count as left out, but for the one that says that there is no disk, or a slip for it.
fn without_nulls(sync: Value) -> Value {
    let Some(fields) = sync.fields() else {
        return sync;
    };
    let is_of_disk = |name: &str| name == "saves-within" || names::are_alike(name, "saves-within");
    let stated = (fields.iter()).filter(|(name, it)| *it != Value::NULL || is_of_disk(name));
    Value::object(stated.cloned())
}

fn raw(field: &impl Serialize) -> Option<Box<RawValue>> {
    to_raw_value(field).ok()
}

fn parse<T: DeserializeOwned>(
    name: &str,
    field: Option<Box<RawValue>>,
) -> Result<Option<T>, String> {
    let parsed = field
        .map(|json| serde_json::from_str(json.get()))
        .transpose();
    parsed.map_err(|error| format!("in `{name}`: {}", names::explain(&error)))
}

/// Unlike a flag, the protocol takes only the exact name.
fn kind_named(spec: &str) -> Result<Kind, String> {
    let known: Vec<_> = Kind::ALL.iter().map(Kind::to_string).collect();
    match known.iter().position(|name| name == spec) {
        Some(index) => Ok(Kind::ALL[index]),
        None => Err(names::unknown("spec", &quote(spec.as_bytes()), &known)),
    }
}
