//! Numbered updates for bulk steps, under any specification: one drawn update is the pattern for all.

use std::collections::BTreeMap;

use super::builder::Builder;
use crate::history::{Fields, Replica, Update, Value};
use crate::spec::{Bias, Ledger, Profile};

/// The fields that say which item an update is about.
const ITEMS: [&str; 6] = ["key", "element", "node", "elements", "text", "from"];
/// The fields that must be new, or rise, in each update.
const SERIALS: [&str; 4] = ["value", "timestamp", "serial", "pick"];
/// Each action that makes something, and the one that undoes it.
const OPPOSITES: [(&str, &str); 6] = [
    ("add", "remove"),
    ("put", "delete"),
    ("insert", "delete"),
    ("create", "delete"),
    ("increment", "decrement"),
    ("write", ""),
];

pub struct UpdateTemplate {
    pub make: Update,
    pub undo: Option<Update>,
    /// Where an item has a key and an element, the one of them that never changes, if any.
    pub fixed: Option<&'static str>,
}

impl UpdateTemplate {
    /// `None` if the subject has no update that can be numbered.
    pub(super) fn draw(builder: &mut Builder) -> Option<Self> {
        const DRAWS: usize = 40;
        let mut template = None;
        for _ in 0..DRAWS {
            let update = builder.draw_update(Replica(1), Bias::None);
            template = Self::like(&update, builder.profile).or(template);
            let is_listed = update.field("serial").is_some();
            if template.is_some() && (is_listed || Self::makes(&update)) {
                break;
            }
        }
        template
    }

    pub fn makes(update: &Update) -> bool {
        OPPOSITES.iter().any(|&(makes, _)| makes == update.action())
    }

    pub fn like(pattern: &Update, profile: &Profile) -> Option<Self> {
        let mut template = Self {
            make: pattern.clone(),
            undo: None,
            fixed: None,
        };
        let is_valid = |update: &Update| {
            let (update, ledger) = (template.numbered(update, 1, 1), &mut Ledger::default());
            let data_type = profile.data_type();
            data_type
                .drawing()
                .admit(profile, Replica(1), &update, ledger)
                .is_ok()
        };
        if !is_valid(pattern) {
            return None;
        }
        template.undo = opposite(pattern).filter(is_valid);
        Some(template)
    }

    pub fn has_items(&self) -> bool {
        (ITEMS.iter()).any(|field| self.may_number(field) && self.make.field(field).is_some())
    }

    /// In an update that the subject defines, only `serial` and `pick` have a meaning that we know.
    fn may_number(&self, field: &str) -> bool {
        let is_listed = matches!(self.make, Update::Custom { .. } | Update::App { .. });
        !is_listed || ["serial", "pick"].contains(&field)
    }

    /// `pattern` for this item, as the update with this serial. Both count from 1.
    pub fn numbered(&self, pattern: &Update, item: u32, serial: u32) -> Update {
        let character = || Value::from(char::from_u32(0x4dff + item).map(String::from));
        let name = |stem: &str, number: u32| Value::from(format!("{stem}{number}"));
        let mut fields = pattern.fields();
        for (field, content) in &mut fields[1..] {
            let item = if self.fixed == Some(field) { 1 } else { item };
            *content = match *field {
                _ if !self.may_number(field) => continue,
                "key" => name("k", item),
                "node" => name("n", item),
                "text" => character(),
                "from" if self.make.field("text").is_some() => character(),
                "element" | "from" => name("e", item),
                "elements" => Value::from_iter([name("e", item)]),
                "value" => name("v", serial),
                "timestamp" | "serial" | "pick" => serial.into(),
                _ => continue,
            };
        }
        Update::new(pattern.action(), &fields[1..]).unwrap_or_else(|_| pattern.clone())
    }

    /// The `by` of a bulk whose rounds each have these updates, and move on so many items.
    pub fn strides(&self, patterns: &[&Update], items: i32) -> BTreeMap<String, i32> {
        let all = (ITEMS.map(|field| (field, items)).into_iter())
            .chain(SERIALS.map(|field| (field, patterns.len() as i32)));
        let is_used = |field| {
            self.may_number(field) && patterns.iter().any(|update| update.field(field).is_some())
        };
        all.filter(|&(field, stride)| stride != 0 && self.fixed != Some(field) && is_used(field))
            .map(|(field, stride)| (field.into(), stride))
            .collect()
    }
}

fn opposite(make: &Update) -> Option<Update> {
    let (_, action) = OPPOSITES.iter().find(|pair| pair.0 == make.action())?;
    let kept = ["path", "key", "element", "node", "amount", "timestamp"];
    let mut fields: Fields = make.fields();
    fields.retain(|(field, _)| kept.contains(field));
    if make.action() == "insert" {
        fields.extend([("from", "".into()), ("count", 1.into())]);
    }
    Update::new(action, &fields).ok()
}
