//! `--regressions` and `--owner`: saved traces that run before the seeds.

use std::path::PathBuf;

use anyhow::{Error, Result};
use clap::Args;

use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::known::{Entry, Known};
use crdtkit_harness::regressions::Regressions;
use crdtkit_harness::report::Report;

#[derive(Args)]
#[command(next_help_heading = "Your own CRDT")]
pub struct RegressionArgs {
    /// Save traces in the subject's own folder below ROOT, and replay those first from then on
    #[arg(
        long,
        value_name = "ROOT",
        requires = "adapter",
        conflicts_with = "traces"
    )]
    regressions: Option<PathBuf>,
    /// Tells this subject's saved traces from those of another subject of the same name
    #[arg(long, value_name = "ID", requires = "regressions")]
    owner: Option<String>,
}

/// What came of the saved traces.
#[derive(Default)]
pub struct Replayed {
    pub folder: Option<Regressions>,
    /// Unless they all pass.
    pub failing: Option<Report>,
    pub learnt: Vec<Entry>,
    left_out: Vec<String>,
}

impl RegressionArgs {
    pub fn replay(&self, suites: &[Suite], known: Option<&Known>) -> Result<Replayed> {
        let (Some(root), [suite]) = (&self.regressions, suites) else {
            return Ok(Replayed::default());
        };
        let folder = Regressions::below(root, suite, self.owner.clone());
        let saved = folder.load(suite).map_err(Error::msg)?;
        let replay = saved.replay(suite, known.cloned().unwrap_or_default(), |_| {})?;
        Ok(Replayed {
            folder: Some(folder),
            learnt: replay.learnt.clone(),
            failing: saved.failing_report(replay),
            left_out: saved.left_out,
        })
    }
}

impl Replayed {
    /// Adds to the report of the seeds, which follow a failing trace only under `--accept`.
    pub fn add_to(self, mut report: Report) -> Report {
        report.warnings.extend(self.left_out);
        if let Some(failing) = self.failing {
            report.blocks.extend(failing.blocks);
            report.failures.extend(failing.failures);
            report.doubts.extend(failing.doubts);
        }
        report
    }
}
