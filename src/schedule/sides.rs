//! Which release each replica of a mixed cluster runs. Sides are dealt to a finished schedule, so
//! they serve every generator.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::upgrades::with_changes;
use super::{Fault, Schedule, Step, Workload};
use crate::history::{Replica, Side};
use crate::spec::{Dice, Feature, Profile};

/// Far from the streams of the generators.
const FIRST_STREAM: u64 = 1 << 48;

/// The side of each replica. Empty unless the cluster is mixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sides(pub BTreeMap<Replica, Side>);

impl Sides {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, replica: Replica) -> Side {
        self.0.get(&replica).copied().unwrap_or_default()
    }

    /// Takes the step. If a replica changes sides in it, returns the side that it goes to.
    pub fn follow(&mut self, step: &Step) -> Option<Side> {
        let &Step::Restart { replica, on } = step else {
            return None;
        };
        let side = on.filter(|&side| side != self.of(replica))?;
        self.0.insert(replica, side);
        Some(side)
    }

    /// Why the step has no meaning on these sides, if it has none.
    pub fn objection(&self, step: &Step) -> Option<&'static str> {
        let &Step::LiveMerge { replica, from } = step else {
            return None;
        };
        (self.of(replica) != self.of(from)).then_some("a live merge stays within a side")
    }

    /// Those after the leaver move up by one.
    pub fn without(&self, leaver: Replica) -> Self {
        let others = self.0.iter().filter(|&(&replica, _)| replica != leaver);
        let moved = |replica: Replica| Replica(replica.0 - u32::from(replica > leaver));
        Self(
            others
                .map(|(&replica, &side)| (moved(replica), side))
                .collect(),
        )
    }

    /// A replica takes its side to its new name, unless one that stays has that name.
    pub fn renamed(&self, renames: &[(Replica, Replica)]) -> Self {
        let mut renamed = self.clone();
        (renamed.0).retain(|replica, _| renames.iter().all(|(old, _)| old != replica));
        for &(old, new) in renames.iter().filter(|_| !self.is_empty()) {
            renamed.0.entry(new).or_insert(self.of(old));
        }
        renamed
    }
}

impl Step {
    /// The side that a restart names.
    pub fn side(&self) -> Option<Side> {
        let Self::Restart { on, .. } = self else {
            return None;
        };
        *on
    }
}

impl Schedule {
    /// The side on which each of its replicas begins, and no other replica's.
    pub fn first_sides(&self) -> Sides {
        let replicas = (!self.sides.is_empty()).then(|| self.replicas());
        let sides = (replicas.into_iter().flatten()).map(|it| (it, self.sides.of(it)));
        Sides(sides.collect())
    }

    /// With each replica beginning on the side that its place among them gives.
    pub fn with_sides(&self, side_at: impl Fn(usize) -> Side) -> Self {
        let sides = self.replicas().into_iter().zip((0..).map(side_at));
        Self {
            sides: Sides(sides.collect()),
            ..self.clone()
        }
        .with_sides_kept()
    }

    /// A live merge across sides becomes a plain one, and so does a restart that changes nothing.
    pub fn with_sides_kept(mut self) -> Self {
        fn keep(step: &mut Step, sides: &mut Sides) {
            let (is_moved, is_split) = (sides.follow(step), sides.objection(step));
            if let Step::Restart { on, .. } = step {
                *on = is_moved;
            } else if let (&mut Step::LiveMerge { replica, from }, Some(_)) = (&mut *step, is_split)
            {
                *step = Step::Merge { replica, from };
            }
        }
        let mut sides = self.sides.clone();
        for step in &mut self.steps {
            match step.bulk() {
                None => keep(step, &mut sides),
                Some(_) => step.parts().for_each(|part| _ = sides.follow(&part)),
            }
        }
        self
    }

    /// If the subject is a mixed cluster: with at least one replica beginning on each side, and
    /// with upgrades and rollbacks. `place` tells the schedules of one seed apart.
    pub fn mixed(mut self, seed: u64, place: u64, profile: &Profile, workload: &Workload) -> Self {
        if !profile.is_mixed {
            return self;
        }
        let dice = &mut Dice::new(seed, FIRST_STREAM + place);
        for replica in (0..2).map(Replica::at) {
            let named = self.replicas();
            if named.len() < 2 && !named.contains(&replica) {
                self.steps.insert(0, Step::Join { replica });
            }
        }
        self.sides = deal(self.replicas().into_iter().collect(), dice);
        if profile.has(Feature::Load) && workload.faults.contains(&Fault::Restart) {
            self.steps = with_changes(&self, profile, dice);
        }
        self.with_sides_kept()
    }

    /// Says why the sides of a trace make no sense.
    pub(super) fn check_sides(&self, is_mixed: bool) -> Result<(), String> {
        let mut steps = self.steps.iter().flat_map(Step::first_round);
        if is_mixed {
            let mut replicas = self.replicas().into_iter();
            match replicas.find(|replica| !self.sides.0.contains_key(replica)) {
                Some(replica) => Err(format!("`sides` must put {replica} on `old` or `new`")),
                None => Ok(()),
            }
        } else if !self.sides.is_empty() || steps.any(|step| step.side().is_some()) {
            Err("`sides`, and a restart `on` one, go only with the `origin` `mixed`".into())
        } else {
            Ok(())
        }
    }
}

/// One replica on a side of its own, as at the start or the end of an upgrade, or any split.
fn deal(mut replicas: Vec<Replica>, dice: &mut Dice) -> Sides {
    dice.shuffle(&mut replicas);
    let (side, any) = (dice.pick(&Side::BOTH), 1 + dice.below(replicas.len() - 1));
    let count = dice.pick(&[1, any]);
    let side_at = |place| if place < count { side } else { side.other() };
    Sides(replicas.into_iter().zip((0..).map(side_at)).collect())
}
