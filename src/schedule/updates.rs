//! Draws the updates of a schedule, keeping the guarantees that subjects may rely on.

use std::collections::BTreeSet;

use compact_str::CompactString;

use super::dice::Dice;
use super::{Fault, Replica, Workload};
use crate::spec::{Feature, Kind, Profile, Update, Value};

pub fn element_name(index: usize) -> String {
    let letter = char::from(b'a' + (index % 26) as u8);
    if index < 26 {
        letter.into()
    } else {
        format!("{letter}{}", index / 26)
    }
}

pub fn key_name(index: usize) -> String {
    format!("k{}", index + 1)
}

/// The update that a standard `kind` means by `action`. `number` is its amount or timestamp, and
/// `content` its element or value; an update takes only the parts that it has.
pub fn build_update(kind: Kind, action: &str, key: &str, content: Value, number: u64) -> Update {
    let key = || key.to_owned();
    match (action, kind) {
        ("add", Kind::OrMap) => Update::AddUnder {
            key: key(),
            element: content,
        },
        ("add", _) => Update::Add { element: content },
        ("remove", Kind::OrMap) => Update::RemoveUnder {
            key: key(),
            element: content,
        },
        ("remove", _) => Update::Remove { element: content },
        ("remove-key", _) => Update::RemoveKey { key: key() },
        ("increment", _) => Update::Increment { amount: number },
        ("decrement", _) => Update::Decrement { amount: number },
        ("write", Kind::LwwRegister) => Update::WriteAt {
            value: content,
            timestamp: number as i64,
        },
        ("write", _) => Update::Write { value: content },
        ("put", _) => Update::Put {
            key: key(),
            value: content,
        },
        ("delete", _) => Update::Delete { key: key() },
        _ => unreachable!("a validated profile has no action `{action}`"),
    }
}

/// Whether the action makes something that a later one can remove.
pub fn makes(action: &str) -> bool {
    matches!(action, "add" | "put")
}

/// Scalars in families that careless code confuses with one another.
fn look_alike_scalars() -> Vec<Vec<Value>> {
    const LARGEST_EXACT: i64 = (1 << 53) - 1;
    vec![
        vec![
            "1".into(),
            1.into(),
            true.into(),
            "true".into(),
            1.5.into(),
            "1.5".into(),
        ],
        vec![
            "0".into(),
            0.into(),
            false.into(),
            "".into(),
            Value::NULL,
            "null".into(),
        ],
        vec![
            "\"a\\\n".into(),
            "\u{e9}".into(),
            "e\u{301}".into(),
            "日本".into(),
            "🙂".into(),
            " a".into(),
        ],
        vec![
            LARGEST_EXACT.into(),
            (LARGEST_EXACT - 1).into(),
            (-2).into(),
            "-2".into(),
            (-2.25).into(),
        ],
        vec![
            "a:b".into(),
            "a".into(),
            "a,b".into(),
            "__proto__".into(),
            "constructor".into(),
        ],
        // Floats are sums of powers of two, so that every correct printer spells them alike.
        vec![
            16_777_216.5.into(),
            1.000_244_140_625.into(),
            "x".repeat(300).into(),
            "x".repeat(301).into(),
        ],
    ]
}

#[derive(Clone, Copy)]
enum Amounts {
    /// Equal amounts catch a counter that takes them for duplicates.
    Ones,
    Ordinary,
    Huge,
}

pub struct Updates<'a> {
    profile: &'a Profile,
    /// One for each action, or for each listed update of a custom type.
    weights: Vec<u64>,
    /// The choice that makes something, which the others may undo.
    maker: usize,
    /// While set, nearly every update is the maker.
    pub favour_making: bool,
    /// While set, every update names what the last one did.
    pub echo: bool,
    keys: Vec<CompactString>,
    elements: Vec<Value>,
    /// The chance in percent that an update names what the last one did.
    repeat: u64,
    last: (CompactString, Value),
    /// The chance in percent that a remove names something which its replica has seen added.
    aim: u64,
    /// Odd scalars not yet written, if values are to be of mixed types.
    odd_values: Option<Vec<Value>>,
    amounts: Amounts,
    clocks: Clocks,
    serial: u32,
}

impl<'a> Updates<'a> {
    /// Even weights and plain names.
    pub fn plain(profile: &'a Profile, workload: &Workload, elements: usize) -> Self {
        let is_custom = profile.kind == Kind::Custom;
        Self {
            profile,
            weights: vec![
                1;
                if is_custom {
                    profile.updates.len()
                } else {
                    profile.actions.len()
                }
            ],
            keys: (0..elements).map(|index| key_name(index).into()).collect(),
            elements: (0..elements)
                .map(|index| element_name(index).into())
                .collect(),
            maker: 0,
            favour_making: false,
            echo: false,
            repeat: 0,
            last: (CompactString::default(), Value::NULL),
            aim: 0,
            odd_values: None,
            amounts: Amounts::Ordinary,
            clocks: Clocks {
                skew: workload.faults.contains(&Fault::Skew),
                ties: workload.faults.contains(&Fault::Tie),
                epoch: 0,
                last: Vec::new(),
                used: BTreeSet::new(),
            },
            serial: 0,
        }
    }

    /// A mix of its own, over at most `pool` elements and keys.
    pub fn skewed(profile: &'a Profile, workload: &Workload, pool: usize, dice: &mut Dice) -> Self {
        let mut updates = Self::plain(
            profile,
            workload,
            1 + dice.below(pool).max(dice.below(pool.min(2))),
        );
        let keys = 1 + dice.below(updates.keys.len());
        updates.keys.truncate(keys);
        updates.repeat = dice.pick(&[0, 20, 50]);
        updates.aim = dice.pick(&[30, 90]);
        for weight in &mut updates.weights {
            *weight = dice.pick(&[0, 2, 3, 3, 4, 4, 6, 8]);
        }
        if profile.kind == Kind::Custom {
            updates.maker = dice.below(updates.weights.len());
        } else {
            let maker = profile.actions.iter().position(|action| makes(action));
            updates.maker = maker.unwrap_or(0);
        }
        updates.weights[updates.maker] += 2;

        let mut disguises = Vec::new();
        if profile.has(Feature::Scalars) && dice.percent(50) {
            let mut families = look_alike_scalars();
            dice.shuffle(&mut families);
            disguises = families.concat();
            // Neighbours in a family are the closest look-alikes, and a small pool gets a few.
            disguises.rotate_left(dice.below(4));
            let values = disguises
                .iter()
                .rev()
                .filter(|&value| *value != Value::NULL);
            updates.odd_values = Some(values.cloned().collect());
        } else if dice.percent(20) {
            disguises = ["A", "aa", "a", "ab"].map(Value::from).into();
            updates
                .keys
                .iter_mut()
                .skip(1)
                .zip(["k10", "K1"])
                .for_each(|(key, name)| *key = name.into());
        }
        let pool = updates.elements.len();
        disguises.append(&mut updates.elements);
        updates.elements = disguises.into_iter().take(pool).collect();

        updates.amounts = match dice.below(4) {
            0 => Amounts::Ones,
            1 if profile.has(Feature::LargeAmounts) => Amounts::Huge,
            _ => Amounts::Ordinary,
        };
        updates.clocks.skew = updates.clocks.skew && dice.percent(70);
        updates.clocks.ties = updates.clocks.ties && dice.percent(70);
        // Timestamps that gain a digit or outgrow 32 bits, and ones the size of a wall clock's milliseconds.
        updates.clocks.epoch = dice.pick(&[
            0,
            0,
            0,
            6,
            96,
            (1 << 31) - 4,
            (1 << 32) - 4,
            1_700_000_000_000,
        ]);
        updates
    }

    /// Undoes about as much as it makes, so that the history grows and the value stays small.
    pub fn churning(mut self) -> Self {
        self.weights.fill(1);
        self.aim = 90;
        self
    }

    /// `known` are the updates that the replica has seen, the latest first.
    pub fn next<'k>(
        &mut self,
        replica: Replica,
        known: impl Iterator<Item = &'k Update>,
        dice: &mut Dice,
    ) -> Update {
        self.serial += 1;
        let kind = self.profile.kind;
        let choice = if self.favour_making && dice.percent(92) {
            self.maker
        } else {
            dice.weighted(self.weights.iter().copied())
        };
        if kind == Kind::Custom {
            let (fields, pick) = (
                self.profile.updates[choice].clone(),
                dice.below(10_000) as u32,
            );
            return Update::Custom {
                fields,
                serial: self.serial,
                pick,
            };
        }
        let action = &self.profile.actions[choice];
        let is_aimed =
            matches!(&**action, "remove" | "remove-key" | "delete") && dice.percent(self.aim);
        let made = known.filter(|update| makes(update.action()));
        if let Some(target) = is_aimed
            .then(|| made.take(1 + dice.below(3)).last())
            .flatten()
        {
            self.last = (
                target.key().unwrap_or_default().into(),
                target.element().into(),
            );
        } else if self.serial == 1 || !(self.echo || dice.percent(self.repeat)) {
            self.last = (dice.pick(&self.keys), dice.pick(&self.elements));
        }
        let (content, number) = match kind {
            _ if kind.has_elements() => (self.last.1.clone(), 0),
            _ if kind.is_counter() => (Value::NULL, self.amount(dice)),
            Kind::LwwRegister => (self.new_value(dice), self.clocks.next(replica, dice)),
            _ => (self.new_value(dice), 0),
        };
        build_update(kind, action, &self.last.0, content, number)
    }

    fn amount(&self, dice: &mut Dice) -> u64 {
        const MOST: u64 = i64::MAX as u64;
        match self.amounts {
            Amounts::Ones => 1,
            Amounts::Ordinary => dice.between(1, 1000),
            Amounts::Huge => {
                let any = dice.between(1, MOST);
                dice.pick(&[MOST, MOST, MOST, any, (1 << 53) + 1, 1 << 32, 1])
            }
        }
    }

    fn new_value(&mut self, dice: &mut Dice) -> Value {
        let number = 100 + self.serial;
        match self.odd_values.as_mut().map(Vec::pop) {
            Some(Some(odd)) => odd,
            Some(None) => dice.pick(&[number.into(), (f64::from(number) + 0.5).into()]),
            // The random letter keeps the order of values apart from the order of writes.
            None => format!("{}{}", element_name(dice.below(26)), self.serial).into(),
        }
    }
}

/// Timestamps that rise at each replica, whatever they do across replicas.
struct Clocks {
    skew: bool,
    ties: bool,
    epoch: u64,
    /// By replica index.
    last: Vec<u64>,
    used: BTreeSet<u64>,
}

impl Clocks {
    fn next(&mut self, replica: Replica, dice: &mut Dice) -> u64 {
        self.last
            .resize(self.last.len().max(replica.index() + 1), self.epoch);
        let own = self.last[replica.index()];
        let newest = self.used.last().copied().unwrap_or(self.epoch);
        let mut time = if self.ties && newest > own && dice.percent(40) {
            newest
        } else if self.skew && dice.percent(60) {
            own + dice.between(1, 3)
        } else {
            newest + dice.between(1, 3)
        };
        while !self.used.insert(time) && !self.ties {
            time += 1;
        }
        self.last[replica.index()] = time;
        time
    }
}
