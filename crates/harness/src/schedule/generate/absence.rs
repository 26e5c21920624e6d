//! The schedule in which one replica falls far behind another.
//!
//! Code that bounds its memory, such as by keeping only the newest tombstones or a few deltas that
//! came early, goes wrong only after a long silence. Replicas in a random mix talk too often for that.

use crate::history::Replica;
use crate::schedule::{Fault, Reads, Schedule, Step, Workload};
use crate::spec::{DeltaOrder, Dice, Effect, Feature, Mood, Profile, Style, Turn};

const WRITER: Replica = Replica(1);
const ABSENT: Replica = Replica(2);
/// The updates that both know before the silence. They are what a forgetful writer gets back.
const SHARED: usize = 6;

pub fn absence(dice: &mut Dice, profile: &Profile, workload: &Workload) -> Schedule {
    let pool = workload.elements.pow(2).min(64);
    let style = Style {
        churns: true,
        ..workload.style(pool)
    };
    let mut author = profile.data_type().author(profile, style, dice);
    let most = (4 * workload.ops).min(1000);
    let missed = most - dice.below(most) * 3 / 4;
    let deltas = profile.has_deltas() && dice.percent(70);

    let mut steps = Vec::new();
    for number in 1..=SHARED + missed {
        let known = &mut steps.iter().rev().filter_map(Step::update);
        let mood = if number <= SHARED {
            Mood::Making
        } else {
            Mood::Usual
        };
        let update = author.next(
            Turn {
                replica: WRITER,
                known,
                mood,
            },
            dice,
        );
        let delta = (deltas && number > SHARED).then_some(number as u32);
        steps.push(Step::Update {
            replica: WRITER,
            update,
            delta,
        });
        if number == SHARED {
            steps.push(merge(ABSENT, WRITER));
        }
    }
    steps.extend(upkeep(WRITER, profile, workload));
    steps.push(merge(WRITER, ABSENT));

    let reorders =
        profile.delta_order() == Some(DeltaOrder::Any) && workload.faults.contains(&Fault::Reorder);
    for part in backlog(&steps, profile, reorders, dice).chunks(missed.div_ceil(4)) {
        steps.extend_from_slice(part);
        steps.extend(upkeep(ABSENT, profile, workload));
    }
    // A whole state repairs what the deltas got wrong, so it comes after they have been judged.
    steps.push(merge(ABSENT, WRITER));
    Schedule {
        reads: Reads::EveryStep,
        steps,
        ..Schedule::default()
    }
}

/// The deliveries of the deltas that `steps` made.
fn backlog(steps: &[Step], profile: &Profile, reorders: bool, dice: &mut Dice) -> Vec<Step> {
    let made = |step: &Step| {
        let action = profile.kind.action(step.update()?.action());
        Some((
            step.delta()?,
            action.is_some_and(|action| action.effect == Effect::Makes),
        ))
    };
    let mut deltas: Vec<_> = steps.iter().filter_map(made).collect();
    if reorders {
        match dice.below(3) {
            0 => deltas.reverse(),
            1 => dice.shuffle(&mut deltas),
            // Removes go first, and pile up as they wait for their adds.
            _ => deltas.sort_by_key(|&(_, makes)| makes),
        }
    }
    let replica = ABSENT;
    let delivery = |(delta, _)| Step::DeliverDelta { replica, delta };
    deltas.into_iter().map(delivery).collect()
}

fn merge(replica: Replica, from: Replica) -> Step {
    Step::Merge { replica, from }
}

/// The steps that must change nothing, and in which a replica is likeliest to trim its state.
pub(super) fn upkeep(
    replica: Replica,
    profile: &Profile,
    workload: &Workload,
) -> impl Iterator<Item = Step> {
    let compacts = profile.has(Feature::Compact);
    let restarts = profile.has(Feature::Load) && workload.faults.contains(&Fault::Restart);
    let compact = compacts.then_some(Step::Compact { replica });
    compact
        .into_iter()
        .chain(restarts.then_some(Step::Restart { replica, on: None }))
}
