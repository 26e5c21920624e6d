//! `combine`: the matrix of a whole run, from the JSON reports of its shards.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;

use super::files::read_text;
use super::output::{OutputArgs, stale};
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
    let (mut shards, mut stale_files, mut ended) = (Vec::new(), BTreeSet::new(), Vec::new());
    for path in args.reports.iter().filter(|it| !args.output.is_json(it)) {
        let (name, text) = (
            path.display().to_string(),
            read_text(path, LARGEST_REPORT_MIB)?,
        );
        match json::measurements(&text) {
            Ok(measurements) => {
                shards.push((name, measurements));
                stale_files.extend(json::stale_files(&text));
            }
            Err(cause) => {
                ended.push(json::ended_at_trace(&text).ok_or_else(|| anyhow!("{name}: {cause}"))?)
            }
        }
    }
    // One run would have ended there too, whatever its seeds hold.
    if let Some(report) = ended.iter().min_by_key(|it| it.verdict() != Status::Fail) {
        return output.deliver(report);
    }
    let measurements = Measurements::combine(shards).map_err(|cause| anyhow!(cause))?;
    let mut report = matrix::report(&measurements, &args.traces);
    report.failures.extend(stale_files.into_iter().map(stale));
    output.deliver_with(&report, Some(&measurements))
}
