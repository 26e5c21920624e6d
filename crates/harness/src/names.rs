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
    let folded = fold(wanted);
    let likeness = |name: &&str| strsim::jaro_winkler(&fold(name), &folded);
    let nearest =
        (names.iter().map(AsRef::as_ref).rev()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest
        .map(|name| format!("; did you mean `{name}`?"))
        .unwrap_or_default();
    format!("unknown {noun} `{wanted}`{hint}")
}

/// The text of an error in reading JSON, with the nearest name if a field or a choice is unknown.
pub fn explain(error: &serde_json::Error) -> String {
    explain_variant("choice", error)
}

/// As [`explain`], where the variants of an enum are called `noun`.
pub fn explain_variant(noun: &str, error: &serde_json::Error) -> String {
    // serde gives the names that it expected only in its text.
    let text = error.to_string();
    let explained = |prefix: &str, noun: &str| {
        let (wanted, expected) = text.strip_prefix(prefix)?.rsplit_once("`, expected ")?;
        let names: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
        let wanted: String = wanted.chars().take(LONGEST_NAME).collect();
        let mut message = unknown(noun, &wanted, &names);
        if names.contains(&"extra") {
            message += " (fields of your own go under `extra`)";
        }
        Some(message)
    };
    let explained =
        explained("unknown field `", "field").or_else(|| explained("unknown variant `", noun));
    explained.unwrap_or(text)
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
