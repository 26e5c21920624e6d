//! The reference models. Each keeps a flat list of the updates that still matter.

use super::{Event, EventId, Expected, Kind, Spec, Update, Value};

pub fn of(kind: Kind, any_tie: bool) -> Option<Box<dyn Spec>> {
    Some(match kind {
        Kind::GSet | Kind::OrSet => Box::new(AddWins {
            keyed: false,
            adds: Vec::new(),
        }),
        Kind::OrMap => Box::new(AddWins {
            keyed: true,
            adds: Vec::new(),
        }),
        Kind::GCounter | Kind::PnCounter => Box::new(Sum(0)),
        Kind::LwwRegister => Box::new(Latest {
            any_tie,
            writes: Vec::new(),
        }),
        Kind::Register | Kind::MvRegister | Kind::RegisterMap => Box::new(Unfollowed {
            kind,
            writes: Vec::new(),
        }),
        Kind::Custom => return None,
    })
}

/// An update that no later one has undone.
struct Record {
    /// `None` in a set or a register.
    key: Option<String>,
    /// `None` for a `delete`.
    content: Option<Value>,
    id: EventId,
}

impl Record {
    /// Keeps `records` in the order of a normalized read.
    fn insert(records: &mut Vec<Self>, event: &Event, content: Option<&Value>) {
        let key = event.update.key();
        let place =
            records.partition_point(|r| (r.key.as_deref(), r.content.as_ref()) < (key, content));
        records.insert(
            place,
            Self {
                key: key.map(String::from),
                content: content.cloned(),
                id: event.id,
            },
        );
    }

    fn by_key(records: &[Self]) -> impl Iterator<Item = (&str, &[Self])> {
        records
            .chunk_by(|a, b| a.key == b.key)
            .filter_map(|group| Some((group[0].key.as_deref()?, group)))
    }

    fn distinct(records: &[Self]) -> impl Iterator<Item = Option<Value>> {
        records
            .chunk_by(|a, b| a.content == b.content)
            .map(|group| group[0].content.clone())
    }
}

/// Sets, and maps of sets.
struct AddWins {
    keyed: bool,
    adds: Vec<Record>,
}

impl Spec for AddWins {
    fn observe(&mut self, event: &Event) {
        let (key, element) = (event.update.key(), event.update.element());
        // An add also retires the adds that it follows: whatever removes it removes them too.
        self.adds.retain(|add| {
            let named = || {
                add.key.as_deref() == key && (element.is_none() || add.content.as_ref() == element)
            };
            !(event.follows(add.id) && named())
        });
        if matches!(event.update, Update::Add { .. } | Update::AddUnder { .. }) {
            Record::insert(&mut self.adds, event, element);
        }
    }

    fn expected(&self) -> Expected {
        let set = |adds| Record::distinct(adds).collect::<Value>();
        Expected::Exactly(if self.keyed {
            Value::object(Record::by_key(&self.adds).map(|(key, adds)| (key, set(adds))))
        } else {
            set(&self.adds)
        })
    }

    fn promise(&self) -> &'static str {
        "an element is present exactly when it has an add that no remove has seen"
    }
}

struct Sum(i128);

impl Spec for Sum {
    fn observe(&mut self, event: &Event) {
        let amount = i128::from(event.update.amount().unwrap_or(0));
        self.0 += if matches!(event.update, Update::Decrement { .. }) {
            -amount
        } else {
            amount
        };
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.0.into())
    }

    fn promise(&self) -> &'static str {
        "a counter reads exactly the increments minus the decrements that it has seen"
    }
}

/// Last writer wins.
struct Latest {
    any_tie: bool,
    /// The writes that have the greatest timestamp, as (timestamp, replica, value).
    writes: Vec<(i64, u64, Value)>,
}

impl Spec for Latest {
    fn observe(&mut self, event: &Event) {
        let Update::WriteAt { value, timestamp } = &event.update else {
            return;
        };
        self.writes.retain(|(held, ..)| held >= timestamp);
        if self.writes.iter().all(|(held, ..)| held == timestamp) {
            self.writes.push((*timestamp, event.replica, value.clone()));
        }
    }

    fn expected(&self) -> Expected {
        if self.any_tie && !self.writes.is_empty() {
            return Expected::AnyOf(
                self.writes
                    .iter()
                    .map(|(.., value)| value.clone())
                    .collect(),
            );
        }
        Expected::Exactly(self.writes.iter().max().map(|(.., value)| value).into())
    }

    fn promise(&self) -> &'static str {
        if self.any_tie {
            "a write with the greatest timestamp wins"
        } else {
            "the write with the greatest (timestamp, replica) wins"
        }
    }
}

/// Registers that go by causality, alone or under keys.
struct Unfollowed {
    kind: Kind,
    writes: Vec<Record>,
}

impl Spec for Unfollowed {
    fn observe(&mut self, event: &Event) {
        let key = event.update.key();
        self.writes
            .retain(|write| !(event.follows(write.id) && write.key.as_deref() == key));
        Record::insert(&mut self.writes, event, event.update.value());
    }

    fn expected(&self) -> Expected {
        match self.kind {
            Kind::MvRegister => Expected::Exactly(Record::distinct(&self.writes).collect()),
            Kind::RegisterMap => Expected::PerKey(
                Record::by_key(&self.writes)
                    .map(|(key, writes)| (key.into(), Record::distinct(writes).collect()))
                    .collect(),
            ),
            _ if self.writes.is_empty() => Expected::Exactly(Value::NULL),
            _ => Expected::AnyOf(Record::distinct(&self.writes).flatten().collect()),
        }
    }

    fn promise(&self) -> &'static str {
        match self.kind {
            Kind::MvRegister => {
                "the register holds exactly the writes that no other write has seen"
            }
            Kind::RegisterMap => {
                "each key shows one of its updates that no other update of it has seen"
            }
            _ => "the register holds one of the writes that no other write has seen",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Clock;

    /// Each line is a replica, the earlier lines that it has seen, and an update.
    fn expect(kind: Kind, any_tie: bool, history: &[(usize, &[usize], &str)]) -> Expected {
        let mut spec = of(kind, any_tie).unwrap();
        let mut events: Vec<Event> = Vec::new();
        for &(replica, seen, update) in history {
            let mut past = Clock::default();
            seen.iter().for_each(|&line| past.join(&events[line].clock));
            let update = serde_json::from_str(update).unwrap();
            events.push(Event::after(&past, replica, replica as u64, update));
            spec.observe(events.last().unwrap());
        }
        spec.expected()
    }

    fn reads(kind: Kind, history: &[(usize, &[usize], &str)]) -> String {
        expect(kind, false, history).to_string()
    }

    const ADD_X: &str = r#"{"action":"add","element":"x"}"#;
    const ADD_W: &str = r#"{"action":"add","element":"w"}"#;
    const REMOVE_X: &str = r#"{"action":"remove","element":"x"}"#;
    const WRITE_A: &str = r#"{"action":"write","value":"a"}"#;
    const WRITE_B: &str = r#"{"action":"write","value":"b"}"#;
    const WRITE_C: &str = r#"{"action":"write","value":"c"}"#;

    #[test]
    fn a_grow_only_set_lists_each_element_once() {
        assert_eq!(
            reads(
                Kind::GSet,
                &[(1, &[], ADD_X), (2, &[], ADD_X), (1, &[0], ADD_W)]
            ),
            r#"["w","x"]"#
        );
    }

    #[test]
    fn a_remove_takes_only_the_adds_that_it_has_seen() {
        let set = |history| reads(Kind::OrSet, history);
        assert_eq!(set(&[(1, &[], ADD_X), (2, &[0], REMOVE_X)]), "[]");
        assert_eq!(set(&[(1, &[], ADD_X), (2, &[], REMOVE_X)]), r#"["x"]"#);
        assert_eq!(
            set(&[(1, &[], ADD_X), (1, &[0], ADD_X), (2, &[0], REMOVE_X)]),
            r#"["x"]"#
        );
        assert_eq!(set(&[(1, &[], ADD_W), (1, &[0], REMOVE_X)]), r#"["w"]"#);
        let each_its_own: &[(_, &[_], _)] = &[
            (1, &[], ADD_X),
            (2, &[], ADD_X),
            (1, &[0], REMOVE_X),
            (2, &[1], REMOVE_X),
        ];
        assert_eq!(set(each_its_own), "[]");
    }

    #[test]
    fn counters_are_exact() {
        let most = r#"{"action":"increment","amount":9223372036854775807}"#;
        let down = r#"{"action":"decrement","amount":7}"#;
        let three: &[(_, &[_], _)] = &[(1, &[], most), (2, &[], most), (3, &[], most)];
        assert_eq!(reads(Kind::GCounter, three), "27670116110564327421");
        assert_eq!(
            reads(Kind::PnCounter, &[(1, &[], down), (2, &[], down)]),
            "-14"
        );
    }

    #[test]
    fn the_greatest_stamp_wins_even_over_a_write_that_follows_it() {
        let history: &[(_, &[_], _)] = &[
            (1, &[], r#"{"action":"write","value":"old","timestamp":2}"#),
            (2, &[], r#"{"action":"write","value":"a","timestamp":5}"#),
            (1, &[0], r#"{"action":"write","value":"b","timestamp":5}"#),
            (
                3,
                &[1, 2],
                r#"{"action":"write","value":"c","timestamp":4}"#,
            ),
        ];
        assert_eq!(reads(Kind::LwwRegister, history), r#""a""#);
        assert_eq!(
            expect(Kind::LwwRegister, true, history).to_string(),
            r#""a" or "b""#
        );
        assert_eq!(expect(Kind::LwwRegister, true, &[]).to_string(), "null");
    }

    #[test]
    fn registers_keep_the_writes_that_none_follows() {
        let history: &[(_, &[_], _)] = &[(1, &[], WRITE_A), (2, &[], WRITE_C), (3, &[0], WRITE_B)];
        assert_eq!(reads(Kind::MvRegister, history), r#"["b","c"]"#);
        assert_eq!(reads(Kind::MvRegister, &[]), "[]");
        let single = expect(Kind::Register, false, history);
        assert_eq!(
            ["a", "b", "c"].map(|value| single.allows(&value.into())),
            [false, true, true]
        );
        assert_eq!(reads(Kind::Register, &[]), "null");
    }

    #[test]
    fn removing_a_key_removes_what_was_seen_under_it() {
        let history: &[(_, &[_], _)] = &[
            (1, &[], r#"{"action":"add","key":"k","element":"x"}"#),
            (1, &[0], r#"{"action":"add","key":"j","element":"x"}"#),
            (2, &[1], r#"{"action":"add","key":"k","element":"y"}"#),
            (1, &[1], r#"{"action":"remove-key","key":"k"}"#),
            (3, &[1], r#"{"action":"remove","key":"j","element":"x"}"#),
        ];
        assert_eq!(
            reads(Kind::OrMap, &history[..4]),
            r#"{"j":["x"],"k":["y"]}"#
        );
        assert_eq!(reads(Kind::OrMap, history), r#"{"k":["y"]}"#);
    }

    #[test]
    fn each_key_of_a_register_map_chooses_alone() {
        let expected = expect(
            Kind::RegisterMap,
            false,
            &[
                (1, &[], r#"{"action":"put","key":"k","value":1}"#),
                (1, &[0], r#"{"action":"put","key":"j","value":2}"#),
                (2, &[1], r#"{"action":"delete","key":"k"}"#),
                (1, &[1], r#"{"action":"put","key":"k","value":3}"#),
            ],
        );
        assert_eq!(expected.to_string(), r#"{"j":2,"k":absent or 3}"#);
        let allows = |read: &str| expected.allows(&serde_json::from_str(read).unwrap());
        assert!(allows(r#"{"j":2}"#) && allows(r#"{"j":2,"k":3}"#));
        for wrong in [
            "{}",
            r#"{"j":2,"k":1}"#,
            r#"{"j":2,"z":3}"#,
            r#"{"j":2,"j":2}"#,
            "[]",
        ] {
            assert!(!allows(wrong), "{wrong}");
        }
    }
}
