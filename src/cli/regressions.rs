//! `--regressions` and `--owner`: saved traces that run before the seeds.

use std::path::PathBuf;

use anyhow::{Error, Result};
use clap::Args;

use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::known::Known;
use crdtkit_harness::regressions::{Regressions, Replayed};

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

impl RegressionArgs {
    /// Also returns where new traces go, if `--regressions` says.
    pub fn replay(
        &self,
        suites: &[Suite],
        known: Option<&Known>,
    ) -> Result<(Replayed, Option<Regressions>)> {
        let (Some(root), [suite]) = (&self.regressions, suites) else {
            return Ok(Default::default());
        };
        let folder = Regressions::below(root, suite, self.owner.clone());
        let saved = folder.load(suite).map_err(Error::msg)?;
        let replayed = saved.replay(suite, known.cloned().unwrap_or_default(), |_| {})?;
        Ok((replayed, Some(folder)))
    }
}
