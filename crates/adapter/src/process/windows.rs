//! A job object holds the tree. Pipes cannot be polled here, so each has a thread.

use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::{thread, time::Duration};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};

use super::{READ_BYTES, Stream};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// `None` says that there is room to write.
type Event = Option<(Stream, Vec<u8>)>;

pub struct Pipes {
    pub stdin: Option<SyncSender<Vec<u8>>>,
    events: Receiver<Event>,
    /// Keeps a wait from returning at once when all the threads have ended.
    _sender: SyncSender<Event>,
}

pub fn spawn(mut command: CommandWrap) -> io::Result<(Box<dyn ChildWrapper>, Pipes)> {
    // Ctrl-C does not reach a new group, and the job is killed however this process ends.
    command.wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP));
    let mut child = command.wrap(KillOnDrop).wrap(JobObject).spawn()?;
    let ((sender, events), (stdin, chunks)) = (sync_channel(4), sync_channel::<Vec<u8>>(1));
    forward(Stream::Stdout, child.stdout().take(), sender.clone());
    forward(Stream::Stderr, child.stderr().take(), sender.clone());
    let (mut pipe, room) = (child.stdin().take().expect("it is piped"), sender.clone());
    thread::spawn(move || {
        chunks.iter().try_for_each(|chunk| {
            // A full channel wakes the reader as well.
            let _ = room.try_send(None);
            pipe.write_all(&chunk)
        })
    });
    let pipes = Pipes {
        stdin: Some(stdin),
        events,
        _sender: sender,
    };
    Ok((child, pipes))
}

fn forward(stream: Stream, pipe: Option<impl Read + Send + 'static>, events: SyncSender<Event>) {
    let (mut pipe, mut buffer) = (pipe.expect("it is piped"), vec![0; READ_BYTES]);
    thread::spawn(move || {
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            events.send(Some((stream, buffer[..count].to_vec())))?;
        }
        events.send(Some((stream, Vec::new())))
    });
}

impl Pipes {
    /// How many bytes are dealt with, without blocking. Those that nobody will read are dropped.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        match self.stdin.as_ref().map(|pipe| pipe.try_send(bytes.into())) {
            Some(Err(TrySendError::Full(_))) => 0,
            Some(Ok(()) | Err(TrySendError::Disconnected(_))) | None => bytes.len(),
        }
    }

    /// Gives `take` what arrives in time, and no bytes at a stream's end.
    pub fn read(&mut self, time: Duration, _wants_room: bool, mut take: impl FnMut(Stream, &[u8])) {
        if let Ok(Some((stream, bytes))) = self.events.recv_timeout(time) {
            take(stream, &bytes);
        }
    }
}
