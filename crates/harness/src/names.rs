//! Finding things by the names that users type.

/// In characters. More of a wrong name is neither compared nor shown.
const LONGEST_NAME: usize = 200;

/// The index of `wanted` among `names`, whatever its case and dashes.
pub fn position<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize, String> {
    let folded = fold(wanted);
    let found = names.iter().position(|name| fold(name.as_ref()) == folded);
    found.ok_or_else(|| unknown(noun, wanted, names))
}

/// Says that `wanted` is none of `names`, and suggests the nearest.
pub fn unknown<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> String {
    let hint = nearest(wanted, names).map(|name| format!("; did you mean `{name}`?"));
    format!("unknown {noun} `{wanted}`{}", hint.unwrap_or_default())
}

fn nearest<'a, S: AsRef<str>>(wanted: &str, names: &'a [S]) -> Option<&'a str> {
    let folded = fold(wanted);
    let likeness = |name: &&str| strsim::jaro_winkler(&fold(name), &folded);
    (names.iter().map(AsRef::as_ref).rev()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The text of an error in reading JSON, with the nearest name if a field or a choice is unknown.
pub fn explain(error: &serde_json::Error) -> String {
    explain_variant("choice", error)
}

/// As [`explain`], where the variants of an enum are called `noun`.
pub fn explain_variant(noun: &str, error: &serde_json::Error) -> String {
    let text = error.to_string();
    let Some((wanted, names)) = choices(&text) else {
        return text;
    };
    let is_field = text.starts_with("unknown field");
    let mut message = unknown(if is_field { "field" } else { noun }, &wanted, &names);
    if names.contains(&"extra") {
        message += " (fields of your own go under `extra`)";
    }
    message
}

/// The nearest name, if the error is about an unknown field or choice.
pub fn meant_in(error: &serde_json::Error) -> Option<String> {
    let text = error.to_string();
    let (wanted, names) = choices(&text)?;
    nearest(&wanted, &names).map(String::from)
}

/// What was written, and the names that serde expected. It gives those only in its text.
fn choices(error: &str) -> Option<(String, Vec<&str>)> {
    let prefixes = ["unknown field `", "unknown variant `"];
    let rest = prefixes.into_iter().find_map(|it| error.strip_prefix(it))?;
    let (wanted, expected) = rest.rsplit_once("`, expected ")?;
    let names = expected.split('`').skip(1).step_by(2).collect();
    Some((wanted.chars().take(LONGEST_NAME).collect(), names))
}

/// Whether it has another case, separator or vowel, or a letter more, less or out of place. A wrong
/// consonant does not count, since `height` is no slip for `weight`.
pub fn is_slip_for(written: &str, right: &str) -> bool {
    let letters = |name: &str| {
        let mut letters = fold(name).into_bytes();
        letters.sort_unstable();
        letters
    };
    let (ours, theirs) = (letters(written), letters(right));
    let is_near = strsim::levenshtein(&fold(written), &fold(right)) == 1;
    let consonants = |name| fold(name).replace(['a', 'e', 'i', 'o', 'u'], "");
    let is_other_word = ours.len() == theirs.len() && consonants(written) != consonants(right);
    written != right && (ours == theirs || (is_near && !is_other_word))
}

/// As [`is_slip_for`], with any wrong letter too.
pub fn are_alike(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(char::is_numeric, "");
    is_slip_for(one, other) || strsim::levenshtein(&letters(one), &letters(other)) == 1
}

fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', '_'], "")
}
