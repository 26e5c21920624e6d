//! What must always hold, and what must be reachable.

use super::commits::closure;
use super::instance::{Condition, Instance};
use super::rules::{Action, Turn};
use super::state::{Phase, Pusher, Remote, Reply, Reported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    DeltaTransfer,
    SuccessSound,
    ConflictHonest,
    NoLostUpdate,
    NoLostSuccess,
    Progress,
    Termination,
}

impl Requirement {
    pub const INVARIANTS: [Self; 6] = [
        Self::DeltaTransfer,
        Self::SuccessSound,
        Self::ConflictHonest,
        Self::NoLostUpdate,
        Self::NoLostSuccess,
        Self::Progress,
    ];

    pub fn all() -> Vec<Self> {
        [&Self::INVARIANTS[..], &[Self::Termination]].concat()
    }

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// Whether it holds in a state; for Termination, whether a run may end there.
    pub fn holds<'a>(
        self,
        instance: &Instance,
        world: &Remote,
        pusher: impl Fn(u8) -> &'a Pusher,
    ) -> bool {
        !self.broken_in(instance, world)
            && (instance.pushers()).all(|p| !self.broken_by(instance, world, p, pusher(p)))
    }

    /// Whether every invariant holds, looking each pusher up once.
    pub fn all_hold<'a>(
        instance: &Instance,
        world: &Remote,
        pusher: impl Fn(u8) -> &'a Pusher,
    ) -> bool {
        let keeps_all = |p, me| {
            !Self::INVARIANTS
                .iter()
                .any(|claim| claim.broken_by(instance, world, p, me))
        };
        !Self::INVARIANTS
            .iter()
            .any(|claim| claim.broken_in(instance, world))
            && instance.pushers().all(|p| keeps_all(p, pusher(p)))
    }

    /// For the claims that are about the remote: whether it fails.
    #[inline(always)]
    fn broken_in(self, instance: &Instance, world: &Remote) -> bool {
        match self {
            Self::DeltaTransfer => world.packmap.rebuild(instance.head, world.head).is_err(),
            Self::NoLostUpdate => world.blind_write,
            _ => false,
        }
    }

    /// For the claims that are about each pusher: whether it fails for this one.
    #[inline(always)]
    pub fn broken_by(self, instance: &Instance, world: &Remote, p: u8, me: &Pusher) -> bool {
        let succeeded = me.report == Some(Reported::Success);
        match self {
            Self::DeltaTransfer | Self::NoLostUpdate => false,
            Self::SuccessSound => succeeded && !world.landed.contains(p),
            Self::ConflictHonest => {
                wrote_yet_refused(world, p, me) && !world.overwritten.contains(p)
            }
            Self::NoLostSuccess => {
                succeeded
                    && !closure(world.head).contains(instance.push(p).tip)
                    && only_fast_forwards(instance)
            }
            Self::Progress => {
                me.phase == Phase::Hung
                    || me.attempts > instance.attempts
                    || me.ladder > instance.ladder
            }
            Self::Termination => match me.phase {
                Phase::Done | Phase::Dead => false,
                Phase::Idle => instance.push(p).begins_when.holds(world.head),
                _ => true,
            },
        }
    }
}

/// The premise of NoLostSuccess: no pusher sets out to discard history.
pub fn only_fast_forwards(instance: &Instance) -> bool {
    (instance.pushes.iter()).all(
        |push| matches!(push.condition, Condition::Match(head) if closure(push.tip).contains(head)),
    )
}

fn wrote_yet_refused(world: &Remote, p: u8, me: &Pusher) -> bool {
    me.report == Some(Reported::NonFastForward) && world.wrote.contains(p)
}

/// A situation that shows the model is not vacuous. Each is recognised by the step into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Canary {
    ResetSucceeds,
    NonFastForward,
    AppendSucceeds,
    Tear,
    ResentAfterWrite,
    RecheckSucceeds,
    PackmapConflict,
    LedgerRepeats,
    TwoSucceed,
    LandedThenNff,
}

impl Canary {
    pub fn name(self) -> &'static str {
        match self {
            Self::ResetSucceeds => "a reset reports success",
            Self::NonFastForward => "a push reports non-fast-forward",
            Self::AppendSucceeds => "an append succeeds, its pack in the packmap",
            Self::Tear => "the server crashes between its writes",
            Self::ResentAfterWrite => "a request that wrote the head is re-sent",
            Self::RecheckSucceeds => "a recheck reports success",
            Self::PackmapConflict => "a packmap conflict is received",
            Self::LedgerRepeats => "the ledger repeats an answer",
            Self::TwoSucceed => "two pushers report success",
            Self::LandedThenNff => "WitnessLandedThenNff",
        }
    }

    /// `successes` counts the pushers that had reported success before.
    pub fn reached(self, before: &Turn, action: Action, after: &Turn, successes: usize) -> bool {
        let succeeds = after.me.report == Some(Reported::Success);
        let received = |reply| action == Action::Receive && before.me.reply == Some(reply);
        match self {
            Self::ResetSucceeds => succeeds && before.me.reset,
            Self::NonFastForward => after.me.report == Some(Reported::NonFastForward),
            Self::AppendSucceeds => succeeds && after.world.packmap.contains(before.append_pack()),
            Self::Tear => action == Action::Tear,
            Self::ResentAfterWrite => {
                action == Action::LoseReply
                    && before.me.reply == Some(Reply::Committed)
                    && after.me.phase == Phase::Sent
            }
            Self::RecheckSucceeds => succeeds && action == Action::Recheck,
            Self::PackmapConflict => received(Reply::PackmapConflict),
            Self::LedgerRepeats => action == Action::Serve && before.me.ledger_entry.is_some(),
            Self::TwoSucceed => succeeds && successes > 0,
            Self::LandedThenNff => wrote_yet_refused(&after.world, after.p, &after.me),
        }
    }
}
