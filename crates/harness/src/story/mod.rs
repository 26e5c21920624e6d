//! Counterexamples in words.

mod bulk;
mod ending;
mod lens;
mod members;
mod sides;
mod step;
mod tell;
mod traffic;

use serde::{Deserialize, Serialize};
pub use step::describe;
pub use tell::tell;

pub const NONDETERMINISTIC: &str = "nondeterministic: the same steps did not fail every time; look for clocks, random ids or global state";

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
                .chain(beat.messages.iter().map(|message| message.to))
                .chain(beat.links.iter().flat_map(|link| link.lanes));
            let mut origins = beat
                .messages
                .iter()
                .map(|message| message.from)
                .chain(beat.arrow_from);
            lanes.all(|lane| lane < self.lanes.len())
                && origins.all(|from| from.lane < self.lanes.len() && from.beat < self.beats.len())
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
    /// In a cluster: the messages that arrive or are lost here, and the links that open or break.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Flight>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Switch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flight {
    pub from: Point,
    /// A lane.
    pub to: usize,
    pub course: Course,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Course {
    Delivered,
    Overtaken,
    Repeated,
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub lanes: [usize; 2],
    pub opens: bool,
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
