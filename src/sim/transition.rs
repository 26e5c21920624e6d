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

/// The replica's saved state after the change, and its reads: once loaded, and after the change.
pub fn transition(
    profile: &Profile,
    subject: &mut dyn Subject,
    replica: Replica,
    change: Change,
) -> Result<(String, Option<Value>, Value), Halt> {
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
        // This read also fills any cache that the step may then fail to refresh.
        exchange.read(handle, reader, false);
    }
    exchange.ask(handle, op);
    exchange.read(handle, reader, false);
    let saved = exchange.save(handle);
    exchange.flush()?;
    let history = &exchange.history;
    let mut values = (0..history.reads.len()).map(|read| history.value(read).into_owned());
    let after = values
        .next_back()
        .expect("every change is followed by a read");
    Ok((exchange.slots.swap_remove(saved), values.next(), after))
}
