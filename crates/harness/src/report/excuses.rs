//! What a report says of known failures, and of checks that were switched off.

use super::matrix::Section;
use super::{Failure, Report, Row, Status};
use crate::campaign::measurements::{Culprit, Measurements, Scope, SubjectSetup};
use crate::check::{Check, SWITCHED_OFF, Topic};
use crate::known::Known;
use crate::report::words::list;
use crate::story::{Fact, Story};

pub(crate) const UNDECIDED: &str =
    "the budget for shrinking ran out before every failure was found to be known or new";

pub fn known_failure(block: char, known: &Known, index: usize, story: Story) -> Failure {
    let entry = &known.entries[index];
    let mut facts = vec![Fact::new(
        "known",
        format!("entry {} of {}", index + 1, known.file),
    )];
    facts.extend((!entry.reason.is_empty()).then(|| Fact::new("reason", &entry.reason)));
    Failure {
        block,
        claim: entry.check.to_string(),
        subject: entry.subject.clone(),
        facts,
        story: Some(story),
        ..Failure::default()
    }
}

pub(crate) fn unmet_entry(known: &Known, index: usize) -> String {
    let entry = &known.entries[index];
    format!(
        "entry {} of {} ({}: {}) did not fail in this run; if it is mended, remove it",
        index + 1,
        known.file,
        entry.check,
        entry.subject
    )
}

pub fn skipped_rows(checks: &[Check]) -> impl Iterator<Item = Row> {
    (checks.iter()).map(|check| Row::skipped(format!("the {check} check"), SWITCHED_OFF))
}

pub fn nothing_left(subject: &str) -> String {
    format!("every check that could judge {subject} is skipped, so no claim was shown")
}

/// Whether switching checks off has left none on such a topic to judge the subject.
pub(crate) fn is_unjudged(
    run: &Measurements,
    subject: &SubjectSetup,
    is_wanted: impl Fn(Topic) -> bool,
) -> bool {
    let Some(tally) = run.tally.subjects.get(&subject.label) else {
        return false;
    };
    let rules = (subject.rules.iter()).filter(|rule| !subject.skipped_checks.contains_key(rule));
    let mut judges = tally.comparisons.keys().chain(rules.copied());
    (run.setup.switched_off.iter()).any(|check| is_wanted(check.topic))
        && !judges.any(|check| is_wanted(check.topic))
}

/// Adds to the report of a campaign.
pub fn note(run: &Measurements, report: &mut Report) {
    let Measurements { setup, tally, .. } = run;
    if !setup.switched_off.is_empty() {
        let checks = list(&setup.switched_off);
        report.header.push(format!("skipped by name: {checks}"));
    }
    let is_wanted = |topic| setup.scope != Scope::Diff || topic == Topic::Reference;
    for subject in &setup.subjects {
        if is_unjudged(run, subject, is_wanted) {
            report.doubts.push(nothing_left(&subject.label));
        }
    }
    let Some(known) = &setup.known else { return };
    if tally.known.undecided > 0 {
        report.doubts.push(UNDECIDED.into());
    }
    for (index, entry) in known.entries.iter().enumerate() {
        let check = entry.check;
        if let Some(met) = tally.known.met.get(&index) {
            let block = Section::of(check, setup.scope).letter();
            let mut failure = known_failure(block, known, index, met.story.clone());
            let seeds = format!("{}/{} seeds", met.seeds, tally.seeds);
            failure.facts.push(Fact::new("met at", seeds));
            failure.seed = Some(met.seed);
            report.known.push(failure);
            continue;
        }
        // After a new failure, no more failures of its check are matched, so the entry may be hidden.
        let was_looked_for = |(place, subject): (usize, &SubjectSetup)| {
            subject.name == entry.subject
                && !subject.skipped_checks.contains_key(&check)
                && (run.counterexamples.iter())
                    .all(|it| it.culprit != Culprit::Subject(place, check))
        };
        if (run.shard.is_none() && run.stop.is_none() && tally.known.undecided == 0)
            && setup.scope.judges(check)
            && !run.saved.known.contains(&index)
            && setup.subjects.iter().enumerate().any(was_looked_for)
        {
            report.warnings.push(unmet_entry(known, index));
        }
    }
}

/// A row that begins `15/16 seeds`, in which a seed with a known failure has not passed.
pub(crate) fn seeds_row(name: &str, seeds: u64, failed: u64, known: u64, rest: &str) -> Row {
    let passed = seeds.saturating_sub(failed).saturating_sub(known);
    let mut row = Row::new(
        name,
        Status::of(failed == 0),
        format!("{passed}/{seeds} seeds{rest}"),
    );
    if known > 0 {
        row.text += &format!(" (known failures at {known})");
        if failed == 0 {
            row.status = Status::Known;
        }
    }
    row
}
