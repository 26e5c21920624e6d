//! Updates, kinds, profiles and histories. The oracles and numbers are tested beside their code.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::{Clock, Event, Expected, Feature, Kind, Profile, Seen, Spec, Update, Value};

fn parse<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap()
}

/// One update of each variant: its JSON, and how a story tells it.
const UPDATES: [(&str, &str); 12] = [
    (r#"{"action":"add","element":true}"#, "adds true"),
    (r#"{"action":"remove","element":false}"#, "removes false"),
    (r#"{"action":"increment","amount":2}"#, "increments by 2"),
    (r#"{"action":"decrement","amount":3}"#, "decrements by 3"),
    (r#"{"action":"write","value":null}"#, "writes null"),
    (
        r#"{"action":"write","value":1,"timestamp":-4}"#,
        "writes 1 at time -4",
    ),
    (
        r#"{"action":"add","key":"k","element":1}"#,
        r#"adds 1 under "k""#,
    ),
    (
        r#"{"action":"remove","key":"k","element":1}"#,
        r#"removes 1 under "k""#,
    ),
    (
        r#"{"action":"remove-key","key":"k"}"#,
        r#"removes the key "k""#,
    ),
    (
        r#"{"action":"put","key":"k","value":1}"#,
        r#"puts 1 under "k""#,
    ),
    (r#"{"action":"delete","key":"k"}"#, r#"deletes the key "k""#),
    (
        r#"{"action":"move","by":2,"serial":5,"pick":6}"#,
        "does move (by 2, serial 5, pick 6)",
    ),
];

#[test]
fn every_update_round_trips_and_has_its_words() {
    for (json, words) in UPDATES {
        let update: Update = parse(json);
        assert_eq!(serde_json::to_string(&update).unwrap(), json);
        assert_eq!(update.to_string(), words);
    }
}

#[test]
fn a_malformed_update_is_refused_with_its_cause() {
    for (json, cause) in [
        ("[]", "must be an object"),
        ("{}", "has no `action`"),
        (r#"{"action":1}"#, "`action` must be a string"),
        (r#"{"action":"jump"}"#, "unknown action `jump`"),
        (r#"{"action":"increment"}"#, "has no `amount`"),
        (
            r#"{"action":"increment","amount":0.5}"#,
            "must be an integer",
        ),
        (r#"{"action":"increment","amount":-1}"#, "out of range"),
        (
            r#"{"action":"write","value":1,"value":2}"#,
            "duplicate field `value`",
        ),
        (
            r#"{"action":"write","value":1,"key":"k"}"#,
            "unknown field `key`",
        ),
    ] {
        let error = serde_json::from_str::<Update>(json).unwrap_err();
        assert!(error.to_string().contains(cause), "{json}: {error}");
    }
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
fn what_a_kind_claims_to_have_follows_from_its_actions() {
    for (name, actions) in [
        ("g-set", "add"),
        ("or-set", "add remove"),
        ("g-counter", "increment"),
        ("pn-counter", "increment decrement"),
        ("lww-register", "write"),
        ("register", "write"),
        ("mv-register", "write"),
        ("or-map", "add remove remove-key"),
        ("register-map", "put delete"),
        ("custom", ""),
    ] {
        let kind: Kind = parse(&format!("{name:?}"));
        assert_eq!(kind.to_string(), name);
        assert_eq!(kind.actions().join(" "), actions);
        assert_eq!(kind.is_counter(), actions.contains("increment"), "{name}");
        assert_eq!(kind.has_elements(), actions.contains("add"), "{name}");
    }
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
        let exactly = Expected::Exactly(given.clone()).normalized(kind);
        let any_of = Expected::AnyOf(vec![given]).normalized(kind);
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
    assert!(adder(Kind::OrSet).has_action("add"));
    assert!(!adder(Kind::OrSet).has_action("remove"));
    assert!(!adder(Kind::Custom).has_action("add"));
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

#[test]
fn the_limit_on_nesting_is_exact() {
    let nested = |depth| "[".repeat(depth) + "0" + &"]".repeat(depth);
    assert_eq!(parse::<Value>(&nested(129)).to_string(), nested(128));
    assert!(serde_json::from_str::<Value>(&nested(130)).is_err());
}

#[test]
fn a_whole_number_past_128_bits_keeps_its_exponent() {
    let digits = "9".repeat(40);
    assert_eq!(parse::<Value>(&digits).to_string(), digits + "e0");
}
