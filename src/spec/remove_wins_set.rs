//! `remove-wins-set`: a set in which a remove wins over a concurrent add.

use std::collections::BTreeMap;

use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, EventId, Update, Value};

pub struct RemoveWinsSet;

impl DataType for RemoveWinsSet {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("add", &["element"], Effect::Makes),
            Action::new("remove", &["element"], Effect::Undoes),
        ];
        ACTIONS
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Elements::default()))
    }

    fn normalize(&self, read: &mut Value) {
        read.sort_members();
    }
}

#[derive(Default)]
struct Elements(BTreeMap<Value, Fate>);

#[derive(Default)]
struct Fate {
    /// The removes that no other remove follows, and whether an add follows each.
    removes: Vec<(EventId, bool)>,
    has_add_after_all: bool,
}

impl Fate {
    /// Designs differ where each remove is followed by an add, but no one add follows them all.
    fn is_in(&self) -> Option<bool> {
        let are_overruled = self.removes.iter().all(|&(_, is_overruled)| is_overruled);
        (self.has_add_after_all || !are_overruled).then_some(self.has_add_after_all)
    }
}

impl Spec for Elements {
    fn observe(&mut self, event: &Event) {
        let (Update::Add { element } | Update::Remove { element }) = event.update() else {
            return;
        };
        let fate = self.0.entry(element.clone()).or_default();
        if event.update().action() == "add" {
            for (remove, is_overruled) in &mut fate.removes {
                *is_overruled |= event.follows(*remove);
            }
            fate.has_add_after_all |= fate
                .removes
                .iter()
                .all(|&(remove, _)| event.follows(remove));
        } else {
            fate.removes.retain(|&(remove, _)| !event.follows(remove));
            fate.removes.push((event.id(), false));
            // An add that came before it here cannot follow it.
            fate.has_add_after_all = false;
        }
    }

    fn expected(&self) -> Expected {
        Expected::members(self.0.iter().map(|(element, fate)| (element, fate.is_in())))
    }

    fn promise(&self) -> &'static str {
        "an element is present if one add has seen all its removes, and absent if it has no add, \
         or a remove that no add has seen"
    }
}
