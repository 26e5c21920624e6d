//! Characters, elements, node names and mark values. None occurs twice in a schedule, which is how
//! the judge tells them apart.

use hashbrown::HashMap;

use super::awkward::SPECIAL_KEYS;
use crate::history::{Fields, Update, Value};
use crate::spec::{Dice, Feature, Profile, Style, element_name, key_name};

const ASCII: &[u8; 62] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const IDEOGRAPHS: std::ops::RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';
/// Emoji, then more ideographs. None combines with another.
const ASTRAL: [std::ops::RangeInclusive<char>; 2] =
    ['\u{1f600}'..='\u{1f64f}', '\u{20000}'..='\u{2a6df}'];

pub fn character(index: usize) -> Option<char> {
    ASCII
        .iter()
        .map(|&byte| char::from(byte))
        .chain(IDEOGRAPHS)
        .nth(index)
}

fn astral_character(index: usize) -> Option<char> {
    let [faces, ideographs] = ASTRAL;
    faces.chain(ideographs).nth(index)
}

pub fn admit_character(c: char, profile: &Profile) -> Result<(), String> {
    if ASTRAL.iter().any(|range| range.contains(&c)) {
        profile.require(&format!("{c:?}"), Feature::Astral)
    } else if c.is_ascii_alphanumeric() || IDEOGRAPHS.contains(&c) {
        Ok(())
    } else {
        Err(format!(
            "{c:?} is not an ASCII letter or digit, or an ideograph from U+4E00 to U+9FFF"
        ))
    }
}

/// Prefixes for a fresh number. With the first few, the name has only letters and digits.
const AWKWARD_STARTS: [&str; 16] = [
    "", "0", "1e", "0x", "-", "0.", "a:", "a,", "a.", "a/", "a|", "a ", "\"", "'", "\\", "<",
];
const ALPHANUMERIC_STARTS: usize = 4;

/// Fresh names, which sort in no relation to the order in which they were drawn.
pub struct Names {
    ascii: Vec<u8>,
    /// The chance in percent of a character above U+FFFF.
    astral: u64,
    ideographs_used: usize,
    astrals_used: usize,
    words_used: usize,
    is_awkward: bool,
    /// Those that are yet to be given as keys.
    special_keys: Vec<&'static str>,
}

impl Names {
    pub fn new(profile: &Profile, style: Style, dice: &mut Dice) -> Self {
        let mut ascii = ASCII.to_vec();
        dice.shuffle(&mut ascii);
        let astral = if profile.has(Feature::Astral) {
            dice.pick(&[0, 0, 30, 70])
        } else {
            0
        };
        let mut special_keys = Vec::new();
        if style.is_varied && profile.has(Feature::SpecialKeys) && dice.percent(30) {
            special_keys.extend(SPECIAL_KEYS.iter().rev());
            if dice.percent(60) {
                dice.shuffle(&mut special_keys);
            }
        }
        Self {
            is_awkward: style.is_varied && dice.percent(25),
            special_keys,
            ascii,
            astral,
            ideographs_used: 0,
            astrals_used: 0,
            words_used: 0,
        }
    }

    /// `None` once some 21,000 have been drawn.
    pub fn character(&mut self, dice: &mut Dice) -> Option<String> {
        let c = if dice.percent(self.astral) {
            self.astrals_used += 1;
            astral_character(self.astrals_used - 1)
        } else if let Some(byte) = self.ascii.pop() {
            Some(byte.into())
        } else {
            self.ideographs_used += 1;
            character(ASCII.len() + self.ideographs_used - 1)
        };
        c.map(String::from)
    }

    pub fn word(&mut self, dice: &mut Dice) -> String {
        self.numbered(&AWKWARD_STARTS, dice)
    }

    /// For an entry of a collection.
    pub fn key(&mut self, dice: &mut Dice) -> String {
        let special = self.special_keys.pop().map(String::from);
        special.unwrap_or_else(|| self.numbered(&AWKWARD_STARTS[..ALPHANUMERIC_STARTS], dice))
    }

    /// The keys that replicas come up with apart.
    pub fn shared_keys(&self, count: usize, dice: &mut Dice) -> Vec<String> {
        let mut odd: Vec<_> = self.special_keys.iter().rev().copied().collect();
        if self.is_awkward {
            odd.extend(dice.pick(&[
                ["1", "01", "10", "2"],
                ["0", "00", "1e1", "10"],
                ["k1", "k10", "K1", "k"],
            ]));
        }
        let plain = (odd.len()..).map(key_name);
        odd.into_iter()
            .map(String::from)
            .chain(plain)
            .take(count)
            .collect()
    }

    fn numbered(&mut self, awkward_starts: &[&str], dice: &mut Dice) -> String {
        self.words_used += 1;
        if self.is_awkward {
            // Two digits at least, since a single one might also be a character of a text.
            format!("{}{}", dice.pick(awkward_starts), self.words_used + 9)
        } else {
            format!("{}{}", char::from(ASCII[dice.below(52)]), self.words_used)
        }
    }
}

/// The intents with their names in the order of the alphabet. If a fault needs characters above
/// U+FFFF, the second spelling keeps it.
pub fn respellings(intents: &[&Update], are_characters: bool) -> Vec<Vec<Update>> {
    let respell = |keeps_astral: bool| {
        let (mut names, mut values) = (HashMap::<String, String>::new(), 0);
        let mut rename = |old: &str| {
            let next = names.len();
            let new = names
                .entry_ref(old)
                .or_insert_with(|| match are_characters {
                    true if keeps_astral && old.len() == 4 => {
                        astral_character(next).into_iter().collect()
                    }
                    true => character(next).into_iter().collect(),
                    false => element_name(next),
                });
            new.clone()
        };
        let respelled = intents.iter().map(|intent| {
            let mut fields: Fields = intent.fields();
            for (field, content) in &mut fields {
                *content = match (*field, content.as_str(), content.as_array()) {
                    ("text", Some(text), _) => text
                        .split_inclusive(|_| true)
                        .map(&mut rename)
                        .collect::<String>()
                        .into(),
                    ("elements", _, Some(elements)) => elements
                        .iter()
                        .filter_map(Value::as_str)
                        .map(&mut rename)
                        .collect(),
                    ("after" | "before" | "from" | "node" | "parent", Some(name), _) => {
                        rename(name).into()
                    }
                    ("value", ..) => {
                        values += 1;
                        format!("v{values}").into()
                    }
                    _ => continue,
                };
            }
            Update::new(intent.action(), &fields[1..]).unwrap_or_else(|_| (*intent).clone())
        });
        respelled.collect()
    };
    vec![respell(false), respell(true)]
}
