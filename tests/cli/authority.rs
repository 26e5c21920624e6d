//! A server that decides, through the commands.

use crate::stacks::mock;
use crate::support::{Outcome, run};

/// One balance. A client sends its outbox, and the server answers with the balance and all outcomes.
/// Its argument is a line of Python that runs before each reply, and may change `reply` or `me`.
const WALLET: &str = r#"
import json, sys
replicas = {}
for line in sys.stdin:
    request = json.loads(line)
    op, reply, me = request["op"], {}, replicas.get(request.get("handle"))
    if op == "hello":
        reply = {"name": "mock", "spec": "document", "features": ["sync", "app"],
                 "schema": {"fields": {"balance": "pn-counter"}},
                 "initial": [{"path": ["balance"], "action": "increment", "amount": 100}],
                 "updates": [{"action": "withdraw"}], "invariants": {"solvent": "always"},
                 "sync": {"link": "connection", "topologies": ["star"], "hub": "authority", "rounds": 1}}
    elif op == "new":
        me = replicas[request["handle"]] = {**request, "balance": 100, "outbox": [], "outcomes": {}}
    elif op == "read":
        reply = {"value": {"balance": me["balance"] - sum(amount for _, amount in me["outbox"])}}
        if me["replica"] == me["hub"]:
            reply["broken"] = ["solvent"] * (me["balance"] < 0)
    elif me["replica"] == me["hub"]:
        for serial, amount in request.get("message", []):
            if str(serial) not in me["outcomes"]:
                me["outcomes"][str(serial)] = "accepted" if amount <= me["balance"] else "rejected"
                me["balance"] -= amount * (amount <= me["balance"])
        if op != "tick":
            reply["send"] = [{"to": to, "message": [me["balance"], me["outcomes"]]} for to in me["peers"]]
    elif op == "receive":
        me["balance"], outcomes = request["message"]
        reply["told"] = [{"serial": it, "outcome": outcomes[str(it)]} for it, _ in me["outbox"] if str(it) in outcomes]
        me["outbox"] = [it for it in me["outbox"] if str(it[0]) not in outcomes]
    elif op in ("update", "connect"):
        if op == "update":
            amount = request["picks"][0] % 60 + 1 if request["picks"][0] < 99 else 30
            me["outbox"].append([request["serial"], amount])
            reply = {"did": f"withdraw {amount}", "guarded": True,
                     "effects": [{"path": ["balance"], "action": "decrement", "amount": amount}]}
        reply["send"] = [{"to": me["hub"], "message": me["outbox"]}]
    exec(sys.argv[1])
    print(json.dumps(reply), flush=True)
"#;

const TELLS_NOTHING: &str = r#"reply.pop("told", None)"#;
const FORGETS_OUTCOMES: &str = r#"op == "disconnect" and me["outcomes"].clear()"#;

fn gate(change: &str, flags: &str, code: i32) -> Outcome {
    let (folder, command) = mock(WALLET, &[change]);
    let outcome = folder.run(
        &format!("diff --seeds 0 --ops 8 {flags} --adapter {command}"),
        code,
    );
    for replay in outcome.commands("replay").into_iter().filter(|_| code == 1) {
        folder.run(replay, 1);
    }
    outcome
}

/// Replays these steps in a star of three.
fn replay(steps: &[String], change: &str, flags: &str, code: i32) -> Outcome {
    const START: &str = r#"{"format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter",
        "spec":"document","cluster":{"topology":"star","replicas":3},"steps":["#;
    let (folder, command) = mock(WALLET, &[change]);
    folder.write(
        "t.json",
        [START, &steps.join(","), r#",{"settle":{}}]}"#].concat(),
    );
    folder.run(&format!("replay t.json {flags} --adapter {command}"), code)
}

/// Of one more than `pick`.
fn withdrawal(replica: &str, serial: u32, pick: u32) -> String {
    format!(
        r#"{{"update":{{"replica":"{replica}","does":{{"action":"withdraw","serial":{serial},"picks":[{pick}]}}}}}}"#
    )
}

fn both_withdraw_60() -> [String; 2] {
    [withdrawal("r02", 1, 59), withdrawal("r03", 2, 59)]
}

#[test]
fn a_raw_adapter_passes_with_rejections_and_fails_with_a_retry_that_is_applied_again() {
    gate("", "", 0);
    gate(FORGETS_OUTCOMES, "", 1)
        .prints("the server reads as if it had applied \"withdraw ")
        .prints(") twice");
}

#[test]
fn a_story_says_what_the_user_was_told_and_what_the_server_held() {
    let says =
        |outcome| format!(r#"[it.update(outcome="{outcome}") for it in reply.get("told", [])]"#);
    replay(&both_withdraw_60(), &says("accepted"), "", 1)
        .prints("r03: withdraw 60")
        .prints("r03 is told: accepted")
        .prints(r#"the server reads as if it had not applied "withdraw 60""#);
    replay(&both_withdraw_60(), &says("rejected"), "", 1)
        .prints(r#"the server reads as if it had applied "withdraw 60""#)
        .prints("is told: rejected");
    replay(&both_withdraw_60(), r#"reply.pop("guarded", None)"#, "", 1)
        .prints("fails the no-cause check");
    let changes_its_mind = r#"reply.get("told") and reply["told"].append({**reply["told"][0], "outcome": "rejected"})"#;
    replay(&both_withdraw_60(), changes_its_mind, "", 1)
        .prints("is accepted, and then that it is rejected");
}

#[test]
fn the_story_of_each_mutant_of_the_order_names_its_cause() {
    for (mutant, cause) in [
        (
            "BankAppliesRetries",
            ["the server reads as if it had applied", ") twice"],
        ),
        (
            "BankCommitsInTwoSteps",
            ["the server reads as if it had applied", ") twice"],
        ),
        (
            "BankAcceptsOnArrival",
            [
                "the server reads as if it had not applied",
                "is told: accepted",
            ],
        ),
        (
            "BankDropsWriteWhenTold",
            ["reads as if it had left out its own", "(step "],
        ),
        (
            "BankTakesLatePages",
            [
                "reads as if it had an older state of the server",
                "in step ",
            ],
        ),
    ] {
        let outcome = run(&format!("mutants {mutant} --seeds 0..2"), 0);
        let has_cause = |line: &str| cause.iter().all(|words| line.contains(words));
        assert!(outcome.stdout.lines().any(has_cause), "{}", outcome.stdout);
    }
}

#[test]
fn a_story_claims_no_more_than_the_reads_show() {
    // The server applies the write once, but with twice its amount.
    let doubles = r#"me and me["outcomes"] and op == "receive" and me.update(balance=80)"#;
    replay(&[withdrawal("r02", 1, 9)], doubles, "", 1)
        .prints(r#"the server reads as if it had applied "withdraw 10" (step 1) twice"#);
    // Each write is applied once, the last first. A second copy of the first would fit as well.
    let sends_last_first = r#"
reply.pop("told", None)
if op in ("connect", "receive") and me["outbox"]:
    reply["send"] = [{"to": me["hub"], "message": me["outbox"][-1:]}]
"#;
    let writes = [withdrawal("r02", 1, 9), withdrawal("r02", 2, 24)];
    replay(&writes, sends_last_first, "--skip decided", 1)
        .prints(r#"had applied "withdraw 25" (step 2) ahead of an earlier write"#);
}

#[test]
fn each_rule_is_skipped_by_its_name() {
    replay(&both_withdraw_60(), TELLS_NOTHING, "", 1).prints("r02 is told nothing");
    replay(&both_withdraw_60(), TELLS_NOTHING, "--skip decided", 0);
    replay(
        &both_withdraw_60(),
        r#"reply.pop("guarded", None)"#,
        "--skip no-cause",
        0,
    );
    let is_off = r#"op == "read" and me["outbox"] and reply["value"].update(balance=7)"#;
    replay(&both_withdraw_60(), is_off, "", 1).prints("fails the view check");
    replay(
        &both_withdraw_60(),
        is_off,
        "--skip view --skip monotonic",
        0,
    );
    // With no states to go by, `monotonic` has not been shown to hold.
    replay(&both_withdraw_60(), is_off, "--skip view", 3).prints("skip the rules");
}

#[test]
fn writes_that_undo_each_other_need_not_be_sent() {
    let change = r#"
if op == "update":
    reply["effects"].append({**reply["effects"][0], "action": "increment"})
    reply.update(send=[], told=[{"serial": me["outbox"].pop()[0], "outcome": "accepted"}])
"#;
    replay(&both_withdraw_60(), change, "", 0);
    replay(
        &both_withdraw_60(),
        &change.replace("increment", "decrement"),
        "",
        1,
    );
}

#[test]
fn a_long_outbox_of_large_amounts_is_explained_though_nobody_is_told() {
    let change = r#"
if op == "hello":
    reply["initial"][0]["amount"] = 10**10
elif op == "new":
    me["balance"] = 10**10
elif op == "update":
    me["outbox"][-1][1] = reply["effects"][0]["amount"] = 7 ** (20 + request["serial"]) % 999_983_001
elif op == "read":
    left = me["balance"]
    for _, amount in me["outbox"]:
        left -= amount * (amount <= left)
    reply["value"]["balance"] = left
reply.pop("told", None)
"#;
    let writes = (1..=120).map(|it| withdrawal(["r02", "r03"][it as usize % 2], it, 0));
    replay(&Vec::from_iter(writes), change, "--skip decided", 0);
}

#[test]
fn long_outboxes_are_explained_while_their_rejections_come_in_one_by_one() {
    let change = r#"
if op == "new":
    me["sent"] = None
elif op == "update":
    amount, is_deposit = 7 ** (20 + request["serial"]) % 999_983_001, request["serial"] % 3 == 0
    me["outbox"][-1][1] = -amount if is_deposit else amount
    reply["effects"][0].update(action="increment" if is_deposit else "decrement", amount=amount)
elif op in ("connect", "receive") and me["outbox"] and me["sent"] != me["outbox"][:1]:
    me["sent"] = me["outbox"][:1]
    reply["send"] = [{"to": me["hub"], "message": me["sent"]}]
"#;
    let writes = (1..=80).map(|it| withdrawal(["r02", "r03"][it as usize % 2], it, 0));
    replay(&Vec::from_iter(writes), change, "", 0);
}

#[test]
fn a_search_that_ends_early_is_inconclusive() {
    // Which of these even amounts add up to an odd one? Nobody is told, so each choice must be tried.
    let change = r#"
if op == "update":
    amount = 2 * (7 ** request["serial"] % 999_983_001)
    me["outbox"][-1][1] = reply["effects"][0]["amount"] = amount
reply.pop("told", None)
if op == "read" and me["outcomes"]:
    reply["value"]["balance"] = -20_000_000_001
"#;
    let steps: Vec<_> = (1..=50).map(|it| withdrawal("r02", it, 0)).collect();
    let flags = "--skip decided --skip agreement --skip liveness";
    replay(&steps, change, flags, 3).prints("ended early");
}

#[test]
fn a_run_names_the_lowest_seed_at_which_the_search_ended_early() {
    let line = "diff --inject BankAppliesRetries --seeds 3..5 --ops 8 --skip serial,decided,agreement,liveness,invariant";
    run(line, 3).prints("ended early, first at seed 3;");
}

#[test]
fn what_would_be_passed_over_is_refused() {
    let store = r#"op == "hello" and reply["sync"].update(hub="store")"#;
    for (change, complaint) in [
        (
            &format!(r#"{store}; op == "read" and reply.update(broken=[])"#)[..],
            "`guarded` in a reply is tested only with the hub `authority`",
        ),
        (
            &format!(
                r#"{store}; op == "read" and reply.update(broken=[]); reply.pop("guarded", None) and reply.update(told=[dict(serial=1, outcome="rejected")])"#
            ),
            "`rejected` is tested only with the hub `authority`",
        ),
        (
            r#"op == "hello" and reply["schema"]["fields"].update(note="text"); op == "update" and reply["effects"].append(dict(path=["note"], action="insert", index=0, text="a"))"#,
            "a `guarded` update has an effect on the text at note",
        ),
        (
            r#"op == "read" and reply.update(guarded=True)"#,
            "the reply to `read` has no `guarded`",
        ),
        (
            r#"op == "hello" and reply["sync"].update(causal=True)"#,
            "`causal` adds no check under the hub `authority`, where `view` covers it",
        ),
        (
            r#"op == "hello" and (reply["features"].append("whole-updates"), reply["schema"]["fields"].update(tags="or-set"))"#,
            "`whole-updates` adds no check under the hub `authority`",
        ),
        (r#"reply.pop("broken", None)"#, "missing field `broken`"),
        (
            r#"op == "hello" and (reply.update(spec="custom"), reply.pop("schema"), reply.pop("initial"))"#,
            "needs the spec `document` and the feature `app`",
        ),
        (
            r#"op == "hello" and reply["sync"].update(link="datagram"); [it.update(stream=1) for it in reply.get("send", [])]"#,
            "`stream` is tested only with the link `connection`",
        ),
    ] {
        replay(&both_withdraw_60(), change, "", 2).complains(complaint);
    }
}

#[test]
fn a_late_answer_is_told_in_words() {
    run("mutants BankTakesLatePages --seeds 0..2", 0)
        .prints("will be held up")
        .prints("reads as if it had an older state of the server");
}

#[test]
fn only_the_clients_of_an_authority_need_a_mirror() {
    const DECLARES: &str = r#"op == "hello" and reply["features"].append("mirror")"#;
    let shows = |mirror| {
        let is_client = r#"op == "read" and me["replica"] != me["hub"]"#;
        format!("{DECLARES}; {is_client} and reply.update(mirror={mirror})")
    };
    replay(
        &[withdrawal("r02", 1, 9)],
        &shows(r#"reply["value"]"#),
        "",
        0,
    );
    replay(
        &[withdrawal("r02", 1, 9)],
        &shows(r#"{"balance": 100}"#),
        "",
        1,
    )
    .prints("its mirror");
    replay(&[withdrawal("r02", 1, 9)], DECLARES, "", 2);
}
