//! Why a trace that does not fail may still be no pass.

use std::collections::BTreeSet;

use crate::history::{Happening, History, Replica, Value};
use crate::schedule::{Schedule, Step};
use crate::spec::Profile;

/// Each costs a pass over the whole value.
const MOST_KEYS_TRIED: usize = 64;

/// The first step that was skipped, by its number, and why. Not one that a mend may account for.
pub fn dead_step(schedule: &Schedule, history: &History) -> Option<(usize, &'static str)> {
    // What the subject may have done otherwise since the trace was written.
    let (mut has_declined, mut is_armed, mut lacks_mail) = (false, false, false);
    let (mut links, mut has_had_all_links) = (BTreeSet::new(), false);
    let first_crash = history.traffic.iter().flat_map(|it| &it.crashes).next();
    for (index, (step, happening)) in schedule.steps.iter().zip(&history.happenings).enumerate() {
        let why = if let Happening::Skipped(why) = happening {
            Some(why)
        } else {
            history.skipped_in_bulks.get(&index)
        };
        let is_mail = matches!(step, Step::Receive(_) | Step::Lose(_) | Step::Repeat(_));
        let needs_updates = step.update().is_some()
            || (schedule.cluster.is_none()
                && !matches!(step, Step::Deliver { .. } | Step::Merge { .. }));
        let ends: BTreeSet<_> = step.replicas().collect();
        let has_had_link = has_had_all_links || links.iter().any(|it| ends.is_subset(it));
        let needs_crash =
            step.update().is_some() || matches!(step, Step::Cursor { .. } | Step::Locate { .. });
        let is_excused = (is_mail && has_had_link)
            || first_crash.is_some_and(|it| it.step <= index)
            || (needs_crash && is_armed)
            || (needs_updates && (has_declined || lacks_mail));
        if let Some(why) = why.filter(|_| !is_excused) {
            return Some((index + 1, why));
        }
        has_declined |= *happening == Happening::Declined;
        is_armed |= matches!(step, Step::Arm { .. });
        lacks_mail |= is_mail && why.is_some();
        for part in step.first_round() {
            has_had_all_links |= matches!(part, Step::Heal {} | Step::Settle {});
            if let Step::LinkUp { replica, peer } = *part {
                links.insert(BTreeSet::from([replica, peer]));
            }
        }
    }
    None
}

/// Any step creates the replica that it names, so `r20` for `r02` is a fresh one.
pub fn jumbled_replica(schedule: &Schedule) -> Option<(Replica, Replica)> {
    let named: Vec<_> = schedule.steps.iter().flat_map(Step::replicas).collect();
    let all = schedule.replicas();
    let reversed = |replica: &Replica| Replica(replica.0 % 10 * 10 + replica.0 / 10);
    let is_lone = |replica: &&Replica| named.iter().filter(|it| it == replica).count() == 1;
    // It stands apart from the others, which are numbered from the start.
    let apart = all
        .iter()
        .filter(|it| (all.len() + 1..100).contains(&(it.0 as usize)));
    let mut pairs = apart.filter(is_lone).map(|it| (*it, reversed(it)));
    pairs.find(|(written, meant)| meant < written && all.contains(meant))
}

/// How the first `expect` that was not judged in full fared, to follow its name in a sentence.
pub fn unjudged(schedule: &Schedule, history: &History, profile: &Profile) -> Option<String> {
    let mut steps = schedule.steps.iter().zip(&history.happenings);
    steps.find_map(|(step, happening)| {
        let Step::Expect { value, .. } = step else {
            return None;
        };
        if matches!(happening, Happening::Skipped(_)) {
            return Some("was skipped".into());
        } else if let Some(key) = value.repeated_key() {
            return Some(format!("has the key {key:?} twice"));
        }
        let key = ignored_key(value, profile)?;
        Some(format!("has the key {key:?}, which no read is compared by"))
    })
}

/// One that makes no difference once the value is in its normal form, as a slip for `marks` does.
fn ignored_key<'a>(value: &'a Value, profile: &Profile) -> Option<&'a str> {
    let normal = |mut value| {
        profile.normalize(&mut value);
        value
    };
    let (whole, mut keys) = (normal(value.clone()), BTreeSet::new());
    collect_keys(value, &mut keys);
    (keys.into_iter().take(MOST_KEYS_TRIED)).find(|key| normal(without(value, key)) == whole)
}

/// Only those of parts that are not empty, since such a part may equal none. Returns whether this is one.
fn collect_keys<'a>(value: &'a Value, keys: &mut BTreeSet<&'a str>) -> bool {
    let mut has_content = value.as_str().is_some_and(|it| !it.is_empty())
        || value.as_f64().is_some_and(|it| it != 0.0)
        || value.as_bool() == Some(true);
    for item in value.as_array().unwrap_or_default() {
        has_content |= collect_keys(item, keys);
    }
    for (key, part) in value.fields().unwrap_or_default() {
        if collect_keys(part, keys) {
            keys.insert(key);
            has_content = true;
        }
    }
    has_content
}

fn without(value: &Value, key: &str) -> Value {
    if let Some(items) = value.as_array() {
        items.iter().map(|it| without(it, key)).collect()
    } else if let Some(fields) = value.fields() {
        let kept = fields.iter().filter(|it| it.0 != key);
        Value::object(kept.map(|(name, part)| (name, without(part, key))))
    } else {
        value.clone()
    }
}
