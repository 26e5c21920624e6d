//! What the registers that go by causality have in common.

use std::collections::BTreeSet;

use super::{Action, Effect};
use crate::history::{Event, EventId, Value};

pub const WRITE: &[Action] = &[Action::new("write", &["value"], Effect::Changes)];

/// The updates of one register that no other follows, each with its value. A delete has none.
#[derive(Default)]
pub struct Unfollowed(Vec<(EventId, Option<Value>)>);

impl Unfollowed {
    pub fn observe(&mut self, event: &Event) {
        self.0.retain(|&(write, _)| !event.follows(write));
        self.0.push((event.id(), event.update().field("value")));
    }

    pub fn values(&self) -> Vec<Option<Value>> {
        let distinct: BTreeSet<_> = self.0.iter().map(|(_, value)| value).collect();
        distinct.into_iter().cloned().collect()
    }
}
