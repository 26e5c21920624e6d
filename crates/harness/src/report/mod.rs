//! The outcome of a command as plain data. Every output format is a function of it.

pub mod excuses;
mod expects;
mod failures;
pub mod matrix;
pub mod render;
pub mod replay;
pub mod words;

use std::collections::BTreeSet;

use crate::campaign::shard::Shard;
use crate::schedule::Schedule;
use crate::spec::Settling;
pub use failures::Commands;
use serde::{Deserialize, Serialize};

use crate::story::{Fact, Story};

/// An evidence matrix, and what went wrong in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub title: String,
    /// What was run, a line each.
    pub header: Vec<String>,
    pub blocks: Vec<Block>,
    /// In a summary, what stands for the skipped rows.
    #[serde(skip)]
    pub untested: Option<String>,
    /// Whether a test runner gets the title too, since it says why the run ended early.
    #[serde(skip)]
    pub title_is_news: bool,
    /// Whether its text opens every step of a story that has inner ones.
    #[serde(skip)]
    pub opens_steps: bool,
    /// Counterexamples that were expected, such as a mutant's.
    pub stories: Vec<Story>,
    pub failures: Vec<Failure>,
    /// Failures that were accepted beforehand, and so leave the verdict alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<Failure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Why there is no verdict, and what to do about it.
    pub doubts: Vec<String>,
    /// The shard that has ended at a saved trace, and so has no measurements to name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl Report {
    /// The verdict of every command.
    pub fn verdict(&self) -> Status {
        if !self.failures.is_empty() || self.has_row(Status::Fail) {
            Status::Fail
        } else if !self.doubts.is_empty()
            || self.has_row(Status::Inconclusive)
            || self.shows_nothing()
        {
            Status::Inconclusive
        } else {
            Status::Pass
        }
    }

    /// Adds the doubt that explains the verdict of a report whose every row is skipped.
    pub(crate) fn explained(mut self) -> Self {
        if self.shows_nothing() && self.failures.is_empty() && self.doubts.is_empty() {
            self.doubts
                .push("every row is skipped, so no claim was shown".into());
        }
        self
    }

    fn shows_nothing(&self) -> bool {
        self.rows().all(|row| row.status == Status::Skipped)
    }

    fn has_row(&self, status: Status) -> bool {
        self.rows().any(|row| row.status == status)
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.blocks.iter().flat_map(|block| &block.rows)
    }
}

/// The doubt about a subject whose read never changed, so that no check could have failed.
pub fn constant_read(subject: &str) -> String {
    format!("no update ever changed what {subject} reads, so its replicas could not disagree")
}

/// The doubt about a cluster that settles, but later than it promises.
pub(crate) fn settles_late(subject: &str, settling: Settling) -> String {
    let (promised, needed) = (settling.times(1), settling.times(4));
    let (field, _) = settling.field();
    format!(
        "{subject} had not settled after its {promised}, but had after {needed}; raise `{field}` in its profile"
    )
}

/// The doubt about a server that decides, whose reads were neither explained nor shown to be wrong.
pub(crate) fn no_order(subject: &str, seed: Option<u64>) -> String {
    let at = seed.map_or(String::new(), |seed| format!(", first at seed {seed}"));
    format!(
        "the search for the order of the writes of {subject} ended early{at}; report each outcome in \
         `told`, or make fewer writes `guarded`. If `serial` or `view` is skipped, skip the rules \
         that build on it too: `view` and `monotonic`"
    )
}

/// The doubt about a subject that never did some of what it lists.
pub fn always_declined(subject: &str, updates: &[String]) -> String {
    format!(
        "{subject} always declined or did nothing for {}, so that was not tested; if it is meant to \
         change no read, list it with `\"no-effect\":true`",
        updates.join(" and ")
    )
}

/// The line that names what only one of two adapters has, or only some fields of a document.
fn one_sided(parts: &[String]) -> Option<String> {
    let line = || {
        format!(
            "not tested, as only part of the subject has it: {}",
            words::list(parts)
        )
    };
    (!parts.is_empty()).then(line)
}

/// The doubt about a document app with leaves that were only ever read as empty.
pub fn missed_leaves(subject: &str, leaves: &BTreeSet<String>) -> String {
    format!(
        "no effect of {subject} reached {}, so that was not tested; list an operation that changes \
         it, or take it out of the schema",
        words::list(leaves)
    )
}

/// The doubt about a document app whose reads were held to nothing.
pub fn no_judged_effect(subject: &str) -> String {
    format!("none of the `effects` of {subject} reached a leaf, so no leaf was judged")
}

/// One claim, with a row for each thing that it is made about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    /// The letter in brackets.
    pub id: char,
    pub claim: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub status: Status,
    /// What was measured. It must state the status in words, since colour is optional.
    pub text: String,
    /// What a summary prints in place of the text, if the row passes.
    #[serde(skip)]
    short: Option<String>,
    /// For a situation, the seeds that met it.
    #[serde(skip)]
    seeds: u64,
}

impl Row {
    pub fn new(name: impl Into<String>, status: Status, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            text: text.into(),
            short: None,
            seeds: 0,
        }
    }

    pub fn skipped(name: impl Into<String>, reason: &str) -> Self {
        Self::new(name, Status::Skipped, format!("skipped: {reason}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    Fail,
    Skipped,
    /// Run in this shard, but judged over all shards.
    #[serde(rename = "skipped", skip_deserializing)]
    Deferred,
    /// Failed, but only in ways that were accepted beforehand.
    #[serde(rename = "skipped", skip_deserializing)]
    Known,
    Inconclusive,
}

impl Status {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Pass } else { Self::Fail }
    }
}

/// A claim that does not hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failure {
    /// The letter of the block that makes the claim.
    pub block: char,
    pub claim: String,
    pub subject: String,
    pub seed: Option<u64>,
    /// What was expected and what happened, for a failure that has no story to end in them.
    pub facts: Vec<Fact>,
    pub story: Option<Story>,
    /// The command that finds this failure again.
    pub rerun: Option<String>,
    /// The command that replays its saved trace.
    pub replay: Option<String>,
    /// The steps of its story.
    #[serde(skip)]
    pub schedule: Option<Schedule>,
}

impl Failure {
    /// What went wrong, in one line.
    pub fn headline(&self) -> String {
        let fact = |label| self.facts.iter().find(|it| it.label == label);
        match (&self.story, fact("expected"), fact("actual")) {
            (Some(story), ..) if story.headline.is_empty() => story.title.clone(),
            (Some(story), ..) => story.headline.clone(),
            (None, Some(expected), Some(actual)) => {
                format!(
                    "{}: expected {}, but: {}",
                    self.subject, expected.text, actual.text
                )
            }
            (None, ..) => format!("{} fails: {}", self.subject, self.claim),
        }
    }
}
