//! Judges the claims: from measurements to the blocks of the report.

mod convergence;
mod header;
mod mutants;
mod reach;
mod reads;
mod summary;

use header::header;
pub use summary::summary;

use super::words::list;
use super::{
    Block, Commands, Failure, Report, Row, Status, always_declined, constant_read, excuses,
    failures, missed_leaves, no_order, settles_late,
};
use crate::campaign::measurements::{
    Culprit, Measurements, Scope, Setup, Stop, SubjectSetup, SubjectTally,
};
use crate::check::{Check, Topic};
use crate::schedule::{Origin, Seeds};
use crate::story::Fact;

/// The blocks of the matrix, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Convergence,
    Mutants,
    Reference,
    Laws,
    Reach,
}

impl Section {
    fn all_in(scope: Scope) -> &'static [Self] {
        match scope {
            Scope::Run => &[
                Self::Convergence,
                Self::Mutants,
                Self::Reference,
                Self::Laws,
                Self::Reach,
            ],
            Scope::Mutants => &[Self::Mutants],
            Scope::Diff => &[Self::Reference],
        }
    }

    pub fn of(check: Check, scope: Scope) -> Self {
        match check.topic {
            Topic::Breakdown => Self::all_in(scope)[0],
            Topic::Convergence => Self::Convergence,
            Topic::Reference => Self::Reference,
            Topic::Law => Self::Laws,
        }
    }

    pub fn letter(self) -> char {
        char::from(b'A' + self as u8)
    }

    fn name(self) -> &'static str {
        [
            "convergence",
            "mutation teeth",
            "differential",
            "laws",
            "reach",
        ][self as usize]
    }
}

pub fn report(measurements: &Measurements, commands: &dyn Commands) -> Report {
    let mut matrix = Matrix {
        measurements,
        commands,
        misses: Vec::new(),
        doubts: Vec::new(),
    };
    let sections = Section::all_in(measurements.setup.scope).iter();
    let blocks = sections.map(|&section| matrix.block(section)).collect();
    let (mut failures, stories) = failures::of(measurements, commands);
    matrix.note_doubts(failures.is_empty());
    failures.extend(matrix.misses);
    let mut report = Report {
        title: "crdtkit evidence run".into(),
        header: header(measurements),
        blocks,
        stories,
        failures,
        doubts: matrix.doubts,
        warnings: measurements.saved.warnings.clone(),
        ..Report::default()
    };
    excuses::note(measurements, &mut report);
    for subject in &measurements.setup.subjects {
        // A test shows only warnings. The fields of a `document!` nearly always have some more.
        let is_two = matches!(subject.origin, Origin::Mixed | Origin::Pair);
        let lines = if is_two {
            &mut report.warnings
        } else {
            &mut report.header
        };
        lines.extend(super::one_sided(&subject.one_sided));
    }
    report.explained()
}

struct Matrix<'a> {
    measurements: &'a Measurements,
    commands: &'a dyn Commands,
    /// Claims that fail for something that never happened, and so have no counterexample.
    misses: Vec<Failure>,
    doubts: Vec<String>,
}

impl<'a> Matrix<'a> {
    fn block(&mut self, section: Section) -> Block {
        let Setup { subjects, laws, .. } = &self.measurements.setup;
        let is_pair = subjects
            .iter()
            .any(|subject| subject.origin == Origin::Pair);
        let claim = match section {
            Section::Convergence if subjects.iter().all(|it| it.settling().is_some()) => {
                ": once the cluster has settled, every replica reads the same".into()
            }
            Section::Convergence => {
                ": every replica equals the join of all pre-gossip states".into()
            }
            Section::Mutants => ": a broken merge must be caught by the same check".into(),
            Section::Reference if is_pair => {
                " of two implementations, and vs independent reference model".into()
            }
            Section::Reference => " vs independent reference model".into(),
            Section::Laws => format!(": {}", list(laws)),
            Section::Reach => ": the schedules meet each situation in which faults hide".into(),
        };
        let rows = match section {
            _ if self.measurements.stop == Some(Stop::FirstFailure) => self.first_failure(section),
            Section::Convergence => self.convergence(),
            Section::Mutants => self.mutants(),
            Section::Reference => self.reference(),
            Section::Laws => self.laws(),
            Section::Reach => self.reach(),
        };
        Block {
            id: section.letter(),
            claim: section.name().to_owned() + &claim,
            rows,
        }
    }

    /// The rows of a run that stopped at its first failure, and so has no counts.
    fn first_failure(&self, section: Section) -> Vec<Row> {
        let Measurements {
            setup,
            counterexamples,
            ..
        } = self.measurements;
        let mut rows = Vec::new();
        for found in counterexamples {
            let home = match found.culprit {
                Culprit::Subject(..) => Section::of(found.check, setup.scope),
                Culprit::Variant(index) if setup.variants[index].sound => Section::Mutants,
                Culprit::Variant(_) => continue,
            };
            if home == section {
                let text = format!("FAILED the {} check at seed {}", found.check, found.seed);
                rows.push(Row::new(&found.trace.subject, Status::Fail, text));
            }
        }
        if rows.is_empty() {
            rows.push(Row::skipped(
                "every row",
                "the run stopped at its first failure",
            ));
        }
        rows
    }

    fn subjects(&self) -> impl Iterator<Item = (&'a SubjectSetup, SubjectTally)> + use<'a> {
        let Measurements { setup, tally, .. } = self.measurements;
        setup.subjects.iter().map(|subject| {
            (
                subject,
                tally
                    .subjects
                    .get(&subject.label)
                    .cloned()
                    .unwrap_or_default(),
            )
        })
    }

    /// A row that begins `15/16 seeds`.
    fn seeds_row(&self, name: &str, [failed, known]: [u64; 2], rest: &str) -> Row {
        match self.measurements.tally.seeds {
            0 => Row::skipped(name, "no seed was run"),
            seeds => excuses::seeds_row(name, seeds, failed, known, rest),
        }
    }

    /// A row for something that should have happened at some seed, and did not.
    fn miss(&mut self, section: Section, name: &str, expected: &str, text: String) -> Row {
        let Measurements {
            setup,
            shard,
            stop,
            tally,
            counterexamples,
            ..
        } = self.measurements;
        if shard.is_some() {
            let text = "skipped: not in this shard; it is judged when the shards are combined";
            return Row::new(name, Status::Deferred, text);
        }
        // A subject that breaks down ends its seeds early, which explains a miss.
        let is_cut_short = stop.is_some()
            || !tally.known.is_empty()
            || counterexamples
                .iter()
                .any(|found| found.check.topic == Topic::Breakdown);
        if tally.seeds < Seeds::ENOUGH || setup.workload.is_reduced() || is_cut_short {
            self.doubts.push(format!("[{}] {name}", section.letter()));
            return Row::new(name, Status::Inconclusive, text + " (inconclusive)");
        }
        let only = setup.subjects.first().filter(|_| setup.subjects.len() == 1);
        self.misses.push(Failure {
            block: section.letter(),
            claim: section.name().into(),
            subject: name.into(),
            facts: vec![Fact::new("expected", expected), Fact::new("actual", &text)],
            rerun: self.commands.rerun(setup, only, &setup.seeds),
            ..Failure::default()
        });
        Row::new(name, Status::Fail, text)
    }

    fn note_doubts(&mut self, nothing_failed: bool) {
        let Measurements {
            setup, shard, stop, ..
        } = self.measurements;
        let mut hint = format!(
            "run at least {} seeds, with the default sizes and faults",
            Seeds::ENOUGH
        );
        let is_known = !self.measurements.tally.known.is_empty();
        if is_known {
            hint += "; known failures may also leave too little of each schedule";
        }
        let missed = std::mem::take(&mut self.doubts);
        if *stop == Some(Stop::Interrupted) {
            self.doubts.push("the run was interrupted".into());
        } else if nothing_failed && !missed.is_empty() {
            self.doubts
                .push(format!("not shown: {}; {hint}", missed.join(", ")));
        }
        let seeds = self.measurements.tally.seeds;
        if seeds == 0 && stop.is_none() {
            self.doubts
                .push("this shard has no seeds, so it shows nothing alone".into());
        }
        for (subject, tally) in self.subjects() {
            if nothing_failed && seeds > 0 && tally.constant_seeds == seeds {
                self.doubts.push(constant_read(&subject.label));
            }
            if let Some(settling) = subject
                .settling()
                .filter(|_| nothing_failed && tally.slow_schedules > 0)
            {
                self.doubts.push(settles_late(&subject.label, settling));
            }
            if nothing_failed && tally.inconclusive_schedules > 0 {
                self.doubts
                    .push(no_order(&subject.label, tally.inconclusive_seed));
            }
            let mut declined = subject.operations.clone();
            declined.retain(|operation| !tally.accepted.contains(operation));
            let is_whole = nothing_failed && shard.is_none() && stop.is_none();
            if is_whole && !declined.is_empty() {
                self.doubts.push(always_declined(&subject.label, &declined));
            } else if let Some(doubt) = self.undone(subject, &tally).filter(|_| is_whole) {
                self.doubts.push(doubt);
            } else if let Some(missed) = tally
                .missed_leaves
                .iter()
                .find(|it| is_whole && !it.is_empty())
            {
                self.doubts.push(missed_leaves(&subject.label, missed));
            }
        }
        // An injected mutant is known to be broken, so missing it must never look like a pass.
        for subject in setup
            .subjects
            .iter()
            .filter(|subject| subject.name != subject.label)
        {
            if nothing_failed && shard.is_none() && !is_known {
                self.doubts.push(format!(
                    "the injected {} was not caught; {hint}",
                    subject.name
                ));
            }
        }
    }
}
