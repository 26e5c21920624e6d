//! The gate as a library call, for a Rust type's own tests.

use std::io::Write;
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::campaign::Campaign;
use crate::campaign::measurements::{Measurements, Scope};
use crate::campaign::suite::{Body, Role, Suite, Variant};
use crate::known::{Entry, Known};
use crate::regressions::{Regressions, Replayed, USUAL_ROOT};
use crate::report::render::{printable, text};
use crate::report::{Commands, Report, Status, matrix};
use crate::schedule::{Seeds, Workload};
use crate::spec::Profile;
use crate::subject::heartbeat::{Monitor, Stall};
use crate::subject::{Behaviour, Crdt, Factory, Peer, PeerMethods, SubjectError};

/// After this long on one request, the user is told where the subject is.
const STALL_WARNING: Duration = Duration::from_secs(60);

/// Runs the whole gate on `T`, and prints the matrix. [`Gate`] has the options.
///
/// All replicas live in the test's process, so it cannot tell if they count on a shared `static`.
/// Under [`serve`](crate::serve), some schedules run in two processes.
///
/// The shrunk trace of a failure is saved in `crdtkit-regressions/NAME/`, beside the manifest of
/// the crate under test, and the traces there are replayed before any seed.
///
/// # Panics
///
/// With the shrunk story of the first failure that it finds, unless every claim holds.
#[track_caller]
pub fn check<T: Crdt>() {
    Gate::of::<T>().check();
}

/// The gate for one Rust type, with more seeds or with mutants of your own.
#[must_use = "a gate does nothing until `check` is called"]
pub struct Gate {
    suite: Suite,
    seeds: Range<u64>,
    timeout: Option<Duration>,
    known: Option<PathBuf>,
    skipped: Vec<String>,
    fails_fast: bool,
    is_verbose: bool,
    regressions: Option<Regressions>,
    /// The name of the type, which tells its saved traces from those of a namesake.
    owner: &'static str,
}

impl Gate {
    /// Seeds `0..16`, and the sabotage that any subject gets.
    pub fn of<T: Crdt>() -> Self {
        Self::new::<T>(Behaviour::<T>::profile(), Behaviour::<T>::REAL.factory())
    }

    /// As [`Self::of`], for a type that makes its own messages.
    pub fn of_peer<P: Peer>() -> Self {
        Self::new::<P>(
            PeerMethods::<P>::profile(),
            PeerMethods::<P>::REAL.factory(),
        )
    }

    fn new<T>(profile: Profile, factory: Factory) -> Self {
        let suite = Suite::sabotaged(profile, factory);
        let owner = std::any::type_name::<T>();
        // Cargo sets this while it tests a crate. A test that was built earlier may be run without.
        let folder = std::env::var_os("CARGO_MANIFEST_DIR");
        let has_root = folder.is_some() || Path::new(USUAL_ROOT).is_dir();
        let package = PathBuf::from(folder.unwrap_or_default());
        Self {
            regressions: has_root.then(|| Regressions::of_crate(&package, &suite, owner)),
            owner,
            known: None,
            skipped: Vec::new(),
            fails_fast: true,
            is_verbose: false,
            suite,
            seeds: 0..Seeds::ENOUGH,
            timeout: None,
        }
    }

    /// Fails if one call of the type takes longer than this. Without it, a call that takes a
    /// minute is only reported on stderr. The stuck thread runs on until the process ends.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
    }

    /// Runs these seeds.
    pub fn seeds(self, seeds: Range<u64>) -> Self {
        Self { seeds, ..self }
    }

    /// Runs the cheapest schedules first, and panics at the first shrunk counterexample. A type
    /// that passes has met the whole gate. This is the default.
    pub fn fail_fast(mut self) -> Self {
        self.fails_fast = true;
        self
    }

    /// Goes on after a failure, to fill the whole matrix and tell a story for each failed check.
    pub fn keep_going(mut self) -> Self {
        self.fails_fast = false;
        self
    }

    /// Prints every row of the matrix, in place of its summary.
    pub fn verbose(mut self) -> Self {
        self.is_verbose = true;
        self
    }

    /// Accepts the failures that this file lists: they are printed as known, and do not panic. The
    /// panic for any other failure ends with the entries that would accept it, so an empty file
    /// is a start. With [`Self::keep_going`], one run proposes the entries for all failures.
    /// There is one such file, so a second call replaces the first.
    pub fn known(mut self, file: impl Into<PathBuf>) -> Self {
        self.known = Some(file.into());
        self
    }

    /// Switches off the check or rule of this name, which then shows as skipped.
    pub fn skip(mut self, check: &str) -> Self {
        self.skipped.push(check.into());
        self
    }

    /// Saves and replays this type's traces in this folder, not in `crdtkit-regressions/NAME/`
    /// or that of an earlier call.
    pub fn regressions(mut self, folder: impl Into<PathBuf>) -> Self {
        self.regressions = Some(Regressions::in_folder(
            folder.into(),
            Some(self.owner.into()),
        ));
        self
    }

    /// Neither saves nor replays traces.
    pub fn no_regressions(mut self) -> Self {
        self.regressions = None;
        self
    }

    /// Adds a deliberately broken version of the type, which the checks must catch. It meets the
    /// real type's schedules, so only the name in its profile is used.
    pub fn mutant<M: Crdt>(self) -> Self {
        self.with_mutant(M::profile().name, false, Behaviour::<M>::REAL.factory())
    }

    /// As [`Self::mutant`], after [`Self::of_peer`].
    pub fn peer_mutant<M: Peer>(self) -> Self {
        self.with_mutant(M::profile().name, true, PeerMethods::<M>::REAL.factory())
    }

    fn with_mutant(mut self, name: String, is_peer: bool, factory: Factory) -> Self {
        // It would fail at its first request, and so count as caught.
        if is_peer != self.suite.profile.is_sync() {
            let cause = "`peer_mutant` goes with `Gate::of_peer`, and `mutant` with `Gate::of`";
            self.suite.profile.objection = Some(format!("the mutant `{name}` cannot run: {cause}"));
        }
        let body = Body::Own(factory);
        self.suite.variants.push(Variant {
            name,
            about: "",
            role: Role::Broken(&[]),
            needs: &[],
            body,
        });
        self
    }

    /// Runs the gate and prints the matrix.
    ///
    /// # Panics
    ///
    /// As [`check`] does; and if the profile is invalid, the seeds are none, two mutants share
    /// a name, a skipped check is unknown, or a saved trace or the file of known failures is broken.
    #[track_caller]
    pub fn check(self) {
        match self.run() {
            Ok(matrix) => println!("{matrix}"),
            Err(complaint) => panic!("{complaint}"),
        }
    }

    fn run(mut self) -> Result<String, String> {
        let (timeout, regressions) = (self.timeout, self.regressions.take());
        // The test runner holds back what `eprintln!` prints until the test ends.
        let warn = |warning: &str| _ = writeln!(std::io::stderr(), "{warning}");
        let is_verbose = self.is_verbose;
        let campaign = self.campaign()?;
        let mut commands: &dyn Commands = &();
        let mut replayed = Replayed::default();
        if let Some(regressions) = &regressions {
            replayed = replay_saved(regressions, &campaign, is_verbose, timeout, warn)?;
            commands = regressions;
        }
        let mut measurements = watched(campaign, STALL_WARNING, timeout, warn)?;
        measurements.saved.clone_from(&replayed.tally);
        let mut report = replayed.add_to(matrix::report(&measurements, commands));
        report.opens_steps = is_verbose;
        let summary = matrix::summary(&measurements, &report, Some("`Gate::verbose` says why"));
        let matrix = text::for_test(if is_verbose { &report } else { &summary });
        if report.verdict() == Status::Pass {
            return Ok(matrix);
        }
        let known = measurements.setup.known.as_ref();
        Err(matrix + &how_to_accept(known, &measurements.tally.known.proposed))
    }

    fn campaign(self) -> Result<Campaign, String> {
        let Self {
            mut suite, seeds, ..
        } = self;
        suite.profile.skip(&crate::check::to_skip(&self.skipped)?);
        let known = self.known.as_deref().map(Known::read).transpose()?;
        suite.profile.validate()?;
        (known.iter()).try_for_each(|it| it.refuse_slips(&suite.name, &suite.profile))?;
        let names: Vec<_> = suite
            .variants
            .iter()
            .map(|variant| variant.name.clone())
            .collect();
        if let Some(twice) = (1..names.len()).find(|&index| names[..index].contains(&names[index]))
        {
            return Err(format!("two mutants are named `{}`", names[twice]));
        }
        Ok(Campaign {
            scope: Scope::Run,
            suites: vec![suite],
            variant_order: names,
            left_out: 0,
            tells_stories: false,
            known: known.map(|known| Known {
                proposes_entries: true,
                ..known
            }),
            seeds: format!("{seeds:?}").parse()?,
            workload: Workload::default(),
            shard: None,
            duration: None,
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get),
            fails_fast: self.fails_fast,
            monitor: None,
        })
    }
}

fn how_to_accept(known: Option<&Known>, proposed: &[Entry]) -> String {
    let Some(known) = known.filter(|_| !proposed.is_empty()) else {
        return String::new();
    };
    let json = known.to_json_with(proposed);
    let lines: String = json.lines().map(|line| printable(line) + "\n").collect();
    let file = printable(&known.file);
    // Another test may propose a whole file too, without these entries.
    format!(
        "\nTo accept these failures, add the last {} of these entries to {file}. If no other test \
         adds to it, make it read:\n{lines}",
        proposed.len()
    )
}

/// Fails unless every saved trace passes.
fn replay_saved(
    regressions: &Regressions,
    campaign: &Campaign,
    is_verbose: bool,
    timeout: Option<Duration>,
    warn: impl FnMut(&str),
) -> Result<Replayed, String> {
    let suite = campaign.suites[0].clone();
    let known = campaign.known.clone().unwrap_or_default();
    let saved = Arc::new(regressions.load(&suite)?);
    let place = |index: u64| saved.traces[index as usize].0.display().to_string();
    let (name, theirs) = (suite.name.clone(), saved.clone());
    let work = move |monitor: Arc<Monitor>| theirs.replay(&suite, known, |it| monitor.enter(it));
    let replayed = watch(&name, work, place, STALL_WARNING, timeout, warn)?;
    let advice = how_to_accept(campaign.known.as_ref(), &replayed.proposed);
    match replayed.failing() {
        Some(report) => Err(text::for_test(&Report {
            opens_steps: is_verbose,
            ..report.clone()
        }) + &advice),
        None => Ok(replayed),
    }
}

fn watched(
    mut campaign: Campaign,
    warn_after: Duration,
    timeout: Option<Duration>,
    warn: impl FnMut(&str),
) -> Result<Measurements, String> {
    let name = campaign.suites[0].name.clone();
    let work = move |monitor| {
        campaign.monitor = Some(monitor);
        campaign.run(&|_| {})
    };
    watch(
        &name,
        work,
        |seed| format!("seed {seed}"),
        warn_after,
        timeout,
        warn,
    )
}

/// Does the work on another thread, so that this one can tell when the subject is stuck.
fn watch<T: Send + 'static>(
    name: &str,
    work: impl FnOnce(Arc<Monitor>) -> Result<T, SubjectError> + Send + 'static,
    place: impl Fn(u64) -> String,
    warn_after: Duration,
    timeout: Option<Duration>,
    mut warn: impl FnMut(&str),
) -> Result<T, String> {
    let (name, monitor) = (printable(name), Arc::<Monitor>::default());
    let (running, ended) = mpsc::channel::<()>();
    let theirs = monitor.clone();
    let worker = std::thread::spawn(move || {
        let _running = running;
        work(theirs)
    });
    let tick = (timeout.unwrap_or(warn_after).min(warn_after) / 20).max(Duration::from_millis(1));
    let mut told = None;
    while ended.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
        let Some(Stall { seed, step, lasted }) = monitor.longest_stall() else {
            continue;
        };
        let complaint = |limit| {
            format!(
                "crdtkit: {name} or a mutant of it has made no progress for {limit:?}, at {}, step {step}",
                place(seed)
            )
        };
        if let Some(timeout) = timeout.filter(|&timeout| lasted >= timeout) {
            return Err(complaint(timeout));
        } else if lasted >= warn_after && told.replace((seed, step)) != Some((seed, step)) {
            warn(&complaint(warn_after));
        }
    }
    let outcome = worker
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    outcome.map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crdtkit_core::PNCounter;

    #[test]
    fn a_stuck_subject_is_reported_and_then_goes_on() {
        static DOOR: Mutex<()> = Mutex::new(());
        let mut gate = Gate::of::<PNCounter>().seeds(7..8);
        let compact = |_: &mut PNCounter| drop(DOOR.lock());
        gate.suite.factory = Behaviour {
            compact,
            ..Behaviour::REAL
        }
        .factory();
        let (mut key, mut warnings) = (Some(DOOR.lock()), Vec::new());
        let warn = |warning: &str| {
            warnings.push(warning.to_owned());
            key = None;
        };
        let measurements = watched(
            gate.campaign().unwrap(),
            Duration::from_millis(50),
            None,
            warn,
        )
        .unwrap();
        assert!(measurements.counterexamples.is_empty());
        assert!(
            warnings[0].contains("no progress for 50ms, at seed 7, step "),
            "{warnings:?}"
        );
    }
}
