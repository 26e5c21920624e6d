//! A schedule as a file that people can read, edit and replay.

pub(super) mod size;

use serde::{Deserialize, Serialize};

use super::{Cluster, Reads, Schedule, Sides, Step};
use crate::history::Value;
use crate::json_file;
use crate::spec::Kind;

/// It holds the steps themselves, so it outlives changes to the generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TraceFile {
    /// Where an editor finds the JSON Schema; never interpreted.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    json_schema: Option<String>,
    #[cfg_attr(test, schemars(extend("const" = TraceFile::FORMAT)))]
    format: String,
    #[cfg_attr(test, schemars(extend("const" = TraceFile::VERSION)))]
    version: Value,
    /// The name of a built-in type or mutant, or the name that an adapter gave itself.
    pub subject: String,
    /// Which of several subjects of that name saved it as a regression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub origin: Origin,
    pub spec: Kind,
    /// For people; never interpreted.
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    reads: Reads,
    #[serde(default, skip_serializing_if = "Sides::is_empty")]
    sides: Sides,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cluster: Option<Cluster>,
    /// What the `seed` of each `new` and `load` comes from.
    #[serde(default, skip_serializing_if = "super::cluster::is_default")]
    seed: u32,
    steps: Vec<Step>,
}

/// What a trace must be replayed on. It never names a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    BuiltIn,
    Adapter,
    /// Two adapters that were compared.
    Pair,
    /// Two adapters that ran as one cluster.
    Mixed,
}

impl TraceFile {
    const FORMAT: &str = "crdtkit-trace";
    const VERSION: u32 = 1;
    pub const LARGEST_MIB: u64 = 64;

    pub fn new(
        subject: &str,
        origin: Origin,
        spec: Kind,
        note: String,
        schedule: Schedule,
    ) -> Self {
        let (format, version) = (Self::FORMAT.into(), Self::VERSION.into());
        let sides = schedule.first_sides();
        let Schedule {
            reads,
            cluster,
            seed,
            steps,
            ..
        } = schedule;
        Self {
            json_schema: None,
            format,
            version,
            subject: subject.into(),
            owner: None,
            origin,
            spec,
            note,
            reads,
            sides,
            cluster,
            seed,
            steps,
        }
    }

    pub fn schedule(&self) -> Schedule {
        Schedule {
            reads: self.reads,
            sides: self.sides.clone(),
            cluster: self.cluster,
            seed: self.seed,
            steps: self.steps.clone(),
        }
    }

    /// With all replicas in one process.
    pub(crate) fn without_sides(self) -> Self {
        let Schedule { sides, steps, .. } = self.schedule().without_sides();
        Self {
            sides,
            steps,
            ..self
        }
    }

    pub fn from_json(json: &str) -> Result<Self, String> {
        json_file::check_format(json, Self::FORMAT, Self::VERSION)?;
        let trace: Self = json_file::parse(json)?;
        trace.check_size()?;
        (trace.schedule()).check_sides(trace.origin == Origin::Mixed)?;
        Ok(trace)
    }

    /// Refuses what would take too long or too much memory. No run makes such a schedule.
    pub fn check_size(&self) -> Result<(), String> {
        if self.steps.is_empty() {
            return Err("`steps` is empty, so the trace would check nothing".into());
        } else if self.to_json().len() as u64 > Self::LARGEST_MIB << 20 {
            return Err(format!(
                "the trace is larger than the limit of {} MiB",
                Self::LARGEST_MIB
            ));
        }
        let size = size::check(&self.schedule(), self.spec.data_type().reads_writer());
        size.map_err(|cause| format!("`steps` is too large: {cause}"))
    }

    /// One step to a line, so that a step is easy to delete or move.
    pub fn to_json(&self) -> String {
        const INFALLIBLE: &str = "a trace has only text keys";
        let head = serde_json::to_string_pretty(&Self {
            steps: Vec::new(),
            ..self.clone()
        });
        let steps = self
            .steps
            .iter()
            .map(|step| serde_json::to_string(step).expect(INFALLIBLE));
        let steps = steps.collect::<Vec<_>>().join(",\n    ");
        format!(
            "{}[\n    {steps}\n  ]\n}}\n",
            head.expect(INFALLIBLE).trim_end_matches("[]\n}")
        )
    }
}
