//! Slips in an entry, with which no story could fit it.
//!
//! A name that is merely unknown is let be: subjects share a file, and an app may drop an update.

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
    /// Fails if an entry looks meant for this subject, but is misspelt.
    pub fn refuse_slips(&self, subject: &str, profile: &Profile) -> Result<(), String> {
        for (entry, number) in self.entries.iter().zip(1..) {
            if let Some(slip) = entry.slip(subject, profile) {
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
    fn slip(&self, subject: &str, profile: &Profile) -> Option<String> {
        let written = &self.subject;
        if written != subject {
            return is_misnamed(written, subject).then(|| {
                format!(
                    "`subject` is `{written}`; did you mean `{subject}`? If not, give each a file of its own"
                )
            });
        }
        let actions = Kind::ALL.iter().flat_map(|it| it.data_type().actions());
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
        let meant = right.iter().find(|it| is_slip_for(word, it))?;
        Some(format!("`{field}` has `{word}`; did you mean `{meant}`?"))
    })
}

/// Kindred subjects differ in a prefix, a capital or a digit, as `GSet`, `SetB` and `Set2` do.
fn is_misnamed(written: &str, subject: &str) -> bool {
    let is_kin = |long: &str, short: &str| {
        let ending = long.strip_prefix(short);
        long.ends_with(short) || ending.is_some_and(|it| it.contains(char::is_uppercase))
    };
    let digits = |name: &str| name.replace(|it: char| !it.is_numeric(), "");
    is_slip_for(written, subject)
        && digits(written) == digits(subject)
        && !is_kin(written, subject)
        && !is_kin(subject, written)
}

#[cfg(test)]
mod tests {
    use super::is_misnamed;

    #[test]
    fn a_kindred_subject_is_no_slip() {
        for written in ["counter", "Countre", "Counters", "Couter", "Counter "] {
            assert!(is_misnamed(written, "Counter"), "{written}");
        }
        for written in ["GCounter", "g-Counter", "Counter2", "CounterB", "Mounter"] {
            assert!(!is_misnamed(written, "Counter"), "{written}");
            assert!(!is_misnamed("Counter", written), "{written}");
        }
        assert!(!is_misnamed("Set12", "Set21"));
    }
}
