//! Finding things by the names that users type.

use crate::check::{Check, Topic};

/// The index of `wanted` among `names`, whatever its case and dashes.
pub fn position<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize, String> {
    let folded = fold(wanted);
    let found = names.iter().position(|name| fold(name.as_ref()) == folded);
    found.ok_or_else(|| unknown(noun, wanted, names))
}

/// Says that `wanted` is none of `names`, and suggests the nearest.
pub fn unknown<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> String {
    let folded = fold(wanted);
    let likeness = |name: &&str| strsim::jaro_winkler(&fold(name), &folded);
    let nearest =
        (names.iter().map(AsRef::as_ref).rev()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest
        .map(|name| format!("; did you mean `{name}`?"))
        .unwrap_or_default();
    format!("unknown {noun} `{wanted}`{hint}")
}

fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', '_'], "")
}

pub fn check(wanted: &str) -> Result<Check, String> {
    let names: Vec<_> = Check::all().map(|check| check.definition().name).collect();
    Ok(Check::named(names[position("check", wanted, &names)?]))
}

/// The checks to switch off, in order.
pub fn checks_to_skip(names: &[String]) -> Result<Vec<Check>, String> {
    let mut checks = (names.iter().map(|name| check(name))).collect::<Result<Vec<_>, _>>()?;
    if let Some(check) = checks.iter().find(|it| it.topic == Topic::Breakdown) {
        return Err(format!(
            "the {check} check cannot be skipped: a subject that does not answer shows nothing"
        ));
    }
    checks.sort();
    checks.dedup();
    Ok(checks)
}
