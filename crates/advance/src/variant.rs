//! Changes to the protocol, each in one place: ten faults or older designs, and one repair.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    OldConflict,
    TrustConflict,
    NoGate,
    HeadFirst,
    SplitCas,
    NoTimeout,
    NoLadderBound,
    Unguarded,
    GateNoAny,
    NoHeadGuard,
    LeaseCheck,
}

use Variant::*;

/// Each variant with its name and what it changes.
#[rustfmt::skip]
pub const VARIANTS: [(Variant, &str, &str); 11] = [
    (OldConflict, "old-conflict", "a head conflict is reported as non-fast-forward, with no recheck"),
    (TrustConflict, "trust-conflict", "a head conflict is reported as success, with no recheck"),
    (NoGate, "no-gate", "a reset is allowed on a store that is not atomic"),
    (HeadFirst, "head-first", "an ordered advance writes the head before the packmap"),
    (SplitCas, "split-cas", "a head-only request reads the head in one step and writes it in another"),
    (NoTimeout, "no-timeout", "a pusher waits for ever when the server crashes"),
    (NoLadderBound, "no-ladder-bound", "a request is re-sent without limit"),
    (Unguarded, "unguarded", "force pushes are not guarded, and on http they take the ordered path"),
    (GateNoAny, "gate-no-any", "as unguarded, and a force push may reset"),
    (NoHeadGuard, "no-head-guard", "a guarded force push puts no condition on the head"),
    (LeaseCheck, "lease-check", "a repair: a pusher gives up at once if the head is not the one it names"),
];

/// Pairs that cannot both apply, and why.
#[rustfmt::skip]
const CLASHES: [(Variant, Variant, &str); 3] = [
    (OldConflict, TrustConflict, "they report a head conflict differently"),
    (NoHeadGuard, Unguarded, "the first changes a guard that the second removes"),
    (NoHeadGuard, GateNoAny, "the first changes a guard that the second removes"),
];

impl Variant {
    pub fn name(self) -> &'static str {
        VARIANTS[self as usize].1
    }
}

/// The variants in force.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variants(u16);

impl Variants {
    pub fn has(self, variant: Variant) -> bool {
        self.0 >> variant as u16 & 1 == 1
    }

    pub fn with(self, variant: Variant) -> Self {
        Self(self.0 | 1 << variant as u16)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let present = VARIANTS.iter().filter(move |entry| self.has(entry.0));
        present.map(|entry| entry.1)
    }

    pub fn clash(self) -> Option<(Variant, Variant, &'static str)> {
        (CLASHES.into_iter()).find(|&(one, other, _)| self.has(one) && self.has(other))
    }
}
