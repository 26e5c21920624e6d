//! `mv-register`: a register that keeps every concurrent write.

use super::bounds::{Layout, Overrides, Row, rows};
use super::unfollowed::{Unfollowed, WRITE};
use super::{Action, DataType, Expected, Profile, Spec};
use crate::history::{Event, Value};

pub struct MvRegister;

impl DataType for MvRegister {
    fn actions(&self) -> &'static [Action] {
        WRITE
    }

    fn row(&self) -> Option<&'static Row> {
        Some(const { &rows::add_wins(Layout::Values, Overrides::All) })
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        Some(Box::new(EveryWrite::default()))
    }

    fn normalize(&self, read: &mut Value) {
        read.sort_members();
    }
}

#[derive(Default)]
struct EveryWrite(Unfollowed);

impl Spec for EveryWrite {
    fn observe(&mut self, event: &Event) {
        self.0.observe(event);
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.0.values().into_iter().collect())
    }

    fn promise(&self) -> &'static str {
        "the register holds exactly the writes that no other write has seen"
    }
}
