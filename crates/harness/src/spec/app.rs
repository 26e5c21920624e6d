//! The feature `app`: the subject lists operations of its own, and may decline one. Alone, this is
//! `custom` with that feature; a document adds a judge to it.

use super::bounds::Row;
use super::listed::NO_EFFECT;
use super::{
    Action, Author, Bias, DataType, Dice, Drawing, Kind, Ledger, Profile, SceneStep, Slot, Spec,
    Style, Turn, custom,
};
use crate::history::{Replica, Update, Value};
use crate::names::are_alike;

const MOST_PICKS: usize = 4;

/// The fields of a listed update that are for the harness. All others are sent to the app.
const SETTINGS: [&str; 4] = ["weight", "picks", "repair", NO_EFFECT];

/// One letter away from a setting, and yet no slip.
const OTHER_WORDS: [&str; 4] = ["height", "ticks", "kicks", "repaid"];

/// The most updates that one listed update may come to in a search.
const MOST_COMBINATIONS: usize = 1 << 14;

/// One of the app's updates, as `hello` lists it.
pub struct Operation {
    /// What is sent.
    pub fields: Value,
    weight: u64,
    picks: usize,
    pub is_repair: bool,
}

impl Operation {
    pub(super) fn parse(listed: &Value) -> Result<Self, String> {
        let number = |field, most: i128| match listed.stated(field).map(Value::as_integer) {
            None => Ok(1),
            Some(Some(number)) if (1..=most).contains(&number) => Ok(number as u64),
            Some(_) => Err(format!(
                "in the update {listed}, `{field}` must be from 1 to {most}"
            )),
        };
        let is_repair = listed.stated("repair").map_or(Some(false), Value::as_bool);
        let fields = listed.fields().into_iter().flatten().cloned();
        Ok(Self {
            fields: Value::object(fields.filter(|(name, _)| !SETTINGS.contains(&name.as_str()))),
            weight: number("weight", 100)?,
            picks: number("picks", MOST_PICKS as i128)? as usize,
            is_repair: is_repair
                .ok_or_else(|| format!("in the update {listed}, `repair` must be true or false"))?,
        })
    }

    /// None unless the profile is an app's.
    pub fn all(profile: &Profile) -> impl Iterator<Item = Self> {
        let listed = profile.updates.iter().filter(|_| profile.is_app());
        listed.filter_map(|listed| Self::parse(listed).ok())
    }

    pub fn request(&self, serial: u32, pick: impl FnMut(usize) -> u32) -> Update {
        Update::App {
            fields: self.fields.clone(),
            serial,
            picks: (0..self.picks).map(pick).collect(),
        }
    }
}

/// Such a field would go to the app as one of its own, and set nothing.
fn refuse_misspelt_settings(listed: &Value) -> Result<(), String> {
    for (name, value) in listed.fields().unwrap_or_default() {
        let name = name.as_str();
        if ["guarded", "declined", "effects"].contains(&name) {
            return Err(format!(
                "the update {listed} has `{name}`, which belongs in what an update returns"
            ));
        }
        let is_meant = |&right: &&str| {
            let lower = name.to_lowercase();
            let stem = lower.strip_prefix("is").unwrap_or(&lower);
            let is_near = (stem == right || are_alike(stem, right)) && !OTHER_WORDS.contains(&stem);
            // An app has little other use for these words, as it may for a `weightKg`.
            let is_about = match right {
                "repair" => {
                    value.as_bool().is_some() && lower.contains("repa") && !lower.contains("prepa")
                }
                "picks" => value.as_f64().is_some() && lower.contains("pick"),
                _ => false,
            };
            name != right && (is_near || is_about)
        };
        if let Some(meant) = SETTINGS.into_iter().find(is_meant) {
            return Err(format!(
                "the update {listed} has `{name}`; did you mean `{meant}`?"
            ));
        }
    }
    Ok(())
}

/// Says why a search with so many picks would be too wide.
pub fn check_picks(profile: &Profile, picks: usize) -> Result<(), String> {
    match Operation::all(profile)
        .find(|operation| picks.pow(operation.picks as u32) > MOST_COMBINATIONS)
    {
        Some(Operation {
            fields,
            picks: count,
            ..
        }) => Err(format!(
            "{fields} takes {count} picks, and {picks} values of each are past the limit of {MOST_COMBINATIONS} combinations"
        )),
        None => Ok(()),
    }
}

impl Profile {
    /// Whether its updates come with `picks`.
    pub fn has_picks(&self) -> bool {
        self.kind == Kind::Custom || self.is_app()
    }
}

pub struct App;

impl DataType for App {
    fn actions(&self) -> &'static [Action] {
        &[]
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        None
    }

    fn row(&self) -> Option<&'static Row> {
        None
    }

    fn drawing(&self) -> &dyn Drawing {
        self
    }
}

impl Drawing for App {
    fn validate(&self, profile: &Profile) -> Result<(), String> {
        if profile.updates.is_empty() {
            return Err("an app needs a list of `updates`".into());
        }
        custom::Custom.validate(profile)?;
        for listed in &profile.updates {
            refuse_misspelt_settings(listed)?;
        }
        profile
            .updates
            .iter()
            .try_for_each(|listed| Operation::parse(listed).map(drop))?;
        if Operation::all(profile).all(|operation| operation.is_repair) {
            return Err("an app needs an update that is not a repair".into());
        }
        Ok(())
    }

    fn author<'a>(
        &self,
        profile: &'a Profile,
        style: Style,
        dice: &mut Dice,
    ) -> Box<dyn Author + 'a> {
        let operations: Vec<_> = Operation::all(profile).collect();
        let weight = |operation: &Operation| {
            operation.weight
                * if style.is_varied {
                    dice.pick(&[1, 4, 4, 4, 12])
                } else {
                    1
                }
        };
        let weights = operations.iter().map(weight).collect();
        Box::new(AppAuthor {
            operations,
            weights,
            serial: 0,
            recent: Vec::new(),
        })
    }

    fn admit(
        &self,
        profile: &Profile,
        _: Replica,
        update: &Update,
        ledger: &mut Ledger,
    ) -> Result<(), String> {
        let Update::App {
            fields,
            serial,
            picks,
        } = update
        else {
            return Err("an app's update has a `serial` and an array of `picks`".into());
        };
        let mut listed = Operation::all(profile)
            .filter(|operation| operation.fields == *fields)
            .peekable();
        let count = listed
            .peek()
            .ok_or_else(|| profile.lacks(update.action()))?
            .picks;
        if listed.all(|operation| operation.picks != picks.len()) {
            return Err(format!(
                "`{}` takes {count} picks, not {}",
                update.action(),
                picks.len()
            ));
        }
        ledger.claim("serial", serial)
    }

    fn simpler(&self, profile: &Profile, update: &Update) -> Vec<Update> {
        let Update::App {
            serial, ref picks, ..
        } = *update
        else {
            return Vec::new();
        };
        let pick = |place: usize| picks.get(place).copied().unwrap_or(0);
        let mut simpler: Vec<_> = Operation::all(profile)
            .map(|operation| operation.request(serial, pick))
            .collect();
        for (place, &old) in picks.iter().enumerate() {
            // A small remainder may choose what the large number did.
            for new in [0, 1, 2, 3, old % 12, old % 60, old / 2] {
                let picks =
                    (0..picks.len()).map(|other| if other == place { new } else { picks[other] });
                simpler.extend(update.with("picks", &picks.collect()));
            }
        }
        simpler
    }

    fn enumerate(&self, profile: &Profile, slot: Slot) -> Vec<Update> {
        let mut updates = Vec::new();
        for operation in Operation::all(profile) {
            let digit = |number: usize, place: usize| {
                (number / slot.picks.pow(place as u32) % slot.picks) as u32
            };
            let numbers = 0..slot.picks.pow(operation.picks as u32);
            updates.extend(numbers.map(|number| {
                operation.request(slot.serial() as u32, |place| digit(number, place))
            }));
        }
        updates
    }
}

/// The harness cannot know what a pick chooses, but equal picks in equal states choose alike.
struct AppAuthor {
    operations: Vec<Operation>,
    weights: Vec<u64>,
    serial: u32,
    /// The serial, the operation and the picks of the last few updates.
    recent: Vec<(u32, usize, [u32; MOST_PICKS])>,
}

impl AppAuthor {
    fn any_operation(&self, dice: &mut Dice) -> usize {
        dice.weighted(self.weights.iter().copied())
    }

    fn any_pick(dice: &mut Dice) -> u32 {
        let most = dice.pick(&[1, 1, 5, u32::MAX]);
        dice.between(0, most.into()) as u32
    }

    fn request(&mut self, operation: usize, first: u32, dice: &mut Dice) -> Update {
        // What two users do to one target often meets again within it, as at one element of a set.
        let like = self.recent.iter().find(|(.., picks)| picks[0] == first);
        let like = like.filter(|_| dice.percent(50)).map(|&(.., picks)| picks);
        let picks = std::array::from_fn(|place| match like {
            _ if place == 0 => first,
            Some(picks) if dice.percent(70) => picks[place],
            _ if dice.percent(30) => Self::any_pick(dice),
            _ => dice.between(0, u32::MAX.into()) as u32,
        });
        self.serial += 1;
        self.recent.insert(0, (self.serial, operation, picks));
        self.recent.truncate(5);
        self.operations[operation].request(self.serial, |place| picks[place])
    }
}

impl Author for AppAuthor {
    fn next(&mut self, Turn { known, bias, .. }: Turn, dice: &mut Dice) -> Update {
        let seen: Vec<_> = known
            .take(self.recent.len())
            .filter_map(|update| update.integer("serial"))
            .collect();
        let unseen: Vec<_> = self
            .recent
            .iter()
            .copied()
            .filter(|&(serial, ..)| !seen.contains(&serial.into()))
            .collect();
        let is_echo = bias == Bias::Repeating;
        let rival =
            (!unseen.is_empty() && (is_echo || dice.percent(45))).then(|| dice.pick(&unseen));
        let operation = if let Bias::Action(number) = bias {
            number % self.operations.len()
        } else {
            rival
                .filter(|_| is_echo || dice.percent(35))
                .map_or_else(|| self.any_operation(dice), |(_, operation, _)| operation)
        };
        let first = rival.map_or_else(|| Self::any_pick(dice), |(.., picks)| picks[0]);
        self.request(operation, first, dice)
    }

    fn has_scenes(&self) -> bool {
        true
    }

    /// Some build up a state, and then everyone works on one thing in it.
    fn scene(&mut self, cast: &[Replica], dice: &mut Dice) -> Vec<SceneStep> {
        let (mut cues, builder) = (vec![SceneStep::Gather], dice.pick(cast));
        // Most apps list first the update that makes something for the others to work on.
        let maker = if dice.percent(70) {
            0
        } else {
            self.any_operation(dice)
        };
        let (makes, others) = (
            dice.pick(&[0, 1, 1, 2, 2, 3, 4]),
            dice.pick(&[0, 0, 1, 2, 4]),
        );
        for number in 0..makes + others {
            let operation = if number < makes {
                maker
            } else {
                self.any_operation(dice)
            };
            cues.push(SceneStep::Edit(
                builder,
                self.request(operation, Self::any_pick(dice), dice),
            ));
        }
        cues.push(SceneStep::Gather);
        let (shared, is_mixed) = (self.any_operation(dice), dice.percent(55));
        // Some limits break only when all do one thing to different targets.
        let (target, stride) = (dice.pick(&[0, 0, 0, 1, 2]), dice.pick(&[0, 0, 0, 1]));
        for turn in 0..cast.len() + dice.below(5) {
            let writer = cast.get(turn).copied().unwrap_or_else(|| dice.pick(cast));
            if turn >= cast.len() && dice.percent(50) {
                cues.push(SceneStep::Tell {
                    to: writer,
                    from: dice.pick(cast),
                });
            }
            let operation = if is_mixed || (turn >= cast.len() && dice.percent(60)) {
                self.any_operation(dice)
            } else {
                shared
            };
            cues.push(SceneStep::Edit(
                writer,
                self.request(operation, target + stride * turn as u32, dice),
            ));
        }
        cues
    }
}
