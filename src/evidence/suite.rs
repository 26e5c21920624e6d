//! What one run of the gate tests: subjects, each with the variants that keep the checks honest.

use crate::schedule::Origin;
use crate::sim::{Check, Need};
use crate::spec::Profile;
use crate::subject::{Factory, Sabotage};

/// A subject that must pass.
#[derive(Clone)]
pub struct Suite {
    /// What a trace names: the profile's name, or that of the mutant injected in its place.
    pub name: String,
    pub is_mutant: bool,
    pub origin: Origin,
    pub profile: Profile,
    pub factory: Factory,
    pub variants: Vec<Variant>,
    /// The command-line arguments that choose this subject.
    pub selector: Option<String>,
}

/// Runs the schedules of its suite.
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
    /// The mutants that any subject has.
    pub fn sabotage() -> Vec<Self> {
        let variant = |sabotage: Sabotage, about, needs| Self {
            name: format!("{sabotage:?}"),
            about,
            role: Role::Broken(&[]),
            needs,
            body: Body::Sabotaged(sabotage),
        };
        vec![
            variant(
                Sabotage::MergeIgnored,
                "one replica is never told to merge",
                &[Need::PEERS],
            ),
            variant(
                Sabotage::UpdateSwallowed,
                "one replica is never told of its updates",
                &[Need::Oracle, Need::PEERS],
            ),
            variant(
                Sabotage::OlderStateDelivered,
                "each merge gets an older state of the sender in place of the one sent",
                &[Need::PEERS],
            ),
        ]
    }
}
