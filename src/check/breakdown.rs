//! The subject answers every request.

use super::{Definition, Evidence, Findings, Topic};
use crate::history::History;

pub const CRASH: Definition = Definition {
    name: "crash",
    promise: "every request of a valid schedule succeeds",
    topic: Topic::Breakdown,
    needs: &[],
    probes: &[],
    judge: |history, _, findings| judge(history, false, findings),
};

pub const HANG: Definition = Definition {
    name: "hang",
    promise: "every request is answered in time",
    judge: |history, _, findings| judge(history, true, findings),
    ..CRASH
};

fn judge(history: &History, hung: bool, findings: &mut Findings) {
    if let Some(breakdown) = history
        .breakdown
        .as_ref()
        .filter(|breakdown| breakdown.hung == hung)
    {
        findings.report(breakdown.step, false, || Evidence::Breakdown);
    }
}
