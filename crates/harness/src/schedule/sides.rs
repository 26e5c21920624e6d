//! Where each replica runs: on which release of a mixed cluster, or in which of two processes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Schedule, Step};
use crate::history::{Replica, Side};

/// The side of each replica. Empty if all run in one process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sides(
    #[serde(deserialize_with = "crate::json_file::distinct")] pub BTreeMap<Replica, Side>,
);

impl Sides {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, replica: Replica) -> Side {
        self.0
            .get(&replica)
            .copied()
            .unwrap_or_else(|| self.pair()[0])
    }

    /// The two sides that there are to be on.
    pub fn pair(&self) -> [Side; 2] {
        self.0.values().next().copied().unwrap_or_default().pair()
    }

    /// Whether they are two processes of one adapter.
    pub fn are_processes(&self) -> bool {
        self.pair() == Side::PROCESSES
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

    /// With all replicas in one process.
    pub fn without_sides(&self) -> Self {
        let mut joined = self.clone();
        joined.sides = Sides::default();
        for step in &mut joined.steps {
            if let Step::Restart { on, .. } = step {
                *on = None;
            }
        }
        joined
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

    /// Says why the sides of a trace make no sense.
    pub(super) fn check_sides(&self, is_mixed: bool) -> Result<(), String> {
        let steps = self.steps.iter().flat_map(Step::first_round);
        let named = self.sides.0.values().copied();
        let named: Vec<_> = named.chain(steps.filter_map(Step::side)).collect();
        if named.iter().any(|side| side.is_release() != is_mixed) {
            return Err(
                "the sides `old` and `new` go only with the `origin` `mixed`, and \
                        `process-1` and `process-2` only without"
                    .into(),
            );
        }
        let mut replicas = self.replicas().into_iter();
        match replicas.find(|replica| !self.sides.0.contains_key(replica)) {
            Some(replica) if is_mixed => {
                Err(format!("`sides` must put {replica} on `old` or `new`"))
            }
            Some(replica) if !named.is_empty() => Err(format!(
                "`sides` must put {replica} in `process-1` or `process-2`"
            )),
            _ => Ok(()),
        }
    }
}
