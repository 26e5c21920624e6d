//! The files that a command line names, so that an output replaces nothing but an earlier one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::ArgMatches;

use super::files::{is_same_file, redirected_stream};
use super::names;
use super::replay::files_in;
use super::withdraw::Earlier;
use crdtkit_formats::json::Extent;
use crdtkit_specimens::catalogue;

/// The options that name an output, without their dashes.
const OUTPUTS: [&str; 6] = ["out", "json", "junit", "html", "code", "log-protocol"];

const CHECKED: &str = "the file that --check reads";
const REPLAYED: &str = "a trace to replay";
const COMBINED: &str = "a report to combine";

/// The outputs that are files, or will be.
pub struct Paths(Vec<Output>);

struct Output {
    option: &'static str,
    path: PathBuf,
    /// What writing it would lose, as the files were at the start.
    loss: Option<String>,
}

struct Inputs {
    /// Each with its role.
    files: Vec<(&'static str, PathBuf)>,
    makes_shards: bool,
}

impl Paths {
    /// From the arguments of any subcommand. They cannot say whether it has `--shard`, since only a
    /// debug build of clap tells an unknown option from one that is not given.
    pub fn of(arguments: &ArgMatches, makes_shards: bool) -> Self {
        let given = |id: &str| {
            let values = arguments.try_get_raw(id).ok().flatten();
            values.into_iter().flatten().map(PathBuf::from)
        };
        // `replay` itself complains of a folder that it cannot search.
        let traces = given("paths").flat_map(|it| files_in(&it).unwrap_or_default());
        let files = (given("check").map(|it| (CHECKED, it)))
            .chain(given("known").map(|it| ("the file of known failures", it)))
            .chain(given("reports").map(|it| (COMBINED, it)))
            .chain(traces.map(|it| (REPLAYED, it)))
            .collect();
        let inputs = Inputs {
            files,
            makes_shards,
        };
        let output = |option: &'static str| {
            let path = given(&option.replace('-', "_")).find(|it| it != Path::new("-"))?;
            let loss = inputs.loss(option, &path);
            Some(Output { option, path, loss })
        };
        Self(OUTPUTS.into_iter().filter_map(output).collect())
    }

    /// Those that can be written with no loss.
    pub fn harmless_outputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let harmless = self.0.iter().filter(|it| it.loss.is_none());
        harmless.map(|it| (it.option, &*it.path))
    }

    /// Fails if writing the outputs would lose anything.
    pub fn check(&self) -> Result<()> {
        // Outputs are appended to a stream that the command prints to, so they may share it.
        let files = (self.0.iter()).filter(|it| redirected_stream(&it.path).is_none());
        for Output { option, path, .. } in files {
            for other in self.0.iter().filter(|it| it.option != *option) {
                ensure!(
                    !is_same_file(path, &other.path),
                    "{} is named for two outputs: --{option} and --{}",
                    path.display(),
                    other.option
                );
            }
        }
        for Output { option, path, loss } in &self.0 {
            refuse_name(option, path)?;
            if let Some(loss) = loss {
                bail!("--{option} {} would overwrite {loss}", path.display());
            }
        }
        Ok(())
    }
}

impl Inputs {
    fn loss(&self, option: &str, path: &Path) -> Option<String> {
        let earlier = Earlier::at(option, path);
        let is_lost = |(role, input): &&(&str, PathBuf)| {
            is_same_file(path, input) && !self.renews(option, path, role, &earlier)
        };
        if let Some((role, input)) = self.files.iter().find(is_lost) {
            return Some(format!("{}, which is {role}", input.display()));
        }
        let what = if !path.is_file() || redirected_stream(path).is_some() {
            return None;
        } else if self.may_need_report(option, path, &earlier) {
            "the report of a run or a shard"
        } else if self.is_first_of_glob(option, path, &earlier) {
            "a report like those that it is given to read"
        } else if option != "code" && !earlier.is_replaceable() {
            // As in `replay --json traces/*.json`, where the option takes the first of them.
            // `--code` has a message of its own, as it replaces nothing.
            "a file that is no report of that kind"
        } else {
            return None;
        };
        Some(format!("{what}; give --{option} a file of its own"))
    }

    /// Whether an output that is also named as an input may be written.
    fn renews(&self, option: &str, path: &Path, role: &str, earlier: &Earlier) -> bool {
        match (option, role) {
            // The committed matrix is read first.
            ("out", CHECKED) => true,
            // The second time, a folder or a glob holds the earlier result too.
            ("json", REPLAYED | COMBINED) => {
                let has_others = self.beside(role, path).next().is_some();
                let is_of_replay = role == REPLAYED && earlier.extent.is_none();
                earlier.is_replaceable() && (has_others || is_of_replay)
            }
            _ => false,
        }
    }

    /// As in `combine --junit shard-*.xml`, where the inputs are no use to the command.
    fn is_first_of_glob(&self, option: &str, path: &Path, earlier: &Earlier) -> bool {
        let is_sibling = |(role, input): &(&str, PathBuf)| {
            // A folder to replay may hold reports, and so the earlier one of a replay.
            let is_misplaced = match *role {
                COMBINED => option != "json",
                REPLAYED => option != "json" || earlier.extent.is_some(),
                _ => false,
            };
            is_misplaced && !is_same_file(path, input) && Earlier::at(option, input).is_alike
        };
        earlier.is_alike && self.files.iter().any(is_sibling)
    }

    /// The other inputs of that role.
    fn beside(&self, role: &str, path: &Path) -> impl Iterator<Item = &PathBuf> {
        let inputs = self.files.iter().filter(move |it| it.0 == role);
        inputs.map(|it| &it.1).filter(|it| !is_same_file(path, it))
    }

    /// As in `combine --json shard-*.json`. Only shards have an earlier result to replace.
    fn may_need_report(&self, option: &str, path: &Path, earlier: &Earlier) -> bool {
        match earlier.extent {
            None => earlier.is_result && self.files.iter().any(|it| it.0 == COMBINED),
            Some(Extent::Shard) => !(self.makes_shards && option == "json"),
            Some(Extent::Whole) => (self.beside(COMBINED, path))
                .any(|it| Earlier::at("json", it).extent == Some(Extent::Whole)),
        }
    }
}

/// As in `explore --json Orswot`, which would search every type but say nothing of the slip.
pub fn refuse_name(option: &str, path: &Path) -> Result<()> {
    let Some(name) = (path.to_str()).filter(|_| path.extension().is_none() && !path.exists())
    else {
        return Ok(());
    };
    let instances = crdtkit_advance::catalogue::all()
        .into_iter()
        .map(|it| it.0.into());
    let all: Vec<String> = catalogue::all()
        .into_iter()
        .map(|it| it.name)
        .chain(instances)
        .collect();
    ensure!(
        names::position("", name, &all).is_err(),
        "--{option} needs a path, and {name} is a built-in name; if it is the path, write ./{name}"
    );
    Ok(())
}
