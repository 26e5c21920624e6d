//! What an adapter's line means as the reply to a request.

use crate::history::{LONE_SURROGATE, Value};
use crate::subject::wire::{ReplyLine, decode, quote};
use crate::subject::{Op, Slot};

pub enum Reply {
    Done,
    Read(Value),
    /// A state or delta, exactly as it came.
    Kept(Slot, String),
    /// What went wrong in the subject.
    Fault(String),
}

/// An error says how the line breaks the protocol.
pub fn understand(op: &Op, line: &[u8]) -> Result<Reply, String> {
    let reply = decode::<ReplyLine>(line);
    let (shape, field) = match (op, op.filled_slot()) {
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
        let message: String =
            serde_json::from_str(error.get()).unwrap_or_else(|_| error.get().into());
        return Ok(Reply::Fault(format!(
            "an error: {}",
            quote(message.as_bytes())
        )));
    }
    match (field.map_err(|cause| expected(cause))?, op.filled_slot()) {
        (Some(text), Some(slot)) => Ok(Reply::Kept(slot, text.get().into())),
        (Some(value), None) => match Value::from_raw(value) {
            Err(cause) if cause == LONE_SURROGATE => {
                Ok(Reply::Fault(format!("{cause}: {}", quote(line))))
            }
            value => value.map(Reply::Read).map_err(|cause| expected(&cause)),
        },
        (None, _) if shape == "{}" => Ok(Reply::Done),
        (None, _) => Err(expected("a field is missing")),
    }
}
