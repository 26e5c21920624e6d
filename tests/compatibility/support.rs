//! Runs the binary as a script would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const CRDTKIT: &str = env!("CARGO_BIN_EXE_crdtkit");

pub fn sample(name: &str) -> PathBuf {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compatibility/samples");
    samples.join(name)
}

/// The samples in a folder, each as its name and its stem.
pub fn samples_in(folder: &str) -> Vec<(String, String)> {
    let files = fs::read_dir(sample(folder)).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let stems = names.filter_map(|name| name.strip_suffix(".json").map(String::from));
    let samples = Vec::from_iter(stems.map(|stem| (format!("{folder}/{stem}.json"), stem)));
    assert!(!samples.is_empty(), "{folder} has no samples");
    samples
}

pub fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// An empty working directory.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Requires this exit code of `crdtkit LINE`, and returns its stdout. See [`expand`].
    #[track_caller]
    pub fn expect(&self, code: i32, line: &str) -> String {
        let output = Command::new(CRDTKIT)
            .args(line.split_whitespace().map(expand))
            .current_dir(&self.0)
            .output()
            .unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            output.status.code(),
            Some(code),
            "crdtkit {line}\n{stdout}{stderr}"
        );
        stdout
    }
}

/// Spells out the words that stand for a path or a command: `sample:NAME`, `serve:TYPE` and
/// `adapter:SPEC,OPTION,…`.
fn expand(word: &str) -> String {
    let this = std::env::current_exe().unwrap();
    let this = this.display();
    match word.split_once(':') {
        Some(("sample", name)) => sample(name).display().to_string(),
        Some(("serve", name)) => format!("'{CRDTKIT}' serve {name}"),
        Some(("adapter", words)) => format!("'{this}' --as-adapter {}", words.replace(',', " ")),
        _ => word.into(),
    }
}
