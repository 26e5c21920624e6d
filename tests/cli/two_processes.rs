//! Some schedules of an adapter's run put its replicas in two processes.

use crate::support::Folder;

/// An OR-Set. With `shared` its tags come from a counter of the process, and with `table` its states
/// and messages are places in a list of the process. Any further words are features.
const SET: &str = r#"
import itertools, json, sys
design, features = sys.argv[1], sys.argv[2:]
hello = {"name": "set", "spec": "or-set", "features": features}
if "sync" in features:
    hello["sync"] = {"link": "datagram", "rounds": 2}
counter, table, sets = itertools.count(), [], {}

def pack(s):
    state = [list(s["adds"].items()), list(s["gone"])]
    if design != "table":
        return state
    table.append(state)
    return len(table) - 1

def merge(s, state):
    adds, gone = table[state] if design == "table" else state
    s["adds"].update(adds)
    s["gone"].update(gone)

def answer(r):
    op, s = r["op"], sets.get(r.get("handle"))
    if op == "hello":
        return hello
    elif op == "new":
        sets[r["handle"]] = {**r, "adds": {}, "gone": set()}
    elif op == "update" and r["action"] == "add":
        tag = next(counter) if design == "shared" else (s["replica"], len(s["adds"]))
        s["adds"][str(tag)] = r["element"]
    elif op == "update":
        s["gone"].update(tag for tag, it in s["adds"].items() if it == r["element"])
    elif op == "read":
        return {"value": list({it for tag, it in s["adds"].items() if tag not in s["gone"]})}
    elif op == "save":
        return {"state": pack(s)}
    elif op == "tick":
        return {"send": [{"to": peer, "message": pack(s)} for peer in s["peers"]]}
    elif op in ("merge", "receive"):
        merge(s, r.get("state", r.get("message")))
    return {}

for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("set.py", SET);
    folder
}

/// One seed, and not a multiple of four.
fn gate(words: &str) -> String {
    format!("diff --adapter 'python3 set.py {words}' --seeds 1 --ops 10 --jobs 1")
}

#[test]
fn tags_from_a_counter_of_the_process_lose_an_add() {
    let folder = folder();
    let outcome = folder.run(&gate("shared"), 1);
    outcome
        .prints("(process 1)")
        .prints("(process 2)")
        .prints("runs in: r01 process");
    assert!(outcome.story_lengths()[0] <= 5, "{}", outcome.stdout);
    folder.run(outcome.commands("replay")[0], 1);
    let replay = |words| format!("replay crdtkit-traces --adapter 'python3 set.py {words}'");
    folder.run(&replay("sound"), 0);
    folder
        .run(&replay("shared one-process"), 2)
        .complains("need two processes");
    folder
        .run("replay crdtkit-traces --type ORSet", 2)
        .complains("need two processes");
}

#[test]
fn so_they_do_under_sync() {
    let folder = folder();
    // Of schedules as short as the others, only one in four shows it.
    let gate = |words| gate(words).replace("--seeds 1 --ops 10", "--seeds 2 --ops 10");
    folder.run(&gate("shared sync"), 1).prints("(process 2)");
    folder.run(&gate("sound sync"), 0);
}

#[test]
fn states_that_cannot_leave_their_process_have_a_way_out() {
    let folder = folder();
    folder
        .run(&gate("table"), 1)
        .prints("declare the feature `one-process`");
    folder.run(&gate("table one-process"), 0);
}

#[test]
fn the_second_process_of_a_trace_is_not_taken_for_an_old_release() {
    let folder = folder();
    folder.run(&gate("shared"), 1);
    let sides = "--adapter 'python3 set.py shared' --mixed-with 'python3 set.py sound'";
    (folder.run(&format!("replay crdtkit-traces {sides}"), 2)).complains("need two processes");
}
