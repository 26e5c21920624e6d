//! The options that put a process under test.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory};

use super::common_ground;
use super::files::redirected_stream;
use super::terminal;
use super::units::duration;
use super::words::{Syntax, is_shell_operator, option, quote};
use crdtkit_adapter::{Adapter, Launcher, Log, Program};
use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::schedule::Origin;
use crdtkit_harness::spec::Profile;
use crdtkit_harness::subject::{Factory, Mixed, Pair};

/// Options that any program may have, and that crdtkit has too.
#[rustfmt::skip]
const COMMON_OPTIONS: [&str; 9] = [
    "adapter", "out", "type", "all", "list", "jobs", "color", "verbose", "timeout",
];

/// After this long without a `hello`, the user is told what is being waited for.
const SLOW_HELLO: Duration = Duration::from_secs(5);

#[derive(Args)]
#[command(next_help_heading = "Your own CRDT")]
pub struct AdapterArgs {
    /// Test the program that COMMAND starts. Quotes group words, but no shell runs it, so nothing
    /// is expanded: not $VAR, ~ or *. With `-`, the adapter is the process that started crdtkit
    #[arg(long, value_name = "COMMAND")]
    adapter: Option<String>,
    /// The longest wait for a reply from the adapter [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "adapter")]
    timeout: Option<Duration>,
    /// The longest wait for the adapter to start and answer `hello` [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "adapter")]
    hello_timeout: Option<Duration>,
    /// Record every request and reply in FILE
    #[arg(long, value_name = "FILE", requires = "adapter")]
    log_protocol: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Your own CRDT")]
pub struct AgainstArg {
    /// A second adapter, which must read the same as the first after every step
    #[arg(
        long,
        value_name = "COMMAND",
        requires = "adapter",
        conflicts_with = "mixed_with"
    )]
    pub against: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Your own CRDT")]
pub struct MixedArg {
    /// The adapter of an older release, to run in one cluster with --adapter, with upgrades and
    /// rollbacks
    #[arg(long, value_name = "COMMAND", requires = "adapter")]
    pub mixed_with: Option<String>,
}

impl AdapterArgs {
    /// Whether the adapter is the parent process, of which there is only one.
    pub fn is_parent(&self) -> bool {
        self.adapter.as_deref() == Some("-")
    }

    /// Starts the adapter, if one was named, to learn what it is.
    pub fn suite(&self, against: Option<&str>, mixed_with: Option<&str>) -> Result<Option<Suite>> {
        let Some(command) = &self.adapter else {
            return Ok(None);
        };
        ensure!(
            against.or(mixed_with) != Some("-"),
            "only --adapter can be `-`"
        );
        ensure!(
            self.log_protocol.as_deref() != Some("-".as_ref()),
            "--log-protocol takes a file, such as /dev/stderr, and not `-`"
        );
        let log = self.log_protocol.as_ref().map(|path| {
            Log::open(path, redirected_stream(path))
                .with_context(|| format!("cannot write {}", path.display()))
        });
        let log = log.transpose()?.map(Arc::new);
        let (mut profile, mut factory) = self.start(command, log.clone())?;
        let mut selector = option("adapter", command);
        let mut origin = Origin::Adapter;
        let mut halves = Vec::new();
        let mut start_second = |command| {
            let (other, second) = self.start(command, log.clone())?;
            let both = [(&profile, &factory), (&other, &second)];
            halves.extend(both.map(|it| Suite::sabotaged(it.0.clone(), it.1.clone())));
            anyhow::Ok((other, second))
        };
        if let Some(against) = against {
            let (other, second) = start_second(against)?;
            (profile, origin) = (common_ground::compared(&profile, &other)?, Origin::Pair);
            let first = factory;
            factory = Arc::new(move || Box::new(Pair(first(), second())));
            selector += &format!(" {}", option("against", against));
        } else if let Some(command) = mixed_with {
            let (other, old) = start_second(command)?;
            let (common, unshared) = common_ground::mixed(&profile, &other)?;
            let new = factory;
            factory = Arc::new(move || Box::new(Mixed::new(new(), old(), unshared.clone())));
            (profile, origin) = (common, Origin::Mixed);
            selector += &format!(" {}", option("mixed-with", command));
        }
        for (flag, time) in [
            ("timeout", self.timeout),
            ("hello-timeout", self.hello_timeout),
        ] {
            selector.extend(time.map(|time| {
                format!(
                    " --{flag} {}",
                    quote(&humantime::format_duration(time).to_string())
                )
            }));
        }
        let selector = (!self.is_parent()).then_some(selector);
        Ok(Some(Suite {
            origin,
            halves,
            selector,
            ..Suite::sabotaged(profile, factory)
        }))
    }

    fn start(&self, command: &str, log: Option<Arc<Log>>) -> Result<(Profile, Factory)> {
        let words = words_of(command)?;
        let launcher = Arc::new(Launcher {
            program: if command == "-" {
                Program::Parent
            } else {
                Program::Child(words)
            },
            timeout: self.timeout.unwrap_or(Duration::from_secs(10)),
            hello_timeout: self.hello_timeout.unwrap_or(Duration::from_secs(120)),
            log,
            offers_batches: true.into(),
        });
        let mut first = Adapter::new(launcher.clone());
        let (answered, waiting) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            if waiting.recv_timeout(SLOW_HELLO) == Err(mpsc::RecvTimeoutError::Timeout) {
                terminal::warn(
                    "waiting for the adapter to answer `hello`; it may be compiling, or not flushing stdout",
                );
            }
        });
        let profile = first.hello()?;
        drop(answered);
        // The process that said hello serves the first job.
        let spare = Mutex::new(Some(first));
        let factory: Factory = Arc::new(move || {
            let spare = spare.lock().unwrap_or_else(PoisonError::into_inner).take();
            Box::new(spare.unwrap_or_else(|| Adapter::new(launcher.clone())))
        });
        Ok((profile, factory))
    }
}

/// Refuses a word that was meant for a shell or for crdtkit, as an adapter would pass over it.
fn words_of(command: &str) -> Result<Vec<String>> {
    let words = Syntax::NATIVE
        .split(command)
        .with_context(|| format!("the command `{command}` has an unclosed quote"))?;
    ensure!(!words.is_empty(), "the adapter command is empty");
    let sets_variable = words[0].contains('=') && !words[0].contains(std::path::is_separator);
    ensure!(
        !sets_variable,
        "no shell runs the adapter; to set a variable, write `env {command}`"
    );
    let is_bare = |word: &&String| command.split_whitespace().any(|it| it == *word);
    for word in words.iter().filter(is_bare) {
        ensure!(
            !is_shell_operator(word),
            "no shell runs the adapter; for `{word}`, write `sh -c {}`",
            quote(command)
        );
        ensure!(
            !is_own_option(word),
            "`{word}` is inside the adapter's command, so crdtkit would not get it; move it out, \
             or if it is the adapter's own, write it as \"{word}\""
        );
    }
    Ok(words)
}

/// Whether it is an option of a command that takes an adapter.
fn is_own_option(word: &str) -> bool {
    let name = word.strip_prefix("--").and_then(|it| it.split('=').next());
    let Some(name) = name.filter(|it| !COMMON_OPTIONS.contains(it)) else {
        return false;
    };
    let has = |command: &clap::Command, name| {
        (command.get_arguments()).any(|it| it.get_long() == Some(name))
    };
    (super::Cli::command().get_subcommands()).any(|it| has(it, "adapter") && has(it, name))
}
