//! Broken lists and texts. The replicas of each agree, on the wrong thing.

use std::collections::BTreeSet;

use compact_str::CompactString;

use crate::reference::sequence::{
    Actor, Design, Item, List, Mark, MovableList, RichText, SOUND, Stamp, Text, child, parent,
};
use crdtkit_harness::history::Update;
use crdtkit_harness::subject::{Behaviour, Crdt};

macro_rules! designed {
    ($design:expr) => {
        Behaviour {
            update: |sequence, replica, update| sequence.edit(&$design, replica, update),
            read: |sequence| sequence.show(&$design),
            ..Behaviour::REAL
        }
    };
}

pub const COUNTS_UTF16: Behaviour<Text> = Behaviour {
    update: |text, replica, update| {
        let Update::InsertText { index, .. } = *update else {
            return text.update(replica, update);
        };
        let read = text.read();
        let units = read.as_str().unwrap_or_default().encode_utf16().take(index);
        let index = char::decode_utf16(units).count() as u64;
        text.update(
            replica,
            &update.with("index", &index.into()).ok_or("no index")?,
        )
    },
    ..Behaviour::REAL
};

/// As if ties went by a hash table of the writers, which is rehashed when a third is in sight.
const REHASHED: Design = Design {
    shown: |document| {
        let mut items: Vec<_> = document.items.iter().collect();
        let tops: BTreeSet<_> = items.iter().map(|item| &item.0[..3]).collect();
        if tops.len() > 2 {
            items.sort_by_key(|item| std::cmp::Reverse(&item.0[..3]));
        }
        items
    },
    ..SOUND
};
pub const TEXT_REORDERS_TIES: Behaviour<Text> = designed!(REHASHED);
pub const LIST_REORDERS_TIES: Behaviour<List> = designed!(REHASHED);

pub const SORTS_SIBLINGS_BY_TIME: Behaviour<Text> = designed!(Design {
    place: |gap, (time, replica), offset| {
        let (parent, side) = parent(gap);
        child(
            parent,
            side,
            format_args!("{:05x}{}", time + offset, Actor(replica)),
        )
    },
    ..SOUND
});

/// As in RGA: right after the left neighbour, ahead of all that is older.
fn newest_first(
    parent: Option<&Item>,
    side: char,
    (time, replica): Stamp,
    offset: u64,
) -> CompactString {
    child(
        parent,
        side,
        format_args!("{:05x}{}{offset:04x}", 0xfffff - time, Actor(replica)),
    )
}

pub const KNOWS_NO_RIGHT_NEIGHBOUR: Behaviour<Text> = designed!(Design {
    place: |[left, _], stamp, offset| newest_first(left, 'R', stamp, offset),
    ..SOUND
});

pub const JOINS_ONLY_OWN_RUNS: Behaviour<Text> = designed!(Design {
    place: |gap, stamp, offset| match parent(gap) {
        (Some(right), 'L') if right.2.1 == stamp.1 => newest_first(Some(right), 'L', stamp, offset),
        _ => newest_first(gap[0], 'R', stamp, offset),
    },
    ..SOUND
});

pub const KEEPS_ONE_PER_POSITION: Behaviour<List> = designed!(Design {
    place: |gap, (time, _), offset| (SOUND.place)(gap, (time, 0), offset),
    shown: |document| {
        let mut items: Vec<_> = document.items.iter().collect();
        items.dedup_by_key(|item| &item.0);
        items
    },
    ..SOUND
});

pub const MOVES_BY_COPY: Behaviour<MovableList> = designed!(SOUND);

pub const MARK_CLEARS_OTHER_KEYS: Behaviour<RichText> = designed!(Design {
    settles: |Mark(_, named, value, _), _, key| Some(if named == key { value } else { &None }),
    ..SOUND
});

pub const MARKS_ONLY_OLDER_TEXT: Behaviour<RichText> = designed!(Design {
    settles: |mark, item, key| (SOUND.settles)(mark, item, key).filter(|_| item.2.0 < mark.0.0),
    ..SOUND
});
