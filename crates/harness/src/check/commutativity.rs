//! a + b reads as b + a.

use super::{Definition, Findings, Need, Topic};
use crate::history::Term::State;
use crate::history::{History, Probe};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "commutativity",
    promise: "merge is commutative",
    topic: Topic::Law,
    needs: &[Need::States],
    probes: &[&A_B, &B_A],
    judge,
};

pub const A_B: Probe = Probe {
    merges: &[State(0), State(1)],
    name: "{0} + {1}",
};
const B_A: Probe = Probe {
    merges: &[State(1), State(0)],
    name: "{1} + {0}",
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    findings.expect_equal_probes(history, &[(&B_A, &A_B)]);
}
