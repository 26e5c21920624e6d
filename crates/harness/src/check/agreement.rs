//! A read depends only on the updates that have been seen.

use super::{Definition, Findings, Topic, liveness};
use crate::history::History;
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "agreement",
    promise: "replicas that have seen the same updates read the same",
    topic: Topic::Reference,
    needs: &[],
    probes: &[],
    judge,
};

fn judge(history: &History, profile: &Profile, findings: &mut Findings) {
    // Only after settling is it known that members of a cluster have seen the same.
    (liveness::CHECK.judge)(history, profile, findings);
    let mut first_reads = vec![None; history.views.len()];
    for (read, _, view) in history.replica_reads() {
        match first_reads[view] {
            Some(first) => findings.expect_agreement(history, read, first),
            None => first_reads[view] = Some(read),
        }
    }
}
