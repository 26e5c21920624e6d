//! One step from saved states, for a search that forks them.

use super::exchange::Exchange;
use crate::history::{Deed, Reader, Replica, Update, Value};
use crate::spec::Profile;
use crate::subject::{Halt, Op, Subject};

/// Each but the first begins with the saved state of the replica that acts.
pub enum Change<'a> {
    New,
    Update(&'a str, &'a Update),
    Merge(&'a str, &'a str),
}

/// A value, and the invariants that were called broken with it.
pub type Shown = (Value, Vec<String>);

pub struct Changed {
    /// What the replica read once it was loaded.
    pub loaded: Option<Shown>,
    /// `None` unless it made an update.
    pub deed: Option<Deed>,
    pub after: Shown,
    pub state: String,
}

pub fn transition(
    profile: &Profile,
    subject: &mut dyn Subject,
    replica: Replica,
    change: Change,
) -> Result<Changed, Halt> {
    let (given, op) = match change {
        Change::New => (vec![], Op::New(replica)),
        Change::Update(state, update) => {
            (vec![state.into()], Op::Update(update.clone(), None, None))
        }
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
    let deed = if matches!(change, Change::Update(..)) {
        exchange.deed(None)?
    } else {
        None
    };
    let after = exchange.next_read();
    exchange.read(handle, reader, false);
    let saved = exchange.save(handle);
    exchange.flush()?;
    let shown = |read| {
        let broken = exchange.history.broken.iter().filter(|(at, _)| *at == read);
        (
            exchange.history.value(read).into_owned(),
            broken.map(|(_, name)| name.clone()).collect(),
        )
    };
    let (loaded, after) = (after.checked_sub(1).map(shown), shown(after));
    Ok(Changed {
        loaded,
        deed,
        after,
        state: exchange.slots.swap_remove(saved),
    })
}
