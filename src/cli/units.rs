//! Times and sizes as users type them.

use std::time::Duration;

use anyhow::{Context, Result};

pub fn duration(text: &str) -> Result<Duration, String> {
    let time = humantime::parse_duration(text)
        .map_err(|error| format!("{error}; write a time such as 500ms, 10s or 5m"))?;
    if time.is_zero() {
        return Err("it must be more than zero".into());
    }
    let mut units = text.split(|c: char| !c.is_alphabetic());
    if units.any(|unit| unit == "M") {
        super::terminal::warn(&format!(
            "warning: the M in `{text}` means months; minutes are written m"
        ));
    }
    Ok(time)
}

/// Whole mebibytes or gibibytes, as bytes.
pub fn size(text: &str) -> Result<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit: Option<u64> = match text[digits.len()..].to_lowercase().as_str() {
        "m" | "mb" | "mib" => Some(1 << 20),
        "g" | "gb" | "gib" => Some(1 << 30),
        _ => None,
    };
    let bytes = unit.and_then(|unit| unit.checked_mul(digits.parse().ok()?));
    (bytes.filter(|&bytes| bytes > 0)).context("give a size of at least 1M, such as 512M or 8G")
}
