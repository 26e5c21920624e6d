//! (a + b) + c reads as a + (b + c).

use super::{Definition, Findings, Need, Topic};
use crate::history::Term::{Merged, State};
use crate::history::{History, Probe};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "associativity",
    promise: "merge is associative",
    topic: Topic::Law,
    needs: &[Need::States],
    probes: &[&LEFT, &RIGHT],
    judge,
};

const LEFT: Probe = Probe {
    merges: &[State(0), State(1), State(2)],
    name: "({0} + {1}) + {2}",
};
const RIGHT: Probe = Probe {
    merges: &[State(0), Merged(&[State(1), State(2)])],
    name: "{0} + ({1} + {2})",
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    findings.expect_equal_probes(history, &[(&RIGHT, &LEFT)]);
}
