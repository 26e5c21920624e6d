//! The lines of the adapter protocol. Both of its ends use these definitions.
//!
//! What an adapter writes is strict, so that a misspelt field cannot switch a check off.

mod hello;
mod reply;
mod request;

use serde::{Deserialize, Deserializer, Serialize};

pub use hello::HelloLine;
pub use reply::{ReplyLine, Sending};
pub use request::{RequestLine, Source};

use crate::names;

/// `null` is a value, a state and a delta like any other, and not a missing field.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

pub fn encode(line: &impl Serialize) -> String {
    let text = serde_json::to_string(line).expect("a line has only text keys");
    if text.is_ascii() {
        return text;
    }
    // Node's readline takes these two for line ends.
    text.replace('\u{2028}', r"\u2028")
        .replace('\u{2029}', r"\u2029")
}

pub fn decode<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, String> {
    match line.trim_ascii_start() {
        [b'{', ..] => serde_json::from_slice(line).map_err(|error| names::explain(&error)),
        [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err("the line begins with a byte-order mark (BOM); write UTF-8 without one".into())
        }
        _ => Err("the line is not a JSON object (logs belong on stderr)".into()),
    }
}

/// The start of something that an adapter printed.
pub fn quote(bytes: &[u8]) -> String {
    const LONGEST: usize = 500;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    if bytes.len() > LONGEST {
        format!("{start}…")
    } else {
        start.into_owned()
    }
}
