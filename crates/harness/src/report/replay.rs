//! Runs saved traces, and reports a row for each.

use std::collections::BTreeSet;

use super::{Block, Failure, Report, Row, Status, constant_read, excuses, no_order, settles_late};
use crate::campaign::suite::Suite;
use crate::check::Check;
use crate::history::{Happening, Side};
use crate::interrupt::Watch;
use crate::known::{Entry, Known, Sifter};
use crate::saved::is_as_saved;
use crate::schedule::{Origin, Plan, Reads, Schedule, Step, TraceFile, Workload, generate};
use crate::sim::{Run, Standing};
use crate::spec::{Kind, Profile};
use crate::story;
use crate::subject::{Subject, SubjectError};

pub struct Replay {
    report: Report,
    known: Known,
    /// The entries for the subjects that were run, and those among them that failed.
    due: BTreeSet<usize>,
    pub met: BTreeSet<usize>,
    pub proposed: Vec<Entry>,
    /// A line for each trace that passes without some of its steps: those that are to be expected.
    pub partly_run: Vec<String>,
    /// And those that look like a slip.
    pub slips: Vec<String>,
    /// Whether a trace has an `expect` that was not judged, or a step that could not run.
    pub is_unfinished: bool,
}

impl Replay {
    pub fn new(known: Known) -> Self {
        let block = Block {
            id: 'R',
            claim: "regression: every check holds on each trace".into(),
            rows: Vec::new(),
        };
        let report = Report {
            title: "crdtkit replay".into(),
            blocks: vec![block],
            ..Report::default()
        };
        let (due, met, proposed, partly_run) = Default::default();
        Self {
            report,
            known,
            due,
            met,
            proposed,
            partly_run,
            slips: Vec::new(),
            is_unfinished: false,
        }
    }

    /// The trace must fit the suite. In a mixed cluster, one with no sides of its own runs on the new
    /// side alone, where it may have been found, and then with its replicas taking turns.
    pub fn run(
        &mut self,
        file: &str,
        trace: &TraceFile,
        suite: &Suite,
        subject: &mut (dyn Subject + 'static),
    ) -> Result<(), SubjectError> {
        let (schedule, profile) = (trace.schedule(), &suite.profile);
        let one_sided =
            super::one_sided(&profile.one_sided).filter(|_| profile.is_mixed || profile.is_pair);
        self.report.warnings = Vec::from_iter(one_sided);
        let is_edited = !is_as_saved(file, trace);
        if trace.origin == Origin::Mixed && suite.origin != Origin::Mixed {
            return self.run_schedule(file, schedule.without_sides(), is_edited, suite, subject);
        } else if suite.origin != Origin::Mixed || !schedule.sides.is_empty() {
            return self.run_schedule(file, schedule, is_edited, suite, subject);
        }
        for turns in [[Side::New; 2], Side::RELEASES, [Side::Old, Side::New]] {
            let label = format!("{file} ({}, {}, …)", turns[0], turns[1]);
            let schedule = schedule.with_sides(|place| turns[place % 2]);
            self.run_schedule(&label, schedule, is_edited, suite, subject)?;
        }
        Ok(())
    }

    fn run_schedule(
        &mut self,
        file: &str,
        schedule: Schedule,
        is_edited: bool,
        Suite { name, profile, .. }: &Suite,
        subject: &mut (dyn Subject + 'static),
    ) -> Result<(), SubjectError> {
        let run = Run::new(&schedule, profile, subject)?;
        let mut skipped = String::new();
        for (happening, number) in run.history.happenings.iter().zip(1..) {
            if let Happening::Skipped(objection) = happening {
                skipped += &format!("; step {number} skipped: {objection}");
            } else if *happening == Happening::Declined {
                skipped += &format!("; step {number} declined");
            } else if let Some(objection) = run.history.skipped_in_bulks.get(&(number - 1)) {
                skipped += &format!("; part of step {number} skipped: {objection}");
            }
        }
        let mut sifter = Sifter::new(&self.known, name, profile, Watch::start());
        let sifted = sifter.sift(&schedule, &run, subject, |_| true)?;
        for (index, entry) in self.known.entries.iter().enumerate() {
            if entry.subject == *name && !profile.skips(entry.check) {
                self.due.insert(index);
            }
        }
        for (&index, case) in &sifter.met {
            if self.met.insert(index) {
                let story = story::retell(name, profile, case, Standing::Minimal, subject);
                let failure = excuses::known_failure('R', &self.known, index, story);
                self.report.known.push(failure);
            }
        }
        self.proposed.extend(sifter.proposed);
        Entry::tidy(&mut self.proposed);
        let first = (sifted.new.iter()).min_by_key(|case| case.finding.plainest_first());
        let unjudged = super::expects::unjudged(&schedule, &run.history, profile);
        // One that was not shrunk to the end may be saved with dead steps.
        let dead = super::expects::dead_step(&schedule, &run.history).filter(|_| is_edited);
        let jumbled = super::expects::jumbled_replica(&schedule).filter(|_| is_edited);
        self.is_unfinished |= unjudged.is_some() || dead.is_some() || jumbled.is_some();
        let row = if let Some(case) = first {
            let (finding, story) = (
                &case.finding,
                story::retell(name, profile, case, Standing::Minimal, subject),
            );
            let mut text = story.title.clone();
            // A case that was shrunk, to tell it from the known ones, has other step numbers.
            if case.schedule == schedule {
                text += &format!(" at step {}", finding.step + 1);
            }
            self.report.failures.push(Failure {
                block: self.report.blocks[0].id,
                claim: finding.check.to_string(),
                subject: format!("{name}, {file}"),
                facts: Vec::from_iter(self.known.near_miss(name, case, &story.ending)),
                story: Some(story),
                schedule: Some(case.schedule.clone()),
                ..Failure::default()
            });
            Row::new(file, Status::Fail, text)
        } else if sifter.is_undecided {
            self.report
                .doubts
                .push(format!("{file}: {}", excuses::UNDECIDED));
            Row::new(
                file,
                Status::Inconclusive,
                "fails; inconclusive whether that is known",
            )
        } else if let Some(fate) = unjudged {
            (self.report.doubts).push(format!("an `expect` of {file} {fate}"));
            let text = format!("not all was judged{skipped}");
            Row::new(file, Status::Inconclusive, text)
        } else if let Some((number, why)) = dead {
            let doubt = format!("step {number} of {file} cannot run, as {why}; mend or delete it");
            self.report.doubts.push(doubt);
            let text = format!("not all was run{skipped}");
            Row::new(file, Status::Inconclusive, text)
        } else if let Some((written, meant)) = jumbled {
            self.report.doubts.push(format!(
                "{file} names {written} only once; did you mean {meant}? If not, let it `join` first"
            ));
            Row::new(file, Status::Inconclusive, "a replica may be misnamed")
        } else if !sifted.excused.is_empty() {
            let checks = super::words::list(sifted.excused);
            Row::new(
                file,
                Status::Known,
                format!("known failure of {name}: {checks}"),
            )
        } else if let Some((doubt, text)) = doubt(file, name, &schedule, &run, profile, subject)? {
            self.report.doubts.push(doubt);
            self.report.doubts.dedup();
            Row::new(file, Status::Inconclusive, format!("{text}{skipped}"))
        } else {
            let steps = schedule.steps.len();
            // After a mend, an app may well decline, and a cluster send other messages.
            let is_slip = schedule.cluster.is_none() && skipped.contains(" skipped: ");
            let lines = if is_slip {
                &mut self.slips
            } else {
                &mut self.partly_run
            };
            lines.extend((!skipped.is_empty()).then(|| format!("{file} passes{skipped}")));
            Row::new(
                file,
                Status::Pass,
                format!("{name} passes {steps} steps{skipped}"),
            )
        };
        self.report.blocks[0].rows.push(row);
        Ok(())
    }

    pub fn report(mut self, skipped: &[Check]) -> Report {
        self.report.blocks[0]
            .rows
            .extend(excuses::skipped_rows(skipped));
        if self.report.verdict() == Status::Pass {
            let unmet = self.due.difference(&self.met);
            (self.report.warnings).extend(unmet.map(|&it| excuses::unmet_entry(&self.known, it)));
        }
        self.report.warnings.append(&mut self.slips);
        self.report
    }
}

/// Why a trace that fails nothing is no pass: for the end of the report, and for its row.
fn doubt(
    file: &str,
    name: &str,
    schedule: &Schedule,
    run: &Run,
    profile: &Profile,
    subject: &mut dyn Subject,
) -> Result<Option<(String, &'static str)>, SubjectError> {
    let has_expect = (schedule.steps.iter()).any(|step| matches!(step, Step::Expect { .. }));
    Ok(Some(
        if let Some(settling) = profile.settling().filter(|_| run.is_slow) {
            (settles_late(name, settling), "needs longer to settle")
        } else if run.findings.is_inconclusive {
            (no_order(name, None), "not all was judged")
        } else if run.findings.comparisons.is_empty() {
            (
                format!("no step of {file} could be judged"),
                "nothing to judge",
            )
        } else if run.history.is_constant() && !has_expect && never_changes(profile, subject)? {
            (constant_read(name), "the read never changes")
        } else {
            return Ok(None);
        },
    ))
}

/// A mended subject may well read the same all through a short trace. With no oracle to vouch for
/// that read, only other updates can show that it ever changes.
fn never_changes(profile: &Profile, subject: &mut dyn Subject) -> Result<bool, SubjectError> {
    if profile.kind != Kind::Custom {
        return Ok(false);
    }
    let workload = Workload::default();
    let is_long = |plan: &Plan| ["tidy", "sync-long-absence"].contains(&plan.label);
    let (_, long) =
        (generate(0, profile, &workload, is_long).next()).expect("one fits any subject");
    let schedule = Schedule {
        reads: Reads::EveryStep,
        ..long
    };
    let history = Run::new(&schedule, profile, subject)?.history;
    Ok(history.breakdown.is_none() && history.is_constant())
}
