//! A Rust type as an adapter: the other end of the protocol.

use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::value::{RawValue, to_raw_value};

use super::in_process::catch;
use super::native::Objects;
use super::peer::{Context, Peer, PeerMethods, Peers};
use super::post::{Output, Signal};
use super::wire::{self, HelloLine, ReplyLine, RequestLine, Sending, Source};
use super::{Behaviour, Crdt, Op, Reading, Refusal, Replies};
use crate::history::{CrashPoint, Replica, SAME_STEP, Update, Value};
use crate::spec::{Feature, Kind, Profile};

const MOST_HANDLES: usize = 1 << 16;

/// Speaks the adapter protocol for `T` on stdin and stdout until the input ends, so that the
/// `crdtkit` command can drive it as an adapter.
///
/// The protocol carries only the kind of a specification. So a type that has one of its own, from
/// [`Profile::spec`], is refused, and takes [`serve_without_spec`].
///
/// # Errors
///
/// If stdin cannot be read or stdout written.
pub fn serve<T: Crdt>() -> io::Result<()> {
    serve_behaviour(Behaviour::<T>::REAL, &Behaviour::<T>::profile())
}

/// As [`serve`], but reads are judged by the type's kind, and not by its own [`Spec`](crate::Spec).
///
/// # Errors
///
/// If stdin cannot be read or stdout written.
pub fn serve_without_spec<T: Crdt>() -> io::Result<()> {
    let profile = Behaviour::<T>::profile().without_own_spec();
    serve_behaviour(Behaviour::<T>::REAL, &profile)
}

/// As [`serve`], for a type that makes its own messages.
///
/// # Errors
///
/// If stdin cannot be read or stdout written.
pub fn serve_peer<P: Peer>() -> io::Result<()> {
    serve_peer_methods(PeerMethods::<P>::REAL, &PeerMethods::<P>::profile())
}

pub fn serve_behaviour<T: Crdt>(behaviour: Behaviour<T>, profile: &Profile) -> io::Result<()> {
    serve_objects(Objects::new(behaviour), profile)
}

pub fn serve_peer_methods<P: Peer>(methods: PeerMethods<P>, profile: &Profile) -> io::Result<()> {
    serve_objects(Peers::new(methods), profile)
}

/// The objects behind the protocol.
pub trait Served {
    fn serve(
        &mut self,
        handle: usize,
        op: &Op,
        context: Context,
        replies: &mut Replies,
    ) -> Result<Output, Refusal>;
}

impl<T: Crdt> Served for Objects<T> {
    fn serve(
        &mut self,
        handle: usize,
        op: &Op,
        _: Context,
        replies: &mut Replies,
    ) -> Result<Output, Refusal> {
        self.obey(handle, op, replies).map(|()| Output::default())
    }
}

impl<P: Peer> Served for Peers<P> {
    fn serve(
        &mut self,
        handle: usize,
        op: &Op,
        context: Context,
        replies: &mut Replies,
    ) -> Result<Output, Refusal> {
        self.obey(handle, op, context, replies)
    }
}

fn serve_objects(mut objects: impl Served, profile: &Profile) -> io::Result<()> {
    static HAS_SERVED: AtomicBool = AtomicBool::new(false);
    let mut stdout = io::stdout().lock();
    if HAS_SERVED.swap(true, Ordering::Relaxed) {
        let cause = "`serve` is called twice, and only the first type would be tested";
        return writeln!(stdout, "{}", error(cause, true));
    }
    for line in io::stdin().lock().split(b'\n') {
        let line = line?;
        let reply = catch(|| answer(&mut objects, profile, &line))
            .unwrap_or_else(|cause| error(&cause, false));
        stdout.write_all((reply + "\n").as_bytes())?;
        stdout.flush()?;
    }
    Ok(())
}

pub fn answer(
    objects: &mut impl Served,
    profile: &Profile,
    line: &[u8],
) -> Result<String, Refusal> {
    // A custom update may have fields of its own under the names that other requests use.
    #[derive(serde::Deserialize)]
    struct Head {
        op: String,
        handle: Option<usize>,
        now: Option<Value>,
        serial: Option<u32>,
    }
    let Head {
        op,
        handle,
        now,
        serial,
    } = wire::decode(line)?;
    let now = now.and_then(|now| now.as_integer()?.try_into().ok());
    let (mut slots, mut context) = (
        Vec::new(),
        Context {
            now,
            serial,
            ..Context::default()
        },
    );
    let op = match op.as_str() {
        "hello" => return Ok(hello(profile)),
        "update" => Op::Update(
            update(profile, &wire::decode(line)?)?,
            profile.has_deltas().then_some(0),
            profile.has(Feature::StableCompact).then_some(1),
        ),
        _ => {
            let request = wire::decode(line)?;
            context = Context::of(&request);
            other_op(&request, &mut slots)?
        }
    };
    let handle = handle.filter(|&handle| handle < MOST_HANDLES);
    let handle = handle.ok_or_else(|| format!("`handle` must be below {MOST_HANDLES}"))?;
    let (mut read, mut outcome) = (None, None);
    let on_read = &mut |reading| read = Some(reading);
    let output = objects.serve(
        handle,
        &op,
        context,
        &mut Replies {
            slots: &mut slots,
            on_read,
            outcome: &mut outcome,
            outbox: &mut Default::default(),
        },
    )?;

    if let Some(Err(cause)) = outcome.as_ref().map(|it| it.refuse_unused(profile)) {
        return Ok(error(&cause, true));
    }
    if let Err(cause) = output.calls.refuse_idle(profile) {
        return Ok(error(&cause, true));
    }
    let value = read
        .as_ref()
        .map(|reading: &Reading| to_raw_value(&reading.value))
        .transpose()?;
    let mirror = read.as_ref().and_then(|reading| reading.mirror.as_ref());
    let mirror = mirror.filter(|_| profile.has(Feature::Mirror));
    let mirror = mirror.map(to_raw_value).transpose()?;
    let kept = op
        .answer_slot()
        .and_then(|slot| slots.get(slot))
        .map(to_raw_value)
        .transpose()?;
    let is_state = matches!(op, Op::Save(_));
    // These two are JSON already, where a state or a delta is any text.
    let (is_cursor, is_index) = (matches!(op, Op::Cursor(..)), matches!(op, Op::Locate(..)));
    let json = op.answer_slot().filter(|_| is_cursor || is_index);
    let json = json
        .map(|slot| RawValue::from_string(slots[slot].clone()))
        .transpose()?;
    let mark = op.mark_slot().and_then(|slot| slots.get(slot));
    let mark = mark.cloned().map(RawValue::from_string).transpose()?;
    let ids = output.sent.iter().map(|it| to_raw_value(&it.to));
    let ids: Vec<_> = ids.collect::<Result<_, _>>()?;
    let send = ids.iter().zip(&output.sent).map(|(to, it)| Sending {
        to,
        message: &it.message,
        stream: it.stream,
        label: it.label.clone(),
    });
    let mut reply = ReplyLine {
        value: value.as_deref(),
        mirror: mirror.as_deref(),
        state: kept.as_deref().filter(|_| is_state),
        delta: kept.as_deref().filter(|_| !is_state && json.is_none()),
        cursor: json.as_deref().filter(|_| is_cursor),
        index: json.as_deref().filter(|_| is_index),
        mark: mark.as_deref(),
        send: (!ids.is_empty()).then(|| send.collect()),
        wake: output.wake,
        crashed: output.has_crashed.then_some(true),
        told: Some(output.told).filter(|told| !told.is_empty()),
        ..ReplyLine::default()
    };
    // Names that the profile lacks are sent too, for the harness to refuse.
    let broken = read.map(|reading| reading.broken);
    reply.broken = broken.filter(|names| profile.is_app() || !names.is_empty());
    if let Some(outcome) = outcome.filter(|_| profile.is_app() || op.is_reversal()) {
        (reply.declined, reply.did) = (Some(outcome.is_declined), outcome.did);
        reply.guarded = outcome.is_guarded.then_some(true);
        reply.effects = outcome
            .effects
            .filter(|_| profile.is_app() && profile.kind == Kind::Document);
    }
    Ok(wire::encode(&reply))
}

fn hello(profile: &Profile) -> String {
    const OWN_SPEC: &str = "a `Spec` of your own cannot be tested through an adapter: gate it with \
                            `crdtkit::check`, and leave it out here with `serve_without_spec`";
    match &profile.objection {
        Some(objection) => error(objection, true),
        None if profile.has_own_spec() => error(OWN_SPEC, true),
        None => wire::encode(&HelloLine::new(profile)),
    }
}

fn error(cause: &str, is_fatal: bool) -> String {
    let error = to_raw_value(cause).ok();
    wire::encode(&ReplyLine {
        error: error.as_deref(),
        fatal: is_fatal.then_some(true),
        ..ReplyLine::default()
    })
}

/// An action of the specification ignores the fields that it does not have.
fn update(profile: &Profile, request: &Value) -> Result<Update, String> {
    let action = request.get("action").and_then(Value::as_str);
    match action.and_then(|name| profile.kind.action(name)) {
        Some(action) => Update::from_object(request, |field| {
            field != SAME_STEP && !action.fields.contains(&field)
        }),
        None if profile.has(Feature::Undo) && matches!(action, Some("undo" | "redo")) => {
            Update::from_object(request, |_| true)
        }
        None => Update::from_object(request, |field| {
            matches!(field, "op" | "handle") || (field == "now" && profile.has(Feature::Clock))
        }),
    }
}

fn other_op(request: &RequestLine, slots: &mut Vec<String>) -> Result<Op, Refusal> {
    let replica = || replica_named("replica", request.replica.as_deref().unwrap_or_default());
    let peer = request.peer.ok_or("`peer` is missing");
    if let Some(carried) = request.delta.or(request.state) {
        slots.push(serde_json::from_str(carried.get())?);
    }
    Ok(match (&*request.op, request.from) {
        ("new", _) => Op::New(replica()?),
        ("read", _) => Op::Read { with_state: false },
        ("save", _) => Op::Save(0),
        ("cursor", _) => Op::Cursor(request.index.ok_or("`index` is missing")?, 0),
        ("locate", _) => {
            *slots = vec![request.cursor.ok_or("`cursor` is missing")?.get().into()];
            Op::Locate(0, 1)
        }
        ("compact", _) if let Some(marks) = &request.stable => {
            let mut stable = Vec::new();
            for (maker, mark) in marks {
                stable.push((replica_named("stable", maker)?, slots.len()));
                slots.push(mark.get().into());
            }
            Op::CompactStable(stable)
        }
        ("compact", _) => Op::Compact,
        ("connect", _) => Op::Signal(Signal::Connect(peer?)),
        ("disconnect", _) => Op::Signal(Signal::Disconnect(peer?)),
        ("tick", _) => Op::Signal(Signal::Tick),
        ("arm", _) => Op::Signal(Signal::Arm(CrashPoint {
            writes: request.writes.ok_or("`writes` is missing")?,
            before: request.before == Some(true),
        })),
        ("receive", Some(Source::Sender(from))) => {
            let message = request.message.ok_or("`message` is missing")?;
            Op::Signal(Signal::Receive(from, message.to_owned().into()))
        }
        ("receive", _) => return Err("`from` must be a replica".into()),
        ("join-deltas", _) => {
            let first = slots.len();
            for delta in request.deltas.as_ref().ok_or("`deltas` is missing")? {
                slots.push(serde_json::from_str(delta.get())?);
            }
            Op::JoinDeltas((first..slots.len()).collect(), slots.len())
        }
        ("merge", Some(Source::Handle(from))) => Op::MergeObject(from),
        ("merge", Some(Source::Sender(_))) => return Err("`from` must be a handle".into()),
        ("merge" | "load", _) if slots.is_empty() => return Err("`state` is missing".into()),
        ("merge", None) if request.delta.is_some() => Op::MergeDelta(0),
        ("merge", None) => Op::MergeState(0),
        ("load", _) => Op::Load(replica()?, 0),
        (other, _) => return Err(format!("unknown op `{other}`").into()),
    })
}

fn replica_named(field: &str, id: &str) -> Result<Replica, String> {
    let number = id.strip_prefix('r').and_then(|digits| digits.parse().ok());
    (number.map(Replica)).ok_or_else(|| format!("`{field}` must be r and a number below 2^32"))
}
