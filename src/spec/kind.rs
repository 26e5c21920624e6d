//! The data types that the harness has a specification for.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Json, Value};

/// Which data type a subject claims to be: the `spec` of the adapter protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A grow-only set. Gets `Add`; reads an array.
    GSet,
    /// An add-wins set. Gets `Add` and `Remove`; reads an array.
    OrSet,
    /// Gets `Increment`; reads the sum.
    GCounter,
    /// Gets `Increment` and `Decrement`; reads the sum.
    PnCounter,
    /// Gets `WriteAt`; reads the value with the greatest (timestamp, replica), or `null`.
    LwwRegister,
    /// Gets `Write`; reads any one write that no write follows, or `null`.
    Register,
    /// Gets `Write`; reads an array of the writes that no write follows.
    MvRegister,
    /// Gets `AddUnder`, `RemoveUnder` and `RemoveKey`; reads an object of arrays.
    OrMap,
    /// Gets `Put` and `Delete`; reads an object.
    RegisterMap,
    /// Gets the `Custom` updates that its profile lists; reads anything.
    Custom,
}

impl Kind {
    pub(crate) fn actions(self) -> &'static [&'static str] {
        match self {
            Self::GSet => &["add"],
            Self::OrSet => &["add", "remove"],
            Self::GCounter => &["increment"],
            Self::PnCounter => &["increment", "decrement"],
            Self::LwwRegister | Self::Register | Self::MvRegister => &["write"],
            Self::OrMap => &["add", "remove", "remove-key"],
            Self::RegisterMap => &["put", "delete"],
            Self::Custom => &[],
        }
    }

    pub(crate) fn is_counter(self) -> bool {
        matches!(self, Self::GCounter | Self::PnCounter)
    }

    pub(crate) fn has_elements(self) -> bool {
        matches!(self, Self::GSet | Self::OrSet | Self::OrMap)
    }

    /// Gives one form to the reads that mean the same. A repeated member stays, as it is a fault.
    pub(crate) fn normalize(self, read: &mut Value) {
        match (self, &mut read.0) {
            (Self::GSet | Self::OrSet | Self::MvRegister, Json::Array(members)) => members.sort(),
            (Self::OrMap, Json::Object(fields)) => fields.retain_mut(|(_, set)| {
                Self::OrSet.normalize(set);
                set.0 != Json::Array(Vec::new())
            }),
            _ => {}
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&super::wire_name(self))
    }
}
