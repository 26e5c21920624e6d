//! Documents, apps and stated reads, through the commands.

use crate::support::{Folder, run};

fn trace(spec: &str, steps: &str) -> String {
    let head = r#""format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter""#;
    format!(r#"{{{head},"spec":"{spec}","steps":[{steps}]}}"#)
}

#[test]
fn a_story_names_the_path_and_shows_only_what_is_there() {
    let folder = Folder::new();
    let outcome = folder.run(
        "diff --type Kanban --inject KanbanLosesVotes --seeds 0..2",
        1,
    );
    outcome
        .prints("[C] leaf")
        .prints("at: c1/votes")
        .prints("r01=1 r02=1");
    folder.run(outcome.commands("replay")[0], 1);
    folder.run("replay crdtkit-traces --type Kanban", 0);
}

#[test]
fn a_story_names_the_invariant() {
    run("mutants KanbanNeverRepairs --seeds 0..2", 0)
        .prints("all merge and repair")
        .prints("r01=broken")
        .prints("\" holds");
}

#[test]
fn an_app_shows_how_its_effects_met() {
    run("run --type Kanban --seeds 0..2 --verbose", 0).prints("entry edited and deleted at once");
}

#[test]
fn the_search_takes_an_app_and_prints_its_picks() {
    run(
        "explore Kanban --picks 12 --replicas 2 --updates 2 --merges 2",
        0,
    )
    .prints("picks 0 to 11");
    run("explore KanbanLosesVotes --replicas 2 --merges 2", 1).prints("fails the leaf check");
}

#[test]
fn a_step_may_state_its_read() {
    let folder = Folder::new();
    let add = r#"{"update":{"replica":"r01","does":{"action":"add","element":"a"}}},
        {"update":{"replica":"r01","does":{"action":"add","element":"b"}}}"#;
    let replay = |value: &str, code| {
        let steps = format!(r#"{add},{{"expect":{{"replica":"r01","value":{value}}}}}"#);
        folder.write("t.json", trace("or-set", &steps));
        folder.run("replay t.json --type ORSet", code)
    };
    replay(r#"["b","a"]"#, 0);
    replay(r#"["a"]"#, 1).prints("fails the expectation check at step 3");
}

/// An adapter that gives one reply to `hello`, one to `update`, and one to `read`.
#[cfg(unix)]
fn diff_mock(hello: &str, update: &str, read: &str, code: i32) -> crate::support::Outcome {
    let folder = Folder::new();
    let on_update = format!(r#"*'"update"'*) echo '{update}';;"#);
    let replies = crate::support::constant_replies(read, &on_update);
    let script = format!(r#"read line; echo '{{"name":"mock",{hello}}}'; {replies}"#);
    folder.write("mock.sh", script);
    folder.run("diff --adapter 'sh mock.sh' --seeds 0 --ops 4", code)
}

#[cfg(unix)]
#[test]
fn a_bad_schema_is_refused_with_the_path_of_the_mistake() {
    let deep = format!("{}\"text\"{}", r#"{"entries":"#.repeat(40), "}".repeat(40));
    for (schema, complaints) in [
        (
            r#"{"fields":{"cards":{"entries":{"fields":{"votes":"countr"}}}}}"#,
            ["votes", "countr"],
        ),
        (
            r#"{"fields":{"days":{"entries":"text","keys":"both"}}}"#,
            ["days", "`keys` must be"],
        ),
        (&deep, ["entries", "limit of 32"]),
    ] {
        let outcome = diff_mock(
            &format!(r#""spec":"document","schema":{schema}"#),
            "{}",
            r#""value":{}"#,
            2,
        );
        outcome.complains(complaints[0]).complains(complaints[1]);
    }
}

#[cfg(unix)]
#[test]
fn an_app_that_misreports_is_refused_and_one_that_always_declines_shows_nothing() {
    const HELLO: &str = r#""spec":"document","features":["app"],"schema":{"fields":{"n":"g-counter"}},"updates":[{"action":"vote"}]"#;
    const EMPTY: &str = r#""value":{}"#;
    let increment = |field, amount| {
        format!(r#"{{"effects":[{{"path":["{field}"],"action":"increment","amount":{amount}}}]}}"#)
    };
    diff_mock(HELLO, "{}", EMPTY, 2).complains("needs `effects`");
    diff_mock(HELLO, &increment("m", "1"), EMPTY, 2).complains("no such path");
    diff_mock(HELLO, &increment("n", "18446744073709551616"), EMPTY, 2).complains("limit of 2^64");
    diff_mock(
        HELLO,
        r#"{"effects":[]}"#,
        r#""value":{},"broken":["odd"]"#,
        2,
    )
    .complains("odd");
    diff_mock(HELLO, &increment("n", "1"), EMPTY, 1)
        .prints("r01 does vote, which increments by 1 in n");
    diff_mock(HELLO, r#"{"declined":true}"#, EMPTY, 3).prints("declined");
    let marked = HELLO.replace(r#""vote""#, r#""vote","no-effect":true"#);
    diff_mock(&marked, r#"{"declined":true}"#, EMPTY, 3).prints("always declined");
}

#[cfg(unix)]
#[test]
fn a_comparison_holds_the_second_adapter_to_its_invariants() {
    let folder = Folder::new();
    let hello = r#""name":"mock","spec":"custom","features":["app"],"updates":[{"action":"poke"}]"#;
    for (file, more, broken) in [
        ("a.sh", "", ""),
        (
            "b.sh",
            r#","invariants":{"sane":"always"}"#,
            r#","broken":["sane"]"#,
        ),
    ] {
        let rest = crate::support::constant_replies(&format!(r#""value":0{broken}"#), "");
        folder.write(file, format!("read line; echo '{{{hello}{more}}}'; {rest}"));
    }
    let line = "diff --adapter 'sh a.sh' --against 'sh b.sh' --seeds 0 --fail-fast";
    folder.run(line, 1).prints("sane");
}

#[cfg(unix)]
#[test]
fn an_effect_on_an_entry_that_was_never_created_fails() {
    let hello = r#""spec":"document","features":["app"],"schema":{"entries":"g-counter"},"updates":[{"action":"vote"}]"#;
    let vote = r#"{"effects":[{"path":["0"],"action":"increment","amount":1}]}"#;
    diff_mock(hello, vote, r#""value":{}"#, 1).prints("no effect has created that key");
}

#[cfg(unix)]
#[test]
fn a_comparison_holds_the_second_app_to_what_it_says() {
    let run = |flag: &str, profile: &str, [first, second]: [&str; 2], code| {
        let folder = Folder::new();
        let hello = format!(r#"{{"name":"mock","updates":[{{"action":"poke"}}],{profile}}}"#);
        for (file, update) in [("a.sh", first), ("b.sh", second)] {
            let on_update = format!(r#"*'"update"'*) echo '{update}';;"#);
            let rest = crate::support::constant_replies(r#""value":0"#, &on_update);
            folder.write(file, format!("read line; echo '{hello}'; {rest}"));
        }
        let sizes = "--seeds 0 --ops 2 --faults none";
        folder.run(
            &format!("diff --adapter 'sh a.sh' {flag} 'sh b.sh' {sizes}"),
            code,
        )
    };
    let compare = |profile, updates, code| run("--against", profile, updates, code);
    let counter = r#""spec":"document","features":["app"],"schema":"g-counter""#;
    let increment = r#"{"effects":[{"path":[],"action":"increment","amount":1}]}"#;
    compare(counter, [r#"{"effects":[]}"#, increment], 1).prints("[C] leaf");
    let sync = r#""spec":"custom","features":["app","sync"],"sync":{"link":"datagram"}"#;
    compare(sync, ["{}", r#"{"declined":true}"#], 3).prints("always declined");
    let app = r#""spec":"custom","features":["app"]"#;
    run("--mixed-with", app, [r#"{"declined":true}"#, "{}"], 3).prints("} on the new side");
}

#[cfg(unix)]
#[test]
fn each_leaf_of_an_app_must_be_reached() {
    let hello = |more: &str| {
        let schema = r#"{"fields":{"tags":"g-set","cards":{"entries":"g-counter"}}}"#;
        format!(
            r#""spec":"document","features":["app"],"schema":{schema},"updates":[{{"action":"a"}}]{more}"#
        )
    };
    let vote = r#"{"path":["cards","c"],"action":"increment","amount":1}"#;
    diff_mock(
        &hello(&format!(r#","initial":[{vote}]"#)),
        "{}",
        r#""value":{}"#,
        2,
    )
    .complains("cards/c, which no `create`");

    let folder = Folder::new();
    let widened = r#"s/"fields":{/"fields":{"idle":"text",/"#;
    folder.write("a.sh", format!("crdtkit serve Kanban | sed -u '{widened}'"));
    (folder.run("diff --adapter 'sh a.sh' --seeds 0", 3)).prints("reached */idle, so");
    let line = "explore --adapter 'sh a.sh' --picks 12 --replicas 2 --updates 2 --merges 1";
    folder.run(line, 3).prints("reached */idle");
    folder.write("b.sh", r#"sh a.sh | sed -u 's/"live-merge",//'"#);
    let line = "diff --adapter 'sh a.sh' --against 'sh b.sh' --seeds 0";
    folder.run(line, 3).prints("reached */idle, so");
}

/// A set of serials. Its arguments are more fields of `hello`, and the actions that it knows.
#[cfg(unix)]
const LISTED: &str = r#"
import json, sys
more, known, sets = json.loads(sys.argv[1]), sys.argv[2].split(), {}
for line in sys.stdin:
    request, reply = json.loads(line), {}
    op, handle = request["op"], request.get("handle")
    if op == "hello":
        reply = {"name": "mock", "spec": "custom", "features": ["load"], **more}
    elif op in ("new", "load"):
        sets[handle] = set()
    elif op == "update":
        added = [request["serial"]] * (request["action"] in known)
        sets[handle].update(map(str, added))
        if "schema" in more:
            reply["effects"] = [{"path": ["all"], "action": "add", "element": str(it)} for it in added]
    elif op == "read":
        reply["value"] = {"all": sorted(sets[handle])}
    elif op == "save":
        reply["state"] = sorted(sets[handle])
    if op in ("merge", "load"):
        sets[handle].update(request["state"])
    print(json.dumps(reply), flush=True)
"#;

#[cfg(unix)]
#[test]
fn a_listed_update_that_never_does_anything_is_no_pass() {
    let folder = Folder::new();
    folder.write("mock.py", LISTED);
    let adapter = |hello: &str, known| {
        let command = shlex::try_join(["python3", "mock.py", hello, known]).unwrap();
        shlex::try_quote(&command).unwrap().into_owned()
    };
    let document =
        r#""spec":"document","features":["app","load"],"schema":{"fields":{"all":"g-set"}},"#;
    for head in ["", document] {
        let hello = format!(r#"{{{head}"updates":[{{"action":"push"}},{{"action":"dorp"}}]}}"#);
        let (sound, partial) = (adapter(&hello, "push dorp"), adapter(&hello, "push"));
        let marked = hello.replace(r#""dorp""#, r#""dorp","no-effect":true"#);
        let diff = "diff --seeds 0 --ops 8 --faults none";
        for command in [diff, "explore --replicas 2 --updates 2 --merges 1"] {
            folder.run(&format!("{command} --adapter {sound}"), 0);
            (folder.run(&format!("{command} --adapter {partial}"), 3)).prints("dorp");
            folder.run(
                &format!("{command} --adapter {}", adapter(&marked, "push")),
                0,
            );
        }
        (folder.run(
            &format!("{diff} --adapter {sound} --mixed-with {partial}"),
            3,
        ))
        .prints("on the old side");
        let other = adapter(&marked, "push");
        folder.run(
            &format!("{diff} --adapter {partial} --mixed-with {other}"),
            0,
        );
        let other = adapter(&hello.replace(r#""dorp""#, r#""dorp","by":2"#), "push dorp");
        (folder.run(&format!("{diff} --adapter {sound} --against {other}"), 2)).complains("alike");
    }
    let ids = document.replace(r#""all":"#, r#""ids":{"entries":{"fields":{}}},"all":"#);
    let command = adapter(
        &format!(r#"{{{ids}"updates":[{{"action":"push"}}]}}"#),
        "push",
    );
    (folder.run(&format!("diff --seeds 0 --ops 8 --adapter {command}"), 3)).prints("reached ids");
}
