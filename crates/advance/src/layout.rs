//! How a state is held in memory. The rules know nothing of this.

use std::hash::Hash;

use super::instance::MAX_PUSHERS;
use super::intern::{ID_BITS, Interner};
use super::memo::{Moves, StepCache};
use super::reduce::{HIGHEST_RANK, rank};
use super::rules::{Action, Turn};
use super::state::{Pusher, Remote, State};

pub trait Layout: Default + Sync + 'static {
    type Held: Copy + Eq + Hash + Send + Sync;

    fn hold(&self, state: &State) -> Self::Held;
    fn world<'a>(&'a self, held: &'a Self::Held) -> &'a Remote;
    fn pusher<'a>(&'a self, held: &'a Self::Held, p: u8) -> &'a Pusher;
    /// The sum of the pushers' ranks.
    fn rank(&self, held: &Self::Held) -> u64;

    /// Calls `next` for each of the `turns` that pusher `p` can take from `held`, which must
    /// depend only on that pusher and the world.
    fn steps<'a, I: Iterator<Item = (Action, Turn<'a>)>>(
        &self,
        held: &Self::Held,
        p: u8,
        turns: impl FnOnce() -> I,
        next: impl FnMut(Action, Self::Held),
    );
}

/// The state as it is: for random walks, which store nothing.
#[derive(Default)]
pub struct Plain;

impl Layout for Plain {
    type Held = State;

    fn hold(&self, state: &State) -> State {
        *state
    }

    fn world<'a>(&self, state: &'a State) -> &'a Remote {
        &state.world
    }

    fn pusher<'a>(&self, state: &'a State, p: u8) -> &'a Pusher {
        state.pusher(p)
    }

    fn rank(&self, state: &State) -> u64 {
        state.pushers.iter().map(rank).sum()
    }

    fn steps<'a, I: Iterator<Item = (Action, Turn<'a>)>>(
        &self,
        state: &State,
        _: u8,
        turns: impl FnOnce() -> I,
        mut next: impl FnMut(Action, State),
    ) {
        turns().for_each(|(action, turn)| next(action, state.with(&turn)));
    }
}

/// Sixteen bytes, with nothing lost: millions of states are combinations of a few thousand
/// worlds and pushers, so a state is the numbers of its parts.
#[derive(Default)]
pub struct Packed {
    worlds: Interner<Remote>,
    pushers: Interner<Pusher>,
    memo: StepCache,
}

// The fields of a packed state, from the low end: each pusher, the world, and the rank.
const WORLD: u8 = MAX_PUSHERS as u8;
const RANK: u8 = WORLD + 1;
const _: () =
    assert!(MAX_PUSHERS as u64 * HIGHEST_RANK < 1 << (u128::BITS - RANK as u32 * ID_BITS));

fn field(held: u128, index: u8) -> u32 {
    (held >> (ID_BITS * u32::from(index))) as u32 & ((1 << ID_BITS) - 1)
}

fn place(index: u8, value: impl Into<u128>) -> u128 {
    value.into() << (ID_BITS * u32::from(index))
}

impl Packed {
    /// A packed state is the sum of its parts, so a step is an addition.
    fn world_part(&self, world: &Remote) -> u128 {
        place(WORLD, self.worlds.id(world))
    }

    fn pusher_part(&self, p: u8, pusher: &Pusher) -> u128 {
        place(p, self.pushers.id(pusher)) + place(RANK, rank(pusher))
    }
}

impl Layout for Packed {
    type Held = u128;

    fn hold(&self, state: &State) -> u128 {
        let pushers = (0..WORLD).map(|p| self.pusher_part(p, state.pusher(p)));
        self.world_part(&state.world) + pushers.sum::<u128>()
    }

    #[inline]
    fn rank(&self, &held: &u128) -> u64 {
        field(held, RANK).into()
    }

    #[inline]
    fn world(&self, &held: &u128) -> &Remote {
        self.worlds.get(field(held, WORLD))
    }

    #[inline]
    fn pusher(&self, &held: &u128, p: u8) -> &Pusher {
        self.pushers.get(field(held, p))
    }

    #[inline]
    fn steps<'a, I: Iterator<Item = (Action, Turn<'a>)>>(
        &self,
        &held: &u128,
        p: u8,
        turns: impl FnOnce() -> I,
        mut next: impl FnMut(Action, u128),
    ) {
        let (world, pusher) = (field(held, WORLD), field(held, p));
        let key = (u64::from(p) << ID_BITS | u64::from(world)) << ID_BITS | u64::from(pusher);
        let compute = || {
            let old = place(WORLD, world)
                + place(p, pusher)
                + place(RANK, rank(self.pushers.get(pusher)));
            let mut moves = Moves::default();
            for (i, (action, turn)) in turns().enumerate() {
                let new = self.world_part(&turn.world) + self.pusher_part(p, &turn.me);
                moves.actions[i] = Some(action);
                moves.changes[i] = new.wrapping_sub(old);
            }
            moves
        };
        self.memo.replay(key, compute, |action, change| {
            next(action, held.wrapping_add(change))
        });
    }
}
