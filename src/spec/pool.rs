//! Draws updates from the shared [fields](super::field), keeping the guarantees on each.

use std::collections::BTreeSet;

use super::field::build;
use super::{
    Action, Author, Dice, Effect, Feature, Mood, Profile, Style, Turn, element_name, key_name,
};
use crate::history::{Replica, Update, Value};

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

pub struct Pool<'a> {
    profile: &'a Profile,
    actions: Vec<&'static Action>,
    /// One for each choice of update.
    weights: Vec<u64>,
    /// The choice that makes something, which the others may undo.
    maker: usize,
    keys: Vec<Value>,
    elements: Vec<Value>,
    /// The chance in percent that an update names the key and element that the last one did.
    repeat: u64,
    last: (Value, Value),
    /// The chance in percent that a remove names something which its replica has seen added.
    aim: u64,
    /// Odd scalars not yet written, if values are to be of mixed types.
    odd_values: Option<Vec<Value>>,
    amounts: Amounts,
    clocks: Clocks,
    /// How many updates have been chosen.
    pub serial: u32,
}

impl<'a> Pool<'a> {
    pub fn of_actions(profile: &'a Profile, style: Style, dice: &mut Dice) -> Self {
        let makes = |action: &Action| action.effect == Effect::Makes;
        let maker = profile.declared_actions().position(makes).unwrap_or(0);
        Self::new(profile, style, profile.actions.len(), Some(maker), dice)
    }

    /// If no `maker` is named among the `choices`, one is drawn.
    pub fn new(
        profile: &'a Profile,
        style: Style,
        choices: usize,
        maker: Option<usize>,
        dice: &mut Dice,
    ) -> Self {
        let mut size = style.pool;
        if style.is_varied {
            size = 1 + dice.below(size).max(dice.below(size.min(2)));
        }
        let mut pool = Self {
            profile,
            actions: profile.declared_actions().collect(),
            weights: vec![1; choices],
            maker: 0,
            keys: (0..size).map(|index| key_name(index).into()).collect(),
            elements: (0..size).map(|index| element_name(index).into()).collect(),
            repeat: 0,
            last: (Value::NULL, Value::NULL),
            aim: 0,
            odd_values: None,
            amounts: Amounts::Ordinary,
            clocks: Clocks {
                skew: style.skew,
                ties: style.ties,
                ..Clocks::default()
            },
            serial: 0,
        };
        if style.is_varied {
            pool.vary_mix(maker, dice);
            pool.vary_contents(dice);
        }
        if style.churns {
            pool.weights.fill(1);
            pool.aim = 90;
        }
        pool
    }

    fn vary_mix(&mut self, maker: Option<usize>, dice: &mut Dice) {
        self.keys.truncate(1 + dice.below(self.keys.len()));
        self.repeat = dice.pick(&[0, 20, 50]);
        self.aim = dice.pick(&[30, 90]);
        self.weights
            .fill_with(|| dice.pick(&[0, 2, 3, 3, 4, 4, 6, 8]));
        self.maker = maker.unwrap_or_else(|| dice.below(self.weights.len()));
        self.weights[self.maker] += 2;
    }

    fn vary_contents(&mut self, dice: &mut Dice) {
        let mut disguises = Vec::new();
        if self.profile.has(Feature::Scalars) && dice.percent(50) {
            let mut families = look_alike_scalars();
            dice.shuffle(&mut families);
            disguises = families.concat();
            // Neighbours in a family are the closest look-alikes, and a small pool gets a few.
            disguises.rotate_left(dice.below(4));
            let values = disguises
                .iter()
                .rev()
                .filter(|&value| *value != Value::NULL);
            self.odd_values = Some(values.cloned().collect());
        } else if dice.percent(20) {
            disguises = ["A", "aa", "a", "ab"].map(Value::from).into();
            self.keys
                .iter_mut()
                .skip(1)
                .zip(["k10", "K1"])
                .for_each(|(key, name)| *key = name.into());
        }
        let pool = self.elements.len();
        disguises.append(&mut self.elements);
        self.elements = disguises.into_iter().take(pool).collect();

        self.amounts = match dice.below(4) {
            0 => Amounts::Ones,
            1 if self.profile.has(Feature::LargeAmounts) => Amounts::Huge,
            _ => Amounts::Ordinary,
        };
        self.clocks.skew = self.clocks.skew && dice.percent(70);
        self.clocks.ties = self.clocks.ties && dice.percent(70);
        // Timestamps that gain a digit or outgrow 32 bits, and ones the size of a wall clock's milliseconds.
        self.clocks.epoch = dice.pick(&[
            0,
            0,
            0,
            6,
            96,
            (1 << 31) - 4,
            (1 << 32) - 4,
            1_700_000_000_000,
        ]);
    }

    /// The place of the next update among the choices.
    pub fn choose(&mut self, mood: Mood, dice: &mut Dice) -> usize {
        self.serial += 1;
        if mood != Mood::Usual && dice.percent(92) {
            return self.maker;
        }
        dice.weighted(self.weights.iter().copied())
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

impl Author for Pool<'_> {
    fn next(
        &mut self,
        Turn {
            replica,
            known,
            mood,
        }: Turn,
        dice: &mut Dice,
    ) -> Update {
        let choice = self.choose(mood, dice);
        let (action, maker) = (self.actions[choice], self.actions[self.maker]);
        let is_aimed = action.effect.undoes() && dice.percent(self.aim);
        let made = known.filter(|update| update.action() == maker.name);
        if let Some(target) = is_aimed
            .then(|| made.take(1 + dice.below(3)).last())
            .flatten()
        {
            self.last = (target.field("key").into(), target.field("element").into());
        } else if self.serial == 1 || !(mood == Mood::Echoing || dice.percent(self.repeat)) {
            self.last = (dice.pick(&self.keys), dice.pick(&self.elements));
        }
        let mut fill = |field: &str| match field {
            "key" => self.last.0.clone(),
            "element" => self.last.1.clone(),
            "value" => self.new_value(dice),
            "amount" => self.amount(dice).into(),
            "timestamp" => self.clocks.next(replica, dice).into(),
            _ => unreachable!("a specification with a `{field}` has an author of its own"),
        };
        let update = build(action.name, action.fields, &mut fill);
        // A delete draws a value too, so that the choice of action shifts no later draw.
        if !action.fields.contains(&"value") && maker.fields.contains(&"value") {
            fill("value");
        }
        update
    }
}

/// Timestamps that rise at each replica, whatever they do across replicas.
#[derive(Default)]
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
