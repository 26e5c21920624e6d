//! What a subject says about itself: the `hello` reply of the adapter protocol.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Action, Effect, Kind, Spec};
use crate::history::{Value, wire_name};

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
    /// A text may hold characters above U+FFFF.
    Astral,
    /// In place of one order for all reads of a sequence: no two show a pair in opposite orders.
    WeakOrder,
    /// Nothing concurrent comes into a run that was typed forward.
    ForwardRuns,
    /// Nothing concurrent comes into a run that one writer typed backward.
    BackwardRuns,
    /// Nothing concurrent comes into a run that writers took turns to type backward.
    SharedRuns,
    /// An update of a rich text changes no mark but those that it names.
    LocalMarks,
    /// A mark stays on its range, and on what is typed inside it, until another takes its place.
    LastingMarks,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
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
    /// The checks that the user has switched off.
    pub(crate) skipped: Vec<crate::check::Check>,
    own_spec: Option<fn() -> Box<dyn Spec>>,
}

impl Profile {
    /// A subject with all the actions of `kind`, and no features.
    pub fn new(name: &str, kind: Kind) -> Self {
        let actions = kind.data_type().actions().iter();
        Self {
            name: name.into(),
            kind,
            features: BTreeSet::new(),
            actions: actions.map(|action| action.name.into()).collect(),
            updates: Vec::new(),
            skipped: Vec::new(),
            own_spec: None,
        }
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

    /// Says that `what` needs the feature, if the subject lacks it.
    pub(crate) fn require(&self, what: &str, feature: Feature) -> Result<(), String> {
        if self.has(feature) || (feature == Feature::Delta && self.has_deltas()) {
            return Ok(());
        }
        Err(format!(
            "{what} needs the `{feature}` feature, which the subject lacks"
        ))
    }

    pub(crate) fn declared_actions(&self) -> impl Iterator<Item = &'static Action> {
        self.actions
            .iter()
            .filter_map(|name| self.kind.action(name))
    }

    pub(crate) fn declared(&self, name: &str) -> Result<&'static Action, String> {
        let action = self.declared_actions().find(|action| action.name == name);
        action.ok_or_else(|| self.lacks(name))
    }

    pub(crate) fn lacks(&self, action: &str) -> String {
        format!("{} has no such `{action}` update", self.name)
    }

    /// The specification of a replica that has seen nothing.
    pub(crate) fn oracle(&self) -> Option<Box<dyn Spec>> {
        let own = self.own_spec.map(|new| new());
        own.or_else(|| self.kind.data_type().oracle(self))
    }

    /// Says why no schedule can be made for this profile.
    pub(crate) fn validate(&self) -> Result<(), String> {
        self.kind.data_type().validate(self)
    }

    pub(super) fn validate_actions(&self) -> Result<(), String> {
        let known = self.kind.data_type().actions();
        let names: Vec<_> = known.iter().map(|action| action.name).collect();
        let choices = format!("{} has {}", self.kind, names.join(", "));
        // A type that cannot make what its other actions work on only ever reads as empty.
        let maker = known.iter().find(|action| action.effect == Effect::Makes);
        if let Some(action) = self
            .actions
            .iter()
            .find(|name| !names.contains(&name.as_str()))
        {
            Err(format!("unknown action `{action}`: {choices}"))
        } else if self.actions.is_empty() {
            Err(format!("`actions` is empty: {choices}"))
        } else if let Some(maker) = maker.filter(|maker| self.declared(maker.name).is_err()) {
            Err(format!("`actions` must include `{}`", maker.name))
        } else {
            Ok(())
        }
    }
}
