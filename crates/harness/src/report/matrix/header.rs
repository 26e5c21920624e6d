//! The lines above the matrix, which say what was run.

use crate::campaign::measurements::{Measurements, Setup, Stop};
use crate::schedule::{Fault, Seeds, Workload};

pub(super) fn header(measurements: &Measurements) -> Vec<String> {
    let Setup {
        seeds,
        workload,
        subjects,
        ..
    } = &measurements.setup;
    let Workload {
        replicas,
        ops,
        rounds,
        elements,
        faults,
    } = workload;
    let sizes = if subjects.iter().all(|subject| subject.settling().is_some()) {
        format!("clusters of up to {} replicas", workload.most_in_cluster())
    } else {
        let (most, each) = (Workload::ENSEMBLE_REPLICAS, Workload::ENSEMBLE_OPS);
        format!(
            "{replicas} replicas x {ops} ops x {rounds} gossip rounds ({most}x{each} for the ensemble)"
        )
    };
    let mut lines = vec![format!("seeds {seeds}, {sizes}")];
    if *elements != Workload::default().elements {
        lines.push(format!("elements: {elements}"));
    }
    if *faults != Fault::DEFAULT.into() {
        lines.push(format!("faults: {}", workload.fault_list()));
    }
    let injected = subjects
        .iter()
        .filter(|subject| subject.name != subject.label);
    lines.extend(
        injected.map(|subject| format!("injected: {} in place of {}", subject.name, subject.label)),
    );
    let ran = measurements.tally.seeds;
    if seeds.count() < Seeds::ENOUGH || workload.is_reduced() {
        lines.push(
            "a small run: fewer seeds, smaller sizes or fewer faults than the defaults".into(),
        );
    }
    lines.extend(
        measurements
            .shard
            .map(|shard| format!("shard {shard}: {ran} of these seeds")),
    );
    lines.extend(measurements.stop.map(|stop| match stop {
        Stop::Interrupted => match (measurements.tally.early_schedules, ran) {
            (Some(count), 0) => {
                format!("interrupted after {count} schedules had passed, with no seed complete")
            }
            (Some(count), _) => {
                format!("interrupted after {count} schedules had passed, with {ran} seeds complete")
            }
            (None, 0) => "interrupted after part of the first seed".into(),
            (None, _) => format!("interrupted after {ran} seeds"),
        },
        Stop::Hang => format!("stopped after {ran} seeds, since the subject hangs or floods"),
        Stop::FirstFailure => "stopped at the first failure, so no other claim is judged".into(),
    }));
    lines.extend_from_slice(&measurements.saved.notes);
    lines
}
