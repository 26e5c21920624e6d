//! One accepted failure: a pattern that a shrunk story must fit.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::check::{Check, Evidence, Topic};
use crate::history::Side;
use crate::schedule::Step;
use crate::sim::Case;
use crate::story::Fact;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub subject: String,
    #[serde(deserialize_with = "check_by_name")]
    pub check: Check,
    /// The story has each of these kinds of step, and no others but those in `may`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) steps: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) may: BTreeSet<String>,
    /// By label, a pattern for a line of the story's ending.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "crate::json_file::distinct")]
    pub(super) ending: BTreeMap<String, String>,
    /// The fewest that the story has. A fault that needs fewer is another fault.
    #[serde(
        rename = "min-updates",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    min_updates: Option<usize>,
    /// The most that the story has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    updates: Option<usize>,
    #[serde(default)]
    pub reason: String,
}

fn check_by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Check, D::Error> {
    crate::check::by_name(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

impl Entry {
    /// The narrowest entry that the same fault is likely to fit at another seed.
    pub(super) fn describing(subject: &str, case: &Case, ending_facts: &[Fact]) -> Self {
        let check = case.finding.check;
        // Elsewhere `expected` and `actual` are values, which differ from story to story.
        let names_the_fault = |fact: &&Fact| match fact.label.as_str() {
            "at" | "error" => true,
            "actual" => check.topic == Topic::Breakdown,
            "expected" => matches!(case.finding.evidence, Evidence::Broken { .. }),
            _ => false,
        };
        let facts = ending_facts.iter().filter(names_the_fault);
        let patterns = facts.map(|fact| (fact.label.clone(), without_numbers(&fact.text)));
        let mut ending: BTreeMap<_, _> = patterns.collect();
        // A trace runs the same every time, so its values tell one `expect` from another.
        if check == Check::Expectation {
            let values = ending_facts.iter();
            let values = values.filter(|fact| ["expected", "actual"].contains(&&*fact.label));
            ending.extend(values.map(|fact| (fact.label.clone(), fact.text.clone())));
        }
        // A process may end without a word. Then only its exit status and the request tell why.
        if let Some(crash) = (case.history.breakdown.as_ref())
            .filter(|crash| check.topic == Topic::Breakdown && crash.has_process_ended())
        {
            if crash.error_line().is_none() {
                ending.insert(
                    "expected".into(),
                    format!("an answer to `{}`*", crash.request),
                );
            }
            // Whether a core is dumped depends on the machine.
            let status = crash
                .cause
                .replace(" (core dumped)", "")
                .replace("))", ")*");
            ending.insert("actual".into(), status);
        }
        Self {
            subject: subject.into(),
            check,
            steps: kinds_in(case),
            may: BTreeSet::new(),
            ending,
            min_updates: Some(updates_in(case)),
            updates: Some(updates_in(case)),
            reason: String::new(),
        }
    }

    pub(super) fn validate(&self) -> Result<(), &'static str> {
        let says_something = |pattern: &String| pattern.chars().any(|c| c != '*');
        if self.check.is_slow_to_fail() {
            Err("a hang cannot be known, nor can a flood, since each one takes so long")
        } else if self.steps.is_empty() && !self.ending.values().any(says_something) {
            Err("it has neither `steps` nor an `ending`, so it would hide every new fault")
        } else if self.steps.is_empty() && !self.may.is_empty() {
            Err("`may` goes only with `steps`")
        } else if self
            .updates
            .is_some_and(|most| self.min_updates > Some(most))
        {
            Err("`min-updates` is above `updates`, so no story fits")
        } else {
            Ok(())
        }
    }

    pub(super) fn fits(&self, subject: &str, case: &Case, ending: &[Fact]) -> bool {
        self.is_about(subject, case.finding.check)
            && self.mismatches(subject, case, ending).is_empty()
    }

    pub(super) fn is_about(&self, subject: &str, check: Check) -> bool {
        self.subject == subject && self.check == check
    }

    /// A clause for each field that the story does not fit.
    pub(super) fn mismatches(&self, subject: &str, case: &Case, ending: &[Fact]) -> Vec<String> {
        let mut clauses = Vec::new();
        if self.subject != subject {
            clauses.push(format!("`subject` is {:?}", self.subject));
        }
        if self.check != case.finding.check {
            clauses.push(format!("`check` is {}", self.check));
        }
        let kinds = kinds_in(case);
        for kind in self.steps.difference(&kinds) {
            clauses.push(format!("`steps` has {kind:?}, which this story lacks"));
        }
        for kind in kinds.difference(&self.steps) {
            if !self.steps.is_empty() && !self.may.contains(kind) {
                clauses.push(format!("`steps` lacks {kind:?}"));
            }
        }
        let count = updates_in(case);
        if let Some(fewest) = self.min_updates.filter(|&fewest| count < fewest) {
            clauses.push(format!(
                "`min-updates` is {fewest}, and this story has {count}"
            ));
        }
        if let Some(most) = self.updates.filter(|&most| count > most) {
            clauses.push(format!("`updates` is {most}, and this story has {count}"));
        }
        for (label, pattern) in &self.ending {
            let fits = |fact: &Fact| fact.label == *label && matches(pattern, &fact.text);
            if !ending.iter().any(fits) {
                clauses.push(format!("`ending` has the `{label}` {pattern:?}"));
            }
        }
        clauses
    }

    /// Whether it differs from `other` in its reason at most.
    pub(super) fn has_same_pattern(&self, other: &Self) -> bool {
        let reason = other.reason.clone();
        Self {
            reason,
            ..self.clone()
        } == *other
    }

    /// Sorts new entries, and joins those that differ only in nearby numbers of updates.
    pub fn tidy(entries: &mut Vec<Self>) {
        entries.sort();
        entries.dedup_by(|next, kept| {
            let same_counts = Self {
                min_updates: next.min_updates,
                updates: next.updates,
                ..kept.clone()
            };
            let is_near = next.min_updates <= kept.updates.map(|most| 2 * most);
            let joins = is_near && same_counts == *next;
            if joins {
                kept.updates = kept.updates.max(next.updates);
            }
            joins
        });
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// What an entry calls a step. Steps that only set up others, such as `send`, do not count.
pub(super) fn kind_of(step: &Step) -> Option<&str> {
    Some(match step {
        Step::Update { update, .. } => update.action(),
        Step::Merge { .. } | Step::Deliver { .. } => "merge",
        Step::LiveMerge { .. } => "live-merge",
        Step::DeliverDelta { .. } => "deliver-delta",
        Step::JoinDeltas { .. } => "join-deltas",
        Step::Restart { on, .. } => on.and_then(Side::arrival).unwrap_or("restart"),
        Step::StaleRestart { .. } => "stale-restart",
        Step::Compact { .. } => "compact",
        Step::Laws { .. } => "laws",
        Step::Settle {} => "settle",
        Step::Idle { .. } => "idle",
        Step::Expect { .. } => "expect",
        Step::Locate { .. } => "locate",
        Step::Cursor { .. } => return None,
        Step::LinkDown { .. } => "link-down",
        Step::Lose(_) => "lose",
        Step::Stall { .. } => "stall",
        Step::Skew { .. } => "skew",
        Step::Arm { .. } => "arm",
        Step::Leave { .. } => "leave",
        Step::Repeat(_) => "repeat",
        Step::LinkUp { .. }
        | Step::Notice { .. }
        | Step::Receive(_)
        | Step::Tick { .. }
        | Step::Wait { .. }
        | Step::Flow { .. }
        | Step::Resume {}
        | Step::Drain {} => return None,
        Step::Bulk(bulk) => return kind_of(bulk.steps.first()?),
        Step::Send { .. } | Step::Cut { .. } | Step::Heal {} | Step::Join { .. } => return None,
    })
}

pub(super) fn kinds_in(case: &Case) -> BTreeSet<String> {
    let steps = case.schedule.steps.iter().flat_map(Step::first_round);
    steps.filter_map(kind_of).map(String::from).collect()
}

fn updates_in(case: &Case) -> usize {
    let parts = case.schedule.parts();
    parts.filter(|part| part.update().is_some()).count()
}

/// Ids, indices, line numbers, addresses and hashes vary while the fault stays the same.
fn without_numbers(text: &str) -> String {
    let mut pattern = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_hex = word.len() >= 4
            && word.contains(|c: char| c.is_ascii_digit())
            && word
                .trim_start_matches("0x")
                .chars()
                .all(|c| c.is_ascii_hexdigit());
        for (index, c) in piece.char_indices() {
            let varies = c.is_ascii_digit() || (is_hex && index < word.len());
            if !varies {
                pattern.push(c);
            } else if !pattern.ends_with('*') {
                pattern.push('*');
            }
        }
    }
    pattern
}

/// Whether the whole text fits the pattern, in which `*` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = (text.strip_prefix(head)).and_then(|text| text.strip_suffix(tail));
    let find_each = |inner| {
        (middle.split('*')).try_fold(inner, |left: &str, part| Some(left.split_once(part)?.1))
    };
    inner.and_then(find_each).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        let pattern = without_numbers("index 12 of 3 is out");
        assert_eq!(pattern, "index * of * is out");
        assert!(matches(&pattern, "index 7 of 100 is out"));
        assert!(!matches(&pattern, "index 7 is out"));
        assert!(!matches("ab*ba", "aba"));
        assert!(!matches("a", "ab"));
        assert_eq!(
            without_numbers("<c3 at 0x7fa3b0> faded 9c1e-é"),
            "<c* at *> faded *-é"
        );
    }

    #[test]
    fn only_nearby_counts_share_an_entry() {
        let entry = |(fewest, most): (usize, usize)| -> Entry {
            let head = r#""subject":"a","check":"oracle","steps":["add"]"#;
            let json = format!(r#"{{{head},"min-updates":{fewest},"updates":{most}}}"#);
            serde_json::from_str(&json).unwrap()
        };
        let mut entries = [(513, 513), (3, 3), (2, 4), (520, 520)].map(entry).to_vec();
        Entry::tidy(&mut entries);
        assert_eq!(entries, [(2, 4), (513, 520)].map(entry));
    }
}
