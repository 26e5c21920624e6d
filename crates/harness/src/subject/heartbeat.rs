//! A Rust subject runs on the harness's own threads, so nothing can end it if it hangs. Its
//! heartbeat lets another thread say where it is stuck.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

thread_local! {
    static HEART: RefCell<Option<Arc<Heart>>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Heart {
    beats: AtomicU64,
    seed: AtomicU64,
    /// From 1, or 0 while no request is being answered.
    step: AtomicUsize,
}

/// Notes that this thread begins a request for `step`, or with `None` that it has answered all.
pub fn beat(step: Option<usize>) {
    HEART.with_borrow(|heart| {
        if let Some(heart) = heart {
            heart.beats.store(heart.beats.load(Relaxed) + 1, Relaxed);
            heart.step.store(step.map_or(0, |step| step + 1), Relaxed);
        }
    });
}

/// The hearts of some threads, each with its count of beats and since when it has had that.
#[derive(Default)]
pub struct Monitor(Mutex<Vec<(Arc<Heart>, u64, Instant)>>);

pub struct Stall {
    pub seed: u64,
    /// From 1.
    pub step: usize,
    pub lasted: Duration,
}

impl Monitor {
    /// Notes that this thread now works on `seed`.
    pub fn enter(&self, seed: u64) {
        HEART.with_borrow_mut(|heart| {
            let heart = heart.get_or_insert_with(|| {
                let new = Arc::<Heart>::default();
                let mut hearts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                hearts.push((new.clone(), 0, Instant::now()));
                new
            });
            heart.seed.store(seed, Relaxed);
        });
    }

    /// The request that has gone unanswered longest, as far as earlier calls could see.
    pub fn longest_stall(&self) -> Option<Stall> {
        let mut hearts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let stalls = hearts.iter_mut().map(|(heart, beats, since)| {
            let now = heart.beats.load(Relaxed);
            if std::mem::replace(beats, now) != now {
                *since = Instant::now();
            }
            let (seed, step) = (heart.seed.load(Relaxed), heart.step.load(Relaxed));
            Stall {
                seed,
                step,
                lasted: since.elapsed(),
            }
        });
        stalls
            .filter(|stall| stall.step > 0)
            .max_by_key(|stall| stall.lasted)
    }
}
