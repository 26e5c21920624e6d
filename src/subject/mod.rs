//! What is under test: a Rust type, a mutant, or a process in any language.
//!
//! A subject runs a whole [`Script`] at a time and says what it read. It knows nothing of
//! schedules or checks, and the judge knows nothing of what kind of subject it is.

#[cfg(feature = "cli")]
pub mod adapter;
mod builtin;
#[cfg(feature = "cli")]
pub mod mutants;
mod native;
mod pair;
mod sabotage;
mod serve;

use std::sync::Arc;

pub use native::{Behaviour, Crdt, Refusal};
pub use pair::Pair;
pub use sabotage::Sabotage;
pub use serve::{serve, serve_behaviour};

use crate::schedule::Replica;
use crate::spec::{Update, Value};

pub trait Subject: Send {
    /// A breakdown of the subject is a result, and is in the transcript.
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError>;
}

/// Makes a fresh subject: one for each job, and one to confirm a failure.
pub type Factory = Arc<dyn Fn() -> Box<dyn Subject> + Send + Sync>;

/// Why a script has no verdict.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SubjectError {
    /// The subject does not start, or does not speak the protocol.
    #[error("{0}")]
    Unusable(String),
    #[error("interrupted")]
    Interrupted,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The first slots. Each state or delta that a request keeps fills the next one.
    pub given: Vec<String>,
    pub requests: Vec<Request>,
}

/// A request of the adapter protocol, with slot numbers in place of states and deltas.
#[derive(Clone, Debug)]
pub struct Request {
    pub handle: usize,
    pub op: Op,
}

#[derive(Clone, Debug)]
pub enum Op {
    New(Replica),
    Load(Replica, usize),
    Update {
        update: Update,
        keep_delta: bool,
    },
    Read {
        with_state: bool,
    },
    Save,
    MergeState(usize),
    MergeDelta(usize),
    /// Holds a handle, not a slot.
    MergeObject(usize),
    Compact,
}

impl Op {
    pub fn fills_slot(&self) -> bool {
        matches!(
            self,
            Self::Save
                | Self::Update {
                    keep_delta: true,
                    ..
                }
        )
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::New(_) => "new",
            Self::Load(..) => "load",
            Self::Update { .. } => "update",
            Self::Read { .. } => "read",
            Self::Save => "save",
            Self::MergeState(_) | Self::MergeDelta(_) | Self::MergeObject(_) => "merge",
            Self::Compact => "compact",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// One for each read, up to a breakdown.
    pub readings: Vec<Reading>,
    pub slots: Vec<String>,
    pub breakdown: Option<Breakdown>,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub value: Value,
    /// The canonical state, if it was asked for and the subject has one.
    pub state: Option<String>,
    /// What the second implementation of a [`Pair`] read.
    pub rival: Option<Box<Value>>,
}

impl From<Value> for Reading {
    fn from(value: Value) -> Self {
        Self {
            value,
            state: None,
            rival: None,
        }
    }
}

/// A panic, an error, an exit or a silence in the middle of a script.
#[derive(Clone, Debug)]
pub struct Breakdown {
    /// The index of the request that went unanswered.
    pub request: usize,
    pub hung: bool,
    pub cause: String,
    pub stderr: Vec<String>,
}
