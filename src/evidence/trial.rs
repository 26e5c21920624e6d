//! One seed: its schedules, run on a subject and on each of its variants.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::measurements::{Claim, Culprit, Scope, Setup, SubjectTally, Tally};
use super::suite::{Body, Role, Suite, Variant};
use crate::interrupt::Watch;
use crate::schedule::{ensemble, hostile, tidy};
use crate::sim::{Case, Check, Plan, Run, Violation};
use crate::subject::{Sabotage, Subject, SubjectError};

/// Variants are many, and the long schedules would be most of their cost. This admits the default
/// tidy trial, and never the ensemble, so a count does not depend on which seed comes first.
const LONGEST_FOR_VARIANTS: usize = 320;

/// What some seeds have shown. Its size does not grow with their number.
#[derive(Default)]
pub struct Results {
    pub tally: Tally,
    /// Each with its seed.
    pub cases: BTreeMap<Culprit, (u64, Case)>,
    pub hung: bool,
}

impl Results {
    pub fn absorb(&mut self, other: Self) {
        self.tally.absorb(other.tally);
        self.hung |= other.hung;
        for (culprit, found) in other.cases {
            if self
                .cases
                .get(&culprit)
                .is_none_or(|(seed, _)| found.0 < *seed)
            {
                self.cases.insert(culprit, found);
            }
        }
    }
}

/// One suite on one seed.
pub struct Trial<'a> {
    pub setup: &'a Setup,
    pub suite: &'a Suite,
    /// The place of the suite in the setup.
    pub index: usize,
    pub seed: u64,
    pub subject: &'a mut dyn Subject,
    pub results: &'a mut Results,
    pub watch: Watch,
}

impl Trial<'_> {
    pub fn run(mut self) -> Result<(), SubjectError> {
        let (seed, profile, workload) = (self.seed, &self.suite.profile, &self.setup.workload);
        let mut schedules: Vec<_> = hostile(seed, profile, workload)
            .map(|s| (Claim::HostileConvergence, s))
            .collect();
        schedules.push((Claim::TidyConvergence, tidy(seed, profile, workload)));
        if seed == self.setup.seeds.first() && self.setup.scope == Scope::Run {
            schedules.push((
                Claim::EnsembleConvergence,
                ensemble(seed, profile, workload),
            ));
        }
        let plan = |(claim, schedule)| (claim, Arc::new(Plan::new(schedule, profile)));
        let plans: Vec<_> = schedules.into_iter().map(plan).collect();

        let mut failed = self.run_subject(&plans)?;
        let real_failed = !failed.is_empty();
        let short: Vec<_> = (plans.iter().map(|(_, plan)| plan))
            .filter(|plan| plan.schedule.steps.len() <= LONGEST_FOR_VARIANTS)
            .collect();
        for variant in &self.suite.variants {
            let index = self
                .setup
                .variants
                .iter()
                .position(|listed| listed.name == variant.name);
            if let Some(index) = index
                .filter(|&index| self.setup.variants[index].skipped.is_none() && !self.results.hung)
                && !self.run_variant(variant, index, &short, real_failed)?
            {
                failed.extend(every_claim(&plans));
            }
        }
        for claim in failed {
            self.tally().failed_seeds.add(claim, 1);
        }
        Ok(())
    }

    /// Each plan comes with the row that its convergence belongs to. Returns the rows that failed.
    fn run_subject(
        &mut self,
        plans: &[(Claim, Arc<Plan>)],
    ) -> Result<BTreeSet<Claim>, SubjectError> {
        let mut failed = BTreeSet::new();
        let mut is_constant = true;
        let mut met = BTreeSet::new();
        for (convergence, plan) in plans {
            let run = judge(plan, self.subject, self.watch)?;
            let readings = &run.transcript.readings;
            is_constant &= readings
                .windows(2)
                .all(|pair| pair[0].value == pair[1].value);
            let tally = self.tally();
            plan.assertions
                .iter()
                .for_each(|assertion| tally.comparisons.add(assertion.check, 1));
            for (&situation, &times) in &plan.reach {
                tally.times_met.add(situation, times);
                tally
                    .seeds_that_met
                    .add(situation, met.insert(situation).into());
            }
            for &violation in &run.violations {
                match violation.check.block() {
                    Some('C') => failed.extend([Claim::Reference]),
                    Some(_) if self.setup.scope == Scope::Diff => continue,
                    Some('A') => failed.extend([*convergence]),
                    Some(_) => failed.extend([Claim::Laws]),
                    // The seed ends here, so none of its claims has been shown.
                    None => failed.extend(every_claim(plans)),
                }
                self.keep(
                    Culprit::Subject(self.index, violation.check),
                    plan,
                    &run,
                    violation,
                );
            }
            if let Some(breakdown) = run.transcript.breakdown {
                self.results.hung |= breakdown.hung;
                break;
            }
        }
        self.tally().constant_seeds += u64::from(is_constant);
        Ok(failed)
    }

    /// Whether the breakdown in `run` repeats under the sabotage and not without. Any other is
    /// the subject's own, and is kept as its failure.
    fn is_provoked(
        &mut self,
        sabotage: Sabotage,
        plan: &Arc<Plan>,
        run: &Run,
        breakdown: Violation,
    ) -> Result<bool, SubjectError> {
        let again = judge(plan, &mut sabotage.of(&mut *self.subject), self.watch)?;
        let honest = judge(plan, self.subject, self.watch)?;
        let (run, own) = match honest.breakdown() {
            Some(own) => (&honest, own),
            None if again.breakdown() == Some(breakdown) => return Ok(true),
            None => (run, breakdown),
        };
        self.results.hung |= own.check == Check::Hang;
        self.keep(Culprit::Subject(self.index, own.check), plan, run, own);
        Ok(false)
    }

    /// Returns whether the real subject, which a sabotage uses too, held up.
    fn run_variant(
        &mut self,
        variant: &Variant,
        index: usize,
        plans: &[&Arc<Plan>],
        real_failed: bool,
    ) -> Result<bool, SubjectError> {
        let (mut checks, mut in_value) = (BTreeSet::new(), false);
        for plan in plans {
            let run = match &variant.body {
                Body::Own(factory) => judge(plan, &mut *factory(), self.watch)?,
                Body::Sabotaged(_) if !Sabotage::suits(&plan.script) => continue,
                Body::Sabotaged(sabotage) => {
                    judge(plan, &mut sabotage.of(&mut *self.subject), self.watch)?
                }
            };
            if let Body::Sabotaged(sabotage) = variant.body
                && let Some(breakdown) = run.breakdown()
                && !self.is_provoked(sabotage, plan, &run, breakdown)?
            {
                return Ok(false);
            }
            checks.extend(run.violations.iter().map(|violation| violation.check));
            let visible = run.violations.iter().find(|violation| violation.in_value);
            in_value |= visible.is_some();
            let told = match variant.role {
                Role::Sound => run.violations.first(),
                Role::Broken(_) => visible.filter(|_| self.setup.tells_stories),
            };
            told.into_iter()
                .for_each(|&violation| self.keep(Culprit::Variant(index), plan, &run, violation));
            let is_shown = matches!(variant.role, Role::Broken(shows) if shows.iter().all(|check| checks.contains(check)));
            if (in_value && is_shown) || checks.contains(&Check::Hang) {
                break;
            }
        }
        let tally = self
            .results
            .tally
            .variants
            .entry(variant.name.clone())
            .or_default();
        tally.caught += u64::from(!checks.is_empty());
        tally.caught_in_value += u64::from(in_value);
        tally.real_failed += u64::from(real_failed && !checks.is_empty());
        checks
            .into_iter()
            .for_each(|check| tally.caught_by.add(check, 1));
        Ok(true)
    }

    fn tally(&mut self) -> &mut SubjectTally {
        self.results
            .tally
            .subjects
            .entry(self.suite.profile.name.clone())
            .or_default()
    }

    /// Keeps the first case of each kind in this seed.
    fn keep(&mut self, culprit: Culprit, plan: &Arc<Plan>, run: &Run, violation: Violation) {
        let case = || {
            (
                self.seed,
                Case {
                    plan: plan.clone(),
                    run: run.clone(),
                    violation,
                },
            )
        };
        self.results.cases.entry(culprit).or_insert_with(case);
    }
}

fn every_claim(plans: &[(Claim, Arc<Plan>)]) -> impl Iterator<Item = Claim> {
    let convergences = plans.iter().map(|(claim, _)| *claim);
    convergences.chain([Claim::Reference, Claim::Laws])
}

fn judge(plan: &Plan, subject: &mut dyn Subject, watch: Watch) -> Result<Run, SubjectError> {
    if watch.is_raised() {
        Err(SubjectError::Interrupted)
    } else {
        Run::new(plan, subject)
    }
}
