//! What a subject says about itself: the `hello` reply of the adapter protocol.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::update::RESERVED_FIELDS;
use super::{Kind, Spec, Value, oracles};

/// Something more that a subject can do, which switches on more checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Feature {
    /// It restarts from its own saved state. Every Rust type has this.
    Load,
    /// It merges another object without serializing it. Every Rust type has this.
    LiveMerge,
    /// It can be compacted at any time, with no change to any read.
    Compact,
    /// Each update returns a delta, which may arrive in any order and more than once.
    Delta,
    /// Each update returns a delta, which must arrive after all that the update follows.
    CausalDelta,
    /// Elements and values may be any JSON scalar, not only short ASCII strings.
    Scalars,
    /// Amounts go up to 2⁶³−1, and sums may pass 2⁶⁴.
    LargeAmounts,
    /// Among writes with equal timestamps any may win, so long as replicas agree.
    AnyTie,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&super::wire_name(self))
    }
}

/// A subject's name, the data type that it claims to be, and what it can do.
///
/// ```
/// use crdtkit::{Feature, Kind, Profile};
///
/// let profile = Profile::new("Likes", Kind::PnCounter).feature(Feature::LargeAmounts);
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) features: BTreeSet<Feature>,
    pub(crate) actions: Vec<String>,
    /// Under [`Kind::Custom`], the updates to pick from.
    pub(crate) updates: Vec<Value>,
    own_spec: Option<fn() -> Box<dyn Spec>>,
}

impl Profile {
    /// A subject with all the actions of `kind`, and no features.
    pub fn new(name: &str, kind: Kind) -> Self {
        let (features, updates) = Default::default();
        let profile = Self {
            name: name.into(),
            kind,
            features,
            actions: Vec::new(),
            updates,
            own_spec: None,
        };
        profile.actions(kind.actions())
    }

    /// Declares a feature.
    #[must_use]
    pub fn feature(mut self, feature: Feature) -> Self {
        self.features.insert(feature);
        self
    }

    /// Declares that the subject has only these of its kind's actions.
    #[must_use]
    pub fn actions(mut self, actions: &[&str]) -> Self {
        self.actions = actions.iter().map(ToString::to_string).collect();
        self
    }

    /// Lists one update of a [`Kind::Custom`] subject: an object with an `action` and any other
    /// fields. Listing one twice makes it twice as likely.
    #[must_use]
    pub fn update(mut self, fields: Value) -> Self {
        self.updates.push(fields);
        self
    }

    /// Judges reads by `S` in place of the kind's own specification.
    #[must_use]
    pub fn spec<S: Spec + Default + 'static>(mut self) -> Self {
        self.own_spec = Some(|| Box::new(S::default()));
        self
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub(crate) fn has_deltas(&self) -> bool {
        self.has(Feature::Delta) || self.has(Feature::CausalDelta)
    }

    /// A subject that declares both kinds of delta is held to the smaller promise.
    pub(crate) fn tolerates_gaps(&self) -> bool {
        self.has(Feature::Delta) && !self.has(Feature::CausalDelta)
    }

    pub(crate) fn has_action(&self, action: &str) -> bool {
        self.kind != Kind::Custom && self.actions.iter().any(|own| own == action)
    }

    /// The specification of a replica that has seen nothing.
    pub(crate) fn oracle(&self) -> Option<Box<dyn Spec>> {
        self.own_spec
            .map(|new| new())
            .or_else(|| oracles::of(self.kind, self.has(Feature::AnyTie)))
    }

    /// Says why no schedule can be made for this profile.
    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.kind == Kind::Custom {
            return self.validate_updates();
        }
        let known = self.kind.actions();
        let choices = format!("{} has {}", self.kind, known.join(", "));
        match self
            .actions
            .iter()
            .find(|action| !known.contains(&action.as_str()))
        {
            Some(action) => Err(format!("unknown action `{action}`: {choices}")),
            None if self.actions.is_empty() => Err(format!("`actions` is empty: {choices}")),
            // Such a type could only ever read as empty, so no check could fail.
            None if !self.kind.is_counter() && !self.has_action(known[0]) => {
                Err(format!("`actions` must include `{}`", known[0]))
            }
            None => Ok(()),
        }
    }

    fn validate_updates(&self) -> Result<(), String> {
        if self.updates.is_empty() {
            return Err("the custom spec needs a list of `updates`".into());
        }
        for update in &self.updates {
            if update.get("action").and_then(Value::as_str).is_none() {
                return Err(format!("the update {update} has no `action` string"));
            }
            if let Some(name) = RESERVED_FIELDS
                .iter()
                .find(|name| update.get(name).is_some())
            {
                return Err(format!(
                    "the update {update} sets `{name}`, which the harness fills in"
                ));
            }
        }
        Ok(())
    }
}
