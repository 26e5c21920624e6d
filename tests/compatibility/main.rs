//! What must outlive a release: the files that it stored, and version 1 of the adapter protocol.
//!
//! `samples/VERSION` holds files as that release wrote them, or as a user did and it accepted them.
//! Never edit one: a failure here is a broken promise. The tests pin exit codes, verdicts and
//! formats, and never the matrix's text or what a seed gives.
//!
//! The tests start this same binary as their adapters, which is why it has its own `main`.

mod adapter;
mod known;
mod protocol;
mod reports;
mod states;
mod support;
mod traces;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    let args = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["--as-adapter", spec, ref options @ ..] => adapter::main(spec, options),
        _ => return libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    }
    ExitCode::SUCCESS
}

fn trials() -> Vec<Trial> {
    trials![
        known::entries_excuse_their_failures,
        known::accepting_keeps_the_stored_entries,
        protocol::an_adapter_without_features_gets_only_the_basics,
        protocol::an_adapter_with_features_gets_only_those,
        protocol::the_other_commands_keep_to_it,
        reports::open_whole,
        reports::shards_combine,
        reports::keep_every_field_and_its_type,
        states::open_whole,
        traces::of_built_in_types,
        traces::of_adapters,
        traces::of_served_types,
        traces::of_pairs,
        traces::of_mixed_clusters,
        traces::written_by_hand,
        traces::with_every_kind_of_gossip_step,
        traces::as_an_editor_may_save_them,
    ]
}
