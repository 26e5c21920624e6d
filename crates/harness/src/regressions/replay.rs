//! Running the saved traces before the seeds.

use std::mem::take;
use std::path::PathBuf;

use crate::campaign::measurements::SavedTally;
use crate::campaign::suite::Suite;
use crate::known::{Entry, Known};
use crate::report::replay::Replay;
use crate::report::{Report, Status};
use crate::schedule::TraceFile;
use crate::subject::SubjectError;

pub const TITLE: &str = "crdtkit regressions: a saved trace does not pass, so no seed was run";

/// The traces in a subject's folders.
#[derive(Default)]
pub struct Saved {
    pub(crate) traces: Vec<(PathBuf, TraceFile, Place)>,
    /// A warning for each trace of the subject's name that cannot run on it as it is.
    pub(super) left_out: Vec<String>,
    /// The same for other names, which are likely those of other subjects.
    pub(super) notes: Vec<String>,
}

/// Where a trace runs.
pub(crate) struct Place {
    /// Which of two adapters, if it cannot run on both.
    pub half: Option<usize>,
    /// Whether it was saved for what it runs on.
    pub is_own: bool,
}

/// What came of the saved traces.
#[derive(Default)]
pub struct Replayed {
    /// Of the traces alone.
    report: Report,
    pub tally: SavedTally,
    pub proposed: Vec<Entry>,
}

impl Saved {
    /// `begin` is told the index of each trace before it runs.
    pub fn replay(
        &self,
        suite: &Suite,
        known: Known,
        begin: impl Fn(u64),
    ) -> Result<Replayed, SubjectError> {
        let mut replay = Replay::new(known.clone());
        let mut whole = (suite.factory)();
        let (mut warnings, mut notes) = (self.left_out.clone(), self.notes.clone());
        for (index, (path, trace, place)) in self.traces.iter().enumerate() {
            begin(index as u64);
            let file = path.display().to_string();
            let half = place.half.map(|it| &suite.halves[it]);
            let mut alone = half.map(|it| (it.factory)());
            let (suite, subject) = (half.unwrap_or(suite), alone.as_mut().unwrap_or(&mut whole));
            if !place.is_own {
                // Another subject's trace may well have nothing to say of this one, which is no doubt.
                let mut trial = Replay::new(known.clone());
                trial.run(&file, trace, suite, &mut **subject)?;
                let (is_unfinished, partly_run) =
                    (trial.is_unfinished, take(&mut trial.partly_run));
                warnings.append(&mut trial.slips);
                let report = trial.report(&[]);
                if report.verdict() != Status::Fail && !is_unfinished {
                    notes.extend([partly_run, report.doubts].concat());
                    continue;
                }
                warnings.push(format!(
                    "{file} was saved for {}, and runs on each subject that it fits; if it expects \
                     what {} does not promise, give each a root folder of its own",
                    trace.subject, suite.name
                ));
            }
            replay.run(&file, trace, suite, &mut **subject)?;
        }
        notes.append(&mut replay.partly_run);
        warnings.append(&mut replay.slips);
        // Otherwise a slip in the name of the root could not be seen.
        let count = self.traces.len();
        if count > 0 {
            notes.insert(0, format!("saved traces run first: {count}"));
        }
        Ok(Replayed {
            tally: SavedTally {
                notes,
                warnings: warnings.clone(),
                known: replay.met.clone(),
            },
            proposed: replay.proposed.clone(),
            report: Report {
                title: TITLE.into(),
                title_is_news: true,
                warnings,
                ..replay.report(&[])
            },
        })
    }
}

impl Replayed {
    /// The report of a run that ends at its saved traces, unless they all pass.
    pub fn failing(&self) -> Option<&Report> {
        let has_run = self.report.blocks.iter().any(|it| !it.rows.is_empty());
        (has_run && self.report.verdict() != Status::Pass).then_some(&self.report)
    }

    /// Adds to the report of the seeds. They follow a failing trace only while failures are accepted.
    pub fn add_to(self, mut report: Report) -> Report {
        if self.failing().is_some() {
            report.blocks.extend(self.report.blocks);
            report.failures.extend(self.report.failures);
            report.doubts.extend(self.report.doubts);
        }
        for known in self.report.known {
            // The first fact names the entry.
            if report
                .known
                .iter()
                .all(|it| it.facts.first() != known.facts.first())
            {
                report.known.push(known);
            }
        }
        report
    }
}
