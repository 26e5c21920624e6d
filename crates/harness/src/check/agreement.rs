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
    // That holds from one settling to the next too, which is all that tells on a server that
    // forgets if there is no oracle.
    let is_settled = |read| history.traffic.iter().all(|it| it.is_settled(read));
    let exact =
        (history.bounded_reads()).filter(|&(read, _, [sure, may])| sure == may && is_settled(read));
    for (read, _, [view, _]) in exact {
        match first_reads[view] {
            Some(first) => findings.expect_agreement(history, read, first),
            None => first_reads[view] = Some(read),
        }
    }
}
