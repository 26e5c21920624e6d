//! Reading what users saved, and writing without harm to what is there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use soft_canonicalize::soft_canonicalize;
use tempfile::NamedTempFile;

pub fn read_text(path: &Path, most_mebibytes: u64) -> Result<String> {
    crdtkit_harness::saved::read_text(path, most_mebibytes).map_err(anyhow::Error::msg)
}

/// Whether both name one regular file, which need not exist yet, by any spelling or link.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    if a.exists() || b.exists() {
        a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
    } else {
        matches!((soft_canonicalize(a), soft_canonicalize(b)), (Ok(a), Ok(b)) if a == b)
    }
}

/// Stdout or stderr, if it is redirected to the regular file at `path`.
pub fn redirected_stream(path: &Path) -> Option<File> {
    let file = path.is_file().then(|| Handle::from_path(path))?.ok()?;
    let mut streams = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
    let stream = streams.find(|stream| *stream == file)?;
    stream.as_file().try_clone().ok()
}

/// A file that is known to be writable, and will be replaced in one step.
pub struct Destination {
    path: PathBuf,
    /// A device, a pipe or the log that stdout goes to must be written to and not replaced.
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
        if (path.exists() && !path.is_file()) || redirected_stream(path).is_some() {
            return Ok(Self {
                path: path.into(),
                is_stream: true,
            });
        }
        if path.exists() {
            File::options().append(true).open(path)?;
        }
        let destination = Self {
            // A link is written through, even if its target is yet to be made.
            path: soft_canonicalize(path)?,
            is_stream: false,
        };
        destination.temp_file("")?;
        Ok(destination)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.replace(text)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn replace(&self, text: &str) -> Result<()> {
        if let Some(mut stream) = redirected_stream(&self.path) {
            // Opened afresh, the file would not share the stream's position.
            return Ok(stream.write_all(text.as_bytes())?);
        } else if self.is_stream {
            return Ok(fs::write(&self.path, text)?);
        }
        let file = self.temp_file(text)?;
        if let Ok(old) = fs::metadata(&self.path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(&self.path)?;
        Ok(())
    }

    fn temp_file(&self, text: &str) -> Result<NamedTempFile> {
        let folder = self.path.parent().context("it names no file")?;
        Ok(crdtkit_harness::saved::temp_file_in(folder, text)?)
    }

    /// Keeps other runs from changing the file, so that it can be read and then written.
    pub fn lock(&self) -> Result<Lock> {
        // Each write replaces the file itself, so the lock is on a hidden one beside it.
        let name = self.path.file_name().unwrap_or_default().display();
        let path = self.path.with_file_name(format!(".{name}.crdtkit-lock"));
        Lock::take(path).with_context(|| format!("cannot lock {}", self.path.display()))
    }

    pub fn is_stream(&self) -> bool {
        self.is_stream
    }
}

/// A locked file, which is removed on release.
pub struct Lock {
    path: PathBuf,
    _file: Handle,
}

impl Lock {
    fn take(path: PathBuf) -> io::Result<Self> {
        loop {
            let file = File::options()
                .create(true)
                .truncate(false)
                .write(true)
                .open(&path)?;
            file.lock()?;
            let file = Handle::from_file(file)?;
            // The run that held the lock before has removed the file that this one waited for.
            match Handle::from_path(&path) {
                Ok(current) if current == file => return Ok(Self { path, _file: file }),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays behind is used again.
        _ = fs::remove_file(&self.path);
    }
}
