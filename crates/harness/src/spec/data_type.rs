//! What a specification gives to the rest of the harness.

use super::bounds::Row;
use super::draw::pool::Pool;
use super::{Author, Breaches, Dice, Expected, Ledger, Profile, Rule, Shape, Spec, Style, field};
use crate::history::{Clock, Events, History, Replica, Update, Value};

/// A specification. If its actions have only the fields that [`field`] knows, the provided
/// methods draw, check, simplify and enumerate its updates.
pub trait DataType: Sync {
    fn actions(&self) -> &'static [Action];

    /// The right reads of a replica that has seen nothing yet.
    fn oracle(&self, _profile: &Profile) -> Option<Box<dyn Spec>> {
        None
    }

    /// Stands in for the oracle where what a replica has seen is known only between bounds.
    fn row(&self) -> Option<&'static Row> {
        None
    }

    /// What [`Self::judge`] holds reads to, where no oracle could list the right ones.
    fn rules(&self) -> &[&'static Rule] {
        &[]
    }

    fn judge(&self, _history: &History, _profile: &Profile) -> Breaches {
        Breaches::default()
    }

    /// The read of a replica that has seen nothing, for a leaf that a document leaves out.
    fn empty(&self, profile: &Profile) -> Value {
        match self.oracle(profile).map(|oracle| oracle.expected()) {
            Some(Expected::Exactly(value) | Expected::Near { value, .. }) => value,
            Some(Expected::PerKey(_)) => Value::EMPTY_OBJECT,
            Some(Expected::AnyOf(_) | Expected::PerMember { .. }) | None => Value::EMPTY_ARRAY,
        }
    }

    /// Gives one form to the reads that mean the same.
    fn normalize(&self, _read: &mut Value) {}

    /// Says why no schedule can be made for this profile.
    fn validate(&self, profile: &Profile) -> Result<(), String> {
        profile.validate_actions()
    }

    /// What draws the intents of one schedule.
    fn author<'a>(
        &'a self,
        profile: &'a Profile,
        style: Style,
        dice: &mut Dice,
    ) -> Box<dyn Author + 'a> {
        Box::new(Pool::of_actions(profile, style, dice))
    }

    /// Says why a subject need not cope with this intent after those in the ledger.
    fn admit(
        &self,
        profile: &Profile,
        replica: Replica,
        intent: &Update,
        ledger: &mut Ledger,
    ) -> Result<(), String> {
        field::admit(profile, replica, intent, ledger)
    }

    /// Whether an intent means something only against the writer's read. If so, the writer is read
    /// just before and just after each update, and the driver waits for the first.
    fn reads_writer(&self) -> bool {
        false
    }

    /// Why an intent has no meaning at a writer that has `seen` these events, whatever it reads.
    fn objection(&self, _intent: &Update, _events: &Events, _seen: &Clock) -> Option<&'static str> {
        None
    }

    /// Under [`Self::reads_writer`], what an update must make of a read, if it fits that.
    fn apply(&self, _update: &Update, _read: &Value) -> Option<Value> {
        None
    }

    /// The names that an update brings in, and that no other may.
    fn names_made(&self, _update: &Update) -> Vec<String> {
        Vec::new()
    }

    /// What an app says that an update meant, or how that breaks the protocol.
    fn effects(&self, _effects: Option<&[Value]>) -> Result<Vec<Update>, String> {
        Ok(Vec::new())
    }

    /// The update that `intent` means to a writer that reads `read`, or why it has no meaning.
    /// Called only if [`Self::reads_writer`].
    fn resolve(&self, intent: &Update, _read: &Value) -> Result<Update, &'static str> {
        Ok(intent.clone())
    }

    /// An intent for the `update` that `intent` came to, which keeps that meaning better when other
    /// steps are dropped.
    fn pin(&self, _intent: &Update, _update: &Update, _read: &Value) -> Option<Update> {
        None
    }

    /// The intents of a shrunk schedule with plainer names, in each way that is worth a try.
    fn respellings(&self, _intents: &[&Update]) -> Vec<Vec<Update>> {
        Vec::new()
    }

    /// Intents that the shrinker may try in the place of this one. They need not be valid.
    fn simpler(&self, _profile: &Profile, intent: &Update) -> Vec<Update> {
        field::simpler(intent)
    }

    /// One intent that the shrinker may try in the place of two, which one replica made in a row.
    fn fused(&self, _first: &Update, _second: &Update) -> Option<Update> {
        None
    }

    /// The intents that the exhaustive search tries in this slot. Repeats do no harm. Under
    /// [`Self::reads_writer`], each must resolve to itself or not at all.
    fn enumerate(&self, profile: &Profile, slot: Slot) -> Vec<Update> {
        field::enumerate(profile, slot)
    }

    /// How many updates the search makes unless told otherwise.
    fn searched_updates(&self) -> u8 {
        4
    }

    /// The situations of its own that schedules must meet.
    fn shapes(&self) -> Vec<&'static Shape> {
        Vec::new()
    }

    /// Each as often as it was met.
    fn shapes_met(&self, _history: &History) -> Vec<&'static Shape> {
        Vec::new()
    }

    /// For a story, if it can say more than the update does: what it did to the writer's `read`.
    fn describe(&self, _update: &Update, _read: &Value) -> Option<String> {
        None
    }

    /// For a story: the path of the first part in which two reads differ.
    fn difference(&self, _one: &Value, _other: &Value) -> Vec<String> {
        Vec::new()
    }

    /// For a story, if it has a plainer form than JSON: the part of a read that is at `path`, with
    /// the `culprits` marked.
    fn show(&self, _read: &Value, _path: &[String], _culprits: &[String]) -> Option<String> {
        None
    }
}

pub struct Action {
    pub name: &'static str,
    /// Those of its request, but for `action`.
    pub fields: &'static [&'static str],
    pub effect: Effect,
}

impl Action {
    pub const fn new(name: &'static str, fields: &'static [&'static str], effect: Effect) -> Self {
        Self {
            name,
            fields,
            effect,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// Makes something that a later update can undo.
    Makes,
    Changes,
    /// Schedules aim it at something that its replica has seen made.
    Undoes,
    /// As `Undoes`, and it means nothing where it finds nothing, so the search goes no further.
    UndoesSeen,
}

impl Effect {
    pub fn undoes(self) -> bool {
        matches!(self, Self::Undoes | Self::UndoesSeen)
    }
}

/// One update's place in an exhaustive search.
#[derive(Clone, Copy)]
pub struct Slot {
    pub replica: Replica,
    /// How many updates that replica has made before.
    pub made: usize,
    /// The bounds of the search.
    pub replicas: usize,
    pub updates: usize,
    pub elements: usize,
    pub picks: usize,
}

impl Slot {
    /// From 1, and unique to the slot. So what is made from it is new, and does not depend on what
    /// other replicas do.
    pub fn serial(self) -> usize {
        self.replica.index() * self.updates + self.made + 1
    }
}
