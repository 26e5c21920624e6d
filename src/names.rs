//! Finding things by the names that users type.

use crate::check::{Check, Topic};

/// The index of `wanted` among `names`, whatever its case and dashes. An unknown name is an
/// error that suggests the nearest.
pub fn position<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize, String> {
    let fold = |name: &str| name.trim().to_lowercase().replace(['-', '_'], "");
    let folded = fold(wanted);
    let names = || names.iter().map(AsRef::as_ref);
    names()
        .position(|name| fold(name) == folded)
        .ok_or_else(|| {
            let likeness = |name: &&str| strsim::jaro_winkler(&fold(name), &folded);
            let nearest = names()
                .rev()
                .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let hint = nearest
                .map(|name| format!("; did you mean `{name}`?"))
                .unwrap_or_default();
            format!("unknown {noun} `{wanted}`{hint}")
        })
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
