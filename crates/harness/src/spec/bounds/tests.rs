//! Each line of the table, on histories written out read by read.

use std::collections::BTreeMap;

use super::first_fault;
use crate::history::{Clock, Event, History, Moment, Read, Reader, Replica, Traffic};
use crate::spec::script::parse;
use crate::spec::{Feature, Kind, Link, Profile};

/// `1 add a`, `2 hears 1`, `2 reads ["a"]`, `2 restarts` or `settle`, with `;` between them. An
/// update's words are its action and then its fields, in order.
fn is_right(profile: &Profile, script: &str) -> bool {
    let (mut history, mut moments) = (History::default(), Vec::new());
    // By replica: sure, may, and sure at its last update.
    let mut clocks: BTreeMap<u32, [Clock; 3]> =
        (1..=3).map(|it| (it, Default::default())).collect();
    for line in script.split(';') {
        let words: Vec<_> = line.split_whitespace().collect();
        let Ok(number) = words[0].parse() else {
            let mut all = Clock::default();
            history
                .events
                .iter()
                .for_each(|event| all.include(event.id()));
            clocks
                .values_mut()
                .for_each(|[sure, may, _]| (*sure, *may) = (all.clone(), all.clone()));
            continue;
        };
        let (replica, [mut sure, mut may, mut saved]) = (Replica(number), clocks[&number].clone());
        match words[1] {
            "hears" => may.join(&clocks[&words[2].parse().unwrap()][1]),
            "restarts" => {
                sure.clone_from(&saved);
                let kept = history.events.iter().rposition(|it| it.maker() == replica);
                moments.push((history.reads.len(), Moment::Restart { replica, kept }));
            }
            "reads" => {
                let [sure, may] = [&sure, &may].map(|clock| history.view_of(clock));
                let value = history.values.keep(parse(words[2]), None, |_| {});
                history
                    .reads
                    .push(Read::new(0, Reader::Between { replica, sure, may }, value));
            }
            action => {
                let names = profile.kind.action(action).unwrap().fields.iter().copied();
                let fields: Vec<_> = names
                    .zip(words[2..].iter().map(|word| parse(word)))
                    .collect();
                let update = crate::history::Update::new(action, &fields).unwrap();
                let event = Event::after(&sure, number as usize, number.into(), update);
                let moment = Moment::Update {
                    event: history.events.len(),
                    may: history.view_of(&may),
                };
                moments.push((history.reads.len(), moment));
                may.include(event.id());
                (sure, saved) = (event.clock.clone(), event.clock.clone());
                history.events.push(event);
            }
        }
        clocks.insert(number, [sure, may, saved]);
    }
    history.traffic = Some(Traffic {
        moments,
        ..Traffic::default()
    });
    first_fault(&history, profile).is_none()
}

/// After `start`, the first ending is right and the second is not.
#[track_caller]
fn tells_apart(profile: &Profile, start: &str, right: &str, wrong: &str) {
    assert!(
        is_right(profile, &format!("{start}; {right}")),
        "{start}; {right}"
    );
    assert!(
        !is_right(profile, &format!("{start}; {wrong}")),
        "{start}; {wrong}"
    );
}

fn plain(kind: Kind) -> Profile {
    Profile::new("script", kind).sync(Link::Datagram)
}

#[test]
fn a_set_shows_what_may_have_come_and_keeps_what_has() {
    let set = &plain(Kind::OrSet);
    tells_apart(
        set,
        "1 add a",
        r#"2 hears 1; 2 reads []; 2 reads ["a"]"#,
        r#"2 reads ["a"]"#,
    );
    tells_apart(
        set,
        r#"1 add a; 2 hears 1; 2 reads ["a"]"#,
        "2 restarts; 2 reads []",
        "2 reads []",
    );
    tells_apart(
        set,
        r#"1 add a; 2 hears 1; 2 reads ["a"]; 2 add b; 2 restarts"#,
        r#"2 reads ["a","b"]"#,
        r#"2 reads ["b"]"#,
    );
    tells_apart(set, "1 add a", r#"1 reads ["a"]"#, r#"1 reads ["a","a"]"#);
    tells_apart(set, "1 add a; 1 remove a", "1 reads []", r#"1 reads ["a"]"#);
    let removed = "1 add a; settle; 1 remove a; 2 hears 1";
    tells_apart(
        set,
        removed,
        r#"2 reads ["a"]; 2 reads []"#,
        r#"2 reads []; 2 reads ["a"]"#,
    );
}

#[test]
fn what_a_remove_follows_is_known_only_between_bounds() {
    let set = &plain(Kind::OrSet);
    let in_doubt = "1 add a; 2 hears 1; 2 remove a; settle";
    assert!(is_right(set, &format!(r#"{in_doubt}; 3 reads ["a"]"#)));
    assert!(is_right(set, &format!("{in_doubt}; 3 reads []")));
    tells_apart(
        set,
        "1 add a; 2 remove a; settle",
        r#"3 reads ["a"]"#,
        "3 reads []",
    );
    tells_apart(
        set,
        r#"1 add a; 2 hears 1; 2 reads ["a"]; 2 remove a; settle"#,
        "3 reads []",
        r#"3 reads ["a"]"#,
    );
}

#[test]
fn only_a_causal_subject_must_show_causes_first() {
    let script = r#"1 add a; 1 add b; 2 hears 1; 2 reads ["b"]"#;
    assert!(is_right(&plain(Kind::OrSet), script));
    assert!(!is_right(&plain(Kind::OrSet).causal(), script));
}

#[test]
fn an_overwrite_may_come_in_part_unless_updates_are_whole() {
    let (map, script) = (
        plain(Kind::RegisterMap),
        "1 put k a; settle; 1 put k b; 2 hears 1; 2 reads {}",
    );
    assert!(is_right(&map, script));
    assert!(!is_right(&map.clone().causal(), script));
    assert!(!is_right(
        &map.clone().feature(Feature::WholeUpdates),
        script
    ));
    // The last put may name only the one before it, and so not yet override the first.
    let overwritten = r#"1 put k a; 1 put k b; 1 put k c; 2 hears 1"#;
    tells_apart(
        &map,
        overwritten,
        r#"2 reads {"k":"c"}; 2 reads {"k":"a"}"#,
        r#"2 reads {"k":"a"}; 2 reads {"k":"b"}; 2 reads {"k":"a"}"#,
    );
    tells_apart(
        &map,
        "1 delete k; 1 put k a; settle",
        r#"2 reads {"k":"a"}"#,
        "2 reads {}",
    );
}

#[test]
fn a_key_is_removed_with_all_under_it() {
    let start = "1 add k a; 1 remove-key k; 2 add k b; settle";
    tells_apart(
        &plain(Kind::OrMap),
        start,
        r#"3 reads {"k":["b"]}"#,
        r#"3 reads {"k":["a","b"]}"#,
    );
    assert!(!is_right(
        &plain(Kind::OrMap),
        &format!("{start}; 3 reads {{}}")
    ));
}

#[test]
fn registers_keep_their_writes() {
    let concurrent = "1 write a; 2 write b; settle";
    tells_apart(
        &plain(Kind::MvRegister),
        concurrent,
        r#"3 reads ["a","b"]"#,
        r#"3 reads ["a"]"#,
    );
    tells_apart(
        &plain(Kind::Register),
        concurrent,
        "3 reads a; 3 reads b",
        "3 reads null",
    );
    let (lww, tie) = (plain(Kind::LwwRegister), "1 write a 5; 2 write b 5; settle");
    tells_apart(&lww, tie, "3 reads b", "3 reads a");
    tells_apart(
        &lww.clone().feature(Feature::AnyTie),
        tie,
        "3 reads a",
        "3 reads null",
    );
    tells_apart(
        &lww,
        "1 write a 5; 2 hears 1; 2 reads a; 2 write b 3",
        "2 reads a",
        "2 reads b",
    );
}

#[test]
fn what_only_grows_never_goes_back() {
    let twice = r#"1 add a; 2 add a; 3 hears 1; 3 hears 2; 3 reads ["a"]"#;
    tells_apart(
        &plain(Kind::GSet),
        twice,
        "3 restarts; 3 reads []",
        "3 reads []",
    );
    let counted = "1 increment 5; 2 increment 1; 2 hears 1; 2 reads 4";
    tells_apart(&plain(Kind::GCounter), counted, "2 reads 6", "2 reads 3");
    let both_ways = "1 increment 5; 1 decrement 3; 2 increment 1; 2 hears 1";
    tells_apart(
        &plain(Kind::PnCounter),
        both_ways,
        "2 reads 6; 2 reads -2",
        "2 reads 7",
    );
    assert!(!is_right(
        &plain(Kind::PnCounter),
        &format!("{both_ways}; 2 reads -3")
    ));
}

#[test]
fn the_other_sets_and_maps_keep_their_own_rules() {
    tells_apart(
        &plain(Kind::LwwSet),
        "1 add a 5; 2 remove a 3; settle",
        r#"3 reads ["a"]"#,
        "3 reads []",
    );
    tells_apart(
        &plain(Kind::LwwMap),
        "1 put k a 3; 2 delete k 5; settle",
        "3 reads {}",
        r#"3 reads {"k":"a"}"#,
    );
    let wins = &plain(Kind::RemoveWinsSet);
    tells_apart(
        wins,
        "1 add a; 2 remove a; settle",
        "3 reads []",
        r#"3 reads ["a"]"#,
    );
    tells_apart(
        wins,
        "1 remove a; 1 add a",
        r#"1 reads ["a"]"#,
        "1 reads []",
    );
    let phases = &plain(Kind::TwoPhaseSet);
    tells_apart(
        phases,
        "1 add a; 1 remove a; 1 add a",
        "1 reads []",
        r#"1 reads ["a"]"#,
    );
    tells_apart(phases, "1 add a; settle", r#"2 reads ["a"]"#, "2 reads []");
}

#[test]
fn a_trace_may_spell_a_large_number_in_either_way() {
    // Reads are recorded with the exact value of the float.
    const EXACT: &str = "99999999999999991611392";
    for (kind, update, right, wrong) in [
        (Kind::OrSet, "1 add 1e23", format!("[{EXACT}]"), "[]"),
        (Kind::Register, "1 write 1e23", EXACT.into(), "1e22"),
    ] {
        tells_apart(
            &plain(kind).feature(Feature::LargeNumbers),
            update,
            &format!("1 reads {right}"),
            &format!("1 reads {wrong}"),
        );
    }
}

#[test]
fn every_spec_with_an_oracle_has_a_row() {
    for &kind in Kind::ALL {
        let (data_type, profile) = (kind.data_type(), plain(kind));
        assert_eq!(
            data_type.row().is_some(),
            data_type.oracle(&profile).is_some(),
            "{kind}"
        );
    }
}
