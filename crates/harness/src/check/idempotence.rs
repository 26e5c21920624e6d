//! a + a reads as a.

use super::round_trip::COPY;
use super::{Definition, Findings, Need, Topic};
use crate::history::Term::State;
use crate::history::{History, Probe};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "idempotence",
    promise: "merge is idempotent",
    topic: Topic::Law,
    needs: &[Need::States],
    probes: &[&COPY, &TWICE],
    judge,
};

const TWICE: Probe = Probe {
    merges: &[State(0), State(0)],
    name: "{0} + {0}",
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    findings.expect_equal_probes(history, &[(&TWICE, &COPY)]);
}
