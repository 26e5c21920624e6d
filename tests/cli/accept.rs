//! What `--accept` writes: entries that fit one fault, in a file that loses nothing.

use std::process::Stdio;

use crate::support::{Folder, TRACE};

/// A grow-only set, with the faults that its arguments name.
const ADAPTER: &str = r#"
import json, os, sys
faults, sets = sys.argv[1:], {}
def answer(request):
    op, handle = request["op"], request.get("handle")
    if op == "hello":
        return {"name": "set", "spec": "g-set"}
    if op == "new":
        sets[handle] = set()
    ours = sets[handle]
    if op == "update":
        ours.add(request["element"])
    if op == "read":
        return {"value": sorted(ours)}
    if op == "save":
        return {"state": sorted(ours)[:8 if "short-save" in faults else None]}
    if op == "merge":
        theirs = set(request["state"])
        if "os-error" in faults and len(theirs) > 1:
            raise OSError(f"{object()} is full")
        if "chained" in faults and theirs:
            try:
                raise NotImplementedError
            finally:
                raise OSError
        if "unfinished" in faults and theirs:
            raise NotImplementedError
        if "os-error" in faults and theirs:
            raise OSError(f"{object()} is full")
        if "exit-4" in faults or "exit-5" in faults:
            os._exit(int(faults[0][-1]))
        sets[handle] = max(ours, theirs, key=len) if "larger" in faults else ours | theirs
    return {}
for line in sys.stdin:
    try:
        print(json.dumps(answer(json.loads(line))), flush=True)
    except Exception as error:
        if "replies" not in faults:
            raise
        print(json.dumps({"error": repr(error)}), flush=True)
"#;

/// Has a trace in which r01 makes so many adds and r02 one, and r02 then merges r01.
fn folder_with(adds: usize) -> Folder {
    let add = |replica, element| {
        let does = format!(r#"{{"action":"add","element":"e{element}"}}"#);
        format!(r#"{{"update":{{"replica":"{replica}","does":{does}}}}},"#)
    };
    let steps: String = (1..=adds).map(|element| add("r01", element)).collect();
    let steps = steps + &add("r02", 0) + r#"{"merge":{"replica":"r02","from":"r01"}}"#;
    let head = r#""format":"crdtkit-trace","version":1,"subject":"set","origin":"adapter""#;
    let folder = Folder::new();
    folder.write(
        "t.json",
        format!(r#"{{{head},"spec":"g-set","steps":[{steps}]}}"#),
    );
    folder.write("set.py", ADAPTER);
    folder
}

fn replay(faults: &str) -> String {
    format!("replay t.json --known k.json --adapter 'python3 -S set.py {faults}'")
}

#[test]
fn a_fault_that_needs_many_updates_does_not_excuse_one_that_needs_few() {
    let folder = folder_with(12);
    folder.run(&(replay("short-save") + " --accept"), 1);
    folder.run(&replay("short-save"), 0);
    let why = "not known: in entry 1 of k.json, `min-updates` is 9, and this story has 2";
    folder.run(&replay("short-save larger"), 1).prints(why);
    let run = "diff --seeds 0 --ops 4 --faults none --fail-fast --known k.json";
    (folder.run(&format!("{run} --adapter 'python3 -S set.py larger'"), 1))
        .prints("`min-updates` is 9, and this story has 2");
}

#[test]
fn one_crash_does_not_excuse_another() {
    for (accepted, new, field) in [
        ("unfinished", "os-error", "`error` \"NotImplementedError\""),
        (
            "os-error",
            "unfinished",
            "`error` \"OSError: <object object at *>",
        ),
        ("unfinished replies", "os-error replies", "`actual`"),
        ("unfinished", "chained", "`error`"),
        ("exit-4", "exit-5", "`actual`"),
        // Shrinking must not turn the new one into the known one.
        ("unfinished", "unfinished os-error", "`error`"),
        (
            "unfinished replies",
            "unfinished os-error replies",
            "`actual`",
        ),
    ] {
        let folder = folder_with(2);
        folder.run(&(replay(accepted) + " --accept"), 1);
        folder.run(&replay(accepted), 0);
        folder
            .run(&replay(new), 1)
            .prints(&format!("`ending` has the {field}"));
    }
}

#[test]
fn runs_that_accept_at_once_keep_each_others_entries_and_the_users() {
    let folder = Folder::new();
    folder.write("t.json", TRACE);
    // Each has read the file by the time that its adapter starts, and waits there.
    let script = r#"touch began-$2; until [ -e go ]; do sleep 0.05; done
        crdtkit serve ORSetDropsForeignTombstones |
            { read -r hello; echo "$hello" | sed "s/ORSetDropsForeignTombstones/$1/"; cat; }"#;
    folder.write("a.sh", script);
    let names = ["a 1", "b 2", "c 3", "a 4"];
    let runs = names.map(|name| {
        let line = format!("replay t.json --known k.json --accept --adapter 'sh a.sh {name}'");
        let mut command = folder.command(&line);
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    while !(1..=4).all(|number| folder.path(&format!("began-{number}")).exists()) {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let entry = r#"{"subject":"d","check":"oracle","steps":["add"],"reason":"by hand"}"#;
    let head = r#""format":"crdtkit-known","version":1"#;
    folder.write("k.json", format!(r#"{{{head},"failures":[{entry}]}}"#));
    folder.write("go", "");
    for mut run in runs {
        assert_eq!(run.wait().unwrap().code(), Some(1));
    }
    let file = folder.read("k.json");
    let counts =
        ["a", "b", "c"].map(|name| file.matches(&format!(r#""subject":"{name}""#)).count());
    assert!(
        counts[0] > 0 && counts == [counts[0]; 3] && file.contains(entry),
        "{file}"
    );
    assert!(!folder.path(".k.json.crdtkit-lock").exists());
}

#[test]
fn a_file_is_not_grown_until_it_cannot_be_read() {
    let folder = folder_with(1);
    let reason = "x".repeat((1 << 20) - 150);
    let entry =
        format!(r#"{{"subject":"d","check":"oracle","steps":["add"],"reason":"{reason}"}}"#);
    let file = format!(r#"{{"format":"crdtkit-known","version":1,"failures":[{entry}]}}"#);
    folder.write("k.json", &file);
    (folder.run(&(replay("larger") + " --accept"), 2)).complains("is left as it was");
    assert!(folder.read("k.json") == file);
}

#[test]
fn an_entry_that_only_a_saved_trace_meets_is_not_called_mended() {
    let folder = folder_with(12);
    std::fs::create_dir_all(folder.path("kept/set")).unwrap();
    // The fault shows only on an element that no seed draws.
    let trace = folder.read("t.json").replace("e0", "rare");
    folder.write("kept/set/t.json", trace);
    let faulty = ADAPTER.replace(
        r#"ours.add(request["element"])"#,
        r#"ours |= {request["element"]} - {"rare"}"#,
    );
    folder.write("set.py", faulty);
    let line = "diff --seeds 0 --ops 4 --faults none --adapter 'python3 -S set.py' --known k.json";
    folder.run(&format!("{line} --regressions kept --accept"), 1);
    let outcome = folder.run(&format!("{line} --regressions kept"), 0);
    assert!(
        !outcome
            .prints("KNOWN FAILURES")
            .stdout
            .contains("remove it")
    );
    folder.run(line, 0).prints("remove it");
}
