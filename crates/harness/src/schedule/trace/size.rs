//! The limits on a schedule that comes from a file. Each lies above what the largest run can make.

use crate::schedule::{Reads, Schedule, Step, TraceFile};

const MOST_PARTS: u64 = 1_000_000;
const MOST_REPLICAS: u64 = 256;
const MOST_WORK: u64 = 1 << 36;
/// What a request counts for even while the state is small.
const LEAST_BYTES: u64 = 1 << 14;

/// Each read or state counts as the size of all updates before it, since it may be that large.
pub fn check(schedule: &Schedule, reads_writer: bool) -> Result<(), String> {
    let limit = |what: &str, size: u64, most: u64| {
        let excess = || format!("{size} {what} is past the limit of {most}");
        (size <= most).then_some(()).ok_or_else(excess)
    };
    let is_nested = |step: &Step| step.first_round().iter().any(|it| it.bulk().is_some());
    if schedule.steps.iter().any(is_nested) {
        return Err("a `bulk` cannot hold another".into());
    }
    limit("steps", schedule.length() as u64, MOST_PARTS)?;
    let (mut bytes, mut sizes) = (0, Vec::new());
    for step in &schedule.steps {
        let updates = step.first_round().iter().filter_map(Step::update);
        let json = updates.map(|update| serde_json::to_vec(update).map_or(0, |json| json.len()));
        bytes += json.sum::<usize>() as u64 * step.bulk().map_or(1, |bulk| bulk.count.into());
        sizes.push(bytes.max(LEAST_BYTES));
    }
    limit("bytes of updates", bytes, TraceFile::LARGEST_MIB << 20)?;
    let replicas = schedule.replicas().len() as u64;
    limit("replicas", replicas, MOST_REPLICAS)?;

    let requests = |step: &Step| {
        if let Step::Idle { rounds, .. } = *step {
            // Two merges, two compactions, two reads and a save.
            return 7 * u64::from(rounds);
        }
        let is_costly =
            |part: &&Step| part.update().is_none() || (reads_writer && step.bulk().is_some());
        let rounds = step.bulk().map_or(1, |bulk| bulk.count.into());
        let reads = match schedule.reads {
            Reads::EveryStep => replicas,
            Reads::Involved => replicas.min(step.replicas().count() as u64),
            Reads::AtEnd => 0,
        };
        rounds * step.first_round().iter().filter(is_costly).count() as u64 + reads
    };
    let work = schedule.steps.iter().zip(sizes);
    let work = work.map(|(step, size)| requests(step) * size).sum();
    limit("bytes of reads and states", work, MOST_WORK)
}
