//! No exit 0 without cause, and no blame without cause.

use crate::support::{Folder, constant_replies, disguised, run, sample};

/// A folder whose `mock.sh` is the shell script `script`.
fn with_mock(script: &str) -> Folder {
    let folder = Folder::new();
    folder.write("mock.sh", script);
    folder
}

/// An adapter whose every read is this JSON.
fn constant(value: &str) -> String {
    let hello =
        r#"{"name":"inert","spec":"custom","features":["load"],"updates":[{"action":"poke"}]}"#;
    let replies = constant_replies(&format!(r#""value":{value}"#), "");
    format!("read line; echo '{hello}'; {replies}")
}

#[test]
fn a_run_that_shows_nothing_is_inconclusive() {
    run("mutants --replicas 1 ORSetNoOpMerge", 3).prints("no claim was shown");
    run("mutants --replicas 1 ORSetNoOpMerge --shard 1/2", 3);
    for bounds in ["--merges 0", "--replicas 1"] {
        run(&format!("explore ORSet {bounds}"), 3).prints("no update reached another replica");
    }
    for command in [
        "diff --seeds 0 --ops 4",
        "diff --seeds 0..2 --ops 4 --shard 1/2",
        "run --seeds 0 --ops 4 --replicas 1",
        "explore --updates 2 --merges 2",
    ] {
        with_mock(&constant("0"))
            .run(&format!("{command} --adapter 'sh mock.sh'"), 3)
            .prints("no update ever changed what inert reads");
    }
}

#[test]
fn a_constant_read_passes_no_trace() {
    let folder = with_mock(&constant("0"));
    folder.write(
        "t.json",
        r#"{"format":"crdtkit-trace","version":1,"subject":"inert","origin":"adapter","spec":"custom","steps":[
        {"update":{"replica":"r01","does":{"action":"poke","serial":1,"pick":0}}},
        {"merge":{"replica":"r02","from":"r01"}}]}"#,
    );
    folder
        .run("replay t.json --adapter 'sh mock.sh'", 3)
        .prints("the read never changes");
}

#[test]
fn a_lone_replica_with_no_oracle_agrees_with_nobody() {
    let hello = r#"{"name":"own","spec":"custom","updates":[{"action":"add","element":"x"},{"action":"remove","element":"x"}]}"#;
    with_mock(&disguised(hello, "ORSetNoOpMerge"))
        .run("diff --adapter 'sh mock.sh' --replicas 1 --seeds 0", 3)
        .prints("no claim was shown");
}

#[test]
fn explore_judges_the_read_after_a_load() {
    // Every load gives an empty set.
    let script = r#"read line; echo '{"name":"forgetful","spec":"g-set","features":["load","delta"]}'
        sed -u 's/"op":"load"/"op":"new"/' | crdtkit serve ORSet"#;
    with_mock(script)
        .run(
            "explore --adapter 'sh mock.sh' --replicas 2 --updates 1 --merges 1",
            1,
        )
        .prints("restarts from its saved state");
}

#[test]
fn an_empty_shard_is_inconclusive_alone_and_still_combines() {
    let folder = Folder::new();
    let small = "diff --type ORSet --seeds 0";
    folder.run(&format!("{small} --shard 1/2 --json a.json"), 0);
    folder
        .run(&format!("{small} --shard 2/2 --json b.json"), 3)
        .prints("this shard has no seeds");
    folder.run("combine a.json b.json", 0).prints("a small run");
}

#[test]
fn a_shard_that_catches_nothing_leaves_that_to_combine() {
    run("mutants ORMapRevivesWholeKey --ops 1 --shard 1/16", 0).prints("not in this shard");
}

#[test]
fn an_old_report_is_judged_by_its_own_laws() {
    let folder = Folder::new();
    folder.run("run --type PNCounter --json new.json", 0);
    let mut report: serde_json::Value = serde_json::from_str(&folder.read("new.json")).unwrap();
    let measurements = &mut report["measurements"];
    measurements["setup"]["laws"]
        .as_array_mut()
        .unwrap()
        .retain(|law| law != "inflation");
    measurements["tally"]["subjects"]["PNCounter"]["comparisons"]["inflation"] = 0.into();
    folder.write("old.json", report.to_string());
    folder.run("combine old.json", 0).prints("keep 5 laws");
    let [first, second] = [1, 2].map(|shard| sample(&format!("reports/v1-shard-{shard}.json")));
    let combined = folder
        .run(&format!("combine {first} {second} --json -"), 1)
        .json();
    assert_eq!(
        combined["measurements"]["setup"]["laws"]
            .as_array()
            .unwrap()
            .len(),
        6
    );
}

#[test]
fn a_breakdown_that_a_sabotage_did_not_provoke_fails_the_run() {
    let folder = Folder::new();
    folder.run(
        "diff --adapter 'crdtkit serve ORSet' --seeds 0 -j1 --log-protocol log",
        0,
    );
    // Under `mutants` the same requests come first, and then those of the first sabotage.
    let last = folder.read("log").lines().count() / 2 + 5;
    for (ending, cause) in [
        ("true", "the adapter ended"),
        (r#"echo '{"error":"worn out"}'"#, "worn out"),
        ("sleep 600", "no reply within"),
    ] {
        folder.write(
            "mock.sh",
            format!("crdtkit serve ORSet | (sed -u {last}q; {ending}; kill 0)"),
        );
        folder
            .run(
                "mutants --adapter 'sh mock.sh' --seeds 0 -j1 --timeout 2s",
                1,
            )
            .prints(cause)
            .prints("note: nondeterministic");
    }
}

#[test]
fn a_story_blames_the_join_when_the_join_is_wrong() {
    // The third object, which is the join, gets no merges.
    let folder =
        with_mock(r#"sed -u 's/"merge","handle":2/"compact","handle":2/' | crdtkit serve ORSet"#);
    folder.write(
        "t.json",
        r#"{"format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter","spec":"or-set","steps":[
        {"update":{"replica":"r01","does":{"action":"add","element":"a"}}},
        {"merge":{"replica":"r02","from":"r01"}}]}"#,
    );
    folder
        .run("replay t.json --adapter 'sh mock.sh'", 1)
        .prints(
            "expected: [\"a\"] (r01 after step 2)\n actual: [] (the join of all pre-gossip states)",
        );
}

#[test]
fn a_lone_surrogate_is_the_subjects_fault() {
    for value in [r#"["\ud83d"]"#, r#"{"\ude00":1}"#] {
        with_mock(&constant(value))
            .run("diff --adapter 'sh mock.sh' --seeds 0", 1)
            .prints("actual: a string holds half of a UTF-16 surrogate pair");
    }
}

#[test]
fn a_byte_order_mark_is_named() {
    with_mock(&format!(r"printf '\357\273\277'; {}", constant("0")))
        .run("run --adapter 'sh mock.sh'", 2)
        .complains("begins with a byte-order mark");
}

#[test]
fn no_request_holds_a_raw_line_separator() {
    let folder = Folder::new();
    let trace = include_str!("../compatibility/samples/0.1.0/traces/v1-mutant.json");
    folder.write("t.json", trace.replace("\"a\"", "\"a\u{2028}\u{2029}\""));
    folder.run(
        "replay t.json --adapter 'crdtkit serve ORSet' --log-protocol log",
        0,
    );
    let log = folder.read("log");
    let mut requests = log.split('\n').filter(|line| line.starts_with("1 >"));
    assert!(
        requests
            .clone()
            .any(|line| line.contains("merge") && line.contains(r"\u2028\u2029"))
    );
    assert!(requests.all(str::is_ascii));
}
