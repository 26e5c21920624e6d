//! A record of every line exchanged with any process.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

pub struct Log {
    file: Mutex<File>,
    is_shared: bool,
    processes: AtomicUsize,
}

impl Log {
    /// The file is emptied only once a process has started, and never if it is a `stream` that the
    /// command prints to.
    pub fn open(path: &Path, stream: Option<File>) -> io::Result<Self> {
        let is_shared = stream.is_some();
        let file =
            stream.map_or_else(|| File::options().create(true).append(true).open(path), Ok)?;
        Ok(Self {
            file: Mutex::new(file),
            is_shared,
            processes: AtomicUsize::new(0),
        })
    }

    /// The number of a process that has just started.
    pub fn add_process(&self) -> usize {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = self.processes.fetch_add(1, Ordering::Relaxed);
        if earlier == 0 && !self.is_shared {
            // This fails on a terminal or a pipe, which has nothing to clear.
            let _ = file.set_len(0);
        }
        earlier + 1
    }

    pub fn write(&self, process: usize, direction: char, line: &[u8]) -> io::Result<()> {
        let entry = [format!("{process} {direction} ").as_bytes(), line, b"\n"].concat();
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(&entry)
    }
}
