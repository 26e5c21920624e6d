//! `register-map`: a `register` under each key, which can also be deleted.

use std::collections::BTreeMap;

use super::bounds::{Layout, Row, rows};
use super::unfollowed::Unfollowed;
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, Update};

pub struct RegisterMap;

impl DataType for RegisterMap {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("put", &["key", "value"], Effect::Makes),
            Action::new("delete", &["key"], Effect::Undoes),
        ];
        ACTIONS
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::any_unfollowed(Layout::Map) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Registers::default()))
    }
}

#[derive(Default)]
struct Registers(BTreeMap<String, Unfollowed>);

impl Spec for Registers {
    fn observe(&mut self, event: &Event) {
        if let Update::Put { key, .. } | Update::Delete { key } = event.update() {
            self.0.entry(key.clone()).or_default().observe(event);
        }
    }

    fn expected(&self) -> Expected {
        let keys = self
            .0
            .iter()
            .map(|(key, register)| (key.clone(), register.values()));
        Expected::PerKey(keys.collect())
    }

    fn promise(&self) -> &'static str {
        "each key shows one of its updates that no other update of it has seen"
    }
}
