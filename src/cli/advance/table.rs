//! The evidence matrix: every expected result of the protocol, checked afresh.

use super::check::{Checked, Path, Runner};
use super::story;
use crdtkit_advance::expected::{self, Expect, Scenario, Source};
use crdtkit_advance::instance::Instance;
use crdtkit_advance::model::Goal;
use crdtkit_advance::properties::Requirement;
use crdtkit_advance::recovery::{self, Pinned, Refusal};
use crdtkit_advance::state::Reported;
use crdtkit_harness::report::words::{counted, grouped};
use crdtkit_harness::report::{Block, Failure, Report, Row, Status};
use crdtkit_harness::story::{Fact, Story};

/// The rows to check.
pub struct Table {
    blocks: Vec<(char, &'static str, Vec<Entry>)>,
    max_pushers: usize,
    /// How the rows were narrowed down.
    notes: Vec<String>,
}

struct Entry {
    name: String,
    instance: Instance,
    task: Task,
}

enum Task {
    Check(&'static Scenario),
    Drive(Pinned),
}

/// The verdict on one row.
struct Judged {
    status: Status,
    text: String,
    story: Option<Story>,
    doubt: Option<String>,
}

impl Judged {
    fn new(status: Status, text: String) -> Self {
        Self {
            status,
            text,
            story: None,
            doubt: None,
        }
    }
}

impl Table {
    pub fn whole() -> Self {
        let checks = |cases: &'static [Scenario]| cases.iter().map(Entry::check).collect();
        let runs = recovery::all().into_iter().map(Entry::drive).collect();
        #[rustfmt::skip]
        let blocks = vec![
            ('A', "Safe instances: the six invariants and termination hold", checks(expected::SAFE)),
            ('B', "Broken variants: each violates the property that it should", checks(expected::BROKEN)),
            ('C', "Force-push gaps: safe with the guard, broken without it", checks(expected::GAPS)),
            ('D', "Canaries: the situations that matter are reached", checks(expected::CANARIES)),
            ('E', "Recovery: a force push that loses a race is refused and plans again", runs),
            ('F', "Known limit: a lease on a future head, and its repair", checks(expected::FUTURE_LEASE)),
        ];
        Self {
            blocks,
            max_pushers: usize::MAX,
            notes: Vec::new(),
        }
    }

    pub fn names(&self) -> Vec<&str> {
        let entries = self.blocks.iter().flat_map(|(_, _, entries)| entries);
        entries.map(|entry| &*entry.name).collect()
    }

    /// Drops the rows whose names are not `wanted` by `pattern`.
    pub fn keep_only(&mut self, pattern: &str, wanted: impl Fn(&str) -> bool) {
        for (_, _, entries) in &mut self.blocks {
            entries.retain(|entry| wanted(&entry.name));
        }
        self.blocks.retain(|(_, _, entries)| !entries.is_empty());
        self.notes.push(format!("only rows that match: {pattern}"));
    }

    pub fn skip_above(&mut self, max_pushers: usize) {
        self.max_pushers = max_pushers;
    }

    pub fn has_work(&self) -> bool {
        let mut entries = self.blocks.iter().flat_map(|(_, _, entries)| entries);
        entries.any(|entry| !self.skips(entry))
    }

    fn skips(&self, entry: &Entry) -> bool {
        entry.instance.pushes.len() > self.max_pushers
    }

    pub fn report(&self, runner: &Runner) -> Report {
        let mut report = Report {
            title: "crdtkit advance: the atomic-advance push protocol".into(),
            header: [runner.settings.header(), self.notes.clone()].concat(),
            ..Report::default()
        };
        for &(id, claim, ref entries) in &self.blocks {
            let row = |entry: &Entry| match self.skips(entry) {
                true => {
                    let limit = counted(self.max_pushers as u64, "pusher");
                    Row::skipped(&entry.name, &format!("more than {limit}"))
                }
                false => entry.row(id, claim, runner, &mut report),
            };
            let (claim, rows) = (claim.into(), entries.iter().map(row).collect());
            report.blocks.push(Block { id, claim, rows });
        }
        report
    }
}

impl Entry {
    fn check(case: &'static Scenario) -> Self {
        let instance = case.instance();
        let subject = story::subject(case.name, &instance);
        let name = match case.expect {
            Expect::Reaches(canary) => format!("{subject}: {}", canary.name()),
            _ => subject,
        };
        let task = Task::Check(case);
        Self {
            name,
            instance,
            task,
        }
    }

    fn drive(pinned: Pinned) -> Self {
        Self {
            name: pinned.name.into(),
            instance: pinned.instance.clone(),
            task: Task::Drive(pinned),
        }
    }

    /// Checks the row, and adds to `report` whatever does not fit in it.
    fn row(&self, block: char, claim: &str, runner: &Runner, report: &mut Report) -> Row {
        let judged = match &self.task {
            Task::Check(case) => self.judge(case.expect, runner),
            Task::Drive(pinned) => drive(pinned),
        };
        if let Some(doubt) = judged.doubt.filter(|doubt| !report.doubts.contains(doubt)) {
            report.doubts.push(doubt);
        }
        if judged.status == Status::Fail {
            report.failures.push(Failure {
                block,
                claim: claim.into(),
                subject: self.name.clone(),
                facts: vec![Fact::new("found", &judged.text)],
                story: judged.story,
                rerun: Some((runner.rerun)(&self.name)),
                ..Failure::default()
            });
        } else {
            report.stories.extend(judged.story);
        }
        Row::new(&self.name, judged.status, judged.text)
    }

    fn judge(&self, expect: Expect, runner: &Runner) -> Judged {
        let (name, instance) = (&self.name, &self.instance);
        let seek = |goal| runner.check(name, instance, &goal, true);
        let checked = match expect {
            Expect::Holds(..) | Expect::Limit(..) => runner.check_all(name, instance),
            Expect::Violates(claim, _) => seek(Goal::Claims(vec![claim])),
            Expect::Cycles => seek(Goal::Claims(vec![Requirement::Termination])),
            Expect::Reaches(canary) => seek(Goal::Canary(canary)),
        };
        let first = checked.paths[0].as_ref();
        let mut judged = match expect {
            Expect::Holds(states, source) => {
                (self.surprise(&checked, None)).unwrap_or_else(|| holds(&checked, states, source))
            }
            Expect::Limit(claim, steps) => (self.surprise(&checked, Some(claim)))
                .unwrap_or_else(|| self.limit(&checked, claim, steps)),
            Expect::Violates(claim, steps) => violates(&checked, claim, first, Some(steps)),
            Expect::Cycles => violates(&checked, Requirement::Termination, first, None),
            Expect::Reaches(_) => match first {
                Some(path) => Judged::new(Status::Pass, format!("reached {}", path.length())),
                None => missed(&checked, "not reached"),
            },
        };
        if judged.status == Status::Inconclusive {
            let partial = "a partial check missed what it should find; search exhaustively";
            judged.doubt = checked.doubt().or(Some(partial.into()));
        }
        judged
    }

    /// The first violation of any claim but the `known` one.
    fn surprise(&self, checked: &Checked, known: Option<Requirement>) -> Option<Judged> {
        let (claim, path) = violations(checked).find(|&(claim, _)| Some(claim) != known)?;
        let text = format!("UNEXPECTED: violates {} {}", claim.name(), path.length());
        Some(Judged {
            story: Some(story::counterexample(
                &self.name,
                &self.instance,
                claim,
                path,
            )),
            ..Judged::new(Status::Fail, text)
        })
    }

    fn limit(&self, checked: &Checked, claim: Requirement, steps: usize) -> Judged {
        let path = violations(checked).next().map(|(_, path)| path);
        let mut judged = violates(checked, claim, path, Some(steps));
        if judged.status == Status::Pass {
            let (status, text) = checked.no_violation();
            judged.status = status;
            judged.text += &format!("; the rest: {text}");
        }
        judged.story =
            path.map(|path| story::counterexample(&self.name, &self.instance, claim, path));
        judged
    }
}

/// Of a check whose goal was all the claims.
fn violations(checked: &Checked) -> impl Iterator<Item = (Requirement, &Path)> {
    let paths = Requirement::all().into_iter().zip(&checked.paths);
    paths.filter_map(|(claim, path)| Some((claim, path.as_ref()?)))
}

fn holds(checked: &Checked, expected: u64, source: Source) -> Judged {
    let (status, verdict) = checked.no_violation();
    let text = format!("{verdict}: {}", checked.size());
    if checked.settings.reduce || !checked.is_exhaustive() {
        return Judged::new(status, text);
    }
    let source = match source {
        Source::Tlc => "TLC",
        Source::Other => "another implementation",
    };
    match checked.states == expected {
        true => Judged::new(status, format!("{text}; the same count as {source}")),
        false => Judged::new(
            Status::Fail,
            format!(
                "WRONG COUNT: {}; {source} has {}",
                checked.size(),
                grouped(expected)
            ),
        ),
    }
}

/// `steps` is the length of a shortest counterexample, or `None` for a cycle.
fn violates(
    checked: &Checked,
    claim: Requirement,
    path: Option<&Path>,
    steps: Option<usize>,
) -> Judged {
    let Some(path) = path else {
        return missed(checked, &format!("no violation of {} found", claim.name()));
    };
    let text = format!("violates {} {}", claim.name(), path.length());
    let as_expected = match (steps, path.cycle_start) {
        (Some(steps), None) if checked.finds_shortest() => path.steps.len() == steps,
        (Some(steps), None) => path.steps.len() >= steps,
        (steps, cycle) => steps.is_none() && cycle.is_some(),
    };
    if as_expected {
        return Judged::new(Status::Pass, text);
    }
    let wanted = steps.map_or("a cycle".into(), |steps| counted(steps as u64, "step"));
    Judged::new(
        Status::Fail,
        format!("UNEXPECTED: {text}; expected {wanted}"),
    )
}

/// Only a search of everything can show that what was expected is not there.
fn missed(checked: &Checked, what: &str) -> Judged {
    match checked.is_exhaustive() {
        true => Judged::new(Status::Fail, format!("UNEXPECTED: {what}")),
        false => Judged::new(Status::Inconclusive, format!("inconclusive: {what}")),
    }
}

fn drive(pinned: &Pinned) -> Judged {
    let run = pinned.run();
    let account = |refusal, replanned, report: Option<Reported>| {
        let refusal = match refusal {
            Some(Refusal::StalePlan) => "stale plan dropped".into(),
            Some(Refusal::Request(reply)) => format!("refused ({})", story::reply(Some(reply))),
            None => "never refused".into(),
        };
        let replanned = if replanned {
            "plans again"
        } else {
            "does not plan again"
        };
        format!("{refusal}, {replanned}, reports {}", story::report(report))
    };
    let text = account(run.refusal, run.replanned, run.report);
    if pinned.is_met_by(&run) {
        let steps = counted(run.steps.len() as u64, "step");
        return Judged::new(Status::Pass, format!("{text} after {steps}"));
    }
    let mut story = story::run(pinned.name, &pinned.instance, &run.steps);
    story.ending.extend(
        run.violated
            .map(|claim| Fact::new("violated", claim.name())),
    );
    let wanted = account(Some(pinned.refusal), true, Some(pinned.report));
    story.ending.push(Fact::new("expected", wanted));
    Judged {
        story: Some(story),
        ..Judged::new(Status::Fail, format!("UNEXPECTED: {text}"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Mode, Settings};
    use super::*;
    use crdtkit_advance::properties::Canary;
    use crdtkit_advance::variant::Variant::{self, HeadFirst, NoLadderBound, NoTimeout};
    use crdtkit_harness::interrupt::Watch;

    #[test]
    fn a_row_fails_when_its_expectation_is_wrong() {
        let runner = Runner {
            settings: Settings {
                mode: Mode::Exhaustive,
                reduce: false,
                max_states: None,
                max_memory: u64::MAX,
                advice: |_| "",
            },
            jobs: 1,
            interrupt: Watch::start(),
            rerun: &str::to_owned,
            progress: &|_, _| (),
        };
        let wrong: [(Option<Variant>, Expect, &str); 9] = [
            (None, Expect::Holds(12_678, Source::Tlc), "TLC has 12,678"),
            (
                Some(HeadFirst),
                Expect::Holds(0, Source::Tlc),
                "violates DeltaTransfer",
            ),
            (
                None,
                Expect::Violates(Requirement::Progress, 4),
                "no violation",
            ),
            (
                Some(NoTimeout),
                Expect::Violates(Requirement::Progress, 3),
                "expected 3 steps",
            ),
            (
                Some(NoTimeout),
                Expect::Violates(Requirement::Progress, 5),
                "expected 5 steps",
            ),
            (
                Some(NoTimeout),
                Expect::Limit(Requirement::Progress, 4),
                "violates Termination",
            ),
            (Some(NoTimeout), Expect::Cycles, "expected a cycle"),
            (
                Some(NoLadderBound),
                Expect::Violates(Requirement::Termination, 8),
                "by a cycle",
            ),
            (None, Expect::Reaches(Canary::LedgerRepeats), "not reached"),
        ];
        for (variant, expect, text) in wrong {
            let name = "ordered2";
            let entry = Entry::check(Box::leak(Box::new(Scenario {
                name,
                variant,
                expect,
            })));
            let mut report = Report::default();
            let row = entry.row('A', "claim", &runner, &mut report);
            assert_eq!((row.status, report.failures.len()), (Status::Fail, 1));
            assert!(row.text.contains(text), "{}", row.text);
        }
    }
}
