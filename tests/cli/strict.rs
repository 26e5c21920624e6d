//! What an adapter says is tested, or refused with exit code 2.

use crate::support::{Folder, Outcome, constant_replies};

/// Runs a script that says `hello` with these fields, and answers all else with `reply`.
#[track_caller]
fn refused(fields: &str, reply: &str) -> Outcome {
    let folder = Folder::new();
    let script = format!(
        r#"read line; echo '{{"name":"mock",{fields}}}'; while read line; do echo '{reply}'; done"#
    );
    folder.write("mock.sh", script);
    let outcome = folder.run("run --adapter 'sh mock.sh' --seeds 0 --jobs 1", 2);
    assert!(!folder.path("crdtkit-traces").exists());
    outcome
}

const SET: &str = r#""spec":"or-set""#;
const SYNC: &str = r#""spec":"or-set","features":["sync"]"#;
const CUSTOM: &str = r#""spec":"custom","updates":[{"action":"poke"}]"#;
const APP: &str = r#""spec":"custom","features":["app"]"#;
const DOCUMENT: &str = r#""spec":"document""#;

#[test]
fn a_misspelling_in_hello_is_refused_with_the_nearest_name() {
    for (base, more, nearest) in [
        (SET, r#""features":["laod"]"#, "load"),
        (SET, r#""feature":["load"]"#, "features"),
        (SET, r#""actions":["add","remvoe"]"#, "remove"),
        (
            SYNC,
            r#""sync":{"link":"datagram","topology":["chain"]}"#,
            "topologies",
        ),
        (
            SYNC,
            r#""sync":{"link":"datagram","topologies":["chian"]}"#,
            "chain",
        ),
        (SYNC, r#""sync":{"link":"datagrams"}"#, "datagram"),
        (
            SYNC,
            r#""sync":{"link":"datagram","savesWithin":null}"#,
            "saves-within",
        ),
        (
            CUSTOM,
            r#""features":["app"],"invariants":{"x":"allways"}"#,
            "always",
        ),
        (
            APP,
            r#""updates":[{"action":"a"},{"action":"b","repiar":true}]"#,
            "repair",
        ),
        (APP, r#""updates":[{"action":"a","repar":true}]"#, "repair"),
        (
            APP,
            r#""updates":[{"action":"a","is_repair":true}]"#,
            "repair",
        ),
        (APP, r#""updates":[{"action":"a","Weight":3}]"#, "weight"),
        (APP, r#""updates":[{"action":"a","isWeight":3}]"#, "weight"),
        (APP, r#""updates":[{"action":"a","waight":3}]"#, "weight"),
        (APP, r#""updates":[{"action":"a","weighr":3}]"#, "weight"),
        (APP, r#""updates":[{"action":"a","numPicks":3}]"#, "picks"),
        (APP, r#""updates":[{"action":"a","repare":true}]"#, "repair"),
        (DOCUMENT, r#""schema":{"field":{"a":"text"}}"#, "fields"),
        (
            DOCUMENT,
            r#""schema":{"entries":"text","key":"shared"}"#,
            "keys",
        ),
        (DOCUMENT, r#""schema":{"entries":"orset"}"#, "or-set"),
    ] {
        refused(&format!("{base},{more}"), "{}").complains(&format!("did you mean `{nearest}`?"));
    }
}

#[cfg(unix)]
#[test]
fn a_mirror_comes_with_its_feature_and_with_every_read() {
    let reads = |fields: &str, read: &str| {
        let folder = Folder::new();
        let replies = crate::support::constant_replies(read, "");
        let hello = format!(r#"read line; echo '{{"name":"mock",{fields}}}'"#);
        folder.write("mock.sh", format!("{hello}; {replies}"));
        folder.run("run --adapter 'sh mock.sh' --seeds 0 --jobs 1", 2)
    };
    reads(SET, r#""value":[],"mirror":[]"#).complains("only with the feature `mirror`");
    let declared = format!(r#"{SET},"features":["mirror"]"#);
    reads(&declared, r#""value":[]"#).complains("missing field `mirror`");
}

#[test]
fn a_part_of_hello_that_nothing_would_test_is_refused() {
    for (base, more, part) in [
        (CUSTOM, r#""invariants":{"x":"always"}"#, "`invariants`"),
        (CUSTOM, r#""schema":"text""#, "`schema`"),
        (CUSTOM, r#""actions":["poke"]"#, "`actions`"),
        (
            CUSTOM,
            r#""features":["app"],"initial":[{"action":"add"}]"#,
            "`initial`",
        ),
        (SET, r#""sync":{"link":"datagram"}"#, "`sync`"),
        (SET, r#""updates":[{"action":"poke"}]"#, "`updates`"),
        (SET, r#""features":["app"]"#, "`app`"),
        (
            r#""spec":"custom""#,
            r#""updates":[{"action":"a","picks":2}]"#,
            "`picks` in an update",
        ),
        (CUSTOM, r#""features":["whole-updates"]"#, "`whole-updates`"),
        (
            CUSTOM,
            r#""features":["sync"],"sync":{"link":"datagram","causal":true}"#,
            "`causal`",
        ),
        (
            r#""spec":"custom""#,
            r#""updates":[{"action":"mend","repair":true}]"#,
            "`repair` in an update",
        ),
        (
            r#""spec":"document","schema":"g-set","updates":[{"action":"poke"}]"#,
            r#""features":["app","scalars"]"#,
            "`scalars`",
        ),
    ] {
        refused(&format!("{base},{more}"), "{}").complains(&format!("{part} is tested only with"));
    }
}

#[test]
fn a_field_of_a_result_is_refused_in_a_listed_update() {
    let app = r#""spec":"custom","features":["app"],"updates":[{"action":"a","guarded":true}]"#;
    refused(app, "{}").complains("`guarded`, which belongs in what an update returns");
}

#[test]
fn a_reply_with_a_field_that_nothing_would_test_is_refused() {
    let sync = format!(r#"{SYNC},"sync":{{"link":"datagram"}}"#);
    for (hello, reply, cause) in [
        (SET, r#"{"eror":"no"}"#, "did you mean `error`?"),
        (SET, r#"{"took":3}"#, "go under `extra`"),
        (SET, r#"{"send":[]}"#, "only with the feature `sync`"),
        (
            &sync,
            r#"{"wake":5}"#,
            "only with the features `sync` and `clock`",
        ),
        (SET, r#"{"fatal":true}"#, "only with `error`"),
        (
            SET,
            r#"{"broken":[]}"#,
            "the reply to `new` has no `broken`",
        ),
        (
            &sync,
            r#"{"send":[{"to":"r02","mesage":1}]}"#,
            "did you mean `message`?",
        ),
    ] {
        refused(hello, reply).complains(cause);
    }
}

#[test]
fn a_feature_that_the_spec_cannot_use_is_refused() {
    for (hello, feature) in [
        (SET, "forward-runs"),
        (SET, "large-amounts"),
        (SET, "any-tie"),
        (r#""spec":"rich-text","actions":["insert"]"#, "local-marks"),
        (r#""spec":"document","schema":"g-counter""#, "special-keys"),
        (r#""spec":"text""#, "lasting-marks"),
        (r#""spec":"list""#, "scalars"),
        (r#""spec":"movable-list""#, "backward-runs"),
        (r#""spec":"document","schema":"g-counter""#, "astral"),
    ] {
        refused(&format!(r#"{hello},"features":["{feature}"]"#), "{}")
            .complains(&format!("the feature `{feature}` is tested only with"));
    }
}

/// Runs a built-in subject, with each `line` of its replies changed by an expression in Python.
#[track_caller]
pub fn edited(subject: &str, script: &str, arguments: &str, code: i32) -> Outcome {
    let folder = Folder::new();
    folder.write("mock.sh", format!("crdtkit serve {subject} | python3 -u -c 'import re, sys\nfor line in sys.stdin: print({script}, end=\"\")'"));
    folder.run(
        &format!("{arguments} --adapter 'sh mock.sh' --seeds 0 --ops 12"),
        code,
    )
}

#[cfg(unix)]
#[test]
fn an_effect_that_the_schema_or_the_outcome_rules_out_is_refused() {
    let leaf = r#"{"spec":"or-set","actions":["add"]}"#;
    let entries = r#"{"entries":"g-set","keys":"shared","delete":false}"#;
    for (schema, effect, more, cause) in [
        (leaf, r#""remove","element":1"#, "", "do not list `remove`"),
        (entries, r#""delete","key":"k""#, "", r#""delete":false"#),
        (
            leaf,
            r#""add","element":1"#,
            r#","declined":true"#,
            "is declined, and yet",
        ),
    ] {
        let hello = format!(
            r#"{{"name":"mock","spec":"document","schema":{schema},"features":["app"],"updates":[{{"action":"a"}}]}}"#
        );
        let reply = format!(r#"{{"effects":[{{"path":[],"action":{effect}}}]{more}}}"#);
        let arms = format!(r#"*'"op":"update"'*) echo '{reply}';;"#);
        let replies = crate::support::constant_replies(r#""value":null"#, &arms);
        let folder = Folder::new();
        folder.write("mock.sh", format!("read line; echo '{hello}'; {replies}"));
        let outcome = folder.run("run --adapter 'sh mock.sh' --seeds 0 --jobs 1", 2);
        outcome.complains(cause);
    }
}

#[test]
fn deltas_without_their_feature_are_refused() {
    edited("ORSet", r#"line.replace("\"delta\",", "")"#, "diff", 2)
        .complains("`delta` in a reply is tested only with the feature `delta`");
}

#[test]
fn a_read_that_is_silent_on_invariants_is_refused() {
    edited(
        "Kanban",
        r#"re.sub(r",\"broken\":\[.*\]", "", line)"#,
        "diff",
        2,
    )
    .complains("missing field `broken`");
}

#[test]
fn an_app_that_states_no_effect_does_not_pass() {
    let folder = Folder::new();
    let script = r#"read line
        echo '{"name":"mock","spec":"document","features":["app"],"schema":{"fields":{"a":"text"}},"updates":[{"action":"poke"}]}'
        while read line; do case $line in
            *'"op":"update"'*) echo '{"effects":[]}';;
            *'"op":"read"'*) echo '{"value":{}}';;
            *'"op":"save"'*) echo '{"state":0}';;
            *) echo '{}';;
        esac; done"#;
    folder.write("mock.sh", script);
    folder
        .run("run --adapter 'sh mock.sh' --seeds 0 --ops 4", 3)
        .prints("update whose `effects` are judged met at 0/1");
}

/// It keeps its data outside its schema, and states no effect. Its argument is a `weight`.
pub const UNJUDGED_APP: &str = r#"
import json, sys
objects = {}
for line in sys.stdin:
    request, reply = json.loads(line), {}
    op, handle = request["op"], request.get("handle")
    if op == "hello":
        reply = {"name": "mock", "spec": "document", "features": ["app", "load"],
                 "schema": {"fields": {"tags": "or-set"}},
                 "updates": [{"action": "a"}, {"action": "b", "weight": int(sys.argv[1])}]}
    elif op in ("new", "load"):
        objects[handle] = set(request.get("state", []))
    elif op == "update":
        objects[handle].add(request["serial"])
        reply = {"effects": []}
    elif op == "merge":
        objects[handle].update(request["state"])
    elif op == "save":
        reply = {"state": sorted(objects[handle])}
    else:
        reply = {"value": {"labels": sorted(objects[handle])}}
    print(json.dumps(reply), flush=True)
"#;

#[test]
fn an_app_that_states_no_effect_passes_neither_diff_nor_explore() {
    let folder = Folder::new();
    folder.write("app.py", UNJUDGED_APP);
    for (line, doubt) in [
        (
            "diff --seeds 0 --ops 4 --faults none",
            "mock had no update whose `effects` are judged",
        ),
        (
            "explore --replicas 2 --updates 1 --merges 1",
            "none of the `effects` of mock",
        ),
    ] {
        let outcome = folder.run(&format!("{line} --adapter 'python3 app.py 1'"), 3);
        outcome.prints(doubt);
    }
}

#[test]
fn a_fatal_error_ends_the_run_with_its_text() {
    refused(SET, r#"{"error":"no \u001b[31mcodec","fatal":true}"#).complains(r"no \u{1b}[31mcodec");
}

#[test]
fn fields_of_the_adapters_own_go_under_extra() {
    let folder = Folder::new();
    let script = r#"crdtkit serve ORSet | while read -r line; do case $line in
        '{}') echo '{"extra":1}';; *) printf '{"extra":{"feature":[]},%s\n' "${line#?}";; esac; done"#;
    folder.write("mock.sh", script);
    folder.run(
        "explore --adapter 'sh mock.sh' --replicas 2 --updates 1 --merges 1",
        0,
    );
}

#[test]
fn a_field_of_an_effect_that_its_leaf_has_no_use_for_is_refused() {
    let hello = r#""spec":"document","features":["app"],"schema":{"fields":{"a":"register"}},"updates":[{"action":"poke"}]"#;
    let initial = r#""initial":[{"path":["a"],"action":"write","value":1,"timestamp":2}]"#;
    refused(&format!("{hello},{initial}"), "{}").complains("`write` has no `timestamp` there");
}

#[test]
fn a_promise_that_sync_cannot_test_is_refused() {
    let sync = r#""sync":{"link":"datagram","causal":true,"hub":null}"#;
    let hello = format!(r#""spec":"pn-counter","features":["sync"],{sync}"#);
    refused(&hello, "{}").complains("`causal` is not tested on counters alone");
    let hello = format!(r#""spec":"text","features":["sync","backward-runs"],{sync}"#);
    refused(&hello, "{}").complains("`backward-runs` is not tested under `sync`");
}

#[cfg(unix)]
#[test]
fn a_fatal_error_after_the_last_request_counts() {
    let folder = Folder::new();
    let last_words = r#"echo '{"error":"not that one","fatal":true}'"#;
    folder.write("mock.sh", format!("crdtkit serve ORSet; {last_words}"));
    folder.write("t.json", crate::support::TRACE);
    for command in [
        "diff --seeds 0 --ops 4",
        "replay t.json",
        "explore --updates 1",
    ] {
        let line = format!("{command} --adapter 'sh mock.sh'");
        folder.run(&line, 2).complains("not that one");
    }
}

#[cfg(unix)]
#[test]
fn an_adapter_that_fails_at_its_end_is_no_pass() {
    let folder = Folder::new();
    folder.write("mock.sh", "crdtkit serve $1; echo leaked >&2; exit $2");
    let line = |words| format!("diff --seeds 0 --ops 4 --adapter 'sh mock.sh {words}'");
    let refusal = folder.run(&line("ORSet 66"), 2);
    refusal.complains("66").complains("\n  stderr:  leaked");
    folder.run(&line("ORSet 0"), 0);
    folder.run(&line("ORSetNoOpMerge 66"), 1);
}

#[test]
fn a_promise_with_nothing_to_hold_is_refused() {
    let sync = r#""sync":{"link":"datagram","saves-within":0}"#;
    refused(&format!("{SYNC},{sync}"), "{}").complains("needs the `load` feature");
    let counters = r#""features":["whole-updates"],"schema":"g-counter""#;
    refused(&format!("{DOCUMENT},{counters}"), "{}").complains("more than counters");
    let shared = r#""features":["sync"],"schema":{"entries":"g-counter","keys":"shared"}"#;
    let sync = r#""sync":{"link":"datagram","causal":true}"#;
    refused(&format!("{DOCUMENT},{shared},{sync}"), "{}").complains("counters alone");
}

#[test]
fn a_layer_with_a_clock_and_no_timer_still_gets_a_tick() {
    let folder = Folder::new();
    let hello = r#"{"name":"mock","spec":"custom","updates":[{"action":"poke"}],"features":["sync","clock"],"sync":{"link":"connection"}}"#;
    let rest = constant_replies(
        r#""value":0"#,
        r#"*'"tick"'*) echo '{"error":"it ticks"}';;"#,
    );
    folder.write("a.sh", format!("read line; echo '{hello}'; {rest}"));
    (folder.run("diff --adapter 'sh a.sh' --seeds 0 --fail-fast", 1)).prints("it ticks");
}

#[test]
fn an_invariant_is_stated_once() {
    let more = r#""features":["app"],"invariants":{"x":"always","x":"settled"}"#;
    refused(&format!("{CUSTOM},{more}"), "{}").complains(r#"has "x" twice"#);
}
