//! Judges the claims: from measurements to the blocks of the report.

use super::words::list;
use super::{
    Block, Commands, Failure, Report, Row, Status, always_declined, constant_read, excuses,
    failures, too_few_rounds,
};
use crate::campaign::measurements::{
    Claim, Culprit, Measurements, Scope, Setup, Stop, SubjectSetup, SubjectTally, VariantSetup,
};
use crate::check::{Check, Need, Situation, Topic};
use crate::schedule::{Fault, Origin, Seeds, Workload};
use crate::story::Fact;

/// The blocks of the matrix, in order.
#[derive(Clone, Copy)]
pub enum Section {
    Convergence,
    Teeth,
    Reference,
    Laws,
    Reach,
}

impl Section {
    fn all_in(scope: Scope) -> &'static [Self] {
        match scope {
            Scope::Run => &[
                Self::Convergence,
                Self::Teeth,
                Self::Reference,
                Self::Laws,
                Self::Reach,
            ],
            Scope::Mutants => &[Self::Teeth],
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
        ..Report::default()
    };
    excuses::note(measurements, &mut report);
    report.explained()
}

fn header(measurements: &Measurements) -> Vec<String> {
    let Setup {
        seeds,
        workload,
        subjects,
        ..
    } = &measurements.setup;
    let Workload {
        replicas,
        ops,
        rounds,
        elements,
        faults,
    } = workload;
    let mut lines = vec![format!(
        "seeds {seeds}, {replicas} replicas x {ops} ops x {rounds} gossip rounds ({}x{} for the ensemble)",
        Workload::ENSEMBLE_REPLICAS,
        Workload::ENSEMBLE_OPS,
    )];
    if *elements != Workload::default().elements {
        lines.push(format!("elements: {elements}"));
    }
    if *faults != Fault::DEFAULT.into() {
        lines.push(format!("faults: {}", workload.fault_list()));
    }
    let injected = subjects
        .iter()
        .filter(|subject| subject.name != subject.label);
    lines.extend(
        injected.map(|subject| format!("injected: {} in place of {}", subject.name, subject.label)),
    );
    let ran = measurements.tally.seeds;
    if seeds.count() < Seeds::ENOUGH || workload.is_reduced() {
        lines.push(
            "a small run: fewer seeds, smaller sizes or fewer faults than the defaults".into(),
        );
    }
    lines.extend(
        measurements
            .shard
            .map(|shard| format!("shard {shard}: {ran} of these seeds")),
    );
    lines.extend(measurements.stop.map(|stop| match stop {
        Stop::Interrupted => format!("interrupted after {ran} seeds"),
        Stop::Hang => format!("stopped after {ran} seeds, since the subject hangs or floods"),
        Stop::FirstFailure => "stopped at the first failure, so no other claim is judged".into(),
    }));
    lines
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
            Section::Convergence if subjects.iter().all(|it| it.rounds.is_some()) => {
                ": once the cluster has settled, every replica reads the same".into()
            }
            Section::Convergence => {
                ": every replica equals the join of all pre-gossip states".into()
            }
            Section::Teeth => ": a broken merge must be caught by the same check".into(),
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
            Section::Teeth => self.teeth(),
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

    /// The rows of a run that counted nothing.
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
                Culprit::Variant(index) if setup.variants[index].sound => Section::Teeth,
                Culprit::Variant(_) => continue,
            };
            if home.letter() == section.letter() {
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
        } = self.measurements;
        if shard.is_some() {
            let text = "skipped: not in this shard; `crdtkit combine` judges it";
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
            if let Some(rounds) = subject.rounds.filter(|_| tally.slow_schedules > 0) {
                self.doubts.push(too_few_rounds(&subject.label, rounds));
            }
            let mut declined = subject.operations.clone();
            declined.retain(|operation| !tally.accepted.contains(operation));
            if nothing_failed && shard.is_none() && stop.is_none() && !declined.is_empty() {
                self.doubts.push(always_declined(&subject.label, &declined));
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

    fn convergence(&mut self) -> Vec<Row> {
        let mut rows = Vec::new();
        let has_ensemble = self
            .measurements
            .shard
            .is_none_or(|shard| shard.number == 1)
            && self.measurements.tally.seeds > 0;
        for (
            subject,
            SubjectTally {
                failed_seeds,
                known_seeds,
                comparisons,
                slow_schedules,
                ..
            },
        ) in self.subjects()
        {
            let check = Check::named(if subject.rounds.is_some() {
                "liveness"
            } else {
                "convergence"
            });
            if let Some(reason) = subject.skipped_checks.get(&check) {
                rows.push(Row::skipped(&subject.label, reason));
                continue;
            }
            let row = |claim, rest: &str| {
                let counts = [failed_seeds.get(claim), known_seeds.get(claim)];
                self.seeds_row(&subject.label, counts, rest)
            };
            if let Some(rounds) = subject.rounds {
                let mut row = row(
                    Claim::HostileConvergence,
                    &format!(" settle after faults, with `rounds` at {rounds}"),
                );
                if row.status == Status::Pass && slow_schedules > 0 {
                    let text = format!(
                        "{slow_schedules} schedules needed more than {rounds} rounds (inconclusive)"
                    );
                    row = Row::new(&subject.label, Status::Inconclusive, text);
                }
                rows.push(row);
                continue;
            }
            let (mut tidy, hostile) = (
                row(Claim::TidyConvergence, ""),
                row(Claim::HostileConvergence, " under faults"),
            );
            let diverged = failed_seeds.get(Claim::EnsembleConvergence) > 0;
            let is_known = known_seeds.get(Claim::EnsembleConvergence) > 0;
            let ensemble = match (diverged, has_ensemble) {
                (true, _) => "FAILED",
                (false, _) if is_known => "known failure",
                (false, true) => "converged",
                (false, false) => "skipped",
            };
            if tidy.status != Status::Skipped {
                tidy.text += &format!(
                    "  {}-replica ensemble: {ensemble}  {}",
                    Workload::ENSEMBLE_REPLICAS,
                    hostile.text
                );
            }
            if diverged || hostile.status == Status::Fail {
                tidy.status = Status::Fail;
            } else if tidy.status == Status::Pass && (is_known || hostile.status == Status::Known) {
                tidy.status = Status::Known;
            }
            if tidy.status == Status::Pass && comparisons.get(Check::named("convergence")) == 0 {
                let expected = "replicas gossip their way to the join at some seed";
                tidy = self.miss(
                    Section::Convergence,
                    &subject.label,
                    expected,
                    "never tried".into(),
                );
            }
            rows.push(tidy);
        }
        rows
    }

    fn teeth(&mut self) -> Vec<Row> {
        let Measurements { setup, tally, .. } = self.measurements;
        let mut rows: Vec<_> = setup
            .variants
            .iter()
            .map(|variant| self.variant_row(variant))
            .collect();
        if setup.left_out > 0 {
            rows.push(Row::skipped(
                format!("{} variants of other types", setup.left_out),
                "ruled out by --type",
            ));
        }
        let running = setup
            .variants
            .iter()
            .filter(|variant| variant.skipped.is_none());
        let mut checks: Vec<Check> = running.flat_map(|variant| variant.shows.clone()).collect();
        checks.sort();
        checks.dedup();
        if !checks.is_empty() && !setup.tells_stories {
            const NAME: &str = "checks that a mutant fails";
            let count = checks.len();
            checks.retain(|&check| {
                tally
                    .variants
                    .values()
                    .all(|variant| variant.caught_by.get(check) == 0)
            });
            rows.push(match checks.len() {
                0 => Row::new(NAME, Status::Pass, format!("{count}/{count}")),
                unshown => {
                    let text = format!(
                        "{}/{count}; never failed: {}",
                        count - unshown,
                        list(&checks)
                    );
                    self.miss(
                        Section::Teeth,
                        NAME,
                        "each check fails for some mutant",
                        text,
                    )
                }
            });
        }
        rows
    }

    fn variant_row(&mut self, variant: &VariantSetup) -> Row {
        const EXPECTED: &str =
            "caught at some seed, in the value read, where the real type is green";
        let (name, seeds) = (&variant.name, self.measurements.tally.seeds);
        let tally = self
            .measurements
            .tally
            .variants
            .get(name)
            .cloned()
            .unwrap_or_default();
        if let Some(reason) = &variant.skipped {
            return Row::skipped(name, reason);
        } else if variant.sound {
            return self.seeds_row(
                name,
                [tally.caught, 0],
                " survived, as a correct variant must",
            );
        }
        let yes = |holds| if holds { "yes" } else { "no" };
        let mut text = format!(
            "caught at {}/{seeds} seeds; semantic divergence: {}; real type green on those seeds: {}",
            tally.caught,
            yes(tally.caught_in_value > 0),
            yes(tally.real_failed == 0),
        );
        // Most mutants fail many checks, so the row names those that it is there for.
        let (aimed, others): (Vec<_>, Vec<_>) = tally
            .caught_by
            .keys()
            .partition(|check| variant.shows.contains(check));
        let checks = if aimed.is_empty() {
            &others[..others.len().min(2)]
        } else {
            &aimed
        };
        if !checks.is_empty() {
            text += &format!("; by {}", list(checks));
        }
        // A subject that refuses to go on under a sabotage may never get to read wrongly.
        match (tally.real_failed, tally.caught_in_value.max(tally.provoked)) {
            (0, 0) if tally.muted > 0 => {
                Row::skipped(name, "only a check that is switched off catches it")
            }
            (0, 0) => self.miss(Section::Teeth, name, EXPECTED, text),
            // The real type's own failure is listed already.
            (real_failed, _) => Row::new(name, Status::of(real_failed == 0), text),
        }
    }

    fn reference(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (subject, tally) in self.subjects() {
            let is_skipped = |check: &Check| subject.skipped_checks.contains_key(check);
            let (mut undeclared, rules): (Vec<_>, Vec<_>) =
                subject.rules.iter().copied().partition(is_skipped);
            undeclared.retain(|rule| !self.measurements.setup.switched_off.contains(rule));
            let has_only_peers =
                is_skipped(&Check::named("oracle")) && subject.origin != Origin::Pair;
            if has_only_peers
                && rules.is_empty()
                && subject.rounds.is_some()
                && tally.failed_seeds.get(Claim::Reference) == 0
            {
                rows.push(Row::skipped(
                    &subject.label,
                    "with no oracle, only block [A] judges a cluster",
                ));
                continue;
            }
            let rest = if !rules.is_empty() {
                format!(" agree; rules: {}", list(rules))
            } else if has_only_peers {
                " agree among replicas that saw the same updates".into()
            } else {
                " agree".into()
            };
            let failed = tally.failed_seeds.get(Claim::Reference);
            let known = tally.known_seeds.get(Claim::Reference);
            let is_reference = |topic| topic == Topic::Reference;
            rows.push(
                if has_only_peers && failed == 0 && self.measurements.setup.workload.replicas < 2 {
                    Row::skipped(
                        &subject.label,
                        "with no oracle, it needs 2 replicas or more",
                    )
                } else if failed == 0
                    && excuses::is_unjudged(self.measurements, subject, is_reference)
                {
                    Row::skipped(&subject.label, "no check is left to judge its reads")
                } else {
                    self.seeds_row(&subject.label, [failed, known], &rest)
                },
            );
            let others = subject
                .skipped_checks
                .keys()
                .filter(|check| check.topic == Topic::Reference && !undeclared.contains(check));
            rows.extend(others.filter_map(|&check| skipped_row(subject, check)));
            if !undeclared.is_empty() {
                let or_else = if subject.rounds.is_some() {
                    ", or to know which updates are concurrent"
                } else {
                    ""
                };
                rows.push(Row::skipped(
                    &subject.label,
                    &format!(
                        "these rules need the feature of their name{or_else}: {}",
                        list(undeclared)
                    ),
                ));
            }
        }
        rows
    }

    fn laws(&mut self) -> Vec<Row> {
        let all = &self.measurements.setup.laws;
        let mut rows = Vec::new();
        for (subject, tally) in self.subjects() {
            if subject.rounds.is_some() {
                rows.push(Row::skipped(
                    &subject.label,
                    "under `sync` there are no states to merge",
                ));
                continue;
            }
            let laws =
                (all.iter().copied()).filter(|law| !subject.skipped_checks.contains_key(law));
            let (tried, untried): (Vec<_>, Vec<_>) =
                laws.partition(|&law| tally.comparisons.get(law) > 0);
            let rest = format!(" keep {} laws", tried.len());
            let counts = [&tally.failed_seeds, &tally.known_seeds].map(|it| it.get(Claim::Laws));
            if tried.len() + untried.len() > 0 {
                rows.push(self.seeds_row(&subject.label, counts, &rest));
            }
            rows.extend(all.iter().filter_map(|&law| skipped_row(subject, law)));
            if !untried.is_empty() {
                let text = format!("never tried: {}", list(&untried));
                rows.push(self.miss(
                    Section::Laws,
                    &subject.label,
                    "each law is tried at some seed",
                    text,
                ));
            }
        }
        rows
    }

    fn reach(&mut self) -> Vec<Row> {
        let subjects: Vec<_> = self.subjects().collect();
        let mut rows = Vec::new();
        for situation in Situation::all() {
            let name = situation.title;
            let having = subjects.iter().filter_map(|(subject, tally)| {
                let excuse = if tally.seeds_that_met.get(situation) > 0 {
                    None
                } else if subject.is_sampled {
                    Some("not met in this sample; name a --type for all of its schedules")
                } else {
                    // Only an app knows what its updates can do, so no meeting of them can be demanded.
                    let is_shape = matches!(situation.needs, [Need::Shape(_)]);
                    (is_shape && !subject.operations.is_empty())
                        .then_some("the app's updates never met so")
                        .or(situation.excuse)
                };
                let reason = subject.situations.get(&situation)?.as_deref();
                Some((reason.or(excuse), tally))
            });
            let (skipped, counted): (Vec<_>, Vec<_>) =
                having.partition(|(reason, _)| reason.is_some());
            // Each type must meet it, so the row gives the type that met it least.
            let Some(least) = counted
                .iter()
                .map(|(_, tally)| tally.seeds_that_met.get(situation))
                .min()
            else {
                rows.extend(
                    skipped
                        .first()
                        .and_then(|(reason, _)| Some(Row::skipped(name, (*reason)?))),
                );
                continue;
            };
            let times = counted
                .iter()
                .map(|(_, tally)| tally.times_met.get(situation))
                .fold(0, u64::saturating_add);
            let text = format!(
                "met at {least}/{} seeds, {times} times",
                self.measurements.tally.seeds
            );
            rows.push(match least {
                0 => self.miss(
                    Section::Reach,
                    name,
                    "met at some seed, by each type that has it",
                    text,
                ),
                _ => Row::new(name, Status::Pass, text),
            });
        }
        rows
    }
}

fn skipped_row(subject: &SubjectSetup, check: Check) -> Option<Row> {
    let reason = subject.skipped_checks.get(&check)?;
    Some(Row::skipped(
        &subject.label,
        &format!("the {check} check {reason}"),
    ))
}
