//! `two-phase-set`: a set to which a removed element never returns.

use std::collections::BTreeMap;

use super::pool::Pool;
use super::{Action, Author, DataType, Dice, Effect, Expected, Profile, Spec, Style};
use crate::history::{Event, EventId, Update, Value};

pub struct TwoPhaseSet;

impl DataType for TwoPhaseSet {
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

    /// With a fixed pool, every element would soon be gone for good, and every read empty.
    fn author<'a>(
        &self,
        profile: &'a Profile,
        style: Style,
        dice: &mut Dice,
    ) -> Box<dyn Author + 'a> {
        Box::new(Pool::of_actions(profile, style, dice).replacing_removed())
    }
}

#[derive(Default)]
struct Elements(BTreeMap<Value, Fate>);

#[derive(Default)]
struct Fate {
    /// The adds that follow no other add.
    first_adds: Vec<EventId>,
    has_remove: bool,
    has_remove_after_add: bool,
}

impl Fate {
    /// Designs differ on whether a remove of what is absent counts.
    fn is_in(&self) -> Option<bool> {
        if self.first_adds.is_empty() || self.has_remove_after_add {
            Some(false)
        } else {
            (!self.has_remove).then_some(true)
        }
    }
}

impl Spec for Elements {
    fn observe(&mut self, event: &Event) {
        let (Update::Add { element } | Update::Remove { element }) = event.update() else {
            return;
        };
        let fate = self.0.entry(element.clone()).or_default();
        let follows_add = fate.first_adds.iter().any(|&add| event.follows(add));
        if event.update().action() == "remove" {
            fate.has_remove = true;
            fate.has_remove_after_add |= follows_add;
        } else if !follows_add {
            fate.first_adds.push(event.id());
        }
    }

    fn expected(&self) -> Expected {
        Expected::members(self.0.iter().map(|(element, fate)| (element, fate.is_in())))
    }

    fn promise(&self) -> &'static str {
        "an element is present if it has an add and no remove, and absent if it has no add, or a \
         remove that has seen one"
    }
}
