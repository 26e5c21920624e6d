//! A process group holds the tree, and the calling thread polls the pipes.

use std::io::{self, PipeReader, PipeWriter};
use std::os::{fd::OwnedFd, unix::process::CommandExt};
use std::process::{ChildStdin, Command, Stdio};
use std::{sync::LazyLock, time::Duration};

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::{READ_BYTES, Stream};

pub struct Pipes {
    pub stdin: Option<ChildStdin>,
    outputs: Vec<(Stream, OwnedFd)>,
    buffer: Vec<u8>,
}

pub fn spawn(mut command: CommandWrap) -> io::Result<(Box<dyn ChildWrapper>, Pipes)> {
    let mut child = command.wrap(ProcessGroup::leader()).spawn()?;
    // An adapter must run even where there is no shell to guard it.
    let _ = guard(child.id());
    let stdin = child.stdin().take().expect("it is piped");
    rustix::io::ioctl_fionbio(&stdin, true)?;
    let stdout = child.stdout().take().expect("it is piped").into();
    let stderr = child.stderr().take().expect("it is piped").into();
    let pipes = Pipes {
        stdin: Some(stdin),
        outputs: vec![(Stream::Stdout, stdout), (Stream::Stderr, stderr)],
        buffer: vec![0; READ_BYTES],
    };
    Ok((child, pipes))
}

/// Adds to the group a shell that kills it when this process ends, even by SIGKILL. Linux's
/// parent-death signal would miss the adapter's children. The shell is reaped with the group.
fn guard(group: u32) -> Option<()> {
    static LIFELINE: LazyLock<io::Result<(PipeReader, PipeWriter)>> = LazyLock::new(io::pipe);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "trap '' HUP INT QUIT TERM; read _; kill -s KILL 0"]);
    shell.stdin(LIFELINE.as_ref().ok()?.0.try_clone().ok()?);
    shell.stdout(Stdio::null()).stderr(Stdio::null());
    shell.process_group(group as i32).spawn().ok().map(drop)
}

impl Pipes {
    /// How many bytes are dealt with, without blocking. Those that nobody will read are dropped.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        match (self.stdin.as_ref()).map(|pipe| rustix::io::write(pipe, bytes)) {
            Some(Ok(count)) => count,
            Some(Err(Errno::AGAIN | Errno::INTR)) => 0,
            Some(Err(_)) | None => bytes.len(),
        }
    }

    /// Gives `take` what arrives in time, and no bytes at a stream's end.
    pub fn read(&mut self, time: Duration, wants_room: bool, mut take: impl FnMut(Stream, &[u8])) {
        let outputs = (self.outputs.iter()).map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN));
        let input = self.stdin.iter().filter(|_| wants_room);
        let input = input.map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        let mut polled: Vec<_> = outputs.chain(input).collect();
        // A signal that cuts the wait short leaves nothing ready, and the caller comes round again.
        let _ = poll(&mut polled, time.try_into().ok().as_ref());
        let ready = [0, 1].map(|at| polled.get(at).is_some_and(|fd| !fd.revents().is_empty()));
        let mut ready = ready.into_iter();
        self.outputs.retain(|(stream, pipe)| {
            ready.next() != Some(true) || {
                let count = rustix::io::read(pipe, &mut self.buffer[..]).unwrap_or(0);
                take(*stream, &self.buffer[..count]);
                count > 0
            }
        });
    }
}
