//! The profile of a struct whose fields are `Crdt`s.

use super::{Feature, Profile, Schema};

/// The struct sends whole states, and knows of no marks.
const NOT_CARRIED: [Feature; 4] = [
    Feature::Delta,
    Feature::CausalDelta,
    Feature::OrderedDelta,
    Feature::StableCompact,
];

impl Profile {
    /// For [`document!`](crate::document): a record, with the features that all its fields allow.
    #[doc(hidden)]
    pub fn of_fields<const N: usize>(name: &str, fields: [(&str, Self); N]) -> Self {
        use Feature::{AnyTie, Compact, Mirror, OneProcess, WeakOrder};
        let profiles = || fields.iter().map(|(_, field)| field);
        // A field has no say on a feature that it could not use, or that holds for it by default.
        let allows = |field: &Self, feature| {
            field.has(feature) || !field.can_use(feature) || field.has_by_default(feature)
        };
        let promises = Feature::OF_SOME_SPECS.into_iter();
        let features: Vec<_> = promises
            .filter(|&feature| profiles().all(|field| allows(field, feature)))
            .chain([AnyTie, WeakOrder, Compact, OneProcess, Mirror])
            .filter(|&feature| profiles().any(|field| field.has(feature)))
            .collect();
        let is_dropped =
            |it: &Feature| !features.contains(it) && profiles().any(|field| field.has(*it));
        let dropped = Feature::OF_SOME_SPECS
            .into_iter()
            .chain(NOT_CARRIED)
            .filter(is_dropped);
        let mut one_sided: Vec<_> = dropped.map(|feature| feature.to_string()).collect();
        one_sided.extend(profiles().flat_map(|field| field.one_sided.clone()));
        // These loosen a rule, and do so for every field.
        for feature in [AnyTie, WeakOrder]
            .into_iter()
            .filter(|it| features.contains(it))
        {
            if profiles().any(|field| field.can_use(feature) && !field.has(feature)) {
                one_sided.push(format!("the rule that {feature} loosens"));
            }
        }
        one_sided.sort();
        one_sided.dedup();
        let objection = fields.iter().find_map(|(name, field)| {
            let cause = field.objection_as_field()?;
            Some(format!("in the field `{name}`: {cause}"))
        });
        let schema = Schema::record(fields.map(|(name, field)| (name, Schema::shape_of(&field))));
        // The macro always writes `compact`, so the fields decide.
        let document = Self::document(name, schema).without(Compact);
        let mut profile = features.into_iter().fold(document, Self::feature);
        (profile.objection, profile.one_sided) = (objection, one_sided);
        profile
    }

    fn objection_as_field(&self) -> Option<String> {
        if self.has_own_spec() {
            Some("a `Spec` of your own is tested only on a type that is gated by itself".into())
        } else if let Some(feature) = [Feature::Undo, Feature::Cursors]
            .iter()
            .find(|&&it| self.has(it))
        {
            Some(format!(
                "the feature `{feature}` is tested only on a type that is gated by itself"
            ))
        } else if self.has(Feature::App) {
            Some("an app is tested only when it is gated by itself".into())
        } else {
            self.validate().err()
        }
    }

    fn has_by_default(&self, feature: Feature) -> bool {
        let needs_it = |leaf: &Self| {
            let mut rules = leaf.data_type().judging().rules().iter();
            rules.any(|rule| rule.missing_feature(leaf) == Some(feature))
        };
        self.has_rule_for(feature) && !self.any_leaf(needs_it)
    }
}
