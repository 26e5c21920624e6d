//! A correct add-wins set that is built unlike the core's, to show that the checks accept any
//! sound design. Equal sets serialize differently here, and `compact` really rewrites the state.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crdtkit_core::{ORSet, Scalar};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::spec::Profile;
use crdtkit_harness::subject::builtin::{scalar, unsupported};
use crdtkit_harness::subject::{Crdt, Refusal};

/// A replica, and how many operations it had made before.
type Id = (u64, usize);

/// Operations in the order of arrival.
#[derive(Default, Serialize, Deserialize)]
pub struct LogSet(Vec<Operation>);

#[derive(Clone, Serialize, Deserialize)]
struct Operation {
    id: Id,
    /// None or one; `null` is an element, so an `Option` would not survive JSON.
    adds: Vec<Scalar>,
    cancels: Vec<Id>,
}

impl LogSet {
    fn cancelled(&self) -> BTreeSet<Id> {
        self.0
            .iter()
            .flat_map(|operation| &operation.cancels)
            .copied()
            .collect()
    }

    fn live(&self) -> impl Iterator<Item = (Id, &Scalar)> {
        let cancelled = self.cancelled();
        let adds = self
            .0
            .iter()
            .filter_map(|operation| Some((operation.id, operation.adds.first()?)));
        adds.filter(move |(id, _)| !cancelled.contains(id))
    }
}

impl Crdt for LogSet {
    fn profile() -> Profile {
        ORSet::profile()
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let id = (
            replica,
            self.0
                .iter()
                .filter(|operation| operation.id.0 == replica)
                .count(),
        );
        let (adds, cancels) = match update {
            Update::Add { element } => (vec![scalar(element)?], Vec::new()),
            Update::Remove { element } => {
                let element = scalar(element)?;
                (
                    Vec::new(),
                    self.live()
                        .filter(|&(_, held)| *held == element)
                        .map(|(id, _)| id)
                        .collect(),
                )
            }
            other => return unsupported(other),
        };
        let operation = Operation { id, adds, cancels };
        self.0.push(operation.clone());
        Ok(Some(Self(vec![operation])))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        let known: BTreeSet<Id> = self.0.iter().map(|operation| operation.id).collect();
        self.0.extend(
            other
                .0
                .iter()
                .filter(|operation| !known.contains(&operation.id))
                .cloned(),
        );
        Ok(())
    }

    fn read(&self) -> Value {
        let elements: BTreeSet<_> = self.live().map(|(_, element)| element).collect();
        elements.into_iter().rev().collect()
    }

    /// Forgets what the cancelled adds added. Their ids stay, so they cannot come back.
    fn compact(&mut self) {
        let cancelled = self.cancelled();
        for operation in self
            .0
            .iter_mut()
            .filter(|operation| cancelled.contains(&operation.id))
        {
            operation.adds.clear();
        }
    }
}
