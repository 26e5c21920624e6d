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
    steps: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    may: BTreeSet<String>,
    /// By label, a pattern for a line of the story's ending.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    ending: BTreeMap<String, String>,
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
    pub(super) fn describing(subject: &str, case: &Case, ending: &[Fact]) -> Self {
        let check = case.finding.check;
        // Elsewhere `expected` and `actual` are values, which differ from story to story.
        let names_the_fault = |fact: &&Fact| match fact.label.as_str() {
            "at" => true,
            "actual" => check.topic == Topic::Breakdown,
            "expected" => matches!(case.finding.evidence, Evidence::Broken { .. }),
            _ => false,
        };
        let facts = ending.iter().filter(names_the_fault);
        Self {
            subject: subject.into(),
            check,
            steps: kinds_in(case),
            may: BTreeSet::new(),
            ending: (facts.map(|fact| (fact.label.clone(), without_numbers(&fact.text)))).collect(),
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
        } else {
            Ok(())
        }
    }

    pub(super) fn fits(&self, subject: &str, case: &Case, ending: &[Fact]) -> bool {
        let kinds = kinds_in(case);
        let has_its_steps = self.steps.is_empty()
            || (self.steps.is_subset(&kinds)
                && (kinds.difference(&self.steps)).all(|kind| self.may.contains(kind)));
        let ends_so = |(label, pattern): (&String, &String)| {
            (ending.iter()).any(|fact| fact.label == *label && matches(pattern, &fact.text))
        };
        (self.subject == subject && self.check == case.finding.check)
            && has_its_steps
            && self.updates.is_none_or(|most| updates_in(case) <= most)
            && self.ending.iter().all(ends_so)
    }

    /// In order, and with one entry for those that differ only in their number of updates.
    pub fn tidy(entries: &mut Vec<Self>) {
        entries.sort();
        entries.dedup_by(|longer, kept| {
            let updates = longer.updates;
            let widened = Self {
                updates,
                ..kept.clone()
            };
            let is_alike = widened == *longer;
            if is_alike {
                *kept = widened;
            }
            is_alike
        });
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// What an entry calls a step. Those that only set the scene have no name.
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
        Step::LinkDown { .. } => "link-down",
        Step::Lose(_) => "lose",
        Step::Repeat(_) => "repeat",
        Step::LinkUp { .. }
        | Step::Notice { .. }
        | Step::Receive(_)
        | Step::Tick { .. }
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

/// Ids, indices and line numbers vary while the fault stays the same.
fn without_numbers(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        if !c.is_ascii_digit() {
            pattern.push(c);
        } else if !pattern.ends_with('*') {
            pattern.push('*');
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
    }
}
