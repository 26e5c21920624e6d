//! Requests from outside, such as Ctrl-C, to wind up the work in hand.
//!
//! Each phase watches only for requests made since it began. So the first Ctrl-C ends the search
//! and leaves its findings to be shrunk, and a second one ends the shrinking.

use std::sync::atomic::{AtomicU64, Ordering};

static REQUESTS: AtomicU64 = AtomicU64::new(0);

pub fn raise() {
    REQUESTS.fetch_add(1, Ordering::Relaxed);
}

/// Notices the requests made after its creation.
#[derive(Clone, Copy)]
pub struct Watch(u64);

impl Watch {
    pub fn start() -> Self {
        Self(REQUESTS.load(Ordering::Relaxed))
    }

    pub fn is_raised(self) -> bool {
        REQUESTS.load(Ordering::Relaxed) != self.0
    }
}
