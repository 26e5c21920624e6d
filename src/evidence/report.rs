//! The outcome of a command as plain data. Every output format is a function of it.

use serde::{Deserialize, Serialize};

/// An evidence matrix, and what went wrong in it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub title: String,
    /// What was run, a line each.
    pub header: Vec<String>,
    pub blocks: Vec<Block>,
    /// Counterexamples that were expected, such as a mutant's.
    pub stories: Vec<Story>,
    pub failures: Vec<Failure>,
    /// Why there is no verdict, and what to do about it.
    pub doubts: Vec<String>,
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
    pub fn explained(mut self) -> Self {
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

/// The doubt about a subject that no check could have failed.
pub fn constant_read(subject: &str) -> String {
    format!("no update ever changed what {subject} reads, so its replicas could not disagree")
}

/// One claim, with a row for each thing that it is made about.
#[derive(Clone, Debug, Serialize)]
pub struct Block {
    /// The letter in brackets.
    pub id: char,
    pub claim: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub status: Status,
    /// What was measured. It must state the status in words, since colour is optional.
    pub text: String,
}

impl Row {
    pub fn new(name: impl Into<String>, status: Status, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            text: text.into(),
        }
    }

    pub fn skipped(name: impl Into<String>, reason: &str) -> Self {
        Self::new(name, Status::Skipped, format!("skipped: {reason}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    Fail,
    Skipped,
    /// Run in this shard, but judged over all shards.
    #[serde(rename = "skipped")]
    Deferred,
    Inconclusive,
}

impl Status {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Pass } else { Self::Fail }
    }
}

/// A claim that does not hold.
#[derive(Clone, Debug, Default, Serialize)]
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
}

/// A counterexample in words, with enough structure to draw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    pub title: String,
    /// The actors, such as replicas. Beats refer to them by index.
    pub lanes: Vec<String>,
    pub beats: Vec<Beat>,
    /// Why the last state is wrong.
    pub ending: Vec<Fact>,
}

impl Story {
    /// Whether every index is in range, as it need not be in a story that was read from a file.
    pub fn is_drawable(&self) -> bool {
        self.beats.iter().all(|beat| {
            let mut lanes = [beat.lane]
                .into_iter()
                .chain(beat.wrong_lane)
                .chain(beat.arrow_from.map(|from| from.lane));
            lanes.all(|lane| lane < self.lanes.len())
                && beat
                    .arrow_from
                    .is_none_or(|from| from.beat < self.beats.len())
        })
    }
}

/// One numbered step of a story.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Beat {
    /// Who acts.
    pub lane: usize,
    pub text: String,
    /// How things stand afterwards.
    pub after: String,
    /// Where the message that arrives here set out.
    pub arrow_from: Option<Point>,
    /// The lane on which the fault shows after this beat.
    pub wrong_lane: Option<usize>,
}

/// A place in a story's diagram.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub lane: usize,
    /// An index into the story's beats.
    pub beat: usize,
}

/// A labelled line, such as `expected: ["a"]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub label: String,
    pub text: String,
}

impl Fact {
    pub fn new(label: &str, text: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            text: text.into(),
        }
    }
}
