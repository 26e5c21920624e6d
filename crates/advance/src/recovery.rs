//! Pinned runs. Safety alone would be met by a force push that never gets through; these show
//! that one which loses a race is refused, plans again and ends as it should.

use super::catalogue;
use super::instance::Instance;
use super::properties::Requirement;
use super::rules::{Action, Step};
use super::state::{Phase, Reply, Reported, State};

/// In every pinned run the force push under test is the second pusher's.
const FORCER: u8 = 1;

/// Far more than any pinned run takes.
const LONGEST_RUN: usize = 200;

/// What first tells the force pusher that it is out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It sees for itself that the chain it captured is gone.
    StalePlan,
    Request(Reply),
}

pub struct Pinned {
    pub name: &'static str,
    pub instance: Instance,
    /// Each pusher in turn takes steps, with no faults, until it is in the given phase. The force
    /// pusher then runs to its end.
    race: &'static [(u8, Phase)],
    pub refusal: Refusal,
    pub report: Reported,
}

/// What a pinned run did.
#[derive(Default)]
pub struct Run {
    pub steps: Vec<Step>,
    pub refusal: Option<Refusal>,
    pub replanned: bool,
    pub report: Option<Reported>,
    /// The run stops at the first violation.
    pub violated: Option<Requirement>,
}

#[rustfmt::skip]
pub fn all() -> Vec<Pinned> {
    use Phase::{Attempt, Done, Plan, Sent};
    use Refusal::{Request, StalePlan};
    use Reply::{HeadConflict, PackmapConflict};
    let pinned = |name, race, refusal| {
        Pinned { name, instance: catalogue::named(name), race, refusal, report: Reported::Success }
    };
    vec![
        pinned("gapNoopAny2", &[(FORCER, Sent), (0, Done)], Request(PackmapConflict)),
        pinned("gapAppendAny2", &[(FORCER, Attempt), (0, Done)], StalePlan),
        pinned("gapHttpAny2", &[(FORCER, Sent), (0, Done)], Request(PackmapConflict)),
        pinned("gapTwoAny3", &[(FORCER, Sent), (2, Done), (0, Done)], Request(PackmapConflict)),
        pinned("gapAppendTwoAny3", &[(FORCER, Attempt), (2, Done), (0, Done)], StalePlan),
        // The packmap is compared first, so a head conflict shows that the seed chain was back.
        pinned("gapAbaAny3", &[(FORCER, Plan), (0, Done), (FORCER, Sent), (2, Done)], Request(HeadConflict)),
        Pinned {
            name: "gapNoopAny2, attempts 1",
            instance: Instance { attempts: 1, ..catalogue::named("gapNoopAny2") },
            race: &[(FORCER, Plan), (0, Done)],
            refusal: StalePlan,
            report: Reported::Contended,
        },
    ]
}

impl Pinned {
    pub fn run(&self) -> Run {
        let instance = &self.instance;
        let (mut state, mut run) = (State::initial(instance), Run::default());
        for &(pusher, until) in self.race.iter().chain(&[(FORCER, Phase::Done)]) {
            while state.pusher(pusher).phase != until {
                let action = state.turn(instance, pusher).actions().first();
                let Some(&action) = action.filter(|_| run.steps.len() < LONGEST_RUN) else {
                    return run;
                };
                let step = Step { pusher, action };
                state = state.after(instance, step);
                run.note(step, &state);
                run.violated = (Requirement::INVARIANTS.into_iter())
                    .find(|claim| !claim.holds(instance, &state.world, |p| state.pusher(p)));
                if run.violated.is_some() {
                    return run;
                }
            }
        }
        run.report = state.pusher(FORCER).report;
        run
    }

    pub fn is_met_by(&self, run: &Run) -> bool {
        run.refusal == Some(self.refusal) && run.replanned && run.report == Some(self.report)
    }
}

impl Run {
    fn note(&mut self, step: Step, after: &State) {
        self.steps.push(step);
        if step.pusher != FORCER {
            return;
        }
        let me = after.pusher(FORCER);
        self.replanned |= step.action == Action::Begin && self.refusal.is_some();
        self.refusal = self.refusal.or(match (step.action, me.phase) {
            (Action::Attempt, Phase::Idle) => Some(Refusal::StalePlan),
            (Action::Receive, Phase::Idle | Phase::Attempt) => me.reply.map(Refusal::Request),
            _ => None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::super::variant::Variant;
    use super::*;

    #[test]
    fn no_pinned_run_is_met_without_the_guard() {
        for mut pinned in all() {
            assert!(pinned.is_met_by(&pinned.run()), "{}", pinned.name);
            pinned.instance = pinned.instance.with([Variant::Unguarded]);
            assert!(!pinned.is_met_by(&pinned.run()), "{}", pinned.name);
        }
    }

    #[test]
    fn only_the_head_guard_stops_the_aba_race() {
        let mut aba = all().into_iter().find(|p| p.name == "gapAbaAny3").unwrap();
        aba.instance = aba.instance.with([Variant::NoHeadGuard]);
        assert_eq!(aba.run().violated, Some(Requirement::DeltaTransfer));
    }
}
