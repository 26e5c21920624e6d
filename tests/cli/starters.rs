//! The sync starters of `init`.

use crate::support::run;

#[test]
fn init_has_a_sync_starter_in_each_language() {
    for (language, name) in [("python", "Python"), ("node", "Node"), ("rust", "Rust")] {
        run(&format!("init {language} --sync"), 0).prints(&format!("{name} synced set"));
    }
    run("init python --sync --spec text", 2).complains("there is no sync starter for text");
}
