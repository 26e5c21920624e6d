//! A read is what the trace says it must be.

use super::{Definition, Evidence, Findings, Topic};
use crate::history::{Happening, History};
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "expectation",
    promise: "a replica reads what the trace expects",
    topic: Topic::Reference,
    needs: &[],
    probes: &[],
    judge,
};

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    for happening in &history.happenings {
        if let Happening::Expected(read, expected) = *happening
            && let Some(actual) = history.reads.get(read)
        {
            findings.count_comparison();
            if !history.values.are_equal(actual.value, expected) {
                findings.report(actual.step, true, || Evidence::Stated {
                    read,
                    value: expected,
                });
            }
        }
    }
}
