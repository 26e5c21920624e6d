//! Parsing the JSON files that users store: traces, known failures and reports.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, Error, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::history::Value;
use crate::names;

/// How many bytes on each side of an error are quoted.
const QUOTED_BYTES: usize = 40;

/// The error quotes its place in the file.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(&plain_integers(json)).map_err(|error| {
        let hint = names::meant_in(&error).map(|name| format!(" (did you mean `{name}`?)"));
        with_place(&error, json) + &hint.unwrap_or_default()
    })
}

/// For `deserialize_with`. A plain map would keep the last value of a key, and drop the others.
pub(crate) fn distinct<'de, D, K, V>(deserializer: D) -> Result<BTreeMap<K, V>, D::Error>
where
    D: Deserializer<'de>,
    K: DeserializeOwned + Ord,
    V: DeserializeOwned,
{
    let object = Value::deserialize(deserializer)?;
    let not_one = || Error::custom("expected an object");
    let mut map = BTreeMap::new();
    for (name, value) in object.fields().ok_or_else(not_one)? {
        let key = K::deserialize(name.as_str().into_deserializer())?;
        let value = serde_json::to_value(value).and_then(serde_json::from_value);
        if map.insert(key, value.map_err(Error::custom)?).is_some() {
            return Err(Error::custom(format!("an object has `{name}` twice")));
        }
    }
    Ok(map)
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Header {
    format: Option<Value>,
    version: Option<Value>,
}

pub fn format(json: &str) -> Option<String> {
    let header: Header = serde_json::from_str(json).ok()?;
    Some(header.format?.as_str()?.into())
}

/// Looks at `format` and `version` alone, so that a wrong or newer file is called that, and not
/// blamed for the first field that differs.
pub fn check_format(json: &str, format: &str, version: u32) -> Result<(), String> {
    // serde would take its items for the fields.
    if json.trim_start().starts_with('[') {
        return Err(format!(
            "not a {format} file: it is an array, and must be an object with a `format` field"
        ));
    }
    let header: Header = serde_json::from_str(json)
        .map_err(|error| format!("not a {format} file: {}", with_place(&error, json)))?;
    match (header.format, header.version) {
        (None, _) => Err(format!("not a {format} file: it has no `format` field")),
        (Some(found), _) if found != format.into() => {
            Err(format!("not a {format} file: its `format` is {found}"))
        }
        (_, None) => Err("it has no `version` field".into()),
        (_, Some(found)) if found != version.into() => Err(format!(
            "unknown `version` {found}; this crdtkit reads version {version}"
        )),
        _ => Ok(()),
    }
}

fn with_place(error: &serde_json::Error, json: &str) -> String {
    let line = json.lines().nth(error.line().saturating_sub(1));
    let (line, column) = (line.unwrap_or_default(), error.column());
    let start = line.floor_char_boundary(column.saturating_sub(QUOTED_BYTES));
    let end = line.ceil_char_boundary(column + QUOTED_BYTES);
    let dots = |rest: &str| if rest.trim().is_empty() { "" } else { "…" };
    match line[start..end].trim() {
        "" => error.to_string(),
        place => format!(
            "{error}: `{}{place}{}`",
            dots(&line[..start]),
            dots(&line[end..])
        ),
    }
}

/// A tool that rewrites a file may spell `3` as `3.0`, which serde's integers refuse. All else keeps
/// its line, and its column unless a number grows, so errors still point into the user's file.
fn plain_integers(json: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find(|c| matches!(c, '"' | '-' | '0'..='9')) {
        let mut tokens = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let Some(Ok(token)) = tokens.next() else {
            break;
        };
        let token = RawValue::get(token);
        plain += &rest[..start];
        match whole_number(token) {
            Some(number) => {
                let digits = number.to_string();
                plain += &" ".repeat(token.len().saturating_sub(digits.len()));
                plain += &digits;
            }
            None => plain += token,
        }
        rest = &rest[start + token.len()..];
    }
    plain + rest
}

/// `None` also for a token that needs no respelling.
fn whole_number(token: &str) -> Option<u64> {
    if token.starts_with('"') || token.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let value: Value = serde_json::from_str(token).ok()?;
    value.as_integer()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_numbers_change() {
        for (json, plain) in [
            ("[3.0,30e-1,-0.0,1e3]", "[  3,    3,   0,1000]"),
            ("18446744073709551615.0", "  18446744073709551615"),
            (r#"{"3.0\" 3.0":3.0}"#, r#"{"3.0\" 3.0":  3}"#),
            ("[3.5,-3.0,1e30,true]", "[3.5,-3.0,1e30,true]"),
            ("[3.0,03.0,\"3.0", "[  3,03.0,\"3.0"),
        ] {
            assert_eq!(plain_integers(json), plain);
        }
    }
}
