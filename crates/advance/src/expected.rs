//! The results that the model must reproduce. None of these figures comes from this model: if
//! one differs, the model is wrong.

use super::catalogue;
use super::instance::Instance;
use super::properties::Canary::{self, *};
use super::properties::Requirement::{self, *};
use super::variant::Variant::{self, *};
use Expect::{Cycles, Holds, Limit, Reaches, Violates};
use Source::{Other, Tlc};

pub struct Scenario {
    pub name: &'static str,
    pub variant: Option<Variant>,
    pub expect: Expect,
}

impl Scenario {
    pub fn instance(&self) -> Instance {
        catalogue::named(self.name).with(self.variant)
    }
}

#[derive(Clone, Copy)]
pub enum Expect {
    /// Every claim holds, on so many states without reduction.
    Holds(u64, Source),
    /// A shortest counterexample to the claim has so many steps.
    Violates(Requirement, usize),
    /// The same, and every other claim holds.
    Limit(Requirement, usize),
    /// Termination fails on a cycle.
    Cycles,
    Reaches(Canary),
}

/// Who counted.
#[derive(Clone, Copy)]
pub enum Source {
    /// mkit's authors, with TLC.
    Tlc,
    /// One other implementation of the same description.
    Other,
}

const fn plain(name: &'static str, expect: Expect) -> Scenario {
    Scenario {
        name,
        variant: None,
        expect,
    }
}

const fn under(name: &'static str, variant: Variant, expect: Expect) -> Scenario {
    Scenario {
        name,
        variant: Some(variant),
        expect,
    }
}

pub const SAFE: &[Scenario] = &[
    plain("ordered2", Holds(12_677, Tlc)),
    plain("atomic2", Holds(3_593, Tlc)),
    plain("ledger2", Holds(1_545, Tlc)),
    under("ledger2", OldConflict, Holds(1_329, Tlc)),
    plain("noop2", Holds(1_194, Tlc)),
    plain("http1", Holds(45, Other)),
    under("http1", Unguarded, Holds(42, Tlc)),
    plain("forceFF2", Holds(3_491, Other)),
    under("forceFF2", Unguarded, Holds(1_254, Tlc)),
    plain("ordered3", Holds(7_649_633, Tlc)),
    plain("atomic3", Holds(1_366_702, Tlc)),
    plain("ledger3", Holds(172_050, Tlc)),
    plain("atomicAny3", Holds(2_686_290, Other)),
    under("atomicAny3", Unguarded, Holds(2_254_898, Tlc)),
];

pub const BROKEN: &[Scenario] = &[
    under("ordered2", OldConflict, Violates(ConflictHonest, 10)),
    under("atomic2", OldConflict, Violates(ConflictHonest, 9)),
    under("ordered2", TrustConflict, Violates(SuccessSound, 9)),
    under("ordered2", NoGate, Violates(DeltaTransfer, 7)),
    under("ordered2", HeadFirst, Violates(DeltaTransfer, 3)),
    under("http1", GateNoAny, Violates(DeltaTransfer, 3)),
    under("noop2", SplitCas, Violates(NoLostUpdate, 6)),
    under("ordered2", SplitCas, Violates(NoLostUpdate, 14)),
    under("ordered2", SplitCas, Violates(NoLostSuccess, 15)),
    under("ordered2", NoTimeout, Violates(Progress, 4)),
    under("ordered2", NoTimeout, Violates(Termination, 8)),
    under("ordered2", NoLadderBound, Cycles),
];

pub const GAPS: &[Scenario] = &[
    plain("gapNoopAny2", Holds(8_156, Other)),
    under("gapNoopAny2", Unguarded, Violates(DeltaTransfer, 5)),
    plain("gapAppendAny2", Holds(9_922, Other)),
    under("gapAppendAny2", Unguarded, Violates(DeltaTransfer, 6)),
    plain("gapHttpAny2", Holds(9_922, Other)),
    under("gapHttpAny2", Unguarded, Violates(DeltaTransfer, 7)),
    plain("gapTwoAny3", Holds(37_961_597, Other)),
    under("gapTwoAny3", Unguarded, Violates(DeltaTransfer, 8)),
    plain("gapAppendTwoAny3", Holds(34_331_381, Other)),
    under("gapAppendTwoAny3", Unguarded, Violates(DeltaTransfer, 9)),
    plain("gapAbaAny3", Holds(45_446_335, Other)),
    under("gapAbaAny3", NoHeadGuard, Violates(DeltaTransfer, 9)),
];

pub const CANARIES: &[Scenario] = &[
    plain("atomic2", Reaches(ResetSucceeds)),
    plain("atomic2", Reaches(NonFastForward)),
    plain("atomic2", Reaches(ResentAfterWrite)),
    plain("atomic2", Reaches(RecheckSucceeds)),
    plain("atomic2", Reaches(PackmapConflict)),
    plain("ordered2", Reaches(AppendSucceeds)),
    plain("ordered2", Reaches(Tear)),
    plain("ordered2", Reaches(ResentAfterWrite)),
    plain("ordered2", Reaches(RecheckSucceeds)),
    plain("ordered2", Reaches(PackmapConflict)),
    plain("ledger2", Reaches(LedgerRepeats)),
    plain("ordered3", Reaches(TwoSucceed)),
    plain("ordered3", Reaches(LandedThenNff)),
    plain("atomic3", Reaches(LandedThenNff)),
];

pub const FUTURE_LEASE: &[Scenario] = &[
    plain("futureLease2", Limit(DeltaTransfer, 5)),
    under("futureLease2", LeaseCheck, Holds(18_214, Other)),
    plain("futureLease3", Limit(DeltaTransfer, 5)),
    under("futureLease3", LeaseCheck, Holds(45_455_965, Other)),
];
