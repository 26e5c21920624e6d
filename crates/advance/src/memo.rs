//! A small cache, one for each thread, of the steps that a pusher can take in a world.
//! Neighbouring states share most of their parts, so most of the rules' work would be repeated.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use super::rules::Action;

const SLOT_BITS: u32 = 14;

/// Each step with what it adds to a packed state. No phase allows more than three.
#[derive(Clone, Copy, Default)]
pub struct Moves {
    pub actions: [Option<Action>; 3],
    pub changes: [u128; 3],
}

#[derive(Clone, Copy, Default)]
struct Slot {
    owner: u64,
    key: u64,
    moves: Moves,
}

thread_local! {
    static SLOTS: RefCell<Vec<Slot>> = RefCell::new(vec![Slot::default(); 1 << SLOT_BITS]);
}

/// One model's claim on the caches, since a thread may serve several.
pub struct StepCache(u64);

impl Default for StepCache {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl StepCache {
    /// Calls `each` with the moves under `key`. Neither closure may use a memo.
    #[inline]
    pub fn replay(
        &self,
        key: u64,
        compute: impl FnOnce() -> Moves,
        mut each: impl FnMut(Action, u128),
    ) {
        let at = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
        SLOTS.with_borrow_mut(|slots| {
            let (owner, slot) = (self.0, &mut slots[at as usize]);
            if (slot.owner, slot.key) != (owner, key) {
                let moves = compute();
                *slot = Slot { owner, key, moves };
            }
            let actions = slot.moves.actions.iter().map_while(|&action| action);
            for (action, &change) in actions.zip(&slot.moves.changes) {
                each(action, change);
            }
        });
    }
}
