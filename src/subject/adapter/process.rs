//! The pipes of a child process. One thread serves all three without ever blocking on one, so a
//! full pipe cannot deadlock.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{LONGEST_LINE_MIB, Silence, wire};
use crate::interrupt::Watch;

/// How often a wait looks for Ctrl-C and its deadline.
const TICK: Duration = Duration::from_millis(20);
/// How long a process has to exit by itself once its input is closed.
const GRACE: Duration = Duration::from_millis(500);
/// About the least time that a scripting language needs for one request.
const REQUEST_TIME: Duration = Duration::from_micros(10);
/// Setting a timer costs as much as being woken for a few dozen replies.
const FEWEST_FOR_A_NAP: usize = 50;
const STDERR_BYTES: usize = 1 << 13;
/// A panic's message comes before its stack, and a Python error's after.
const STDERR_FIRST_LINES: usize = 4;
const STDERR_LAST_LINES: usize = 8;

pub struct Process {
    /// A pipe that has closed is `None`.
    child: Child,
    is_running: bool,
    unsent: VecDeque<u8>,
    received: Vec<u8>,
    /// How much of `received` has been handed out, and how much holds no further line end.
    taken: usize,
    searched: usize,
    stderr: VecDeque<u8>,
    buffer: Box<[u8]>,
}

impl Process {
    pub fn spawn(words: &[String]) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        never_preempt();
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // In a group of its own, whatever a wrapper such as `cargo run` starts can be ended with it.
        let child = command.process_group(0).spawn()?;
        let (unsent, received, stderr) = Default::default();
        let buffer = vec![0; 1 << 16].into();
        let process = Self {
            child,
            is_running: true,
            unsent,
            received,
            taken: 0,
            searched: 0,
            stderr,
            buffer,
        };
        if let Some(stdin) = &process.child.stdin {
            rustix::io::ioctl_fionbio(stdin, true)?;
        }
        Ok(process)
    }

    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn queue(&mut self, line: &[u8]) {
        self.unsent.extend(line);
        self.unsent.push_back(b'\n');
    }

    pub fn unsent(&self) -> usize {
        self.unsent.len()
    }

    /// `pending` is how many lines are due.
    pub fn next_line(
        &mut self,
        timeout: Duration,
        pending: usize,
        watch: Watch,
    ) -> Result<Vec<u8>, Silence> {
        let mut started = None;
        loop {
            if let Some(end) = self.received[self.searched..]
                .iter()
                .position(|&byte| byte == b'\n')
            {
                let line = self.received[self.taken..self.searched + end].to_vec();
                self.searched += end + 1;
                self.taken = self.searched;
                return Ok(line);
            }
            self.received.drain(..std::mem::take(&mut self.taken));
            self.searched = self.received.len();
            if self.received.len() > LONGEST_LINE_MIB << 20 {
                return Err(Silence::LineTooLong);
            } else if self.child.stdout.is_none() {
                return Err(Silence::Ended);
            } else if watch.is_raised() {
                return Err(Silence::Interrupted);
            }
            let waited = started.get_or_insert_with(Instant::now).elapsed();
            // A process that has died may have left its pipe open in a child of its own.
            if waited > (5 * TICK).min(timeout) && self.has_exited() {
                return Err(Silence::Ended);
            } else if waited > timeout {
                return Err(Silence::TimedOut);
            }
            self.write();
            if pending >= FEWEST_FOR_A_NAP && self.received.is_empty() {
                // Waking for every reply would cost about as much as the adapter's own work.
                std::thread::sleep(REQUEST_TIME * pending.min(200) as u32);
            }
            self.read(TICK);
        }
    }

    /// What has been printed with no line end after it.
    pub fn unfinished_line(&self) -> &[u8] {
        &self.received[self.taken..]
    }

    pub fn forget_stderr(&mut self) {
        self.stderr.clear();
    }

    pub fn stderr_tail(&mut self) -> Vec<String> {
        self.read(Duration::ZERO);
        let lines = self.stderr.make_contiguous().split(|&byte| byte == b'\n');
        let lines: Vec<_> = lines
            .map(<[u8]>::trim_ascii_end)
            .filter(|line| !line.is_empty())
            .collect();
        let mut lines: Vec<_> = lines.into_iter().map(wire::quote).collect();
        if lines.len() > STDERR_FIRST_LINES + STDERR_LAST_LINES {
            lines.splice(
                STDERR_FIRST_LINES..lines.len() - STDERR_LAST_LINES,
                ["…".into()],
            );
        }
        lines
    }

    /// Lets the process finish, kills what is left of it, and says how it ended.
    pub fn end(&mut self) -> String {
        self.child.stdin = None;
        let (started, kept) = (Instant::now(), self.received.len());
        while self.is_running && !self.has_exited() && started.elapsed() < GRACE {
            self.read(Duration::from_millis(1));
            self.received.truncate(kept);
        }
        self.kill();
        self.child
            .wait()
            .map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    pub fn kill(&mut self) {
        if std::mem::take(&mut self.is_running) {
            // The only error is a group that is already gone.
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }

    /// Does not reap the process, so that its id cannot pass to another before [`Self::kill`].
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(
            waitid(WaitId::Pid(Pid::from_child(&self.child)), options),
            Ok(None)
        )
    }

    fn write(&mut self) {
        let Some(stdin) = self
            .child
            .stdin
            .as_mut()
            .filter(|_| !self.unsent.is_empty())
        else {
            return;
        };
        match stdin.write(self.unsent.make_contiguous()) {
            Ok(written) => _ = self.unsent.drain(..written),
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // What the process printed before it stopped reading says more than this error.
            Err(_) => self.child.stdin = None,
        }
    }

    /// Waits until some pipe is ready, and takes in what there is.
    fn read(&mut self, patience: Duration) {
        let Child {
            stdin,
            stdout,
            stderr,
            ..
        } = &mut self.child;
        let wanted = [
            stdout.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN)),
            stderr.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN)),
            stdin
                .as_ref()
                .filter(|_| !self.unsent.is_empty())
                .map(|pipe| (pipe.as_fd(), PollFlags::OUT)),
        ];
        let mut polled: Vec<_> = wanted
            .iter()
            .flatten()
            .map(|&(fd, flags)| PollFd::from_borrowed_fd(fd, flags))
            .collect();
        // A signal that cuts the wait short leaves nothing ready, and the caller comes round again.
        let _ = poll(&mut polled, Timespec::try_from(patience).ok().as_ref());
        let mut ready = polled.iter().map(|fd| !fd.revents().is_empty());
        let [out_ready, err_ready, _] =
            wanted.map(|pipe| pipe.is_some() && ready.next() == Some(true));
        if out_ready {
            self.received.extend(take(stdout, &mut self.buffer));
        }
        if err_ready {
            self.stderr.extend(take(stderr, &mut self.buffer));
            self.stderr
                .drain(..self.stderr.len().saturating_sub(STDERR_BYTES));
        }
    }
}

/// Has this thread wait its turn when woken. Otherwise each reply takes the core from the adapter
/// that is about to write the next. The adapter inherits this. docs/performance.md has the gain.
#[cfg(target_os = "linux")]
#[expect(
    unsafe_code,
    reason = "neither std nor rustix sets a scheduling policy"
)]
fn never_preempt() {
    // SAFETY: `sched_param` holds only integers, so zeros are valid, and the call only reads it.
    // If the call is refused, the run is merely slower.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed()) };
}

/// Reads from a pipe that is ready, and closes it at its end.
fn take<'a>(pipe: &mut Option<impl Read>, buffer: &'a mut [u8]) -> &'a [u8] {
    let count = pipe
        .as_mut()
        .and_then(|pipe| pipe.read(buffer).ok())
        .unwrap_or(0);
    if count == 0 {
        *pipe = None;
    }
    &buffer[..count]
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
