//! Slips in an entry, with which no story could fit it.
//!
//! A name that is merely unknown is let be: subjects of like names share a file, and an app may
//! drop an update.

use super::{Entry, Known};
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
        for (entry, number) in self.entries.iter().zip(1..) {
            if let Some(slip) = entry.slip(profile).filter(|_| entry.subject == subject) {
                return Err(format!(
                    "{}: entry {number} of `failures`: {slip}",
                    self.file
                ));
            }
        }
        Ok(())
    }
}

impl Entry {
    fn slip(&self, profile: &Profile) -> Option<String> {
        let actions = Kind::ALL.iter().flat_map(|it| it.data_type().actions());
        let actions = actions.filter(|_| profile.updates.is_empty());
        let listed = (profile.updates.iter()).filter_map(|it| it.get("action")?.as_str());
        let kinds: Vec<_> = (listed.chain(STEPS).chain(actions.map(|it| it.name))).collect();
        slip_among("steps", &self.steps, &kinds)
            .or_else(|| slip_among("may", &self.may, &kinds))
            .or_else(|| slip_among("ending", self.ending.keys(), &LABELS))
    }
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
