//! `lww-register`: the write with the greatest timestamp wins.

use super::bounds::{Layout, Row, rows};
use super::{Action, DataType, Effect, Expected, Feature, Profile, Spec};
use crate::history::{Event, Update, Value};

pub struct LwwRegister;

impl DataType for LwwRegister {
    fn actions(&self) -> &'static [Action] {
        const {
            &[Action::new(
                "write",
                &["value", "timestamp"],
                Effect::Changes,
            )]
        }
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::latest(Layout::Register) })
    }

    fn oracle(&self, profile: &Profile) -> Option<Box<dyn Spec>> {
        let (any_tie, writes) = (profile.has(Feature::AnyTie), Vec::new());
        Some(Box::new(Latest { any_tie, writes }))
    }
}

struct Latest {
    any_tie: bool,
    /// The writes that have the greatest timestamp, as (timestamp, replica, value).
    writes: Vec<(i64, u64, Value)>,
}

impl Spec for Latest {
    fn observe(&mut self, event: &Event) {
        let Update::WriteAt { value, timestamp } = &event.update else {
            return;
        };
        self.writes.retain(|(held, ..)| held >= timestamp);
        if self.writes.iter().all(|(held, ..)| held == timestamp) {
            self.writes.push((*timestamp, event.replica, value.clone()));
        }
    }

    fn expected(&self) -> Expected {
        // An app may give two of its own writes one timestamp, and then either will do.
        let greatest = self.writes.iter().map(|&(_, replica, _)| replica).max();
        let winners = self
            .writes
            .iter()
            .filter(|(_, replica, _)| self.any_tie || Some(*replica) == greatest);
        match winners.map(|(.., value)| value.clone()).collect::<Vec<_>>() {
            values if values.is_empty() => Expected::Exactly(Value::NULL),
            values => Expected::AnyOf(values),
        }
    }

    fn promise(&self) -> &'static str {
        if self.any_tie {
            "a write with the greatest timestamp wins"
        } else {
            "the write with the greatest (timestamp, replica) wins"
        }
    }
}
