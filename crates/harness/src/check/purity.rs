//! Merging an object leaves that object as it was.

use super::{Definition, Findings, Need, Topic};
use crate::history::Term::Live;
use crate::history::{Happening, History, Probe};
use crate::spec::{Feature, Profile};

pub const CHECK: Definition = Definition {
    name: "purity",
    promise: "merging leaves its argument alone",
    topic: Topic::Law,
    needs: &[Need::States, Need::Feature(Feature::LiveMerge)],
    probes: &[&LIVE],
    judge,
};

pub const LIVE: Probe = Probe {
    merges: &[Live(0), Live(1)],
    name: "{0} + {1} merged as live objects",
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    for (step, &happening) in history.happenings.iter().enumerate() {
        if let Happening::Lent(replica) = happening {
            let (before, after) = history.reads_around(step, replica).unzip();
            findings.expect_same(history, after, before);
        } else if happening == Happening::Probed {
            // If the probe shared state with its first argument, its later merges changed that replica.
            let mut reads = history.reads_at(step);
            let after = history.probe_at(step, &LIVE).map(|live| live + 1);
            findings.expect_same(
                history,
                after.filter(|after| reads.contains(after)),
                reads.next(),
            );
        }
    }
}
