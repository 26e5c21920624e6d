//! What happened when a schedule ran: the updates, what each replica had seen, and what it read.
//!
//! Nothing here says what should have happened.

mod crash;
mod editing;
mod event;
mod floats;
mod probe;
mod replica;
mod seen;
mod side;
mod traffic;
mod update;
mod value;
mod values;

use std::collections::BTreeMap;

use std::borrow::Cow;
use std::ops::Range;

pub use crash::{ADAPTER_ENDED, find_error_line};
pub use editing::{Cursor, Life, Location};
pub use event::{Event, Events};
pub use floats::LARGEST_EXACT;
use indexmap::IndexSet;
pub use probe::{Probe, Term};
pub use replica::Replica;
pub use seen::{Clock, EventId, Seen};
pub use side::Side;
pub use traffic::{
    Crash, CrashPoint, Decision, Delivery, Letter, Moment, Passage, Switch, Telling, Traffic,
};
pub use update::{Fields, SAME_STEP, Update};
pub use value::{Json, LONE_SURROGATE, Value};
pub use values::{ValueId, Values};

/// When every schedule begins: the start of 2026, in milliseconds since 1970.
pub const START: u64 = 1_767_225_600_000;

/// The record of one schedule on one subject. Every check is a function of it.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub events: Events,
    /// One for each event.
    pub notes: Vec<UpdateNote>,
    /// Each undo or redo that was declined, and so is no event.
    pub declined: Vec<(Update, UpdateNote)>,
    pub cursors: Vec<Cursor>,
    pub locations: Vec<Location>,
    /// One for each step, up to a breakdown.
    pub happenings: Vec<Happening>,
    /// For each of those, the simulated milliseconds from the start to its end.
    pub times: Vec<u64>,
    /// By step, why the first part of a bulk that was skipped had lost its meaning.
    pub skipped_in_bulks: BTreeMap<usize, &'static str>,
    /// In the order made, up to a breakdown.
    pub reads: Vec<Read>,
    pub values: Values,
    /// Each read at which an app called one of its invariants broken, and which.
    pub broken: Vec<(usize, String)>,
    /// The sets of updates that readers had seen.
    pub views: IndexSet<Clock, hashbrown::DefaultHashBuilder>,
    /// Each step that told a replica which updates are stable, and those.
    pub stable_compactions: Vec<(usize, Clock)>,
    pub breakdown: Option<Breakdown>,
    pub idles: Vec<Idle>,
    /// `None` unless the subject makes its own messages.
    pub traffic: Option<Traffic>,
    /// Whether this is of the second of two subjects that ran the schedule in turn.
    pub is_second: bool,
}

/// The sizes of a replica's saved state, after each round of an `idle` step.
#[derive(Clone, Debug)]
pub struct Idle {
    pub step: usize,
    /// The most that the step allows.
    pub rounds: usize,
    pub sizes: Vec<usize>,
}

/// What became of a step, as far as a check cares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Happening {
    /// The step had lost its meaning, for this reason.
    Skipped(&'static str),
    /// The place of the update among the events.
    Updated(usize),
    /// An app would not make the update, or there was nothing to undo or redo.
    Declined,
    /// The repairs came to an end, and this is the first read after them.
    Settled(usize),
    /// They did not.
    Unsettled,
    /// A read, and what the step says that it must be.
    Expected(usize, ValueId),
    Restarted(Replica),
    /// Another object merged this replica's own, with no serialization.
    Lent(Replica),
    /// The step's first read is of its first replica, and the probes follow.
    Probed,
    Other,
}

impl Happening {
    /// Of repairs, in one step that settles.
    pub const MOST_ROUNDS: usize = 8;
}

/// What is known of an event beyond its update.
#[derive(Clone, Debug, Default)]
pub struct UpdateNote {
    pub step: usize,
    /// The writer's read just before it, if the specification wants one. The read just after it is
    /// then the next.
    pub before: Option<usize>,
    /// An app's own words for it, and what it meant to do to its document.
    pub did: Option<String>,
    pub effects: Vec<Update>,
    /// Whether the server may reject it.
    pub is_guarded: bool,
    pub life: Life,
    /// Under `sync`: how many requests may have brought its writer something new so far.
    pub arrivals: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub step: usize,
    pub reader: Reader,
    pub value: ValueId,
    /// The canonical state, if it was asked for and the subject has one.
    pub state: Option<String>,
    /// What the second implementation of a pair read.
    pub rival: Option<ValueId>,
    /// What the subject's second source showed, under the feature `mirror`.
    pub mirror: Option<ValueId>,
    /// Worked out, and not read: between two effects on a leaf of a document, or after an edit in
    /// which the writer crashed. It has no marks, and that of a whole document tells nothing.
    pub is_implied: bool,
}

/// A place in [`History::views`].
pub type View = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Replica(Replica, View),
    /// A replica that has seen at least the updates in `sure`, and at most those in `may`.
    Between {
        replica: Replica,
        sure: View,
        may: View,
    },
    /// A fresh object that merged each replica's state from after its last update.
    Join(View),
    Probe(&'static Probe),
}

/// An update whose writer was read around it.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub event: usize,
    /// The read just before it, and what the writer had surely seen then.
    pub before: usize,
    pub past: &'a Clock,
}

impl Read {
    pub fn new(step: usize, reader: Reader, value: ValueId) -> Self {
        Self {
            step,
            reader,
            value,
            state: None,
            rival: None,
            mirror: None,
            is_implied: false,
        }
    }

    /// Who read and when, for a story.
    pub fn source(&self) -> String {
        match self.reader {
            Reader::Replica(Replica::FOUNDER, _) => "the initial effects".into(),
            Reader::Replica(replica, _) | Reader::Between { replica, .. } => {
                format!("{replica} after step {}", self.step + 1)
            }
            Reader::Join(_) => "the join of all pre-gossip states".into(),
            Reader::Probe(probe) => probe.name.into(),
        }
    }

    /// The replica that read and what it had seen, if that is known exactly.
    pub fn replica(&self) -> Option<(Replica, View)> {
        match self.reader {
            Reader::Replica(replica, view) => Some((replica, view)),
            Reader::Between { .. } | Reader::Join(_) | Reader::Probe(_) => None,
        }
    }

    /// The replica that read, with what it had surely seen and what it may have.
    pub fn bounds(&self) -> Option<(Replica, [View; 2])> {
        match self.reader {
            Reader::Replica(replica, view) => Some((replica, [view; 2])),
            Reader::Between { replica, sure, may } => Some((replica, [sure, may])),
            Reader::Join(_) | Reader::Probe(_) => None,
        }
    }

    /// The replica that read, unless a scratch object did.
    pub fn owner(&self) -> Option<Replica> {
        Some(self.bounds()?.0)
    }
}

/// A panic, an error, an exit or a silence in the middle of a schedule.
#[derive(Clone, Debug, PartialEq)]
pub struct Breakdown {
    pub step: usize,
    /// The name of the request that went unanswered.
    pub request: &'static str,
    pub handle: usize,
    /// Whether that is the handle of a scratch object, and not of a replica.
    pub is_scratch: bool,
    /// Whether a later request may be the one at fault, since the subject held replies back.
    pub is_vague: bool,
    pub kind: Cause,
    pub cause: String,
    pub stderr: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Crash,
    Hang,
    /// Messages that never end.
    Storm,
    /// Messages past a limit of size.
    Flood,
}

impl History {
    pub fn value(&self, read: usize) -> Cow<'_, Value> {
        self.values.get(self.reads[read].value)
    }

    pub fn view_of(&mut self, seen: &Clock) -> View {
        let known = self.views.get_index_of(seen);
        known.unwrap_or_else(|| self.views.insert_full(seen.clone()).0)
    }

    /// The place, the replica and the view of each read by a replica.
    pub fn replica_reads(&self) -> impl DoubleEndedIterator<Item = (usize, Replica, View)> {
        let reads = self.reads.iter().enumerate();
        reads.filter_map(|(index, read)| {
            read.replica().map(|(replica, view)| (index, replica, view))
        })
    }

    /// As [`Self::replica_reads`], with the reads between bounds too.
    pub fn bounded_reads(&self) -> impl Iterator<Item = (usize, Replica, [View; 2])> {
        let reads = self.reads.iter().enumerate();
        reads.filter_map(|(index, read)| {
            read.bounds()
                .map(|(replica, bounds)| (index, replica, bounds))
        })
    }

    pub fn has_bounded_reads(&self) -> bool {
        (self.reads.iter()).any(|read| matches!(read.reader, Reader::Between { .. }))
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit<'_>> {
        self.notes.iter().enumerate().filter_map(|(event, note)| {
            let before = note.before?;
            let past = &self.views[self.reads.get(before)?.bounds()?.1[0]];
            Some(Edit {
                event,
                before,
                past,
            })
        })
    }

    pub fn reads_at(&self, step: usize) -> Range<usize> {
        let end_of = |step| self.reads.partition_point(|read| read.step < step);
        end_of(step)..end_of(step + 1)
    }

    pub fn probe_at(&self, step: usize, probe: &'static Probe) -> Option<usize> {
        self.reads_at(step)
            .find(|&read| self.reads[read].reader == Reader::Probe(probe))
    }

    /// The steps at which probes were read.
    pub fn probed_steps(&self) -> impl Iterator<Item = usize> {
        (0..self.happenings.len()).filter(|&step| self.happenings[step] == Happening::Probed)
    }

    /// The reads of `replica` before and after `step`, if it saw nothing new in between.
    pub fn reads_around(&self, step: usize, replica: Replica) -> Option<(usize, usize)> {
        let is_own = |&read: &usize| {
            self.reads[read]
                .replica()
                .is_some_and(|(reader, _)| reader == replica)
        };
        let mut at_step = self.reads_at(step);
        let (earlier, after) = (0..at_step.start, at_step.find(is_own)?);
        let before = earlier.rev().find(is_own)?;
        (self.reads[before].reader == self.reads[after].reader).then_some((before, after))
    }

    /// Whether nothing that happened changed a read.
    pub fn is_constant(&self) -> bool {
        let first = self.reads.first().map(|read| read.value);
        first.is_none_or(|first| {
            self.reads
                .iter()
                .all(|read| self.values.are_equal(first, read.value))
        })
    }
}

/// The name that an enum's variant has in JSON.
pub fn wire_name(variant: &impl serde::Serialize) -> String {
    serde_json::to_string(variant)
        .unwrap_or_default()
        .replace('"', "")
}

/// Milliseconds in words.
pub fn duration(ms: impl Into<u64>) -> String {
    let ms = ms.into();
    match ms {
        ..1000 => format!("{ms} ms"),
        _ if ms.is_multiple_of(100) => format!("{}.{} s", ms / 1000, ms % 1000 / 100),
        _ => format!("{}.{:03} s", ms / 1000, ms % 1000),
    }
}
