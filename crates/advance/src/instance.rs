//! One case to check: a store, a head, pushers, bounds and variants.

use std::fmt;

use super::commits::Commit;
use super::variant::{Variant, Variants};

pub const MAX_PUSHERS: usize = 4;
/// The limit on `attempts`, `ladder` and `threshold`.
pub const MAX_BOUND: u8 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// The packmap and the head are two separate writes.
    Ordered,
    /// One transaction.
    Atomic,
    /// Atomic, and it remembers its answer to a repeated request.
    Ledger,
    /// Atomic, but its endpoint cannot express [`Condition::Any`].
    Http,
}

impl Store {
    pub const ALL: [Self; 4] = [Self::Ordered, Self::Atomic, Self::Ledger, Self::Http];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ordered => "ordered",
            Self::Atomic => "atomic",
            Self::Ledger => "ledger",
            Self::Http => "http",
        }
    }

    pub fn is_atomic(self) -> bool {
        self != Self::Ordered
    }
}

/// What the head must be for a write to go through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Match(Commit),
    /// A force push.
    Any,
}

impl Condition {
    pub fn holds(self, head: Commit) -> bool {
        self == Self::Any || self == Self::Match(head)
    }
}

/// What one pusher sets out to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Push {
    pub tip: Commit,
    pub condition: Condition,
    /// It may begin only while the head meets this.
    pub begins_when: Condition,
}

impl Push {
    pub const fn new(tip: Commit, condition: Condition) -> Self {
        Self {
            tip,
            condition,
            begins_when: Condition::Any,
        }
    }
}

/// Written as `6/3` or `4/any`.
impl fmt::Display for Push {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.condition {
            Condition::Match(head) => write!(f, "{}/{head}", self.tip),
            Condition::Any => write!(f, "{}/any", self.tip),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    pub store: Store,
    pub head: Commit,
    pub pushes: Vec<Push>,
    pub attempts: u8,
    /// How often a request is re-sent after a lost reply.
    pub ladder: u8,
    /// A reset is wanted when one more pack would make the chain longer than this.
    pub threshold: u8,
    pub variants: Variants,
}

#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("two pushers have the tip {0}; tips must differ")]
    EqualTips(Commit),
    #[error("there are {0} pushers; the limit is {MAX_PUSHERS}")]
    TooManyPushers(usize),
    #[error("the variants {} and {} cannot be combined: {}", .0.name(), .1.name(), .2)]
    Clash(Variant, Variant, &'static str),
}

impl Instance {
    pub fn new(store: Store, head: Commit, pushes: &[Push]) -> Self {
        Self {
            store,
            head,
            pushes: pushes.to_vec(),
            attempts: 3,
            ladder: 2,
            threshold: 1,
            variants: Variants::default(),
        }
    }

    pub fn with(mut self, variants: impl IntoIterator<Item = Variant>) -> Self {
        self.variants = variants.into_iter().fold(self.variants, Variants::with);
        self
    }

    pub fn has(&self, variant: Variant) -> bool {
        self.variants.has(variant)
    }

    /// Pushers count from 0 here, and from 1 wherever they are printed.
    pub fn pushers(&self) -> std::ops::Range<u8> {
        0..self.pushes.len() as u8
    }

    pub fn push(&self, pusher: u8) -> Push {
        self.pushes[usize::from(pusher)]
    }

    /// Checks that the parts fit together.
    pub fn validate(&self) -> Result<(), Invalid> {
        if self.pushes.len() > MAX_PUSHERS {
            return Err(Invalid::TooManyPushers(self.pushes.len()));
        }
        for (i, push) in self.pushes.iter().enumerate() {
            if self.pushes[..i].iter().any(|other| other.tip == push.tip) {
                return Err(Invalid::EqualTips(push.tip));
            }
        }
        match self.variants.clash() {
            Some((one, other, why)) => Err(Invalid::Clash(one, other, why)),
            None => Ok(()),
        }
    }

    /// A variant that changes a path which this store and these pushers never take, and what it needs.
    pub fn idle_variant(&self) -> Option<(Variant, &'static str)> {
        use Variant::{GateNoAny, HeadFirst, LeaseCheck, NoGate, NoHeadGuard, Unguarded};
        let is_forced = |push: &Push| push.condition == Condition::Any;
        let (is_atomic, has_forced) = (self.store.is_atomic(), self.pushes.iter().any(is_forced));
        let is_unguarded = has_forced && (self.has(Unguarded) || self.has(GateNoAny));
        let has_ordered_path = !is_atomic || (self.store == Store::Http && is_unguarded);
        let may_reset = is_atomic || self.has(NoGate);
        const GUARD: &str = "a force push, on a store that is atomic";
        #[rustfmt::skip]
        let needs = [
            (HeadFirst, has_ordered_path, "an ordered advance"),
            (NoGate, !is_atomic, "a store that is not atomic"),
            (Unguarded, has_forced && is_atomic, GUARD),
            (NoHeadGuard, has_forced && is_atomic, GUARD),
            (GateNoAny, has_forced && may_reset, GUARD),
            (LeaseCheck, !self.pushes.iter().all(is_forced), "a push that names a head"),
        ];
        let mut unmet = needs.into_iter().filter(|it| self.has(it.0) && !it.1);
        unmet.next().map(|(variant, _, need)| (variant, need))
    }

    fn bounds(&self) -> [(&'static str, u8); 3] {
        [
            ("attempts", self.attempts),
            ("ladder", self.ladder),
            ("threshold", self.threshold),
        ]
    }
}

/// All but the variants and the bounds that have their usual values.
impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} store, head {}, pushing",
            self.store.name(),
            self.head
        )?;
        for push in &self.pushes {
            write!(f, " {push}")?;
            if let Condition::Match(head) = push.begins_when {
                write!(f, " (begins only at head {head})")?;
            }
        }
        let usual = Self::new(self.store, self.head, &[]).bounds();
        let mut unusual = self.bounds().into_iter().filter(|b| !usual.contains(b));
        unusual.try_for_each(|(name, bound)| write!(f, ", {name} {bound}"))
    }
}
