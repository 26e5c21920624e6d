//! Finding things by the names that users type.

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
