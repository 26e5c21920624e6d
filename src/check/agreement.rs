//! A read depends only on the updates that have been seen.

use super::{Definition, Findings, Need, Topic};
use crate::history::History;
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "agreement",
    promise: "replicas that have seen the same updates read the same",
    topic: Topic::Reference,
    needs: &[Need::NoSync],
    probes: &[],
    judge,
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    let mut first_reads = vec![None; history.views.len()];
    for (read, _, view) in history.replica_reads() {
        match first_reads[view] {
            Some(first) => findings.expect_agreement(history, read, first),
            None => first_reads[view] = Some(read),
        }
    }
}
