//! Names the sides in the story of a mixed cluster.

use std::collections::BTreeMap;

use super::{Fact, Story};
use crate::check::Topic;
use crate::history::{Happening, Replica};
use crate::schedule::Step;
use crate::sim::Case;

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
        // The harness's own words for a step with two replicas hold no text of the subject's.
        let is_plain = step.update().is_none() && step.bulk().is_none();
        let mut named: Vec<_> = step.replicas().take(if is_plain { 3 } else { 1 }).collect();
        named.sort();
        named.dedup();
        for replica in named {
            let id = replica.to_string();
            if let Some(end) = word_end(&beat.text, &id).filter(|&end| is_plain || end == id.len())
            {
                (beat.text).insert_str(end, &format!(" ({})", sides.of(replica)));
            }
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
        (Topic::Convergence, _) => sides.0.keys().next().map(|&first| ("join is made", first)),
        _ => None,
    };
    told.extend(scratch.map(|(what, host)| format!("the {what} on the {} side", sides.of(host))));
    story.ending.insert(0, Fact::new("sides", told.join("; ")));
}

/// Where the id first ends in the text, not counting longer ids that begin alike.
fn word_end(text: &str, id: &str) -> Option<usize> {
    let mut ends = text.match_indices(id).map(|(start, _)| start + id.len());
    ends.find(|&end| !text[end..].starts_with(|next: char| next.is_ascii_digit() || next == '\''))
}
