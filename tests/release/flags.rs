//! Every flag of every command, with its exit code.

use std::fs;

use serde_json::Value;

use crate::support::{Folder, json};

const TYPES: &str = "ORSet,PNCounter,LWWRegister,Orswot,MVRegister,ORMap";
const GREEN_TRACE: &str = "sample:traces/every-step.json";
const ADAPTER: &str = "--adapter adapter:register,load";

pub fn of_the_gate() {
    let folder = Folder::new();
    let faults = "delay,reorder,duplicate,loss,partition,restart,join,skew,tie";
    let sizes = "--replicas 4 --ops 30 --rounds 3 --elements 4";
    folder.expect(0, "run --seeds 0..16");
    folder.expect(0, &format!("diff --type {TYPES} --seeds 0..=1,7 -j 2"));
    folder.expect(0, "diff --type ORSet --type ORMap --seeds 7 --faults none");
    folder.expect(1, "diff --type Orswot --faults default,stale-restart");
    for command in ["run", "mutants", "diff"] {
        let gate = format!("{command} --type LWWRegister");
        folder.expect(0, &format!("{gate} {sizes} --faults {faults} --jobs 1"));
        for share in 1..=2 {
            let shard = format!("--shard {share}/2 --json {share}.json");
            folder.expect(0, &format!("{gate} --seeds 0..16 -j2 {shard}"));
        }
        folder.expect(0, "combine 2.json 1.json");
        let red = format!("{gate} --inject LWWLastArgumentWins");
        folder.expect(1, &format!("{red} --traces {command}"));
        folder.expect(1, &format!("replay {command}"));
        folder.expect(0, &format!("replay {command} --type LWWRegister"));
        // Red, since how much a green run shows in a given time varies.
        folder.expect(1, &format!("{red} --duration 300ms"));
    }

    let listed = folder.expect(0, "mutants --list");
    let names = include_str!("samples/mutants.txt");
    for name in names.lines() {
        assert!(listed.contains(name), "`mutants --list` lacks {name}");
    }
    folder.expect(0, "mutants ORSetNoOpMerge PNCounterSumMerge");
}

pub fn of_explore() {
    let folder = Folder::new();
    let small = "--replicas 2 --updates 2 --elements 1 --merges 2";
    folder.expect(0, &format!("explore {small} --stale 0 --jobs 2"));
    let budgets = "--max-states 1000000 --max-memory 512M";
    folder.expect(0, &format!("explore ORSet {small} --stale 1 {budgets} -j1"));
    folder.expect(3, "explore ORSet --max-states 5");
    folder.expect(3, "explore ORMap --updates 8 --merges 8 --max-memory 1M");
    folder.expect(1, "explore ORSetNoOpMerge");
    folder.expect(1, "replay crdtkit-traces");
    folder.expect(1, "explore --inject PNCounterSumMerge --traces found");
    folder.expect(1, "replay found");
    folder.expect(0, "replay found --inject PNCounter");
}

pub fn of_advance() {
    let folder = Folder::new();
    let listed = folder.expect(0, "advance --list");
    for name in include_str!("samples/advance.txt").lines() {
        assert!(listed.contains(name), "`advance --list` lacks {name}");
    }
    for (code, flags) in [
        (0, "--max-pushers 2 --jobs 2"),
        (0, "--only ^ordered2 -j1"),
        (0, "ordered2 --no-reduce --max-memory 1G"),
        (0, "ordered2 --attempts 2 --ladder 1 --threshold 2"),
        (0, "ordered2 --depth 100"),
        (0, "ordered2 --simulate --samples 500 --steps 40 --seed 1"),
        (3, "ordered2 --max-states 5"),
        (1, "gapNoopAny2 --variant unguarded"),
        (1, "gapNoopAny2 --variant unguarded --variant old-conflict"),
        (0, "--store atomic --head 3 --pusher 6/3 --pusher 4/any"),
        (0, "--store ordered --head 0 --pusher 1/0"),
        (0, "--store ledger --head 0 --pusher 1/0"),
        (0, "--store http --head 0 --pusher 1/0"),
    ] {
        folder.expect(code, &format!("advance {flags}"));
    }
}

pub fn of_adapters() {
    let folder = Folder::new();
    let trace = "sample:traces/adapter/register.json";
    for command in [
        "run --ops 12",
        "mutants --ops 12",
        "diff --ops 12 --seeds 0..4",
        "explore --replicas 2 --updates 2 --merges 2",
        &format!("replay {trace}"),
    ] {
        let limits = "--timeout 30s --hello-timeout 1m --log-protocol log";
        folder.expect(0, &format!("{command} {ADAPTER} {limits}"));
        assert!(folder.read("log").contains("hello"), "{command}");
        fs::remove_file(folder.path("log")).unwrap();
        folder.expect(1, &format!("{command} {ADAPTER},broken"));
        folder.expect(2, &format!("{command} --adapter ./no-such-program"));
    }
    let diff = "diff --ops 12 --seeds 0..4 --adapter adapter:or-set";
    folder.expect(0, &format!("{diff} --against serve:ORSet"));
    folder.expect(1, &format!("{diff} --against serve:ORSetNoOpMerge"));
    for name in TYPES.split(',') {
        folder.expect(
            0,
            &format!("diff --ops 12 --seeds 0..4 --adapter serve:{name}"),
        );
    }
}

pub fn of_output() {
    for command in [
        "run --type LWWRegister --ops 20",
        "mutants LWWLastArgumentWins --ops 20",
        "diff --type LWWRegister --ops 20",
        "explore ORSet --replicas 2 --updates 2 --merges 2",
        &format!("replay {GREEN_TRACE}"),
        "combine sample:reports/run-green.json",
        "advance ordered2",
    ] {
        let folder = Folder::new();
        let files = "--out matrix --json json --junit junit --html html";
        let printed = folder.expect(0, &format!("{command} {files} --color never"));
        assert_eq!(printed, folder.read("matrix"), "{command}");
        assert_eq!(json(folder.path("json"))["verdict"], "pass", "{command}");
        assert!(folder.read("junit").contains("<testcase"), "{command}");
        assert!(folder.read("html").contains("<html"), "{command}");
        assert!(!folder.path("crdtkit-traces").exists(), "{command}");

        let checked = format!("{command} --out matrix --check matrix --color always");
        assert!(folder.expect(0, &checked).contains('\x1b'), "{command}");
        fs::write(folder.path("matrix"), "stale\n").unwrap();
        let stale = format!("{command} --check matrix --json - --color auto");
        let report: Value = serde_json::from_str(&folder.expect(1, &stale)).unwrap();
        assert_eq!(report["verdict"], "fail", "{command}");
    }
}

pub fn of_the_small_commands() {
    let folder = Folder::new();
    let prints = |line: &str, text| assert!(folder.expect(0, line).contains(text), "{line}");
    for line in ["--help", "-h", "help", "help run", "--version", "-V"] {
        prints(line, "crdtkit");
    }
    let commands = "run mutants diff explore replay combine init serve advance completions";
    for command in commands.split(' ') {
        prints(&format!("{command} --help"), command);
        prints(&format!("{command} -h"), command);
    }
    for language in ["python", "node", "rust"] {
        prints(&format!("init {language}"), "hello");
    }
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        prints(&format!("completions {shell}"), "crdtkit");
    }
}

pub fn that_are_refused() {
    let folder = Folder::new();
    for line in [
        "no-such-command",
        "run --no-such-flag",
        "run --seeds x",
        "run --type NoSuchType",
        "run --shard 3/2",
        "run --json no-such-folder/report.json",
        "mutants NoSuchMutant",
        "diff --faults no-such-fault",
        "explore NoSuchType",
        "replay no-such-file.json",
        "replay sample:reports/run-green.json",
        "combine sample:traces/every-step.json",
        "init no-such-language",
        "serve NoSuchType",
        "advance noSuchInstance",
        "completions no-such-shell",
    ] {
        folder.expect(2, line);
    }
}
