//! Timestamps that rise at each replica, whatever they do across replicas.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::history::Replica;
use crate::spec::{Dice, Style};

/// In milliseconds.
const MONTH: u64 = 30 * 24 * 3600 * 1000;
const WALL_CLOCK: u64 = 1_700_000_000_000;

/// A replica has one clock for all the leaves of a document.
pub type SharedClocks = Rc<RefCell<Clocks>>;

#[derive(Default)]
pub struct Clocks {
    skew: bool,
    ties: bool,
    epoch: u64,
    /// Whether a clock may leap months ahead, and leave the others behind if they are skewed.
    leaps: bool,
    last: BTreeMap<Replica, u64>,
    used: BTreeSet<u64>,
}

impl Clocks {
    pub fn new(Style { skew, ties, .. }: Style) -> Self {
        Self {
            skew,
            ties,
            ..Self::default()
        }
    }

    pub fn vary(&mut self, dice: &mut Dice) {
        self.skew = self.skew && dice.percent(70);
        self.ties = self.ties && dice.percent(70);
        // Timestamps that gain a digit or outgrow 32 bits, and ones the size of a wall clock's milliseconds.
        self.epoch = dice.pick(&[
            0,
            0,
            0,
            6,
            96,
            (1 << 31) - 4,
            (1 << 32) - 4,
            WALL_CLOCK,
            WALL_CLOCK,
        ]);
        self.leaps = self.epoch == WALL_CLOCK && dice.percent(70);
    }

    fn own(&self, replica: Replica) -> u64 {
        self.last.get(&replica).copied().unwrap_or(self.epoch)
    }

    fn newest(&self) -> u64 {
        self.used.last().copied().unwrap_or(self.epoch)
    }

    /// Whether the replica's next timestamp may be this one, which has been used.
    pub fn can_tie(&self, replica: Replica, time: u64) -> bool {
        self.ties && time > self.own(replica) && (self.skew || time == self.newest())
    }

    pub fn next(&mut self, replica: Replica, dice: &mut Dice) -> u64 {
        let (own, newest) = (self.own(replica), self.newest());
        let mut time = if self.leaps && newest < WALL_CLOCK + 30 * MONTH && dice.percent(20) {
            newest + dice.between(MONTH, 14 * MONTH) / dice.pick(&[1, 4])
        } else if self.can_tie(replica, newest) && dice.percent(40) {
            newest
        } else if self.skew && dice.percent(60) {
            own + dice.between(1, 3)
        } else {
            newest + dice.between(1, 3)
        };
        while !self.used.insert(time) && !self.ties {
            time += 1;
        }
        self.set(replica, time)
    }

    pub fn set(&mut self, replica: Replica, time: u64) -> u64 {
        self.last.insert(replica, time);
        time
    }
}
