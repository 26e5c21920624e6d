//! What two adapters do not both declare is named, or refused.

use crate::strict::{UNJUDGED_APP, edited};
use crate::support::{Folder, TRACE};

#[test]
fn what_only_one_of_two_adapters_has_is_named() {
    let script = r#"line.replace("\"compact\",", "")"#;
    edited("ORSet", script, "diff --against 'crdtkit serve ORSet'", 0)
        .prints("not tested, as only part of the subject has it: compact\n");
    let script = r#"line.replace("\"load\",", "\"load\",\"any-tie\",")"#;
    edited(
        "LWWRegister",
        script,
        "diff --against 'crdtkit serve LWWRegister'",
        0,
    )
    .prints("the rule that any-tie loosens");
}

#[test]
fn a_name_that_two_adapters_spell_apart_is_refused() {
    for (name, slip) in [("vote", "vode"), ("each card", "each cards")] {
        let script = format!(r#"line.replace("\"{name}", "\"{slip}", 1)"#);
        let line = "diff --mixed-with 'crdtkit serve Kanban'";
        edited("Kanban", &script, line, 2).complains("spell it alike");
    }
}

#[test]
fn a_replay_names_what_only_one_adapter_has() {
    let folder = Folder::new();
    folder.write("t.json", TRACE);
    folder.write("a.sh", r#"crdtkit serve ORSet | sed -u 's/"compact",//'"#);
    let line = "replay t.json --adapter 'crdtkit serve ORSet' --mixed-with 'sh a.sh'";
    folder.run(line, 0).prints("has it: compact");
}

#[test]
fn an_update_that_two_adapters_weigh_apart_is_not_dropped() {
    let folder = Folder::new();
    folder.write("app.py", UNJUDGED_APP);
    for option in ["mixed-with", "against"] {
        let line = format!("diff --adapter 'python3 app.py 3' --{option} 'python3 app.py 1'");
        folder.run(&line, 2).complains("list it alike");
    }
}

#[test]
fn an_invariant_that_one_side_weakens_is_named() {
    let script = r#"line.replace("\"always\"", "\"settled\"")"#;
    let line = "diff --mixed-with 'crdtkit serve Kanban'";
    edited("Kanban", script, line, 0).prints("\" before settling");
}

/// A counter that reads right. Each merge adds so many bytes to its state as its argument says.
const PADDED: &str = r#"
import json, sys
objects = {}
for line in sys.stdin:
    request, reply = json.loads(line), {}
    op, me = request["op"], objects.setdefault(request.get("handle"), {})
    if op == "hello":
        reply = {"name": "mock", "spec": "pn-counter"}
    elif op == "new":
        me.update(total=0, padding="")
    elif op == "update":
        me["total"] += request["amount"]
    elif op == "merge":
        me["total"] = max(me["total"], request["state"]["total"])
        me["padding"] += "x" * int(sys.argv[1])
    else:
        reply = {"save": {"state": me}, "read": {"value": me["total"]}}[op]
    print(json.dumps(reply), flush=True)
"#;

#[test]
fn the_state_of_the_second_adapter_must_not_grow() {
    let folder = Folder::new();
    folder.write("a.py", PADDED);
    let trace = r#"{"format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter",
        "spec":"pn-counter","steps":[
        {"update":{"replica":"r01","does":{"action":"increment","amount":1}}},
        {"idle":{"replica":"r02","by":{"merge":"r01"},"rounds":1280}}]}"#;
    folder.write("t.json", trace);
    let line = "replay t.json --adapter 'python3 a.py 0' --against";
    folder.run(&format!("{line} 'python3 a.py 0'"), 0);
    (folder.run(&format!("{line} 'python3 a.py 5'"), 1)).prints("fails the growth check");
}
