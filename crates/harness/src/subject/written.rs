//! Finds the optional methods that a Rust type has written, so that none goes untested.
//!
//! Rust cannot ask whether a provided method is overridden. So each provided method notes that it
//! ran, and a method counts as written if a call on a scratch object leaves no such note.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::BTreeMap;

use super::in_process::catch;
use super::{Behaviour, Crdt, Peer, Post, Seat};
use crate::history::{Replica, START, Value};
use crate::spec::{Feature, Link, Profile, Topology};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Broken,
    Compact,
    CompactStable,
    Connect,
    Cursor,
    Disconnect,
    JoinDeltas,
    Locate,
    Load,
    Mirror,
    Save,
    Tick,
    UpdateMark,
    Wake,
}

/// One of that name outside the trait is never called.
const NO_COMPACT: &str = "the profile has `compact`, but the trait's `compact` is not written";

thread_local! {
    /// The method that is being tried, until its default runs.
    static ON_TRIAL: Cell<Option<(TypeId, Method)>> = const { Cell::new(None) };
}

/// The first statement of a provided method.
pub fn note_default<T: 'static>(method: Method) {
    if ON_TRIAL.get() == Some((TypeId::of::<T>(), method)) {
        ON_TRIAL.set(None);
    }
}

/// `None` if no object can be made, which the run will report.
fn is_written<T: 'static, R>(
    new: impl FnOnce() -> T,
    method: Method,
    call: impl FnOnce(&mut T) -> R,
) -> Option<bool> {
    let mut object = catch(|| Ok(new())).ok()?;
    ON_TRIAL.set(Some((TypeId::of::<T>(), method)));
    // An empty object may well be refused, or cause a panic. That too shows a written method.
    _ = catch(move || Ok(call(&mut object)));
    Some(ON_TRIAL.take().is_some())
}

/// The type's own profile, with the features that come from its methods alone. If another method
/// would never run, the profile has an objection.
pub(super) fn profile_of<T: Crdt>() -> Profile {
    let (mut profile, calls) = (T::profile(), Behaviour::<T>::REAL);
    let id = u64::from(*Replica::SCRATCH.start());
    let new = || T::new(id);
    profile = profile.offer(Feature::Load).offer(Feature::LiveMerge);
    if is_written(new, Method::Mirror, |it| it.mirror()) == Some(true) {
        profile = profile.offer(Feature::Mirror);
    }
    profile = profile.with_cursors([
        is_written(new, Method::Cursor, |it| it.cursor(0)),
        is_written(new, Method::Locate, |it| it.locate(&Value::NULL)),
    ]);

    let lacks = |feature| !profile.accounts_for(feature);
    let has_compact = is_written(new, Method::Compact, T::compact);
    let compacts = lacks(Feature::Compact) && has_compact == Some(true);
    let stable = |it: &mut T| it.compact_stable(&BTreeMap::new());
    let has_stable = is_written(new, Method::CompactStable, stable) == Some(true);
    let mark = |it: &mut T| it.update_mark(id);
    let join = |it: &mut T| (calls.join_encoded_deltas)(&calls, it, &[]);
    let objection = if profile.has(Feature::Undo) && !calls.can_decline {
        Some(
            "a `Crdt` cannot decline an undo, so `Feature::Undo` needs `Replicated` or `Peer`"
                .into(),
        )
    } else if profile.has(Feature::Clock) {
        Some("only a `Peer` is told the time, so `Feature::Clock` would test nothing".into())
    } else if calls.has_delta_type && !profile.accounts_for_deltas() {
        Some(never_runs("merge_delta", Feature::Delta))
    } else if lacks(Feature::StableCompact) && has_stable {
        Some(never_runs("compact_stable", Feature::StableCompact))
    } else if profile.has(Feature::Compact) && has_compact == Some(false) && !has_stable {
        Some(NO_COMPACT.into())
    } else if lacks(Feature::StableCompact)
        && is_written(new, Method::UpdateMark, mark) == Some(true)
    {
        Some(never_runs("update_mark", Feature::StableCompact))
    } else if lacks(Feature::JoinDeltas) && is_written(new, Method::JoinDeltas, join) == Some(true)
    {
        Some(never_runs("join_deltas", Feature::JoinDeltas))
    } else {
        unreported_invariants(&profile, new, |it| (calls.broken)(it))
    };
    profile.objection = profile.objection.or(objection);
    if compacts {
        profile.feature(Feature::Compact)
    } else {
        profile
    }
}

/// As [`profile_of`].
pub(super) fn profile_of_peer<P: Peer>() -> Profile {
    let mut profile = P::profile().feature(Feature::Sync);
    // As in a real run, where the hub is the first.
    let [other, own] = [1, 2];
    let is_star = (profile.sync.iter()).any(|it| it.topologies.contains(&Topology::Star));
    let started = if profile.has(Feature::Clock) {
        START
    } else {
        0
    };
    let seat = || Seat {
        replica: own,
        members: vec![other, own],
        peers: vec![other],
        hub: is_star.then_some(other),
        seed: 1,
        started,
    };
    let new = || P::new(seat());
    if let Err(cause) = catch(|| Ok(new())) {
        profile.objection = Some(format!("`new` fails: {cause}"));
        return profile;
    }
    let has = |method, call: &dyn Fn(&mut P)| is_written(new, method, call) == Some(true);
    if has(Method::Mirror, &|it| _ = it.mirror()) {
        profile = profile.offer(Feature::Mirror);
    }

    profile = profile.with_cursors([
        is_written(new, Method::Cursor, |it| it.cursor(0)),
        is_written(new, Method::Locate, |it| it.locate(&Value::NULL)),
    ]);
    let is_datagram = profile.has_link(Link::Datagram);
    let connects = is_datagram
        && (has(Method::Connect, &|it| {
            it.connect(other, &mut Post::detached())
        }) || has(Method::Disconnect, &|it| {
            it.disconnect(other, &mut Post::detached())
        }));
    let lacks = |feature| !profile.accounts_for(feature);
    let saves = lacks(Feature::Load) && has(Method::Save, &|it| _ = it.save());
    let loads = lacks(Feature::Load) && has(Method::Load, &|_| _ = P::load(seat(), ""));
    let compacts = lacks(Feature::Compact) && has(Method::Compact, &P::compact);
    let objection = if connects {
        Some(
            "`connect` and `disconnect` would never run: `Link::Datagram` has no connections"
                .into(),
        )
    } else if lacks(Feature::Clock) && has(Method::Wake, &|it| _ = it.wake()) {
        Some(never_runs("wake", Feature::Clock))
    } else if profile.is_timed()
        && has(Method::Tick, &|it| it.tick(&mut Post::detached()))
        && !has(Method::Wake, &|it| _ = it.wake())
    {
        Some("`tick` would never run: say when with `wake`, or state `Profile::rounds`".into())
    } else if profile.has(Feature::Compact) && !has(Method::Compact, &P::compact) {
        Some(NO_COMPACT.into())
    } else if saves != loads {
        Some("a restart is tested only with both `save` and `load`".into())
    } else {
        unreported_invariants(&profile, new, |it| it.broken())
    };
    profile.objection = profile.objection.or(objection);
    let features = [(saves, Feature::Load), (compacts, Feature::Compact)];
    let features = features
        .into_iter()
        .filter_map(|(is_written, it)| is_written.then_some(it));
    features.fold(profile, Profile::feature)
}

/// Which methods of [`Post`] a type has called, of those that need a feature.
#[derive(Clone, Copy, Default)]
pub struct PostCalls {
    pub wrote: bool,
    pub now: bool,
}

impl PostCalls {
    pub fn refuse_idle(self, profile: &Profile) -> Result<(), String> {
        for (is_called, method, feature) in [
            (self.wrote, "wrote", Feature::CrashPoints),
            (self.now, "now", Feature::Clock),
        ] {
            if is_called && !profile.accounts_for(feature) {
                let advice = declare_or_leave(feature);
                return Err(format!("`Post::{method}` would do nothing: {advice}"));
            }
        }
        Ok(())
    }
}

fn never_runs(method: &str, feature: Feature) -> String {
    format!("`{method}` would never run: {}", declare_or_leave(feature))
}

fn declare_or_leave(feature: Feature) -> String {
    format!(
        "declare `Feature::{feature:?}`, or leave it untested with \
         `Profile::without(Feature::{feature:?})`"
    )
}

fn unreported_invariants<T: 'static>(
    profile: &Profile,
    new: impl FnOnce() -> T,
    broken: impl FnOnce(&mut T) -> Vec<&'static str>,
) -> Option<String> {
    let is_missing = !profile.invariants.is_empty() && !is_written(new, Method::Broken, broken)?;
    is_missing.then(|| {
        "the profile has invariants, but there is no `broken` to report on them; \
         `Replicated` and `Peer` have that method"
            .into()
    })
}

impl Profile {
    /// Given whether `cursor` and `locate` are written.
    fn with_cursors(mut self, are_written: [Option<bool>; 2]) -> Self {
        if are_written.contains(&Some(true)) {
            self = self.offer(Feature::Cursors);
        }
        if self.has(Feature::Cursors) && are_written.contains(&Some(false)) {
            let objection = "cursors are tested only with both `cursor` and `locate`";
            self.objection.get_or_insert(objection.into());
        }
        self
    }

    /// Declares the feature, unless the user has left it out.
    fn offer(self, feature: Feature) -> Self {
        if self.accounts_for(feature) {
            self
        } else {
            self.feature(feature)
        }
    }
}
