//! Gives a finished schedule its random seed and its slow clocks, so that they serve every plan.

use super::{Family, Plan};
use crate::schedule::{Fault, Schedule, Step, Workload};
use crate::spec::{Dice, Feature, Profile};

/// Far from the streams of the plans and of the sides.
const FIRST_STREAM: u64 = 1 << 49;

impl Schedule {
    /// `place` tells the schedules of one seed apart.
    pub(super) fn with_drawn_clocks(
        mut self,
        (seed, place): (u64, u64),
        plan: &Plan,
        profile: &Profile,
        workload: &Workload,
    ) -> Self {
        let dice = &mut Dice::new(seed, FIRST_STREAM + place);
        self.seed = dice.between(0, u32::MAX.into()) as u32;
        let skews = profile.has(Feature::Clock) && workload.faults.contains(&Fault::Skew);
        if skews && plan.family == Family::Random && dice.percent(40) {
            let mut replicas = Vec::from_iter(self.replicas());
            dice.shuffle(&mut replicas);
            for replica in replicas.into_iter().take(dice.pick(&[1, 1, 2])) {
                let most = dice.pick(&[200, Step::MOST_SKEW_MS, Step::MOST_SKEW_MS]);
                let behind = dice.between(1, most.into()) as u32;
                self.steps.insert(0, Step::Skew { replica, behind });
            }
        }
        self
    }
}
