//! What the folder of a subject's traces is called.

use crate::saved::{fnv1a, slug};
use crate::schedule::Origin;

/// That of the first of two adapters.
pub fn first_name(subject: &str, origin: Origin) -> &str {
    let separator = match origin {
        Origin::BuiltIn | Origin::Adapter => return subject,
        Origin::Mixed => " mixed with ",
        Origin::Pair => " against ",
    };
    subject.split(separator).next().unwrap_or_default()
}

/// That of a folder.
pub fn suffix(origin: Origin) -> &'static str {
    match origin {
        Origin::BuiltIn | Origin::Adapter => "",
        Origin::Mixed => ".mixed",
        Origin::Pair => ".pair",
    }
}

pub fn folder_name(subject: &str) -> String {
    let mut name = slug(subject);
    // The slug has only ASCII, so a hash keeps apart names that differ in other letters.
    if name.is_empty() || !subject.is_ascii() {
        name += &format!("{:08x}", fnv1a(subject));
    }
    name.trim_end_matches('-').into()
}

/// The SDKs of 0.1 named a folder by putting a dash for each character that is no letter or digit.
pub fn is_spelling_of(folder: &str, subject: &str) -> bool {
    let is_spelled = |(ours, theirs): (char, char)| {
        ours == theirs || (ours == '-' && !theirs.is_ascii_alphanumeric())
    };
    // No name had a dot, so `NAME.mixed` is never the folder of a subject alone.
    !folder.contains('.')
        && folder.chars().count() == subject.chars().count()
        && folder.chars().zip(subject.chars()).all(is_spelled)
}
