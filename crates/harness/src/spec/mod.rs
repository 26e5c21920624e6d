//! The specifications, one to a file. Nothing here knows how a CRDT is built.
//!
//! A specification sees only updates and reads, and never merges two states, so it cannot share a
//! faulty merge with the type that it judges.

mod app;
pub mod authority;
pub mod bounds;
mod causes;
mod composite;
pub mod cursors;
mod data_type;
mod deltas;
mod draw;
mod feature;
mod field;
mod follower;
pub mod listed;
mod newest;
mod oracle;
mod parts;
mod profile;
mod rule;
mod schema;
#[cfg(test)]
mod script;
mod shape;
mod sync;
#[cfg(test)]
mod tests;
pub mod undo;
mod unfollowed;
mod unused;

mod counter;
mod custom;
mod document;
mod g_set;
mod lww_map;
mod lww_register;
mod lww_set;
mod mv_register;
mod or_map;
mod or_set;
mod register;
mod register_map;
mod remove_wins_set;
mod sequence;
mod tree;
mod two_phase_set;

use std::fmt;

pub use app::{Operation, check_picks};
pub use data_type::{Action, DataType, Effect, Slot};
pub use deltas::DeltaOrder;
pub use document::path_text;
pub use draw::author::{Author, Bias, SceneStep, Style, Turn};
pub use draw::dice::Dice;
pub use feature::Feature;
pub use field::{Ledger, element_name, is_plain, key_name, plainer};
pub use oracle::{Expected, Spec, allows, first_wrong_read};
pub use parts::{Drawing, Editing, Judging, Wording};
pub use profile::{Due, Profile};
pub use rule::{Breach, Breaches, Rule};
pub use schema::Schema;
use serde::{Deserialize, Serialize};
pub use shape::Shape;
pub use sync::{Hub, Link, Settling, SyncProfile, Topology};

use crate::history::wire_name;

/// The rules, for those who mean one of them: `Check::Rule(&rules::ORDER)`.
pub mod rules {
    pub use super::cursors::CURSOR;
    pub use super::document::{ENTRIES, LEAF, UNIQUE_KEYS};
    pub use super::rule::EDIT;
    pub use super::sequence::{
        BACKWARD_RUNS, BREAKS, FORWARD_RUNS, LASTING_MARKS, LOCAL_MARKS, MEMBERS, ORDER,
        SHARED_RUNS, WEAK_ORDER,
    };
    pub use super::tree::{GONE, KEPT, PARENT, SHAPE};
    pub use super::undo::{UNDO_ACTS, UNDO_OWN, UNDO_RETURNS};
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident => $data_type:expr,)*) => {
        /// Which data type a subject claims to be: the `spec` of the adapter protocol.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        impl Kind {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) fn data_type(self) -> &'static dyn DataType {
                match self {
                    $(Self::$kind => &$data_type,)*
                }
            }
        }
    };
}

kinds! {
    /// A grow-only set. Gets `Add`; reads an array.
    GSet => g_set::GSet,
    /// An add-wins set. Gets `Add` and `Remove`; reads an array.
    OrSet => or_set::OrSet,
    /// A remove wins over a concurrent add. Gets `Add` and `Remove`; reads an array.
    RemoveWinsSet => remove_wins_set::RemoveWinsSet,
    /// A removed element never returns. Gets `Add` and `Remove`; reads an array.
    TwoPhaseSet => two_phase_set::TwoPhaseSet,
    /// Gets `AddAt` and `RemoveAt`; reads an array, as left by the greatest timestamps.
    LwwSet => lww_set::LwwSet,
    /// Gets `Increment`; reads the sum.
    GCounter => counter::GROW_ONLY,
    /// Gets `Increment` and `Decrement`; reads the sum.
    PnCounter => counter::BOTH_WAYS,
    /// Gets `WriteAt`; reads the value with the greatest (timestamp, replica), or `null`.
    LwwRegister => lww_register::LwwRegister,
    /// Gets `Write`; reads any one write that no write follows, or `null`.
    Register => register::Register,
    /// Gets `Write`; reads an array of the writes that no write follows.
    MvRegister => mv_register::MvRegister,
    /// Gets `AddUnder`, `RemoveUnder` and `RemoveKey`; reads an object of arrays.
    OrMap => or_map::OrMap,
    /// Gets `Put` and `Delete`; reads an object.
    RegisterMap => register_map::RegisterMap,
    /// Gets `PutAt` and `DeleteAt`; reads an object, as left by the greatest timestamps.
    LwwMap => lww_map::LwwMap,
    /// Gets `Insert` and `DeleteRange`; reads an array.
    List => sequence::LIST,
    /// Gets `InsertText` and `DeleteRange`; reads a string.
    Text => sequence::TEXT,
    /// As `List`, and gets `Move`.
    MovableList => sequence::MOVABLE_LIST,
    /// As `Text`, and gets `Mark` and `Unmark`; reads an array of objects with `text` and `marks`.
    RichText => sequence::RICH_TEXT,
    /// Gets `Create`, `MoveNode` and `DeleteNode`; reads an array of `[node, parent]`.
    Tree => tree::Tree,
    /// Gets `At`, with the update of a leaf, `CreateEntry` or `Delete`; reads as its schema says.
    Document => *document::UNBOUND,
    /// Gets the `Custom` updates that its profile lists; reads anything.
    Custom => custom::Custom,
}

impl Kind {
    #[doc(hidden)]
    pub fn action(self, name: &str) -> Option<&'static Action> {
        self.data_type()
            .actions()
            .iter()
            .find(|action| action.name == name)
    }

    pub(crate) fn has_field(self, field: &str) -> bool {
        self.data_type()
            .actions()
            .iter()
            .any(|action| action.fields.contains(&field))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
    }
}
