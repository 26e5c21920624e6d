//! Time, servers and crashes, through the commands.

use crate::support::{Folder, Outcome, run};

/// A g-set with a server. Its arguments are more fields of `sync`, and a line of Python that may
/// change `reply`. A replica sends all that it has 100 ms after it has news or a new connection.
const STACK: &str = r#"
import json, sys
replicas = {}
for line in sys.stdin:
    request = json.loads(line)
    op, reply = request["op"], {}
    if op == "hello":
        sync = {"link": "connection", "topologies": ["star"], "hub": "store", **json.loads(sys.argv[1])}
        reply = {"name": "mock", "spec": "g-set", "features": ["sync", "load", "clock"], "sync": sync}
    else:
        if op in ("new", "load"):
            replicas[request["handle"]] = {**request, "set": set(request.get("state", [])), "wake": None}
        me = replicas[request["handle"]]
        assert me["now"] <= request["now"] and 0 <= me["seed"] < 2**32
        assert op not in ("update", "read") or me["replica"] != me["hub"]
        me["now"], size = request["now"], len(me["set"])
        me["set"].update([request["element"]] if op == "update" else request.get("message", []))
        if op == "tick":
            assert me["wake"] in (me["now"], None)
            me["wake"] = None
            reply["send"] = [{"to": to, "message": sorted(me["set"]), "label": "all"} for to in me["peers"]]
        elif op == "connect" or len(me["set"]) > size:
            me["wake"] = me["wake"] or me["now"] + 100
        reply.update({"read": {"value": sorted(me["set"])}, "save": {"state": sorted(me["set"])}}.get(op, {}))
        reply["wake"] = me["wake"]
    exec(sys.argv[2])
    print(json.dumps(reply), flush=True)
"#;

/// A register whose writes are ordered by the stamp that its argument computes.
const REGISTER: &str = r#"
import json, sys
replicas = {}
for line in sys.stdin:
    request = json.loads(line)
    op, handle, reply = request["op"], request.get("handle"), {}
    if op == "hello":
        reply = {"name": "mock", "spec": "register", "features": ["clock"]}
    elif op == "new":
        replicas[handle] = [request["replica"], [0, "", None]]
    elif op == "update":
        now, last = request["now"], replicas[handle][1][0]
        replicas[handle][1] = [eval(sys.argv[1]), replicas[handle][0], request["value"]]
    elif op == "merge":
        replicas[handle][1] = max(replicas[handle][1], request["state"], key=lambda it: it[:2])
    else:
        reply = {"value": replicas[handle][1][2]} if op == "read" else {"state": replicas[handle][1]}
    print(json.dumps(reply), flush=True)
"#;

/// A folder that holds the script, and the quoted command that starts it.
pub fn mock(script: &str, arguments: &[&str]) -> (Folder, String) {
    let folder = Folder::new();
    folder.write("mock.py", script);
    let command = shlex::try_join([&["python3", "mock.py"], arguments].concat()).unwrap();
    (folder, shlex::try_quote(&command).unwrap().into())
}

/// Replays on `STACK` a trace in which r02 adds "a", and these steps follow.
fn replay(steps: &str, arguments: &[&str], code: i32) -> Outcome {
    const START: &str = r#"{"format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter",
        "spec":"g-set","cluster":{"topology":"star","replicas":3},"steps":[
        {"update":{"replica":"r02","does":{"action":"add","element":"a"}}},"#;
    let (folder, command) = mock(STACK, arguments);
    folder.write("t.json", [START, steps, "]}"].concat());
    folder.run(&format!("replay t.json --adapter {command}"), code)
}

fn gate(script: &str, arguments: &[&str], code: i32) -> Outcome {
    let (folder, command) = mock(script, arguments);
    let outcome = folder.run(&format!("diff --seeds 0 --ops 8 --adapter {command}"), code);
    for replay in outcome.commands("replay").into_iter().filter(|_| code == 1) {
        folder.run(replay, 1);
    }
    outcome
}

#[test]
fn a_wall_clock_fails_with_a_story_of_a_slow_clock_and_a_hybrid_one_passes() {
    gate(REGISTER, &["now"], 1)
        .prints("'s clock is ")
        .prints("s slow");
    gate(REGISTER, &["max(now, last + 1)"], 0);
}

#[test]
fn a_raw_adapter_gets_time_and_serves_fresh_clients() {
    gate(STACK, &["{}", ""], 0);
    let forgets = r#"op == "save" and me["replica"] == me["hub"] and reply.update(state=[])"#;
    gate(STACK, &["{}", forgets], 1)
        .prints("r02 leaves")
        .prints("r01 restarts")
        .prints(" joins")
        .prints("with r01 as its server, a `store`");
    // A relay promises nothing of its own.
    gate(STACK, &[r#"{"hub":"relay"}"#, forgets], 0);
}

#[test]
fn a_relay_may_forget_what_the_clients_that_left_had_settled() {
    let steps =
        r#"{"settle":{}},{"leave":{"replica":"r02"}},{"join":{"replica":"r03"}},{"settle":{}}"#;
    let unloads = r#"op == "disconnect" and me["set"].clear()"#;
    replay(steps, &[r#"{"hub":"relay"}"#, unloads], 0);
    replay(steps, &[r#"{"hub":"store"}"#, unloads], 1);
}

#[test]
fn an_update_is_safe_once_its_writer_is_told() {
    let boasts = r#"op == "update" and reply.update(told=[{"serial": request["serial"], "outcome": "accepted"}])"#;
    gate(STACK, &["{}", boasts], 1).prints("r02 is told: accepted (step 1)");
    gate(STACK, &[r#"{"hub":"relay"}"#, boasts], 2).complains("only with the hub `store`");
}

#[test]
fn a_read_that_sets_a_timer_does_not_flood_a_wait() {
    let sets = r#"op == "read" and (me.update(wake=me["now"] + 1), reply.update(wake=me["wake"]))"#;
    replay(r#"{"wait":{"ms":600000}},{"settle":{}}"#, &["{}", sets], 0);
}

#[test]
fn too_little_time_to_settle_is_inconclusive() {
    replay(r#"{"settle":{}}"#, &[r#"{"settle":150}"#, ""], 3)
        .prints("after its 150 ms, but had after 600 ms; raise `settle`");
}

#[test]
fn what_would_not_be_tested_is_refused() {
    for (sync, change, complaint) in [
        (r#"{"rounds":3}"#, "", "`wake` is tested only with"),
        (
            r#"{"rounds":3,"settle":100}"#,
            "",
            "`settle` is tested only with",
        ),
        (
            r#"{"rounds":3,"saves-within":9}"#,
            "",
            "`saves-within` above 0",
        ),
        (
            r#"{"topologies":["star","mesh"]}"#,
            "",
            r#"needs "topologies":["star"]"#,
        ),
        (r#"{"saves_within":9}"#, "", "`saves-within`"),
        (
            "{}",
            r#"op == "tick" and reply.update(crashed=True)"#,
            "it was not armed",
        ),
        (
            "{}",
            r#"op == "read" and reply.update(told=[{"serial": 999, "outcome": "accepted"}])"#,
            "the serial 999, which is no update of r02",
        ),
    ] {
        gate(STACK, &[sync, change], 2).complains(complaint);
    }
    let spins = r#"op == "tick" and reply.update(wake=me["now"])"#;
    gate(STACK, &["{}", spins], 1).prints("is not past `now`");
}

#[test]
fn a_crash_point_is_told_in_words() {
    run("mutants StoreSavesCursorFirst --seeds 0..4", 0)
        .prints("crashes after its first write")
        .prints(" pass");
}

#[test]
fn a_client_that_dies_at_a_write_does_not_answer_for_the_server() {
    let folder = Folder::new();
    let disarm = r#"s/\("op":"arm","handle":0,.*"writes":\)[0-9]*/\10/"#;
    for (script, is_met) in [("", true), (disarm, false)] {
        folder.write(
            "a.sh",
            format!("sed -u '{script}' | crdtkit serve StoreSet"),
        );
        let report = folder.run("diff --adapter 'sh a.sh' --seeds 0..2 --json -", 0);
        let report: serde_json::Value = serde_json::from_str(&report.stdout).unwrap();
        let met = &report["measurements"]["tally"]["subjects"]["StoreSet"]["seeds_that_met"];
        assert!(met["crash-at-write"].is_u64(), "{met}");
        assert_eq!(met["store-crash-at-write"].is_u64(), is_met);
    }
}

#[test]
fn a_timer_that_never_comes_due_is_no_pass() {
    let at_once = "if op == 'connect' or len(me['set']) > size: \
        reply['send'] = [{'to': to, 'message': sorted(me['set'])} for to in me['peers']]";
    // It is set late, so some schedules have none.
    let far = "reply['wake'] = me['now'] * 1000 if me['set'] else None";
    let change = format!("if op != 'hello':\n me['wake'] = None\n {far}\n {at_once}");
    let (folder, command) = mock(STACK, &["{}", &change]);
    let line = format!("run --seeds 0 --ops 8 --adapter {command}");
    folder
        .run(&line, 3)
        .prints("timer that comes due met at 0/1");
    let (_, sound) = mock(STACK, &["{}", ""]);
    for (adapters, who) in [
        (command.clone(), "mock"),
        (
            format!("{command} --mixed-with {sound}"),
            "the first adapter",
        ),
        (format!("{sound} --against {command}"), "the second adapter"),
    ] {
        let line = format!("diff --seeds 0 --ops 8 --adapter {adapters}");
        (folder.run(&line, 3)).prints(&format!("{who} had no timer that comes due"));
    }
    let cancelled = "reply['wake'] = me['now'] + 60_000 if op == 'update' else None";
    let (_, cancels) = mock(STACK, &["{}", &change.replace(far, cancelled)]);
    let line = format!("diff --seeds 0 --ops 8 --adapter {cancels}");
    folder.run(&line, 0);
    folder.run(&format!("{line} --mixed-with {sound}"), 0);
}

#[test]
fn crash_points_that_never_fire_are_no_pass() {
    let declares = "if op == 'hello': reply['features'].append('crash-points')";
    let (folder, command) = mock(STACK, &["{}", declares]);
    let line = format!("diff --seeds 0..4 --faults restart --adapter {command}");
    folder
        .run(&line, 3)
        .prints("had no crash at a durable write");
}

#[test]
fn only_a_crash_that_came_or_a_link_that_was_up_accounts_for_a_skipped_step() {
    let arguments = [
        "{}",
        "if op == 'hello': reply['features'].append('crash-points')",
    ];
    let link = r#"{"link-up":{"replica":"r01","peer":"r02"}}"#;
    let arm = r#"{"arm":{"replica":"r03","writes":9}}"#;
    for (step, replica, code) in [
        (r#"{"link-down":{"replica":"r01","peer":"@"}}"#, "r03", 3),
        (r#"{"link-down":{"replica":"r01","peer":"@"}}"#, "r02", 0),
        (r#"{"receive":{"from":"@","to":"r01"}}"#, "r03", 3),
        (r#"{"receive":{"from":"@","to":"r01"}}"#, "r02", 0),
    ] {
        let step = step.replace('@', replica);
        let steps = format!(r#"{link},{arm},{step},{{"settle":{{}}}}"#);
        replay(&steps, &arguments, code);
    }
}

#[test]
fn a_declined_update_cannot_be_told_as_saved() {
    let change = "if op == 'hello': reply.update(spec='custom', updates=[{'action': 'a', 'element': 'a'}], features=['sync', 'clock', 'app'])
if op == 'update': reply.update(declined=True, told=[{'serial': request['serial'], 'outcome': 'accepted'}])";
    gate(STACK, &["{}", change], 2).complains("declined");
}
