//! Refusing a JSON report that contradicts itself, as no run could have written it.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::campaign::measurements::{
    Counterexample, Culprit, Measurements, Stop, SubjectSetup, VariantSetup,
};
use crate::campaign::shard::Shard;
use crate::check::{Check, Topic};
use crate::history::wire_name;
use crate::report::Status;
use crate::report::matrix;

/// What a report concludes from its measurements.
#[derive(Deserialize)]
pub struct Conclusions {
    verdict: Verdict,
    blocks: Vec<Block>,
    failures: Vec<Failure>,
    doubts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Pass,
    Fail,
    Inconclusive,
}

#[derive(Deserialize)]
struct Block {
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    status: String,
}

#[derive(Deserialize)]
struct Failure {
    block: char,
    claim: String,
    subject: String,
    seed: Option<u64>,
}

/// The error is the contradiction.
type Outcome = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($contradiction:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($contradiction)+));
        }
    };
}

pub fn check(run: &Measurements, conclusions: &Conclusions) -> Outcome {
    setup(run)?;
    let mut culprits = BTreeSet::new();
    for found in &run.counterexamples {
        counterexample(run, found)?;
        require!(
            culprits.insert(&found.culprit),
            "two counterexamples have one `culprit`"
        );
    }
    for (index, listed) in run.setup.subjects.iter().enumerate() {
        subject(run, index, listed)?;
    }
    for (index, listed) in run.setup.variants.iter().enumerate() {
        variant(run, index, listed)?;
    }
    known(run)?;
    stop(run)?;
    failures(run, conclusions)?;
    verdict(run, conclusions)
}

fn setup(run: &Measurements) -> Outcome {
    let Measurements { setup, tally, .. } = run;
    (setup.workload.validate("")).map_err(|cause| format!("no run has its `workload`: {cause}"))?;
    let labels: BTreeSet<_> = setup.subjects.iter().map(|it| &it.label).collect();
    let names: BTreeSet<_> = setup.variants.iter().map(|it| &it.name).collect();
    require!(!labels.is_empty(), "the setup has no subject");
    require!(
        (labels.len(), names.len()) == (setup.subjects.len(), setup.variants.len()),
        "the setup lists a subject or a variant twice"
    );
    let owners = setup.variants.iter().map(|variant| &variant.of);
    for label in tally.subjects.keys().chain(owners) {
        require!(labels.contains(label), "the setup has no subject {label}");
    }
    for name in tally.variants.keys() {
        require!(names.contains(name), "the setup has no variant {name}");
    }
    require!(
        tally.seeds == run.seeds_due() || (tally.seeds < run.seeds_due() && run.stop.is_some()),
        "it counts {} seeds, but had {} to run",
        tally.seeds,
        run.seeds_due()
    );
    Ok(())
}

/// A binary search among the seeds of the shard.
fn has_seed(run: &Measurements, seed: u64) -> bool {
    let shard = run.shard.unwrap_or(Shard::WHOLE);
    let (mut low, mut high) = (0, run.seeds_due());
    while low < high {
        let middle = low.midpoint(high);
        match shard.seed(&run.setup.seeds, middle) {
            Some(found) if found == seed => return true,
            Some(found) if found < seed => low = middle + 1,
            _ => high = middle,
        }
    }
    false
}

fn counterexample(run: &Measurements, found: &Counterexample) -> Outcome {
    let Counterexample { check, seed, .. } = *found;
    let name = match found.culprit {
        Culprit::Subject(index, blamed) => {
            require!(
                blamed == check,
                "a counterexample to the {check} check has a `culprit` of the {blamed} check"
            );
            run.setup.subjects.get(index).map(|subject| &subject.name)
        }
        Culprit::Variant(index) => run.setup.variants.get(index).map(|variant| &variant.name),
    };
    let name = name.ok_or("a counterexample has a `culprit` that the setup lacks")?;
    require!(
        *name == found.trace.subject,
        "a counterexample of {name} has a trace of {}",
        found.trace.subject
    );
    require!(
        has_seed(run, seed),
        "a counterexample is from seed {seed}, which is not among its seeds"
    );
    require!(
        found.story.is_drawable(),
        "a story refers to a lane or a step that it does not have"
    );
    Ok(())
}

fn subject(run: &Measurements, index: usize, subject: &SubjectSetup) -> Outcome {
    let (label, seeds) = (&subject.label, run.tally.seeds);
    let tally = run.tally.subjects.get(label);
    require!(
        tally.is_some() || seeds == 0,
        "{seeds} seeds were run, but {label} has no tally"
    );
    let tally = tally.cloned().unwrap_or_default();
    let checks: Vec<_> = (run.counterexamples.iter())
        .filter(|found| found.culprit == Culprit::Subject(index, found.check))
        .map(|found| found.check)
        .collect();
    let failed = |claim| tally.failed_seeds.get(claim);
    let claims = || tally.failed_seeds.keys().filter(|&claim| failed(claim) > 0);
    for claim in claims() {
        let (count, name) = (failed(claim), wire_name(&claim));
        require!(
            count <= seeds,
            "{label} failed {name} at {count} of {seeds} seeds"
        );
        require!(
            checks.iter().any(|&check| claim.is_refuted_by(check)),
            "{label} failed {name} at {count} seeds, but has no counterexample to it"
        );
    }
    // An interrupted seed keeps its findings, and not its counts.
    for &check in checks.iter().filter(|_| run.stop.is_none()) {
        require!(
            claims().any(|claim| claim.is_refuted_by(check)),
            "{label} has a counterexample to the {check} check, but no seed that failed it"
        );
    }
    for situation in tally.seeds_that_met.keys().chain(tally.times_met.keys()) {
        let met = tally.seeds_that_met.get(situation);
        let times = tally.times_met.get(situation);
        require!(
            met <= seeds.min(times) && (met > 0 || times == 0),
            "{label} met {} at {met} of {seeds} seeds, {times} times",
            situation
        );
    }
    Ok(())
}

fn variant(run: &Measurements, index: usize, variant: &VariantSetup) -> Outcome {
    let (name, seeds) = (&variant.name, run.tally.seeds);
    let tally = run.tally.variants.get(name);
    // A subject that breaks down or grows ends a seed before its variants are counted.
    let was_cut_off = run.counterexamples.iter().any(|found| {
        matches!(found.culprit, Culprit::Subject(at, _) if run.setup.subjects[at].label == variant.of)
            && (found.check.topic == Topic::Breakdown || found.check == Check::named("growth"))
    });
    let is_due = seeds > 0 && variant.skipped.is_none() && run.stop.is_none() && !was_cut_off;
    require!(
        tally.is_some() || !is_due,
        "{seeds} seeds were run, but {name} has no tally"
    );
    let tally = tally.cloned().unwrap_or_default();
    let caught = tally.caught;
    require!(
        caught <= seeds,
        "{name} was caught at {caught} of {seeds} seeds"
    );
    require!(
        caught == 0 || variant.skipped.is_none(),
        "{name} was skipped, and yet caught"
    );
    let by_check = || (tally.caught_by.keys()).map(|check| tally.caught_by.get(check));
    for (field, count) in [
        ("caught_in_value", tally.caught_in_value),
        ("provoked", tally.provoked),
        ("real_failed", tally.real_failed),
        ("caught_by", by_check().max().unwrap_or(0)),
    ] {
        require!(
            count <= caught,
            "{name} has a `{field}` of {count}, above its `caught` of {caught}"
        );
    }
    require!(
        by_check().fold(0, u64::saturating_add) >= caught,
        "{name} was caught at {caught} seeds, but `caught_by` accounts for fewer"
    );
    let real = run.tally.subjects.get(&variant.of);
    let real_failed = real
        .iter()
        .flat_map(|real| (real.failed_seeds.keys()).map(|claim| real.failed_seeds.get(claim)));
    require!(
        tally.real_failed <= real_failed.fold(0, u64::saturating_add),
        "{name} has a `real_failed` above the failed seeds of {}",
        variant.of
    );
    let is_told = (run.counterexamples.iter()).any(|it| it.culprit == Culprit::Variant(index));
    require!(
        is_told || caught == 0 || !variant.sound,
        "{name} failed at {caught} seeds, but has no counterexample"
    );
    require!(
        !is_told || caught > 0 || run.stop.is_some(),
        "{name} has a counterexample, but was caught at no seed"
    );
    Ok(())
}

fn known(run: &Measurements) -> Outcome {
    let (known, seeds) = (&run.tally.known, run.tally.seeds);
    let listed = run.setup.known.as_ref().map_or(0, |it| it.entries.len());
    for (&index, met) in &known.met {
        require!(index < listed, "the setup has no known failure {index}");
        require!(
            (1..=seeds).contains(&met.seeds) && has_seed(run, met.seed),
            "known failure {index} was met at seeds that were not run"
        );
        require!(
            met.story.is_drawable(),
            "a story refers to a lane or a step that it does not have"
        );
    }
    for (label, tally) in &run.tally.subjects {
        for claim in tally.known_seeds.keys() {
            let count = tally.known_seeds.get(claim);
            require!(
                count <= seeds && (count == 0 || !known.is_empty()),
                "{label} has known failures at {count} seeds, which nothing accounts for"
            );
        }
    }
    Ok(())
}

fn stop(run: &Measurements) -> Outcome {
    let mut hangs = (run.counterexamples.iter()).filter(|found| found.check.is_dear());
    match run.stop {
        Some(Stop::Hang) if hangs.next().is_none() => {
            Err("its `stop` is a hang, but no counterexample is one".into())
        }
        Some(Stop::FirstFailure) if matrix::report(run, &()).failures.is_empty() => {
            Err("its `stop` is a first failure, but no counterexample is one".into())
        }
        None if hangs.any(|found| matches!(found.culprit, Culprit::Subject(..))) => {
            Err("a subject hangs, but it has no `stop`".into())
        }
        _ => Ok(()),
    }
}

fn failures(run: &Measurements, conclusions: &Conclusions) -> Outcome {
    let failures = &conclusions.failures;
    for found in &run.counterexamples {
        let name = &found.trace.subject;
        let is_expected =
            matches!(found.culprit, Culprit::Variant(index) if !run.setup.variants[index].sound);
        // One failure may stand for several counterexamples.
        require!(
            is_expected || failures.iter().any(|failure| failure.subject == *name),
            "{name} has a counterexample, but is not among the `failures`"
        );
    }
    for failure in failures {
        let Failure { claim, subject, .. } = failure;
        let Some(seed) = failure.seed else { continue };
        let shows_it = |found: &Counterexample| {
            (found.seed, &found.trace.subject, &found.check.to_string()) == (seed, subject, claim)
        };
        require!(
            run.counterexamples.iter().any(shows_it),
            "`failures` has {claim} for {subject} at seed {seed}, but no counterexample shows it"
        );
    }
    Ok(())
}

/// Releases differ in what they call inconclusive, so only failure is judged anew.
fn verdict(run: &Measurements, conclusions: &Conclusions) -> Outcome {
    let Conclusions {
        verdict,
        blocks,
        failures,
        doubts,
    } = conclusions;
    let any_row = |status| (blocks.iter().flat_map(|it| &it.rows)).any(|row| row.status == status);
    // A stale --check is a failure of no block, and leaves no mark on the measurements.
    let is_stale = failures.iter().any(|failure| failure.block == '-');
    let shows_failure = any_row("fail") || failures.iter().any(|failure| failure.block != '-');
    let has_failed = matrix::report(run, &()).verdict() == Status::Fail;
    require!(
        shows_failure || !has_failed,
        "the measurements fail, but it has no `failures`"
    );
    require!(
        has_failed || !shows_failure,
        "it has `failures` or failed rows, but nothing fails in the measurements"
    );
    require!(
        *verdict == Verdict::Fail || !(has_failed || is_stale),
        "it has `failures`, but its `verdict` is not fail"
    );
    require!(
        *verdict != Verdict::Fail || has_failed || is_stale,
        "its `verdict` is fail, but nothing failed"
    );
    let has_doubts = !doubts.is_empty() || any_row("inconclusive");
    require!(
        *verdict != Verdict::Pass || !(has_doubts || run.stop.is_some()),
        "its `verdict` is pass, but it has `doubts` or a `stop`"
    );
    require!(
        *verdict != Verdict::Inconclusive || has_doubts || run.tally.seeds == 0,
        "its `verdict` is inconclusive, but it has no `doubts`"
    );
    Ok(())
}
