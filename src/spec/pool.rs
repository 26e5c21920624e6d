//! Draws updates from the shared [fields](super::field), keeping the guarantees on each.

use std::collections::VecDeque;

use super::clocks::{Clocks, SharedClocks};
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
    clocks: SharedClocks,
    /// The last few updates, the latest first, if a make and an undo can tie.
    recent: Option<VecDeque<Update>>,
    /// Elements that have left the pool, if removed ones do.
    replaced: Option<Vec<Value>>,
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
            clocks: SharedClocks::new(Clocks::new(style).into()),
            recent: (profile.kind.has_field("timestamp") && choices > 1).then(VecDeque::new),
            replaced: None,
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
        self.clocks.borrow_mut().vary(dice);
    }

    /// Most elements that are removed then give way to new ones, and are seldom named again.
    pub fn replacing_removed(self) -> Self {
        Self {
            replaced: Some(Vec::new()),
            ..self
        }
    }

    fn any_element(&self, dice: &mut Dice) -> Value {
        let replaced = self.replaced.as_ref();
        let old = replaced.filter(|old| !old.is_empty() && dice.percent(20));
        dice.pick(old.unwrap_or(&self.elements))
    }

    fn replace_last_element(&mut self, dice: &mut Dice) {
        if let Some(replaced) = &mut self.replaced
            && let Some(place) = self.elements.iter().position(|it| *it == self.last.1)
            && dice.percent(70)
        {
            let new = element_name(self.elements.len() + replaced.len());
            replaced.push(std::mem::replace(&mut self.elements[place], new.into()));
        }
    }

    /// A recent update for the next to tie with, on the same item, and its timestamp.
    fn rival(&self, replica: Replica, dice: &mut Dice) -> Option<(Update, u64)> {
        let recent = self.recent.as_ref().filter(|_| dice.percent(35))?;
        recent.iter().find_map(|update| {
            let time = update.integer("timestamp")? as u64;
            (self.clocks.borrow().can_tie(replica, time)).then(|| (update.clone(), time))
        })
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
        let (mut action, maker) = (self.actions[choice], self.actions[self.maker]);
        let rival = (mood != Mood::Making)
            .then(|| self.rival(replica, dice))
            .flatten();
        let is_aimed = action.effect.undoes() && dice.percent(self.aim);
        let made = known.filter(|update| update.action() == maker.name);
        if let Some((rival, _)) = &rival {
            self.last = (rival.field("key").into(), rival.field("element").into());
            let opposite = self.actions.iter().find(|it| it.name != rival.action());
            action = opposite.filter(|_| dice.percent(50)).unwrap_or(&action);
        } else if let Some(target) = is_aimed
            .then(|| made.take(1 + dice.below(3)).last())
            .flatten()
        {
            self.last = (target.field("key").into(), target.field("element").into());
        } else if self.serial == 1 || !(mood == Mood::Echoing || dice.percent(self.repeat)) {
            self.last = (dice.pick(&self.keys), self.any_element(dice));
        }
        let mut fill = |field: &str| match field {
            "key" => self.last.0.clone(),
            "element" => self.last.1.clone(),
            "value" => self.new_value(dice),
            "amount" => self.amount(dice).into(),
            "timestamp" => match rival {
                Some((_, time)) => self.clocks.borrow_mut().set(replica, time).into(),
                None => self.clocks.borrow_mut().next(replica, dice).into(),
            },
            _ => unreachable!("a specification with a `{field}` has an author of its own"),
        };
        let update = build(action.name, action.fields, &mut fill);
        // A delete draws a value too, so that the choice of action shifts no later draw.
        if !action.fields.contains(&"value") && maker.fields.contains(&"value") {
            fill("value");
        }
        if let Some(recent) = &mut self.recent {
            recent.truncate(3);
            recent.push_front(update.clone());
        }
        if action.effect.undoes() {
            self.replace_last_element(dice);
        }
        update
    }

    fn clocks(&mut self) -> Option<&mut SharedClocks> {
        (self.profile.kind.has_field("timestamp")).then_some(&mut self.clocks)
    }
}
