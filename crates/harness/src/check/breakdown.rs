//! The subject answers every request.

use super::{Check, Definition, Evidence, Findings, Need, Topic};
use crate::history::{Cause, History};

pub const CRASH: Definition = Definition {
    name: "crash",
    promise: "every request of a valid schedule succeeds",
    topic: Topic::Breakdown,
    needs: &[],
    probes: &[],
    judge: |history, _, findings| judge(history, Cause::Crash, findings),
};

pub const HANG: Definition = Definition {
    name: "hang",
    promise: "every request is answered in time",
    judge: |history, _, findings| judge(history, Cause::Hang, findings),
    ..CRASH
};

pub const STORM: Definition = Definition {
    name: "storm",
    promise: "with no tick and no update, the messages come to an end",
    needs: &[Need::Sync],
    judge: |history, _, findings| judge(history, Cause::Storm, findings),
    ..CRASH
};

pub const FLOOD: Definition = Definition {
    name: "flood",
    promise: "the messages of a schedule stay within their limits",
    judge: |history, _, findings| judge(history, Cause::Flood, findings),
    ..STORM
};

impl Check {
    /// Whether each of its findings takes so long that a run stops at the first.
    pub fn is_slow_to_fail(self) -> bool {
        matches!(self, Self::Hang | Self::Flood)
    }
}

fn judge(history: &History, kind: Cause, findings: &mut Findings) {
    if let Some(breakdown) = history
        .breakdown
        .as_ref()
        .filter(|breakdown| breakdown.kind == kind)
    {
        findings.report(breakdown.step, false, || Evidence::Breakdown);
    }
}
