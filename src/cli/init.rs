//! `init`: working adapters to start from.

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::names;
use crdtkit_harness::spec::Kind;

#[derive(Args)]
pub struct InitArgs {
    #[arg(ignore_case = true)]
    language: Language,
    /// The specification that the starter keeps: or-set or text
    #[arg(long, value_name = "NAME", default_value = "or-set")]
    spec: String,
    /// Gate a sync layer: the replicas of this or-set send their own messages
    #[arg(long)]
    sync: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Python,
    Node,
    Rust,
}

/// For each language in turn.
const STARTERS: [(Kind, [&str; 3]); 2] = [
    (
        Kind::OrSet,
        [
            include_str!("starters/adapter.py"),
            include_str!("starters/adapter.js"),
            include_str!("starters/adapter.rs"),
        ],
    ),
    (
        Kind::Text,
        [
            include_str!("starters/text.py"),
            include_str!("starters/text.js"),
            include_str!("starters/text.rs"),
        ],
    ),
];

const SYNC_STARTERS: [&str; 3] = [
    include_str!("starters/sync.py"),
    include_str!("starters/sync.js"),
    include_str!("starters/sync.rs"),
];

impl InitArgs {
    pub fn starter(&self) -> Result<&'static str> {
        let known: Vec<_> = Kind::ALL.iter().map(Kind::to_string).collect();
        let kind = Kind::ALL[names::position("spec", &self.spec, &known)?];
        if self.sync {
            ensure!(
                kind == Kind::OrSet,
                "there is no sync starter for {kind}; leave out --spec, and put your own system and spec in the one for or-set"
            );
            return Ok(SYNC_STARTERS[self.language as usize]);
        }
        let starters = STARTERS.iter().find(|(own, _)| *own == kind).with_context(|| {
            let choices = STARTERS.map(|(kind, _)| kind.to_string()).join(" or ");
            format!("there is no starter for {kind}; take that for {choices}, and put your own type and spec in it")
        })?;
        Ok(starters.1[self.language as usize])
    }
}
