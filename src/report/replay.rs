//! Runs saved traces, and reports a row for each.

use super::{Block, Failure, Report, Row, Status, constant_read};
use crate::check::Topic;
use crate::history::Happening;
use crate::schedule::{Reads, Schedule, Step, Workload, tidy};
use crate::sim::{Run, Standing};
use crate::spec::{Kind, Profile};
use crate::story;
use crate::subject::{Subject, SubjectError};

pub struct Replay(Report);

impl Default for Replay {
    fn default() -> Self {
        let block = Block {
            id: 'R',
            claim: "regression: every check holds on each trace".into(),
            rows: Vec::new(),
        };
        Self(Report {
            title: "crdtkit replay".into(),
            blocks: vec![block],
            ..Report::default()
        })
    }
}

impl Replay {
    /// `schedule` must be valid for `profile`.
    pub fn run(
        &mut self,
        file: &str,
        name: &str,
        schedule: Schedule,
        profile: &Profile,
        subject: &mut dyn Subject,
    ) -> Result<(), SubjectError> {
        let run = Run::new(&schedule, profile, subject)?;
        let mut skipped = String::new();
        for (happening, number) in run.history.happenings.iter().zip(1..) {
            if let Happening::Skipped(objection) = happening {
                skipped += &format!("; step {number} skipped: {objection}");
            } else if *happening == Happening::Declined {
                skipped += &format!("; step {number} declined");
            }
        }
        // The value of a read is the plainest evidence, and the earliest is the shortest to tell.
        let first = run.findings.iter().min_by_key(|finding| {
            let is_plain = finding.in_value || finding.check.topic == Topic::Breakdown;
            (!is_plain, finding.step)
        });
        let row = if let Some(finding) = first {
            let story = story::tell(
                name,
                profile,
                &run.case(&schedule, finding),
                Standing::Minimal,
            );
            let text = format!("{} at step {}", story.title, finding.step + 1);
            self.0.failures.push(Failure {
                block: self.0.blocks[0].id,
                claim: finding.check.to_string(),
                subject: format!("{name}, {file}"),
                story: Some(story),
                ..Failure::default()
            });
            Row::new(file, Status::Fail, text)
        } else if schedule
            .steps
            .iter()
            .zip(&run.history.happenings)
            .any(|pair| matches!(pair, (Step::Expect { .. }, Happening::Skipped(_))))
        {
            self.0
                .doubts
                .push(format!("an `expect` of {file} was skipped"));
            Row::new(
                file,
                Status::Inconclusive,
                format!("not all was judged{skipped}"),
            )
        } else if run.findings.comparisons.is_empty() {
            self.0
                .doubts
                .push(format!("no step of {file} could be judged"));
            Row::new(
                file,
                Status::Inconclusive,
                format!("nothing to judge{skipped}"),
            )
        } else if run.history.is_constant()
            && !schedule
                .steps
                .iter()
                .any(|step| matches!(step, Step::Expect { .. }))
            && is_inert(profile, subject)?
        {
            self.0.doubts.push(constant_read(name));
            self.0.doubts.dedup();
            Row::new(
                file,
                Status::Inconclusive,
                format!("the read never changes{skipped}"),
            )
        } else {
            let steps = schedule.steps.len();
            Row::new(
                file,
                Status::Pass,
                format!("{name} passes {steps} steps{skipped}"),
            )
        };
        self.0.blocks[0].rows.push(row);
        Ok(())
    }

    pub fn report(self) -> Report {
        self.0
    }
}

/// A mended subject may well read the same all through a short trace. With no oracle to vouch for
/// that read, only other updates can show that it ever changes.
fn is_inert(profile: &Profile, subject: &mut dyn Subject) -> Result<bool, SubjectError> {
    if profile.kind != Kind::Custom {
        return Ok(false);
    }
    let schedule = Schedule {
        reads: Reads::EveryStep,
        ..tidy(0, profile, &Workload::default())
    };
    let history = Run::new(&schedule, profile, subject)?.history;
    Ok(history.breakdown.is_none() && history.is_constant())
}
