//! What a campaign is about to test, and what it cannot, as its report will state it.

use super::Campaign;
use super::measurements::{Scope, Setup, SubjectSetup, VariantSetup};
use super::suite::{Role, Suite};
use crate::check::{Check, Need, SWITCHED_OFF, Situation, Topic};
use crate::schedule::Origin;
use crate::spec::{Feature, Profile};

impl Campaign {
    pub(super) fn setup(&self) -> Setup {
        let variants = self.variants().map(|(suite, variant)| VariantSetup {
            name: variant.name.clone(),
            of: suite.profile.name.clone(),
            sound: matches!(variant.role, Role::Sound),
            shows: variant.shows_under(&suite.profile).collect(),
            skipped: Need::unmet(variant.needs, &suite.profile, &self.workload),
        });
        Setup {
            release: env!("CARGO_PKG_VERSION").into(),
            scope: self.scope,
            seeds: self.seeds.clone(),
            workload: self.workload.clone(),
            laws: Check::all()
                .filter(|check| check.topic == Topic::Law)
                .collect(),
            subjects: self
                .suites
                .iter()
                .map(|suite| self.subject_setup(suite))
                .collect(),
            variants: variants.collect(),
            left_out: self.left_out,
            tells_stories: self.tells_stories,
            known: self.known.clone(),
            switched_off: (self.suites.first())
                .map_or(Vec::new(), |it| it.profile.skipped_checks().collect()),
        }
    }

    fn subject_setup(&self, suite: &Suite) -> SubjectSetup {
        let unmet = |needs| Need::unmet(needs, &suite.profile, &self.workload);
        let checks = Check::all().filter(|check| Need::exists(check.needs, &suite.profile));
        let situations = Situation::all().filter(|situation| situation.exists_for(&suite.profile));
        let promised = suite.profile.settling().map(|it| it.field().1);
        SubjectSetup {
            label: suite.profile.name.clone(),
            name: suite.name.clone(),
            origin: suite.origin,
            selector: suite.selector.clone(),
            operations: super::coverage::operations(&suite.profile),
            is_sampled: false,
            undeclared: self.undeclared_features(suite),
            one_sided: suite.profile.one_sided.clone(),
            rounds: promised.filter(|_| !suite.profile.is_timed()),
            settle: promised.filter(|_| suite.profile.is_timed()),
            // The matrix names the checks that only some subjects have.
            rules: (checks.clone())
                .filter(|check| matches!(check.needs, [Need::Rule(_) | Need::Subject(_)]))
                .collect(),
            skipped_checks: checks
                .filter_map(|check| {
                    let is_off = suite.profile.skips(check);
                    let off = is_off.then(|| SWITCHED_OFF.into());
                    Some((check, off.or_else(|| unmet(check.definition().needs))?))
                })
                .collect(),
            situations: situations
                .map(|situation| (situation, unmet(situation.definition().needs)))
                .collect(),
        }
    }

    /// The features that alone keep a check or a situation of this run from being tested.
    fn undeclared_features(&self, suite: &Suite) -> Vec<String> {
        let profile = &suite.profile;
        // Nobody can declare more for a built-in type.
        if suite.origin == Origin::BuiltIn {
            return Vec::new();
        }
        let checks = Check::all()
            .filter(|&check| self.scope.judges(check) && !profile.skips(check))
            .map(|check| check.needs);
        let situations = Situation::all()
            .filter(|situation| self.scope == Scope::Run && situation.exists_for(profile))
            .map(|situation| situation.needs);
        let mut names = Vec::new();
        for needs in checks
            .chain(situations)
            .filter(|it| Need::exists(it, profile))
        {
            let is_unmet = |need: &&Need| Need::unmet(&[**need], profile, &self.workload).is_some();
            let unmet = needs.iter().filter(is_unmet);
            let features: Option<Vec<_>> = unmet.map(|&need| feature_for(need, profile)).collect();
            for name in features.iter().flatten().map(Feature::to_string) {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    }
}

/// The feature that the subject could declare to meet the need.
fn feature_for(need: Need, profile: &Profile) -> Option<Feature> {
    let feature = if let Need::Feature(feature) = need {
        Some(feature)
    } else if let Need::Rule(rule) = need {
        // Under `sync`, no feature tells the harness which updates are concurrent.
        rule.missing_feature(profile)
            .filter(|_| !(rule.needs_exact_past && profile.is_sync()))
    } else {
        matches!(need, Need::Deltas).then_some(Feature::Delta)
    };
    feature.filter(|&feature| !profile.has(feature))
}
