//! Each read is one that the specification allows.

use super::{Definition, Evidence, Findings, Need, Topic};
use crate::history::{History, Reader};
use crate::spec::{Profile, allows, bounds, first_wrong_read};

pub const CHECK: Definition = Definition {
    name: "oracle",
    promise: "a replica reads what its specification says",
    topic: Topic::Reference,
    needs: &[Need::Oracle],
    probes: &[],
    judge,
};

fn judge(history: &History, profile: &Profile, findings: &mut Findings) {
    if profile.oracle().is_some() {
        history
            .bounded_reads()
            .for_each(|_| findings.count_comparison());
    }
    let between =
        bounds::first_fault(history, profile).map(|it| (it.read, it.expected, it.promise));
    let wrong = first_wrong_read(history, profile)
        .into_iter()
        .chain(between);
    if let Some((read, expected, promise)) = wrong.min() {
        let (path, culprits) = Default::default();
        findings.report(history.reads[read].step, true, || Evidence::Unexpected {
            read,
            expected,
            promise,
            path,
            culprits,
        });
    }
}

/// Whether the specification is known to allow this read.
pub fn is_allowed(history: &History, profile: &Profile, read: usize) -> bool {
    let (Reader::Replica(_, view) | Reader::Join(view)) = history.reads[read].reader else {
        return false;
    };
    allows(history, profile, view, &history.value(read))
}
