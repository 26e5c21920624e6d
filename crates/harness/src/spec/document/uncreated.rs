//! An app's effect on an entry that no effect has created. No read need show it, so an operation
//! that names the wrong key could lose every update, and break no other rule.

use hashbrown::HashSet;

use super::intent::{creation, entry_action, named_path};
use super::node::split;
use super::{Document, ENTRIES};
use crate::history::History;
use crate::spec::Breach;

pub fn breach(document: &Document, history: &History) -> Option<Breach> {
    let mut created: HashSet<_> = document.initial.iter().collect();
    // An undo may bring an entry back under a new key, and states no effects.
    let notes = (history.notes.iter().zip(history.events.iter()))
        .take_while(|(_, event)| !event.update().is_reversal());
    for (note, _) in notes {
        for effect in &note.effects {
            if matches!(
                split(effect).and_then(|it| entry_action(it.1)),
                Some((true, _))
            ) {
                created.insert(effect);
            }
            let path = named_path(&document.root, effect);
            let mut keys = document.root.entries_on(&path);
            let is_missing = |at| !created.contains(&creation(&path, at));
            let missing = keys.find(|&(at, is_shared)| !is_shared && is_missing(at));
            // A writer that has crashed is not read.
            let read = note.before.map(|it| it + 1);
            let read = read.filter(|&it| history.reads_at(note.step).contains(&it));
            if let Some(((at, _), read)) = missing.zip(read) {
                let expected =
                    "an entry, as an effect is on it; but no effect has created that key";
                return Some(Breach {
                    path: path[..=at].into(),
                    ..Breach::new(&ENTRIES, read, expected.into())
                });
            }
        }
    }
    None
}
