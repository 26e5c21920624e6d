//! What two adapters both promise, whether they are compared or run as one cluster.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};

use crdtkit_harness::history::Value;
use crdtkit_harness::names::are_alike;
use crdtkit_harness::spec::Feature::{AnyTie, JoinDeltas, OneProcess, ReadInGap, WeakOrder};
use crdtkit_harness::spec::listed::{NO_EFFECT, unmarked};
use crdtkit_harness::spec::{DeltaOrder, Due, Feature, Operation, Profile, SyncProfile};

/// For `--against`.
pub fn compared(ours: &Profile, theirs: &Profile) -> Result<Profile> {
    let mut common = common_ground(ours, theirs)?;
    common.name = format!("{} against {}", ours.name, theirs.name);
    common.is_pair = true;
    // Each side runs alone, so each must keep its own invariants.
    for (name, &due) in &theirs.invariants {
        ensure!(
            *common.invariants.entry(name.clone()).or_insert(due) == due,
            "the adapters differ in when the invariant `{name}` is due"
        );
    }
    ensure!(
        !common.has_invariant(Due::Settled) || has_all_repairs([ours, theirs], &common),
        "a settled invariant may need a repair that only one adapter lists; list it in both"
    );
    common.one_sided = one_sided([ours, theirs], &common);
    Ok(common)
}

/// For `--mixed-with`. Also names the invariants that a mixed cluster need not keep.
pub fn mixed(new: &Profile, old: &Profile) -> Result<(Profile, BTreeSet<String>)> {
    let mut common = common_ground(new, old)?;
    ensure!(
        !common.has(OneProcess),
        "--mixed-with runs two processes, and an adapter declares `one-process`"
    );
    common.name = format!("{} mixed with {}", new.name, old.name);
    common.is_mixed = true;
    let has_all_repairs = has_all_repairs([new, old], &common);
    common
        .invariants
        .retain(|name, due| match old.invariants.get(name) {
            None => false,
            Some(Due::Always) if *due == Due::Always => true,
            Some(_) => {
                *due = Due::Settled;
                has_all_repairs
            }
        });
    let declared = new.invariants.keys().chain(old.invariants.keys());
    let unshared = declared.filter(|&name| !common.invariants.contains_key(name));
    let unshared = unshared.cloned().collect();
    common.one_sided = one_sided([new, old], &common);
    let weakened =
        (common.invariants.keys()).filter(|&it| new.invariants[it] != old.invariants[it]);
    let weakened = weakened.map(|name| format!("the invariant {name:?} before settling"));
    common.one_sided.extend(weakened);
    Ok((common, unshared))
}

/// An invariant that waits for repairs may need any of them.
fn has_all_repairs(sides: [&Profile; 2], common: &Profile) -> bool {
    let repairs = |profile| Operation::all(profile).filter(|it| it.is_repair).count();
    sides.iter().all(|side| repairs(side) == repairs(common))
}

fn one_sided(sides: [&Profile; 2], common: &Profile) -> Vec<String> {
    let declared: BTreeSet<_> = sides.into_iter().flat_map(parts).collect();
    Vec::from_iter(&declared - &parts(common))
}

/// All that a profile asks to have tested, by name.
fn parts(profile: &Profile) -> BTreeSet<String> {
    let mut parts: BTreeSet<_> = profile.features.iter().map(Feature::to_string).collect();
    let actions = profile.declared_actions();
    parts.extend(actions.map(|action| format!("the action {}", action.name)));
    parts.extend(
        profile
            .updates
            .iter()
            .map(|it| format!("the update {}", unmarked(it))),
    );
    let invariants = profile.invariants.keys();
    parts.extend(invariants.map(|name| format!("the invariant {name:?}")));
    if let Some(sync) = &profile.sync {
        parts.extend(sync.topologies.iter().map(ToString::to_string));
        parts.extend(sync.causal.then(|| "causal".into()));
        parts.extend(sync.rounds.map(|rounds| format!("rounds {rounds}")));
        parts.extend(sync.settle.map(|ms| format!("settle {ms}")));
        parts.extend(sync.saves_within.map(|ms| format!("saves-within {ms}")));
    }
    parts.extend((!profile.has(OneProcess)).then(|| "replicas in two processes".into()));
    let kept = [AnyTie, WeakOrder]
        .into_iter()
        .filter(|&it| !profile.has(it));
    parts.extend(kept.map(|it| format!("the rule that {it} loosens")));
    parts
}

fn common_ground(ours: &Profile, theirs: &Profile) -> Result<Profile> {
    ensure!(
        ours.kind == theirs.kind,
        "the adapters have different specs: {} and {}",
        ours.kind,
        theirs.kind
    );
    ensure!(
        ours.schema == theirs.schema,
        "the adapters have different schemas"
    );
    ensure!(
        ours.is_app() == theirs.is_app(),
        "only one of the adapters is an app"
    );
    ensure!(
        ours.initial == theirs.initial,
        "the adapters have different `initial` effects"
    );
    refuse_slips(
        "invariant",
        [ours, theirs].map(|it| it.invariants.keys().cloned().collect()),
    )?;
    let action = |update: &Value| Some(update.get("action")?.as_str()?.to_owned());
    refuse_slips(
        "update",
        [ours, theirs].map(|it| it.updates.iter().filter_map(action).collect()),
    )?;
    let mut common = ours.clone();
    common.sync = sync(ours, theirs)?;
    common.features = features(ours, theirs);
    let names = ours.declared_actions().map(|action| action.name);
    let shared = names.filter(|&name| theirs.declared_actions().any(|it| it.name == name));
    common.actions = shared.map(String::from).collect();
    // The mark of either counts, as an old release cannot be given one.
    let shared = ours.updates.iter().filter_map(|update| {
        let twin = listing(theirs, update)?;
        Some(if twin.get(NO_EFFECT).is_some() {
            twin
        } else {
            update
        })
    });
    common.updates = shared.cloned().collect();
    common.drops_updates = unshared(ours, theirs)
        .chain(unshared(theirs, ours))
        .next()
        .is_some();
    let common = common.bound();
    let is_dropped = |update: &&Value| common.updates.iter().all(|it| action(it) != action(update));
    for update in unshared(ours, theirs).filter(is_dropped) {
        if let Some(other) = unshared(theirs, ours).find(|it| action(it) == action(update)) {
            bail!("one adapter lists the update {update} and the other {other}; list it alike");
        }
    }
    ensure!(
        !common.updates.is_empty() || ours.updates.is_empty(),
        "the adapters have no update in common"
    );
    (common.validate())
        .map_err(|cause| anyhow!("the adapters have too little in common: {cause}"))?;
    Ok(common)
}

fn unshared<'a>(ours: &'a Profile, theirs: &'a Profile) -> impl Iterator<Item = &'a Value> {
    (ours.updates.iter()).filter(|update| listing(theirs, update).is_none())
}

fn listing<'a>(profile: &'a Profile, update: &Value) -> Option<&'a Value> {
    (profile.updates.iter()).find(|it| unmarked(it) == unmarked(update))
}

/// What only one adapter names is not tested.
fn refuse_slips(noun: &str, [ours, theirs]: [BTreeSet<String>; 2]) -> Result<()> {
    for name in ours.difference(&theirs) {
        if let Some(other) = theirs.difference(&ours).find(|it| are_alike(name, it)) {
            bail!("one adapter has the {noun} `{name}` and the other `{other}`; spell it alike");
        }
    }
    Ok(())
}

fn sync(ours: &Profile, theirs: &Profile) -> Result<Option<SyncProfile>> {
    ensure!(
        ours.is_sync() == theirs.is_sync(),
        "only one of the adapters has the `sync` feature"
    );
    ensure!(
        ours.is_timed() == theirs.is_timed(),
        "only one of the adapters has timers"
    );
    let restarts = ours.has(Feature::Load) && theirs.has(Feature::Load);
    let Some((ours, theirs)) = ours.sync.as_ref().zip(theirs.sync.as_ref()) else {
        return Ok(None);
    };
    ensure!(
        ours.link == theirs.link,
        "the adapters have different links: {} and {}",
        ours.link,
        theirs.link
    );
    let topologies = &ours.topologies & &theirs.topologies;
    ensure!(
        !topologies.is_empty(),
        "the adapters have no topology in common"
    );
    ensure!(
        ours.hub == theirs.hub,
        "the adapters have different hubs: {} and {}",
        ours.hub,
        theirs.hub
    );
    let saves_within = if restarts {
        ours.saves_within.zip(theirs.saves_within)
    } else {
        Some((0, 0))
    };
    Ok(Some(SyncProfile {
        link: ours.link,
        topologies,
        causal: ours.causal && theirs.causal,
        rounds: longest(ours.rounds, theirs.rounds, SyncProfile::USUAL_ROUNDS),
        settle: longest(ours.settle, theirs.settle, SyncProfile::USUAL_SETTLE_MS),
        hub: ours.hub,
        saves_within: saves_within.map(|(ours, theirs)| ours.max(theirs)),
    }))
}

/// One that an adapter does not state is the usual one.
fn longest(ours: Option<u32>, theirs: Option<u32>, usual: u32) -> Option<u32> {
    (ours.or(theirs)).map(|_| ours.unwrap_or(usual).max(theirs.unwrap_or(usual)))
}

fn features(ours: &Profile, theirs: &Profile) -> BTreeSet<Feature> {
    let mut features = &ours.features & &theirs.features;
    // Three of these weaken a promise, and an adapter may ignore the time. So one side is enough.
    let weakenings = [AnyTie, WeakOrder, OneProcess, Feature::Clock].into_iter();
    features.extend(weakenings.filter(|&feature| ours.has(feature) || theirs.has(feature)));
    // A mirror is held only to its own adapter's read.
    features.extend(
        [ours, theirs]
            .iter()
            .flat_map(|it| it.features.get(&Feature::Mirror)),
    );

    let orders = ours.delta_order().zip(theirs.delta_order());
    let order = orders.map(|(ours, theirs)| ours.max(theirs));
    features.retain(|&feature| DeltaOrder::ALL.iter().all(|it| it.feature() != feature));
    features.extend(order.map(DeltaOrder::feature));
    features.retain(|&feature| match order {
        None => feature != JoinDeltas && feature != ReadInGap,
        Some(DeltaOrder::Causal) => feature != ReadInGap,
        Some(DeltaOrder::Any | DeltaOrder::Ordered) => true,
    });
    features
}
