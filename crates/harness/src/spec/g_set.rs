//! `g-set`: a set that only grows.

use std::collections::BTreeSet;

use super::bounds::{Row, rows};
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, Value};

pub struct GSet;

impl DataType for GSet {
    fn actions(&self) -> &'static [Action] {
        const { &[Action::new("add", &["element"], Effect::Makes)] }
    }

    fn row(&self) -> Option<&'static Row> {
        Some(&rows::GROWING_SET)
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Added::default()))
    }

    fn normalize(&self, read: &mut Value) {
        read.sort_members();
    }
}

#[derive(Default)]
struct Added(BTreeSet<Value>);

impl Spec for Added {
    fn observe(&mut self, event: &Event) {
        self.0.extend(event.update().field("element"));
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.0.iter().collect())
    }

    fn promise(&self) -> &'static str {
        "an element is present exactly when it has been added"
    }
}
