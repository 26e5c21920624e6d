//! `remove-wins-set`: a set in which a remove wins over a concurrent add.

use std::collections::BTreeMap;

use super::bounds::{Layout, Overrides, Row, Showing, Touch};
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, EventId, Update, Value};

const PROMISE: &str = "an element is present if one add has seen all its removes, and absent if it has no add, \
         or a remove that no add has seen";

pub struct RemoveWinsSet;

impl DataType for RemoveWinsSet {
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
}

#[derive(Default)]
struct Elements(BTreeMap<Value, ElementState>);

#[derive(Default)]
struct ElementState {
    /// The removes that no other remove follows, and whether an add follows each.
    removes: Vec<(EventId, bool)>,
    has_add_after_all: bool,
}

impl ElementState {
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
        let state = self.0.entry(element.clone()).or_default();
        if event.update().action() == "add" {
            for (remove, is_overruled) in &mut state.removes {
                *is_overruled |= event.follows(*remove);
            }
            state.has_add_after_all |= state
                .removes
                .iter()
                .all(|&(remove, _)| event.follows(remove));
        } else {
            state.removes.retain(|&(remove, _)| !event.follows(remove));
            state.removes.push((event.id(), false));
            // An add that came before it here cannot follow it.
            state.has_add_after_all = false;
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
    let (belief, is_add) = (&*item.belief, |touch: &&Touch| touch.value.is_some());
    let removes = || item.may().filter(|touch| !is_add(touch));
    let stands = |remove: &Touch| {
        belief.is_sure(remove.fact)
            && !item
                .may()
                .filter(is_add)
                .any(|add| belief.may_follow(add.fact, remove.fact))
    };
    let wins = |add: &&Touch| removes().all(|remove| belief.surely_follows(add.fact, remove.fact));
    match item.sure().filter(is_add).find(wins) {
        Some(add) if item.values.is_empty() && !item.is_excused() => Err(item.keeps(add)),
        _ if !item.values.is_empty() && removes().any(stands) => {
            Err("is absent, as it has a remove that no add follows".into())
        }
        _ => Ok(()),
    }
}
