//! What a subject says about itself: the `hello` reply of the adapter protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::document::Document;
use super::{Action, DataType, Effect, Feature, Kind, Schema, Spec, app};
use crate::history::{Update, Value};

/// When an app's invariant must hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Due {
    Always,
    Settled,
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
    #[doc(hidden)]
    pub name: String,
    #[doc(hidden)]
    pub kind: Kind,
    #[doc(hidden)]
    pub features: BTreeSet<Feature>,
    #[doc(hidden)]
    pub actions: Vec<String>,
    /// Under [`Kind::Custom`] or [`Feature::App`], the updates to pick from.
    #[doc(hidden)]
    pub updates: Vec<Value>,
    #[doc(hidden)]
    pub schema: Option<Value>,
    #[doc(hidden)]
    pub invariants: BTreeMap<String, Due>,
    #[doc(hidden)]
    pub initial: Vec<Value>,
    /// Under [`Feature::Sync`].
    #[doc(hidden)]
    pub sync: Option<super::SyncProfile>,
    pub(super) has_stated_topologies: bool,
    /// The profiles that a Rust program has made its schema from.
    pub(super) parts: Vec<Self>,
    /// What [`Self::bound`] has made of the schema.
    document: Option<Arc<Document>>,
    /// The names of the checks that the user has switched off.
    pub(crate) switched_off: Vec<&'static str>,
    /// Whether it stands for two releases in one cluster.
    #[doc(hidden)]
    pub is_mixed: bool,
    /// Whether it stands for two implementations that are compared.
    #[doc(hidden)]
    pub is_pair: bool,
    /// What only one of two adapters declares, or only some fields of a `document!`, and so is not tested.
    #[doc(hidden)]
    pub one_sided: Vec<String>,
    /// Whether one of two adapters lists an update that the other lacks.
    #[doc(hidden)]
    pub drops_updates: bool,
    /// Whether the harness can start more processes of the subject.
    #[doc(hidden)]
    pub can_start_processes: bool,
    /// The features that [`Self::without`] has named.
    left_out: BTreeSet<Feature>,
    /// Why a Rust type cannot be tested as it is written, for [`Self::validate`] to say.
    pub(crate) objection: Option<String>,
    own_spec: Option<fn() -> Box<dyn Spec>>,
}

impl Profile {
    /// A subject with all the actions of `kind`, and no features.
    pub fn new(name: &str, kind: Kind) -> Self {
        let actions = kind.data_type().actions().iter();
        let actions = actions.filter(|action| action.feature.is_none());
        Self {
            name: name.into(),
            kind,
            features: BTreeSet::new(),
            actions: actions.map(|action| action.name.into()).collect(),
            updates: Vec::new(),
            schema: None,
            invariants: BTreeMap::new(),
            initial: Vec::new(),
            sync: None,
            has_stated_topologies: false,
            parts: Vec::new(),
            document: None,
            switched_off: Vec::new(),
            is_mixed: false,
            is_pair: false,
            one_sided: Vec::new(),
            drops_updates: false,
            can_start_processes: false,
            left_out: BTreeSet::new(),
            objection: None,
            own_spec: None,
        }
    }

    /// A [`Kind::Document`] of this shape. Its features apply to every leaf.
    pub fn document(name: &str, schema: Schema) -> Self {
        Self {
            schema: Some(schema.shape),
            parts: schema.parts,
            ..Self::new(name, Kind::Document)
        }
        .bound()
    }

    #[doc(hidden)]
    pub fn is_judged_effect(&self, effect: &Update) -> bool {
        (self.document.as_ref()).is_some_and(|document| document.is_judged_effect(effect))
    }

    /// The leaves of an app's document that these effects leave untested. Of two apps, only the
    /// operations that both list are run, so those may well miss one.
    #[doc(hidden)]
    pub fn leaves_missed_by<'a>(
        &'a self,
        effects: impl Iterator<Item = &'a Update>,
    ) -> BTreeSet<String> {
        let document = self
            .as_document()
            .filter(|_| self.is_app() && !self.drops_updates);
        document.map_or_else(BTreeSet::new, |it| it.leaves_missed_by(effects))
    }

    pub(super) fn as_document(&self) -> Option<&Document> {
        self.document.as_deref()
    }

    /// The leaf at this path of its document, or else the subject itself.
    pub(super) fn leaf_at(&self, path: &[String]) -> Option<&Self> {
        self.document
            .as_ref()
            .map_or(Some(self), |it| it.leaf_at(path))
    }

    /// Whether this holds of the subject, or else of a leaf of its document.
    pub(super) fn any_leaf(&self, holds: impl Fn(&Self) -> bool) -> bool {
        match &self.document {
            Some(document) => document.leaves().any(holds),
            None => holds(self),
        }
    }

    /// An app makes its own.
    pub(crate) fn has_drawn_timestamps(&self) -> bool {
        !self.is_app() && self.any_leaf(|leaf| leaf.kind.has_field("timestamp"))
    }

    /// Lists an operation of an app, and so declares [`Feature::App`]. It is drawn as often as its
    /// `weight` (1 to 100) says, and gets so many `picks` (1 to 4).
    #[must_use]
    pub fn operation(self, action: &str, weight: u32, picks: u32) -> Self {
        let fields = [
            ("action", Value::from(action)),
            ("weight", weight.into()),
            ("picks", picks.into()),
        ];
        self.update(Value::object(fields)).feature(Feature::App)
    }

    /// Lists an operation that mends what breaks an app's settled invariants. It is also sent to
    /// every replica at the end of each schedule, until all decline it.
    #[must_use]
    pub fn repair(self, action: &str) -> Self {
        let fields = [("action", Value::from(action)), ("repair", true.into())];
        self.update(Value::object(fields)).feature(Feature::App)
    }

    /// Names an invariant of an app that must hold at every read.
    #[must_use]
    pub fn invariant(mut self, name: &str) -> Self {
        self.invariants.insert(name.into(), Due::Always);
        self
    }

    /// Names an invariant of an app that must hold once all is merged and repaired. One that is
    /// already due at every read stays so.
    #[must_use]
    pub fn settled_invariant(mut self, name: &str) -> Self {
        self.invariants.entry(name.into()).or_insert(Due::Settled);
        self
    }

    /// States one more effect that every new replica of an app already shows.
    #[must_use]
    pub fn initial(mut self, path: &[&str], update: Update) -> Self {
        self.initial.push(Value::object(update.at(path).fields()));
        self.bound()
    }

    /// Declares a feature.
    #[must_use]
    pub fn feature(mut self, feature: Feature) -> Self {
        self.features.insert(feature);
        if feature == Feature::StableCompact {
            self.features.insert(Feature::Compact);
        }
        self.bound()
    }

    /// Leaves a feature untested on purpose. Without this, a Rust type that has the methods of a
    /// feature is tested with it, or refused.
    #[must_use]
    pub fn without(mut self, feature: Feature) -> Self {
        self.features.remove(&feature);
        self.left_out.insert(feature);
        self.bound()
    }

    /// Declares that the subject has only these of its kind's actions. A second call replaces them.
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

    /// Judges reads by `S` in place of the kind's own specification, or that of an earlier call.
    #[must_use]
    pub fn spec<S: Spec + Default + 'static>(mut self) -> Self {
        self.own_spec = Some(|| Box::new(S::default()));
        self
    }

    /// Parses the schema again. Call it after any change to the schema, the initial effects or the
    /// features. A mistake in them is reported by [`Self::validate`].
    #[doc(hidden)]
    pub fn bound(mut self) -> Self {
        let document = (self.kind == Kind::Document).then(|| Document::new(&self).ok());
        self.document = document.flatten().map(Arc::new);
        self
    }

    #[doc(hidden)]
    pub fn data_type(&self) -> &dyn DataType {
        match &self.document {
            Some(document) => &**document,
            None if self.kind == Kind::Custom && self.is_app() => &app::App,
            None => self.kind.data_type(),
        }
    }

    /// Whether its elements or values are those that [`Feature::Scalars`] widens.
    pub(super) fn has_scalar_field(&self) -> bool {
        let has = |field| self.kind.has_field(field);
        !has("index") && (has("element") || has("value"))
    }

    /// Whether a trace can spell an element or value in another way than [`Self::normalize`] does.
    pub(super) fn respells_large_numbers(&self) -> bool {
        self.has(Feature::LargeNumbers)
    }

    /// Gives one form to the reads that mean the same, however a language spells a float.
    pub(crate) fn normalize(&self, read: &mut Value) {
        let large = self.has(Feature::LargeNumbers);
        if (large || self.has(Feature::Scalars)) && self.has_scalar_field() {
            read.round_to_floats(large);
        }
        self.data_type().normalize(read);
    }

    #[doc(hidden)]
    pub fn is_app(&self) -> bool {
        self.has(Feature::App) && matches!(self.kind, Kind::Custom | Kind::Document)
    }

    /// Whether each update costs a round trip to the subject.
    pub(crate) fn waits_for_updates(&self) -> bool {
        self.is_app() || self.data_type().reads_writer()
    }

    #[doc(hidden)]
    pub fn has_invariant(&self, due: Due) -> bool {
        self.is_app() && self.invariants.values().any(|own| *own == due)
    }

    #[doc(hidden)]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether it has the feature, or has left it out on purpose.
    pub(crate) fn accounts_for(&self, feature: Feature) -> bool {
        self.has(feature) || self.left_out.contains(&feature)
    }

    /// Says that `what` needs the feature, if the subject lacks it.
    pub(crate) fn require(&self, what: &str, feature: Feature) -> Result<(), String> {
        let has = if feature == Feature::App {
            self.is_app() || self.is_sync()
        } else {
            self.has(feature)
        };
        if has || (feature == Feature::Delta && self.has_deltas()) {
            return Ok(());
        }
        Err(format!(
            "{what} needs the `{feature}` feature, which the subject lacks"
        ))
    }

    /// Those of its kind, but for those of a feature that it lacks.
    pub(crate) fn possible_actions(&self) -> impl Iterator<Item = &'static Action> {
        let actions = self.kind.data_type().actions().iter();
        actions.filter(|action| action.feature.is_none_or(|feature| self.has(feature)))
    }

    /// Those that it lists, and those of each feature of which it lists none.
    #[doc(hidden)]
    pub fn declared_actions(&self) -> impl Iterator<Item = &'static Action> {
        let listed = || (self.actions.iter()).filter_map(|name| self.kind.action(name));
        listed().chain(self.possible_actions().filter(move |action| {
            action.feature.is_some() && listed().all(|it| it.feature != action.feature)
        }))
    }

    pub(crate) fn declared(&self, name: &str) -> Result<&'static Action, String> {
        let action = self.declared_actions().find(|action| action.name == name);
        action.ok_or_else(|| self.lacks(name))
    }

    pub(crate) fn lacks(&self, action: &str) -> String {
        format!("{} has no such `{action}` update", self.name)
    }

    /// Whether some of its schedules put replicas in two processes. A mixed cluster always does.
    pub(crate) fn is_split(&self) -> bool {
        self.can_start_processes && !self.is_mixed && !self.has(Feature::OneProcess)
    }

    pub(crate) fn without_own_spec(self) -> Self {
        Self {
            own_spec: None,
            ..self
        }
    }

    pub(crate) fn has_own_spec(&self) -> bool {
        self.own_spec.is_some()
    }

    /// The specification of a replica that has seen nothing.
    #[doc(hidden)]
    pub fn oracle(&self) -> Option<Box<dyn Spec>> {
        let own = self.own_spec.map(|new| new());
        own.or_else(|| self.kind.data_type().oracle(self))
    }

    /// Says why no schedule can be made for this profile.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), String> {
        self.objection.clone().map_or(Ok(()), Err)?;
        self.refuse_unused()?;
        self.refuse_unused_in(&self.parts)?;
        self.validate_sync()?;
        self.validate_deltas()?;
        self.validate_undo()?;
        self.validate_cursors()?;
        self.data_type().drawing().validate(self)?;
        self.refuse_unused_features()
    }

    pub(super) fn validate_actions(&self) -> Result<(), String> {
        for action in self.declared_actions() {
            let what = format!("the action `{}`", action.name);
            (action.feature).map_or(Ok(()), |feature| self.require(&what, feature))?;
        }
        let known: Vec<_> = self.possible_actions().collect();
        let names: Vec<_> = known.iter().map(|action| action.name).collect();
        let choices = format!("{} has {}", self.kind, names.join(", "));
        // A type that cannot make what its other actions work on only ever reads as empty.
        let mut makers = known.iter().filter(|action| action.effect == Effect::Makes);
        if let Some(action) = self
            .actions
            .iter()
            .find(|name| !names.contains(&name.as_str()))
        {
            Err(format!(
                "{} ({choices})",
                crate::names::unknown("action", action, &names)
            ))
        } else if self.actions.is_empty() {
            Err(format!("`actions` is empty: {choices}"))
        } else if let Some(maker) = makers.find(|maker| self.declared(maker.name).is_err()) {
            Err(format!("`actions` must include `{}`", maker.name))
        } else {
            Ok(())
        }
    }
}
