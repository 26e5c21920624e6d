//! A Rust type as an adapter: the other end of the protocol.

use std::io::{self, BufRead, Write};

use super::native::{Behaviour, Crdt, Host, Refusal, catch};
use super::{Op, Request};
use crate::schedule::Replica;
use crate::spec::{Kind, Profile, Update, Value, wire_name};

const MOST_HANDLES: usize = 1 << 16;

/// Speaks the adapter protocol for `T` on stdin and stdout until the input ends, so that the
/// `crdtkit` command can drive it with `--adapter`.
///
/// A specification set with [`Profile::spec`] stays behind: the protocol carries only the kind.
///
/// # Errors
///
/// If stdin cannot be read or stdout written.
pub fn serve<T: Crdt>() -> io::Result<()> {
    serve_behaviour(Behaviour::<T>::REAL, &Behaviour::<T>::profile())
}

pub fn serve_behaviour<T: Crdt>(behaviour: Behaviour<T>, profile: &Profile) -> io::Result<()> {
    let mut host = Host::new(behaviour, Vec::new());
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lock().split(b'\n') {
        let (line, mut reply) = (line?, Value::NULL);
        let outcome = catch(|| {
            reply = answer(&mut host, profile, &serde_json::from_slice(&line)?)?;
            Ok(())
        });
        if let Err(cause) = outcome {
            reply = Value::object([("error", cause)]);
        }
        stdout.write_all(format!("{reply}\n").as_bytes())?;
        stdout.flush()?;
    }
    Ok(())
}

fn answer<T: Crdt>(
    host: &mut Host<T>,
    profile: &Profile,
    request: &Value,
) -> Result<Value, Refusal> {
    let text = |name| {
        request
            .get(name)
            .and_then(Value::as_str)
            .ok_or(format!("`{name}` must be a string"))
    };
    let handle = |name| {
        let handle = request
            .get(name)
            .and_then(Value::as_integer)
            .and_then(|n| n.try_into().ok());
        handle
            .filter(|&n: &usize| n < MOST_HANDLES)
            .ok_or(format!("`{name}` must be a handle below {MOST_HANDLES}"))
    };
    let replica = || -> Result<Replica, Refusal> {
        let number = text("replica")?
            .strip_prefix('r')
            .and_then(|digits| digits.parse().ok());
        Ok(Replica(
            number.ok_or("`replica` must be r and a number up to 255")?,
        ))
    };
    let (op, given) = match text("op")? {
        "hello" => return Ok(hello(profile)),
        "new" => (Op::New(replica()?), None),
        "load" => (Op::Load(replica()?, 0), Some("state")),
        "update" => {
            let update = Update::from_fields(request, profile.kind == Kind::Custom)?;
            (
                Op::Update {
                    update,
                    keep_delta: profile.has_deltas(),
                },
                None,
            )
        }
        "read" => (Op::Read { with_state: false }, None),
        "save" => (Op::Save, None),
        "merge" if request.get("from").is_some() => (Op::MergeObject(handle("from")?), None),
        "merge" if request.get("delta").is_some() => (Op::MergeDelta(0), Some("delta")),
        "merge" => (Op::MergeState(0), Some("state")),
        "compact" => (Op::Compact, None),
        other => return Err(format!("unknown op `{other}`").into()),
    };
    host.replace_slots(
        given
            .map(text)
            .transpose()?
            .into_iter()
            .map(String::from)
            .collect(),
    );
    let request = Request {
        handle: handle("handle")?,
        op,
    };
    host.obey(&request)?;
    Ok(Value::object(match request.op {
        Op::Read { .. } => host.readings.pop().map(|reading| ("value", reading.value)),
        Op::Save => Some(("state", host.slots.pop().into())),
        Op::Update {
            keep_delta: true, ..
        } => Some(("delta", host.slots.pop().into())),
        _ => None,
    }))
}

fn hello(profile: &Profile) -> Value {
    let choices = match profile.kind {
        Kind::Custom => ("updates", profile.updates.iter().collect()),
        _ => ("actions", profile.actions.iter().collect()),
    };
    Value::object([
        ("name", Value::from(&profile.name)),
        ("spec", wire_name(&profile.kind).into()),
        ("features", profile.features.iter().map(wire_name).collect()),
        choices,
    ])
}
