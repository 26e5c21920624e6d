//! Checks by the names that users type.

use super::{Check, Topic};
use crate::names::position;

pub fn by_name(wanted: &str) -> Result<Check, String> {
    let checks: Vec<_> = Check::all().collect();
    let names: Vec<_> = checks.iter().map(|check| check.name).collect();
    Ok(checks[position("check", wanted, &names)?])
}

/// The checks to switch off, in order.
pub fn to_skip(names: &[String]) -> Result<Vec<Check>, String> {
    let mut checks = (names.iter().map(|name| by_name(name))).collect::<Result<Vec<_>, _>>()?;
    if let Some(check) = checks.iter().find(|it| it.topic == Topic::Breakdown) {
        return Err(format!(
            "the {check} check cannot be skipped: a subject that does not answer shows nothing"
        ));
    }
    checks.sort();
    checks.dedup();
    Ok(checks)
}
