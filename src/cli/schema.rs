//! `schema`: the JSON Schemas that `json_schemas.rs` generates.

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// A trace file
    Trace,
    /// A line of the adapter protocol
    Protocol,
}

impl Format {
    pub fn schema(self) -> &'static str {
        match self {
            Self::Trace => include_str!("../../schemas/trace.schema.json"),
            Self::Protocol => include_str!("../../schemas/protocol.schema.json"),
        }
    }
}
