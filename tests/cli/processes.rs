//! Adapters as processes: signals, limits on lines, and how the command is read.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{BINARY, Folder, Outcome};

/// A wrapper and its child, which heed neither the end of their input nor a polite signal.
const STUBBORN: &str = "trap '' HUP INT QUIT TERM; sleep 600 & read hello; echo $$ $! > pids; wait";
/// Runs its arguments, whichever signals the tests were started to ignore.
const WITH_DEFAULT_SIGNALS: &str = "import os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])";

fn wait_until(mut condition: impl FnMut() -> bool) {
    let holds = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(holds, "gave up waiting");
}

fn is_alive(pid: &str) -> bool {
    let ps = Command::new("ps").args(["-o", "stat=", "-p", pid]).output();
    !matches!(ps.unwrap().stdout.trim_ascii().first(), None | Some(b'Z'))
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn wait_for_file(folder: &Folder, name: &str) {
    wait_until(|| {
        folder
            .path(name)
            .metadata()
            .is_ok_and(|file| file.len() > 0)
    });
}

fn start(command: &mut Command) -> Child {
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[test]
fn no_signal_leaves_an_adapter_or_its_child() {
    for (sent, code) in [
        (Signal::HUP, None),
        (Signal::QUIT, None),
        (Signal::KILL, None),
        (Signal::INT, Some(3)),
        (Signal::TERM, Some(3)),
    ] {
        let folder = Folder::new();
        folder.write("mock.sh", STUBBORN);
        let mut command = Command::new("python3");
        command.args([
            "-c",
            WITH_DEFAULT_SIGNALS,
            BINARY,
            "run",
            "--adapter",
            "sh mock.sh",
        ]);
        let mut child = start(command.current_dir(folder.path("")));
        wait_for_file(&folder, "pids");
        let pids = folder.read("pids");
        assert!(pids.split_whitespace().all(is_alive));
        signal(&child, sent);
        assert_eq!(child.wait().unwrap().code(), code, "{sent:?}");
        wait_until(|| !pids.split_whitespace().any(is_alive));
    }
}

#[test]
fn under_nohup_a_hangup_ends_nothing() {
    let folder = Folder::new();
    let script =
        r#"echo $$ > pids; until [ -e go ]; do sleep 0.1; done; exec "$CRDTKIT" serve ORSet"#;
    folder.write("mock.sh", script);
    let mut command = Command::new("nohup");
    command.args([BINARY, "diff", "--seeds", "0", "--adapter", "sh mock.sh"]);
    let mut child = start(command.env("CRDTKIT", BINARY).current_dir(folder.path("")));
    wait_for_file(&folder, "pids");
    signal(&child, Signal::HUP);
    folder.write("go", "");
    let status = child.wait().unwrap();
    assert_eq!((status.code(), status.signal()), (Some(0), None));
}

#[test]
fn sigterm_ends_a_command_that_is_blocked() {
    let folder = Folder::new();
    // Nobody reads the log, and the adapter's first line is more than a pipe holds.
    let mkfifo = Command::new("mkfifo").arg(folder.path("log")).status();
    assert!(mkfifo.unwrap().success());
    folder.write("mock.sh", "head -c 2000000 /dev/zero; echo; sleep 600");
    let child = start(&mut folder.command("run --adapter 'sh mock.sh' --log-protocol log"));
    let mut log = std::fs::File::open(folder.path("log")).unwrap();
    std::io::Read::read_exact(&mut log, &mut [0; 1000]).unwrap();
    signal(&child, Signal::TERM);
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!(outcome.complains("did not wind up in time").code, 3);
}

#[test]
fn the_limit_on_a_line_is_exact() {
    const STATED: usize = 16 << 20;
    let folder = Folder::new();
    let head = r#""format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter""#;
    let step = r#"{"update":{"replica":"r01","does":{"action":"add","element":"a"}}}"#;
    folder.write(
        "t.json",
        format!(r#"{{{head},"spec":"or-set","steps":[{step}]}}"#),
    );
    folder.write("mock.sh", "read line; cat hello; exec crdtkit serve ORSet");
    for end in ["\n", "\r\n"] {
        for (length, code) in [(STATED, 0), (STATED + 1, 2)] {
            let hello = r#"{"name":"mock","spec":"or-set","features":["delta"]}"#;
            folder.write(
                "hello",
                [hello, &" ".repeat(length - hello.len()), end].concat(),
            );
            let outcome = folder.run("replay t.json --adapter 'sh mock.sh'", code);
            assert_eq!(outcome.stderr.contains("past the limit"), code == 2);
        }
    }
}

#[test]
fn a_flood_on_stderr_does_not_put_off_the_timeout() {
    let folder = Folder::new();
    folder.write("mock.sh", "yes flood >&2");
    let outcome = folder.run("run --adapter 'sh mock.sh' --hello-timeout 1s", 2);
    outcome.complains("no reply within 1s").complains("flood");
    assert!(outcome.stderr.lines().count() < 20);
}

#[test]
fn the_python_starter_reads_utf_8_in_any_locale() {
    let folder = Folder::new();
    folder.write("adapter.py", folder.run("init python", 0).stdout);
    let requests = r#"{"op":"new","handle":0,"replica":"r01"}
        {"op":"update","handle":0,"action":"add","element":"é😀"}
        {"op":"read","handle":0}"#;
    folder.write("requests", requests);
    for setting in ["PYTHONIOENCODING=cp1252", "LC_ALL=C PYTHONUTF8=0"] {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{setting} python3 adapter.py < requests")]);
        let outcome = Outcome::from(command.current_dir(folder.path("")).output().unwrap());
        outcome.prints(r#"{"value":["\u00e9\ud83d\ude00"]}"#);
    }
}

#[test]
fn nothing_in_the_command_is_expanded() {
    let folder = Folder::new();
    folder.write("mock.sh", r#"printf '[%s]' "$@""#);
    folder
        .run(r#"run --adapter 'sh mock.sh $HOME ~ *.sh "a b" "|" c'"#, 2)
        .complains("[$HOME][~][*.sh][a b][|][c]");
}

#[cfg(target_os = "linux")]
#[test]
fn an_adapter_has_the_batch_policy_and_the_users_niceness() {
    let folder = Folder::new();
    folder.write("mock.sh", "ps -o cls=,ni= -p $$ > policy");
    let mut command = Command::new("nice");
    command.args(["-n", "3", BINARY, "run", "--adapter", "sh mock.sh"]);
    command.current_dir(folder.path("")).output().unwrap();
    let niceness = (rustix::process::getpriority_process(None).unwrap() + 3).min(19);
    let policy = folder.read("policy");
    let policy: Vec<_> = policy.split_whitespace().collect();
    assert_eq!(policy, ["B", &niceness.to_string()]);
}
