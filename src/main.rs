//! The `crdtkit` command.

fn main() {}
