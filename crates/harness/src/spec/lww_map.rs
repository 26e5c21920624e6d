//! `lww-map`: for each key, the put or delete with the greatest timestamp wins.

use super::bounds::{Layout, Row, rows};
use super::newest::NewestByItem;
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::{Event, Update, Value};

pub struct LwwMap;

impl DataType for LwwMap {
    fn actions(&self) -> &'static [Action] {
        const ACTIONS: &[Action] = &[
            Action::new("put", &["key", "value", "timestamp"], Effect::Makes),
            Action::new("delete", &["key", "timestamp"], Effect::Undoes),
        ];
        ACTIONS
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::latest(Layout::Map) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Keys::default()))
    }
}

/// What each of a key's newest updates leaves under it.
#[derive(Default)]
struct Keys(NewestByItem<String, Option<Value>>);

impl Spec for Keys {
    fn observe(&mut self, event: &Event) {
        let update = event.update();
        if let Update::PutAt { key, timestamp, .. } | Update::DeleteAt { key, timestamp } = update {
            self.0.observe(key, *timestamp, update.field("value"));
        }
    }

    fn expected(&self) -> Expected {
        let keys = self.0.iter();
        Expected::PerKey(
            keys.map(|(key, values)| (key.clone(), values.into()))
                .collect(),
        )
    }

    fn promise(&self) -> &'static str {
        "each key is as left by one of its updates with the greatest timestamp"
    }
}
