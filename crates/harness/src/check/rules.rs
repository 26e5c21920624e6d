//! Each rule of a specification is a check under its own name. The specification tries all of
//! them in one pass.

use super::{Check, Definition, Evidence, Findings, Need, Topic};
use crate::history::History;
use crate::spec::{Breach, Kind, Profile};

pub fn checks() -> Vec<Definition> {
    let mut checks = Vec::<Definition>::new();
    for &rule in Kind::ALL.iter().flat_map(|kind| kind.data_type().rules()) {
        if checks.iter().all(|check| check.name != rule.name) {
            checks.push(Definition {
                name: rule.name,
                promise: rule.promise,
                topic: Topic::Reference,
                needs: vec![Need::Rule(rule)].leak(),
                probes: &[],
                judge: |_, _, _| {},
            });
        }
    }
    checks
}

pub fn judge(history: &History, profile: &Profile, findings: &mut Findings) {
    for Breach {
        rule,
        read,
        expected,
        promise,
        path,
        culprits,
    } in profile.data_type().judge(history, profile).0
    {
        findings.turn_to(Check::named(rule.name));
        let evidence = Evidence::Unexpected {
            read,
            expected,
            promise,
            path,
            culprits,
        };
        findings.report(history.reads[read].step, true, || evidence);
    }
}
