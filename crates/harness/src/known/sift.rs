//! Sorts the failures of a schedule into known and new.
//!
//! A check reports only its first finding, and a crash ends a schedule, so a known fault can hide
//! a new one behind it. So a schedule with a known failure is run again without each kind of step
//! that the failure needs, and whatever still fails is sorted in turn.
//!
//! An `expect` holds only after the very steps before it. So its failure is sorted unshrunk, and a
//! schedule that has lost other steps loses every `expect`.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{kind_of, kinds_in};
use super::{Entry, Known};
use crate::check::{Check, Evidence, Topic};
use crate::history::Value;
use crate::interrupt::Watch;
use crate::schedule::{Schedule, Step};
use crate::sim::{Case, Depth, Run, Standing, shrink_on};
use crate::spec::Profile;
use crate::story;
use crate::subject::{Subject, SubjectError};

/// The steps that one sifter may run. Counted and not timed, to be repeatable.
const STEP_BUDGET: usize = 20_000_000;
/// Between a trace's `expect`s and its reads. A subject that does not repeat has no end of them.
const MOST_DIFFERENCES: usize = 100;

/// Each seed or trace gets a new one, so that no result depends on which others ran before.
pub struct Sifter<'a> {
    known: &'a Known,
    name: &'a str,
    profile: &'a Profile,
    watch: Watch,
    steps_left: usize,
    /// The checks that have a new failure already.
    failed: BTreeSet<Check>,
    /// The first case of each entry, by its index.
    pub met: BTreeMap<usize, Case>,
    /// Entries for the new failures, if they were asked for.
    pub proposed: Vec<Entry>,
    /// Whether a budget ran out before some failure was sorted.
    pub is_undecided: bool,
}

#[derive(Default)]
pub struct Sifted {
    pub new: Vec<Case>,
    /// The checks that failed, but not with a failure that is sure to be new.
    pub excused: BTreeSet<Check>,
}

impl Sifted {
    pub fn all_new(schedule: &Schedule, run: &Run, is_judged: impl Fn(Check) -> bool) -> Self {
        let found = run.findings.iter().filter(|it| is_judged(it.check));
        Self {
            new: found.map(|finding| run.case(schedule, finding)).collect(),
            excused: BTreeSet::new(),
        }
    }
}

type Outcome<T> = Result<T, SubjectError>;

impl<'a> Sifter<'a> {
    pub fn new(known: &'a Known, name: &'a str, profile: &'a Profile, watch: Watch) -> Self {
        Self {
            known,
            name,
            profile,
            watch,
            steps_left: STEP_BUDGET,
            failed: BTreeSet::new(),
            met: BTreeMap::new(),
            proposed: Vec::new(),
            is_undecided: false,
        }
    }

    /// Sorts the findings of `run`, and those that they hide, for the checks that are judged.
    pub fn sift(
        &mut self,
        schedule: &Schedule,
        run: &Run,
        subject: &mut (dyn Subject + 'static),
        is_judged: impl Fn(Check) -> bool,
    ) -> Outcome<Sifted> {
        let mut sifted = Sifted::default();
        let found = Sifted::all_new(schedule, run, &is_judged).new.into_iter();
        // Each with the kinds of step that were dropped from its schedule.
        let mut cases: Vec<_> = found.map(|case| (case, BTreeSet::new())).collect();
        let mut tried = BTreeSet::new();
        while let Some((case, dropped_kinds)) = cases.pop() {
            let check = case.finding.check;
            if check == Check::Expectation {
                self.sort_expects(case, subject, &mut sifted)?;
                continue;
            }
            for kind in self.sort(case, subject, &mut sifted)? {
                let mut dropped_kinds: BTreeSet<String> = dropped_kinds.clone();
                dropped_kinds.insert(kind);
                let is_kept = |step: &&Step| {
                    let mut kinds = step.first_round().iter().filter_map(kind_of);
                    !(matches!(step, Step::Expect { .. })
                        || kinds.any(|kind| dropped_kinds.contains(kind)))
                };
                let rest = schedule.steps.iter().filter(is_kept).cloned().collect();
                let rest = schedule.with_steps(rest);
                if !tried.insert((check, dropped_kinds.clone())) || !self.can_run(&rest) {
                    continue;
                }
                self.spend(rest.length());
                let run = Run::new(&rest, self.profile, subject)?;
                // A breakdown hides the rest of its schedule from every check.
                let was_hidden = |other: Check| {
                    other == check || [check, other].iter().any(|it| it.topic == Topic::Breakdown)
                };
                for finding in run.findings.iter() {
                    if is_judged(finding.check) && was_hidden(finding.check) {
                        cases.push((run.case(&rest, finding), dropped_kinds.clone()));
                    }
                }
                if run.has_hung() {
                    let hangs = cases.into_iter().map(|(case, _)| case);
                    sifted.new.extend(hangs.filter(Case::is_hang));
                    return Ok(sifted);
                }
            }
        }
        Ok(sifted)
    }

    /// A prefix of the schedule that the subject passes. Mutants run on this, so that a known fault
    /// of the subject does not count as catching them.
    pub fn passing_prefix(
        &self,
        schedule: &Schedule,
        run: &Run,
        subject: &mut dyn Subject,
    ) -> Outcome<Option<Schedule>> {
        let first_fault = |run: &Run| run.findings.iter().map(|finding| finding.step).min();
        let Some(mut length) = first_fault(run) else {
            return Ok(Some(schedule.clone()));
        };
        loop {
            let start = schedule.with_steps(schedule.steps[..length].into());
            if !self.can_run(&start) {
                return Ok(None);
            }
            match first_fault(&Run::new(&start, self.profile, subject)?) {
                Some(step) => length = step.min(length / 2),
                None => return Ok(Some(start)),
            }
        }
    }

    /// Sorts each difference from an `expect`, by expecting the one before it that is known.
    fn sort_expects(
        &mut self,
        mut case: Case,
        subject: &mut (dyn Subject + 'static),
        sifted: &mut Sifted,
    ) -> Outcome<()> {
        for _ in 0..MOST_DIFFERENCES {
            let rest = expecting_the_difference(&case, self.profile);
            if self.sort(case, subject, sifted)?.is_empty() {
                return Ok(());
            }
            self.spend(rest.length());
            let run = Run::new(&rest, self.profile, subject)?;
            let mut findings = run.findings.iter();
            match findings.find(|it| it.check == Check::Expectation) {
                Some(finding) => case = run.case(&rest, finding),
                None => return Ok(()),
            }
        }
        self.is_undecided = true;
        Ok(())
    }

    /// Adds the case to `sifted`, as new or excused. Returns the kinds of step to run its schedule
    /// without, one at a time, to find the failures that it hides.
    fn sort(
        &mut self,
        case: Case,
        subject: &mut (dyn Subject + 'static),
        sifted: &mut Sifted,
    ) -> Outcome<BTreeSet<String>> {
        let check = case.finding.check;
        let is_listed = |entry: &Entry| entry.is_about(self.name, check);
        let may_be_known =
            self.known.entries.iter().any(is_listed) && !self.failed.contains(&check);
        if case.is_hang() || !(may_be_known || self.known.proposes_entries) {
            sifted.new.push(case);
            return Ok(BTreeSet::new());
        }
        let (mut case, mut needed) = (case, None);
        // Dropping steps is cheap and mostly enough.
        for depth in [Depth::Drops, Depth::Whole] {
            let mut standing = Standing::Unfinished;
            if self.steps_left > 0 && check == Check::Expectation {
                standing = Standing::Minimal;
            } else if self.steps_left > 0 {
                let spent;
                (case, standing, spent) = shrink_on(case, self.profile, subject, depth, self.watch);
                self.spend(spent);
            }
            match standing {
                _ if self.watch.is_raised() => return Err(SubjectError::Interrupted),
                Standing::Minimal => {}
                Standing::Nondeterministic => break,
                Standing::Unfinished => {
                    self.is_undecided = true;
                    sifted.excused.insert(check);
                    return Ok(BTreeSet::new());
                }
            }
            let needed = needed.get_or_insert_with(|| kinds_in(&case));
            let ending = story::tell(self.name, self.profile, &case, standing).ending;
            let fits = |entry: &Entry| entry.fits(self.name, &case, &ending);
            let entries = self.known.entries.iter().enumerate();
            let fitting: Vec<_> = entries.filter(|(_, entry)| fits(entry)).collect();
            if !fitting.is_empty() {
                for (index, _) in fitting {
                    self.met.entry(index).or_insert_with(|| case.clone());
                }
                sifted.excused.insert(check);
                return Ok(needed.clone());
            } else if self.proposed.iter().any(fits) {
                break;
            } else if self.known.proposes_entries && depth == Depth::Whole {
                let entry = Entry::describing(self.name, &case, &ending);
                self.proposed
                    .extend(entry.validate().is_ok().then_some(entry));
            }
        }
        self.failed.insert(check);
        sifted.new.push(case);
        Ok(needed
            .filter(|_| self.known.proposes_entries)
            .unwrap_or_default())
    }

    fn can_run(&self, schedule: &Schedule) -> bool {
        !schedule.steps.is_empty() && schedule.validate(self.profile).is_ok()
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }
}

/// The schedule with the failed `expect` mended at the path that its story tells.
fn expecting_the_difference(case: &Case, profile: &Profile) -> Schedule {
    let mut schedule = case.schedule.clone();
    if let Evidence::Stated { read, value } = case.finding.evidence
        && let Step::Expect { value: stated, .. } = &mut schedule.steps[case.finding.step]
    {
        let (actual, expected) = (case.history.value(read), case.history.values.get(value));
        let path = profile.data_type().wording().difference(&actual, &expected);
        *stated = patched(&expected, &actual, &path);
    }
    schedule
}

fn patched(expected: &Value, actual: &Value, path: &[String]) -> Value {
    let Some((name, rest)) = path.split_first() else {
        return actual.clone();
    };
    let part = expected.get(name).unwrap_or(&Value::NULL);
    let part = (actual.get(name)).map(|actual| (name.into(), patched(part, actual, rest)));
    let fields = expected.fields().unwrap_or_default().iter();
    Value::object(fields.filter(|it| it.0 != *name).cloned().chain(part))
}
