//! Asks the subject for each transition once, and remembers the answer.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use dashmap::DashMap;
use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::Bounds;
use crdtkit_harness::history::{Replica, Update};
use crdtkit_harness::sim::{Change, Changed, Shown, Stage, transition};
use crdtkit_harness::spec::Profile;
use crdtkit_harness::subject::{Halt, Subject, SubjectError};

/// About what one entry of a table takes, with its share of the slack.
pub const ENTRY_BYTES: usize = 64;

pub type Table<K, V> = DashMap<K, V, DefaultHashBuilder>;

/// Names a saved text, and the value that was read before saving it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Saved {
    pub text: u32,
    /// [`UNREAD`] in a gap.
    pub value: u32,
    /// A running replica may hold more than it saves, so it is identified by the transition that
    /// led to it: this is that transition's number, from 1. At 0, the replica is loaded from its text.
    lineage: u32,
}

const UNREAD: u32 = u32::MAX;

impl Saved {
    /// All that is left of the replica once it has stopped.
    pub fn stopped(self) -> Self {
        Self { lineage: 0, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Transition {
    New,
    /// The second part is the update's place in the alphabet.
    Update(Saved, u32),
    Merge {
        into: Saved,
        /// That of a state or of a delta.
        text: u32,
        is_delta: bool,
        leaves_gap: bool,
    },
    Restart(Saved),
}

impl Transition {
    fn origin(self) -> Option<Saved> {
        match self {
            Self::New => None,
            Self::Update(saved, _) | Self::Merge { into: saved, .. } | Self::Restart(saved) => {
                Some(saved)
            }
        }
    }
}

/// The indices of an update's effects, and of its delta's text if deltas are searched.
#[derive(Clone, Copy)]
pub struct UpdateResult {
    pub effects: u32,
    pub delta: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Answer {
    /// The new state, and the result of the update if the transition made one.
    Saved(Saved, Option<UpdateResult>),
    /// The subject broke down, or read otherwise once it was loaded.
    Faulty,
    /// The subject has hung or is unusable, or memory is full. Nothing more is asked.
    Unknown,
}

pub struct Memo<'a> {
    profile: &'a Profile,
    keeps_deltas: bool,
    /// Whether replicas keep running from step to step.
    keeps_running: bool,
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
    lineages: IndexSet<Transition>,
    has_hung: bool,
}

impl<'a> Memo<'a> {
    pub fn new(
        profile: &'a Profile,
        subject: Box<dyn Subject>,
        bounds: Bounds,
        budget: u64,
    ) -> Self {
        let (texts, values, effects, lineages, has_hung, answers, bytes, error) =
            Default::default();
        let source = Mutex::new(Source {
            subject,
            texts,
            values,
            effects,
            lineages,
            has_hung,
        });
        Self {
            profile,
            keeps_deltas: bounds.deltas > 0,
            keeps_running: bounds.restarts > 0,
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

    pub fn has_judged_effect(&self) -> bool {
        let source = self.source();
        let mut effects = source.effects.iter().flatten();
        effects.any(|effect| self.profile.is_judged_effect(effect))
    }

    pub fn missed_leaves(&self) -> BTreeSet<String> {
        let source = self.source();
        (self.profile).leaves_missed_by(source.effects.iter().flatten())
    }

    /// The updates of the alphabet that were made, and whether that had an effect or changed a state.
    pub fn accepted(&self) -> Vec<(u32, bool)> {
        let no_effects = self.source().effects.get_index_of(&Vec::new());
        let made = |transition, answer| match (transition, answer) {
            (Transition::Update(before, update), Answer::Saved(after, Some(result))) => {
                let has_effects = no_effects != Some(result.effects as usize);
                Some((update, has_effects || before.stopped() != after.stopped()))
            }
            _ => None,
        };
        let answers = self.answers.iter();
        let mut accepted: Vec<_> = answers
            .filter_map(|it| made(it.key().1, *it.value()))
            .collect();
        accepted.sort_unstable();
        accepted.dedup();
        accepted
    }

    pub fn is_constant(&self) -> bool {
        let values = &self.source().values;
        values.iter().all(|(value, ..)| *value == values[0].0)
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
        let Source {
            subject,
            texts,
            lineages,
            ..
        } = source;
        let stages = self.stages(wanted, texts, lineages, updates);
        match transition(self.profile, &mut **subject, replica, &stages) {
            Ok(changes) => self.record(source, wanted, changes),
            Err(Halt::Breakdown(breakdown)) => {
                source.has_hung = breakdown.kind == crdtkit_harness::history::Cause::Hang;
                Answer::Faulty
            }
            Err(Halt::Error(error)) => {
                self.error.get_or_init(|| error);
                Answer::Unknown
            }
        }
    }

    /// What brings a replica to where the transition begins, and then the transition. It is read
    /// all along, which fills any cache that a later stage may fail to refresh.
    fn stages<'t>(
        &self,
        wanted: Transition,
        texts: &'t IndexSet<Box<str>>,
        lineages: &IndexSet<Transition>,
        updates: &'t IndexSet<Update>,
    ) -> Vec<Stage<'t>> {
        let text = |place: u32| &*texts[place as usize];
        let earlier = |&later: &Transition| match later {
            Transition::New | Transition::Restart(_) => None,
            Transition::Update(saved, _) | Transition::Merge { into: saved, .. } => {
                let lineage = (saved.lineage as usize).checked_sub(1);
                Some(lineage.map_or(Transition::Restart(saved), |lineage| lineages[lineage]))
            }
        };
        let stage = |(age, transition)| {
            let (change, is_read) = match transition {
                Transition::New => (Change::New, true),
                Transition::Restart(saved) => {
                    (Change::Load(text(saved.text)), saved.value != UNREAD)
                }
                Transition::Update(_, update) => {
                    let (update, keeps_delta) = (&updates[update as usize], self.keeps_deltas);
                    (
                        Change::Update {
                            update,
                            keeps_delta,
                        },
                        true,
                    )
                }
                Transition::Merge {
                    text: place,
                    is_delta,
                    leaves_gap,
                    ..
                } => {
                    let merge = if is_delta {
                        Change::MergeDelta
                    } else {
                        Change::Merge
                    };
                    (merge(text(place)), !leaves_gap)
                }
            };
            let is_saved = age == 0 || self.keeps_running;
            Stage {
                change,
                is_read,
                is_saved,
            }
        };
        let backwards = std::iter::successors(Some(wanted), earlier).enumerate();
        let mut stages: Vec<_> = backwards.map(stage).collect();
        stages.reverse();
        stages
    }

    fn record(&self, source: &mut Source, wanted: Transition, mut changes: Vec<Changed>) -> Answer {
        let last = changes.pop().expect("a transition has a stage");
        if let Some(was) = wanted.origin() {
            // Only a restart has one stage, and it must end where it began.
            let begun = changes.last().unwrap_or(&last);
            if was.lineage > 0 && begun.state.as_deref() != Some(&source.texts[was.text as usize]) {
                self.error.get_or_init(|| SubjectError::Unusable(format!(
                    "cannot search the restarts of {}: a running replica is forked by repeating its requests, and these gave another saved state the second time; look for clocks, random ids or unsorted sets",
                    self.profile.name
                )));
                return Answer::Unknown;
            }
            let read = begun.shown.as_ref();
            let differs = |(value, _, mirror): &Shown| {
                let (old, _, old_mirror) = &source.values[was.value as usize];
                (old, old_mirror) != (value, mirror)
            };
            if read.is_some_and(differs) {
                return Answer::Faulty;
            }
        }
        let keep = |size: usize, (place, is_new): (usize, bool)| {
            self.charge(ENTRY_BYTES + usize::from(is_new) * (size + 2 * ENTRY_BYTES));
            place as u32
        };
        let mut keep_text = |text: String| keep(text.len(), source.texts.insert_full(text.into()));
        let text = keep_text(last.state.expect("the last stage is saved"));
        let done = last.note.map(|note| UpdateResult {
            delta: last.delta.map(keep_text),
            effects: keep(
                4 * size_of_val(&*note.effects),
                source.effects.insert_full(note.effects),
            ),
        });
        let value = (last.shown).map_or(UNREAD, |it| {
            keep(it.0.heap_bytes(), source.values.insert_full(it))
        });
        let lineage =
            (self.keeps_running).then(|| keep(0, source.lineages.insert_full(wanted)) + 1);
        let lineage = lineage.unwrap_or(0);
        Answer::Saved(
            Saved {
                text,
                value,
                lineage,
            },
            done,
        )
    }
}
