//! Replicas that update, merge and restart, as a [`Model`].
//!
//! A read depends only on the steps that lead into it, and those steps alone are a schedule too.
//! So it is enough to judge the replicas that have seen every update made, and to follow the
//! schedules that can still bring every update to one replica, or at least into its gap, where it
//! may crash. Two more reductions are noted where they are made.

mod choices;
mod moves;
mod state;

use std::sync::Arc;

use self::moves::{Action, Move};
use self::state::{ReplicaState, State};
use super::alphabet::{Alphabet, Choice};
use super::knowledge::{Knowledge, join};
use super::memo::{Answer, Memo, Table, Transition, UpdateResult};
use super::pasts::{Past, PastUpdate, Pasts};
use super::{Bounds, Reductions};
use crdtkit_checker::{Model, Property};
use crdtkit_harness::history::Replica;
use crdtkit_harness::spec::{DataType, DeltaOrder, Profile};

pub struct Gossip<'a> {
    data_type: &'a dyn DataType,
    bounds: Bounds,
    reductions: Reductions,
    has_timestamps: bool,
    delta_order: Option<DeltaOrder>,
    pub alphabet: Alphabet,
    /// By a value, a replica and its count of updates: the choices that resolve against that value.
    applicable: Table<(u32, usize, u8), Arc<[Choice]>>,
    pasts: Pasts<'a>,
    pub memo: Memo<'a>,
}

impl<'a> Gossip<'a> {
    pub fn new(
        profile: &'a Profile,
        memo: Memo<'a>,
        bounds: Bounds,
        reductions: Reductions,
    ) -> Self {
        let (alphabet, pasts) = (Alphabet::new(profile, bounds), Pasts::new(profile));
        let has_timestamps = alphabet
            .updates
            .iter()
            .any(|update| update.field("timestamp").is_some())
            && profile.updates.is_empty();
        Self {
            data_type: profile.data_type(),
            applicable: Table::default(),
            bounds,
            reductions,
            has_timestamps,
            delta_order: profile.delta_order(),
            alphabet,
            pasts,
            memo,
        }
    }

    fn answer(&self, actor: usize, transition: Transition) -> Answer {
        self.memo
            .answer(Replica::at(actor), transition, &self.alphabet.updates)
    }

    /// Judges a replica's read, beside that of a peer which has seen the same and reads otherwise.
    /// If there is none, rules that relate reads get the replica's own `earlier` one.
    fn is_wrong(
        &self,
        past: Past,
        [earlier, local]: [ReplicaState; 2],
        peers: &[ReplicaState],
    ) -> bool {
        let differs =
            |peer: &&ReplicaState| peer.seen == local.seen && peer.saved.value != local.saved.value;
        let other = peers.iter().find(differs).unwrap_or(
            if self.data_type.reads_writer() && !earlier.seen.has_gap() {
                &earlier
            } else {
                &local
            },
        );
        let observations = [other, &local].map(|local| (local.seen.implied, local.saved.value));
        !self
            .pasts
            .pass(past, observations, &self.memo, &self.alphabet.updates)
    }

    /// Whether the merges that are left might bring every update to one replica. No delta implies
    /// more than its maker's state does.
    fn can_gather(&self, state: &State) -> bool {
        let all = state.everything();
        let mut replicas = state.locals[..self.bounds.replicas].iter();
        match self.bounds.merges - state.merges {
            0 => replicas.any(|replica| replica.seen.implied == all),
            1 => replicas.any(|replica| {
                state
                    .locals
                    .iter()
                    .any(|other| join(replica.seen.implied, other.seen.implied) == all)
            }),
            _ => true,
        }
    }

    /// The state after a move, judged, and whether the move meant nothing.
    fn after(&self, state: &State, actor: usize, action: Action) -> Option<(State, bool)> {
        let (before, mut after) = (state.locals[actor], state.clone());
        let merge = |after: &mut State, news, text, is_delta| {
            let seen = before.seen.join(news);
            after.locals[actor].seen = seen;
            after.merges += 1;
            after.deltas += u8::from(is_delta);
            Transition::Merge {
                into: before.saved,
                text,
                is_delta,
                leaves_gap: seen.has_gap(),
            }
        };
        let transition = match action {
            Action::Update(choice) => {
                after.locals[actor].seen.implied[actor] += 1;
                after.names = [0, 1].map(|part| state.names[part].max(choice.names[part]));
                Transition::Update(before.saved, choice.update)
            }
            Action::Merge(from) => {
                let ReplicaState { saved, seen } = state.locals[from];
                merge(&mut after, seen, saved.text, false)
            }
            Action::Delta { maker, past, text } => {
                merge(&mut after, Knowledge::of_delta(maker, past), text, true)
            }
            Action::Restart => {
                after.restarts += 1;
                Transition::Restart(before.saved.stopped())
            }
        };
        let prunes = self.reductions.pruning;
        if prunes && !self.can_gather(&after) {
            return None;
        }
        let done = match self.answer(actor, transition) {
            Answer::Saved(saved, done) => {
                after.locals[actor].saved = saved;
                done
            }
            Answer::Faulty => {
                return Some((
                    State {
                        is_wrong: true,
                        ..after
                    },
                    false,
                ));
            }
            Answer::Unknown => return None,
        };
        if let (Action::Update(_), None) = (action, done) {
            // A declined update is no update, and must change no read.
            let saved = after.locals[actor].saved;
            let is_wrong = self.is_wrong(
                state.past,
                [before, ReplicaState { saved, ..before }],
                &state.locals,
            );
            return is_wrong.then(|| (State { is_wrong, ..after }, false));
        }
        let local = after.locals[actor];
        let is_judged =
            !local.seen.has_gap() && (!prunes || local.seen.implied == after.everything());
        // A remove that found nothing changes neither the subject nor what is expected of it.
        // Its delta may yet do harm.
        let is_no_op = prunes
            && match action {
                Action::Update(choice) => {
                    choice.may_be_no_op && self.bounds.deltas == 0 && local.saved == before.saved
                }
                Action::Merge(_) | Action::Delta { .. } | Action::Restart => local == before,
            };
        if is_no_op && !is_judged {
            return None;
        }
        if let Action::Update(Choice {
            update, timestamp, ..
        }) = action
        {
            let (seen, UpdateResult { effects, delta }) = (before.seen.implied, done?);
            let made = PastUpdate {
                height: seen.iter().sum(),
                replica: actor,
                seen,
                update,
                effects,
                delta,
                timestamp,
                around: self
                    .data_type
                    .reads_writer()
                    .then_some([before.saved.value, local.saved.value]),
            };
            after.past = self.pasts.extend(state.past, made, &self.memo);
        }
        after.is_wrong = is_judged && self.is_wrong(after.past, [before, local], &state.locals);
        Some((after, is_no_op))
    }

    /// Passes on what is wrong after a move, or worth going on from.
    fn make(
        &self,
        state: &State,
        actor: usize,
        action: Action,
        next: &mut impl FnMut(Move, State),
    ) {
        let Some((mut after, is_no_op)) = self.after(state, actor, action) else {
            return;
        };
        let merges_left = after.merges < self.bounds.merges;
        let goes_on =
            !is_no_op && (merges_left || self.may_update(&after) || self.may_restart(&after));
        if !merges_left {
            after.locals.truncate(self.bounds.replicas);
        }
        if after.is_wrong || goes_on {
            next(
                Move {
                    actor,
                    action,
                    holds: false,
                },
                after.clone(),
            );
        }
        if !after.is_wrong && goes_on && merges_left && self.bounds.stale {
            after.locals.truncate(self.bounds.replicas);
            let ReplicaState { saved, seen } = state.locals[actor];
            after.locals.push(ReplicaState {
                saved: saved.stopped(),
                seen,
            });
            next(
                Move {
                    actor,
                    action,
                    holds: true,
                },
                after,
            );
        }
    }

    /// The updates whose deltas might be delivered next.
    fn with_deltas(&self, state: &State) -> Vec<PastUpdate> {
        if state.deltas < self.bounds.deltas && state.merges < self.bounds.merges {
            self.pasts.list(state.past)
        } else {
            Vec::new()
        }
    }

    fn may_restart(&self, state: &State) -> bool {
        state.restarts < self.bounds.restarts
    }

    fn may_update(&self, state: &State) -> bool {
        state.everything().iter().sum::<u8>() < self.bounds.updates
    }
}

impl Model for Gossip<'_> {
    type State = State;
    type Step = Move;

    fn initial(&self) -> State {
        let mut initial = State {
            past: Pasts::EMPTY,
            ..State::default()
        };
        for actor in 0..self.bounds.replicas {
            let Answer::Saved(saved, _) = self.answer(actor, Transition::New) else {
                return State {
                    is_wrong: !self.memo.is_full(),
                    ..initial
                };
            };
            let local = ReplicaState {
                saved,
                ..ReplicaState::default()
            };
            initial.is_wrong |= self.is_wrong(initial.past, [local; 2], &initial.locals);
            initial.locals.push(local);
        }
        initial
    }

    fn steps(&self, state: &State, mut next: impl FnMut(Move, State)) {
        if state.is_wrong || self.memo.is_full() {
            return;
        }
        // Ties between timestamps go by the replica's id, so there ids are not alike.
        let ids_are_alike = self.reductions.symmetry && !self.has_timestamps;
        let with_deltas = self.with_deltas(state);
        for actor in 0..self.bounds.replicas {
            let local = state.locals[actor];
            // Of the replicas that have seen nothing and are in one state, the first stands for all.
            if ids_are_alike
                && local.seen == Knowledge::default()
                && state.locals[..actor].contains(&local)
            {
                continue;
            }
            if self.may_update(state) && !local.seen.has_gap() {
                for &choice in self.choices(state, actor, self.applicable(local, actor).as_deref())
                {
                    self.make(state, actor, Action::Update(choice), &mut next);
                }
            }
            for from in (0..state.locals.len()).filter(|_| state.merges < self.bounds.merges) {
                self.make(state, actor, Action::Merge(from), &mut next);
            }
            for made in &with_deltas {
                let (maker, past) = (made.replica, made.seen);
                if let Some((text, order)) = made.delta.zip(self.delta_order)
                    && local.seen.takes(maker, past, order)
                {
                    self.make(state, actor, Action::Delta { maker, past, text }, &mut next);
                }
            }
            if self.may_restart(state) {
                self.make(state, actor, Action::Restart, &mut next);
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
        usize::from(state.locals.spilled())
            * (state.locals.capacity() + 1)
            * size_of::<ReplicaState>()
    }
}
