//! Replicas that update and merge, as a [`Model`].
//!
//! A read depends only on the steps that lead into it, and those steps alone are a schedule too.
//! So it is enough to judge the replicas that have seen every update made, and to follow the
//! schedules that can still bring every update to one replica. Two more reductions are noted
//! where they are made.

use std::hash::{Hash, Hasher};
use std::sync::{PoisonError, RwLock};

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::Bounds;
use super::alphabet::{Alphabet, Choice};
use super::memo::{Answer, ENTRY_BYTES, Memo, StateId, Table, Transition};
use crate::explore::{Model, Property};
use crate::schedule::{Replica, Schedule, Step};
use crate::spec::{Event, Kind, Profile};
use crate::subject::Subject;

/// How many updates of each replica have been seen.
type Counts = [u8; Bounds::MOST_REPLICAS];

fn join(ours: Counts, theirs: Counts) -> Counts {
    std::array::from_fn(|replica| ours[replica].max(theirs[replica]))
}

/// A replica, or a snapshot of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Local {
    state: StateId,
    seen: Counts,
}

/// An update in a history, which is sorted so that it does not record the interleaving.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Made {
    /// Sorts every update after those that it follows.
    height: u8,
    replica: usize,
    past: Counts,
    update: u32,
}

#[derive(Clone)]
pub struct State {
    /// The replicas, then the held snapshot if there is one.
    locals: SmallVec<[Local; 4]>,
    history: u32,
    is_wrong: bool,
    /// The rest is no part of a state's identity. `names` follows from the history. The search
    /// meets a state first by its shortest way, which has the fewest merges and so the most left.
    merges: u8,
    names: [u8; 2],
}

impl State {
    fn identity(&self) -> (&[Local], u32, bool) {
        (&self.locals, self.history, self.is_wrong)
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for State {}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

pub struct Move {
    actor: usize,
    act: Act,
    /// Whether the actor's state before the move becomes the held snapshot. A snapshot is stale
    /// only once its sender has changed, so no other moment is worth taking one.
    holds: bool,
}

#[derive(Clone, Copy)]
enum Act {
    Update(u32),
    /// An index into the state's locals.
    Merge(usize),
}

pub struct Gossip<'a> {
    profile: &'a Profile,
    bounds: Bounds,
    symmetric: bool,
    alphabet: Alphabet,
    pub memo: Memo,
    histories: RwLock<IndexSet<Vec<Made>>>,
    extensions: Table<(u32, Made), u32>,
    verdicts: Table<(u32, StateId), bool>,
}

impl<'a> Gossip<'a> {
    pub fn new(
        profile: &'a Profile,
        subject: Box<dyn Subject>,
        bounds: Bounds,
        symmetric: bool,
    ) -> Self {
        Self {
            profile,
            bounds,
            symmetric,
            alphabet: Alphabet::new(profile, bounds),
            memo: Memo::new(profile.kind, subject),
            histories: RwLock::new([Vec::new()].into()),
            extensions: Table::default(),
            verdicts: Table::default(),
        }
    }

    pub fn schedule<'m>(&self, moves: impl Iterator<Item = &'m Move>) -> Schedule {
        // A replica may be wrong before it has done anything.
        let mut steps: Vec<_> = (0..self.bounds.replicas)
            .map(|index| Step::Join {
                replica: Replica::at(index),
            })
            .collect();
        let mut snapshot = 0;
        for &Move { actor, act, holds } in moves {
            let replica = Replica::at(actor);
            let step = match act {
                Act::Update(update) => Step::Update {
                    replica,
                    update: self.alphabet.updates[update as usize].clone(),
                    delta: None,
                },
                Act::Merge(from) if from < self.bounds.replicas => Step::Merge {
                    replica,
                    from: Replica::at(from),
                },
                Act::Merge(_) => Step::Deliver { replica, snapshot },
            };
            if holds {
                snapshot += 1;
                steps.push(Step::Send { replica, snapshot });
            }
            steps.push(step);
        }
        Schedule {
            steps,
            ..Schedule::default()
        }
    }

    fn answer(&self, actor: usize, transition: Transition) -> Answer {
        self.memo
            .answer(Replica::at(actor), transition, &self.alphabet.updates)
    }

    fn history(&self, history: u32) -> Vec<Made> {
        self.histories
            .read()
            .unwrap_or_else(PoisonError::into_inner)[history as usize]
            .clone()
    }

    fn extend(&self, history: u32, made: Made) -> u32 {
        *self.extensions.entry((history, made)).or_insert_with(|| {
            let mut longer = self.history(history);
            longer.push(made);
            longer.sort();
            self.memo
                .charge(2 * ENTRY_BYTES + size_of_val(&*longer) as u64);
            self.histories
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert_full(longer)
                .0 as u32
        })
    }

    /// Whether the specification allows the value of `state` after all of `history`.
    fn is_allowed(&self, history: u32, state: StateId) -> bool {
        *self.verdicts.entry((history, state)).or_insert_with(|| {
            self.memo.charge(ENTRY_BYTES);
            self.profile.oracle().is_none_or(|mut oracle| {
                for Made {
                    replica,
                    past,
                    update,
                    ..
                } in self.history(history)
                {
                    let update = self.alphabet.updates[update as usize].clone();
                    let past = past.into_iter().map(u32::from).collect();
                    oracle.observe(&Event::after(
                        &past,
                        replica,
                        Replica::at(replica).0.into(),
                        update,
                    ));
                }
                oracle
                    .expected()
                    .normalized(self.profile.kind)
                    .allows(&self.memo.value(state))
            })
        })
    }

    /// Every update made so far.
    fn everything(&self, state: &State) -> Counts {
        state
            .locals
            .iter()
            .map(|local| local.seen)
            .fold(Counts::default(), join)
    }

    /// Whether the merges that are left might bring every update to one replica.
    fn can_gather(&self, state: &State) -> bool {
        let all = self.everything(state);
        let mut replicas = state.locals[..self.bounds.replicas].iter();
        match self.bounds.merges - state.merges {
            0 => replicas.any(|replica| replica.seen == all),
            1 => replicas.any(|replica| {
                state
                    .locals
                    .iter()
                    .any(|other| join(replica.seen, other.seen) == all)
            }),
            _ => true,
        }
    }

    fn choices(&self, state: &State, actor: usize) -> impl Iterator<Item = &Choice> {
        let timestamp = |update: u32| self.alphabet.updates[update as usize].timestamp();
        let has_timestamps = self.profile.kind == Kind::LwwRegister;
        let history = if has_timestamps {
            self.history(state.history)
        } else {
            Vec::new()
        };
        let last = history
            .iter()
            .filter(|made| made.replica == actor)
            .filter_map(|made| timestamp(made.update))
            .max();
        let used = state.names;
        self.alphabet
            .choices(actor, state.locals[actor].seen[actor])
            .iter()
            .filter(move |choice| {
                // Where all names are alike, one that is still unused stands for all that are.
                let skips_a_name =
                    self.symmetric && (0..2).any(|part| choice.names[part] > used[part] + 1);
                !skips_a_name && (last.is_none() || timestamp(choice.update) > last)
            })
    }

    fn update(
        &self,
        state: &State,
        actor: usize,
        choice: &Choice,
        next: &mut impl FnMut(Move, State),
    ) {
        let before = state.locals[actor];
        let mut after = state.clone();
        after.locals[actor].seen[actor] += 1;
        after.names = [0, 1].map(|part| state.names[part].max(choice.names[part]));
        let made = Made {
            height: before.seen.iter().sum(),
            replica: actor,
            past: before.seen,
            update: choice.update,
        };
        let transition = Transition::Update(before.state, choice.update);
        // A remove that found nothing changes neither the subject nor what is expected of it.
        let is_void = |local: &Local| choice.is_removal && local.state == before.state;
        self.finish(
            state,
            after,
            (actor, Act::Update(choice.update)),
            (transition, Some(made)),
            is_void,
            next,
        );
    }

    fn merge(&self, state: &State, actor: usize, from: usize, next: &mut impl FnMut(Move, State)) {
        let (before, other) = (state.locals[actor], state.locals[from]);
        let mut after = state.clone();
        after.locals[actor].seen = join(before.seen, other.seen);
        after.merges += 1;
        let transition = Transition::Merge(before.state, other.state);
        self.finish(
            state,
            after,
            (actor, Act::Merge(from)),
            (transition, None),
            |local| *local == before,
            next,
        );
    }

    /// Fills in the actor's new state, judges it, and passes on what is worth going on from.
    fn finish(
        &self,
        before: &State,
        mut after: State,
        (actor, act): (usize, Act),
        (transition, made): (Transition, Option<Made>),
        is_void: impl Fn(&Local) -> bool,
        next: &mut impl FnMut(Move, State),
    ) {
        if !self.can_gather(&after) {
            return;
        }
        match self.answer(actor, transition) {
            Answer::State(state) => after.locals[actor].state = state,
            Answer::BrokeDown => after.is_wrong = true,
            Answer::Unknown => return,
        }
        let (local, all) = (after.locals[actor], self.everything(&after));
        if is_void(&local) && local.seen != all && !after.is_wrong {
            return;
        }
        after.history = made.map_or(before.history, |made| self.extend(before.history, made));
        if local.seen == all && !after.is_wrong {
            let mut peers = before
                .locals
                .iter()
                .filter(|peer| peer.seen == all && peer.state != local.state);
            after.is_wrong = !self.is_allowed(after.history, local.state)
                || peers.any(|peer| self.memo.value(peer.state) != self.memo.value(local.state));
        }

        let merges_left = after.merges < self.bounds.merges;
        let goes_on =
            !is_void(&local) && (merges_left || all.iter().sum::<u8>() < self.bounds.updates);
        if !merges_left {
            after.locals.truncate(self.bounds.replicas);
        }
        if after.is_wrong || goes_on {
            next(
                Move {
                    actor,
                    act,
                    holds: false,
                },
                after.clone(),
            );
        }
        if !after.is_wrong && goes_on && merges_left && self.bounds.stale {
            after.locals.truncate(self.bounds.replicas);
            after.locals.push(before.locals[actor]);
            next(
                Move {
                    actor,
                    act,
                    holds: true,
                },
                after,
            );
        }
    }
}

impl Model for Gossip<'_> {
    type State = State;
    type Step = Move;

    fn initial(&self) -> State {
        let mut initial = State {
            locals: SmallVec::new(),
            history: 0,
            is_wrong: false,
            merges: 0,
            names: [0, 0],
        };
        for actor in 0..self.bounds.replicas {
            match self.answer(actor, Transition::New) {
                Answer::State(state) if self.is_allowed(0, state) => initial.locals.push(Local {
                    state,
                    seen: Counts::default(),
                }),
                _ => initial.is_wrong = true,
            }
        }
        initial
    }

    fn steps(&self, state: &State, mut next: impl FnMut(Move, State)) {
        if state.is_wrong {
            return;
        }
        let may_update = self.everything(state).iter().sum::<u8>() < self.bounds.updates;
        // Ties between timestamps go by the replica's id, so there ids are not alike.
        let ids_are_alike = self.symmetric && self.profile.kind != Kind::LwwRegister;
        for actor in 0..self.bounds.replicas {
            let local = state.locals[actor];
            // Of the replicas that have seen nothing and are in one state, the first stands for all.
            if ids_are_alike
                && local.seen == Counts::default()
                && state.locals[..actor].contains(&local)
            {
                continue;
            }
            if may_update {
                self.choices(state, actor)
                    .for_each(|choice| self.update(state, actor, choice, &mut next));
            }
            if state.merges < self.bounds.merges {
                for from in 0..state.locals.len() {
                    self.merge(state, actor, from, &mut next);
                }
            }
        }
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::invariant(
            "every read is right",
            |_, state: &State| !state.is_wrong,
        )]
    }

    fn heap_bytes(&self, state: &State) -> usize {
        if state.locals.spilled() {
            state.locals.capacity() * size_of::<Local>()
        } else {
            0
        }
    }
}
