//! Subjects that make their own messages, through the commands.

use crate::support::{Folder, run};

/// A g-set that sends all it has at each tick. Its arguments are its `sync` field, and a line of
/// Python that may change `reply`.
const GOSSIP: &str = r#"
import json, sys
sets, peers = {}, {}
for line in sys.stdin:
    request = json.loads(line)
    op, handle, reply = request["op"], request.get("handle"), {}
    if op == "hello":
        reply = {"name": "mock", "spec": "g-set", "features": ["sync"], "sync": json.loads(sys.argv[1])}
    elif op == "new":
        assert request["replica"] in request["members"] and request["replica"] not in request["peers"]
        sets[handle], peers[handle] = set(), request["peers"]
    elif op == "update":
        sets[handle].add(request["element"])
    elif op == "receive":
        assert request["from"] in peers[handle]
        sets[handle].update(request["message"] or [])
    elif op == "tick":
        reply = {"send": [{"to": to, "message": sorted(sets[handle])} for to in peers[handle]]}
    elif op == "read":
        reply = {"value": sorted(sets[handle])}
    exec(sys.argv[2])
    print(json.dumps(reply), flush=True)
"#;

const MESH: &str = r#"{"link":"datagram","rounds":1}"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("gossip.py", GOSSIP);
    folder
}

fn gossip(sync: &str, change: &str) -> String {
    let command = shlex::try_join(["python3", "gossip.py", sync, change]).unwrap();
    shlex::try_quote(&command).unwrap().into()
}

fn diff(sync: &str, change: &str) -> String {
    format!("diff --seeds 0 --ops 8 --adapter {}", gossip(sync, change))
}

fn trace(cluster: &str, steps: &str) -> String {
    let head = r#""format":"crdtkit-trace","version":1,"subject":"RelaySet","origin":"built-in""#;
    format!(r#"{{{head},"spec":"or-set",{cluster}"steps":[{steps}]}}"#)
}

#[test]
fn a_story_shows_links_and_messages_and_replays() {
    let folder = Folder::new();
    let outcome = folder.run(
        "diff --type GossipSet --inject GossipNeverResends --seeds 0..2 --html r.html",
        1,
    );
    outcome.prints("m1 r01→r02").prints("cluster: a mesh of 2");
    let page = folder.read("r.html");
    assert!(page.contains("arrow lost") && page.contains("link opens"));
    folder.run(outcome.commands("replay")[0], 1);
    folder.run("replay crdtkit-traces --type GossipSet", 0);
}

#[test]
fn an_adapter_is_sabotaged_and_gets_no_laws() {
    run("run --seeds 0..2 --adapter 'crdtkit serve RelaySet'", 0)
        .prints("MessagesWithheld caught at 2/2")
        .prints("RestartForgets caught at 2/2")
        .prints("under `sync` there are no states to merge");
}

#[test]
fn too_few_rounds_are_inconclusive() {
    let chain =
        |rounds| format!(r#"{{"link":"datagram","topologies":["chain"],"rounds":{rounds}}}"#);
    folder()
        .run(&diff(&chain("1"), ""), 3)
        .prints("raise `rounds`");
    folder().run(&diff(&chain("4.0"), ""), 0);
}

#[test]
fn a_wrong_declaration_is_refused() {
    for (sync, change, complaint) in [
        ("7", "", "in `sync`"),
        (MESH, "reply.pop('sync')", "needs a `sync` field"),
        ("{}", "", "missing field `link`"),
        (r#"{"link":"pigeon"}"#, "", "unknown choice `pigeon`"),
        (r#"{"link":"datagram","rounds":1001}"#, "", "from 1 to 1000"),
        (
            r#"{"link":"datagram","topologies":[]}"#,
            "",
            "`topologies` is empty",
        ),
        (
            MESH,
            "reply['features'].append('delta')",
            "cannot go with `delta`",
        ),
        (
            MESH,
            "if op == 'tick': reply = {'send': [{'to': 'r02'}]}",
            "missing field `message`",
        ),
    ] {
        folder().run(&diff(sync, change), 2).complains(complaint);
    }
    run("explore RelaySet", 2).complains("makes its own messages");
}

#[test]
fn a_message_to_a_stranger_fails_the_schedule() {
    let change = "if op == 'update': reply = {'send': [{'to': 'r07', 'message': None}]}";
    folder()
        .run(&diff(MESH, change), 1)
        .prints("sends to `r07`, which is not among its `peers`");
}

#[test]
fn messages_without_end_and_huge_ones_get_a_verdict() {
    let echo = |copies: u32, message: &str| {
        let copy = format!("{{'to': request['from'], 'message': {message}}}");
        diff(
            MESH,
            &format!("if op == 'receive': reply = {{'send': [{copy}] * {copies}}}"),
        )
    };
    folder().run(&echo(2, "None"), 1).prints("[C] storm");
    let huge = "if op == 'tick': reply = {'send': [{'to': peers[handle][0], 'message': 'x' * 17_000_000}]}";
    folder()
        .run(&diff(MESH, huge), 1)
        .prints("[C] flood")
        .prints("limit of 16 MiB");
    let many =
        "if op == 'tick': reply = {'send': [{'to': peers[handle][0], 'message': 0}] * 400_000}";
    folder()
        .run(&diff(MESH, many), 1)
        .prints("[C] flood")
        .prints("in this schedule");
}

#[test]
fn the_report_of_a_run_that_a_fault_cuts_short_can_be_combined() {
    let run = |change| format!("run --seeds 0 --ops 8 --adapter {}", gossip(MESH, change));
    let crash = run("if op == 'update': reply = {'error': 'no'}");
    let flood = run("if op == 'tick': reply = {'padding': 'x' * 17_000_000}");
    let growth = "run --seeds 0 --ops 4 --type PNCounter --inject PNCounterAppendsOnMerge";
    for (command, check) in [(&*crash, "crash"), (&flood, "flood"), (growth, "growth")] {
        let folder = folder();
        let whole = folder.run(&format!("{command} --json r.json"), 1);
        whole.prints(&format!("] {check}"));
        assert_eq!(folder.run("combine r.json", 1).stdout, whole.stdout);
    }
}

#[test]
fn two_protocols_are_compared_once_they_have_settled() {
    let against = |change| format!("{} --against {}", diff(MESH, ""), gossip(MESH, change));
    folder().run(&against(""), 0);
    folder()
        .run(&against("if op == 'tick': reply = {}"), 1)
        .prints("of: the second adapter");
    // Each is sound by itself.
    let custom = "if op == 'hello': reply.update(spec='custom', updates=[{'action': 'add', 'element': 'a'}])";
    let wraps =
        format!("{custom}\nif op == 'read' and reply['value']: reply['value'] = [reply['value']]");
    let line = format!("{} --against {}", diff(MESH, custom), gossip(MESH, &wraps));
    folder().run(&line, 1).prints("[C] difference");
}

#[test]
fn a_trace_keeps_to_its_cluster() {
    const STAR: &str = r#""cluster":{"topology":"star","replicas":3},"#;
    let folder = Folder::new();
    let steps = r#"{"link-up":{"replica":"r01","peer":"r02"}},{"drain":{}},{"receive":{"to":"r02"}},
        {"update":{"replica":"r02","does":{"action":"add","element":"a"}}},{"drain":{}},
        {"expect":{"replica":"r01","value":["a"]}},{"expect":{"replica":"r03","value":[]}},{"settle":{}}"#;
    folder.write("t.json", trace(STAR, steps));
    folder
        .run("replay t.json", 0)
        .prints("step 3 skipped: there is no such message");
    for (cluster, steps, complaint) in [
        ("", r#"{"drain":{}}"#, "needs a `cluster`"),
        (
            STAR,
            r#"{"link-up":{"replica":"r02","peer":"r03"}}"#,
            "a star has no link",
        ),
        (
            STAR,
            r#"{"tick":{"replica":"r04"}}"#,
            "r04 is not in the `cluster`",
        ),
        (
            STAR,
            r#"{"lose":{}}"#,
            "a connection loses and repeats nothing",
        ),
        (
            STAR,
            r#"{"merge":{"replica":"r01","from":"r02"}}"#,
            "no states or deltas",
        ),
    ] {
        folder.write("t.json", trace(cluster, steps));
        folder.run("replay t.json", 2).complains(complaint);
    }
}

#[test]
fn an_error_from_the_first_request_has_a_story() {
    let change = "if op == 'new': reply = {'error': 'no seat'}";
    folder()
        .run(&diff(MESH, change), 1)
        .prints("an answer to `new`")
        .prints("no seat");
}

#[test]
fn diff_compares_settled_reads_under_custom() {
    let custom = "if op == 'hello': reply.update(spec='custom', updates=[{'action': 'add', 'element': 'a'}])";
    folder().run(&diff(MESH, custom), 0);
    let silent = format!("{custom}\nif op == 'tick': reply = {{}}");
    folder()
        .run(&diff(MESH, &silent), 1)
        .prints("[C] agreement");
}
