//! Finding things by the names that users type.

use anyhow::{Result, anyhow};

/// The index of `wanted` among `names`, whatever its case and dashes. An unknown name is an
/// error that suggests the nearest.
pub fn position<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize> {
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
            anyhow!("unknown {noun} `{wanted}`{hint}")
        })
}
