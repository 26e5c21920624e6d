//! Refuses the parts of a profile that nothing would test.

use super::document::{Document, Node};
use super::{Feature, Kind, Profile};
use crate::history::Value;

impl Profile {
    pub(super) fn refuse_unused(&self) -> Result<(), String> {
        let (is_custom, is_document) = (self.kind == Kind::Custom, self.kind == Kind::Document);
        let has_own_actions = !self.kind.data_type().actions().is_empty();
        // Each part: whether it is there, whether it is used, and what that takes.
        let parts = [
            (
                "the feature `app`",
                self.has(Feature::App),
                self.is_app(),
                "the spec `custom` or `document`",
            ),
            (
                "`schema`",
                self.schema.is_some(),
                is_document,
                "the spec `document`",
            ),
            (
                "`updates`",
                !self.updates.is_empty(),
                is_custom || self.is_app(),
                "the spec `custom` or the feature `app`",
            ),
            (
                "`actions`",
                !self.actions.is_empty(),
                has_own_actions,
                "a spec that has actions; a leaf of a `schema` lists its own",
            ),
            (
                "`invariants`",
                !self.invariants.is_empty(),
                self.is_app(),
                "the feature `app`",
            ),
            (
                "`initial`",
                !self.initial.is_empty(),
                is_document && self.is_app(),
                "the spec `document` and the feature `app`",
            ),
            (
                "the feature `whole-updates`",
                self.has(Feature::WholeUpdates),
                (is_document && !self.is_all_counters())
                    || (self.kind.data_type().row().is_some() && !self.kind.has_field("amount")),
                "a set, a map, a register, or a document of more than counters",
            ),
            (
                "`repair` in an update",
                self.updates
                    .iter()
                    .any(|it| it.get("repair") == Some(&true.into())),
                self.is_app(),
                "the feature `app`",
            ),
            (
                "a number of `picks` in an update",
                (self.updates.iter())
                    .any(|it| it.get("picks").and_then(Value::as_integer).is_some()),
                self.is_app(),
                "the feature `app`",
            ),
            (
                "`sync`",
                self.sync.is_some(),
                self.is_sync(),
                "the feature `sync`",
            ),
        ];
        match parts
            .iter()
            .find(|(_, is_there, is_used, _)| *is_there && !is_used)
        {
            Some((part, .., need)) => Err(format!("{part} is tested only with {need}")),
            None => Ok(()),
        }
    }

    /// A schema takes only the shape of each profile that it is made from.
    pub(super) fn refuse_unused_in(&self, parts: &[Self]) -> Result<(), String> {
        for part in parts {
            let name = &part.name;
            if let Some(feature) = part.features.iter().find(|&&it| !self.accounts_for(it)) {
                return Err(format!(
                    "the feature `{feature}` of `{name}` is tested only if the document declares \
                     it too; or leave it untested with `Profile::without`"
                ));
            } else if part.has_own_spec() || !part.invariants.is_empty() {
                return Err(format!(
                    "`{name}` is part of a schema, where its `Spec` or invariants are not tested"
                ));
            } else if part.updates.iter().any(|it| !self.updates.contains(it))
                || (self.initial.is_empty() && !part.initial.is_empty())
            {
                return Err(format!(
                    "the operations and initial effects of `{name}` are tested only if the \
                     document states them too"
                ));
            }
            self.refuse_unused_in(&part.parts)?;
        }
        Ok(())
    }

    pub(super) fn refuse_unused_features(&self) -> Result<(), String> {
        let mut drawn = Feature::OF_DRAWN_VALUES.into_iter();
        if let Some(feature) = drawn.find(|&it| self.is_app() && self.has(it)) {
            return Err(format!(
                "the feature `{feature}` is tested only with values that crdtkit draws, and an app \
                 makes its own; leave it out, and let an operation write such values"
            ));
        }
        let mut of_marks = [Feature::LocalMarks, Feature::LastingMarks].into_iter();
        if let Some(feature) = of_marks.find(|&it| self.has(it) && self.can_use(it))
            && !self.any_leaf(|leaf| leaf.declared("mark").is_ok())
        {
            return Err(format!(
                "the feature `{feature}` is tested only with the action `mark`"
            ));
        }
        let rules = self.data_type().judging().rules().iter();
        let skipped = rules.filter(|rule| rule.needs_exact_past && self.is_sync());
        if let Some(feature) = skipped.filter_map(|it| it.feature).find(|&it| self.has(it)) {
            return Err(format!(
                "the feature `{feature}` is not tested under `sync`, which hides what is \
                 concurrent; leave it out here, and gate the data type by itself too"
            ));
        }
        let mut features = Feature::OF_SOME_SPECS.into_iter().chain([Feature::AnyTie]);
        let Some(feature) = features.find(|&it| self.has(it) && !self.can_use(it)) else {
            return Ok(());
        };
        let kinds = Kind::ALL
            .iter()
            .filter(|&&kind| kind != Kind::Document && Self::new("", kind).can_use(feature));
        let kinds: Vec<_> = kinds.map(Kind::to_string).collect();
        Err(format!(
            "the feature `{feature}` is tested only with one of these as the spec or as a leaf: {}",
            kinds.join(", ")
        ))
    }

    /// Whether `any-tie`, or one of [`Feature::OF_SOME_SPECS`], would change what is drawn or judged.
    pub(super) fn can_use(&self, feature: Feature) -> bool {
        use Feature::{
            Astral, FractionalAmounts, LargeAmounts, LargeNumbers, Scalars, SpecialKeys,
        };
        let is_widened = |leaf: &Self| {
            let has = |field| leaf.kind.has_field(field);
            let has_keys = !has("index") && (has("key") || has("element"));
            (matches!(feature, Scalars | LargeNumbers) && leaf.has_scalar_field())
                || (feature == SpecialKeys && has_keys)
                || (matches!(feature, LargeAmounts | FractionalAmounts) && has("amount"))
                || (feature == Astral && has("text"))
                || (feature == Feature::AnyTie && leaf.kind == Kind::LwwRegister)
        };
        self.any_leaf(is_widened)
            || self.has_rule_for(feature)
            || (feature == SpecialKeys && self.as_document().is_some_and(Document::has_collection))
    }

    pub(super) fn is_all_counters(&self) -> bool {
        !self.any_leaf(|leaf| !leaf.kind.has_field("amount"))
            // The creation of an entry shows its place in the order, but a shared key has none.
            && !self.as_document().is_some_and(|it| it.root().all().into_iter().any(Node::has_unique_keys))
    }

    /// Whether a feature widens the values that are drawn.
    #[doc(hidden)]
    pub fn has_unusual_values(&self) -> bool {
        let mut features = Feature::OF_DRAWN_VALUES.into_iter();
        features.any(|it| self.has(it)) || (self.has(Feature::FractionalAmounts) && !self.is_app())
    }

    pub(super) fn has_rule_for(&self, feature: Feature) -> bool {
        let mut rules = self.data_type().judging().rules().iter();
        rules.any(|rule| rule.feature == Some(feature))
    }
}
