//! The files that users keep, as the library and the command line both read and name them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::check::Check;
use crate::json_file;
use crate::schedule::TraceFile;
use crate::spec::Profile;

/// By the first format that the file names, or else by its first list. It need not parse, so that
/// the parser gets to refuse a slip in it.
fn looks_like_trace(path: &Path) -> bool {
    let Ok(bytes) = read_start(path, TraceFile::LARGEST_MIB << 20) else {
        return false;
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace('\'', "\"");
    let first = |words: &[&'static str]| {
        let place = |&word| Some((text.find(&format!("\"{word}\""))?, word));
        words.iter().filter_map(place).min().map(|it| it.1)
    };
    // A report holds the traces of its failures, and a page may quote one.
    let mark = first(&["crdtkit-trace", "crdtkit-known", "crdtkit-report"])
        .or_else(|| first(&["steps", "failures"]));
    matches!(mark, Some("crdtkit-trace" | "steps")) && is_object(&text)
}

/// It looks past a comment, so that the parser can refuse that.
fn is_object(mut text: &str) -> bool {
    loop {
        text = text.trim_start();
        let line =
            (text.strip_prefix("//").or(text.strip_prefix('#'))).and_then(|it| it.split_once('\n'));
        let block = text.strip_prefix("/*").and_then(|it| it.split_once("*/"));
        match line.or(block) {
            Some((_, rest)) => text = rest,
            None => return text.starts_with('{'),
        }
    }
}

fn read_start(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads UTF-8, or UTF-16 with a byte order mark as Windows tools write it.
pub fn read_text(path: &Path, most_mebibytes: u64) -> Result<String, String> {
    let (name, limit) = (path.display(), most_mebibytes << 20);
    let bytes =
        read_start(path, limit + 1).map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.len() as u64 > limit {
        return Err(format!(
            "{name} is larger than the limit of {most_mebibytes} MiB"
        ));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(format!("{name} is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

/// The words of a subject's name that any file system takes, each followed by a dash.
pub fn slug(subject: &str) -> String {
    let words = subject.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    let mut slug: String = words.map(|word| format!("{word}-")).collect();
    slug.truncate(60);
    slug
}

pub fn read_trace(path: &Path) -> Result<TraceFile, String> {
    TraceFile::from_json(&read_text(path, TraceFile::LARGEST_MIB)?)
        .map_err(|cause| format!("{}: {cause}", path.display()))
}

/// Editors and file managers leave hidden files beside the real ones.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

fn has_json_name(path: &Path) -> bool {
    (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case("json"))
}

/// What a user adds to a trace's name to set it aside, and what editors and merges add to a copy.
const ASIDE: [&str; 7] = [".off", "~", "#", ".bak", ".orig", ".rej", ".save"];

/// A `.json` file, or a trace under any other name, unless it is set aside.
fn is_to_replay(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_backup = ASIDE.iter().any(|ending| name.ends_with(ending));
    has_json_name(path) || (!is_backup && looks_like_trace(path))
}

/// Whether the file says that it is a report or a file of known failures.
pub fn has_other_format(path: &Path) -> bool {
    let Ok(json) = read_text(path, TraceFile::LARGEST_MIB) else {
        return false;
    };
    let format = json_file::format(&json).unwrap_or_default();
    ["crdtkit-known", "crdtkit-report"].contains(&&*format)
}

/// The traces in a folder and all below it, in order. Every `.json` file counts as one.
pub fn trace_files(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let is_hidden = |depth: usize, path: &Path| depth > 0 && is_hidden(path);
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in (walk.into_iter()).filter_entry(|entry| !is_hidden(entry.depth(), entry.path())) {
        let entry = match entry {
            // A lock file is often a link to nowhere, which fails before it can be filtered.
            Err(error) if error.path().is_some_and(|it| is_hidden(error.depth(), it)) => continue,
            entry => entry.map_err(|error| error.to_string())?,
        };
        if entry.file_type().is_file() && is_to_replay(entry.path()) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Returns the file in `folder` that holds the trace. Its name follows from the content, and gets a
/// number if that file has been edited, so no kept trace is ever replaced.
pub fn save_trace(folder: &Path, trace: &TraceFile, check: Check) -> Result<PathBuf, String> {
    (trace.check_size()).map_err(|cause| format!("no trace is saved: {cause}"))?;
    let json = trace.to_json();
    let stem = format!("{}{check}-{:08x}", slug(&trace.subject), fnv1a(&json));
    let (mut path, mut copies) = (folder.join(format!("{stem}.json")), 1);
    loop {
        if path.symlink_metadata().is_err() {
            match create(folder, &path, &json) {
                Ok(()) => return Ok(path),
                // Another run has just taken the name.
                Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.is_dir() => {}
                Err(error) => {
                    let folder = folder.display();
                    return Err(format!("cannot save the trace in {folder}: {error}"));
                }
            }
        }
        if path.is_file() && read_trace(&path).is_ok_and(|kept| kept.to_json() == json) {
            return Ok(path);
        }
        copies += 1;
        path.set_file_name(format!("{stem}-{copies}.json"));
    }
}

/// Whether [`save_trace`] gave the trace this name, so that nobody has edited it.
pub(crate) fn is_as_saved(file: &str, trace: &TraceFile) -> bool {
    file.contains(&format!("-{:08x}", fnv1a(&trace.to_json())))
}

/// In one step, since another test may be reading the folder and must not meet half a file.
fn create(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    temp_file_in(folder, text)?.persist_noclobber(path)?;
    Ok(())
}

/// A hidden file that holds `text`, to be renamed. It has the usual permissions, not private ones.
pub fn temp_file_in(folder: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    // Otherwise a power cut could keep the rename and lose the text.
    file.as_file().sync_all()?;
    Ok(file)
}

/// Fails unless the subject of this name and profile can run the trace.
pub fn check_fit(trace: &TraceFile, name: &str, profile: &Profile) -> Result<(), String> {
    if trace.spec != profile.kind {
        return Err(format!(
            "the trace's `spec` is {}, but that of {name} is {}",
            trace.spec, profile.kind
        ));
    }
    trace.schedule().validate(profile)
}

/// The standard library's hashes may change from release to release.
pub fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
