//! Memory stays within what was asked for, or what the job needs.

use std::process::Stdio;
use std::time::Duration;

use crate::support::Folder;

/// The exit code, and the peak resident memory in KiB as last seen.
fn peak(folder: &Folder, line: &str) -> (i32, u64) {
    let mut child = folder.command(line).stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0;
    loop {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = size.map_or(peak, |size| {
            size.trim_end_matches("kB").trim().parse().unwrap()
        });
        if let Some(status) = child.try_wait().unwrap() {
            return (status.code().unwrap(), peak);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn explore_keeps_its_budget_of_memory() {
    let folder = Folder::new();
    // A counter whose every read is padded to 100 kB.
    folder.write(
        "mock.sh",
        r#"read line; echo '{"name":"big","spec":"custom","features":["load"],"updates":[{"action":"increment","amount":1},{"action":"decrement","amount":1000},{"action":"increment","amount":37}]}'
        pad=$(head -c 100000 /dev/zero | tr '\0' x)
        crdtkit serve PNCounter | sed -u -e 's/^{"delta".*/{}/' -e "s/^{\"value\":\(.*\)}/{\"value\":\"\1$pad\"}/""#,
    );
    let (_, idle) = peak(
        &folder,
        "explore --adapter 'sh mock.sh' -j2 --max-states 50",
    );
    for (subject, mebibytes) in [("--adapter 'sh mock.sh'", 4), ("ORMap", 20)] {
        let (code, used) = peak(
            &folder,
            &format!("explore {subject} -j2 --max-memory {mebibytes}M"),
        );
        assert_eq!(code, 3, "{subject}");
        assert!(
            used.saturating_sub(idle) < mebibytes * 1280,
            "{subject}: {used} KiB, from {idle}"
        );
    }
}

#[test]
fn replay_does_not_keep_every_read_whole() {
    let folder = Folder::new();
    let add = |n| {
        format!(
            r#"{{"update":{{"replica":"r01","does":{{"action":"add","element":"{n}{}"}}}}}}"#,
            "x".repeat(8000)
        )
    };
    let steps: Vec<_> = (0..200).map(add).collect();
    let head = r#""format":"crdtkit-trace","version":1,"subject":"ORSet","origin":"built-in","spec":"or-set""#;
    folder.write(
        "t.json",
        format!(r#"{{{head},"steps":[{}]}}"#, steps.join(",")),
    );
    // The reads add up to 160 MB, and so do the values that they are held to.
    let (code, used) = peak(&folder, "replay t.json");
    assert_eq!(code, 0);
    assert!(used < 100 << 10, "{used} KiB");
}
