//! Where there is no `poll` and no process group, the rest of the command still builds and runs.

use std::io;
use std::time::Duration;

use super::Silence;
use crate::interrupt::Watch;

/// Never made.
pub enum Process {}

impl Process {
    pub fn spawn(_: &[String]) -> io::Result<Self> {
        Err(io::Error::other("adapters need Linux, macOS or WSL"))
    }

    pub fn is_running(&self) -> bool {
        match *self {}
    }

    pub fn queue(&mut self, _: &[u8]) {}

    pub fn unsent(&self) -> usize {
        match *self {}
    }

    pub fn next_line(&mut self, _: Duration, _: usize, _: Watch) -> Result<Vec<u8>, Silence> {
        match *self {}
    }

    pub fn unfinished_line(&self) -> &[u8] {
        match *self {}
    }

    pub fn forget_stderr(&mut self) {}

    pub fn stderr_tail(&mut self) -> Vec<String> {
        match *self {}
    }

    pub fn end(&mut self) -> String {
        match *self {}
    }

    pub fn kill(&mut self) {}
}
