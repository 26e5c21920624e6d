//! What the generator of schedules asks of a specification, and what it tells it.

use super::clocks::SharedClocks;
use super::dice::Dice;
use crate::history::{Replica, Update};

/// Draws intents that keep the guarantees, without ever seeing the subject.
pub trait Author {
    fn next(&mut self, turn: Turn, dice: &mut Dice) -> Update;

    /// Where its timestamps come from, if it draws any.
    fn clocks(&mut self) -> Option<&mut SharedClocks> {
        None
    }

    fn has_scenes(&self) -> bool {
        false
    }

    /// A meeting of updates that single draws would seldom bring about, for replicas in this order.
    fn scene(&mut self, _cast: &[Replica], _dice: &mut Dice) -> Vec<Cue> {
        Vec::new()
    }

    /// A scene to open a schedule with, in the place of a spree.
    fn long_scene(&mut self, _cast: &[Replica], _dice: &mut Dice) -> Vec<Cue> {
        Vec::new()
    }
}

/// One moment of a scene. The generator chooses how updates travel.
pub enum Cue {
    Edit(Replica, Update),
    /// `to` comes to see all that `from` has.
    Tell {
        to: Replica,
        from: Replica,
    },
    /// Every replica comes to see every update.
    Gather,
}

pub struct Turn<'a, 'k> {
    pub replica: Replica,
    /// The intents that the replica has seen, the latest first.
    pub known: &'a mut dyn Iterator<Item = &'k Update>,
    pub mood: Mood,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Usual,
    /// Nearly every update makes something.
    Making,
    /// As `Making`, and each names what the last one did.
    Echoing,
}

/// What kind of schedule the updates are for.
#[derive(Clone, Copy)]
pub struct Style {
    /// The most elements or keys.
    pub pool: usize,
    /// Whether to draw a mix of its own, where the tidy trial has even weights and plain names.
    pub is_varied: bool,
    /// Whether to undo about as much as is made, so that the history grows and the value does not.
    pub churns: bool,
    /// Whether timestamps may be skewed, and may tie.
    pub skew: bool,
    pub ties: bool,
}
