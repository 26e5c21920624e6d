//! `combine`: the matrix of a whole run, from the JSON reports of its shards.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;

use super::files::read_text;
use super::output::OutputArgs;
use super::traces::TracesArg;
use crdtkit_formats::json;
use crdtkit_harness::campaign::measurements::Measurements;
use crdtkit_harness::report::{Status, matrix};

const LARGEST_REPORT_MIB: u64 = 32;

#[derive(Args)]
pub struct CombineArgs {
    /// The --json report of every shard, in any order
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    traces: TracesArg,
}

pub fn combine(args: CombineArgs) -> Result<Status> {
    let output = args.output.open()?;
    args.traces.check()?;
    let shards = args
        .reports
        .iter()
        .map(|path| read(path))
        .collect::<Result<_>>()?;
    let measurements = Measurements::combine(shards).map_err(|cause| anyhow!(cause))?;
    output.deliver_with(
        &matrix::report(&measurements, &args.traces),
        Some(&measurements),
    )
}

fn read(path: &Path) -> Result<(String, Measurements)> {
    let name = path.display().to_string();
    let measurements = json::measurements(&read_text(path, LARGEST_REPORT_MIB)?);
    Ok((
        name.clone(),
        measurements.map_err(|cause| anyhow!("{name}: {cause}"))?,
    ))
}
