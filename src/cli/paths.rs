//! The files that a command line names, so that an output replaces nothing but an earlier one.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ArgMatches;

use super::files::{is_same_file, redirected_stream};
use super::names;
use super::replay::files_in;
use super::withdraw::{extent_at, is_replaceable};
use crdtkit_formats::json::Extent;
use crdtkit_specimens::catalogue;

/// The options that name an output, without their dashes.
const OUTPUTS: [&str; 6] = ["out", "json", "junit", "html", "code", "log-protocol"];

/// Each path comes with the option that names it, or with the role of an input.
pub struct Paths {
    outputs: Vec<(&'static str, PathBuf)>,
    inputs: Vec<(&'static str, PathBuf)>,
    makes_shards: bool,
}

const CHECKED: &str = "the file that --check reads";
const REPLAYED: &str = "a trace to replay";
const COMBINED: &str = "a report to combine";

impl Paths {
    /// From the arguments of any subcommand. They cannot say whether it has `--shard`, since only a
    /// debug build of clap tells an unknown option from one that is not given.
    pub fn of(arguments: &ArgMatches, makes_shards: bool) -> Self {
        let given = |id: &str| {
            let values = arguments.try_get_raw(id).ok().flatten();
            values.into_iter().flatten().map(PathBuf::from)
        };
        let output =
            |option: &'static str| Some((option, given(&option.replace('-', "_")).next()?));
        let mut paths = Self {
            outputs: OUTPUTS.into_iter().filter_map(output).collect(),
            inputs: Vec::new(),
            makes_shards,
        };
        paths.read(CHECKED, given("check"));
        paths.read("the file of known failures", given("known"));
        paths.read(COMBINED, given("reports"));
        for path in given("paths") {
            // `replay` itself complains of a folder that it cannot search.
            paths.read(REPLAYED, files_in(&path).unwrap_or_default());
        }
        paths
    }

    fn read(&mut self, role: &'static str, files: impl IntoIterator<Item = PathBuf>) {
        self.inputs
            .extend(files.into_iter().map(|file| (role, file)));
    }

    /// The outputs that are files, or will be.
    fn outputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let outputs = self.outputs.iter().map(|(option, path)| (*option, &**path));
        outputs.filter(|&(_, path)| path != Path::new("-"))
    }

    /// Those that can be written with no loss.
    pub fn harmless_outputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        (self.outputs()).filter(|(option, path)| self.refuse_loss(option, path).is_ok())
    }

    /// Fails if writing the outputs would lose anything.
    pub fn check(&self) -> Result<()> {
        // Outputs are appended to a stream that the command prints to, so they may share it.
        for (option, path) in self
            .outputs()
            .filter(|it| redirected_stream(it.1).is_none())
        {
            for (other, other_path) in self.outputs() {
                ensure!(
                    other == option || !is_same_file(path, other_path),
                    "{} is named for two outputs: --{option} and --{other}",
                    path.display()
                );
            }
        }
        self.outputs().try_for_each(|(option, path)| {
            refuse_name(option, path)?;
            self.refuse_loss(option, path)
        })
    }

    fn refuse_loss(&self, option: &str, path: &Path) -> Result<()> {
        let name = path.display();
        for (role, input) in &self.inputs {
            ensure!(
                !is_same_file(path, input) || self.renews(option, path, role),
                "--{option} {name} would overwrite {}, which is {role}",
                input.display()
            );
        }
        if !path.is_file() || redirected_stream(path).is_some() {
            return Ok(());
        }
        ensure!(
            !self.may_need_report(option, path),
            "--{option} {name} would overwrite the report of a run or a shard; give --{option} a file of its own"
        );
        // As in `replay --json traces/*.json`, where the option takes the first of them. `--code`
        // has a message of its own, as it replaces nothing.
        ensure!(
            option == "code" || is_replaceable(option, path),
            "--{option} {name} would overwrite a file that is no report of that kind; give --{option} a file of its own"
        );
        Ok(())
    }

    /// Whether an output that is also named as an input may be written.
    fn renews(&self, option: &str, path: &Path, role: &str) -> bool {
        match (option, role) {
            // The committed matrix is read first.
            ("out", CHECKED) => true,
            // The second time, a folder or a glob holds the earlier result too.
            ("json", REPLAYED) => is_replaceable(option, path) && extent_at(path).is_none(),
            ("json", COMBINED) => {
                let shard = self.combined_beside(path).next().filter(|it| it.is_shard);
                shard.is_some_and(|shard| {
                    extent_at(path)
                        .is_none_or(|own| own.setup == shard.setup || shard.setup.is_null())
                })
            }
            _ => false,
        }
    }

    fn combined_beside(&self, path: &Path) -> impl Iterator<Item = Extent> {
        let reports = self.inputs.iter().filter(|it| it.0 == COMBINED);
        (reports.filter(|it| !is_same_file(path, &it.1))).filter_map(|it| extent_at(&it.1))
    }

    /// As in `combine --json shard-*.json`. Only shards have an earlier result to replace.
    fn may_need_report(&self, option: &str, path: &Path) -> bool {
        match extent_at(path) {
            None => false,
            Some(own) if own.is_shard => !(self.makes_shards && option == "json"),
            Some(_) => self.combined_beside(path).any(|it| !it.is_shard),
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
