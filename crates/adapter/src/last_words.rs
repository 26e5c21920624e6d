//! What an adapter says once its input has ended.
//!
//! Some mistakes show only then. A program that calls `serve` twice, or imports one that calls it,
//! reaches the second call when the first class has been tested in its place.

use std::sync::OnceLock;

use serde::Deserialize;

use crdtkit_harness::subject::wire::quote;

static REFUSAL: OnceLock<String> = OnceLock::new();

pub(crate) fn hear(output: &[u8]) {
    #[derive(Deserialize)]
    struct Line {
        error: String,
        fatal: bool,
    }
    for line in output.split(|&byte| byte == b'\n') {
        if let Ok(Line { error, fatal: true }) = serde_json::from_slice(line) {
            REFUSAL.get_or_init(|| quote(error.as_bytes()));
        }
    }
}

/// The first fatal error from any adapter that has been dropped.
pub fn refusal() -> Option<&'static str> {
    REFUSAL.get().map(String::as_str)
}
