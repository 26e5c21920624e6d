//! Broken documents and apps. Their merges are sound, and the modelling is not.

use crate::reference::board::{Board, Kanban, SHOWN_ONCE};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::subject::{Behaviour, Crdt};

pub const FORGETS_DELETED_CARDS: Behaviour<Board> = Behaviour {
    update: |board, replica, update| {
        board.update(replica, update)?;
        board.cards.0.retain(|_, card| card.is_some());
        Ok(None)
    },
    ..Behaviour::REAL
};

pub const KEEPS_ONE_MAKERS_STOCK: Behaviour<Board> = Behaviour {
    read: |board| {
        let stock = board.stock.increments.iter().map(|(key, increments)| {
            let increments: Vec<_> = increments.collect();
            // Increments that tie for the earliest time each began the entry. All but one are dropped.
            let rivals = increments
                .iter()
                .filter(|((time, _), _)| *time == increments[0].0.0)
                .count();
            (
                key,
                increments[rivals - 1..]
                    .iter()
                    .map(|(_, amount)| amount)
                    .sum::<u64>(),
            )
        });
        let (read, stock) = (board.read(), Value::object(stock));
        Value::object([
            ("cards", read.get("cards")),
            ("notes", read.get("notes")),
            ("stock", Some(&stock)),
        ])
    },
    ..Behaviour::REAL
};

/// The app with another `update`.
macro_rules! app {
    (|$app:ident, $replica:ident, $update:ident| $body:block) => {
        Behaviour {
            perform: |_, $app, $replica, $update, _| $body,
            ..Behaviour::REAL
        }
    };
}

pub const LOSES_VOTES: Behaviour<Kanban> = app!(|app, replica, update| {
    app.carry_out(
        if update.action() == "vote" {
            0
        } else {
            replica
        },
        app.plan(update),
    )
});

pub const NUMBERS_CARDS: Behaviour<Kanban> = app!(|app, replica, update| {
    let numbered = update.with("serial", &(app.0.0.len() as u64 + 1).into());
    app.carry_out(replica, numbered.and_then(|update| app.plan(&update)))
});

pub const SHOWS_CARDS_TWICE: Behaviour<Kanban> = Behaviour {
    broken: |app| {
        let mut columns = app
            .0
            .present()
            .map(|(_, card)| (card.column.iter().min(), card.column.iter().max()));
        Vec::from_iter(
            columns
                .any(|(one, other)| one != other)
                .then_some(SHOWN_ONCE),
        )
    },
    ..Behaviour::REAL
};

pub const NEVER_REPAIRS: Behaviour<Kanban> = app!(|app, replica, update| {
    app.carry_out(
        replica,
        app.plan(update).filter(|_| update.action() != "trim"),
    )
});

pub const REPAIRS_FOR_EVER: Behaviour<Kanban> = app!(|app, replica, update| {
    let restart = |key| {
        (
            "start it again".into(),
            vec![
                Update::Write {
                    value: "doing".into(),
                }
                .at(&[key, "column"]),
            ],
        )
    };
    let plan = app.plan(update).or(app
        .doing()
        .nth(1)
        .filter(|_| update.action() == "trim")
        .map(restart));
    app.carry_out(replica, plan)
});
