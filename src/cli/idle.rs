//! Refusing the sizes and faults that would change nothing in a run.

use anyhow::{Result, bail, ensure};

use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::schedule::{Fault, Origin, Step, Workload, generate};
use crdtkit_harness::spec::Profile;

/// Not those of the run, or the command that reruns one of its seeds could be refused.
const TRIED_SEEDS: u64 = 4;

/// `named` has the faults that were typed one by one.
pub fn refuse(workload: &Workload, named: &[Fault], suites: &[Suite]) -> Result<()> {
    refuse_faults(workload, named, suites)?;
    // One command line serves all the built-in types.
    let mut adapters = suites.iter().filter(|it| it.origin != Origin::BuiltIn);
    adapters.try_for_each(|it| {
        refuse_sizes(workload, &it.profile)?;
        refuse_absent_stale_restart(workload, &it.profile)
    })
}

/// Block [E] has no row for it, since it is off by default.
fn refuse_absent_stale_restart(workload: &Workload, profile: &Profile) -> Result<()> {
    let schedules = (0..TRIED_SEEDS).flat_map(|seed| generate(seed, profile, workload, |_| true));
    let mut steps = schedules.flat_map(|(_, schedule)| schedule.steps);
    ensure!(
        !workload.faults.contains(&Fault::StaleRestart)
            || steps.any(|step| matches!(step, Step::StaleRestart { .. })),
        "--faults stale-restart needs longer schedules; raise --ops"
    );
    Ok(())
}

fn refuse_sizes(workload: &Workload, profile: &Profile) -> Result<()> {
    type Size = fn(&mut Workload) -> &mut usize;
    let sizes: [(&str, Size, &str); 4] = [
        (
            "replicas",
            |it| &mut it.replicas,
            "a sync layer gets at most 5 replicas, as by default",
        ),
        (
            "ops",
            |it| &mut it.ops,
            "a sync layer's schedules do not grow past the default",
        ),
        (
            "rounds",
            |it| &mut it.rounds,
            "to let it settle for longer, raise `rounds` or `settle` in the `sync` of its profile",
        ),
        (
            "elements",
            |it| &mut it.elements,
            "it gets no more elements or keys than by default",
        ),
    ];
    for (name, size, reason) in sizes {
        let mut without = workload.clone();
        let given = std::mem::replace(size(&mut without), *size(&mut Workload::default()));
        if without != *workload && have_same_schedules(profile, [workload, &without]) {
            bail!("--{name} {given} does nothing for this subject: {reason}");
        }
    }
    Ok(())
}

fn have_same_schedules(profile: &Profile, workloads: [&Workload; 2]) -> bool {
    (0..TRIED_SEEDS).all(|seed| {
        let [one, other] =
            workloads.map(|it| generate(seed, profile, it, |_| true).map(|(_, schedule)| schedule));
        one.eq(other)
    })
}

/// A list of faults allows those kinds, and often names all but one. So it may hold some that the
/// subject's network or spec rules out, but not those alone, nor a restart that would not be made.
fn refuse_faults(workload: &Workload, named: &[Fault], suites: &[Suite]) -> Result<()> {
    let lack = |fault: Fault| {
        let lacks = suites
            .iter()
            .map(|it| fault.lack(&it.profile, workload.replicas));
        let lacks: Option<Vec<_>> = lacks.collect();
        lacks?.first().copied()
    };
    // One list serves all the built-in types, also when a printed command reruns one of them.
    let is_adapter = suites.iter().all(|it| it.origin != Origin::BuiltIn);
    let are_all_idle = workload.faults.iter().all(|&it| lack(it).is_some());
    for &fault in named {
        let is_demand = is_adapter && (are_all_idle || fault == Fault::Restart);
        if let Some(need) = lack(fault).filter(|_| is_demand || fault == Fault::StaleRestart) {
            bail!("--faults {fault} needs a subject with {need}");
        }
    }
    Ok(())
}
