//! `lww-set`: for each element, the add or remove with the greatest timestamp wins.

use super::bounds::{Layout, Row, rows};
use super::newest::NewestByItem;
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, Update, Value};

pub struct LwwSet;

impl DataType for LwwSet {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("add", &["element", "timestamp"], Effect::Makes),
            Action::new("remove", &["element", "timestamp"], Effect::Undoes),
        ];
        ACTIONS
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::latest(Layout::Set) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Elements::default()))
    }

    fn normalize(&self, read: &mut Value) {
        read.sort_members();
    }
}

/// Whether each of an element's newest updates leaves it in.
#[derive(Default)]
struct Elements(NewestByItem<Value, bool>);

impl Spec for Elements {
    fn observe(&mut self, event: &Event) {
        let update = event.update();
        if let Update::AddAt { element, timestamp } | Update::RemoveAt { element, timestamp } =
            update
        {
            self.0
                .observe(element, *timestamp, update.action() == "add");
        }
    }

    fn expected(&self) -> Expected {
        Expected::members(self.0.iter().map(|(element, outcomes)| match *outcomes {
            [is_in] => (element, Some(is_in)),
            _ => (element, None),
        }))
    }

    fn promise(&self) -> &'static str {
        "each element is as left by one of its updates with the greatest timestamp"
    }
}
