//! How schedules that a user has written are read, or refused.

use super::*;
use crate::history::Replica;

fn parse(steps: &str) -> Schedule {
    Schedule {
        steps: serde_json::from_str(steps).unwrap(),
        ..Schedule::default()
    }
}

#[test]
fn a_schedule_that_would_invent_a_fault_is_refused() {
    let lww = Profile::new("subject", Kind::LwwRegister);
    let map = Profile::new("subject", Kind::RegisterMap);
    let counter = Profile::new("subject", Kind::GCounter);
    let update =
        |does: &str| format!(r#"{{"update":{{"replica":"r01","does":{{"action":{does}}}}}}}"#);
    let write = |value, time| update(&format!(r#""write","value":{value},"timestamp":{time}"#));
    let send = r#"{"send":{"replica":"r01","snapshot":1}}"#.to_owned();
    for (profile, steps, cause) in [
        (
            &lww,
            vec![write("\"a\"", 2), write("\"b\"", 2)],
            "step 2: the timestamps of r01 must rise",
        ),
        (
            &lww,
            vec![write("\"a\"", 1), write("\"a\"", 2)],
            "is used twice",
        ),
        (&lww, vec![write("1", 1)], "needs the `scalars` feature"),
        (&lww, vec![write("[]", 1)], "must be a JSON scalar"),
        (&lww, vec![write("9007199254740993", 1)], "cannot be past"),
        (
            &lww,
            vec![update(r#""write","value":"a""#)],
            "has the fields [value, timestamp], not [value]",
        ),
        (
            &lww,
            vec![r#"{"restart":{"replica":"r01"}}"#.into()],
            "needs the `load` feature",
        ),
        (&lww, vec![send.clone(), send], "snapshot 1 is used twice"),
        (
            &map,
            vec![update(r#""delete","key":"鍵""#)],
            "a key must be",
        ),
        (
            &counter,
            vec![update(r#""decrement","amount":1"#)],
            "no such `decrement` update",
        ),
        (
            &counter,
            vec![update(r#""increment","amount":1001"#)],
            "`large-amounts`",
        ),
        (
            &counter,
            vec![update(r#""increment","amount":0"#)],
            "an amount goes from 1",
        ),
    ] {
        let error = parse(&format!("[{}]", steps.join(",")))
            .validate(profile)
            .unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_bulk_unrolls_into_ordinary_steps() {
    let bulk = parse(
        r#"[{"bulk":{"count":2,"by":{"replica":7,"from":1,"key":-1,"element":1,"delta":2},"steps":[
            {"merge":{"replica":"r01","from":"r88"}},
            {"update":{"replica":"r01","does":{"action":"add","key":"k10","element":"a"},"delta":5}}]}}]"#,
    );
    let unrolled = parse(
        r#"[{"merge":{"replica":"r01","from":"r88"}},
            {"update":{"replica":"r01","does":{"action":"add","key":"k10","element":"a"},"delta":5}},
            {"merge":{"replica":"r08","from":"r89"}},
            {"update":{"replica":"r08","does":{"action":"add","key":"k9","element":"b"},"delta":7}}]"#,
    );
    assert!(bulk.parts().eq(unrolled.parts()));
    assert_eq!((bulk.length(), bulk.replicas()), (4, unrolled.replicas()));
}

#[test]
fn a_bulk_that_does_not_unroll_is_refused() {
    let profile = Profile::new("subject", Kind::RegisterMap);
    let put = r#"{"update":{"replica":"r88","does":{"action":"put","key":"key","value":"v1"}}}"#;
    for (count, by, step, cause) in [
        (0, "", put, "a `count` above zero"),
        (2, "", r#"{"heal":{}}"#, "holds only"),
        (2, "", put, "is used twice"),
        (2, r#""element":1"#, put, "none of its steps has"),
        (2, r#""key":1"#, put, "`key` has no valid value"),
        (
            3,
            r#""replica":1,"value":1"#,
            put,
            "`replica` has no valid value in round 3",
        ),
    ] {
        let bulk = format!(r#"[{{"bulk":{{"count":{count},"by":{{{by}}},"steps":[{step}]}}}}]"#);
        let error = parse(&bulk).validate(&profile).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_bulk_cannot_advance_one_field_by_two_amounts() {
    let bulk = r#"{"bulk":{"count":2,"by":{"key":1,"key":2},"steps":[]}}"#;
    let error = serde_json::from_str::<Step>(bulk).unwrap_err();
    assert!(error.to_string().contains("has `key` twice"), "{error}");
}

/// It counts for no steps, so the limit on those does not bound its rounds.
#[test]
fn a_bulk_of_no_steps_is_refused_without_going_through_its_rounds() {
    let bulk = r#"{"bulk":{"count":4294967295,"by":{"replica":1},"steps":[]}}"#;
    let schedule = parse(&format!("[{}]", [bulk; 100].join(",")));
    assert_eq!(trace::size::check(&schedule, false), Ok(()));
    assert_eq!(schedule.parts().count(), 0);
    let error = schedule.validate(&or_set()).unwrap_err();
    assert!(error.contains("some `steps`"), "{error}");
}

/// The shrinker numbers replicas from 1, and a trace may have more than fit below the scratch ids.
#[test]
fn a_replica_may_not_be_renamed_to_a_scratch_id() {
    let join = |number| Step::Join {
        replica: Replica(number),
    };
    let crowd = Schedule {
        steps: (101..=195).map(join).collect(),
        ..Schedule::default()
    };
    assert_eq!(crowd.validate(&or_set()), Ok(()));
    let renamed = crowd.renamed(|replica| Replica(replica.0 - 100));
    let error = renamed.validate(&or_set()).unwrap_err();
    assert!(
        error.starts_with("step 90: `r90` is not a replica"),
        "{error}"
    );
}
