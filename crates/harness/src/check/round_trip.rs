//! Saving and loading changes nothing.

use super::commutativity::A_B;
use super::purity::LIVE;
use super::{Definition, Findings, Need, Topic};
use crate::history::Term::State;
use crate::history::{Happening, History, Probe};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "round-trip",
    promise: "a round trip through the saved state changes nothing, now or in later merges",
    topic: Topic::Law,
    needs: &[Need::States],
    probes: &[&COPY, &A_B, &LIVE],
    judge,
};

pub const COPY: Probe = Probe {
    merges: &[State(0)],
    name: "a copy of {0} made from its saved state",
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    for (step, &happening) in history.happenings.iter().enumerate() {
        if let Happening::Restarted(replica) = happening {
            let (before, after) = history.reads_around(step, replica).unzip();
            findings.expect_same(history, after, before);
        } else if happening == Happening::Probed {
            let probe = |probe| history.probe_at(step, probe);
            findings.expect_same(history, probe(&COPY), history.reads_at(step).next());
            findings.expect_same(history, probe(&A_B), probe(&LIVE));
        }
    }
}
