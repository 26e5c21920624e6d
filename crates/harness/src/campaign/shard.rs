//! Sharing the seeds of a run out, and putting the measurements of the shares together again.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::measurements::{Culprit, Measurements, Setup};
use crate::schedule::Seeds;

/// Every `of`-th seed, starting from the `number`-th.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub number: u32,
    pub of: u32,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { number: 1, of: 1 };

    /// Its `index`-th seed.
    pub fn seed(self, seeds: &Seeds, index: u64) -> Option<u64> {
        seeds.nth(index * u64::from(self.of) + u64::from(self.number - 1))
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        let shard = parts.and_then(|(number, of)| {
            Some(Self {
                number: number.trim().parse().ok()?,
                of: of.trim().parse().ok()?,
            })
        });
        let shard = shard.filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or(format!(
            "`{text}` is not a shard: write K/N, with K from 1 to N"
        ))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl Measurements {
    /// How many seeds the run, or this shard of it, had to run.
    fn seeds_due(&self) -> u64 {
        let Shard { number, of } = self.shard.unwrap_or(Shard::WHOLE);
        self.setup
            .seeds
            .count()
            .saturating_sub((number - 1).into())
            .div_ceil(of.into())
    }

    /// Checks what a report takes for granted, since these may come from a file.
    pub fn validate(&self) -> Result<(), String> {
        let Self { setup, tally, .. } = self;
        (setup.workload.validate(""))
            .map_err(|cause| format!("no run has its `workload`: {cause}"))?;
        let (ran, due) = (tally.seeds, self.seeds_due());
        if ran > due || (ran < due && self.stop.is_none()) {
            return Err(format!("it counts {ran} seeds, but had {due} to run"));
        }
        let is_listed = |culprit: &Culprit| match *culprit {
            Culprit::Subject(index, _) => index < setup.subjects.len(),
            Culprit::Variant(index) => index < setup.variants.len(),
        };
        if !self.counterexamples.iter().all(|it| is_listed(&it.culprit)) {
            return Err("a counterexample has a `culprit` that the setup lacks".into());
        }
        let stories = self.counterexamples.iter().map(|it| &it.story);
        let mut stories = stories.chain(tally.known.met.values().map(|it| &it.story));
        if !stories.all(|story| story.is_drawable()) {
            return Err("a story refers to a lane or a step that it does not have".into());
        }
        Ok(())
    }

    /// The measurements of the whole run, from those of all its shards. Each comes with the name
    /// of its file, for the errors.
    pub fn combine(shards: Vec<(String, Self)>) -> Result<Self, String> {
        let (first_file, first) = shards.first().ok_or("there are no shards to combine")?;
        let total = first.shard.unwrap_or(Shard::WHOLE).of;
        let mut files = BTreeMap::new();
        for (file, measurements) in &shards {
            let shard = measurements.shard.unwrap_or(Shard::WHOLE);
            let difference = measurements.setup.difference(&first.setup);
            if let Some(what) = difference.or((shard.of != total).then_some("numbers of shards")) {
                return Err(format!(
                    "{first_file} and {file} are not shards of one run: their {what} differ"
                ));
            }
            if let Some(twin) = files.insert(shard.number, file) {
                return Err(format!("shard {shard} is repeated: {twin} and {file}"));
            }
        }
        if let Some(number) = (1..=total).find(|number| !files.contains_key(number)) {
            return Err(format!("shard {number}/{total} is missing"));
        }

        let (tally, counterexamples, saved) = Default::default();
        let mut all = Self {
            setup: first.setup.clone(),
            shard: None,
            stop: None,
            tally,
            counterexamples,
            saved,
        };
        for (_, shard) in shards {
            all.stop = all.stop.max(shard.stop);
            all.tally.absorb(shard.tally);
            all.counterexamples.extend(shard.counterexamples);
            all.saved.absorb(shard.saved);
        }
        all.counterexamples
            .sort_by_key(|found| (found.culprit.clone(), found.seed));
        all.counterexamples
            .dedup_by_key(|found| found.culprit.clone());
        Ok(all)
    }
}

impl Setup {
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let selectors =
            |it: &Self| Vec::from_iter(it.subjects.iter().map(|it| it.selector.clone()));
        let parts = [
            (self.release != other.release, "crdtkit releases"),
            (self.scope != other.scope, "commands"),
            (self.seeds != other.seeds, "seeds"),
            (self.workload != other.workload, "sizes or faults"),
            (self.known != other.known, "known failures"),
            (self.switched_off != other.switched_off, "skipped checks"),
            (
                selectors(self) != selectors(other),
                "types, adapters or timeouts",
            ),
            (self != other, "subjects or mutants"),
        ];
        parts
            .into_iter()
            .find_map(|(differs, what)| differs.then_some(what))
    }
}
