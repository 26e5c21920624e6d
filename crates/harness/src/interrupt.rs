//! Requests from outside, such as Ctrl-C, to wind up the work in hand.
//!
//! Each phase watches only for requests made since it began. So the first Ctrl-C ends the search
//! and leaves its findings to be shrunk, and a second one ends the shrinking.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

/// A signal handler sets this, which is all that it can safely do.
pub static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Does what Ctrl-C does.
pub fn request() {
    SIGNALLED.store(true, SeqCst);
}

fn requests() -> u64 {
    static REQUESTS: AtomicU64 = AtomicU64::new(0);
    if SIGNALLED.load(SeqCst) && SIGNALLED.swap(false, SeqCst) {
        REQUESTS.fetch_add(1, SeqCst);
    }
    REQUESTS.load(SeqCst)
}

/// Notices the requests made after its creation.
#[derive(Clone, Copy)]
pub struct Watch(u64);

impl Watch {
    pub fn start() -> Self {
        Self(requests())
    }

    pub fn is_raised(self) -> bool {
        requests() != self.0
    }
}
