//! The counterexamples of a run as the entries under FAILURES.

use super::matrix::Saver;
use super::measurements::{Counterexample, Culprit, Measurements, Scope, Setup, SubjectSetup};
use super::report::{Fact, Failure, Story};
use super::words::list;
use crate::schedule::{Origin, Seeds, Workload};
use crate::sim::Check;

/// The failures, and the stories of the mutants that were asked for.
pub fn of(measurements: &Measurements, save: Saver) -> (Vec<Failure>, Vec<Story>) {
    let Measurements {
        setup,
        counterexamples,
        ..
    } = measurements;
    let (mut failures, mut stories) = (Vec::new(), Vec::new());
    for (index, found) in counterexamples.iter().enumerate() {
        let subject = match found.culprit {
            Culprit::Subject(index, _) => setup.subjects.get(index),
            Culprit::Variant(index) => match setup.variants.get(index) {
                Some(variant) if variant.sound => setup
                    .subjects
                    .iter()
                    .find(|subject| subject.label == variant.of),
                _ => {
                    stories.push(found.story.clone());
                    continue;
                }
            },
        };
        // One fault often fails several checks in the same few steps, and is told once.
        let is_twin = |other: &&Counterexample| {
            other.trace.subject == found.trace.subject
                && other.trace.schedule() == found.trace.schedule()
        };
        if counterexamples[..index].iter().any(|other| is_twin(&other)) {
            continue;
        }
        let twins = counterexamples[index + 1..].iter().filter(is_twin);
        let twins: Vec<_> = twins
            .map(|twin| format!("[{}] {}", block(twin.check, setup.scope), twin.check))
            .collect();
        failures.push(Failure {
            block: block(found.check, setup.scope),
            claim: found.check.to_string(),
            subject: found.trace.subject.clone(),
            seed: Some(found.seed),
            facts: (!twins.is_empty())
                .then(|| Fact::new("also fails", twins.join(", ")))
                .into_iter()
                .collect(),
            story: Some(found.story.clone()),
            rerun: rerun(setup, subject, &Seeds::of(found.seed..=found.seed)),
            replay: save(found),
        });
    }
    (failures, stories)
}

/// A breakdown goes under the first block that is printed.
fn block(check: Check, scope: Scope) -> char {
    check.block().unwrap_or(match scope {
        Scope::Run => 'A',
        Scope::Mutants => 'B',
        Scope::Diff => 'C',
    })
}

/// The command that runs these seeds again, on one subject or on all. A library user has none.
pub fn rerun(setup: &Setup, subject: Option<&SubjectSetup>, seeds: &Seeds) -> Option<String> {
    let is_pair = subject.is_some_and(|subject| subject.origin == Origin::Pair);
    let mut command = format!(
        "crdtkit {} --seeds {seeds}",
        if is_pair { "diff" } else { "run" }
    );
    if let Some(subject) = subject {
        command += &format!(" {}", subject.selector.as_ref()?);
    }
    let (ours, usual) = (&setup.workload, Workload::default());
    for (flag, size, usual) in [
        ("replicas", ours.replicas, usual.replicas),
        ("ops", ours.ops, usual.ops),
        ("rounds", ours.rounds, usual.rounds),
        ("elements", ours.elements, usual.elements),
    ] {
        if size != usual {
            command += &format!(" --{flag} {size}");
        }
    }
    if ours.faults != usual.faults {
        command += &format!(" --faults {}", fault_list(ours));
    }
    Some(command)
}

/// As `--faults` takes it.
pub fn fault_list(workload: &Workload) -> String {
    if workload.faults.is_empty() {
        "none".into()
    } else {
        list(&workload.faults).replace(' ', "")
    }
}
