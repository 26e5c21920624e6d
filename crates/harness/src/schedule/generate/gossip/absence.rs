//! The schedule in which one replica falls far behind another.
//!
//! Code that bounds its memory, such as by keeping only the newest tombstones or a few deltas that
//! came early, goes wrong only after a long silence. Replicas in a random mix talk too often for that.

use crate::history::Replica;
use crate::schedule::generate::builder::{Builder, Input, merge};
use crate::schedule::{Fault, Reads, Schedule, Step};
use crate::spec::{Bias, DeltaOrder, Dice, Effect, Profile, Style};

const WRITER: Replica = Replica(1);
const ABSENT: Replica = Replica(2);
/// The updates that both know before the silence. A writer that drops their tombstones gets them back.
const SHARED: usize = 6;

pub fn build(input: Input) -> Option<Schedule> {
    let (profile, workload) = (input.profile, input.workload);
    if workload.replicas < 2 {
        return None;
    }
    let style = Style {
        churns: true,
        ..workload.style(workload.elements.pow(2).min(64))
    };
    let mut builder = Builder::new(input, 2, style);
    let most = (4 * workload.ops).min(1000);
    let missed = most - builder.dice.below(most) * 3 / 4;
    let deltas = profile.has_deltas() && builder.dice.percent(70);

    for number in 1..=SHARED + missed {
        let bias = if number <= SHARED {
            Bias::Creating
        } else {
            Bias::None
        };
        let update = builder.draw_update_after_all(WRITER, bias);
        let delta = (deltas && number > SHARED).then_some(number as u32);
        builder.steps.push(Step::Update {
            replica: WRITER,
            update,
            delta,
        });
        if number == SHARED {
            builder.steps.push(merge(ABSENT, WRITER));
        }
    }
    builder.compact_and_restart(WRITER);
    builder.steps.push(merge(WRITER, ABSENT));

    let reorders =
        profile.delta_order() == Some(DeltaOrder::Any) && workload.faults.contains(&Fault::Reorder);
    let backlog = backlog(&builder.steps, profile, reorders, &mut builder.dice);
    for part in backlog.chunks(missed.div_ceil(4)) {
        builder.steps.extend_from_slice(part);
        builder.compact_and_restart(ABSENT);
    }
    // A whole state repairs what the deltas got wrong, so it comes after they have been judged.
    builder.steps.push(merge(ABSENT, WRITER));
    Some(builder.finish(Reads::EveryStep))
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
