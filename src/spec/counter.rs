//! `g-counter` and `pn-counter`.

use super::bounds::{Row, rows};
use super::{Action, DataType, Effect, Expected, Profile, Spec};
use crate::history::Event;

const INCREMENT: Action = Action::new("increment", &["amount"], Effect::Changes);
const DECREMENT: Action = Action::new("decrement", &["amount"], Effect::Changes);

pub const GROW_ONLY: Counter = Counter(&[INCREMENT]);
pub const BOTH_WAYS: Counter = Counter(&[INCREMENT, DECREMENT]);

pub struct Counter(&'static [Action]);

impl DataType for Counter {
    fn actions(&self) -> &'static [Action] {
        self.0
    }

    fn row(&self) -> Option<&'static Row> {
        Some(if self.0.len() == 1 {
            &rows::RISING_SUM
        } else {
            &rows::SUM
        })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(Sum(0)))
    }
}

struct Sum(i128);

impl Spec for Sum {
    fn observe(&mut self, event: &Event) {
        let update = event.update();
        let sign = if update.action() == DECREMENT.name {
            -1
        } else {
            1
        };
        self.0 += sign * update.integer("amount").unwrap_or(0);
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.0.into())
    }

    fn promise(&self) -> &'static str {
        "a counter reads exactly the increments minus the decrements that it has seen"
    }
}
