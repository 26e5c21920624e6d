//! What an adapter's line means as the reply to a request.

use serde_json::value::RawValue;

use crdtkit_harness::history::{LONE_SURROGATE, Value};
use crdtkit_harness::subject::post::Sent;
use crdtkit_harness::subject::wire::{AppFields, MarkField, ReplyLine, SyncFields, decode, quote};
use crdtkit_harness::subject::{Op, Outcome, Reading, Replies, Slot};

pub enum Reply {
    /// With any state, delta or mark, exactly as it came, and what an app says of an update.
    Done(Vec<(Slot, String)>, Option<Outcome>),
    Read(Reading),
    /// What went wrong in the subject.
    Fault(String),
}

/// An error says how the line breaks the protocol.
pub fn understand(op: &Op, line: &[u8], is_app: bool) -> Result<Reply, String> {
    let reply = decode::<ReplyLine>(line);
    let (shape, field) = match (op, op.answer_slot()) {
        (Op::Read { .. }, _) => (r#"{"value":…}"#, reply.as_ref().map(|reply| reply.value)),
        (Op::Save(_), _) => (r#"{"state":…}"#, reply.as_ref().map(|reply| reply.state)),
        (_, Some(_)) => (r#"{"delta":…}"#, reply.as_ref().map(|reply| reply.delta)),
        (_, None) => ("{}", reply.as_ref().map(|_| None)),
    };
    let expected = |cause: &str| format!("{cause}; expected {shape} or {{\"error\":…}}");
    if let Ok(ReplyLine {
        error: Some(error), ..
    }) = reply
    {
        return Ok(Reply::Fault(format!(
            "an error: {}",
            quote(as_text(error).as_bytes())
        )));
    }
    let field = field.map_err(|cause| expected(cause))?;
    let has_more = is_app && matches!(op, Op::Update(..) | Op::Read { .. });
    let more: AppFields = if has_more {
        decode(line)?
    } else {
        AppFields::default()
    };
    let is_declined = more.declined == Some(true);
    let outcome = (is_app && matches!(op, Op::Update(..))).then_some(Outcome {
        is_declined,
        delta: None,
        did: more.did,
        effects: more.effects,
    });
    let mut kept = Vec::new();
    if let Some(slot) = op.mark_slot().filter(|_| !is_declined) {
        let MarkField { mark } = decode(line).map_err(|cause| {
            format!(r#"{cause}; with `stable-compact`, the reply to each update has "mark":…"#)
        })?;
        kept.push((slot, mark.get().into()));
    }
    match (field, op.answer_slot()) {
        (_, Some(_)) if is_declined => Ok(Reply::Done(kept, outcome)),
        (Some(text), Some(slot)) => {
            kept.push((slot, text.get().into()));
            Ok(Reply::Done(kept, outcome))
        }
        (Some(value), None) => match Value::from_raw(value) {
            Err(cause) if cause == LONE_SURROGATE => {
                Ok(Reply::Fault(format!("{cause}: {}", quote(line))))
            }
            Err(cause) => Err(expected(&cause)),
            Ok(value) => Ok(Reply::Read(Reading {
                broken: more.broken.unwrap_or_default(),
                ..Reading::new(value, None)
            })),
        },
        (None, _) if shape == "{}" => Ok(Reply::Done(kept, outcome)),
        (None, _) => Err(expected("a field is missing")),
    }
}

/// An error says how the line breaks the protocol.
pub fn sendings(line: &[u8]) -> Result<Sent, String> {
    if line.trim_ascii() == b"{}" {
        return Ok(Vec::new());
    }
    let expected = |cause| format!(r#"{cause}; expected "send":[{{"to":"r02","message":…}}]"#);
    let SyncFields { send } = decode(line).map_err(expected)?;
    let sendings = send.into_iter().flatten();
    Ok(sendings
        .map(|it| (as_text(it.to), it.message.to_owned().into()))
        .collect())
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
