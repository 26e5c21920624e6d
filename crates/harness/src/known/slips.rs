//! Slips in an entry, with which no story could fit it.
//!
//! A name that is merely unknown is let be: subjects of like names share a file, and an app may
//! drop an update.

use super::Known;
use crate::names::is_slip_for;
use crate::spec::{Kind, Profile};

/// The kinds of step that are no action of a specification.
#[rustfmt::skip]
const STEPS: [&str; 23] = [
    "merge", "live-merge", "deliver-delta", "join-deltas", "restart", "upgrade", "rollback",
    "stale-restart", "compact", "idle", "link-down", "lose", "repeat", "stall", "skew", "arm",
    "leave", "settle", "locate", "expect", "laws", "undo", "redo",
];
const LABELS: [&str; 5] = ["at", "expected", "actual", "error", "stderr"];

impl Known {
    /// Fails if an entry for this subject is misspelt.
    pub fn refuse_slips(&self, subject: &str, profile: &Profile) -> Result<(), String> {
        let kinds = kinds_of_step(profile);
        let numbered = self.entries.iter().zip(1..);
        for (entry, number) in numbered.filter(|(it, _)| it.subject == subject) {
            let slip = slip_among("steps", &entry.steps, &kinds)
                .or_else(|| slip_among("may", &entry.may, &kinds))
                .or_else(|| slip_among("ending", entry.ending.keys(), &LABELS));
            if let Some(slip) = slip {
                let file = &self.file;
                return Err(format!("{file}: entry {number} of `failures`: {slip}"));
            }
        }
        Ok(())
    }
}

fn kinds_of_step(profile: &Profile) -> Vec<&str> {
    let actions = Kind::ALL.iter().flat_map(|it| it.data_type().actions());
    let actions = actions.filter(|_| profile.updates.is_empty());
    let listed = (profile.updates.iter()).filter_map(|it| it.get("action")?.as_str());
    (listed.chain(STEPS).chain(actions.map(|it| it.name))).collect()
}

fn slip_among<'a>(
    field: &str,
    words: impl IntoIterator<Item = &'a String>,
    right: &[&str],
) -> Option<String> {
    let mut unknown = words.into_iter().filter(|it| !right.contains(&it.as_str()));
    unknown.find_map(|word| {
        // An update `close` is no slip for `lose`.
        let starts_alike = |it: &str| it.get(..1) == word.to_lowercase().get(..1);
        let meant = (right.iter()).find(|it| is_slip_for(word, it) && starts_alike(it))?;
        Some(format!("`{field}` has `{word}`; did you mean `{meant}`?"))
    })
}
