//! The matrix as plain text.

use super::printable;
use crate::report::{Block, Failure, Report, Status};
use crate::story::{Fact, Story};

/// Decorates a piece of text, for instance with colour.
pub type Paint = fn(Tone, &str) -> String;

/// What a piece of text is, to whoever decorates it.
#[derive(Clone, Copy)]
pub enum Tone {
    Heading,
    Of(Status),
}

/// A longer name or step does not push the whole column to the right.
const WIDEST_COLUMN: usize = 60;

pub fn plain(report: &Report) -> String {
    painted(report, |_, text| text.into())
}

pub fn painted(report: &Report, paint: Paint) -> String {
    let mut lines = vec![printable(&report.title)];
    lines.extend(report.header.iter().map(|line| printable(line)));
    lines.push(String::new());
    for block in &report.blocks {
        lines.extend(block_lines(block, paint));
        lines.push(String::new());
    }
    for story in &report.stories {
        lines.push(paint(Tone::Heading, &printable(&story.title)));
        lines.extend(indent(story_lines(story)));
        lines.push(String::new());
    }
    if !report.known.is_empty() {
        lines.push(paint(
            Tone::Of(Status::Known),
            &format!("KNOWN FAILURES: {}", report.known.len()),
        ));
        for failure in &report.known {
            let headline = printable(&known_headline(failure));
            lines.extend([String::new(), paint(Tone::Of(Status::Known), &headline)]);
            lines.extend(indent(failure_lines(failure)));
        }
        lines.push(String::new());
    }
    if let Some(untested) = &report.untested {
        let line = format!("NOT TESTED: {}", printable(untested));
        lines.push(paint(Tone::Of(Status::Skipped), &line));
    }
    for warning in &report.warnings {
        lines.push(paint(
            Tone::Of(Status::Known),
            &format!("WARNING: {}", printable(warning)),
        ));
    }
    lines.push(match report.failures.len() {
        0 if !report.known.is_empty() => {
            paint(Tone::Of(Status::Known), "FAILURES: none but the known ones")
        }
        0 => paint(Tone::Of(report.verdict()), "FAILURES: none"),
        count => paint(Tone::Of(Status::Fail), &format!("FAILURES: {count}")),
    });
    for failure in &report.failures {
        lines.extend([
            String::new(),
            paint(Tone::Of(Status::Fail), &printable(&headline(failure))),
        ]);
        lines.extend(indent(failure_lines(failure)));
    }
    // Last, so that the tail of an inconclusive log does not look green.
    for doubt in &report.doubts {
        lines.push(paint(
            Tone::Of(Status::Inconclusive),
            &format!("INCONCLUSIVE: {}", printable(doubt)),
        ));
    }
    lines.join("\n") + "\n"
}

pub fn headline(failure: &Failure) -> String {
    let seed = failure
        .seed
        .map(|seed| format!(", seed {seed}"))
        .unwrap_or_default();
    format!(
        "[{}] {}: {}{seed}",
        failure.block, failure.claim, failure.subject
    )
}

pub fn known_headline(failure: &Failure) -> String {
    format!("known: {}", headline(failure))
}

pub fn failure_lines(failure: &Failure) -> Vec<String> {
    let mut lines = failure.story.as_ref().map(beat_lines).unwrap_or_default();
    lines.extend(fact_lines(&closing_facts(failure)));
    lines
}

/// All that follows the steps of a failure.
pub fn closing_facts(failure: &Failure) -> Vec<Fact> {
    let ending = failure.story.iter().flat_map(|story| &story.ending);
    let mut facts: Vec<Fact> = ending.chain(&failure.facts).cloned().collect();
    facts.extend(
        failure
            .rerun
            .iter()
            .map(|command| Fact::new("rerun", command)),
    );
    facts.extend(
        failure
            .replay
            .iter()
            .map(|command| Fact::new("replay", command)),
    );
    facts
}

fn block_lines(block: &Block, paint: Paint) -> Vec<String> {
    let width = column_width(block.rows.iter().map(|row| &row.name));
    let rows = block.rows.iter().map(|row| {
        format!(
            "    {:width$}  {}",
            printable(&row.name),
            paint(Tone::Of(row.status), &printable(&row.text))
        )
    });
    let heading = format!("[{}] {}", block.id, printable(&block.claim));
    [paint(Tone::Heading, &heading)]
        .into_iter()
        .chain(rows)
        .collect()
}

fn story_lines(story: &Story) -> Vec<String> {
    [beat_lines(story), fact_lines(&story.ending)].concat()
}

fn beat_lines(story: &Story) -> Vec<String> {
    let digits = story.beats.len().to_string().len();
    let width = column_width(story.beats.iter().map(|beat| &beat.text));
    let lines = story
        .beats
        .iter()
        .zip(1..)
        .map(|(beat, number): (_, usize)| {
            let (text, after) = (printable(&beat.text), printable(&beat.after));
            format!("{number:digits$}. {text:width$}   {after}")
                .trim_end()
                .to_owned()
        });
    let mut lines: Vec<_> = lines.collect();
    // The trace and the JSON report have every step.
    const ENDS: usize = 40;
    if lines.len() > 3 * ENDS {
        let middle = ENDS..lines.len() - ENDS;
        lines.splice(middle.clone(), [format!("… {} more steps …", middle.len())]);
    }
    lines
}

fn fact_lines(facts: &[Fact]) -> Vec<String> {
    let width = column_width(facts.iter().map(|fact| &fact.label)) + 1;
    let line = |fact: &Fact| {
        printable(&format!(
            "{:width$} {}",
            fact.label.clone() + ":",
            fact.text
        ))
    };
    facts.iter().map(line).collect()
}

fn column_width<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    let widths = cells.map(|cell| printable(cell).chars().count());
    widths
        .filter(|&width| width <= WIDEST_COLUMN)
        .max()
        .unwrap_or(0)
}

fn indent(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}
