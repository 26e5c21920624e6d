//! Asks the subject for each transition once, and remembers the answer.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use dashmap::DashMap;
use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use crate::schedule::Replica;
use crate::spec::{Kind, Update, Value};
use crate::subject::{Op, Request, Script, Subject, SubjectError};

/// About what one entry of a table takes, with its share of the slack.
pub const ENTRY_BYTES: u64 = 64;

/// Names a saved text together with the value that was read before saving it.
pub type StateId = u32;

pub type Table<K, V> = DashMap<K, V, DefaultHashBuilder>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Transition {
    New,
    /// The second part is the update's place in the alphabet.
    Update(StateId, u32),
    Merge(StateId, StateId),
}

#[derive(Clone, Copy)]
pub enum Answer {
    State(StateId),
    BrokeDown,
    /// The subject has hung or is unusable, and is asked nothing more.
    Unknown,
}

pub struct Memo {
    kind: Kind,
    answers: Table<(Replica, Transition), Answer>,
    source: Mutex<Source>,
    bytes: AtomicU64,
    error: OnceLock<SubjectError>,
}

/// One subject serves all threads, so that an adapter is one process and its answers agree.
struct Source {
    subject: Box<dyn Subject>,
    states: IndexSet<(String, Value)>,
    has_hung: bool,
}

impl Memo {
    pub fn new(kind: Kind, subject: Box<dyn Subject>) -> Self {
        let source = Mutex::new(Source {
            subject,
            states: IndexSet::new(),
            has_hung: false,
        });
        Self {
            kind,
            answers: Table::default(),
            source,
            bytes: AtomicU64::new(0),
            error: OnceLock::new(),
        }
    }

    pub fn answer(
        &self,
        replica: Replica,
        transition: Transition,
        updates: &IndexSet<Update>,
    ) -> Answer {
        let known = || {
            self.answers
                .get(&(replica, transition))
                .map(|answer| *answer)
        };
        known().unwrap_or_else(|| {
            let mut source = self.source();
            // Another thread may have asked while this one waited.
            let answer =
                known().unwrap_or_else(|| self.ask(&mut source, replica, transition, updates));
            self.answers.insert((replica, transition), answer);
            answer
        })
    }

    pub fn value(&self, state: StateId) -> Value {
        self.source().states[state as usize].1.clone()
    }

    pub fn is_constant(&self) -> bool {
        let states = &self.source().states;
        states.iter().all(|(_, value)| *value == states[0].1)
    }

    pub fn error(&self) -> Option<&SubjectError> {
        self.error.get()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    pub fn charge(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
    }

    fn source(&self) -> MutexGuard<'_, Source> {
        self.source.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(
        &self,
        source: &mut Source,
        replica: Replica,
        transition: Transition,
        updates: &IndexSet<Update>,
    ) -> Answer {
        if source.has_hung || self.error().is_some() {
            return Answer::Unknown;
        }
        // The first read fills any cache that the step may then fail to refresh.
        let read = Op::Read { with_state: false };
        let from = |op| vec![Op::Load(replica, 0), read.clone(), op];
        let (given, ops) = match transition {
            Transition::New => (vec![], vec![Op::New(replica)]),
            Transition::Update(state, update) => (
                vec![state],
                from(Op::Update {
                    update: updates[update as usize].clone(),
                    keep_delta: false,
                }),
            ),
            Transition::Merge(state, other) => (vec![state, other], from(Op::MergeState(1))),
        };
        let ops = ops.into_iter().chain([read, Op::Save]);
        let script = Script {
            given: given
                .into_iter()
                .map(|state| source.states[state as usize].0.clone())
                .collect(),
            requests: ops
                .map(|op| Request {
                    handle: replica.index(),
                    op,
                })
                .collect(),
        };
        let mut transcript = match source.subject.run(&script) {
            Ok(transcript) => transcript,
            Err(error) => {
                self.error.get_or_init(|| error);
                return Answer::Unknown;
            }
        };
        let (None, Some(text), Some(mut reading)) = (
            &transcript.breakdown,
            transcript.slots.pop(),
            transcript.readings.pop(),
        ) else {
            source.has_hung = transcript.breakdown.is_some_and(|breakdown| breakdown.hung);
            return Answer::BrokeDown;
        };
        self.kind.normalize(&mut reading.value);
        let size = 4 * ENTRY_BYTES + text.capacity() as u64;
        let (state, is_new) = source.states.insert_full((text, reading.value));
        self.charge(ENTRY_BYTES + if is_new { size } else { 0 });
        Answer::State(state as StateId)
    }
}
