//! JSON has one kind of number, so a tool that rewrites a file may spell `3` as `3.0`.

use serde_json::value::RawValue;

use crate::history::Value;

/// Respells whole numbers as serde's unsigned integers need them. All else keeps its line, and its
/// column unless a number grows, so errors still point into the user's file.
pub fn plain_integers(json: &str) -> String {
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

fn whole_number(token: &str) -> Option<u64> {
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
