//! `or-map`: an `or-set` under each key.

use std::collections::BTreeMap;

use super::bounds::{Layout, Overrides, Row, rows};
use super::or_set::AddWins;
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, Json, Value};

pub struct OrMap;

impl DataType for OrMap {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("add", &["key", "element"], Effect::Makes),
            Action::new("remove", &["key", "element"], Effect::UndoesSeen),
            Action::new("remove-key", &["key"], Effect::UndoesSeen),
        ];
        ACTIONS
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::add_wins(Layout::Sets, Overrides::Removes) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Sets::default()))
    }

    /// An empty array is the same as no key.
    fn normalize(&self, read: &mut Value) {
        if let Json::Object(fields) = &mut read.0 {
            fields.retain(|(_, set)| set.as_array() != Some(&[]));
            fields.iter_mut().for_each(|(_, set)| set.sort_members());
        }
    }
}

#[derive(Default)]
struct Sets(BTreeMap<Value, AddWins>);

impl Spec for Sets {
    fn observe(&mut self, event: &Event) {
        let key = event.update().field("key").into();
        self.0.entry(key).or_default().observe(event);
    }

    fn expected(&self) -> Expected {
        let sets = self.0.iter().filter(|(_, set)| set.elements().len() > 0);
        let sets =
            sets.filter_map(|(key, set)| Some((key.as_str()?, set.elements().collect::<Value>())));
        Expected::Exactly(Value::object(sets))
    }

    fn promise(&self) -> &'static str {
        AddWins::default().promise()
    }
}
