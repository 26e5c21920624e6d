//! Names the sides in the story of a mixed cluster, or of a schedule in two processes.

use std::collections::BTreeMap;

use super::{Fact, Story};
use crate::check::Topic;
use crate::history::{Happening, Replica, Side};
use crate::schedule::Step;
use crate::sim::Case;

const PROCESS_HINT: &str = "replicas may be sharing a variable of their process; if they never \
                            leave it, declare the feature `one-process`";

/// Puts the side after the actor of each beat and the name of each lane, and lists them all at the end.
pub fn name_sides(story: &mut Story, case: &Case) {
    let mut sides = case.schedule.first_sides();
    if sides.is_empty() {
        return;
    }
    let first = sides.0.iter();
    let mut careers: BTreeMap<_, _> = first.map(|(&it, side)| (it, side.to_string())).collect();
    let steps = &case.schedule.steps[..=case.finding.step];
    for (index, (step, beat)) in steps.iter().zip(&mut story.beats).enumerate() {
        // Only where the harness has written an id: the rest may be the subject's own text.
        if let Step::Merge { from, .. } = *step {
            beat.text += &format!(" ({})", sides.of(from));
        }
        if let Some(actor) = story.lanes.get(beat.lane)
            && let Ok(replica) = Replica::try_from(actor.clone())
            && let Some(rest) = beat.text.strip_prefix(actor)
            && rest.starts_with([' ', ':'])
        {
            beat.text = format!("{actor} ({}){rest}", sides.of(replica));
        }
        let is_skipped = matches!(
            case.history.happenings.get(index),
            Some(Happening::Skipped(_))
        );
        for part in step.parts().filter(|_| !is_skipped) {
            if let Some((side, replica)) = sides.follow(&part).zip(part.replicas().next()) {
                *careers.entry(replica).or_default() += &format!(", then {side}");
            }
        }
    }
    let mut told = Vec::new();
    for lane in &mut story.lanes {
        if let Some(career) = (Replica::try_from(lane.clone()).ok()).and_then(|it| careers.get(&it))
        {
            told.push(format!("{lane} {career}"));
            *lane += &format!(" ({})", career.replace(", then ", "→"));
        }
    }
    let scratch = match (case.finding.check.topic, &steps[case.finding.step]) {
        (Topic::Law, Step::Laws { replicas }) => Some(("laws are tried", replicas[0])),
        (Topic::Convergence, _) if case.schedule.cluster.is_none() => {
            sides.0.keys().next().map(|&first| ("join is made", first))
        }
        _ => None,
    };
    told.extend(scratch.map(|(what, host)| format!("the {what} {}", sides.of(host).location())));
    let label = if sides.are_processes() {
        "runs in"
    } else {
        "sides"
    };
    story.ending.insert(0, Fact::new(label, told.join("; ")));
    let is_used = |side: Side| careers.values().any(|it| it.contains(&side.to_string()));
    if Side::PROCESSES.into_iter().all(is_used) {
        story.ending.push(Fact::new("hint", PROCESS_HINT));
    }
}
