//! The sync and stack starters of `init`.

use crate::support::run;

#[test]
fn init_has_a_sync_starter_in_each_language() {
    for (language, name) in [("python", "Python"), ("node", "Node"), ("rust", "Rust")] {
        run(&format!("init {language} --sync"), 0).prints(&format!("{name} synced set"));
    }
    run("init python --sync --spec text", 2).complains("there is no sync starter for text");
}

#[test]
fn init_has_a_stack_starter_for_each_sdk_with_a_simulated_process() {
    run("init node --stack", 0).prints("extends Stack");
    run("init python --stack", 0).prints("Stack):");
    run("init rust --stack", 2).complains("there is no stack starter for Rust");
    run("init node --stack --spec text", 2).complains("cannot be used with");
}

#[cfg(unix)]
#[test]
fn the_python_sync_starter_passes_until_it_skips_its_handshake() {
    let folder = crate::support::Folder::new();
    let starter = folder.run("init python --sync", 0).stdout;
    let gate = "run --seeds 0..1 --fail-fast --adapter 'python3 adapter.py'";
    folder.write("adapter.py", &starter);
    folder.run(gate, 0);
    let catch_up = r#"lacking(message["have"], self.log)"#;
    folder.write("adapter.py", starter.replace(catch_up, "[]"));
    folder.run(gate, 1).prints("oracle");
}
