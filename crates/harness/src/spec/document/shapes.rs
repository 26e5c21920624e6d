//! Counts the meetings of updates that a document's history really had.

use hashbrown::HashMap;

use super::intent::named_path;
use super::node::{Node, split};
use crate::history::{Event, Update};
use crate::spec::Shape;

const ONE_LEAF: Shape = Shape::new("one-leaf", "concurrent edits of one leaf", &[]);
const TWO_LEAVES: Shape = Shape::new("two-leaves", "two leaves of an entry at once", &[]);
const DELETE_RACE: Shape = Shape::new("delete-race", "entry edited and deleted at once", &[]);
const MADE_TWICE: Shape = Shape::new("made-twice", "shared key first edited twice", &[]);
const REMADE: Shape = Shape {
    replicas: 1,
    ..Shape::new("remade", "shared key edited after delete", &[])
};

pub const ALL: [&Shape; 5] = [&ONE_LEAF, &TWO_LEAVES, &DELETE_RACE, &MADE_TWICE, &REMADE];

/// Those that this schema can have.
pub fn possible(root: &Node) -> Vec<&'static Shape> {
    let leaves = |node: &Node| node.leaves().count();
    let mut possible = Vec::from_iter((leaves(root) > 0).then_some(&ONE_LEAF));
    for node in root.all() {
        if let Node::Entries {
            entry,
            is_shared,
            deletes,
        } = node
            && leaves(entry) > 0
        {
            let shapes = [
                (leaves(entry) > 1, &TWO_LEAVES),
                (*deletes, &DELETE_RACE),
                (*is_shared, &MADE_TWICE),
                (*is_shared && *deletes, &REMADE),
            ];
            possible.extend(
                shapes
                    .into_iter()
                    .filter(|&(can_be, _)| can_be)
                    .map(|(_, shape)| shape),
            );
        }
    }
    possible
}

/// An update of an entry: the path of its leaf or else `None`, and whether it knew of no other.
type Touch<'a> = (&'a Event, Option<&'a [String]>, bool);

pub fn met<'a>(
    root: &Node,
    effects: impl Iterator<Item = (&'a Event, &'a Update)>,
) -> Vec<&'static Shape> {
    let mut touches = HashMap::<Vec<String>, Vec<Touch>>::new();
    let (mut last_at_leaf, mut met) = (HashMap::new(), Vec::new());
    for (event, update) in effects {
        let Some((path, _)) = split(update) else {
            continue;
        };
        let (named, leaf) = (
            named_path(root, update),
            root.find(path).and_then(Node::leaf).map(|_| path),
        );
        let rival = leaf.and_then(|leaf| last_at_leaf.insert(leaf, event));
        met.extend(
            rival
                .filter(|rival| rival.is_concurrent(event))
                .map(|_| &ONE_LEAF),
        );
        for (key, is_shared) in root
            .entries_on(&named)
            .filter(|&(key, _)| leaf.is_some() || key == path.len())
        {
            let earlier = touches.entry(named[..=key].into()).or_default();
            let is_first = !earlier.iter().any(|(other, ..)| event.follows(other.id()));
            if let Some(&(other, other_leaf, was_first)) = earlier.last() {
                met.extend(match (other.is_concurrent(event), other_leaf, leaf) {
                    (true, Some(_), Some(_)) if is_shared && is_first && was_first => {
                        Some(&MADE_TWICE)
                    }
                    (true, Some(other), Some(own)) => (other != own).then_some(&TWO_LEAVES),
                    (true, Some(_), None) | (true, None, Some(_)) => Some(&DELETE_RACE),
                    (false, None, Some(_)) => is_shared.then_some(&REMADE),
                    _ => None,
                });
            }
            earlier.push((event, leaf, is_first));
        }
    }
    met
}
