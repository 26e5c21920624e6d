//! A child process that speaks the adapter protocol, as a subject.

mod process;
pub mod wire;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hashbrown::HashMap;
use process::Process;
pub use wire::Hello;
use wire::Reply;

use super::{Breakdown, Op, Script, Subject, SubjectError, Transcript};
use crate::interrupt::Watch;

const LONGEST_LINE_MIB: usize = 16;
/// More requests than this wait to be encoded, since each may carry a large state.
const MOST_UNSENT_BYTES: usize = 1 << 16;

/// How to start an adapter, and how long to wait for it.
pub struct Launcher {
    /// The program and its arguments.
    pub words: Vec<String>,
    pub timeout: Duration,
    pub hello_timeout: Duration,
    pub log: Option<Arc<Log>>,
}

/// A record of every line exchanged with any process.
pub struct Log {
    file: Mutex<File>,
    processes: AtomicUsize,
}

impl Log {
    /// What the file holds is kept until there is something to log.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self {
            file: Mutex::new(file),
            processes: AtomicUsize::new(0),
        })
    }

    /// The number of a process that has just started.
    fn enrol(&self) -> usize {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = self.processes.fetch_add(1, Ordering::Relaxed);
        if earlier == 0 {
            // This fails on a terminal or a pipe, which has nothing to clear.
            let _ = file.set_len(0);
        }
        earlier + 1
    }
}

/// Why no line came.
enum Silence {
    Ended,
    TimedOut,
    LineTooLong,
    Interrupted,
}

/// Starts its process when first needed, and again after a crash.
pub struct Adapter {
    launcher: Arc<Launcher>,
    link: Option<Link>,
}

impl Adapter {
    pub fn new(launcher: Arc<Launcher>) -> Self {
        Self {
            launcher,
            link: None,
        }
    }

    /// Starts a process and asks what it is.
    pub fn hello(&mut self) -> Result<Hello, SubjectError> {
        let (link, hello) = Link::open(&self.launcher)?;
        self.link = Some(link);
        Ok(hello)
    }
}

impl Subject for Adapter {
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError> {
        let mut link = match self.link.take() {
            Some(link) => link,
            None => Link::open(&self.launcher)?.0,
        };
        let transcript = link.run(script)?;
        self.link = link.process.is_running().then_some(link);
        Ok(transcript)
    }
}

/// One running process.
struct Link {
    launcher: Arc<Launcher>,
    process: Process,
    /// Tells this process's lines from the others' in the log.
    number: usize,
    /// Requests that have no reply yet.
    pending: usize,
    watch: Watch,
}

impl Link {
    fn open(launcher: &Arc<Launcher>) -> Result<(Self, Hello), SubjectError> {
        let watch = Watch::start();
        let process = Process::spawn(&launcher.words).map_err(|error| {
            SubjectError::Unusable(format!(
                "cannot start the adapter `{}`: {error}",
                launcher.words[0]
            ))
        })?;
        let number = launcher.log.as_ref().map_or(0, |log| log.enrol());
        let mut link = Self {
            launcher: launcher.clone(),
            process,
            number,
            pending: 0,
            watch,
        };
        link.send(wire::HELLO.as_bytes())?;
        let hello = match link.receive(launcher.hello_timeout)? {
            Ok(line) => {
                wire::hello(&line).map_err(|cause| link.misspoke(wire::HELLO, &line, &cause))?
            }
            Err((_, cause)) => {
                let line = link.process.unfinished_line().to_vec();
                return Err(link.misspoke(
                    wire::HELLO,
                    &line,
                    &format!("{cause}; {}", wire::HELLO_SHAPE),
                ));
            }
        };
        Ok((link, hello))
    }

    /// Keeps the pipe full: a request waits only for the state or delta that it carries.
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError> {
        self.watch = Watch::start();
        self.process.forget_stderr();
        let mut transcript = Transcript {
            slots: script.given.clone(),
            ..Transcript::default()
        };
        let mut unsent = script.requests.iter().peekable();
        let mut line = Vec::new();
        // A step changes one replica and all are read, so most reads repeat an earlier line.
        let mut known_reads = HashMap::<Vec<u8>, usize>::new();
        for (index, request) in script.requests.iter().enumerate() {
            while (self.pending == 0 || self.process.unsent() < MOST_UNSENT_BYTES)
                && unsent
                    .next_if(|next| wire::encode(next, &transcript.slots, &mut line))
                    .is_some()
            {
                self.send(&line)?;
            }
            let reply = match self.receive(self.launcher.timeout)? {
                Ok(reply) => reply,
                Err((hung, cause)) => return Ok(self.broken(transcript, index, hung, cause)),
            };
            if let (Op::Read { .. }, Some(&known)) = (&request.op, known_reads.get(&reply)) {
                transcript.readings.push(transcript.readings[known].clone());
                continue;
            }
            match wire::reply(&request.op, &reply) {
                Ok(Reply::Done) => {}
                Ok(Reply::Read(value)) => {
                    known_reads.insert(reply, transcript.readings.len());
                    transcript.readings.push(value.into());
                }
                Ok(Reply::Kept(text)) => transcript.slots.push(text),
                Ok(Reply::Fault(cause)) => {
                    // Its objects may be spoilt, so the next script gets a fresh process.
                    self.process.end();
                    return Ok(self.broken(transcript, index, false, cause));
                }
                Err(cause) => {
                    wire::encode(request, &transcript.slots, &mut line);
                    return Err(self.misspoke(&wire::quote(&line), &reply, &cause));
                }
            }
        }
        Ok(transcript)
    }

    fn broken(
        &mut self,
        transcript: Transcript,
        request: usize,
        hung: bool,
        cause: String,
    ) -> Transcript {
        let stderr = self.process.stderr_tail();
        Transcript {
            breakdown: Some(Breakdown {
                request,
                hung,
                cause,
                stderr,
            }),
            ..transcript
        }
    }

    fn send(&mut self, line: &[u8]) -> Result<(), SubjectError> {
        self.pending += 1;
        self.process.queue(line);
        self.log('>', line)
    }

    /// The next line. If none comes the process is ended, and this says whether it hung, and how
    /// it went.
    fn receive(
        &mut self,
        timeout: Duration,
    ) -> Result<Result<Vec<u8>, (bool, String)>, SubjectError> {
        match self.process.next_line(timeout, self.pending, self.watch) {
            Ok(line) => {
                self.pending -= 1;
                self.log('<', &line)?;
                Ok(Ok(line))
            }
            Err(Silence::Ended) => Ok(Err((
                false,
                format!("the adapter ended ({})", self.process.end()),
            ))),
            Err(Silence::TimedOut) => {
                self.process.kill();
                let waited = humantime::format_duration(timeout);
                Ok(Err((
                    true,
                    format!("no reply within {waited} (is stdout flushed after each line?)"),
                )))
            }
            Err(Silence::LineTooLong) => {
                self.process.kill();
                Err(SubjectError::Unusable(format!(
                    "the adapter printed a line past the limit of {LONGEST_LINE_MIB} MiB; it begins {}",
                    wire::quote(self.process.unfinished_line())
                )))
            }
            Err(Silence::Interrupted) => {
                self.process.kill();
                Err(SubjectError::Interrupted)
            }
        }
    }

    fn misspoke(&mut self, request: &str, reply: &[u8], cause: &str) -> SubjectError {
        // Letting it finish first brings in what it had to say on stderr.
        self.process.end();
        let reply = if reply.is_empty() {
            "nothing".into()
        } else {
            wire::quote(reply)
        };
        let mut message = format!(
            "cannot use the adapter `{}`: {cause}\n  request: {request}\n  printed: {reply}",
            self.launcher.words.join(" "),
        );
        message.extend(
            self.process
                .stderr_tail()
                .iter()
                .map(|line| format!("\n  stderr:  {line}")),
        );
        SubjectError::Unusable(message)
    }

    fn log(&self, direction: char, line: &[u8]) -> Result<(), SubjectError> {
        let Some(log) = &self.launcher.log else {
            return Ok(());
        };
        let entry = [
            format!("{} {direction} ", self.number).as_bytes(),
            line,
            b"\n",
        ]
        .concat();
        let written = log
            .file
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .write_all(&entry);
        written.map_err(|error| {
            SubjectError::Unusable(format!("cannot write the protocol log: {error}"))
        })
    }
}
