//! What two long reads differ in, which nobody would find by eye.

use std::collections::BTreeSet;

use super::Fact;
use super::lens::clip;
use crate::history::Value;

/// Reads with fewer members are plain enough as they are.
const FEWEST: usize = 24;
const LONGEST: usize = 200;

/// The members that only one of two JSON arrays or objects has.
pub fn differences(expected: &str, actual: &str) -> Vec<Fact> {
    let (Some(expected), Some(actual)) = (members(expected), members(actual)) else {
        return Vec::new();
    };
    let fact = |(label, has, lacks): (&str, &BTreeSet<String>, _)| {
        let only: Vec<_> = has.difference(lacks).map(String::as_str).collect();
        (!only.is_empty()).then(|| Fact::new(label, clip(&only.join(", "), LONGEST)))
    };
    let sides = [
        ("missing", &expected, &actual),
        ("extra", &actual, &expected),
    ];
    let is_long = expected.len().max(actual.len()) >= FEWEST;
    sides
        .into_iter()
        .filter(|_| is_long)
        .filter_map(fact)
        .collect()
}

fn members(json: &str) -> Option<BTreeSet<String>> {
    let value: Value = serde_json::from_str(json).ok()?;
    if let Some(items) = value.as_array() {
        return Some(items.iter().map(Value::to_string).collect());
    }
    let fields = value.fields()?.iter();
    Some(
        fields
            .map(|(key, value)| format!("{}:{value}", Value::from(key.as_str())))
            .collect(),
    )
}
