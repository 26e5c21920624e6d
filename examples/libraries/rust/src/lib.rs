//! What the adapters in src/bin share.

use std::cell::OnceCell;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdtkit::{Feature, Outcome, Profile, Refusal, Replicated, Update, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub type Result<T> = std::result::Result<T, Refusal>;

/// Adds the features that these words of a command line name. Flags are passed over.
pub fn with_features(profile: Profile, words: impl Iterator<Item = String>) -> Profile {
    let features = words.filter(|word| !word.starts_with("--")).map(|word| {
        serde_json::from_value::<Feature>(word.into()).unwrap_or_else(|error| panic!("{error}"))
    });
    features.fold(profile, Profile::feature)
}

pub fn unexpected(update: &Update) -> Refusal {
    format!("this type has no action `{}`", update.action()).into()
}

/// A library's document that merges only bytes, and whose id is fixed when it is made.
pub trait Document: 'static {
    fn profile() -> Profile;
    fn new(id: u64) -> Self;
    /// Makes the update and returns its delta.
    fn update(&mut self, update: &Update) -> Result<Vec<u8>>;
    fn read(&self) -> Value;
    fn save(&self) -> Vec<u8>;
    /// Takes in a saved state or a delta.
    fn apply(&mut self, bytes: &[u8]) -> Result<()>;
}

/// A [`Document`] as crdtkit's [`Replicated`].
///
/// A decoded state is opened only when it is used as a replica. So a merge hands the library the very
/// bytes that were saved, and not what a second document makes of them.
pub struct Replica<D> {
    id: u64,
    saved: Vec<u8>,
    opened: OnceCell<D>,
}

impl<D: Document> Replica<D> {
    fn document(&self) -> &D {
        self.opened.get_or_init(|| {
            let mut document = D::new(self.id);
            document.apply(&self.saved).expect("a saved state loads");
            document
        })
    }

    fn document_mut(&mut self) -> &mut D {
        self.document();
        self.opened.get_mut().expect("it has just been opened")
    }
}

impl<D: Document> Serialize for Replica<D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        (self.id, BASE64_STANDARD.encode(self.document().save())).serialize(serializer)
    }
}

impl<'de, D> Deserialize<'de> for Replica<D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> std::result::Result<Self, T::Error> {
        let (id, text): (u64, String) = Deserialize::deserialize(deserializer)?;
        let saved = BASE64_STANDARD
            .decode(text)
            .map_err(serde::de::Error::custom)?;
        let opened = OnceCell::new();
        Ok(Self { id, saved, opened })
    }
}

impl<D: Document> Replicated for Replica<D> {
    type Delta = String;

    fn profile() -> Profile {
        D::profile()
    }

    fn new(id: u64) -> Self {
        let (saved, opened) = (Vec::new(), D::new(id).into());
        Self { id, saved, opened }
    }

    fn update(&mut self, _replica: u64, update: &Update) -> Result<Outcome<String>> {
        let delta = self.document_mut().update(update)?;
        Ok(Outcome::done().delta(BASE64_STANDARD.encode(delta)))
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        match other.opened.get() {
            Some(document) => self.document_mut().apply(&document.save()),
            None => self.document_mut().apply(&other.saved),
        }
    }

    fn merge_delta(&mut self, delta: String) -> Result<()> {
        self.document_mut().apply(&BASE64_STANDARD.decode(delta)?)
    }

    fn read(&self) -> Value {
        self.document().read()
    }
}
