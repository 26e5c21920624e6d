//! Profiles, and the oracles on small histories.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::{Due, Expected, Feature, Kind, Profile, Spec};
use crate::history::{Clock, Event, Seen, Update, Value};

fn parse<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_field_changes_only_to_what_it_can_hold() {
    let update = Update::Increment { amount: 9 };
    let smaller = Update::Increment { amount: 1 };
    assert_eq!(update.with("amount", &1.into()), Some(smaller));
    assert_eq!(update.with("amount", &"x".into()), None);
    assert_eq!(update.with("element", &1.into()), None);
}

#[test]
fn normalizing_sorts_sets_and_drops_empty_keys_but_keeps_repeats() {
    for (kind, given, normal) in [
        (Kind::GSet, "[2,1,2]", "[1,2,2]"),
        (Kind::MvRegister, "[2,1]", "[1,2]"),
        (Kind::OrMap, r#"{"j":[],"k":[2,1]}"#, r#"{"k":[1,2]}"#),
        (Kind::Custom, "[2,1]", "[2,1]"),
    ] {
        let (given, normal): (Value, Value) = (parse(given), parse(normal));
        let exactly = Expected::Exactly(given.clone()).normalized(&Profile::new("", kind));
        let any_of = Expected::AnyOf(vec![given]).normalized(&Profile::new("", kind));
        for expected in [exactly, any_of] {
            assert!(expected.allows(&normal), "{kind}: {expected}");
            assert!(!expected.allows(&parse("[1]")), "{kind}: {expected}");
        }
    }
}

#[test]
fn of_two_kinds_of_delta_the_causal_one_counts() {
    use Feature::{CausalDelta, Compact, Delta};
    for (features, has_deltas, tolerates_gaps) in [
        (&[Compact][..], false, false),
        (&[Delta], true, true),
        (&[CausalDelta], true, false),
        (&[Delta, CausalDelta], true, false),
    ] {
        let plain = Profile::new("set", Kind::OrSet);
        let profile = features.iter().copied().fold(plain, Profile::feature);
        assert_eq!(profile.has_deltas(), has_deltas, "{features:?}");
        assert_eq!(profile.tolerates_gaps(), tolerates_gaps, "{features:?}");
    }
    assert_eq!(CausalDelta.to_string(), "causal-delta");
}

#[test]
fn a_profile_has_only_the_standard_actions_that_it_declares() {
    let adder = |kind| Profile::new("adder", kind).actions(&["add"]);
    assert!(adder(Kind::OrSet).declared("add").is_ok());
    assert!(adder(Kind::OrSet).declared("remove").is_err());
    assert!(adder(Kind::Custom).declared("add").is_err());
}

#[test]
fn an_app_has_only_the_kind_of_invariant_that_it_declares() {
    let app = Profile::new("app", Kind::Custom).operation("act", 1, 1);
    let dues = |app: Profile| [Due::Always, Due::Settled].map(|due| app.has_invariant(due));
    assert_eq!(dues(app.clone()), [false, false]);
    assert_eq!(dues(app.clone().invariant("i")), [true, false]);
    assert_eq!(dues(app.settled_invariant("i")), [false, true]);
}

#[test]
fn a_profile_that_allows_no_schedule_is_refused_with_its_cause() {
    let set = || Profile::new("set", Kind::OrSet);
    let custom = |update| Profile::new("own", Kind::Custom).update(parse(update));
    assert_eq!(set().validate(), Ok(()));
    assert_eq!(custom(r#"{"action":"move"}"#).validate(), Ok(()));
    let countdown = Profile::new("countdown", Kind::PnCounter).actions(&["decrement"]);
    assert_eq!(countdown.validate(), Ok(()));
    for (profile, cause) in [
        (set().actions(&["add", "put"]), "unknown action `put`"),
        (set().actions(&[]), "`actions` is empty"),
        (set().actions(&["remove"]), "must include `add`"),
        (Profile::new("own", Kind::Custom), "a list of `updates`"),
        (custom(r#"{"action":1}"#), "no `action` string"),
        (custom(r#"{"action":"move","pick":1}"#), "sets `pick`"),
    ] {
        let error = profile.validate().unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

/// Reads the number of the replica whose update came last.
#[derive(Default)]
struct LastWriter(u64);

impl Spec for LastWriter {
    fn observe(&mut self, event: &Event) {
        self.0 = event.replica();
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.0.into())
    }
}

fn event(past: &Clock, author: usize) -> Event {
    Event::after(past, author, 7, Update::Increment { amount: 1 })
}

#[test]
fn an_own_specification_replaces_that_of_the_kind() {
    let counter = Profile::new("counter", Kind::GCounter);
    for (profile, read) in [(counter.clone(), 1), (counter.spec::<LastWriter>(), 7)] {
        let mut oracle = profile.oracle().unwrap();
        oracle.observe(&event(&Clock::default(), 0));
        assert_eq!(oracle.expected(), Expected::Exactly(read.into()));
    }
    assert!(Profile::new("own", Kind::Custom).oracle().is_none());
}

#[test]
fn each_oracle_states_its_own_rule() {
    let of = |kind| Profile::new("subject", kind);
    let mut promises = BTreeSet::new();
    for (profile, word) in [
        (of(Kind::OrSet), "remove"),
        (of(Kind::PnCounter), "decrements"),
        (of(Kind::LwwRegister), "(timestamp, replica)"),
        (of(Kind::LwwRegister).feature(Feature::AnyTie), "timestamp"),
        (of(Kind::Register), "one of the writes"),
        (of(Kind::MvRegister), "exactly the writes"),
        (of(Kind::RegisterMap), "each key"),
        (of(Kind::Custom).spec::<LastWriter>(), "its specification"),
    ] {
        let promise = profile.oracle().unwrap().promise();
        assert!(
            promise.contains(word) && promises.insert(promise),
            "{promise}"
        );
    }
}

#[test]
fn a_clock_made_from_counts_equals_one_made_by_updates() {
    let second = event(&event(&Clock::default(), 1).clock, 1);
    assert_eq!(Clock::from_iter([0, 2, 0]), second.clock);
}

#[test]
fn joining_a_replica_takes_in_its_early_updates_too() {
    let first = event(&Clock::default(), 0);
    let second = event(&first.clock, 0);
    let third = event(&second.clock, 0);
    let (mut sender, mut receiver) = (Seen::default(), Seen::default());
    sender.add(&first);
    sender.add(&third);
    receiver.join(&sender);
    let seen = [&first, &second, &third].map(|event| receiver.contains(event.id()));
    assert_eq!(seen, [true, false, true]);
    assert!(receiver.missing().eq([second.id()]));
}

/// Each line is a replica, the earlier lines that it has seen, and an update.
fn expect(kind: Kind, any_tie: bool, history: &[(usize, &[usize], &str)]) -> Expected {
    let mut profile = Profile::new("subject", kind);
    profile.features.extend(any_tie.then_some(Feature::AnyTie));
    let mut spec = profile.oracle().unwrap();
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

#[test]
fn each_element_of_a_timed_set_goes_by_its_greatest_timestamp() {
    let history: &[(_, &[_], _)] = &[
        (1, &[], r#"{"action":"add","element":"w","timestamp":3}"#),
        (
            2,
            &[0],
            r#"{"action":"remove","element":"w","timestamp":2}"#,
        ),
        (
            2,
            &[1],
            r#"{"action":"remove","element":"x","timestamp":5}"#,
        ),
        (1, &[0], r#"{"action":"add","element":"x","timestamp":4}"#),
        (3, &[], r#"{"action":"add","element":"x","timestamp":5}"#),
    ];
    assert_eq!(reads(Kind::LwwSet, &history[..4]), r#"["w"]"#);
    let tied = expect(Kind::LwwSet, false, history);
    assert_eq!(tied.to_string(), r#"["w",maybe "x"]"#);
    for right in [r#"["w"]"#, r#"["x","w"]"#] {
        assert!(tied.allows(&parse(right)), "{right}");
    }
    for wrong in ["[]", r#"["x"]"#, r#"["w","x","x"]"#, r#"["w","y"]"#, "{}"] {
        assert!(!tied.allows(&parse(wrong)), "{wrong}");
    }
}

#[test]
fn each_key_of_a_timed_map_goes_by_its_greatest_timestamp() {
    let history: &[(_, &[_], _)] = &[
        (
            1,
            &[],
            r#"{"action":"put","key":"j","value":1,"timestamp":3}"#,
        ),
        (2, &[0], r#"{"action":"delete","key":"j","timestamp":2}"#),
        (2, &[1], r#"{"action":"delete","key":"k","timestamp":5}"#),
        (
            1,
            &[0],
            r#"{"action":"put","key":"k","value":2,"timestamp":4}"#,
        ),
        (
            3,
            &[],
            r#"{"action":"put","key":"k","value":3,"timestamp":5}"#,
        ),
    ];
    assert_eq!(reads(Kind::LwwMap, &history[..4]), r#"{"j":1}"#);
    assert_eq!(reads(Kind::LwwMap, history), r#"{"j":1,"k":absent or 3}"#);
}

#[test]
fn a_remove_wins_until_an_add_has_seen_it() {
    let history: &[(_, &[_], _)] = &[
        (1, &[], REMOVE_X),
        (1, &[0], ADD_X),
        (2, &[], REMOVE_X),
        (2, &[2], ADD_X),
        (3, &[0, 2], ADD_X),
        (4, &[], ADD_X),
        (1, &[1], REMOVE_X),
    ];
    let (present, either) = (r#"["x"]"#, r#"[maybe "x"]"#);
    assert_eq!(
        [1, 2, 3, 4, 5, 6, 7].map(|length| reads(Kind::RemoveWinsSet, &history[..length])),
        ["[]", present, "[]", either, present, present, "[]"]
    );
}

#[test]
fn a_remove_that_has_seen_an_add_is_final() {
    let history: &[(_, &[_], _)] = &[
        (1, &[], ADD_X),
        (2, &[], REMOVE_X),
        (3, &[], ADD_X),
        (3, &[2], REMOVE_X),
        (3, &[0, 1, 3], ADD_X),
    ];
    let either = r#"[maybe "x"]"#;
    assert_eq!(
        [1, 2, 3, 4, 5].map(|length| reads(Kind::TwoPhaseSet, &history[..length])),
        [r#"["x"]"#, either, either, "[]", "[]"]
    );
    assert_eq!(reads(Kind::TwoPhaseSet, &[(1, &[], REMOVE_X)]), "[]");
}
