//! One step that stands for hundreds. Nobody is read in the middle of it, so it is cheap to run, and
//! it takes one line of a trace or a story.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Schedule, Step};
use crate::history::{Replica, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Bulk {
    /// Of rounds.
    pub count: u32,
    /// The fields that change from one round to the next, and by how much.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "crate::json_file::distinct")]
    pub by: BTreeMap<String, i32>,
    /// The first round.
    pub steps: Vec<Step>,
}

impl Bulk {
    /// The steps of a round, from 0.
    pub fn round(&self, round: u32) -> Result<Vec<Step>, String> {
        let steps = self.steps.iter();
        steps.map(|step| self.advanced(step, round)).collect()
    }

    /// The steps of the first so many rounds, as far as they unroll.
    fn unrolled(&self, rounds: u32) -> impl Iterator<Item = Step> {
        // A file is measured before it is validated, and empty rounds count for nothing there.
        let rounds = if self.steps.is_empty() { 0 } else { rounds };
        (0..rounds)
            .map_while(|round| self.round(round).ok())
            .flatten()
    }

    fn advanced(&self, step: &Step, round: u32) -> Result<Step, String> {
        let mut step = step.clone();
        for (field, &stride) in &self.by {
            advance(&mut step, field, i64::from(stride) * i64::from(round))
                .ok_or_else(|| format!("`{field}` has no valid value in round {}", round + 1))?;
        }
        Ok(step)
    }

    /// Says why it does not unroll.
    pub fn validate(&self) -> Result<(), String> {
        let may_repeat = |step: &Step| {
            matches!(
                step,
                Step::Update { .. }
                    | Step::Merge { .. }
                    | Step::LiveMerge { .. }
                    | Step::DeliverDelta { .. }
                    | Step::Restart { .. }
                    | Step::Compact { .. }
            )
        };
        if self.count == 0 || self.steps.is_empty() {
            return Err("a `bulk` needs a `count` above zero, and some `steps`".into());
        } else if !self.steps.iter().all(may_repeat) {
            return Err("a `bulk` holds only `update`, `merge`, `live-merge`, `deliver-delta`, `restart` and `compact`".into());
        }
        if let Some(field) = self.by.keys().find(|field| !self.has(field)) {
            return Err(format!("`by` names `{field}`, which none of its steps has"));
        }
        (0..self.count).try_for_each(|round| self.round(round).map(drop))
    }

    fn has(&self, field: &str) -> bool {
        self.steps.iter().any(|step| {
            let mut changed = step.clone();
            advance(&mut changed, field, 1).is_none() || changed != *step
        })
    }

    /// Without the fields of `by` that none of its steps has.
    pub fn tidied(mut self) -> Self {
        let by = std::mem::take(&mut self.by).into_iter();
        self.by = by.filter(|(field, _)| self.has(field)).collect();
        self
    }

    pub(super) fn rename(&mut self, rename: impl Fn(Replica) -> Replica) {
        for (place, field) in ["replica", "from"].into_iter().enumerate() {
            let first = self.steps.iter().find_map(|it| it.replicas().nth(place));
            if let Some((first, stride)) = first.zip(self.by.get_mut(field))
                && let Some(second) = Replica::numbered(i64::from(first.0) + i64::from(*stride))
            {
                *stride = rename(second).0 as i32 - rename(first).0 as i32;
            }
        }
        let replicas = self.steps.iter_mut().flat_map(Step::replicas_mut);
        replicas.for_each(|old| *old = rename(*old));
    }

    /// Every replica that some round names, with repeats.
    pub(super) fn replicas(&self) -> impl Iterator<Item = Replica> {
        let moves = self.by.contains_key("replica") || self.by.contains_key("from");
        let steps = self.unrolled(if moves { self.count } else { 1 });
        steps.flat_map(|step| step.replicas())
    }
}

/// Moves the field on, if the step has it. `None` if that leads to no value.
fn advance(step: &mut Step, field: &str, offset: i64) -> Option<()> {
    match (step, field) {
        (step, "replica" | "from") if field == "replica" || step.update().is_none() => {
            if let Some(replica) = step.replicas_mut().nth(usize::from(field == "from")) {
                *replica = Replica::numbered(i64::from(replica.0) + offset)?;
            }
        }
        (
            Step::Update {
                delta: Some(delta), ..
            }
            | Step::DeliverDelta { delta, .. },
            "delta",
        ) => *delta = u32::try_from(i64::from(*delta) + offset).ok()?,
        (Step::Update { update, .. }, _) => {
            if let Some(value) = update.field(field) {
                *update = update.with(field, &later(&value, offset)?)?;
            }
        }
        _ => {}
    }
    Some(())
}

/// An integer counts on, and so does the number at the end of a name. A lone character goes on by
/// code points, and an array item by item.
fn later(value: &Value, offset: i64) -> Option<Value> {
    if let Some(integer) = value.as_integer() {
        return Some(integer.checked_add(offset.into())?.into());
    } else if let Some(items) = value.as_array() {
        return items.iter().map(|item| later(item, offset)).collect();
    }
    let text = value.as_str()?;
    if let Ok(character) = text.parse::<char>() {
        let point = u32::try_from(i64::from(u32::from(character)) + offset).ok()?;
        return Some(char::from_u32(point)?.to_string().into());
    }
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let number: u64 = text[stem.len()..].parse().ok()?;
    Some(format!("{stem}{}", number.checked_add_signed(offset)?).into())
}

impl Step {
    pub fn bulk(&self) -> Option<&Bulk> {
        let Self::Bulk(bulk) = self else {
            return None;
        };
        Some(bulk)
    }

    /// The ordinary steps that it stands for: itself, unless it is a bulk.
    pub fn parts(&self) -> impl Iterator<Item = Cow<'_, Self>> {
        let rounds = self
            .bulk()
            .into_iter()
            .flat_map(|bulk| bulk.unrolled(bulk.count));
        let itself = self.bulk().is_none().then_some(Cow::Borrowed(self));
        itself.into_iter().chain(rounds.map(Cow::Owned))
    }

    /// Itself, or the first round of a bulk: every kind of step among its parts.
    pub fn first_round(&self) -> &[Self] {
        self.bulk()
            .map_or(std::slice::from_ref(self), |bulk| &bulk.steps)
    }

    /// How many parts it has.
    pub fn length(&self) -> usize {
        let rounds = self.bulk().map_or(1, |bulk| bulk.count as usize);
        rounds.saturating_mul(self.first_round().len())
    }
}

impl Schedule {
    pub fn parts(&self) -> impl Iterator<Item = Cow<'_, Step>> {
        self.steps.iter().flat_map(Step::parts)
    }

    /// How many ordinary steps it stands for.
    pub fn length(&self) -> usize {
        let lengths = self.steps.iter().map(Step::length);
        lengths.fold(0, usize::saturating_add)
    }

    /// About how many ordinary steps would take as long. Nothing is read after a part of a bulk.
    pub fn cost(&self) -> usize {
        self.steps.len() + (self.length() - self.steps.len().min(self.length())) / 8
    }
}
