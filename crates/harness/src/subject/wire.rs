//! The lines of the adapter protocol. Both of its ends use these definitions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::post::{Signal, Stamp};
use super::{Op, Request};
use crate::history::{Replica, Update, Value, wire_name};
use crate::names;
use crate::spec::{Feature, Kind, Profile};

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RequestLine<'a> {
    #[serde(borrow)]
    pub op: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Replica>"))]
    pub replica: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<Replica>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<Replica>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peers: Option<Vec<Replica>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hub: Option<Replica>,
    #[serde(
        borrow,
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub message: Option<&'a RawValue>,
    /// Which fields belong to it depends on the specification, so `serve` reads them itself.
    #[serde(flatten, skip_deserializing)]
    #[cfg_attr(test, schemars(skip))]
    pub update: Option<&'a Update>,
    #[serde(
        borrow,
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub state: Option<&'a RawValue>,
    #[serde(
        borrow,
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub delta: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub deltas: Option<Vec<&'a RawValue>>,
    /// A mark for each maker.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub stable: Option<BTreeMap<String, &'a RawValue>>,
}

/// The object that is merged, or the sender of a message.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "`from` must be a handle or a replica")]
pub enum Source {
    Handle(usize),
    Sender(Replica),
}

/// One message in the `send` of a reply.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sending<'a> {
    #[serde(borrow)]
    #[cfg_attr(test, schemars(with = "Replica"))]
    pub to: &'a RawValue,
    #[serde(borrow)]
    pub message: &'a RawValue,
}

/// What a subject with `sync` adds to a reply. From any other subject it is an unknown field.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SyncFields<'a> {
    #[serde(borrow)]
    pub send: Option<Vec<Sending<'a>>>,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReplyLine<'a> {
    #[serde(
        borrow,
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub value: Option<&'a RawValue>,
    #[serde(
        borrow,
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub state: Option<&'a RawValue>,
    #[serde(
        borrow,
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub delta: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a RawValue>,
}

/// What a subject with `stable-compact` adds to the reply to an update.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MarkField {
    pub mark: Box<RawValue>,
}

/// What an app adds to a reply. From any other subject these are unknown fields.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AppFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declined: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub did: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Vec<Update>>"))]
    pub effects: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken: Option<Vec<String>>,
}

/// `null` is a value, a state and a delta like any other, and not a missing field.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl<'a> RequestLine<'a> {
    pub fn hello() -> Self {
        Self {
            op: "hello".into(),
            protocol: Some(1),
            ..Self::default()
        }
    }

    /// The slots that it carries must hold JSON.
    pub fn new(request: &'a Request, slots: &'a [String]) -> Self {
        let Request { handle, op, .. } = request;
        let mut line = Self {
            op: op.name().into(),
            handle: Some(*handle),
            ..Self::default()
        };
        let json = |slot: usize| serde_json::from_str(&slots[slot]).ok();
        match *op {
            Op::New(replica) => line.replica = Some(replica.padded(request.id_width)),
            Op::Load(replica, slot) => {
                (line.replica, line.state) = (Some(replica.padded(request.id_width)), json(slot))
            }
            Op::Update(ref update, ..) => line.update = Some(update),
            Op::MergeState(slot) => line.state = json(slot),
            Op::MergeDelta(slot) => line.delta = json(slot),
            Op::JoinDeltas(ref parts, _) => {
                line.deltas = parts.iter().map(|&slot| json(slot)).collect();
            }
            Op::CompactStable(ref stable) => {
                let entry = |&(maker, slot): &(Replica, _)| {
                    Some((maker.padded(request.id_width), json(slot)?))
                };
                line.stable = stable.iter().map(entry).collect();
            }
            Op::MergeObject(from) => line.from = Some(Source::Handle(from)),
            Op::Signal(Signal::Connect(peer) | Signal::Disconnect(peer)) => line.peer = Some(peer),
            Op::Signal(Signal::Receive(from, ref message)) => {
                (line.from, line.message) = (Some(Source::Sender(from)), Some(&**message));
            }
            Op::Read { .. } | Op::Save(_) | Op::Compact | Op::Signal(Signal::Tick) => {}
        }
        if let Some(Stamp {
            cluster, replica, ..
        }) = request.stamp.filter(|_| line.replica.is_some())
        {
            line.members = Some(cluster.members().collect());
            (line.peers, line.hub) = (Some(cluster.peers(replica).collect()), cluster.hub());
        }
        line
    }
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// These mean something only to a document, an app or a subject with `sync`, and may be anything otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<BTreeMap<String, crate::spec::Due>>"))]
    invariants: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Vec<Update>>"))]
    initial: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<crate::spec::Terms>"))]
    sync: Option<Box<RawValue>>,
}

/// What an adapter says about itself.
pub struct Hello {
    pub profile: Profile,
    /// These may come from a later protocol, so they are no error.
    pub unknown_features: Vec<String>,
}

impl HelloLine {
    pub fn new(profile: &Profile) -> Self {
        Self {
            name: profile.name.clone(),
            spec: profile.kind.to_string(),
            features: Some(profile.features.iter().map(wire_name).collect()),
            actions: Some(profile.actions.clone()).filter(|actions| !actions.is_empty()),
            updates: Some(profile.updates.clone()).filter(|updates| !updates.is_empty()),
            schema: profile
                .schema
                .as_ref()
                .and_then(|schema| to_raw_value(schema).ok()),
            invariants: to_raw_value(&profile.invariants)
                .ok()
                .filter(|_| profile.is_app()),
            sync: profile
                .terms
                .as_ref()
                .and_then(|terms| to_raw_value(terms).ok()),
            initial: to_raw_value(&profile.initial)
                .ok()
                .filter(|_| profile.is_app()),
        }
    }

    pub fn understood(self) -> Result<Hello, String> {
        let mut profile = Profile::new(&self.name, kind_named(&self.spec)?);
        profile.actions = self.actions.unwrap_or(profile.actions);
        profile.updates = self.updates.unwrap_or_default();
        let mut unknown_features = Vec::new();
        for name in self.features.unwrap_or_default() {
            match Feature::deserialize(serde_json::Value::from(name.as_str())) {
                Ok(feature) => profile = profile.feature(feature),
                Err(_) => unknown_features.push(name),
            }
        }
        fn parse<T: serde::de::DeserializeOwned>(
            name: &str,
            raw: Option<Box<RawValue>>,
        ) -> Result<Option<T>, String> {
            let parsed = raw.map(|raw| serde_json::from_str(raw.get()));
            parsed
                .transpose()
                .map_err(|error| format!("in `{name}`: {error}"))
        }
        if profile.kind == Kind::Document {
            profile.schema = parse("schema", self.schema)?;
        }
        if profile.is_app() {
            profile.invariants = parse("invariants", self.invariants)?.unwrap_or_default();
            profile.initial = parse("initial", self.initial)?.unwrap_or_default();
        }
        if profile.is_sync() {
            // By way of a `Value`, so that `10.0` rounds are 10.
            let terms =
                parse::<Value>("sync", self.sync)?.and_then(|terms| to_raw_value(&terms).ok());
            profile.terms = parse("sync", terms)?;
        }
        let profile = profile.bound();
        profile.validate()?;
        Ok(Hello {
            profile,
            unknown_features,
        })
    }
}

/// Unlike a flag, the protocol takes only the exact name.
fn kind_named(spec: &str) -> Result<Kind, String> {
    let known: Vec<_> = Kind::ALL.iter().map(Kind::to_string).collect();
    match known.iter().position(|name| name == spec) {
        Some(index) => Ok(Kind::ALL[index]),
        None => Err(names::unknown("spec", &quote(spec.as_bytes()), &known)),
    }
}

pub fn encode(line: &impl Serialize) -> String {
    let text = serde_json::to_string(line).expect("a line has only text keys");
    if text.is_ascii() {
        return text;
    }
    // Node's readline takes these two for line ends.
    text.replace('\u{2028}', r"\u2028")
        .replace('\u{2029}', r"\u2029")
}

pub fn decode<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, String> {
    match line.trim_ascii_start() {
        [b'{', ..] => serde_json::from_slice(line).map_err(|error| error.to_string()),
        [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err("the line begins with a byte-order mark (BOM); write UTF-8 without one".into())
        }
        _ => Err("the line is not a JSON object (logs belong on stderr)".into()),
    }
}

/// The start of something that an adapter printed.
pub fn quote(bytes: &[u8]) -> String {
    const LONGEST: usize = 500;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    if bytes.len() > LONGEST {
        format!("{start}…")
    } else {
        start.into_owned()
    }
}
