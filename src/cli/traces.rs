//! Saving the traces of failures, and the commands that show them again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;

use super::builtins;
use super::excuses::flags;
use super::files::{Destination, read_text};
use super::terminal;
use super::words::quote;
use crdtkit_harness::campaign::measurements::{Counterexample, Setup, SubjectSetup};
use crdtkit_harness::check::Check;
use crdtkit_harness::report::Commands;
use crdtkit_harness::saved::trace_path;
use crdtkit_harness::schedule::{Origin, Seeds, TraceFile, Workload};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct TracesArg {
    /// Where to save the trace of each failure; the folder is made only if there is one
    #[arg(long, value_name = "DIR", default_value = "crdtkit-traces")]
    traces: PathBuf,
}

impl TracesArg {
    /// Fails before any work if the folder could never be made.
    pub fn check(&self) -> Result<()> {
        let obstacle = self
            .traces
            .ancestors()
            .find(|path| path.exists())
            .filter(|path| !path.is_dir());
        ensure!(
            obstacle.is_none(),
            "cannot save traces in {}: a file is in the way",
            self.traces.display()
        );
        Ok(())
    }

    /// Returns the command that replays the trace. The story is worth printing even if the trace
    /// cannot be saved, so that is only a warning.
    pub fn save(&self, trace: &TraceFile, check: Check, selector: Option<&str>) -> Option<String> {
        let path = self
            .write(trace, check)
            .map_err(|error| terminal::warn(&format!("warning: {error:#}")))
            .ok()?;
        let mut command = format!("crdtkit replay {}", quote(&path.to_string_lossy()));
        command.extend(
            selector
                .filter(|_| trace.origin != Origin::BuiltIn)
                .map(|selector| format!(" {selector}")),
        );
        Some(command)
    }

    fn write(&self, trace: &TraceFile, check: Check) -> Result<PathBuf> {
        trace
            .check_size()
            .map_err(|cause| anyhow!("no trace is saved: {cause}"))?;
        let json = trace.to_json();
        let path = trace_path(&self.traces, trace, check, |path| holds(path, &json));
        if path.exists() {
            return Ok(path);
        }
        std::fs::create_dir_all(&self.traces)
            .with_context(|| format!("cannot create {}", self.traces.display()))?;
        Destination::new(&path)?.write(&json)?;
        Ok(path)
    }
}

/// Whether the file holds this trace, in any layout.
fn holds(path: &Path, json: &str) -> bool {
    path.is_file()
        && read_text(path, TraceFile::LARGEST_MIB).is_ok_and(|text| {
            text == json || TraceFile::from_json(&text).is_ok_and(|kept| kept.to_json() == json)
        })
}

impl Commands for TracesArg {
    fn rerun(
        &self,
        setup: &Setup,
        subject: Option<&SubjectSetup>,
        seeds: &Seeds,
    ) -> Option<String> {
        let is_pair = subject.is_some_and(|subject| subject.origin == Origin::Pair);
        let mut command = format!(
            "crdtkit {} --seeds {seeds}",
            if is_pair { "diff" } else { "run" }
        );
        if let Some(subject) = subject {
            command += &format!(" {}", subject.selector.as_ref()?);
        } else {
            // Only built-in types run several at a time.
            let names = setup.subjects.iter().map(|it| (&*it.label, &*it.name));
            command += &format!(" {}", builtins::selector(&Vec::from_iter(names)));
        }
        let (ours, usual) = (&setup.workload, Workload::default());
        for (flag, size, usual) in [
            ("replicas", ours.replicas, usual.replicas),
            ("ops", ours.ops, usual.ops),
            ("rounds", ours.rounds, usual.rounds),
            ("elements", ours.elements, usual.elements),
        ] {
            if size != usual {
                command += &format!(" --{flag} {size}");
            }
        }
        if ours.faults != usual.faults {
            command += &format!(" --faults {}", ours.fault_list());
        }
        Some(command + &flags(setup.known.as_ref(), &setup.switched_off))
    }

    fn replay(&self, setup: &Setup, found: &Counterexample) -> Option<String> {
        self.save(
            &found.trace,
            found.check,
            setup.subjects.first()?.selector.as_deref(),
        )
        .map(|command| command + &flags(setup.known.as_ref(), &setup.switched_off))
    }
}
