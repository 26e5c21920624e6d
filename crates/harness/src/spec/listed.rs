//! What must come of the updates that an app or a `custom` subject lists. One whose `action` is
//! misspelt falls through a chain of `if`s, and would look tested.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, Operation, Profile};
use crate::history::{History, Update, Value};

/// Marks an update that changes no read, such as one that collects garbage.
pub const NO_EFFECT: &str = "no-effect";

/// An update is the same one with the mark and without, in a trace and in another adapter.
pub fn unmarked(listed: &Value) -> Value {
    let fields = listed.fields().into_iter().flatten();
    Value::object(fields.filter(|it| it.0 != NO_EFFECT).cloned())
}

/// The names of those that must do something at some time: all but repairs.
pub fn due(profile: &Profile) -> Vec<String> {
    names(profile, |it| !(profile.is_app() && is_set(it, "repair")))
}

/// The names of those that need only be accepted.
pub fn without_effect(profile: &Profile) -> Vec<String> {
    names(profile, |it| is_set(it, NO_EFFECT))
}

pub fn name_of(update: &Update) -> Option<String> {
    let (Update::App { fields, .. } | Update::Custom { fields, .. }) = update else {
        return None;
    };
    Some(fields.to_string())
}

/// The events that had an effect, changed a read, or needed neither.
pub fn shown_in(history: &History, profile: &Profile) -> BTreeSet<usize> {
    let events = 0..history.events.len();
    if profile.updates.is_empty() {
        return BTreeSet::new();
    } else if profile.is_sync() && profile.kind == Kind::Custom {
        // Its writer may show it only later, among others.
        return events.collect();
    }
    let without_effect = without_effect(profile);
    let is_exempt = |event: usize| {
        let name = || name_of(history.events[event].update());
        without_effect.iter().any(|it| name().as_ref() == Some(it))
    };
    let counts = |&event: &usize| !history.notes[event].effects.is_empty() || is_exempt(event);
    let mut shown: BTreeSet<_> = events.filter(counts).collect();
    let mut last_reads = BTreeMap::new();
    for (index, replica, view) in history.replica_reads() {
        let (value, seen) = (history.reads[index].value, &history.views[view]);
        if let Some((before, known)) = last_reads.insert(replica, (value, seen))
            && !history.values.are_equal(before, value)
            && let [event] = history.events.news(seen, known)[..]
        {
            shown.insert(event);
        }
    }
    shown
}

fn is_set(listed: &Value, setting: &str) -> bool {
    listed.get(setting) == Some(&true.into())
}

fn names(profile: &Profile, is_wanted: impl Fn(&Value) -> bool) -> Vec<String> {
    let name = |listed: &Value| match Operation::parse(listed) {
        Ok(operation) if profile.is_app() => operation.fields.to_string(),
        _ => unmarked(listed).to_string(),
    };
    let wanted = profile.updates.iter().filter(|it| is_wanted(it));
    wanted.map(name).collect()
}
