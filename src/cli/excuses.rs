//! `--known`, `--accept` and `--skip`.

use std::path::PathBuf;

use anyhow::{Error, Result};
use clap::Args;

use super::files::Destination;
use super::terminal;
use super::words::quote;
use crdtkit_harness::check;
use crdtkit_harness::check::Check;
use crdtkit_harness::known::{Entry, Known};
use crdtkit_harness::report::render::printable;

#[derive(Args)]
#[command(next_help_heading = "Known failures")]
pub struct ExcuseArgs {
    /// A file of accepted failures, which are printed as known and do not fail the run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Add this run's new failures to the file of --known, which need not exist yet
    #[arg(long, requires = "known")]
    accept: bool,
    /// Switch off these checks or rules, as a comma list
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<String>,
}

pub struct Excuses {
    pub known: Option<Known>,
    pub skipped: Vec<Check>,
    /// Where new entries go.
    destination: Option<Destination>,
}

impl ExcuseArgs {
    /// Call this before the work, so that a bad file or name is refused at once.
    pub fn open(&self) -> Result<Excuses> {
        let skipped = check::to_skip(&self.skip).map_err(Error::msg)?;
        let (mut known, mut destination) = (None, None);
        if let Some(path) = &self.known {
            let mut listed = Known {
                file: path.display().to_string(),
                ..Known::default()
            };
            if !self.accept || path.exists() {
                listed = Known::read(path).map_err(Error::msg)?;
            }
            listed.learns = self.accept;
            known = Some(listed);
            destination = self.accept.then(|| Destination::new(path)).transpose()?;
        }
        Ok(Excuses {
            known,
            skipped,
            destination,
        })
    }
}

impl Excuses {
    pub fn accepts(&self) -> bool {
        self.destination.is_some()
    }

    /// Under `--accept`, adds the entries to the file.
    pub fn accept(&self, entries: &[Entry]) -> Result<()> {
        let (Some(known), Some(destination)) = (&self.known, &self.destination) else {
            return Ok(());
        };
        let mut entries = entries.to_vec();
        Entry::tidy(&mut entries);
        if !entries.is_empty() || known.entries.is_empty() {
            destination.write(&known.to_json_with(&entries))?;
        }
        let (count, file) = (entries.len(), printable(&known.file));
        terminal::warn(&format!("entries added to {file}: {count}"));
        Ok(())
    }
}

/// What another command needs to judge as this one did.
pub fn flags(known: Option<&Known>, skipped: &[Check]) -> String {
    let mut flags = String::new();
    flags.extend(known.map(|known| format!(" --known {}", quote(&known.file))));
    if !skipped.is_empty() {
        let names: Vec<_> = skipped.iter().map(Check::to_string).collect();
        flags += &format!(" --skip {}", names.join(","));
    }
    flags
}
