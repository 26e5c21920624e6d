//! An app's effect on an entry that no effect has created. No read need show it, so an operation
//! that names the wrong key could lose every update, and break no other rule.

use hashbrown::HashSet;

use super::intent::{creation, entry_action, named_path};
use super::node::{path_text, split};
use super::{Document, ENTRIES, Node};
use crate::history::{History, Update};
use crate::spec::Breach;

pub fn breach(document: &Document, history: &History) -> Option<Breach> {
    let mut created: HashSet<_> = document.initial.iter().collect();
    // An undo may bring an entry back under a new key, and states no effects.
    let notes = (history.notes.iter().zip(history.events.iter()))
        .take_while(|(_, event)| !event.update().is_reversal());
    for (note, _) in notes {
        for effect in &note.effects {
            let missing = take(&document.root, effect, &mut created);
            // A writer that has crashed is not read.
            let read = note.before.map(|it| it + 1);
            let read = read.filter(|&it| history.reads_at(note.step).contains(&it));
            if let Some((path, read)) = missing.zip(read) {
                let expected =
                    "an entry, as an effect is on it; but no effect has created that key";
                return Some(Breach {
                    path,
                    ..Breach::new(&ENTRIES, read, expected.into())
                });
            }
        }
    }
    None
}

pub fn refuse_in_initial(root: &Node, initial: &[Update]) -> Result<(), String> {
    let mut created = HashSet::new();
    let missing = initial.iter().find_map(|it| take(root, it, &mut created));
    missing.map_or(Ok(()), |path| {
        let entry = path_text(&path);
        Err(format!(
            "in `initial`, an effect is on {entry}, which no `create` before it has made"
        ))
    })
}

/// Notes a creation. Returns the path of an entry that the effect is on, and that is not created.
fn take<'a>(
    root: &Node,
    effect: &'a Update,
    created: &mut HashSet<&'a Update>,
) -> Option<Vec<String>> {
    if matches!(
        split(effect).and_then(|it| entry_action(it.1)),
        Some((true, _))
    ) {
        created.insert(effect);
    }
    let path = named_path(root, effect);
    let is_missing = |at| !created.contains(&creation(&path, at));
    let (at, _) = (root.entries_on(&path)).find(|&(at, is_shared)| !is_shared && is_missing(at))?;
    Some(path[..=at].into())
}
