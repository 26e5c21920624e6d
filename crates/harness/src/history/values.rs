//! The values that were read. A long schedule reads a growing value after every step, so keeping
//! each one whole would take memory by the square of its length.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

use indexmap::IndexSet;

use super::Value;

/// Values are kept whole, which is faster, until they take this much.
const WHOLE_BYTES: usize = 32 << 20;
/// The average length of a piece.
const PIECE_BYTES: u64 = 2048;

/// Equal ids name equal values, but not the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueId(usize);

#[derive(Clone, Debug, Default)]
pub struct Values {
    kept: Vec<Kept>,
    whole_bytes: usize,
    pieces: IndexSet<Box<str>, hashbrown::DefaultHashBuilder>,
}

#[derive(Clone, Debug, PartialEq)]
enum Kept {
    Whole(Value),
    /// Its JSON, as places in `pieces`.
    Cut(Vec<u32>),
}

impl Values {
    /// `likely` is a value that this one often equals: its reader's last. Then it is in normal form
    /// already.
    pub fn keep(
        &mut self,
        mut value: Value,
        likely: Option<ValueId>,
        normalize: impl FnOnce(&mut Value),
    ) -> ValueId {
        let is_whole = |id: &ValueId, value: &Value| matches!(&self.kept[id.0], Kept::Whole(kept) if kept == value);
        if let Some(id) = likely.filter(|id| is_whole(id, &value)) {
            return id;
        }
        normalize(&mut value);
        if let Some(id) = likely.filter(|id| is_whole(id, &value)) {
            return id;
        }
        self.whole_bytes += value.heap_bytes();
        if self.whole_bytes <= WHOLE_BYTES {
            return self.push(Kept::Whole(value));
        }
        let cut = self.cut(&value.to_string());
        likely
            .filter(|id| self.kept[id.0] == cut)
            .unwrap_or_else(|| self.push(cut))
    }

    pub fn get(&self, id: ValueId) -> Cow<'_, Value> {
        match &self.kept[id.0] {
            Kept::Whole(value) => Cow::Borrowed(value),
            Kept::Cut(pieces) => {
                let json: String = pieces
                    .iter()
                    .map(|&piece| &*self.pieces[piece as usize])
                    .collect();
                Cow::Owned(Value::parse(&json).expect("a value reads its own JSON"))
            }
        }
    }

    pub fn are_equal(&self, one: ValueId, other: ValueId) -> bool {
        match (&self.kept[one.0], &self.kept[other.0]) {
            _ if one == other => true,
            (Kept::Cut(one), Kept::Cut(other)) => one == other,
            _ => self.get(one) == self.get(other),
        }
    }

    fn push(&mut self, kept: Kept) -> ValueId {
        self.kept.push(kept);
        ValueId(self.kept.len() - 1)
    }

    /// Splits the JSON into pieces. One may end at a comma or, since a long text has none, at about
    /// one in sixteen characters outside ASCII. A hash of the text just before decides whether it does,
    /// so values that differ in a few places share all their other pieces.
    fn cut(&mut self, json: &str) -> Kept {
        let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
        for member in json
            .split_inclusive(|c: char| c == ',' || (!c.is_ascii() && (c as u32).is_multiple_of(16)))
        {
            end += member.len();
            let mut hasher = DefaultHasher::new();
            hasher.write(member.as_bytes());
            if hasher.finish() % PIECE_BYTES < member.len() as u64 || end == json.len() {
                pieces.push(self.pieces.insert_full(json[start..end].into()).0 as u32);
                start = end;
            }
        }
        Kept::Cut(pieces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_value_takes_little_more_room_than_its_last_form() {
        let set = |size| {
            (0..size)
                .rev()
                .map(|n| format!("{n}{:200}", ""))
                .collect::<Value>()
        };
        let mut values = Values {
            whole_bytes: WHOLE_BYTES - 1000,
            ..Values::default()
        };
        let ids: Vec<_> = (0..400)
            .map(|size| values.keep(set(size), None, |_| {}))
            .collect();
        assert!((0..400).all(|size| *values.get(ids[size]) == set(size)));
        let room: usize = values.pieces.iter().map(|piece| piece.len()).sum();
        assert!(room < 20 * set(400).to_string().len(), "{room}");

        assert_eq!(values.keep(set(399), Some(ids[399]), |_| {}), ids[399]);
        for size in [1, 399] {
            let again = values.keep(set(size), None, |_| {});
            assert!(values.are_equal(again, ids[size]) && !values.are_equal(again, ids[size - 1]));
        }
    }
}
