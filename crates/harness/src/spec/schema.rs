//! A document's schema, as a Rust program states it.

use super::{Kind, Profile};
use crate::history::Value;

/// The shape of a [`Kind::Document`]: records and collections, with a specification at each leaf.
///
/// ```
/// use crdtkit::{Kind, Profile, Schema};
///
/// let card = Schema::record([("title", Kind::Text.into()), ("votes", Kind::PnCounter.into())]);
/// let profile = Profile::document("Board", Schema::record([("cards", Schema::entries(card))]));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Schema {
    pub(crate) shape: Value,
    /// The profiles that it was made from. They may ask for more than their shape holds.
    pub(crate) parts: Vec<Profile>,
}

impl Schema {
    /// Reads as an object with these fields.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut parts = Vec::new();
        let fields = Value::object(fields.into_iter().map(|(name, node)| {
            parts.extend(node.parts);
            (name, node.shape)
        }));
        let shape = Value::object([("fields", fields)]);
        Self { shape, parts }
    }

    /// A collection whose keys are ids: each is created once, and a delete beats a concurrent edit.
    pub fn entries(entry: Self) -> Self {
        let shape = Value::object([("entries", entry.shape)]);
        Self { shape, ..entry }
    }

    /// A collection whose keys two replicas can come up with apart. An edit makes the entry.
    pub fn shared_entries(entry: Self) -> Self {
        Self::entries(entry).with("keys", "shared".into())
    }

    /// For a collection whose entries cannot be deleted.
    pub fn without_delete(self) -> Self {
        self.with("delete", false.into())
    }

    fn with(self, name: &str, value: Value) -> Self {
        let fields = self.shape.fields().into_iter().flatten().cloned();
        let shape = Value::object(fields.chain([(name.into(), value)]));
        Self { shape, ..self }
    }

    /// The spec and the actions of the profile, or its schema, and nothing else of it.
    pub(super) fn shape_of(profile: &Profile) -> Self {
        let leaf = || {
            Value::object([
                ("spec", profile.kind.to_string().into()),
                ("actions", Value::from_iter(&profile.actions)),
            ])
        };
        let (shape, parts) = (profile.schema.clone().unwrap_or_else(leaf), Vec::new());
        Self { shape, parts }
    }
}

/// A leaf with all the actions of this kind.
impl From<Kind> for Schema {
    fn from(kind: Kind) -> Self {
        Self::shape_of(&Profile::new("", kind))
    }
}

/// The part of a document that has the spec and the actions of this profile, or its schema.
/// Features are those of the whole document, which must declare each that this profile has.
impl From<Profile> for Schema {
    fn from(profile: Profile) -> Self {
        let shape = Self::shape_of(&profile).shape;
        let parts = vec![profile];
        Self { shape, parts }
    }
}
