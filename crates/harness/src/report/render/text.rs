//! The matrix as plain text.

use super::{printable, story};
use crate::report::{Block, Failure, Report, Status};
use crate::story::Fact;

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

/// The failures, and then the matrix.
pub fn painted(report: &Report, paint: Paint) -> String {
    let mut lines = failure_sections(report, paint);
    lines.push(printable(&report.title));
    lines.extend(report.header.iter().map(|line| printable(line)));
    lines.push(String::new());
    for block in &report.blocks {
        lines.extend(block_lines(block, paint));
        lines.push(String::new());
    }
    for story in &report.stories {
        lines.push(paint(Tone::Heading, &printable(&story.title)));
        let steps = story::lines(story, report.opens_steps);
        lines.extend(indent([steps, fact_lines(&story.ending)].concat()));
        lines.push(String::new());
    }
    if !report.known.is_empty() {
        lines.push(paint(
            Tone::Of(Status::Known),
            &format!("KNOWN FAILURES: {}", report.known.len()),
        ));
        for failure in &report.known {
            let caption = printable(&known_caption(failure));
            lines.extend([String::new(), paint(Tone::Of(Status::Known), &caption)]);
            lines.extend(indent(failure_lines(failure, report.opens_steps)));
        }
        lines.push(String::new());
    }
    if let Some(untested) = &report.untested {
        let line = format!("NOT TESTED: {}", printable(untested));
        lines.push(paint(Tone::Of(Status::Skipped), &line));
    }
    lines.extend(warning_lines(report, paint));
    lines.push(match report.failures.len() {
        0 if !report.known.is_empty() => {
            paint(Tone::Of(Status::Known), "FAILURES: none but the known ones")
        }
        0 => paint(Tone::Of(report.verdict()), "FAILURES: none"),
        count => paint(Tone::Of(Status::Fail), &format!("FAILURES: {count}")),
    });
    // Last, so that the tail of an inconclusive log does not look green.
    for doubt in &report.doubts {
        lines.push(paint(
            Tone::Of(Status::Inconclusive),
            &format!("INCONCLUSIVE: {}", printable(doubt)),
        ));
    }
    lines.join("\n") + "\n"
}

/// Whether a text begins and ends as a matrix does, so that nobody has put notes around it.
pub fn is_matrix(text: &str) -> bool {
    let lines: Vec<_> = text.trim().lines().collect();
    let starts = |at: usize, start| lines.get(at).is_some_and(|it| it.starts_with(start));
    let mut verdicts = lines.iter().filter(|it| it.starts_with("FAILURES: "));
    let (Some(verdict), None) = (verdicts.next(), verdicts.next()) else {
        return false;
    };
    let last = lines.len() - 1;
    // Releases up to 0.1.1 end with the stories.
    let ends_with_story =
        !verdict.contains("none") && starts(0, "crdtkit ") && starts(last, "    ");
    (starts(0, "crdtkit ") || starts(1, "["))
        && (starts(last, "FAILURES: ") || starts(last, "INCONCLUSIVE: ") || ends_with_story)
}

/// For a test runner: the failures alone, if there are any and no more was asked for.
pub fn for_test(report: &Report) -> String {
    if report.failures.is_empty() || report.opens_steps {
        return plain(report);
    }
    let paint: Paint = |_, text| text.into();
    let title = report.title_is_news.then(|| printable(&report.title));
    let lines = [
        failure_sections(report, paint),
        Vec::from_iter(title),
        warning_lines(report, paint),
    ];
    lines.concat().join("\n").trim_end().to_owned() + "\n"
}

fn failure_sections(report: &Report, paint: Paint) -> Vec<String> {
    let mut lines = Vec::new();
    for failure in &report.failures {
        lines.push(paint(
            Tone::Of(Status::Fail),
            &printable(&failure.headline()),
        ));
        lines.push(printable(&caption(failure)));
        lines.extend(indent(failure_lines(failure, report.opens_steps)));
        lines.push(String::new());
    }
    lines
}

fn warning_lines(report: &Report, paint: Paint) -> Vec<String> {
    let line = |warning: &String| format!("WARNING: {}", printable(warning));
    let lines = report.warnings.iter().map(line);
    lines
        .map(|it| paint(Tone::Of(Status::Known), &it))
        .collect()
}

/// Which claim fails, for which subject, and at which seed.
pub fn caption(failure: &Failure) -> String {
    let seed = failure
        .seed
        .map(|seed| format!(", seed {seed}"))
        .unwrap_or_default();
    format!(
        "[{}] {}: {}{seed}",
        failure.block, failure.claim, failure.subject
    )
}

pub fn known_caption(failure: &Failure) -> String {
    format!("known: {}", caption(failure))
}

pub fn failure_lines(failure: &Failure, opens_steps: bool) -> Vec<String> {
    let steps = failure
        .story
        .iter()
        .flat_map(|it| story::lines(it, opens_steps));
    steps.chain(fact_lines(&closing_facts(failure))).collect()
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

pub(super) fn column_width<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    let widths = cells.map(|cell| printable(cell).chars().count());
    widths
        .filter(|&width| width <= WIDEST_COLUMN)
        .max()
        .unwrap_or(0)
}

fn indent(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}
