//! Broken registers.

use serde::{Deserialize, Serialize};

use crdtkit_core::{LWWRegister, MVRegister, Scalar};
use crdtkit_harness::history::Update;
use crdtkit_harness::subject::{Behaviour, Crdt, Refusal};

type Lww = LWWRegister<Scalar>;
type Multi = MVRegister<Scalar>;

pub const LAST_ARGUMENT_WINS: Behaviour<Lww> = Behaviour {
    merge: |ours, theirs| {
        if theirs.value().is_some() {
            ours.clone_from(theirs);
        }
        Ok(())
    },
    ..Behaviour::REAL
};

pub const TIE_KEEPS_LOCAL: Behaviour<Lww> = Behaviour {
    merge: |ours, theirs| {
        let time = |register: &Lww| register.stamp().map(|(timestamp, _)| timestamp);
        if time(theirs) > time(ours) {
            ours.clone_from(theirs);
        }
        Ok(())
    },
    ..Behaviour::REAL
};

pub const LOCAL_WRITE_WINS: Behaviour<Lww> = Behaviour {
    update: |register, replica, update| {
        *register = Lww::default();
        register.update(replica, update)
    },
    ..Behaviour::REAL
};

pub const KEEPS_TWO_SIBLINGS: Behaviour<Multi> = Behaviour {
    merge: |ours, theirs| {
        ours.merge_from(theirs);
        let surplus: Vec<_> = ours.kernel.entries.keys().skip(2).copied().collect();
        ours.kernel.remove(&surplus);
        Ok(())
    },
    ..Behaviour::REAL
};

/// Takes its first whole state as the truth, over any delta that it has already applied.
#[derive(Default, Serialize, Deserialize)]
pub struct Bootstrapping {
    register: Multi,
    is_delta: bool,
    has_begun: bool,
}

impl Crdt for Bootstrapping {
    super::like!(Multi, |this| &this.register);

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        self.has_begun = true;
        let delta = self.register.update(replica, update)?;
        Ok(delta.map(|register| Self {
            register,
            is_delta: true,
            has_begun: true,
        }))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        if !other.is_delta && !std::mem::replace(&mut self.has_begun, true) {
            self.register = Multi::default();
        }
        self.register.merge_from(&other.register);
        Ok(())
    }
}
