//! Asks the subject for each transition once, and remembers the answer.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use dashmap::DashMap;
use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use crate::history::{Replica, Update};
use crate::sim::{Change, Changed, Shown, transition};
use crate::spec::Profile;
use crate::subject::{Halt, Subject, SubjectError};

/// About what one entry of a table takes, with its share of the slack.
pub const ENTRY_BYTES: usize = 64;

pub type Table<K, V> = DashMap<K, V, DefaultHashBuilder>;

/// Names a saved text, and the value that was read before saving it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Saved {
    text: u32,
    pub value: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Transition {
    New,
    /// The second part is the update's place in the alphabet.
    Update(Saved, u32),
    Merge(Saved, Saved),
}

#[derive(Clone, Copy)]
pub enum Answer {
    /// With the place of its effects, if the transition made an update.
    Saved(Saved, Option<u32>),
    /// The subject broke down, or read otherwise once it was loaded.
    Faulty,
    /// The subject has hung or is unusable, or memory is full. Nothing more is asked.
    Unknown,
}

pub struct Memo<'a> {
    profile: &'a Profile,
    answers: Table<(Replica, Transition), Answer>,
    source: Mutex<Source>,
    /// What this and the model's other tables take, and may take.
    bytes: AtomicU64,
    budget: u64,
    error: OnceLock<SubjectError>,
}

/// One subject serves all threads, so that an adapter is one process and its answers agree.
struct Source {
    subject: Box<dyn Subject>,
    texts: IndexSet<Box<str>>,
    values: IndexSet<Shown>,
    /// What apps said that their updates meant.
    effects: IndexSet<Vec<Update>>,
    has_hung: bool,
}

impl<'a> Memo<'a> {
    pub fn new(profile: &'a Profile, subject: Box<dyn Subject>, budget: u64) -> Self {
        let (texts, values, effects, has_hung, answers, bytes, error) = Default::default();
        let source = Mutex::new(Source {
            subject,
            texts,
            values,
            effects,
            has_hung,
        });
        Self {
            profile,
            answers,
            source,
            bytes,
            budget,
            error,
        }
    }

    pub fn answer(
        &self,
        replica: Replica,
        wanted: Transition,
        updates: &IndexSet<Update>,
    ) -> Answer {
        let known = || self.answers.get(&(replica, wanted)).map(|answer| *answer);
        known().unwrap_or_else(|| {
            let mut source = self.source();
            // Another thread may have asked while this one waited.
            let answer = known().unwrap_or_else(|| self.ask(&mut source, replica, wanted, updates));
            self.answers.insert((replica, wanted), answer);
            answer
        })
    }

    pub fn value(&self, value: u32) -> Shown {
        self.source().values[value as usize].clone()
    }

    pub fn effects(&self, effects: u32) -> Vec<Update> {
        self.source().effects[effects as usize].clone()
    }

    /// The updates of the alphabet that were ever made.
    pub fn accepted(&self) -> Vec<u32> {
        let made =
            |entry: dashmap::mapref::multiple::RefMulti<(Replica, Transition), Answer>| match (
                entry.key().1,
                *entry.value(),
            ) {
                (Transition::Update(_, update), Answer::Saved(_, Some(_))) => Some(update),
                _ => None,
            };
        let mut accepted: Vec<_> = self.answers.iter().filter_map(made).collect();
        accepted.sort_unstable();
        accepted.dedup();
        accepted
    }

    pub fn is_constant(&self) -> bool {
        let values = &self.source().values;
        values.iter().all(|(value, _)| *value == values[0].0)
    }

    pub fn error(&self) -> Option<&SubjectError> {
        self.error.get()
    }

    pub fn is_full(&self) -> bool {
        self.bytes.load(Relaxed) > self.budget
    }

    pub fn charge(&self, bytes: usize) {
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }

    fn source(&self) -> MutexGuard<'_, Source> {
        self.source.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(
        &self,
        source: &mut Source,
        replica: Replica,
        wanted: Transition,
        updates: &IndexSet<Update>,
    ) -> Answer {
        if source.has_hung || self.error().is_some() || self.is_full() {
            return Answer::Unknown;
        }
        let text = |saved: Saved| &*source.texts[saved.text as usize];
        let (was, change) = match wanted {
            Transition::New => (None, Change::New),
            Transition::Update(saved, update) => (
                Some(saved),
                Change::Update(text(saved), &updates[update as usize]),
            ),
            Transition::Merge(saved, other) => {
                (Some(saved), Change::Merge(text(saved), text(other)))
            }
        };
        match transition(self.profile, &mut *source.subject, replica, change) {
            Ok(Changed {
                loaded: Some(loaded),
                ..
            }) if was.is_some_and(|was| source.values[was.value as usize].0 != loaded.0) => {
                Answer::Faulty
            }
            Ok(Changed {
                deed, after, state, ..
            }) => {
                let keep = |size: usize, (place, is_new): (usize, bool)| {
                    self.charge(ENTRY_BYTES + usize::from(is_new) * (size + 2 * ENTRY_BYTES));
                    place as u32
                };
                let text = keep(state.len(), source.texts.insert_full(state.into()));
                let value = keep(after.0.heap_bytes(), source.values.insert_full(after));
                let effects = deed.map(|deed| {
                    keep(
                        4 * size_of_val(&*deed.effects),
                        source.effects.insert_full(deed.effects),
                    )
                });
                Answer::Saved(Saved { text, value }, effects)
            }
            Err(Halt::Breakdown(breakdown)) => {
                source.has_hung = breakdown.kind == crate::history::Cause::Hang;
                Answer::Faulty
            }
            Err(Halt::Error(error)) => {
                self.error.get_or_init(|| error);
                Answer::Unknown
            }
        }
    }
}
