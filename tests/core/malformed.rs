//! Every cause for which a saved state is refused.

use std::collections::BTreeMap;

use crdtkit::crdt::{Error, LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter};

use crate::lattice::Lattice;

pub fn envelope(name: &str, state: &str) -> String {
    format!(r#"{{"type":"{name}","version":1,"state":{state}}}"#)
}

fn or_set(elements: &str, tombstones: &str) -> String {
    let state = format!(r#"{{"elements":{elements},"tombstones":{tombstones}}}"#);
    envelope("or-set", &state)
}

fn kernel(name: &str, context: &str, entries: &str) -> String {
    envelope(
        name,
        &format!(r#"{{"context":{context},"entries":{entries}}}"#),
    )
}

fn counter(increments: &str, decrements: &str) -> String {
    let state = format!(r#"{{"increments":{increments},"decrements":{decrements}}}"#);
    envelope("pn-counter", &state)
}

/// `from_json` gives `expected`, and serde gives its message.
#[track_caller]
fn assert_refused<S: Lattice>(json: &str, expected: Error) {
    let through_serde = serde_json::from_str::<S>(json).unwrap_err().to_string();
    assert!(
        through_serde.contains(&expected.to_string()),
        "{through_serde}"
    );
    assert_eq!(S::load(json), Err(expected));
}

#[track_caller]
fn assert_malformed<S: Lattice>(json: &str, cause: &str) {
    assert!(serde_json::from_str::<S>(json).is_err());
    match S::load(json) {
        Err(Error::Malformed(message)) => assert!(message.contains(cause), "{message}"),
        other => panic!("{json} gave {other:?}"),
    }
}

fn assert_envelope_is_checked<S: Lattice>(name: &'static str) {
    let good = S::default().save();
    let with = |from: &str, to: &str| good.replacen(from, to, 1);
    let wrong_type = Error::WrongType {
        expected: name,
        found: "g-set".into(),
    };
    assert_refused::<S>(&with(name, "g-set"), wrong_type);
    assert_refused::<S>(&with(":1,", ":2,"), Error::UnknownVersion(2));
    assert_refused::<S>(&with(":1,", ":0,"), Error::UnknownVersion(0));

    let header = format!(r#""type":"{name}","version":1"#);
    for (json, cause) in [
        (String::new(), "EOF"),
        (good[..good.len() - 1].to_owned(), "EOF"),
        (format!("{good}{good}"), "trailing characters"),
        ("[]".to_owned(), "expected an object"),
        (format!("{{{header}}}"), "missing field `state`"),
        (with(r#""version":1,"#, ""), "missing field `version`"),
        (with(&header, r#""version":1"#), "missing field `type`"),
        (with("{", r#"{"version":1,"#), "duplicate field `version`"),
        (with("{", r#"{"extra":1,"#), "unknown field `extra`"),
        (envelope(name, "true"), "invalid type"),
        (envelope(name, &"[".repeat(100_000)), "invalid type"),
    ] {
        assert_malformed::<S>(&json, cause);
    }
}

#[test]
fn every_type_checks_its_envelope() {
    assert_envelope_is_checked::<ORSet<u8>>("or-set");
    assert_envelope_is_checked::<Orswot<u8>>("orswot");
    assert_envelope_is_checked::<ORMap<u8, u8>>("or-map");
    assert_envelope_is_checked::<PNCounter>("pn-counter");
    assert_envelope_is_checked::<LWWRegister<u8>>("lww-register");
    assert_envelope_is_checked::<MVRegister<u8>>("mv-register");
}

#[test]
fn a_newer_version_is_named_even_if_its_strange_state_comes_first() {
    let json = r#"{"state":"new layout","checksum":0,"type":"orswot","version":2}"#;
    assert_eq!(Orswot::<u8>::from_json(json), Err(Error::UnknownVersion(2)));
}

#[test]
fn the_fields_of_a_state_come_once_each() {
    for (state, cause) in [
        (r#"{"context":[]}"#, "missing field `entries`"),
        (
            r#"{"context":[],"context":[],"entries":[]}"#,
            "duplicate field `context`",
        ),
        (
            r#"{"context":[],"entries":[],"extra":0}"#,
            "unknown field `extra`",
        ),
    ] {
        assert_malformed::<Orswot<u8>>(&envelope("orswot", state), cause);
    }
    assert_malformed::<ORSet<u8>>(&or_set("[]", r#"[],"extra":0"#), "unknown field");
    assert_malformed::<PNCounter>(&counter("[]", r#"[],"extra":0"#), "unknown field");
}

fn twice(replica: u64, counter: u64) -> Error {
    Error::DuplicateDot { replica, counter }
}

#[test]
fn bad_runs_are_refused() {
    for (runs, error) in [
        ("[[1,0,2]]", Error::ZeroCounter { replica: 1 }),
        ("[[1,3,2]]", Error::ReversedRun { replica: 1 }),
        ("[[1,3,5],[2,1,1],[1,1,3]]", twice(1, 3)),
    ] {
        assert_refused::<ORSet<u8>>(&or_set("[]", runs), error.clone());
        assert_refused::<Orswot<u8>>(&kernel("orswot", runs, "[]"), error);
    }
    for (runs, cause) in [
        ("[[1,1]]", "length"),
        ("[[1,-1,1]]", "-1"),
        ("[[1,1,1.5]]", "1.5"),
    ] {
        assert_malformed::<Orswot<u8>>(&kernel("orswot", runs, "[]"), cause);
    }
}

#[test]
fn bad_kernel_entries_are_refused() {
    let outside = |replica, counter| Error::DotOutsideContext { replica, counter };
    for (entries, error) in [
        ("[[1,0,V]]", Error::ZeroCounter { replica: 1 }),
        ("[[1,1,V],[1,3,V],[1,1,V]]", twice(1, 1)),
        ("[[1,2,V]]", outside(1, 2)),
        ("[[2,1,V]]", outside(2, 1)),
    ] {
        let json = |name, value| kernel(name, "[[1,1,1],[1,3,3]]", &entries.replace('V', value));
        assert_refused::<Orswot<u8>>(&json("orswot", "7"), error.clone());
        assert_refused::<MVRegister<u8>>(&json("mv-register", "7"), error.clone());
        assert_refused::<ORMap<u8, u8>>(&json("or-map", "[7,8]"), error);
    }
}

#[test]
fn bad_or_set_elements_are_refused() {
    for (elements, error) in [
        ("[[7,[[1,2,0]]]]", Error::ZeroCounter { replica: 1 }),
        ("[[7,[[1,1]]],[8,[]]]", Error::UntaggedElement { index: 1 }),
        (
            "[[7,[[1,1]]],[7,[[1,2]]]]",
            Error::DuplicateElement { index: 1 },
        ),
        ("[[7,[[1,5,2,5]]]]", twice(1, 5)),
        ("[[7,[[1,1,200]]],[8,[[1,2,200]]]]", twice(1, 200)),
    ] {
        assert_refused::<ORSet<u8>>(&or_set(elements, "[]"), error);
    }
    for (elements, cause) in [
        ("[[7,[[]]]]", "at least one counter"),
        ("[[7,[[1,1],[2]]]]", "at least one counter"),
        ("[[7,1]]", "tag groups"),
        (r#"[["7",[[1,1]]]]"#, "expected u8"),
    ] {
        assert_malformed::<ORSet<u8>>(&or_set(elements, "[]"), cause);
    }
}

#[test]
fn bad_totals_are_refused() {
    let refused = |totals: &str, error: Error| {
        assert_refused::<PNCounter>(&counter(totals, "[]"), error.clone());
        assert_refused::<PNCounter>(&counter("[]", totals), error);
    };
    for digits in ["", "0", "01", "+1", "-1", "1.0", "1e3", " 1"] {
        refused(
            &format!(r#"[[4,"{digits}"]]"#),
            Error::InvalidTotal { replica: 4 },
        );
    }
    for digits in [(PNCounter::MAX_TOTAL + 1).to_string(), "9".repeat(1_000)] {
        refused(
            &format!(r#"[[4,"{digits}"]]"#),
            Error::Overflow { replica: 4 },
        );
    }
    refused(
        r#"[[4,"1"],[4,"1"]]"#,
        Error::DuplicateReplica { replica: 4 },
    );
    assert_malformed::<PNCounter>(&counter("[[4,1]]", "[]"), "expected a string");
}

#[test]
fn a_write_needs_a_stamp_and_a_value() {
    for (state, cause) in [
        ("[5,1]", "length"),
        ("[5.5,1,7]", "5.5"),
        ("[5,-1,7]", "-1"),
    ] {
        assert_malformed::<LWWRegister<u8>>(&envelope("lww-register", state), cause);
    }
}

#[test]
fn order_and_split_runs_are_no_fault() {
    let tidy = or_set("[[7,[[1,1,65],[2,1]]],[8,[[1,2]]]]", "[[1,1,3]]");
    let untidy = or_set("[[8,[[1,2]]],[7,[[2,1],[1,65,1]]]]", "[[1,2,3],[1,1,1]]");
    assert_eq!(ORSet::<u8>::load(&untidy).unwrap().save(), tidy);

    let tidy = kernel("orswot", "[[1,1,2]]", "[[1,1,8],[1,2,7]]");
    let untidy = kernel("orswot", "[[1,2,2],[1,1,1]]", "[[1,2,7],[1,1,8]]");
    assert_eq!(Orswot::<u8>::load(&untidy).unwrap().save(), tidy);
}

#[test]
fn a_value_that_json_cannot_hold_is_a_typed_error() {
    let mut register = LWWRegister::new();
    register.write(1, 1, BTreeMap::from([((1, 2), 3)])).unwrap();
    assert!(matches!(register.to_json(), Err(Error::Unserializable(_))));
}

#[test]
fn a_state_that_is_saved_as_an_object_does_not_load_from_an_array() {
    let (state, cause) = ("[[],[]]", "expected an object");
    assert_malformed::<ORSet<u8>>(&envelope("or-set", state), cause);
    assert_malformed::<Orswot<u8>>(&envelope("orswot", state), cause);
    assert_malformed::<ORMap<u8, u8>>(&envelope("or-map", state), cause);
    assert_malformed::<PNCounter>(&envelope("pn-counter", state), cause);
    assert_malformed::<MVRegister<u8>>(&envelope("mv-register", state), cause);
}
