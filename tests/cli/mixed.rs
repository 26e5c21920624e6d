//! Two releases in one cluster. Each is a built-in type, with `sed` for what differs between them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{self, Folder, Outcome, run};

const SAME: &str = "--adapter 'crdtkit serve Orswot' --mixed-with 'crdtkit serve Orswot'";
const SCRIPTS: &str = "--adapter 'sh new.sh' --mixed-with 'sh old.sh'";
const SMALL: &str = "--seeds 0 --ops 10 --jobs 1";

/// Writes two adapters that say these hellos, and have a built-in type answer the rest.
fn disguised(name: &str, new: &Value, old: &Value) -> Folder {
    let folder = Folder::new();
    for (file, hello) in [("new.sh", new), ("old.sh", old)] {
        folder.write(file, support::disguised(&hello.to_string(), name));
    }
    folder
}

fn set(features: &[&str]) -> Value {
    json!({"name": "set", "spec": "or-set", "features": features})
}

/// By process, the requests in a protocol log.
fn requests(folder: &Folder) -> BTreeMap<String, Vec<Value>> {
    let mut requests = BTreeMap::<_, Vec<_>>::new();
    for line in folder.read("log").lines() {
        if let Some((process, request)) = line.split_once(" > ").filter(|(it, _)| !it.contains(' '))
        {
            let request = serde_json::from_str(request).unwrap();
            requests
                .entry(process.to_owned())
                .or_default()
                .push(request);
        }
    }
    requests
}

fn trace(head: &str, steps: &str) -> String {
    format!(
        r#"{{"format":"crdtkit-trace","version":1,"subject":"set","spec":"or-set",{head},"steps":[{steps}]}}"#
    )
}

/// The new release marks what it saves, and the old one ends if it is asked to load that.
#[cfg(target_os = "linux")]
fn one_way() -> Folder {
    let folder = Folder::new();
    let served = support::disguised(&set(&["load"]).to_string(), "ORSet");
    let marks = r#"/^{"state"/s/"}$/ "}/"#;
    folder.write("new.sh", format!("{served} | sed -u '{marks}'"));
    let refuses = r#"/"load".* "}$/s/"load"/"refuse"/"#;
    folder.write("old.sh", format!("sed -u '{refuses}' | {{ {served}; }}"));
    folder
}

#[track_caller]
fn replays(folder: &Folder, outcome: &Outcome) {
    folder.run(outcome.commands("replay")[0], 1);
}

#[test]
fn a_sound_pair_passes_and_each_process_keeps_its_guarantees() {
    let folder = Folder::new();
    folder
        .run(&format!("run {SAME} {SMALL} -v --log-protocol log"), 0)
        .prints("upgrade at a restart met at 1/1 seeds")
        .prints("rollback at a restart met at 1/1 seeds")
        .prints("MergeIgnored caught at 1/1 seeds");
    let processes = requests(&folder);
    assert_eq!(processes.len(), 2);
    for requests in processes.into_values() {
        let (mut objects, mut ops) = (Vec::<(&Value, bool)>::new(), BTreeSet::new());
        for request in &requests[1..] {
            let (op, handle) = (
                request["op"].as_str().unwrap(),
                request["handle"].as_u64().unwrap() as usize,
            );
            if matches!(op, "new" | "load") {
                assert!(handle <= objects.len(), "a hole before {request}");
                objects.resize(objects.len().max(handle + 1), (&Value::Null, false));
                objects[handle] = (&request["replica"], op == "load");
            }
            objects[handle].1 |= op == "update";
            let writers = objects
                .iter()
                .filter(|&&it| it == (objects[handle].0, true));
            assert!(writers.count() <= 1, "two writers at {request}");
            assert!(request["from"].as_u64() < Some(objects.len() as u64));
            ops.insert(op);
        }
        assert!(ops.is_superset(&["load", "merge", "update", "compact"].into()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_rollback_is_shrunk_names_its_side_and_replays() {
    let folder = one_way();
    let outcome = folder.run(&format!("run {SCRIPTS} {SMALL} --fail-fast"), 1);
    outcome
        .prints("1. r01 (new) restarts on the old side")
        .prints("sides: r01 new, then old")
        .prints("from the old side");
    assert_eq!(outcome.story_lengths(), [1]);
    replays(&folder, &outcome);
    assert!(outcome.commands("rerun")[0].contains(SCRIPTS));

    let (alone, _) = outcome.commands("replay")[0]
        .split_once(" --mixed-with")
        .unwrap();
    folder
        .run(alone, 2)
        .complains("the old one with --mixed-with");
    folder.run(&format!("run {SCRIPTS} {SMALL} --faults delay"), 0);
}

#[test]
fn a_fault_of_one_release_is_told_on_that_side_alone() {
    let folder = Folder::new();
    let adapters = "--adapter 'crdtkit serve ORSet' --mixed-with 'crdtkit serve ORSetNoOpMerge'";
    let outcome = folder.run(
        &format!("diff {adapters} {SMALL} --fail-fast --html report.html"),
        1,
    );
    outcome.prints("sides: r01 old; r02 old");
    assert!(folder.read("report.html").contains(">r01 (old)</text>"));
    replays(&folder, &outcome);
}

#[test]
fn only_what_both_declare_is_used() {
    let new = set(&[
        "ordered-delta",
        "join-deltas",
        "read-in-gap",
        "stable-compact",
        "load",
    ]);
    let folder = disguised("StableSet", &new, &set(&["causal-delta", "compact"]));
    folder
        .run(&format!("run {SCRIPTS} {SMALL} -v --log-protocol log"), 0)
        .prints("delta delivery met")
        .prints("delta that leaves a gap skipped");
    for (process, requests) in requests(&folder) {
        let of = |op: &'static str| requests.iter().filter(move |request| request["op"] == op);
        assert_eq!(of("load").chain(of("join-deltas")).count(), 0);
        let told = if process == "1" {
            json!({})
        } else {
            Value::Null
        };
        assert!(of("compact").count() > 0 && of("compact").all(|it| it["stable"] == told));
    }
}

#[test]
fn a_cluster_that_cannot_be_is_refused() {
    let counter = json!({"name": "counter", "spec": "g-counter"});
    let folder = disguised("ORSet", &set(&[]), &counter);
    folder
        .run(&format!("run {SCRIPTS}"), 2)
        .complains("different specs: or-set and g-counter");
    run(&format!("run {SAME} --replicas 1"), 2).complains("a replica on each side");
    run(&format!("diff {SAME} --against x"), 2).complains("cannot be used with");
    run("run --mixed-with x", 2).complains("--adapter");
}

#[test]
fn sides_in_a_trace_are_checked_or_supplied() {
    let folder = Folder::new();
    let replay = |head: &str, steps: &str, code| {
        folder.write("t.json", trace(head, steps));
        folder.run(&format!("replay t.json {SAME}"), code)
    };
    let steps = r#"{"update":{"replica":"r01","does":{"action":"add","element":"a"}}},
        {"live-merge":{"replica":"r02","from":"r01"}}"#;
    replay(
        r#""origin":"mixed","sides":{"r01":"old","r02":"new"}"#,
        steps,
        3,
    )
    .prints("step 2 skipped: a live merge stays within a side");
    replay(r#""origin":"mixed","sides":{"r01":"old"}"#, steps, 2).complains("must put r02");
    let twice = r#""origin":"mixed","sides":{"r01":"old","r1":"new","r02":"new"}"#;
    replay(twice, steps, 2).complains("has `r1` twice");
    replay(
        r#""origin":"adapter""#,
        r#"{"restart":{"replica":"r01","on":"old"}}"#,
        2,
    )
    .complains("only with the `origin` `mixed`");
    let plain = replay(r#""origin":"adapter""#, steps, 0);
    assert_eq!(plain.stdout.matches("passes 2 steps\n").count(), 3);
}

#[test]
fn shards_combine_to_the_whole_run() {
    let (folder, line) = (Folder::new(), format!("diff {SAME} --seeds 0..2 --ops 4"));
    for shard in 1..=2 {
        folder.run(&format!("{line} --shard {shard}/2 --json {shard}.json"), 0);
    }
    assert_eq!(
        folder.run("combine 1.json 2.json", 0).stdout,
        folder.run(&line, 0).stdout
    );
}

fn relay(sync: &Value) -> Value {
    json!({"name": "relay", "spec": "or-set", "features": ["load", "sync"], "sync": sync})
}

#[test]
fn sync_subjects_mix_on_the_terms_that_both_keep() {
    let new = relay(&json!({"link": "connection", "topologies": ["mesh", "star"], "rounds": 1}));
    let old = relay(&json!({"link": "connection", "topologies": ["star", "chain"], "rounds": 2}));
    let folder = disguised("RelaySet", &new, &old);
    folder.run(&format!("diff {SCRIPTS} {SMALL} --log-protocol log"), 0);
    for requests in requests(&folder).into_values() {
        let mut ids = Vec::new();
        for request in requests.iter().filter(|it| it["replica"].is_string()) {
            let handle = request["handle"].as_u64().unwrap() as usize;
            if !ids.contains(&&request["replica"]) {
                ids.push(&request["replica"]);
            }
            assert_eq!(
                (ids[handle], &request["hub"]),
                (&request["replica"], &json!("r01"))
            );
        }
        assert!(requests.iter().any(|request| request["op"] == "load"));
    }
    for (old, cause) in [
        (
            relay(&json!({"link": "datagram"})),
            "different links: connection and datagram",
        ),
        (
            relay(&json!({"link": "connection", "topologies": ["chain"]})),
            "no topology in common",
        ),
        (
            set(&["load"]),
            "only one of the adapters has the `sync` feature",
        ),
    ] {
        let folder = disguised("RelaySet", &new, &old);
        folder.run(&format!("run {SCRIPTS}"), 2).complains(cause);
    }
}

#[test]
fn a_fault_in_one_sync_layer_names_every_member() {
    let folder = Folder::new();
    let adapters =
        "--adapter 'crdtkit serve GossipSet' --mixed-with 'crdtkit serve GossipNeverResends'";
    let outcome = folder.run(
        &format!("run {adapters} --seeds 0..4 --jobs 1 --fail-fast"),
        1,
    );
    outcome.prints("sides: r01 old; r02 old");
    replays(&folder, &outcome);
}
