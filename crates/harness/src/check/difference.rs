//! Two implementations that run side by side read the same.

use super::{Definition, Evidence, Findings, Topic};
use crate::history::{History, Reader};
use crate::spec::{Feature, Profile};

pub const CHECK: Definition = Definition {
    name: "difference",
    promise: "both implementations read the same after the same steps",
    topic: Topic::Reference,
    needs: &[],
    probes: &[],
    judge,
};

fn judge(history: &History, profile: &Profile, findings: &mut Findings) {
    for (index, read) in history.reads.iter().enumerate() {
        // In a gap, each may show more or less of what came early.
        let is_open =
            matches!(read.reader, Reader::Between { .. }) && profile.has(Feature::ReadInGap);
        if !is_open
            && read
                .rival
                .is_some_and(|rival| !history.values.are_equal(rival, read.value))
        {
            findings.report(read.step, true, || Evidence::Rival { read: index });
        }
    }
}
