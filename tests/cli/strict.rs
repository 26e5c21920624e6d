//! What an adapter says is tested, or refused with exit code 2.

use crate::support::{Folder, Outcome};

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
            CUSTOM,
            r#""features":["app"],"invariants":{"x":"allways"}"#,
            "always",
        ),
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
    ] {
        refused(&format!("{base},{more}"), "{}").complains(&format!("{part} is tested only with"));
    }
}

#[test]
fn a_reply_with_a_field_that_nothing_would_test_is_refused() {
    let sync = format!(r#"{SYNC},"sync":{{"link":"datagram"}}"#);
    for (hello, reply, cause) in [
        (SET, r#"{"eror":"no"}"#, "did you mean `error`?"),
        (SET, r#"{"took":3}"#, "go under `extra`"),
        (SET, r#"{"send":[]}"#, "only with the feature `sync`"),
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
