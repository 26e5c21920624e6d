//! Ordered and joined deltas, reads in a gap and stable compaction, as an adapter meets them.

use crate::support::{Folder, Outcome, disguised};

const ADD: &str = r#"{"update":{"replica":"r01","does":{"action":"add","element":"a"},"delta":1}}"#;
const REMOVE: &str =
    r#"{"update":{"replica":"r01","does":{"action":"remove","element":"a"},"delta":2}}"#;
const JOIN: &str = r#"{"join-deltas":{"replica":"r01","deltas":[1,2],"delta":3}}"#;
const COMPACT: &str = r#"{"compact":{"replica":"r01"}}"#;
const TELL: &str = r#"{"merge":{"replica":"r02","from":"r01"}}"#;
const SEND: &str = r#"{"send":{"replica":"r01","snapshot":1}}"#;

fn deliver(replica: &str, delta: u32) -> String {
    format!(r#"{{"deliver-delta":{{"replica":"{replica}","delta":{delta}}}}}"#)
}

/// Replays the steps on a built-in type that declares these features. Also returns the protocol log.
#[track_caller]
fn replay(served: &str, features: &[&str], steps: &[&str], code: i32) -> (Outcome, String) {
    let folder = Folder::new();
    let hello = format!(r#"{{"name":"mock","spec":"or-set","features":{features:?}}}"#);
    folder.write("mock.sh", disguised(&hello, served));
    let head = r#""format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter","spec":"or-set""#;
    folder.write(
        "t.json",
        format!(r#"{{{head},"steps":[{}]}}"#, steps.join(",")),
    );
    let outcome = folder.run(
        "replay t.json --adapter 'sh mock.sh' --log-protocol log",
        code,
    );
    (outcome, folder.read("log"))
}

#[test]
fn a_feature_without_its_kind_of_delta_is_refused() {
    let refused = |features| replay("StableSet", features, &[ADD], 2).0;
    refused(&["join-deltas"])
        .complains("`join-deltas` needs `delta`, `ordered-delta` or `causal-delta`");
    refused(&["causal-delta", "read-in-gap"])
        .complains("`read-in-gap` needs `delta` or `ordered-delta`");
    replay("StableSet", &["delta"], &[ADD, REMOVE, JOIN], 2)
        .0
        .complains("needs the `join-deltas` feature");
    replay("ORSet", &["stable-compact"], &[ADD], 2)
        .0
        .complains("missing field `mark`");
}

#[test]
fn the_strictest_kind_of_delta_counts() {
    let steps = [ADD, REMOVE, &deliver("r02", 2)];
    let replayed = |features, code| replay("StableSet", features, &steps, code);
    assert!(
        replayed(&["delta"], 0)
            .1
            .contains(r#""op":"merge","handle":1,"delta""#)
    );
    replayed(&["delta", "ordered-delta"], 3)
        .0
        .prints("each maker's deltas only in order");
    replayed(&["causal-delta", "ordered-delta"], 3)
        .0
        .prints("only in causal order");
}

#[test]
fn a_join_goes_where_its_parts_could() {
    let features = ["causal-delta", "join-deltas"];
    let expect = r#"{"expect":{"replica":"r02","value":[]}}"#;
    let steps = [
        ADD,
        &deliver("r02", 1),
        REMOVE,
        JOIN,
        &deliver("r02", 3),
        expect,
    ];
    let (_, log) = replay("StableSet", &features, &steps, 0);
    assert!(
        log.contains(r#"{"op":"join-deltas","handle":0,"deltas":[""#),
        "{log}"
    );
    let backward = JOIN.replace("1,2", "2,1");
    replay("StableSet", &features, &[ADD, REMOVE, &backward], 3)
        .0
        .prints("do not cover consecutive updates");
}

#[test]
fn a_compaction_gets_the_marks_and_ends_older_mail() {
    let features = ["stable-compact", "delta", "load"];
    let late = r#"{"deliver":{"replica":"r02","snapshot":1}}"#;
    let newcomer = r#"{"join":{"replica":"r03"}}"#;
    let steps = [
        SEND,
        ADD,
        TELL,
        REMOVE,
        COMPACT,
        late,
        &deliver("r02", 1),
        newcomer,
    ];
    let (outcome, log) = replay("StableSet", &features, &steps, 3);
    assert!(
        log.contains(r#"{"op":"compact","handle":0,"stable":{"r01":1}}"#),
        "{log}"
    );
    outcome
        .prints("that snapshot lacks a stable update")
        .prints("that delta does not follow every stable update")
        .prints("a new replica must first `merge` a running one");

    let stale = r#"{"stale-restart":{"replica":"r01","snapshot":1}}"#;
    let (_, log) = replay(
        "StableSet",
        &features,
        &[SEND, ADD, TELL, COMPACT, stale],
        0,
    );
    assert!(
        log.contains(r#"{"op":"compact","handle":0,"stable":{}}"#),
        "{log}"
    );
}

#[test]
fn beside_plain_compaction_nothing_is_stable() {
    let folder = Folder::new();
    let pair = "--adapter 'crdtkit serve StableSet' --against 'crdtkit serve ORSet'";
    folder.run(
        &format!("diff {pair} --seeds 0 --ops 4 --log-protocol log"),
        0,
    );
    let log = folder.read("log");
    let compactions: Vec<_> = log
        .lines()
        .filter(|line| line.contains(r#""op":"compact""#))
        .collect();
    let told = |text| {
        compactions
            .iter()
            .filter(|line| line.contains(text))
            .count()
    };
    assert!((1..compactions.len()).contains(&told("stable")));
    assert_eq!(told("stable"), told(r#""stable":{}"#));
}

#[test]
fn a_gap_is_read_only_on_request() {
    let steps = [ADD, REMOVE, &deliver("r02", 2)];
    let reads = |features| {
        replay("StableSet", features, &steps, 0)
            .1
            .matches(r#""op":"read","handle":1"#)
            .count()
    };
    assert_eq!(
        (reads(&["delta"]), reads(&["delta", "read-in-gap"])),
        (0, 2)
    );
}

#[test]
fn a_read_in_a_gap_must_keep_what_is_sure() {
    let own = r#"{"update":{"replica":"r03","does":{"action":"add","element":"b"}}}"#;
    let steps = [
        ADD,
        TELL,
        &REMOVE.replace("r01", "r02"),
        own,
        &deliver("r03", 2),
    ];
    let features = ["ordered-delta", "read-in-gap"];
    replay("StableSet", &features, &steps, 0);
    replay("StableSetBlankInGap", &features[..1], &steps, 0);
    replay("StableSetBlankInGap", &features, &steps, 1)
        .0
        .prints("r03=[](gap)");
}
