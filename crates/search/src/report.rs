//! Exhaustive searches as a report, with a row for each subject.

use crate::{Bounds, Conclusion};
use crdtkit_checker::Coverage;
use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::check::{Check, Need};
use crdtkit_harness::known::Known;
use crdtkit_harness::report::words::{counted, list};
use crdtkit_harness::report::{Block, Failure, Report, Row, Status, constant_read, excuses};
use crdtkit_harness::schedule::{TraceFile, Workload};
use crdtkit_harness::spec::{Due, Feature, Kind, Profile};
use crdtkit_harness::story;
use crdtkit_harness::story::Fact;
use crdtkit_harness::story::Story;

/// Says how to get further than a search whose budget ran out.
pub type Advice = fn(Coverage) -> &'static str;

/// The features whose steps only `run` takes. A row names those that its subject has.
const UNSEARCHED: [Feature; 5] = [
    Feature::LiveMerge,
    Feature::JoinDeltas,
    Feature::Compact,
    Feature::Undo,
    Feature::Cursors,
];

pub struct Exploration {
    report: Report,
    advice: Advice,
    /// The bounds that the header states.
    bounds: Bounds,
}

impl Exploration {
    pub fn new(bounds: Bounds, running: Option<Bounds>, advice: Advice) -> Self {
        let stale = if bounds.stale {
            "one stale snapshot held at a time"
        } else {
            "no stale snapshots"
        };
        let sizes = [
            counted(bounds.replicas as u64, "replica"),
            counted(bounds.updates.into(), "update"),
            counted(bounds.elements as u64, "element"),
            counted(bounds.merges.into(), "merge"),
        ];
        let payloads = match bounds.deltas {
            0 => "whole states only".into(),
            deltas => format!(
                "at most {} among the merges",
                counted(deltas.into(), "delta")
            ),
        };
        let running = running.map(
            |Bounds {
                 restarts,
                 updates,
                 merges,
                 ..
             }| {
                let sizes = [
                    (restarts, "restart"),
                    (updates, "update"),
                    (merges, "merge"),
                ];
                let sizes = sizes.map(|(count, unit)| counted(count.into(), unit));
                format!("then replicas keep running, with {}", list(sizes))
            },
        );
        let claim =
            "exhaustive search: every read is right, in every schedule within these bounds".into();
        let mut report = Report {
            title: "crdtkit explore".into(),
            header: vec![
                format!("bounds: {}, {stale}", list(sizes)),
                format!("{payloads}; a replica is loaded from its saved state for each step"),
            ],
            blocks: vec![Block {
                id: 'X',
                claim,
                rows: Vec::new(),
            }],
            ..Report::default()
        };
        report.header.extend(running);
        Self {
            report,
            advice,
            bounds,
        }
    }

    /// `save` stores a trace, and returns the command that replays it.
    pub fn record(
        &mut self,
        suite: &Suite,
        bounds: Bounds,
        conclusion: Conclusion,
        save: impl FnOnce(&TraceFile, Check) -> Option<String>,
    ) {
        let (name, report) = (&suite.name, &mut self.report);
        let failure = Failure {
            block: 'X',
            subject: name.clone(),
            ..Failure::default()
        };
        let (status, text) = match conclusion {
            Conclusion::Holds { .. } if has_no_judge(&suite.profile) => {
                report.doubts.push(excuses::nothing_left(name));
                (
                    Status::Inconclusive,
                    "inconclusive: no check is left".into(),
                )
            }
            Conclusion::Holds { states } => {
                if suite.is_mutant {
                    report.doubts.push(format!("the injected {name} does not show within these bounds; the gate also tries deltas, compaction and odd values"));
                }
                let unjudged = if suite.profile.kind == Kind::Custom {
                    "; oracle skipped, as the `custom` spec has none"
                } else {
                    ""
                };
                let settling = if suite.profile.has_invariant(Due::Settled) {
                    "; settling skipped"
                } else {
                    ""
                };
                let features = UNSEARCHED.into_iter();
                let features = features.filter(|&feature| suite.profile.has(feature));
                let features = features.map(|feature| feature.to_string());
                let values = suite.profile.has_unusual_values();
                let features = features.chain(values.then(|| "unusual values".into()));
                let features = match list(features).as_str() {
                    "" => String::new(),
                    names => format!("; {names} skipped"),
                };
                let deltas = if suite.profile.has_deltas() && bounds.deltas == 0 {
                    "; deltas skipped"
                } else if bounds.deltas < self.bounds.deltas {
                    "; it has no deltas"
                } else if suite.profile.has(Feature::ReadInGap) {
                    "; reads in a gap skipped"
                } else {
                    ""
                };
                (
                    Status::Pass,
                    format!(
                        "holds within the bounds: {}{unjudged}{deltas}{settling}{features}",
                        counted(states, "state")
                    ),
                )
            }
            Conclusion::Untested { states, doubt } => {
                report.doubts.push(doubt);
                (
                    Status::Inconclusive,
                    format!("inconclusive after {}", counted(states, "state")),
                )
            }
            Conclusion::Constant => {
                report.doubts.push(constant_read(name));
                (
                    Status::Inconclusive,
                    "inconclusive: the read never changes".into(),
                )
            }
            Conclusion::Isolated => {
                report.doubts.push(format!(
                    "{name}: no update reached another replica; allow two replicas and a merge"
                ));
                (
                    Status::Inconclusive,
                    "inconclusive: no gossip within the bounds".into(),
                )
            }
            Conclusion::CutShort { states, why } => {
                report.doubts.push(match why.spent_budget() {
                    Some(budget) => format!(
                        "{name}: the budget of {budget} ran out; {}, or lower the bounds",
                        (self.advice)(why)
                    ),
                    None => format!("{name}: interrupted"),
                });
                // Only the budget of states stops every run at the same count.
                let count = if why == Coverage::OutOfStates {
                    format!(" after {}", counted(states, "state"))
                } else {
                    String::new()
                };
                (Status::Inconclusive, format!("inconclusive{count}"))
            }
            Conclusion::Fails(case, standing) => {
                let (check, schedule) = (case.finding.check, case.schedule.clone());
                let text = format!(
                    "fails the {check} check in {}",
                    counted(schedule.steps.len() as u64, "step")
                );
                let note = format!("found by the {check} check, in an exhaustive search");
                let replay = save(
                    &TraceFile::new(name, suite.origin, suite.profile.kind, note, schedule),
                    check,
                );
                let story = Some(story::retell(
                    name,
                    &suite.profile,
                    &case,
                    standing,
                    &mut *(suite.factory)(),
                ));
                report.failures.push(Failure {
                    claim: check.to_string(),
                    story,
                    replay,
                    ..failure
                });
                (Status::Fail, text)
            }
            Conclusion::Unrepeatable(schedule) => {
                let mut facts: Vec<_> = schedule
                    .steps
                    .iter()
                    .map(|step| Fact::new("step", story::describe(step)))
                    .collect();
                facts.push(Fact::new("note", story::NONDETERMINISTIC));
                report.failures.push(Failure {
                    claim: "nondeterministic".into(),
                    facts,
                    ..failure
                });
                (Status::Fail, "fails, but not every time".into())
            }
        };
        let updates = counted(bounds.updates.into(), "update");
        let picks =
            (suite.profile.has_picks()).then(|| format!("; picks 0 to {}", bounds.picks - 1));
        let own_bound = if bounds.updates == self.bounds.updates {
            String::new()
        } else {
            format!("; {updates} only")
        };
        report.blocks[0].rows.push(Row::new(
            name,
            status,
            text + &own_bound + &picks.unwrap_or_default(),
        ));
    }

    /// The search ends at its first failure, so a known one leaves the rest unseen.
    pub fn record_known(&mut self, name: &str, known: &Known, index: usize, story: Story) {
        let report = &mut self.report;
        report
            .known
            .push(excuses::known_failure('X', known, index, story));
        report.doubts.push(format!(
            "{name}: the search stops at a known failure; lower the bounds, or skip its check"
        ));
        let row = Row::new(name, Status::Known, "stopped at a known failure");
        report.blocks[0].rows.push(row);
    }

    pub fn report(mut self, skipped: &[Check]) -> Report {
        self.report.blocks[0]
            .rows
            .extend(excuses::skipped_rows(skipped));
        self.report
    }
}

/// Whether the checks that a search applies are all switched off.
fn has_no_judge(profile: &Profile) -> bool {
    let is_rule = |check: &Check| {
        matches!(check.needs, [Need::Rule(_)])
            && Need::exists(check.needs, profile)
            && Need::unmet(check.needs, profile, &Workload::default()).is_none()
    };
    let oracle = profile.oracle().map(|_| Check::Oracle);
    let mut judges = Check::all()
        .filter(is_rule)
        .chain(oracle)
        .chain([Check::Agreement]);
    judges.all(|check| profile.skips(check))
}
