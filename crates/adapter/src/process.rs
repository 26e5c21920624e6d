//! A child process as lines in and lines out. Nothing blocks on one pipe, so a full one cannot
//! deadlock, and output is taken only while a line is wanted, so a flood cannot fill memory.

#[cfg(target_os = "linux")]
mod linux;
#[cfg_attr(unix, path = "process/unix.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
mod system;

use std::collections::VecDeque;
use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use process_wrap::std::ChildWrapper;

use crate::last_words;
use crate::transport::{NoLine, POLL_INTERVAL, Transport, is_too_long, let_replies_gather};
use crdtkit_harness::history::find_error_line;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::subject::wire;

const READ_BYTES: usize = 1 << 16;
/// How long a process has to exit by itself once its input is closed.
pub const TIME_TO_EXIT: Duration = Duration::from_millis(500);
const STDERR_BYTES: usize = 1 << 13;
/// A panic's message comes before its stack, and a Python error's after.
const STDERR_FIRST_LINES: usize = 4;
const STDERR_LAST_LINES: usize = 8;

#[derive(Clone, Copy)]
enum Stream {
    Stdout,
    Stderr,
}

pub struct Process {
    /// Includes the processes that it starts, since it may be a wrapper such as `cargo run`.
    child: Box<dyn ChildWrapper>,
    pipes: system::Pipes,
    is_running: bool,
    is_open: [bool; 2],
    unsent: VecDeque<u8>,
    received: Vec<u8>,
    /// How much of `received` has been handed out.
    taken: usize,
    /// The start of what it has printed while no line was wanted.
    unasked: Vec<u8>,
    stderr: VecDeque<u8>,
    /// How many bytes have come on stderr since `new_stderr`.
    unlogged: usize,
}

impl Process {
    pub fn spawn(words: &[String]) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        linux::use_batch_scheduling();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let (child, pipes) = system::spawn(command.into())?;
        Ok(Self {
            child,
            pipes,
            is_running: true,
            is_open: [true; 2],
            unsent: VecDeque::new(),
            received: Vec::new(),
            taken: 0,
            unasked: Vec::new(),
            stderr: VecDeque::new(),
            unlogged: 0,
        })
    }

    /// Its children may still be running.
    fn has_exited(&mut self) -> bool {
        !matches!(self.child.inner_mut().try_wait(), Ok(None))
    }

    /// Closes its input, gives it time to exit, and kills what is left. Returns how it exited, if
    /// it did so by itself.
    fn stop(&mut self) -> Option<ExitStatus> {
        self.pipes.stdin = None;
        self.read_stderr_until(TIME_TO_EXIT, Self::has_exited);
        let status = self.child.inner_mut().try_wait().ok().flatten();
        self.kill();
        status
    }

    fn read_stderr_until(&mut self, limit: Duration, is_done: fn(&mut Self) -> bool) {
        self.unsent.clear();
        let (started, kept) = (Instant::now(), self.received.len());
        while !is_done(self) && started.elapsed() < limit {
            self.read(Duration::from_millis(1));
            self.unasked.extend(self.received.drain(kept..));
            self.unasked.truncate(READ_BYTES);
        }
    }

    /// Waits for output, or for room for what is unsent, and takes in what there is.
    fn read(&mut self, timeout: Duration) {
        let wants_room = !self.unsent.is_empty();
        self.pipes.read(timeout, wants_room, |stream, bytes| {
            self.is_open[stream as usize] = !bytes.is_empty();
            match stream {
                Stream::Stdout => self.received.extend(bytes),
                Stream::Stderr => {
                    self.stderr.extend(bytes);
                    self.unlogged = self.unlogged.saturating_add(bytes.len());
                }
            }
        });
        let excess = self.stderr.len().saturating_sub(STDERR_BYTES);
        self.stderr.drain(..excess);
    }
}

impl Transport for Process {
    fn is_open(&self) -> bool {
        self.is_running
    }

    fn queue(&mut self, line: &[u8]) {
        self.unsent.extend(line);
        self.unsent.push_back(b'\n');
    }

    fn unsent(&self) -> usize {
        self.unsent.len()
    }

    fn next_line(
        &mut self,
        timeout: Duration,
        pending: usize,
        watch: Watch,
    ) -> Result<Vec<u8>, NoLine> {
        let (mut started, mut searched) = (None, self.taken);
        loop {
            let unsearched = &self.received[searched..];
            let end = unsearched.iter().position(|&byte| byte == b'\n');
            let line = &self.received[self.taken..searched + end.unwrap_or(unsearched.len())];
            if is_too_long(line) {
                return Err(NoLine::LineTooLong);
            } else if end.is_some() {
                self.taken += line.len() + 1;
                return Ok(line.to_vec());
            } else if !self.is_open[Stream::Stdout as usize] {
                return Err(NoLine::Ended);
            } else if watch.is_raised() {
                return Err(NoLine::Interrupted);
            }
            self.received.drain(..std::mem::take(&mut self.taken));
            searched = self.received.len();
            let waited = started.get_or_insert_with(Instant::now).elapsed();
            // A process that has died may have left its pipe open in a child of its own.
            if waited > (5 * POLL_INTERVAL).min(timeout) && self.has_exited() {
                return Err(NoLine::Ended);
            } else if waited > timeout {
                return Err(NoLine::TimedOut);
            }
            if !self.unsent.is_empty() {
                let sent = self.pipes.write(self.unsent.make_contiguous());
                self.unsent.drain(..sent);
            }
            if self.received.is_empty() {
                let_replies_gather(pending);
            }
            self.read(POLL_INTERVAL);
        }
    }

    fn unfinished_line(&self) -> &[u8] {
        &self.received[self.taken..]
    }

    fn forget_stderr(&mut self) {
        self.stderr.clear();
        self.unlogged = 0;
    }

    fn new_stderr(&mut self) -> String {
        // It was written before the reply, but may not have been read with it.
        self.read(Duration::ZERO);
        let (count, kept) = (
            std::mem::take(&mut self.unlogged),
            self.stderr.make_contiguous(),
        );
        let text = String::from_utf8_lossy(&kept[kept.len().saturating_sub(count)..]);
        match count.saturating_sub(kept.len()) {
            0 => text.into(),
            lost => format!("… {lost} bytes …\n{text}"),
        }
    }

    fn stderr_tail(&mut self) -> Vec<String> {
        let lines = self.stderr.make_contiguous().split(|&byte| byte == b'\n');
        let lines = lines.map(<[u8]>::trim_ascii_end);
        let lines = lines.filter(|line| !line.is_empty());
        let mut lines: Vec<_> = lines.map(wire::quote).collect();
        if lines.len() > STDERR_FIRST_LINES + STDERR_LAST_LINES {
            let middle = STDERR_FIRST_LINES..lines.len() - STDERR_LAST_LINES;
            // The error's message stays, with the line before it, which may say where it arose.
            let error = find_error_line(&lines).filter(|index| middle.contains(index));
            let kept = error.map_or(&[][..], |index| {
                &lines[(index - 1).max(middle.start)..=index]
            });
            let mut gap = [&["…".to_owned()], kept, &["…".to_owned()]].concat();
            gap.dedup();
            lines.splice(middle, gap);
        }
        lines
    }

    fn end(&mut self) -> String {
        self.stop();
        let status = self.child.wait();
        status.map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    fn kill(&mut self) {
        if std::mem::take(&mut self.is_running) {
            // The only error is that all of them are gone already.
            let _ = self.child.start_kill();
            let _ = self.child.inner_mut().start_kill();
            let _ = self.child.wait();
            self.read_stderr_until(5 * POLL_INTERVAL, |this| {
                !this.is_open[Stream::Stderr as usize]
            });
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Half a request would make any adapter fail.
        let is_sound = self.is_running && self.unsent.is_empty();
        if let Some(status) = self.stop().filter(|it| is_sound && !it.success()) {
            last_words::note_failure(status, &self.stderr_tail());
        }
        last_words::hear(&self.unasked);
    }
}
