//! A crdtkit adapter: one JSON request per line in, one JSON reply per line out.
//!
//! Save it as src/main.rs of a `cargo new` project, and there run:
//!
//!     cargo add serde_json serde --features serde/derive
//!     crdtkit run --adapter 'cargo run --quiet --release'
//!
//! Stdout carries the protocol, so log with `eprintln!`, never `println!`.
