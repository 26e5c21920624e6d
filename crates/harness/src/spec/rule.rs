//! Specifications that allow too many reads to list, and state rules instead.

use super::{Feature, Profile};

/// Each is a check of its own, under its name.
#[derive(Debug, PartialEq)]
pub struct Rule {
    pub name: &'static str,
    pub promise: &'static str,
    /// Correct designs differ on such a rule, so it holds only for a subject that declares this.
    pub feature: Option<Feature>,
    /// The rule that this one stands in for, where it is declared.
    pub replaces: Option<&'static Rule>,
    /// Whether it must know just which updates are concurrent, which under `sync` nobody does.
    pub needs_exact_past: bool,
}

impl Rule {
    pub const fn new(name: &'static str, promise: &'static str) -> Self {
        Self {
            name,
            promise,
            feature: None,
            replaces: None,
            needs_exact_past: false,
        }
    }

    pub const fn with(self, feature: Feature) -> Self {
        Self {
            feature: Some(feature),
            ..self
        }
    }

    pub const fn with_exact_past(self) -> Self {
        Self {
            needs_exact_past: true,
            ..self
        }
    }

    /// Of a rule and its stand-in, only one exists for a subject.
    pub fn exists_for(&self, profile: &Profile) -> bool {
        let rules = profile.data_type().rules();
        let is_own = |rule: &Self| rule.name == self.name;
        let is_replaced = rules
            .iter()
            .any(|rule| rule.replaces.is_some_and(is_own) && rule.is_declared(profile));
        rules.iter().any(|rule| is_own(rule))
            && !is_replaced
            && (self.replaces.is_none() || self.is_declared(profile))
    }

    /// Whether the subject is held to it.
    pub fn binds(&self, profile: &Profile) -> bool {
        self.exists_for(profile) && self.is_declared(profile)
    }

    fn is_declared(&self, profile: &Profile) -> bool {
        self.feature.is_none_or(|feature| profile.has(feature))
            && !(self.needs_exact_past && profile.is_sync())
    }
}

pub const EDIT: Rule = Rule::new(
    "edit",
    "the read after an update is the read before it, with that update applied",
);

/// A read that breaks a rule.
pub struct Breach {
    pub rule: &'static Rule,
    pub read: usize,
    pub expected: String,
    pub promise: &'static str,
    /// Where in a document.
    pub path: Vec<String>,
    /// The elements or nodes at fault.
    pub culprits: Vec<String>,
}

impl Breach {
    pub fn new(rule: &'static Rule, read: usize, expected: String) -> Self {
        Self {
            rule,
            read,
            expected,
            promise: rule.promise,
            path: Vec::new(),
            culprits: Vec::new(),
        }
    }
}

/// The first breach of each rule.
#[derive(Default)]
pub struct Breaches(pub Vec<Breach>);

impl Breaches {
    /// `explain` gives what was expected, and the culprits.
    pub fn add(
        &mut self,
        rule: &'static Rule,
        read: usize,
        explain: impl FnOnce() -> (String, Vec<String>),
    ) {
        if !self.has(rule) {
            let (expected, culprits) = explain();
            self.0.push(Breach {
                culprits,
                ..Breach::new(rule, read, expected)
            });
        }
    }

    pub fn push(&mut self, breach: Breach) {
        if !self.has(breach.rule) {
            self.0.push(breach);
        }
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.0.iter().any(|breach| breach.rule.name == rule.name)
    }
}

/// For a story, with the marks of one that is at fault.
pub fn flagged(name: &str, culprits: &[String]) -> String {
    if culprits.iter().any(|culprit| culprit == name) {
        format!("«{name}»")
    } else {
        name.into()
    }
}
