use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_crdtkit");

pub const TRACE: &str = include_str!("../compatibility/samples/0.1.0/traces/v1-mutant.json");

/// An empty folder to run the binary in.
pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn below(&self) -> Self {
        Self(TempDir::new_in(&self.0).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// `line` is split as a shell would split it. An adapter may be called plain `crdtkit`.
    pub fn command(&self, line: &str) -> Command {
        let here = PathBuf::from(BINARY).parent().unwrap().to_owned();
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([here].into_iter().chain(std::env::split_paths(&path)));
        let mut command = Command::new(BINARY);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(&self.0)
            .env("PATH", path.unwrap());
        command.env_remove("CLICOLOR_FORCE");
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, code: i32) -> Outcome {
        let outcome = Outcome::from(self.command(line).output().unwrap());
        assert_eq!(
            outcome.code, code,
            "crdtkit {line}\n{}\n{}",
            outcome.stdout, outcome.stderr
        );
        outcome
    }
}

#[track_caller]
pub fn run(line: &str, code: i32) -> Outcome {
    Folder::new().run(line, code)
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }
}

impl Outcome {
    /// Runs of spaces count as one, so that a test does not depend on column widths.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        let squeezed = self
            .stdout
            .split(' ')
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        assert!(squeezed.contains(text), "no `{text}` in\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in\n{}",
            self.stderr
        );
        self
    }

    /// The arguments of each command printed under this label.
    pub fn commands(&self, label: &str) -> Vec<&str> {
        let labelled = self
            .stdout
            .lines()
            .filter_map(|line| line.trim().strip_prefix(label)?.strip_prefix(':'));
        labelled
            .map(|command| command.trim().strip_prefix("crdtkit ").unwrap())
            .collect()
    }

    /// The number of steps in each story.
    pub fn story_lengths(&self) -> Vec<usize> {
        let mut lengths = Vec::new();
        for number in self
            .stdout
            .lines()
            .filter_map(|line| line.trim().split_once(". ")?.0.parse().ok())
        {
            if number > 1 {
                lengths.pop();
            }
            lengths.push(number);
        }
        lengths
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A script's loop that gives every `read` these fields. `arms` come first in its `case $line`.
#[cfg(unix)]
pub fn constant_replies(read: &str, arms: &str) -> String {
    format!(
        r#"while read -r line; do case $line in {arms}
            *'"op":"read"'*) printf '%s\n' '{{{read}}}';;
            *'"op":"save"'*) echo '{{"state":0}}';;
            *) echo '{{}}';;
        esac; done"#
    )
}

/// A script that says `hello` itself, and has a built-in type answer the rest.
pub fn disguised(hello: &str, served: &str) -> String {
    let filter = only_declared(hello);
    format!("read line; echo '{hello}'; crdtkit serve {served} | {filter}")
}

/// A filter for the replies of a built-in type. It drops the fields that `hello` has no feature
/// for, since those are refused.
pub fn only_declared(hello: &str) -> String {
    let mut script = String::new();
    if !hello.contains(r#"delta""#) {
        script += r#"s/^\{"delta":"([^"\\]|\\.)*",?/{/;"#;
    }
    if !hello.contains("stable-compact") {
        script += r#"s/,?"mark":[0-9]+\}$/}/"#;
    }
    format!("stdbuf -oL sed -E '{script}'")
}

pub fn sample(name: &str) -> String {
    let path = format!(
        "{}/tests/compatibility/samples/0.1.0/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    shlex::try_quote(&path).unwrap().into()
}
