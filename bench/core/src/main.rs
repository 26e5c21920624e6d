//! Times the core types beside their peers, and prints a Markdown table.
//!
//! `cargo run --release --manifest-path bench/core/Cargo.toml [GROUP…]`

mod deltas;
mod measure;
mod orswot;
mod trial;

use std::process::ExitCode;

const GROUPS: [(&str, fn()); 5] = [
    ("trial", trial::run),
    ("merge", orswot::merges),
    ("adds", orswot::adds),
    ("size", orswot::size_after_churn),
    ("deltas", deltas::run),
];

fn main() -> ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names = GROUPS.map(|(name, _)| name);
    if let Some(unknown) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("no group {unknown:?}; the groups are {}", names.join(", "));
        return ExitCode::from(2);
    }
    measure::print_header();
    for (name, run) in GROUPS {
        if asked.is_empty() || asked.iter().any(|asked| asked == name) {
            run();
        }
    }
    ExitCode::SUCCESS
}
