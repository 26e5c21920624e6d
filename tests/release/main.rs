//! What was written against the first release, commit 4994051, run on today's code.
//!
//! A failure here is a broken promise, so mend the code and leave these files as they are. They
//! pin exit codes, verdicts and formats, and never the matrix's text or what a seed gives.
//!
//! The tests start this same binary as their adapters, which is why it has its own `main`.

mod adapter;
mod flags;
mod program;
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
        ["--as-program", task] => program::main(task),
        _ => return libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    }
    ExitCode::SUCCESS
}

fn trials() -> Vec<Trial> {
    trials![
        flags::of_the_gate,
        flags::of_explore,
        flags::of_advance,
        flags::of_adapters,
        flags::of_output,
        flags::of_the_small_commands,
        flags::that_are_refused,
        program::gates_its_own_types,
        program::serves_its_own_type,
        program::builds_values,
        program::uses_the_data_types,
        program::checks_its_own_model,
        protocol::an_adapter_without_features_gets_only_the_basics,
        protocol::an_adapter_with_features_gets_only_those,
        protocol::the_other_commands_keep_to_it,
        reports::open_whole,
        reports::shards_combine,
        reports::keep_every_field_and_its_type,
        states::open_whole,
        traces::of_built_in_types,
        traces::of_adapters,
        traces::of_pairs,
        traces::with_every_kind_of_step,
        traces::as_an_editor_may_save_them,
    ]
}
