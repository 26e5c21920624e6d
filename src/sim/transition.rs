//! One step from saved states, for a search that forks them.

use super::exchange::Exchange;
use crate::history::{Reader, Replica, Update, Value};
use crate::spec::Profile;
use crate::subject::{Halt, Op, Subject};

/// Each but the first begins with the saved state of the replica that acts.
pub enum Change<'a> {
    New,
    Update(&'a str, &'a Update),
    Merge(&'a str, &'a str),
}

/// The replica's saved state and its read after the change.
pub fn transition(
    profile: &Profile,
    subject: &mut dyn Subject,
    replica: Replica,
    change: Change,
) -> Result<(String, Value), Halt> {
    let (given, op) = match change {
        Change::New => (vec![], Op::New(replica)),
        Change::Update(state, update) => (vec![state.into()], Op::Update(update.clone(), None)),
        Change::Merge(state, other) => (vec![state.into(), other.into()], Op::MergeState(1)),
    };
    // The caller knows what the replica has seen, and files the read in a history of its own.
    let (handle, reader) = (replica.index(), Reader::Replica(replica, 0));
    let mut exchange = Exchange::new(profile, subject, given)?;
    if !exchange.slots.is_empty() {
        exchange.ask(handle, Op::Load(replica, 0));
        // This read fills any cache that the step may then fail to refresh.
        exchange.read(handle, reader, false);
    }
    exchange.ask(handle, op);
    exchange.read(handle, reader, false);
    let saved = exchange.save(handle);
    exchange.flush()?;
    let value = exchange
        .history
        .value(exchange.history.reads.len() - 1)
        .into_owned();
    Ok((exchange.slots.swap_remove(saved), value))
}
