//! What an adapter's line means as the reply to a request.

use serde_json::value::RawValue;

use crdtkit_harness::history::{LONE_SURROGATE, Value};
use crdtkit_harness::spec::{Feature, Profile};
use crdtkit_harness::subject::post::{Outgoing, Output};
use crdtkit_harness::subject::wire::{HelloLine, ReplyLine, Sending, decode, quote};
use crdtkit_harness::subject::{Op, Outcome, Reading, Replies, Request, Slot};

pub enum Reply {
    /// With any state, delta or mark, exactly as it came, and what an app says of an update.
    Done(Vec<(Slot, String)>, Option<Outcome>),
    Read(Reading),
    /// What went wrong in the subject.
    Fault(String),
}

/// Why a line ends the run.
#[derive(Debug)]
pub enum Unusable {
    /// How it breaks the protocol.
    Malformed(String),
    /// The adapter's own words.
    Fatal(String),
}

impl From<String> for Unusable {
    fn from(cause: String) -> Self {
        Self::Malformed(cause)
    }
}

/// The profile, and whether the adapter takes batches.
pub fn understand_hello(line: &[u8]) -> Result<(Profile, bool), Unusable> {
    if let Ok(ReplyLine {
        error: Some(error), ..
    }) = decode(line)
    {
        return Err(Unusable::Fatal(as_text(error)));
    }
    let expected = r#"expected a line like {"name":"my set","spec":"or-set"}"#;
    let hello: HelloLine = decode(line).map_err(|cause| format!("{cause}; {expected}"))?;
    let takes_batches = hello.batches == Some(true);
    Ok((hello.into_profile()?, takes_batches))
}

/// The reply, and what it sends and says besides. `profile` is what this adapter said in `hello`.
pub fn understand(
    request: &Request,
    line: &[u8],
    profile: &Profile,
) -> Result<(Reply, Output), Unusable> {
    let op = &request.op;
    let shape = match (op, op.answer_slot()) {
        (Op::Read { .. }, _) => r#"{"value":…}"#,
        (Op::Save(_), _) => r#"{"state":…}"#,
        (Op::Cursor(..), _) => r#"{"cursor":…}"#,
        (Op::Locate(..), _) => r#"{"index":…}"#,
        (_, Some(_)) => r#"{"delta":…}"#,
        (_, None) if profile.is_sync() => r#"{}, {"send":[{"to":"r02","message":…}]}"#,
        (_, None) => "{}",
    };
    let expected = |cause: &str| format!("{cause}; expected {shape} or {{\"error\":…}}");
    let reply: ReplyLine = decode(line).map_err(|cause| expected(&cause))?;
    let logged = Output {
        log: reply.log.clone(),
        class: reply.class.clone(),
        ..Output::default()
    };
    let fault = |cause| Ok((Reply::Fault(cause), logged));
    match reply.error.map(as_text) {
        Some(error) if reply.fatal == Some(true) => return Err(Unusable::Fatal(error)),
        Some(error) => return fault(format!("an error: {}", quote(error.as_bytes()))),
        None => reply.refuse_unused(request, profile)?,
    }
    let missing = || expected("a field is missing");
    let sendings = reply.send.into_iter().flatten();
    let outgoing = |it: Sending| Outgoing {
        to: as_text(it.to),
        message: it.message.to_owned().into(),
        stream: it.stream,
        label: it.label,
    };
    let output = Output {
        sent: sendings.map(outgoing).collect(),
        wake: reply.wake,
        has_crashed: reply.crashed == Some(true),
        told: reply.told.unwrap_or_default(),
        log: reply.log,
        class: reply.class,
        ..Output::default()
    };
    // A replica that crashes in a read shows nothing.
    if matches!(op, Op::Read { .. }) && !output.has_crashed {
        let value = Value::from_raw(reply.value.ok_or_else(missing)?);
        let mirror = reply.mirror.filter(|_| profile.has(Feature::Mirror));
        let both = value.and_then(|value| Ok((value, mirror.map(Value::from_raw).transpose()?)));
        let (value, mirror) = match both {
            Err(cause) if cause == LONE_SURROGATE => {
                return fault(format!("{cause}: {}", quote(line)));
            }
            both => both.map_err(|cause| expected(&cause))?,
        };
        let reading = Reading {
            mirror,
            broken: reply.broken.unwrap_or_default(),
            ..Reading::new(value, None)
        };
        return Ok((Reply::Read(reading), output));
    }
    let is_declined = reply.declined == Some(true);
    let mut kept = Vec::new();
    if let Some(slot) = op.mark_slot().filter(|_| !is_declined) {
        let rule = r#"with `stable-compact`, the reply to each update has "mark":…"#;
        let mark = reply
            .mark
            .ok_or_else(|| format!("missing field `mark`; {rule}"))?;
        kept.push((slot, mark.get().into()));
    }
    if let Some(slot) = op.answer_slot().filter(|_| !is_declined) {
        let field = if let Op::Save(_) = op {
            reply.state
        } else if let Op::Cursor(..) = op {
            reply.cursor
        } else if let Op::Locate(..) = op {
            reply.index
        } else {
            reply.delta
        };
        kept.push((slot, field.ok_or_else(missing)?.get().into()));
    }
    let outcome = (op.is_reversal() || (profile.is_app() && matches!(op, Op::Update(..))))
        .then_some(Outcome {
            is_declined,
            is_guarded: reply.guarded == Some(true),
            delta: None,
            did: reply.did,
            effects: reply.effects,
        });
    Ok((Reply::Done(kept, outcome), output))
}

/// What a string says, or the JSON of any other value.
fn as_text(json: &RawValue) -> String {
    serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().into())
}

impl Reply {
    /// Fails with what went wrong in the subject.
    pub fn pass_on(self, replies: &mut Replies) -> Result<(), String> {
        match self {
            Self::Done(kept, outcome) => {
                kept.into_iter()
                    .for_each(|(slot, text)| replies.fill(slot, text));
                *replies.outcome = outcome.or(replies.outcome.take());
            }
            Self::Read(reading) => (replies.on_read)(reading),
            Self::Fault(cause) => return Err(cause),
        }
        Ok(())
    }
}
