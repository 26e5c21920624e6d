//! The updates that the search chooses among.

use indexmap::IndexSet;

use super::Bounds;
use crate::schedule::{build_update, element_name, key_name};
use crate::spec::{Kind, Profile, Update, Value};

#[derive(Clone, Copy)]
pub struct Choice {
    /// An index into [`Alphabet::updates`].
    pub update: u32,
    /// How many keys and elements, counting from the first, it takes to include those it names.
    pub names: [u8; 2],
    pub is_removal: bool,
}

pub struct Alphabet {
    pub updates: IndexSet<Update>,
    /// By replica, then by how many updates it has made. A written value, like a serial, follows
    /// from these two alone, so it is new and does not depend on what other replicas do.
    choices: Vec<Vec<Vec<Choice>>>,
}

impl Alphabet {
    pub fn new(profile: &Profile, bounds: Bounds) -> Self {
        let mut updates = IndexSet::new();
        let mut choices_of = |replica, made| {
            let listed =
                list(profile, bounds, replica, made)
                    .into_iter()
                    .map(|(update, [key, element])| {
                        let names = [
                            key * usize::from(update.key().is_some()),
                            element * usize::from(update.element().is_some()),
                        ];
                        let is_removal = profile.kind.has_elements() && update.action() != "add";
                        let update = updates.insert_full(update).0 as u32;
                        Choice {
                            update,
                            names: names.map(|count| count as u8),
                            is_removal,
                        }
                    });
            let mut listed: Vec<_> = listed.collect();
            listed.sort_by_key(|choice| choice.update);
            listed.dedup_by_key(|choice| choice.update);
            listed
        };
        let choices = (0..bounds.replicas)
            .map(|replica| {
                (0..bounds.updates)
                    .map(|made| choices_of(replica, made))
                    .collect()
            })
            .collect();
        Self { updates, choices }
    }

    pub fn choices(&self, replica: usize, made: u8) -> &[Choice] {
        &self.choices[replica][usize::from(made)]
    }
}

/// Each update, with the numbers from 1 of the key and element that it was built with. An update
/// that lacks some part is listed more than once.
fn list(profile: &Profile, bounds: Bounds, replica: usize, made: u8) -> Vec<(Update, [usize; 2])> {
    let kind = profile.kind;
    let serial = replica as u32 * u32::from(bounds.updates) + u32::from(made) + 1;
    // As many timestamps as updates can put the updates in any order, with any ties.
    let variants = if kind == Kind::LwwRegister {
        bounds.updates.into()
    } else {
        bounds.elements
    };
    let mut updates = Vec::new();
    for variant in 0..variants {
        let custom = |fields: &Value| Update::Custom {
            fields: fields.clone(),
            serial,
            pick: variant as u32,
        };
        updates.extend(
            profile
                .updates
                .iter()
                .map(|fields| (custom(fields), [0, 0])),
        );
        let content = if kind.has_elements() {
            element_name(variant)
        } else {
            // Values sort neither with the replicas nor against them, or a register could go by value.
            let letter = element_name((replica + usize::from(made) + 1) % 2);
            format!("{letter}{serial}")
        };
        for action in profile
            .actions
            .iter()
            .filter(|action| profile.has_action(action))
        {
            updates.extend((0..bounds.elements).map(|key| {
                let update = build_update(
                    kind,
                    action,
                    &key_name(key),
                    content.as_str().into(),
                    variant as u64 + 1,
                );
                (update, [key + 1, variant + 1])
            }));
        }
    }
    updates
}
