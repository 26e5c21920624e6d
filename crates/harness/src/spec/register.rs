//! `register`: one value, from a register that keeps its own time.

use super::bounds::{Layout, Row, rows};
use super::unfollowed::{Unfollowed, WRITE};
use super::{Action, DataType, Expected, Profile, Spec};
use crate::history::{Event, Value};

pub struct Register;

impl DataType for Register {
    fn actions(&self) -> &'static [Action] {
        WRITE
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::any_unfollowed(Layout::Register) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(AnyWrite::default()))
    }
}

#[derive(Default)]
struct AnyWrite(Unfollowed);

impl Spec for AnyWrite {
    fn observe(&mut self, event: &Event) {
        self.0.observe(event);
    }

    fn expected(&self) -> Expected {
        match self.0.values() {
            values if values.is_empty() => Expected::Exactly(Value::NULL),
            values => Expected::AnyOf(values.into_iter().flatten().collect()),
        }
    }

    fn promise(&self) -> &'static str {
        "the register holds one of the writes that no other write has seen"
    }
}
