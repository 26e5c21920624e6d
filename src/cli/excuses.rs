//! `--known`, `--accept` and `--skip`.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use clap::Args;

use super::files::Destination;
use super::terminal;
use super::words::option;
use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::check;
use crdtkit_harness::check::Check;
use crdtkit_harness::known::{Entry, Known, LARGEST_MIB};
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
    destination: Option<(PathBuf, Destination)>,
}

impl ExcuseArgs {
    /// Call this before the work, so that a bad file or name is refused at once.
    pub fn open(&self) -> Result<Excuses> {
        let skipped = check::to_skip(&self.skip).map_err(Error::msg)?;
        let (mut known, mut destination) = (None, None);
        if let Some(path) = &self.known {
            known = Some(if self.accept {
                let file = Destination::new(path)?;
                ensure!(
                    !file.is_stream(),
                    "--accept cannot add to {}: it is a stream",
                    path.display()
                );
                destination = Some((path.clone(), file));
                read_to_extend(path)?
            } else {
                Known::read(path).map_err(Error::msg)?
            });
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

    /// Switches the skipped checks off, and refuses entries that are misspelt.
    pub fn apply(&self, suite: &mut Suite) -> Result<()> {
        suite.profile.skip(&self.skipped);
        if let Some(known) = &self.known {
            (known.refuse_slips(&suite.name, &suite.profile)).map_err(Error::msg)?;
        }
        suite.halves.iter_mut().try_for_each(|it| self.apply(it))
    }

    /// Under `--accept`, adds the entries to the file.
    pub fn accept(&self, entries: &[Entry]) -> Result<()> {
        let Some((path, destination)) = &self.destination else {
            return Ok(());
        };
        // Another run, or the user, may have changed the file since this run began.
        let _lock = destination.lock()?;
        let known = read_to_extend(path)?;
        let mut entries = entries.to_vec();
        Entry::tidy(&mut entries);
        entries.retain(|entry| !known.has(entry));
        let (count, file) = (entries.len(), printable(&known.file));
        if count > 0 || known.entries.is_empty() {
            let json = known.to_json_with(&entries);
            ensure!(
                json.len() as u64 <= LARGEST_MIB << 20,
                "{file} is left as it was: new entries would take it past the limit of {LARGEST_MIB} MiB"
            );
            destination.write(&json)?;
        }
        terminal::warn(&format!("entries added to {file}: {count}"));
        Ok(())
    }
}

/// The file need not exist yet.
fn read_to_extend(path: &Path) -> Result<Known> {
    let mut known = Known {
        file: path.display().to_string(),
        ..Known::default()
    };
    if path.try_exists()? {
        known = Known::read(path).map_err(Error::msg)?;
    }
    known.proposes_entries = true;
    Ok(known)
}

/// What another command needs to judge as this one did.
pub fn flags(known: Option<&Known>, skipped: &[Check]) -> String {
    let mut flags = String::new();
    flags.extend(known.map(|known| format!(" {}", option("known", &known.file))));
    if !skipped.is_empty() {
        let names: Vec<_> = skipped.iter().map(Check::to_string).collect();
        flags += &format!(" --skip {}", names.join(","));
    }
    flags
}
