//! Counts the meetings of edits that a history really had, whatever its schedule intended.

use hashbrown::HashMap;

use super::forest::Forest;
use crate::history::{Event, History};
use crate::spec::Shape;

const PAIR: Shape = Shape::new("move-cycle", "two moves that make a cycle", &["move"]);
const RING: Shape = Shape {
    replicas: 3,
    ..Shape::new("long-move-cycle", "three or four that make one", &["move"])
};
const RIVALS: Shape = Shape::new(
    "rival-node-moves",
    "concurrent moves of one node",
    &["move"],
);
const ORPHAN: Shape = Shape::new("orphan", "create below a deleted node", &["delete"]);

pub const ALL: &[Shape] = &[PAIR, RING, RIVALS, ORPHAN];

/// The last create or move of a node, and the line that it then had above it.
struct Placed<'a>(&'a Event, Vec<String>);

pub fn met(history: &History) -> Vec<&'static Shape> {
    let (mut placed, mut deleted, mut creates) = (HashMap::new(), HashMap::new(), Vec::new());
    let mut met = Vec::new();
    for edit in history.edits() {
        let (event, before) = (&history.events[edit.event], history.value(edit.before));
        let name = |field| Some(event.update().field(field)?.as_str()?.to_owned());
        let (Ok(forest), Some(node)) = (Forest::of(&before), name("node")) else {
            continue;
        };
        if let (Some(top), "delete") = (forest.find(&node), event.update().action()) {
            let targets = forest
                .names
                .iter()
                .zip(forest.subtree(top))
                .filter(|&(_, is_below)| is_below);
            deleted.extend(targets.map(|(name, _)| (name.to_string(), event)));
        } else if event.update().action() == "create" {
            creates.extend(name("parent").map(|parent| (event, parent)));
        } else {
            let line = name("parent")
                .and_then(|parent| forest.find(&parent))
                .into_iter()
                .flat_map(|parent| forest.line(parent));
            let this = Placed(event, line.map(|node| forest.names[node].into()).collect());
            met.extend(
                cycle_length(&placed, &node, &mut vec![&this])
                    .map(|moves| if moves == 2 { &PAIR } else { &RING }),
            );
            let rival = placed
                .insert(node, this)
                .filter(|Placed(rival, _)| rival.is_concurrent(event));
            met.extend(rival.map(|_| &RIVALS));
        }
    }
    let is_orphan = |(create, parent): &&(&Event, String)| {
        deleted
            .get(parent)
            .is_some_and(|delete| delete.is_concurrent(create))
    };
    met.extend(creates.iter().filter(is_orphan).map(|_| &ORPHAN));
    met
}

/// How many concurrent moves lead from those in `chain` back to `start`, if at most four do.
fn cycle_length<'a>(
    placed: &'a HashMap<String, Placed>,
    start: &String,
    chain: &mut Vec<&'a Placed<'a>>,
) -> Option<usize> {
    let Placed(_, line) = chain[chain.len() - 1];
    if line.contains(start) {
        return Some(chain.len());
    }
    let is_free = |next: &&Placed| {
        chain.len() < 4 && chain.iter().all(|earlier| earlier.0.is_concurrent(next.0))
    };
    chain.push(
        line.iter()
            .filter_map(|node| placed.get(node))
            .find(is_free)?,
    );
    cycle_length(placed, start, chain)
}
