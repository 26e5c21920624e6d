//! `Value` and `Update`, as a user's type meets them.

use crdtkit::{Update, Value};

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn spellings_of_one_number_are_equal() {
    for (plain, others) in [
        ("3", ["3.0", "30e-1", "0.003E+3"]),
        ("0", ["-0", "-0.0", "0e99"]),
        ("-1.5", ["-1.50", "-15e-1", "-0.15e1"]),
        ("0.25", ["25e-2", "2.5e-1", "0.250"]),
        ("1e50", ["10e49", "1.0e50", "0.1e51"]),
        ("5e-3", ["0.005", "50e-4", "0.0050"]),
    ] {
        for other in others {
            assert_eq!(parse(other).to_string(), plain);
            assert_eq!(parse(other), parse(plain));
        }
    }
}

#[test]
fn near_numbers_and_other_types_differ() {
    let distinct = [
        "27670116110564327421",
        "27670116110564327420",
        "2.7670116110564327e19",
        "1",
        "1.0000000000000000001",
        "\"1\"",
        "true",
        "[1]",
    ];
    let values: std::collections::BTreeSet<_> = distinct.map(parse).into();
    assert_eq!(values.len(), distinct.len());
}

#[test]
fn each_accessor_reads_only_its_own_type() {
    let values = ["3", "0.5", "true", "false", "[null]"].map(parse);
    let floats = values.each_ref().map(Value::as_f64);
    assert_eq!(floats, [Some(3.0), Some(0.5), None, None, None]);
    let flags = values.each_ref().map(Value::as_bool);
    assert_eq!(flags, [None, None, Some(true), Some(false), None]);
    let arrays = values.each_ref().map(Value::as_array);
    assert_eq!(arrays, [None, None, None, None, Some(&[Value::NULL][..])]);
}

#[test]
fn floats_convert_exactly() {
    assert_eq!(Value::from(2f64.powi(63)), Value::from(1_u64 << 63));
    assert_eq!(Value::from(-0.25), parse("-0.25"));
    assert_eq!(Value::from(f64::NAN), parse("\"NaN\""));
}

#[test]
fn key_order_is_free_and_a_repeated_key_shows() {
    assert_eq!(
        parse(r#"{ "b": [ 1 ], "a": null }"#),
        parse(r#"{"a":null,"b":[1]}"#)
    );
    assert_ne!(parse(r#"{"a":1,"a":1}"#), parse(r#"{"a":1}"#));
}

#[test]
fn deep_nesting_and_absurd_exponents_are_errors() {
    let nested = |depth, core| "[".repeat(depth) + core + &"]".repeat(depth);
    assert_eq!(parse(&nested(129, "1")).to_string(), nested(129, "1"));
    let deep = nested(130, "");
    // The depth is judged first, in one pass, and brackets in a string do not count.
    let deep_later = format!(r#"["\ud800",{deep}]"#);
    parse(&format!(r#"["\"{deep}"]"#));
    for (json, cause) in [
        (&*deep_later, "nested more than 129"),
        (&*deep, "nested more than 129"),
        ("1e99999999999", "out of range"),
    ] {
        let error = serde_json::from_str::<Value>(json).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_whole_number_past_128_bits_keeps_its_exponent() {
    let digits = "9".repeat(40);
    assert_eq!(parse(&digits).to_string(), digits + "e0");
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
        let update: Update = serde_json::from_str(json).unwrap();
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
        (
            r#"{"action":"delete","index":0,"count":0.5}"#,
            "must be an integer",
        ),
        (r#"{"action":"increment","amount":-1}"#, "out of range"),
        (
            r#"{"action":"write","value":1,"value":2}"#,
            "duplicate field `value`",
        ),
    ] {
        let error = serde_json::from_str::<Update>(json).unwrap_err();
        assert!(error.to_string().contains(cause), "{json}: {error}");
    }
}
