//! Requests and replies as lines of JSON.

use std::io::Write;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::spec::{Feature, Kind, LONE_SURROGATE, Profile, Value};
use crate::subject::{Op, Request};

pub const HELLO: &str = r#"{"op":"hello","protocol":1}"#;
pub const HELLO_SHAPE: &str = r#"expected a line like {"name":"my set","spec":"or-set"}"#;

/// What an adapter says about itself.
pub struct Hello {
    pub profile: Profile,
    /// These may come from a later protocol, so they are no error.
    pub unknown_features: Vec<String>,
}

pub fn hello(line: &[u8]) -> Result<Hello, String> {
    #[derive(Deserialize)]
    struct Fields {
        name: String,
        spec: Kind,
        features: Option<Vec<String>>,
        actions: Option<Vec<String>>,
        updates: Option<Vec<Value>>,
    }
    let fields: Fields = object(line).map_err(|cause| format!("{cause}; {HELLO_SHAPE}"))?;
    let mut profile = Profile::new(&fields.name, fields.spec);
    profile.actions = fields.actions.unwrap_or(profile.actions);
    profile.updates = fields
        .updates
        .filter(|_| fields.spec == Kind::Custom)
        .unwrap_or_default();
    let mut unknown_features = Vec::new();
    for name in fields.features.unwrap_or_default() {
        match Feature::deserialize(serde_json::Value::from(name.as_str())) {
            Ok(feature) => profile = profile.feature(feature),
            Err(_) => unknown_features.push(name),
        }
    }
    profile.validate()?;
    Ok(Hello {
        profile,
        unknown_features,
    })
}

/// Replaces `line` with the request, unless the state or delta that it carries has yet to come.
pub fn encode(request: &Request, slots: &[String], line: &mut Vec<u8>) -> bool {
    let payload = match request.op {
        Op::Load(_, slot) | Op::MergeState(slot) => Some(("state", slot)),
        Op::MergeDelta(slot) => Some(("delta", slot)),
        _ => None,
    };
    if payload.is_some_and(|(_, slot)| slot >= slots.len()) {
        return false;
    }
    line.clear();
    let mut write = || -> std::io::Result<()> {
        write!(
            line,
            r#"{{"op":"{}","handle":{}"#,
            request.op.name(),
            request.handle
        )?;
        match &request.op {
            Op::New(replica) | Op::Load(replica, _) => write!(line, r#","replica":"{replica}""#)?,
            Op::MergeObject(from) => write!(line, r#","from":{from}"#)?,
            Op::Update { update, .. } => {
                let object = serde_json::to_string(update)?;
                write!(line, ",{}", &object[1..object.len() - 1])?;
            }
            _ => {}
        }
        if let Some((name, slot)) = payload {
            write!(line, r#","{name}":{}"#, slots[slot])?;
        }
        write!(line, "}}")
    };
    write().expect("writing to memory cannot fail");
    // Node's readline takes these two for line ends.
    if !line.is_ascii() {
        let text = String::from_utf8_lossy(line);
        *line = text
            .replace('\u{2028}', r"\u2028")
            .replace('\u{2029}', r"\u2029")
            .into();
    }
    true
}

pub enum Reply {
    Done,
    Read(Value),
    /// A state or delta, exactly as it came.
    Kept(String),
    /// What went wrong in the subject.
    Fault(String),
}

/// Reads the reply to `op`, or says what was expected.
pub fn reply(op: &Op, line: &[u8]) -> Result<Reply, String> {
    #[derive(Deserialize)]
    struct Fields<'a> {
        #[serde(default, deserialize_with = "present")]
        value: Option<Value>,
        #[serde(default, borrow, deserialize_with = "present")]
        state: Option<&'a RawValue>,
        #[serde(default, borrow, deserialize_with = "present")]
        delta: Option<&'a RawValue>,
        #[serde(borrow)]
        error: Option<&'a RawValue>,
    }
    let shape = match op {
        Op::Read { .. } => r#"{"value":…}"#,
        Op::Save => r#"{"state":…}"#,
        Op::Update {
            keep_delta: true, ..
        } => r#"{"delta":…}"#,
        _ => "{}",
    };
    let expected = |cause: &str| format!("{cause}; expected {shape} or {{\"error\":…}}");
    let fields: Fields = match object(line) {
        Err(cause) if cause.starts_with(LONE_SURROGATE) => {
            return Ok(Reply::Fault(format!("{LONE_SURROGATE}: {}", quote(line))));
        }
        fields => fields.map_err(|cause| expected(&cause))?,
    };
    if let Some(error) = fields.error {
        let message = serde_json::from_str(error.get()).unwrap_or_else(|_| error.get().to_owned());
        return Ok(Reply::Fault(format!(
            "an error: {}",
            quote(message.as_bytes())
        )));
    }
    let kept = |raw: &RawValue| Reply::Kept(raw.get().into());
    let reply = match op {
        Op::Read { .. } => fields.value.map(Reply::Read),
        Op::Save => fields.state.map(kept),
        Op::Update {
            keep_delta: true, ..
        } => fields.delta.map(kept),
        _ => Some(Reply::Done),
    };
    reply.ok_or_else(|| expected("a field is missing"))
}

/// `null` is a value, a state and a delta like any other, and not a missing field.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

fn object<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, String> {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(line) {
        let name = encoding.name();
        return Err(format!(
            "the line begins with a {name} byte-order mark; write UTF-8 without one"
        ));
    }
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err("the line is not a JSON object (logs belong on stderr)".into());
    }
    serde_json::from_slice(line).map_err(|error| error.to_string())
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
