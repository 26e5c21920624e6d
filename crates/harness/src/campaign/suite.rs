//! What one run of the gate tests: subjects, each with the variants that keep the checks honest.

use crate::check::{Check, Need};
use crate::schedule::{Fault, Origin};
use crate::spec::{Feature, Profile};
use crate::subject::{Factory, Sabotage};

/// A subject that must pass.
#[derive(Clone)]
pub struct Suite {
    /// What a trace names: the profile's name, or that of the mutant injected in its place.
    pub name: String,
    pub is_mutant: bool,
    pub origin: Origin,
    pub profile: Profile,
    /// Of two adapters, each alone.
    pub halves: Vec<Self>,
    pub factory: Factory,
    pub variants: Vec<Variant>,
    /// How the caller names this subject. Reports keep it, so that a failure can be shown again.
    pub selector: Option<String>,
}

impl Suite {
    /// A user's own subject, with the mutants that any subject has.
    pub fn sabotaged(profile: Profile, factory: Factory) -> Self {
        Self {
            name: profile.name.clone(),
            is_mutant: false,
            origin: Origin::Adapter,
            variants: Variant::sabotage(&profile),
            profile,
            halves: Vec::new(),
            factory,
            selector: None,
        }
    }
}

/// A mutant, a sabotage or another correct implementation, which runs its suite's schedules.
#[derive(Clone)]
pub struct Variant {
    pub name: String,
    pub about: &'static str,
    pub role: Role,
    pub needs: &'static [Need],
    pub body: Body,
}

#[derive(Clone, Copy)]
pub enum Role {
    /// Must be caught. A seed goes on until these checks have failed, to show that they can.
    Broken(&'static [Check]),
    /// Must survive.
    Sound,
}

#[derive(Clone)]
pub enum Body {
    Own(Factory),
    /// The suite's own subject, tampered with.
    Sabotaged(Sabotage),
}

impl Variant {
    /// The checks that it is there to make fail, unless they are switched off.
    pub(crate) fn shows_under(&self, profile: &Profile) -> impl Iterator<Item = Check> {
        let checks = match self.role {
            Role::Broken(checks) => checks,
            Role::Sound => &[],
        };
        checks
            .iter()
            .copied()
            .filter(|check| !profile.skips(*check))
    }

    fn sabotage(profile: &Profile) -> Vec<Self> {
        let variant = |sabotage: Sabotage, about, needs| Self {
            name: format!("{sabotage:?}"),
            about,
            role: Role::Broken(&[]),
            needs,
            body: Body::Sabotaged(sabotage),
        };
        let mut all = vec![
            variant(
                Sabotage::MergeIgnored,
                "one replica is never told to merge",
                &[Need::NoSync, Need::PEERS],
            ),
            variant(
                Sabotage::UpdateSwallowed,
                "one replica is never told of its updates",
                &[Need::Oracle, Need::PEERS, Need::PlainUpdates],
            ),
            variant(
                Sabotage::OlderStateDelivered,
                "each merge gets an older state of the sender in place of the one sent",
                &[Need::NoSync, Need::PEERS],
            ),
            variant(
                Sabotage::MessagesWithheld,
                "one replica is never given a message",
                &[Need::Sync],
            ),
            variant(
                Sabotage::RestartForgets,
                "a replica that restarts begins anew, without what it saved",
                &[
                    Need::Subject(|it| {
                        it.sync.as_ref().is_some_and(|it| it.saves_within.is_some())
                    }),
                    Need::Oracle,
                    Need::Feature(Feature::Load),
                    Need::Faults(&[Fault::Restart]),
                ],
            ),
            variant(
                Sabotage::ServerForgets,
                "the server begins anew at each restart, without what it saved",
                &[
                    Need::STORE,
                    Need::Feature(Feature::Load),
                    Need::Faults(&[Fault::Restart]),
                    Need::Faults(&[Fault::Join]),
                ],
            ),
        ];
        all.retain(|variant| Need::exists(variant.needs, profile));
        all
    }
}
