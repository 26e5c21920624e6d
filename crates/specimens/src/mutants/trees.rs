//! Broken trees. The replicas of each agree, on the wrong thing.

use crate::reference::tree::{Move, Parents, ROOT, TRASH, Tree};
use crdtkit_harness::subject::Behaviour;

/// Each node has the parent of its last move, whatever that makes.
fn last_moves(tree: &Tree) -> Parents<'_> {
    Parents(
        tree.log
            .iter()
            .map(|Move(_, node, parent)| (node.as_str(), parent.as_str()))
            .collect(),
    )
}

/// The other moves that have this one's time.
fn ties<'a>(tree: &'a Tree, Move(stamp, ..): &'a Move) -> impl Iterator<Item = &'a Move> {
    tree.log
        .iter()
        .filter(move |other| other.0.0 == stamp.0 && other.0 != *stamp)
}

pub const SHOWS_CYCLES: Behaviour<Tree> = Behaviour {
    read: |tree| last_moves(tree).show(|top| top != TRASH),
    ..Behaviour::REAL
};

pub const LOSES_CYCLES: Behaviour<Tree> = Behaviour {
    read: |tree| last_moves(tree).show(|top| top == ROOT),
    ..Behaviour::REAL
};

pub const TIED_MOVES_CANCEL: Behaviour<Tree> = Behaviour {
    read: |tree| {
        let is_tied =
            |step: &Move| ties(tree, step).any(|other| other.1 == step.1 && other.2 != TRASH);
        Parents::after(
            tree.log
                .iter()
                .filter(|step| step.2 == TRASH || !is_tied(step)),
        )
        .show(|top| top == ROOT)
    },
    ..Behaviour::REAL
};

pub const DELETE_LOSES_TIES: Behaviour<Tree> = Behaviour {
    read: |tree| {
        let counts =
            |step: &&Move| step.2 != TRASH || ties(tree, step).all(|other| other.2 == TRASH);
        Parents::after(tree.log.iter().filter(counts)).show(|top| top == ROOT)
    },
    ..Behaviour::REAL
};
