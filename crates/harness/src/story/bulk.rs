//! Tells a bulk step in one line.

use std::collections::BTreeMap;

use super::step::describe as describe_step;
use crate::history::Update;
use crate::schedule::{Bulk, Step};

pub fn describe(bulk: &Bulk) -> String {
    let last = bulk.round(bulk.count.saturating_sub(1)).unwrap_or_default();
    let (count, first) = (bulk.count, &bulk.steps);
    if let ([first], [last]) = (&first[..], &last[..])
        && let Some(words) = in_plural(count, first, last)
    {
        return words;
    }
    if count == 1
        && let Some(words) = summary(first)
    {
        return words;
    }
    let words = |round: &[Step]| {
        let steps: Vec<_> = round.iter().map(describe_step).collect();
        steps.join(", then ")
    };
    if *first == last {
        format!("{}; {count} times", words(first))
    } else {
        format!("{}; {count} times, up to: {}", words(first), words(&last))
    }
}

/// Many steps of one replica, counted by their kind.
fn summary(steps: &[Step]) -> Option<String> {
    let replica = steps.first()?.replicas().next()?;
    let mut counts = BTreeMap::<_, usize>::new();
    for step in steps {
        let delivery = matches!(step, Step::DeliverDelta { .. }).then_some("deliver-delta");
        let kind = step.update().map(Update::action).or(delivery);
        *counts
            .entry(kind.filter(|_| step.replicas().eq([replica]))?)
            .or_default() += 1;
    }
    let counts: Vec<_> = counts
        .iter()
        .map(|(kind, count)| format!("{count} × {kind}"))
        .collect();
    Some(format!(
        "{replica} takes {} steps: {}",
        steps.len(),
        counts.join(", ")
    ))
}

/// The words for the commonest bulks.
fn in_plural(count: u32, first: &Step, last: &Step) -> Option<String> {
    let replica = first.replicas().next();
    let replica = replica.filter(|_| first != last && replica == last.replicas().next())?;
    match (first, last) {
        (Step::DeliverDelta { delta, .. }, Step::DeliverDelta { delta: end, .. }) => Some(format!(
            "{replica} applies {count} deltas, from {delta} to {end}"
        )),
        (Step::Merge { from, .. }, Step::Merge { from: end, .. }) => Some(format!(
            "{replica} merges {count} replicas, from {from} to {end}"
        )),
        (Step::Update { update, delta, .. }, Step::Update { update: end, .. }) => {
            let making = delta.zip(last.delta());
            let making = making.map(|(delta, end)| format!(", making deltas {delta} to {end}"));
            let action = updates(count, update, end)?;
            Some(format!("{replica} {action}{}", making.unwrap_or_default()))
        }
        _ => None,
    }
}

fn updates(count: u32, first: &Update, last: &Update) -> Option<String> {
    let differs = |field: &&str| first.field(field) != last.field(field);
    let mut differing = ["key", "element"].into_iter().filter(differs);
    let (field, verb) = (differing.next()?, first.action());
    let (from, to) = (first.field(field)?, last.field(field)?);
    // The values of so many puts are of no interest, but any other field must be told.
    let fields = first.fields().len() - usize::from(verb == "put");
    if fields == 2 && ["add", "remove", "put", "delete"].contains(&verb) {
        Some(format!("{verb}s {count} {field}s, from {from} to {to}"))
    } else {
        Some(format!("updates {count} {field}s: {first}, up to: {last}"))
    }
}
