//! The files that a command line names, so that no output replaces an input, another output, a
//! trace or a file of known failures.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::ArgMatches;

use super::files::{is_same_file, redirected_stream};
use super::replay::files_in;
use super::withdraw::{extent_at, is_replaceable};
use super::words::Syntax;
use crdtkit_formats::json::Extent;
use crdtkit_harness::saved::UserFile;

/// The options that name an output, without their dashes.
const OUTPUTS: [&str; 6] = ["out", "json", "junit", "html", "code", "log-protocol"];

/// Each path comes with the option that names it, or with the role of an input.
#[derive(Default)]
pub struct Paths {
    outputs: Vec<(&'static str, PathBuf)>,
    inputs: Vec<(&'static str, PathBuf)>,
    /// The output options that may have taken the first match of a pattern, as in `--html traces/*`.
    greedy: Vec<&'static str>,
}

const CHECKED: &str = "the file that --check reads";
const COMBINED: &str = "a report to combine";

impl Paths {
    /// From the arguments of any subcommand.
    pub fn of(arguments: &ArgMatches) -> Self {
        let given = |id: &str| {
            let values = arguments.try_get_raw(id).ok().flatten();
            values.into_iter().flatten().map(PathBuf::from)
        };
        let first = |id: &str| Some((given(id).next()?, arguments.index_of(id)?));
        let lists = ["paths", "reports"]
            .into_iter()
            .filter(|id| first(id).is_some());
        let listed: Vec<_> = lists
            .filter_map(|id| arguments.indices_of(id))
            .flatten()
            .collect();
        let mut paths = Self::default();
        for option in OUTPUTS {
            let Some((path, place)) = first(&option.replace('-', "_")) else {
                continue;
            };
            if listed.contains(&(place + 1)) {
                paths.greedy.push(option);
            }
            paths.outputs.push((option, path));
        }
        paths.read(CHECKED, given("check"));
        paths.read("the file of known failures", given("known"));
        paths.read("a test", given("test_file"));
        paths.read(COMBINED, given("reports"));
        for path in given("paths") {
            // `replay` itself complains of a folder that it cannot search.
            paths.read("a trace to replay", files_in(&path).unwrap_or_default());
        }
        for command in ["adapter", "against", "mixed_with"]
            .into_iter()
            .flat_map(given)
        {
            let files = files_named_in(&command.to_string_lossy());
            paths.read("a file in an adapter's command", files);
        }
        paths
    }

    fn read(&mut self, role: &'static str, files: impl IntoIterator<Item = PathBuf>) {
        self.inputs
            .extend(files.into_iter().map(|file| (role, file)));
    }

    /// The outputs that are files, or will be.
    pub fn outputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let outputs = self.outputs.iter().map(|(option, path)| (*option, &**path));
        outputs.filter(|&(_, path)| path != Path::new("-"))
    }

    fn combines(&self) -> bool {
        self.inputs.iter().any(|(role, _)| *role == COMBINED)
    }

    /// Fails if writing the outputs would lose anything.
    pub fn check(&self) -> Result<()> {
        self.outputs()
            .try_for_each(|(option, path)| self.check_one(option, path))
    }

    fn check_one(&self, option: &str, path: &Path) -> Result<()> {
        let name = path.display();
        for (role, input) in &self.inputs {
            // The committed matrix is read first, so it may be checked and renewed in one run.
            let renews = option == "out" && *role == CHECKED;
            ensure!(
                renews || !is_same_file(path, input),
                "--{option} {name} would overwrite {}, which is {role}",
                input.display()
            );
        }
        // Outputs are appended to a stream that the command prints to, so nothing is replaced.
        if redirected_stream(path).is_some() {
            return Ok(());
        }
        // As in `replay --json traces/*.json`, where the option takes the first of them.
        if let Some(file) = UserFile::at(path) {
            let what = match file {
                UserFile::Trace => "a trace",
                UserFile::KnownFailures => "a file of known failures",
            };
            bail!("--{option} {name} would overwrite {what}; give --{option} a file of its own");
        }
        ensure!(
            !self.greedy.contains(&option) || !path.is_file() || is_replaceable(option, path),
            "--{option} {name} would overwrite a file that is no report; give --{option} a file of its own"
        );
        // As in `combine --json shard-*.json`. An earlier result of real shards may be replaced.
        let is_whole_run = |(role, input): &(_, PathBuf)| {
            *role == COMBINED && extent_at(input) == Some(Extent::Whole)
        };
        if let Some(extent) = self.combines().then(|| extent_at(path)).flatten() {
            ensure!(
                extent != Extent::Shard && !self.inputs.iter().any(is_whole_run),
                "--{option} {name} would overwrite the report of a run or a shard; give --{option} a file of its own"
            );
        }
        for (other, other_path) in self.outputs() {
            ensure!(
                other == option || !is_same_file(path, other_path),
                "{name} is named for two outputs: --{option} and --{other}"
            );
        }
        Ok(())
    }
}

/// Also those in `--config=FILE`, and in a quoted command such as that of `sh -c`.
fn files_named_in(command: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for word in Syntax::NATIVE.split(command).unwrap_or_default() {
        if word.len() < command.len() {
            files.extend(files_named_in(&word));
        }
        files.extend(word.split_once('=').map(|(_, value)| value.into()));
        // `python -m NAME` and `node NAME` find the file without its extension.
        files.extend(
            ["py", "js", "mjs", "cjs"].map(|it| format!("{}.{it}", word.replace('.', "/")).into()),
        );
        files.push(word.into());
    }
    files.retain(|file| file.is_file());
    files
}
