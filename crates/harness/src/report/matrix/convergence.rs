//! Block [A].

use super::{Matrix, Section};
use crate::campaign::measurements::{Claim, SubjectTally};
use crate::check::Check;
use crate::report::{Row, Status};
use crate::schedule::Workload;

impl Matrix<'_> {
    pub(super) fn convergence(&mut self) -> Vec<Row> {
        let mut rows = Vec::new();
        let has_ensemble = self
            .measurements
            .shard
            .is_none_or(|shard| shard.number == 1)
            && self.measurements.tally.seeds > 0;
        for (
            subject,
            SubjectTally {
                failed_seeds,
                known_seeds,
                comparisons,
                slow_schedules,
                ..
            },
        ) in self.subjects()
        {
            let check = if subject.settling().is_some() {
                Check::Liveness
            } else {
                Check::Convergence
            };
            if let Some(reason) = subject.skipped_checks.get(&check) {
                rows.push(Row::skipped(&subject.label, reason));
                continue;
            }
            let row = |claim, rest: &str| {
                let counts = [failed_seeds.get(claim), known_seeds.get(claim)];
                self.seeds_row(&subject.label, counts, rest)
            };
            if let Some(settling) = subject.settling() {
                let (field, value) = settling.field();
                let mut row = row(
                    Claim::HostileConvergence,
                    &format!(" settle after faults, with `{field}` at {value}"),
                );
                if row.status == Status::Pass && slow_schedules > 0 {
                    let text = format!(
                        "{slow_schedules} schedules needed more than {} (inconclusive)",
                        settling.times(1)
                    );
                    row = Row::new(&subject.label, Status::Inconclusive, text);
                }
                rows.push(row);
                continue;
            }
            let (mut tidy, hostile) = (
                row(Claim::TidyConvergence, ""),
                row(Claim::HostileConvergence, " under faults"),
            );
            let diverged = failed_seeds.get(Claim::EnsembleConvergence) > 0;
            let is_known = known_seeds.get(Claim::EnsembleConvergence) > 0;
            let ensemble = match (diverged, has_ensemble) {
                (true, _) => "FAILED",
                (false, _) if is_known => "known failure",
                (false, true) => "converged",
                (false, false) => "skipped",
            };
            if tidy.status != Status::Skipped {
                tidy.text += &format!(
                    "  {}-replica ensemble: {ensemble}  {}",
                    Workload::ENSEMBLE_REPLICAS,
                    hostile.text
                );
            }
            if diverged || hostile.status == Status::Fail {
                tidy.status = Status::Fail;
            } else if tidy.status == Status::Pass && (is_known || hostile.status == Status::Known) {
                tidy.status = Status::Known;
            }
            if tidy.status == Status::Pass && comparisons.get(Check::Convergence) == 0 {
                let expected = "replicas gossip their way to the join at some seed";
                tidy = self.miss(
                    Section::Convergence,
                    &subject.label,
                    expected,
                    "never tried".into(),
                );
            }
            rows.push(tidy);
        }
        rows
    }
}
