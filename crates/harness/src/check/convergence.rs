//! Gossip brings every replica to the same place as one merge of everything.

use std::collections::BTreeMap;

use super::{Definition, Findings, Need, Topic};
use crate::history::{History, Read, Reader};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "convergence",
    promise: "after gossip, every replica equals the join of all pre-gossip states",
    topic: Topic::Convergence,
    needs: &[Need::NoSync, Need::PEERS],
    probes: &[],
    judge,
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    let Some(&Read {
        step,
        reader: Reader::Join(everything),
        ..
    }) = history.reads.last()
    else {
        return;
    };
    let last_reads: BTreeMap<_, _> = (history.reads_at(step))
        .filter_map(|read| {
            history.reads[read]
                .replica()
                .map(|(replica, view)| (replica, (read, view)))
        })
        .collect();
    for (read, _) in last_reads
        .into_values()
        .filter(|&(_, view)| view == everything)
    {
        findings.expect_agreement(history, read, history.reads.len() - 1);
    }
}
