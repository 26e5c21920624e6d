//! What an adapter says once its input has ended.
//!
//! Some faults show only then. A sanitizer fails the process as it exits. A program that calls
//! `serve` twice reaches the second call when the first class has been tested in its place.

use std::process::ExitStatus;
use std::sync::OnceLock;

use serde::Deserialize;

use crdtkit_harness::subject::wire::quote;

static REFUSAL: OnceLock<String> = OnceLock::new();
static FAILURE: OnceLock<String> = OnceLock::new();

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

pub(crate) fn note_failure(status: ExitStatus, stderr: &[String]) {
    let lines = stderr.iter().map(|line| format!("\n  stderr:  {line}"));
    let lines: String = lines.collect();
    FAILURE.get_or_init(|| {
        format!(
            "the adapter answered every request, and then failed ({status})\n  \
             request: the end of input{lines}"
        )
    });
}

/// The first fatal error from any adapter that has been dropped.
pub fn refusal() -> Option<&'static str> {
    REFUSAL.get().map(String::as_str)
}

/// Of the first adapter that answered every request, and then exited with a failure.
pub fn failure() -> Option<&'static str> {
    FAILURE.get().map(String::as_str)
}
