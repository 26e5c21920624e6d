//! Reading what users saved, and writing without harm to what is there.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// Reads UTF-8, or UTF-16 with a byte order mark as Windows tools write it.
pub fn read_text(path: &Path, most_mebibytes: u64) -> Result<String> {
    let limit = most_mebibytes << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() as u64 <= limit,
        "{} is larger than the limit of {most_mebibytes} MiB",
        path.display()
    );
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !malformed,
        "{} is not UTF-8 text; save it as UTF-8",
        path.display()
    );
    Ok(text.into_owned())
}

/// A file that is known to be writable, and will be replaced in one step.
pub struct Destination {
    path: PathBuf,
    /// A device or a pipe, such as `/dev/null`, must be written to and not replaced.
    is_stream: bool,
}

impl Destination {
    /// Fails now, before any work, if writing would fail later.
    pub fn new(path: &Path) -> Result<Self> {
        Self::probe(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn probe(path: &Path) -> Result<Self> {
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!path.is_dir() && !names_folder, "it is a folder");
        if path.exists() && !path.is_file() {
            return Ok(Self {
                path: path.into(),
                is_stream: true,
            });
        }
        let path = if path.exists() {
            File::options().append(true).open(path)?;
            path.canonicalize()?
        } else {
            let path = std::path::absolute(path)?;
            let (folder, name) = path
                .parent()
                .zip(path.file_name())
                .context("it names no file")?;
            folder.canonicalize()?.join(name)
        };
        let destination = Self {
            path,
            is_stream: false,
        };
        destination.draft()?;
        Ok(destination)
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        !self.is_stream && self.path == other.path
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.replace(text)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn replace(&self, text: &str) -> Result<()> {
        if self.is_stream {
            return Ok(fs::write(&self.path, text)?);
        }
        let mut draft = self.draft()?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(&self.path)?;
        Ok(())
    }

    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().context("it names no file")?;
        // `create_new` gives the usual permissions, where a temporary file would be private.
        Ok(tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?)
    }
}
