//! What no instance changes: the commit graph, packs and chains of packs.

use std::fmt;

/// One of `0 ← 1 ← 3 ← 5` and `0 ← 2 ← 4 ← 6`.
pub type Commit = u8;

pub const LAST_COMMIT: Commit = 6;

/// A set of commits or of pushers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(u8);

impl Set {
    pub const EMPTY: Self = Self(0);

    pub fn contains(self, member: u8) -> bool {
        self.0 >> member & 1 == 1
    }

    pub fn insert(&mut self, member: u8) {
        self.0 |= 1 << member;
    }

    pub fn remove(&mut self, member: u8) {
        self.0 &= !(1 << member);
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn minus(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn members(self) -> impl Iterator<Item = u8> {
        (0..8).filter(move |&member| self.contains(member))
    }
}

/// A commit and its ancestors.
pub fn closure(commit: Commit) -> Set {
    let branch = if commit.is_multiple_of(2) {
        0b101_0101
    } else {
        0b010_1011
    };
    Set(branch & ((2 << commit) - 1))
}

/// Tips are distinct, so a tip also says whose pack it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pack {
    Seed,
    Reset { tip: Commit },
    Append { tip: Commit, base: Commit },
}

impl Pack {
    pub fn holds(self, initial_head: Commit) -> Set {
        match self {
            Self::Seed => closure(initial_head),
            Self::Reset { tip } => closure(tip),
            Self::Append { tip, base } => closure(tip).minus(closure(base)),
        }
    }

    /// The bases of its deltas.
    fn needs(self) -> Set {
        match self {
            Self::Seed | Self::Reset { .. } => Set::EMPTY,
            Self::Append { base, .. } => closure(base),
        }
    }

    /// Two octal digits, never both zero.
    fn code(self) -> u8 {
        match self {
            Self::Seed => 0o07,
            Self::Reset { tip } => (tip + 1) << 3 | 7,
            Self::Append { tip, base } => (tip + 1) << 3 | base,
        }
    }

    fn from_code(code: u8) -> Self {
        match ((code >> 3).checked_sub(1), code & 7) {
            (None, _) => Self::Seed,
            (Some(tip), 7) => Self::Reset { tip },
            (Some(tip), base) => Self::Append { tip, base },
        }
    }
}

impl fmt::Display for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seed => write!(f, "seed"),
            Self::Reset { tip } => write!(f, "reset {tip}"),
            Self::Append { tip, base } => write!(f, "append {tip} on {base}"),
        }
    }
}

/// A list of packs, oldest first, as six-bit codes from the low end. There is room for 21. No
/// pack is appended twice, and four pushers have four bases each, so no chain exceeds 17.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Chain(u128);

/// Why a chain does not give a reader the history of a head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// A pack needs these bases, and the packs before it do not supply them.
    Bases(Pack, Set),
    /// The chain rebuilds, but not these commits.
    History(Set),
}

impl Chain {
    pub fn of(pack: Pack) -> Self {
        Self(pack.code().into())
    }

    pub(crate) fn len(self) -> u32 {
        (u128::BITS - self.0.leading_zeros()).div_ceil(6)
    }

    pub fn with(self, pack: Pack) -> Self {
        assert!(self.len() < u128::BITS / 6, "the chain is full");
        Self(self.0 | Self::of(pack).0 << (6 * self.len()))
    }

    fn packs(self) -> impl Iterator<Item = Pack> {
        std::iter::successors(Some(self.0), |rest| Some(rest >> 6))
            .take_while(|&rest| rest != 0)
            .map(|rest| Pack::from_code(rest as u8 & 0o77))
    }

    pub fn contains(self, pack: Pack) -> bool {
        self.packs().any(|other| other == pack)
    }

    pub fn is_prefix_of(self, other: Self) -> bool {
        other.0 & ((1 << (6 * self.len())) - 1) == self.0
    }

    /// Takes the packs in order, as a reader of `head` would.
    pub fn rebuild(self, initial_head: Commit, head: Commit) -> Result<(), Gap> {
        let mut have = Set::EMPTY;
        for pack in self.packs() {
            match pack.needs().minus(have) {
                Set::EMPTY => have = have.union(pack.holds(initial_head)),
                missing => return Err(Gap::Bases(pack, missing)),
            }
        }
        match closure(head).minus(have) {
            Set::EMPTY => Ok(()),
            missing => Err(Gap::History(missing)),
        }
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let packs: Vec<_> = self.packs().map(|pack| pack.to_string()).collect();
        write!(f, "[{}]", packs.join(", "))
    }
}
