//! Stored JSON reports open whole, and a program that read them can read today's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::support::{Folder, json, sample, samples_in};

/// The name, exit code and command line of each sample.
fn commands() -> impl Iterator<Item = (&'static str, i32, &'static str)> {
    let lines = include_str!("samples/0.1.0/reports/commands.txt").lines();
    lines.map(|line| {
        let (name, rest) = line.split_once(' ').unwrap();
        let (code, command) = rest.split_once(' ').unwrap();
        (name, code.parse().unwrap(), command)
    })
}

fn stored(release: &str, name: &str) -> Value {
    json(sample(&format!("{release}/reports/{name}.json")))
}

/// Requires all that `old` holds to be in `new`, which may have more fields.
fn assert_kept(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (name, old) in old {
                let path = format!("{path}.{name}");
                let new = new.get(name).unwrap_or_else(|| panic!("{path} is gone"));
                assert_kept(old, new, &path);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_kept(old, new, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

pub fn open_whole() {
    let reports = ["0.1.0/reports", "0.1.1/reports"].map(samples_in);
    for (name, _) in reports.concat() {
        let old = json(sample(&name));
        if old["measurements"].is_null() || name.contains("shard") {
            continue;
        }
        let folder = Folder::new();
        let code = if old["verdict"] == "pass" { 0 } else { 1 };
        folder.expect(code, &format!("combine sample:{name} --json new.json"));
        let new = json(folder.path("new.json"));
        assert_eq!(old["verdict"], new["verdict"], "{name}");
        assert_kept(&old["measurements"], &new["measurements"], &name);
    }
}

pub fn shards_combine() {
    for (release, mended) in [("0.1.0", "ORSet"), ("0.1.1", "RelaySet")] {
        let folder = Folder::new();
        let shards =
            |colour| [1, 2].map(|n| format!("sample:{release}/reports/{colour}-shard-{n}.json"));
        let ([green_1, green_2], [red_1, red_2]) = (shards("green"), shards("red"));
        folder.expect(0, &format!("combine {green_2} {green_1} --json all.json"));
        let (old, new) = (stored(release, "combine"), json(folder.path("all.json")));
        assert_kept(&old["measurements"], &new["measurements"], release);

        folder.expect(1, &format!("combine {red_1} {red_2} --traces found"));
        folder.expect(1, "replay found");
        folder.expect(0, &format!("replay found --type {mended}"));

        folder.expect(2, &format!("combine {green_1}"));
        folder.expect(2, &format!("combine {green_1} {green_1}"));
        folder.expect(2, &format!("combine {green_1} {red_2}"));
    }
}

pub fn keep_every_field_and_its_type() {
    let (mut released, mut today) = (Shape::default(), Shape::default());
    let folder = Folder::new();
    let trace = sample("0.1.0/traces/built-in/ORSetNoOpMerge.json");
    fs::copy(trace, folder.path("trace.json")).unwrap();
    for (name, code, command) in commands() {
        folder.expect(code, &format!("{command} --json new-{name}.json"));
        let new = json(folder.path(&format!("new-{name}.json")));
        let old = stored("0.1.0", name);
        for field in ["format", "version", "verdict"] {
            assert_eq!(old[field], new[field], "{name}: {field}");
        }
        if old["measurements"].is_object() {
            assert!(new["measurements"].is_object(), "{name}: no measurements");
        }
        released.add("", &old);
        today.add("", &new);
    }
    for (path, old) in &released.types {
        let new = (today.types.get(path)).unwrap_or_else(|| panic!("{path} is gone"));
        // A field that is null in every sample does not show its other type.
        let is_unknown = old.iter().eq(&["null"]);
        assert!(
            is_unknown || new.is_subset(old),
            "{path}: {old:?} became {new:?}"
        );
    }
    for (path, old) in &released.always {
        let lost = Vec::from_iter(old.difference(&today.always[path]));
        assert!(lost.is_empty(), "{path} sometimes lacks {lost:?}");
    }
}

/// What some reports hold at each path, whatever its values.
#[derive(Default)]
struct Shape {
    types: BTreeMap<String, BTreeSet<&'static str>>,
    /// The fields that every object at a path has.
    always: BTreeMap<String, BTreeSet<String>>,
}

impl Shape {
    /// Objects whose keys are data, such as the names of checks.
    const MAPS: [&str; 9] = [
        "tally.subjects",
        "tally.variants",
        "skipped_checks",
        "situations",
        "failed_seeds",
        "comparisons",
        "seeds_that_met",
        "times_met",
        "caught_by",
    ];

    fn add(&mut self, path: &str, value: &Value) {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "float",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        };
        self.types.entry(path.into()).or_default().insert(kind);
        match value {
            // Which steps a counterexample has depends on the seed.
            Value::Array(_) if path.ends_with("trace.steps") => {}
            Value::Array(items) => {
                let path = format!("{path}[]");
                items.iter().for_each(|item| self.add(&path, item));
            }
            Value::Object(map) if Self::MAPS.iter().any(|name| path.ends_with(name)) => {
                let path = format!("{path}.*");
                map.values().for_each(|item| self.add(&path, item));
            }
            Value::Object(fields) => {
                let always = self.always.entry(path.into());
                let always = always.or_insert_with(|| fields.keys().cloned().collect());
                always.retain(|name| fields.contains_key(name));
                for (name, field) in fields {
                    self.add(&format!("{path}.{name}"), field);
                }
            }
            _ => {}
        }
    }
}
