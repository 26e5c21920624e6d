//! Draws the sides for a finished schedule, so that one function serves every generator.

use super::upgrades::with_changes;
use crate::history::{Replica, Side};
use crate::schedule::{Fault, Schedule, Sides, Step, Workload};
use crate::spec::{Dice, Feature, Profile};

/// Far from the streams of the generators.
const FIRST_STREAM: u64 = 1 << 48;

impl Schedule {
    /// With at least one replica beginning on each side of the pair, and with restarts that change
    /// sides. `place` tells the schedules of one seed apart.
    pub(super) fn with_drawn_sides(
        mut self,
        pair: [Side; 2],
        seed: u64,
        place: u64,
        profile: &Profile,
        workload: &Workload,
    ) -> Self {
        let dice = &mut Dice::new(seed, FIRST_STREAM + place);
        for replica in (0..2).map(Replica::at) {
            let named = self.replicas();
            if named.len() < 2 && !named.contains(&replica) {
                self.steps.insert(0, Step::Join { replica });
            }
        }
        self.sides = draw_sides(self.replicas().into_iter().collect(), pair, dice);
        if profile.has(Feature::Load) && workload.faults.contains(&Fault::Restart) {
            self.steps = with_changes(&self, profile, dice);
        }
        self.with_sides_kept()
    }
}

/// One replica on a side of its own, as at the start or the end of an upgrade, or any split.
fn draw_sides(mut replicas: Vec<Replica>, pair: [Side; 2], dice: &mut Dice) -> Sides {
    dice.shuffle(&mut replicas);
    let (side, any) = (dice.pick(&pair), 1 + dice.below(replicas.len() - 1));
    let count = dice.pick(&[1, any]);
    let side_at = |place| if place < count { side } else { side.other() };
    Sides(replicas.into_iter().zip((0..).map(side_at)).collect())
}
