//! The only test that the mutants of a merge meet: the gate itself, with its default seeds.

use std::process::Command;

#[test]
fn the_gate_is_green() {
    let status = Command::new(env!("CARGO_BIN_EXE_crdtkit"))
        .arg("run")
        .status()
        .unwrap();
    assert!(status.success(), "crdtkit run ended with {status}");
}
