//! The state before an update adds nothing to the state after it.

use super::round_trip::COPY;
use super::{Definition, Findings, Need, Topic};
use crate::history::Term::{BeforeUpdate, State};
use crate::history::{History, Probe};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "inflation",
    promise: "an update only moves a state up, so the state before it adds nothing",
    topic: Topic::Law,
    needs: &[Need::States],
    probes: &[&COPY, &RAISED, &KEPT],
    judge,
};

const RAISED: Probe = Probe {
    merges: &[BeforeUpdate, State(0)],
    name: "{0} before its update + {0}",
};
const KEPT: Probe = Probe {
    merges: &[State(0), BeforeUpdate],
    name: "{0} + {0} before its update",
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    findings.expect_equal_probes(history, &[(&RAISED, &COPY), (&KEPT, &COPY)]);
}
