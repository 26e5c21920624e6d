//! `init`: working adapters to start from.

use anyhow::{Result, bail};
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
    /// Gate a client and a server as they are shipped, with the Python or Node SDK
    #[arg(long, conflicts_with_all = ["spec", "sync"])]
    stack: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Python,
    Node,
    Rust,
}

/// The type or system that a starter holds.
enum Example {
    OrSet,
    Text,
    Sync,
    Stack,
}

/// A starter that needs no SDK: its language's opening comment, a class, and the request loop.
macro_rules! standalone {
    ($folder:literal, $class:literal, $extension:literal) => {
        concat!(
            include_str!(concat!("starters/", $folder, "/head", $extension)),
            "\n",
            include_str!(concat!("starters/", $folder, "/", $class, $extension)),
            "\n",
            include_str!(concat!("starters/", $folder, "/loop", $extension)),
        )
    };
}

impl InitArgs {
    pub fn starter(&self) -> Result<&'static str> {
        Ok(match (self.language, self.example()?) {
            (Language::Python, Example::OrSet) => standalone!("python", "or_set", ".py"),
            (Language::Python, Example::Text) => standalone!("python", "text", ".py"),
            (Language::Python, Example::Sync) => standalone!("python", "sync", ".py"),
            (Language::Node, Example::OrSet) => standalone!("node", "or_set", ".js"),
            (Language::Node, Example::Text) => standalone!("node", "text", ".js"),
            (Language::Node, Example::Sync) => standalone!("node", "sync", ".js"),
            (Language::Rust, Example::OrSet) => standalone!("rust", "or_set", ".rs"),
            (Language::Rust, Example::Text) => standalone!("rust", "text", ".rs"),
            (Language::Rust, Example::Sync) => standalone!("rust", "sync", ".rs"),
            (Language::Python, Example::Stack) => include_str!("starters/python/stack.py"),
            (Language::Node, Example::Stack) => include_str!("starters/node/stack.mjs"),
            (Language::Rust, Example::Stack) => bail!(
                "there is no stack starter for Rust, which has no simulated process; take `init rust --sync`"
            ),
        })
    }

    fn example(&self) -> Result<Example> {
        if self.stack {
            return Ok(Example::Stack);
        }
        let known: Vec<_> = Kind::ALL.iter().map(Kind::to_string).collect();
        let kind = Kind::ALL[names::position("spec", &self.spec, &known)?];
        Ok(match (kind, self.sync) {
            (Kind::OrSet, false) => Example::OrSet,
            (Kind::Text, false) => Example::Text,
            (Kind::OrSet, true) => Example::Sync,
            (_, true) => bail!(
                "there is no sync starter for {kind}; leave out --spec, and put your own system and spec in the one for or-set"
            ),
            (_, false) => bail!(
                "there is no starter for {kind}; take that for or-set or text, and put your own type and spec in it"
            ),
        })
    }
}
