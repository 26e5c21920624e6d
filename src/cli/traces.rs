//! Saving the traces of failures, and the commands that show them again.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::builtins;
use super::excuses::flags;
use super::terminal;
use super::words::file_argument;
use crdtkit_adapter::parent;
use crdtkit_harness::campaign::measurements::{Counterexample, Setup, SubjectSetup};
use crdtkit_harness::check::Check;
use crdtkit_harness::regressions::Regressions;
use crdtkit_harness::report::Commands;
use crdtkit_harness::saved::save_trace;
use crdtkit_harness::schedule::{Origin, Seeds, TraceFile, Workload};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct TracesArg {
    /// Where to save the trace of each failure; the folder is made only if there is one [default:
    /// crdtkit-traces]
    #[arg(long, value_name = "DIR")]
    traces: Option<PathBuf>,
    /// Under `--regressions`, traces are saved there instead.
    #[arg(skip)]
    pub regressions: Option<Regressions>,
}

impl TracesArg {
    fn folder(&self) -> &Path {
        (self.traces.as_deref()).unwrap_or(Path::new("crdtkit-traces"))
    }

    /// Fails before any work if the folder could never be made.
    pub fn check(&self) -> Result<()> {
        if let Some(folder) = &self.traces {
            super::paths::refuse_name("traces", folder)?;
        }
        let obstacle = self
            .folder()
            .ancestors()
            .find(|path| path.exists())
            .filter(|path| !path.is_dir());
        ensure!(
            obstacle.is_none(),
            "cannot save traces in {}: a file is in the way",
            self.folder().display()
        );
        Ok(())
    }

    /// Returns the command that replays the trace. The story is worth printing even if the trace
    /// cannot be saved, so that is only a warning.
    pub fn save(&self, trace: &TraceFile, check: Check, selector: Option<&str>) -> Option<String> {
        // An SDK's `check` gets no default folder, which would litter the project.
        if parent::is_connected() && self.traces.is_none() {
            return None;
        }
        let path = save_trace(self.folder(), trace, check)
            .map_err(|cause| terminal::warn(&format!("warning: {cause}")))
            .ok()?;
        let command = format!("crdtkit replay {}", file_argument(&path));
        Some(match selector {
            _ if trace.origin == Origin::BuiltIn => command,
            Some(selector) => format!("{command} {selector}"),
            None => format!("saved as {}", path.display()),
        })
    }
}

impl Commands for TracesArg {
    fn rerun(
        &self,
        setup: &Setup,
        subject: Option<&SubjectSetup>,
        seeds: &Seeds,
    ) -> Option<String> {
        // No command line reaches a subject that lives in the parent.
        if parent::is_connected() {
            return None;
        }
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
        if let Some(regressions) = &self.regressions {
            return regressions.replay(setup, found);
        }
        let flags =
            (!parent::is_connected()).then(|| flags(setup.known.as_ref(), &setup.switched_off));
        self.save(
            &found.trace,
            found.check,
            setup.subjects.first()?.selector.as_deref(),
        )
        .map(|command| command + &flags.unwrap_or_default())
    }
}
