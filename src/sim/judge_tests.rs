//! The planner and the judge, on short schedules and forged replies.

use super::{Against, Check, Plan, Reader, Run, Violation};
use crate::crdt::PNCounter;
use crate::schedule::{Reads, Replica, Schedule, Step};
use crate::spec::{Kind, Profile, Update, Value};
use crate::subject::{Behaviour, Breakdown, Op, Script, Subject, SubjectError, Transcript};

const A: Replica = Replica(1);
const B: Replica = Replica(2);
const C: Replica = Replica(3);

/// An increment, whose delta is kept under the amount.
fn up(replica: Replica, amount: u32) -> Step {
    Step::Update {
        replica,
        update: Update::Increment {
            amount: amount.into(),
        },
        delta: Some(amount),
    }
}

fn merge(replica: Replica, from: Replica) -> Step {
    Step::Merge { replica, from }
}

fn deliver_delta(replica: Replica, delta: u32) -> Step {
    Step::DeliverDelta { replica, delta }
}

fn laws(replicas: [Replica; 3]) -> Step {
    Step::Laws { replicas }
}

fn plan_for(profile: &Profile, reads: Reads, steps: &[Step]) -> Plan {
    let steps = steps.to_vec();
    Plan::new(Schedule { reads, steps }, profile)
}

fn plan(reads: Reads, steps: &[Step]) -> Plan {
    plan_for(&Behaviour::<PNCounter>::profile(), reads, steps)
}

/// A correct counter whose replies are changed on the way back.
struct Forger<F>(F);

impl<F: Fn(&mut Transcript) + Send> Subject for Forger<F> {
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError> {
        let mut transcript = { Behaviour::<PNCounter>::REAL }.run(script)?;
        self.0(&mut transcript);
        Ok(transcript)
    }
}

fn judge(plan: &Plan, forge: impl Fn(&mut Transcript) + Send) -> Run {
    Run::new(plan, &mut Forger(forge)).unwrap()
}

fn checks(run: &Run) -> Vec<Check> {
    run.violations.iter().map(|found| found.check).collect()
}

/// What a correct counter reads, which the judge must accept.
fn honest_reads(plan: &Plan) -> Vec<i128> {
    let run = judge(plan, |_| {});
    assert_eq!(run.violations, []);
    let readings = run.transcript.readings.iter();
    readings.map(|r| r.value.as_integer().unwrap()).collect()
}

fn asserted(plan: &Plan, check: Check) -> usize {
    plan.assertions.iter().filter(|a| a.check == check).count()
}

fn requests(plan: &Plan) -> Vec<&'static str> {
    plan.script.requests.iter().map(|r| r.op.name()).collect()
}

#[test]
fn replicas_are_read_after_every_step_or_only_at_the_end() {
    let steps = [up(A, 1), up(B, 2), merge(B, A)];
    let often = plan(Reads::EveryStep, &steps);
    assert_eq!(honest_reads(&often), [1, 1, 2, 1, 3, 1, 3]);
    assert_eq!(asserted(&often, Check::Oracle), 7);
    assert!(!often.reach.is_empty());
    assert!(often.oracle_promise.contains("counter"));
    assert_eq!(honest_reads(&plan(Reads::AtEnd, &steps)), [1, 3]);
}

#[test]
fn a_step_without_meaning_is_skipped() {
    let plan = plan(
        Reads::AtEnd,
        &[up(A, 1), Step::Cut { from: A, to: B }, merge(B, A)],
    );
    assert_eq!(plan.objections, [None, None, Some("the link is cut")]);
    assert_eq!(honest_reads(&plan), [1]);
}

#[test]
fn a_late_snapshot_and_a_stale_restart_carry_the_old_state() {
    let (replica, snapshot) = (A, 0);
    let steps = [
        up(A, 1),
        Step::Send { replica, snapshot },
        up(A, 2),
        Step::Deliver {
            replica: B,
            snapshot,
        },
        Step::StaleRestart { replica, snapshot },
    ];
    let reads = honest_reads(&plan(Reads::EveryStep, &steps));
    assert_eq!(reads, [1, 1, 3, 3, 1, 1, 1, 1, 1]);
}

#[test]
fn a_replica_with_a_gap_is_not_read_until_the_gap_closes() {
    let steps = [up(A, 1), up(A, 2), deliver_delta(B, 2), deliver_delta(B, 1)];
    assert_eq!(honest_reads(&plan(Reads::AtEnd, &steps[..3])), [3]);
    assert_eq!(honest_reads(&plan(Reads::AtEnd, &steps)), [3, 3, 3]);
}

#[test]
fn a_lone_replica_is_asked_for_no_state_that_nothing_uses() {
    let plan = plan(Reads::AtEnd, &[up(A, 1), up(A, 2)]);
    assert_eq!(requests(&plan), ["new", "update", "update", "read", "new"]);
    assert!(!plan.script.requests.iter().any(|r| r.op.fills_slot()));
}

#[test]
fn only_replicas_that_have_seen_it_all_are_held_to_the_join() {
    let steps = [
        up(A, 1),
        up(B, 2),
        up(C, 4),
        merge(A, B),
        merge(A, C),
        merge(B, A),
    ];
    let converged = |steps| asserted(&plan(Reads::AtEnd, steps), Check::Convergence);
    assert_eq!((converged(&steps[..5]), converged(&steps)), (0, 2));
    assert_eq!(converged(&steps[3..]), 0, "there are no updates to join");

    let plan = plan(Reads::AtEnd, &steps);
    assert_eq!(honest_reads(&plan), [7, 7, 4, 7]);
    let run = judge(&plan, |replies| replies.readings[3].value = 6.into());
    assert_eq!(checks(&run), [Check::Convergence]);
}

#[test]
fn a_restart_and_being_merged_live_must_not_change_a_read() {
    for (step, check) in [
        (Step::Restart { replica: A }, Check::RoundTrip),
        (
            Step::LiveMerge {
                replica: B,
                from: A,
            },
            Check::Purity,
        ),
    ] {
        let plan = plan(Reads::EveryStep, &[up(A, 1), step]);
        assert_eq!(honest_reads(&plan)[..2], [1, 1]);
        let run = judge(&plan, |replies| replies.readings[1].value = 0.into());
        assert_eq!(checks(&run), [Check::Oracle, Check::Agreement, check]);
    }
}

#[test]
fn each_side_of_each_law_is_worked_out_and_judged() {
    use Check::{Associativity, Commutativity, Idempotence, Inflation, RoundTrip};
    let plan = plan(
        Reads::AtEnd,
        &[up(B, 2), up(C, 4), up(A, 1), laws([A, B, C])],
    );
    let reads = honest_reads(&plan);
    for (formula, value, broken) in [
        (
            "a copy of {0} made from its saved state",
            1,
            &[Idempotence, Inflation, RoundTrip][..],
        ),
        ("{0} + {1}", 3, &[Commutativity, RoundTrip]),
        ("{1} + {0}", 3, &[Commutativity]),
        ("({0} + {1}) + {2}", 7, &[Associativity]),
        ("{0} + ({1} + {2})", 7, &[Associativity]),
        ("{0} + {0}", 1, &[Idempotence]),
        ("{0} before its update + {0}", 1, &[Inflation]),
        ("{0} + {0} before its update", 1, &[Inflation]),
        ("{0} + {1} merged as live objects", 3, &[RoundTrip]),
    ] {
        let mut readers = plan.reads.iter().map(|read| read.reader);
        let read = readers.position(|r| r == Reader::Scratch(formula)).unwrap();
        assert_eq!(reads[read], value, "{formula}");
        let run = judge(&plan, |replies| replies.readings[read].value = 0.into());
        assert_eq!(checks(&run), broken, "{formula}");
    }
    assert_eq!(asserted(&plan, Check::Purity), 1);
}

#[test]
fn a_law_is_asserted_only_where_it_applies() {
    let plain = Profile::new("plain", Kind::PnCounter);
    let plan = plan_for(&plain, Reads::AtEnd, &[up(A, 1), up(B, 2), laws([A, B, B])]);
    let counts = Check::LAWS.map(|law| asserted(&plan, law));
    assert_eq!(counts, [1, 1, 1, 0, 0, 1], "{:?}", Check::LAWS);
}

#[test]
fn scratch_objects_take_turns_at_the_ids_that_no_replica_has() {
    let plan = plan(Reads::AtEnd, &[laws([A; 3]), laws([A; 3])]);
    let ids = plan.script.requests.iter().filter_map(|r| match r.op {
        Op::New(Replica(id)) => Some(id),
        _ => None,
    });
    // The last two retire the replica and the scratch object.
    assert!(ids.eq([1].into_iter().chain(90..=99).chain(90..=93)));
}

#[test]
fn states_that_differ_count_but_a_wrong_value_is_told_first() {
    let profile = Profile::new("no oracle", Kind::Custom);
    let plan = plan_for(&profile, Reads::AtEnd, &[merge(A, B), merge(C, B)]);
    let disagreement = |read, in_value| Violation {
        check: Check::Agreement,
        step: 1,
        read: Some((read, Against::Read(0))),
        in_value,
    };
    let stateless = judge(&plan, |replies| replies.readings[1].state = None);
    assert_eq!(stateless.violations, []);

    let other_state = |replies: &mut Transcript| replies.readings[1].state = Some("odd".into());
    assert_eq!(
        judge(&plan, other_state).violations,
        [disagreement(1, false)]
    );
    let run = judge(&plan, |replies| {
        other_state(replies);
        replies.readings[2].value = 9.into();
    });
    assert_eq!(run.violations, [disagreement(2, true)]);
    assert_eq!(run.violation(Check::Agreement), Some(disagreement(2, true)));
    assert_eq!(run.violation(Check::Oracle), None);
}

#[test]
fn a_rival_may_list_a_set_in_another_order_but_not_another_set() {
    let plan = plan_for(
        &Profile::new("set", Kind::OrSet),
        Reads::AtEnd,
        &[merge(A, B)],
    );
    let set = |members: [i32; 2]| Value::from_iter(members);
    let run = judge(&plan, |replies| {
        for (reading, rival) in replies.readings.iter_mut().zip([[1, 2], [1, 3]]) {
            (reading.value, reading.rival) = (set([2, 1]), Some(set(rival).into()));
        }
    });
    let difference = run.violation(Check::Difference).unwrap();
    assert_eq!(difference.read, Some((1, Against::Rival)));
}

#[test]
fn a_breakdown_is_judged_at_its_step_and_the_reads_that_it_prevented_are_not() {
    let plan = plan(Reads::AtEnd, &[up(A, 1), up(A, 2), up(A, 4)]);
    for (request, hung, check, step) in [(1, false, Check::Crash, 0), (3, true, Check::Hang, 2)] {
        let run = judge(&plan, |replies| {
            replies.readings.clear();
            let (cause, stderr) = Default::default();
            replies.breakdown = Some(Breakdown {
                request,
                hung,
                cause,
                stderr,
            });
        });
        assert_eq!((checks(&run), run.violations[0].step), (vec![check], step));
    }
}

#[test]
fn handles_are_first_used_in_order_from_zero() {
    let plan = plan(Reads::AtEnd, &[up(C, 1), laws([C, C, C]), merge(A, B)]);
    let mut first_uses = Vec::new();
    for request in &plan.script.requests {
        if !first_uses.contains(&request.handle) {
            first_uses.push(request.handle);
        }
    }
    // Three replicas and the scratch object.
    assert_eq!(first_uses, [0, 1, 2, 3]);
}
