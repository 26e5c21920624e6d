//! The updates that the search chooses among.

use indexmap::IndexSet;

use super::Bounds;
use crdtkit_harness::history::{Replica, Update};
use crdtkit_harness::spec::{Effect, Profile, Slot, element_name, key_name};

#[derive(Clone, Copy)]
pub struct Choice {
    /// An index into [`Alphabet::updates`].
    pub update: u32,
    /// How many keys and elements, counting from the first, it takes to include those it names.
    pub names: [u8; 2],
    pub timestamp: Option<u8>,
    /// Whether the search may skip it where it leaves the state as it was, as with a remove of nothing.
    pub may_be_no_op: bool,
}

pub struct Alphabet {
    pub updates: IndexSet<Update>,
    /// By replica, then by how many updates it has made.
    choices: Vec<Vec<Vec<Choice>>>,
}

impl Alphabet {
    pub fn new(profile: &Profile, bounds: Bounds) -> Self {
        let mut updates = IndexSet::new();
        let mut choose = |update: Update| {
            let count = |field, name: fn(usize) -> String| {
                let named = (0..bounds.elements)
                    .position(|index| update.field(field) == Some(name(index).into()));
                named.map_or(0, |index| index as u8 + 1)
            };
            let action = profile.kind.action(update.action());
            Choice {
                names: [count("key", key_name), count("element", element_name)],
                timestamp: update
                    .integer("timestamp")
                    .filter(|_| profile.updates.is_empty())
                    .map(|time| time as u8),
                may_be_no_op: action.is_some_and(|action| action.effect == Effect::UndoesSeen),
                update: updates.insert_full(update).0 as u32,
            }
        };
        let mut choices_in = |replica, made: u8| {
            let (updates, elements) = (bounds.updates.into(), bounds.elements);
            let slot = Slot {
                replica,
                made: made.into(),
                replicas: bounds.replicas,
                picks: bounds.picks,
                updates,
                elements,
            };
            let listed = profile.data_type().drawing().enumerate(profile, slot);
            let mut listed: Vec<_> = listed.into_iter().map(&mut choose).collect();
            listed.sort_by_key(|choice| choice.update);
            listed.dedup_by_key(|choice| choice.update);
            listed
        };
        let choices = (0..bounds.replicas)
            .map(|index| {
                (0..bounds.updates)
                    .map(|made| choices_in(Replica::at(index), made))
                    .collect()
            })
            .collect();
        Self { updates, choices }
    }

    pub fn choices(&self, replica: usize, made: u8) -> &[Choice] {
        &self.choices[replica][usize::from(made)]
    }
}
