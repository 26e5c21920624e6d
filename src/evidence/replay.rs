//! Runs saved traces, and reports a row for each.

use std::sync::Arc;

use super::report::{Block, Failure, Report, Row, Status};
use super::story;
use crate::schedule::Schedule;
use crate::sim::{Case, Plan, Run, Standing};
use crate::spec::Profile;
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
        let plan = Plan::new(schedule, profile);
        let run = Run::new(&plan, subject)?;
        let skipped = plan
            .objections
            .iter()
            .enumerate()
            .filter_map(|(index, objection)| Some((index + 1, (*objection)?)));
        let skipped: String = skipped
            .map(|(number, objection)| format!("; step {number} skipped: {objection}"))
            .collect();
        // The value of a read is the plainest evidence, and the earliest is the shortest to tell.
        let first = run.violations.iter().min_by_key(|violation| {
            (
                violation.read.is_some() && !violation.in_value,
                violation.step,
            )
        });
        let row = match first {
            None if plan.assertions.is_empty() => {
                self.0
                    .doubts
                    .push(format!("no step of {file} could be judged"));
                Row::new(
                    file,
                    Status::Inconclusive,
                    format!("nothing to judge{skipped}"),
                )
            }
            None => Row::new(
                file,
                Status::Pass,
                format!("{name} passes {} steps{skipped}", plan.schedule.steps.len()),
            ),
            Some(&violation) => {
                let check = violation.check;
                let story = story::tell(
                    name,
                    &Case {
                        plan: Arc::new(plan),
                        run,
                        violation,
                    },
                    Standing::Minimal,
                );
                let row = Row::new(
                    file,
                    Status::Fail,
                    format!("{} at step {}", story.title, violation.step + 1),
                );
                let (claim, subject) = (check.to_string(), format!("{name}, {file}"));
                self.0.failures.push(Failure {
                    block: 'R',
                    claim,
                    subject,
                    story: Some(story),
                    ..Failure::default()
                });
                row
            }
        };
        self.0.blocks[0].rows.push(row);
        Ok(())
    }

    pub fn report(self) -> Report {
        self.0
    }
}
