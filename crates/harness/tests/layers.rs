//! What the compiler does not hold of the architecture.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use walkdir::WalkDir;

/// The `src` folder of each crate below the command.
fn crates() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folders = fs::read_dir(root).unwrap();
    let sources = folders.map(|it| it.unwrap().path().join("src"));
    sources.filter(|it| it.is_dir()).collect()
}

/// Whether its parent declares this module only for tests.
fn is_for_tests(path: &Path) -> bool {
    let name = path.file_stem().unwrap().to_str().unwrap();
    let declaration = Regex::new(&format!(r"#\[cfg\(test\)\]\s+mod {name};")).unwrap();
    let parents =
        ["mod.rs", "lib.rs"].map(|parent| fs::read_to_string(path.with_file_name(parent)));
    parents.iter().flatten().any(|it| declaration.is_match(it))
}

/// Each Rust file, by its path from `folder`, without its comments and unit tests.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let not_code = Regex::new(r"(?m)^\s*//.*$|^#\[cfg\(test\)\]\s+mod tests \{(?s:.*)").unwrap();
    let paths = WalkDir::new(folder).into_iter();
    (paths.map(|entry| entry.unwrap().into_path()))
        .filter(|path| path.extension().is_some_and(|it| it == "rs") && !is_for_tests(path))
        .map(|path| {
            let text = fs::read_to_string(&path).unwrap();
            let code = not_code.replace_all(&text, "").into_owned();
            (path.strip_prefix(folder).unwrap().into(), code)
        })
        .collect()
}

#[test]
fn only_the_command_knows_the_name_of_a_flag() {
    let flag = Regex::new(r#"["`(\s]--[a-z][a-z-]+"#).unwrap();
    for folder in crates() {
        for (path, code) in sources(&folder) {
            let found = flag.find(&code).map(|it| it.as_str());
            assert_eq!(found, None, "{}", folder.join(path).display());
        }
    }
}

/// For each module at the top of a crate, the others that it names.
fn dependencies(folder: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let sources = sources(folder);
    let top = |path: &Path| {
        let first = Path::new(path.iter().next().unwrap());
        first.file_stem().unwrap().to_str().unwrap().to_owned()
    };
    let word = Regex::new(r"\w+").unwrap();

    // A name at the root of the crate is a module, or is re-exported from one.
    let mut homes = BTreeMap::new();
    let re_export = Regex::new(r"pub use (\w+)::([^;]+);").unwrap();
    for export in re_export.captures_iter(&fs::read_to_string(folder.join("lib.rs")).unwrap()) {
        let names = word.find_iter(&export[2]);
        homes.extend(names.map(|name| (name.as_str().to_owned(), export[1].to_owned())));
    }
    homes.extend(sources.iter().map(|(path, _)| (top(path), top(path))));

    let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, code) in &sources {
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        let root = format!(r"(?:crate::|{})", "super::".repeat(depth));
        let from_root = Regex::new(&format!(r"[^$:]{root}(\w+|\{{[^;]+)")).unwrap();
        for used in from_root.captures_iter(code) {
            let named = word.find_iter(&used[1]);
            let modules = named.filter_map(|name| homes.get(name.as_str()).cloned());
            let others = modules.filter(|module| *module != top(path));
            graph.entry(top(path)).or_default().extend(others);
        }
    }
    graph
}

#[test]
fn no_two_modules_of_a_crate_depend_on_each_other() {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert!(dependencies(&harness)["report"].contains("campaign"));

    for folder in crates() {
        // Take away the modules that use none of the rest, until only cycles and their users remain.
        let mut graph = dependencies(&folder);
        for _ in 0..graph.len() {
            let left: BTreeSet<_> = graph.keys().cloned().collect();
            graph.retain(|_, used| {
                used.retain(|module| left.contains(module));
                !used.is_empty()
            });
        }
        assert!(graph.is_empty(), "{}: {graph:?}", folder.display());
    }
}
