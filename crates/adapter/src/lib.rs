//! A process that speaks the adapter protocol, as a subject.

pub mod last_words;
mod link;
mod log;
pub mod parent;
mod process;
pub mod reply;
mod transport;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use link::Link;
pub use log::Log;
use parent::Conversation;
use process::Process;
use transport::Transport;

use crdtkit_harness::spec::Profile;
use crdtkit_harness::subject::{Host, Mixed, Subject, SubjectError};

/// How to start an adapter, and how long to wait for it.
pub struct Launcher {
    pub program: Program,
    pub timeout: Duration,
    pub hello_timeout: Duration,
    pub log: Option<Arc<Log>>,
    /// Cleared once a process has gone silent within a batch, so that the next ones show where.
    pub offers_batches: AtomicBool,
}

pub enum Program {
    /// A child process: the program and its arguments.
    Child(Vec<String>),
    /// The process that started this one.
    Parent,
}

impl Program {
    fn start(&self) -> Result<Box<dyn Transport>, SubjectError> {
        let Self::Child(words) = self else {
            return Ok(Box::new(Conversation::begin()));
        };
        let process = Process::spawn(words).map_err(|error| {
            let program = &words[0];
            let hint = if std::path::Path::new(program).is_file() {
                "; if that file is a script, put its interpreter first, such as python3 or node"
            } else {
                ""
            };
            SubjectError::Unusable(format!(
                "cannot start the adapter `{program}`: {error}{hint}"
            ))
        })?;
        Ok(Box::new(process))
    }

    fn describe(&self) -> String {
        match self {
            Self::Child(words) => format!("the adapter `{}`", words.join(" ")),
            Self::Parent => "the subject".into(),
        }
    }
}

/// Starts its process when first needed, and again after a crash.
pub struct Adapter {
    launcher: Arc<Launcher>,
    link: Option<Link>,
    outlives_errors: bool,
}

impl Adapter {
    pub fn new(launcher: Arc<Launcher>) -> Self {
        Self {
            launcher,
            link: None,
            outlives_errors: false,
        }
    }

    /// Starts a process and asks what it is.
    pub fn hello(&mut self) -> Result<Profile, SubjectError> {
        let link = self.link.insert(Link::open(&self.launcher)?);
        let mut profile = link.profile.clone();
        profile.can_start_processes = matches!(self.launcher.program, Program::Child(_));
        Ok(profile)
    }
}

impl Subject for Adapter {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        let link = match self.link.take().filter(Link::is_fit) {
            Some(link) => link,
            None => Link::open(&self.launcher)?,
        };
        let link = self.link.insert(link);
        link.begin_schedule(self.outlives_errors);
        Ok(Box::new(link))
    }

    fn in_two_processes(&self) -> Option<Box<dyn Subject>> {
        let start = || Box::new(Self::new(self.launcher.clone()));
        Some(Box::new(Mixed::new(start(), start(), Default::default())))
    }

    fn outlive_errors(&mut self, outlives: bool) {
        self.outlives_errors = outlives;
    }
}
