//! `or-set`: a set in which an add wins over a concurrent remove.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::bounds::{Layout, Overrides, Row, rows};
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, EventId, Value};

pub struct OrSet;

impl DataType for OrSet {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("add", &["element"], Effect::Makes),
            Action::new("remove", &["element"], Effect::UndoesSeen),
        ];
        ACTIONS
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::add_wins(Layout::Set, Overrides::Removes) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(AddWins::default()))
    }

    fn normalize(&self, read: &mut Value) {
        read.sort_members();
    }
}

/// Each present element, with the adds that no later update of it follows.
#[derive(Default)]
pub struct AddWins(BTreeMap<Value, SmallVec<[EventId; 2]>>);

impl AddWins {
    pub fn elements(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.0.keys()
    }
}

impl Spec for AddWins {
    /// An update that names no element removes them all.
    fn observe(&mut self, event: &Event) {
        let survive = |adds: &mut SmallVec<_>| {
            adds.retain(|&mut add| !event.follows(add));
            !adds.is_empty()
        };
        let Some(element) = event.update().field("element") else {
            return self.0.retain(|_, adds| survive(adds));
        };
        // An add also retires the adds that it follows: whatever removes it removes them too.
        if event.update().action() == "add" {
            let adds = self.0.entry(element).or_default();
            adds.push(event.id());
            survive(adds);
        } else if self.0.get_mut(&element).is_some_and(|adds| !survive(adds)) {
            self.0.remove(&element);
        }
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.elements().collect())
    }

    fn promise(&self) -> &'static str {
        "an element is present exactly when it has an add that no remove has seen"
    }
}
