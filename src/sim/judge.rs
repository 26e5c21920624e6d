//! Compares what a subject read with what its plan asserts.

use super::{Check, Plan};
use crate::subject::{Subject, SubjectError, Transcript};

/// What a read is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Against {
    /// An index into the plan's expectations.
    Spec(usize),
    /// Another read.
    Read(usize),
    /// The same read by the other implementation.
    Rival,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Violation {
    pub check: Check,
    /// The index of the step at which it shows.
    pub step: usize,
    /// The wrong read and its standard. A breakdown has none.
    pub read: Option<(usize, Against)>,
    /// False if only the states differ, or if the subject broke down.
    pub in_value: bool,
}

/// One plan, run on one subject and judged.
#[derive(Clone, Debug)]
pub struct Run {
    pub transcript: Transcript,
    /// At most one for each check: the first that shows in a value, or else the first.
    pub violations: Vec<Violation>,
}

impl Run {
    pub fn new(plan: &Plan, subject: &mut dyn Subject) -> Result<Self, SubjectError> {
        let mut transcript = subject.run(&plan.script)?;
        for reading in &mut transcript.readings {
            plan.kind.normalize(&mut reading.value);
            reading
                .rival
                .iter_mut()
                .for_each(|rival| plan.kind.normalize(rival));
        }
        let mut violations: Vec<_> = violations(plan, &transcript).collect();
        violations.sort_by_key(|violation| (violation.check, !violation.in_value));
        violations.dedup_by_key(|violation| violation.check);
        Ok(Self {
            transcript,
            violations,
        })
    }

    pub fn breakdown(&self) -> Option<Violation> {
        self.violation(Check::Crash).or(self.violation(Check::Hang))
    }

    pub fn violation(&self, check: Check) -> Option<Violation> {
        self.violations
            .iter()
            .copied()
            .find(|violation| violation.check == check)
    }
}

fn violations(plan: &Plan, transcript: &Transcript) -> impl Iterator<Item = Violation> {
    let readings = &transcript.readings;
    let wrong = |check, read: usize, against, in_value| Violation {
        check,
        step: plan.reads[read].step,
        read: Some((read, against)),
        in_value,
    };
    // A read that a breakdown prevented is not judged; the breakdown is.
    let asserted = plan.assertions.iter().filter_map(move |assertion| {
        let reading = readings.get(assertion.read)?;
        let (in_value, in_state) = match assertion.against {
            Against::Spec(index) => (!plan.expectations[index].allows(&reading.value), false),
            Against::Read(other) => {
                let other = readings.get(other)?;
                let states = reading.state.as_ref().zip(other.state.as_ref());
                (
                    reading.value != other.value,
                    states.is_some_and(|(ours, theirs)| ours != theirs),
                )
            }
            Against::Rival => return None,
        };
        (in_value || in_state)
            .then(|| wrong(assertion.check, assertion.read, assertion.against, in_value))
    });
    let difference = readings.iter().position(|reading| {
        reading
            .rival
            .as_deref()
            .is_some_and(|rival| *rival != reading.value)
    });
    let breakdown = transcript.breakdown.as_ref().map(|breakdown| Violation {
        check: if breakdown.hung {
            Check::Hang
        } else {
            Check::Crash
        },
        step: plan.step_of_request(breakdown.request),
        read: None,
        in_value: false,
    });
    let difference = difference.map(|read| wrong(Check::Difference, read, Against::Rival, true));
    asserted.chain(difference).chain(breakdown)
}
