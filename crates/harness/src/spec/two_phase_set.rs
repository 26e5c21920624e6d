//! `two-phase-set`: a set to which a removed element never returns.

use std::collections::BTreeMap;

use super::bounds::{Layout, Overrides, Row, Showing, Touch};
use super::draw::pool::Pool;
use super::{Action, Author, DataType, Dice, Drawing, Effect, Expected, Profile, Spec, Style};
use crate::history::{Event, EventId, Update, Value};

const PROMISE: &str = "an element is present if it has an add and no remove, and absent if it has no add, or a \
         remove that has seen one";

pub struct TwoPhaseSet;

impl DataType for TwoPhaseSet {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("add", &["element"], Effect::Makes),
            Action::new("remove", &["element"], Effect::Undoes),
        ];
        ACTIONS
    }

    fn row(&self) -> Option<&'static Row> {
        Some(&BETWEEN_BOUNDS)
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Elements::default()))
    }

    fn normalize(&self, read: &mut Value) {
        read.sort_members();
    }

    fn drawing(&self) -> &dyn Drawing {
        self
    }
}

impl Drawing for TwoPhaseSet {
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
struct Elements(BTreeMap<Value, ElementState>);

#[derive(Default)]
struct ElementState {
    /// The adds that follow no other add.
    first_adds: Vec<EventId>,
    has_remove: bool,
    has_remove_after_add: bool,
}

impl ElementState {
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
        let state = self.0.entry(element.clone()).or_default();
        let follows_add = state.first_adds.iter().any(|&add| event.follows(add));
        if event.update().action() == "remove" {
            state.has_remove = true;
            state.has_remove_after_add |= follows_add;
        } else if !follows_add {
            state.first_adds.push(event.id());
        }
    }

    fn expected(&self) -> Expected {
        Expected::members(
            self.0
                .iter()
                .map(|(element, state)| (element, state.is_in())),
        )
    }

    fn promise(&self) -> &'static str {
        PROMISE
    }
}

const BETWEEN_BOUNDS: Row = Row {
    layout: Layout::Set,
    overrides: Overrides::None,
    rule: judge_between_bounds,
    promise: PROMISE,
};

fn judge_between_bounds(item: &mut Showing) -> Result<(), String> {
    item.expect_sources()?;
    let is_add = |touch: &&Touch| touch.value.is_some();
    let counts = |remove: &Touch| {
        !is_add(&remove)
            && item
                .may()
                .filter(is_add)
                .any(|add| item.belief.surely_follows(remove.fact, add.fact))
    };
    match item.sure().find(is_add) {
        Some(add)
            if item.values.is_empty() && item.may().all(|it| is_add(&it)) && !item.is_excused() =>
        {
            Err(item.keeps(add))
        }
        _ if !item.values.is_empty() && item.sure().any(counts) => {
            Err("is absent, as it has been removed after an add".into())
        }
        _ => Ok(()),
    }
}
