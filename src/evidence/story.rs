//! Tells a failing schedule in words.

use std::collections::BTreeMap;

use super::report::{Beat, Fact, Point, Story};
use crate::schedule::{Reads, Replica, Step};
use crate::sim::{Against, Case, Check, Reader, Standing};

/// Values beside a step are a guide; the ending has room for more.
const LONGEST_BESIDE: usize = 60;
const LONGEST_IN_ENDING: usize = 2000;

pub const NONDETERMINISTIC: &str = "nondeterministic: the same steps did not fail every time; look for clocks, random ids or global state";

pub fn tell(subject: &str, case: &Case, standing: Standing) -> Story {
    let Case {
        plan, violation, ..
    } = case;
    let steps = &plan.schedule.steps[..=violation.step];
    let lanes: Vec<_> = plan
        .schedule
        .with_steps(steps.into())
        .replicas()
        .into_iter()
        .collect();
    let mut teller = Teller {
        case,
        lanes,
        present: BTreeMap::new(),
        snapshots: BTreeMap::new(),
        deltas: BTreeMap::new(),
    };
    let mut beats: Vec<_> = steps
        .iter()
        .enumerate()
        .map(|(index, step)| teller.beat(index, step))
        .collect();
    if let Some(last) = beats.last_mut() {
        let blamed = match teller.blame() {
            Some(Blame::Reads { wrong, .. }) => Some(wrong),
            _ => violation.read.map(|(read, _)| read),
        };
        last.wrong_lane = match blamed.map(|read| plan.reads[read].reader) {
            Some(Reader::Replica(replica)) => Some(teller.lane(replica)),
            Some(_) if violation.check == Check::Convergence => None,
            _ => Some(last.lane),
        };
    }

    let mut ending = teller.verdict();
    let promise = if violation.check == Check::Oracle {
        plan.oracle_promise
    } else {
        violation.check.promise()
    };
    ending.push(Fact::new("promise", promise));
    ending.extend(match standing {
        Standing::Minimal => None,
        Standing::Unfinished => Some(Fact::new(
            "note",
            "shrinking was cut short, so there may be a shorter story",
        )),
        Standing::Nondeterministic => Some(Fact::new("note", NONDETERMINISTIC)),
    });
    let lanes = teller.lanes.iter().map(Replica::to_string).collect();
    Story {
        title: format!("{subject} fails the {} check", violation.check),
        lanes,
        beats,
        ending,
    }
}

enum Blame {
    Reads { right: usize, wrong: usize },
    Unknown(usize, usize),
}

struct Teller<'a> {
    case: &'a Case,
    lanes: Vec<Replica>,
    /// What each replica that exists read after the step being told.
    present: BTreeMap<Replica, Option<String>>,
    /// Where each set out.
    snapshots: BTreeMap<u32, Point>,
    deltas: BTreeMap<u32, Point>,
}

impl Teller<'_> {
    fn lane(&self, replica: Replica) -> usize {
        self.lanes.binary_search(&replica).unwrap_or(0)
    }

    fn beat(&mut self, index: usize, step: &Step) -> Beat {
        let lane = step.replicas().next().map_or(0, |actor| self.lane(actor));
        let text = describe(step);
        if let Some(objection) = self.case.plan.objections[index] {
            return Beat {
                lane,
                text,
                after: format!("(skipped: {objection})"),
                ..Beat::default()
            };
        }
        let here = Point { lane, beat: index };
        let arrow_from = match *step {
            Step::Send { snapshot, .. } => self.snapshots.insert(snapshot, here),
            Step::Update {
                delta: Some(delta), ..
            } => self.deltas.insert(delta, here),
            Step::Merge { from, .. } | Step::LiveMerge { from, .. } => Some(Point {
                lane: self.lane(from),
                ..here
            }),
            Step::Deliver { snapshot, .. } | Step::StaleRestart { snapshot, .. } => {
                self.snapshots.get(&snapshot).copied()
            }
            Step::DeliverDelta { delta, .. } => self.deltas.get(&delta).copied(),
            _ => None,
        };
        Beat {
            lane,
            text,
            after: self.values_after(index, step),
            arrow_from,
            wrong_lane: None,
        }
    }

    fn values_after(&mut self, index: usize, step: &Step) -> String {
        let Case {
            plan,
            run,
            violation,
        } = self.case;
        if !matches!(step, Step::Cut { .. }) {
            self.present
                .extend(step.replicas().map(|replica| (replica, None)));
        }
        self.present.values_mut().for_each(|value| *value = None);
        let first = plan.reads.partition_point(|read| read.step < index);
        let reads = plan.reads.iter().zip(&run.transcript.readings).skip(first);
        for (read, reading) in reads.take_while(|(read, _)| read.step == index) {
            if let Reader::Replica(replica) = read.reader {
                self.present.insert(
                    replica,
                    Some(clip(&reading.value.to_string(), LONGEST_BESIDE)),
                );
            }
        }
        // Where all were due to be read, only a gap keeps one from it.
        let broke_down = violation.read.is_none() && violation.step == index;
        let all_due = plan.schedule.reads == Reads::EveryStep
            && !broke_down
            && !matches!(step, Step::Cut { .. } | Step::Heal {});
        let shown = self.present.iter().filter_map(|(replica, value)| {
            Some(format!(
                "{replica}={}",
                value.as_deref().or(all_due.then_some("(gap)"))?
            ))
        });
        shown.collect::<Vec<_>>().join("  ")
    }

    /// Of two reads that must agree, either may be the wrong one. Only the oracle can tell.
    fn blame(&self) -> Option<Blame> {
        let Case {
            plan,
            run,
            violation,
        } = self.case;
        let (Check::Agreement | Check::Convergence, Some((read, Against::Read(other)))) =
            (violation.check, violation.read)
        else {
            return None;
        };
        let expected = plan
            .assertions
            .iter()
            .find_map(|assertion| match assertion.against {
                Against::Spec(index) if assertion.read == read => Some(&plan.expectations[index]),
                _ => None,
            });
        let is_right = |read: usize| {
            expected.is_some_and(|expected| expected.allows(&run.transcript.readings[read].value))
        };
        Some(match (is_right(read), is_right(other)) {
            (false, true) => Blame::Reads {
                right: other,
                wrong: read,
            },
            (true, false) => Blame::Reads {
                right: read,
                wrong: other,
            },
            _ => Blame::Unknown(other, read),
        })
    }

    /// Expected and actual.
    fn verdict(&self) -> Vec<Fact> {
        let Case {
            plan,
            run,
            violation,
        } = self.case;
        let Some((read, against)) = violation.read else {
            let Some(breakdown) = &run.transcript.breakdown else {
                return Vec::new();
            };
            let request = plan.script.requests[breakdown.request].op.name();
            let facts = [
                Fact::new("expected", format!("an answer to `{request}`")),
                Fact::new("actual", &breakdown.cause),
            ];
            return facts
                .into_iter()
                .chain(
                    breakdown
                        .stderr
                        .iter()
                        .map(|line| Fact::new("stderr", line)),
                )
                .collect();
        };
        match self.blame() {
            Some(Blame::Reads { right, wrong }) => {
                return vec![
                    Fact::new("expected", self.quote(right)),
                    Fact::new("actual", self.quote(wrong)),
                ];
            }
            Some(Blame::Unknown(one, other)) => {
                return vec![
                    Fact::new("expected", "these two are equal"),
                    Fact::new("actual", self.quote(one)),
                    Fact::new("but also", self.quote(other)),
                ];
            }
            None => {}
        }
        let expected = match against {
            Against::Spec(index) => clip(&plan.expectations[index].to_string(), LONGEST_IN_ENDING),
            Against::Read(other) => self.quote(other),
            Against::Rival => {
                let rival = run.transcript.readings[read]
                    .rival
                    .iter()
                    .map(ToString::to_string)
                    .collect::<String>();
                format!(
                    "{} (the same read of the --against adapter)",
                    clip(&rival, LONGEST_IN_ENDING)
                )
            }
        };
        vec![
            Fact::new("expected", expected),
            Fact::new("actual", self.quote(read)),
        ]
    }

    /// A read, and who made it.
    fn quote(&self, index: usize) -> String {
        let Case {
            plan,
            run,
            violation,
        } = self.case;
        let (read, reading) = (plan.reads[index], &run.transcript.readings[index]);
        let what = match &reading.state {
            Some(state) if !violation.in_value => format!("the state {state}"),
            _ => reading.value.to_string(),
        };
        let who = match read.reader {
            Reader::Replica(replica) => format!("{replica} after step {}", read.step + 1),
            Reader::Scratch(formula) => plan.schedule.steps[read.step].replicas().enumerate().fold(
                formula.to_owned(),
                |text, (place, replica)| {
                    text.replace(&format!("{{{place}}}"), &replica.to_string())
                },
            ),
        };
        format!("{} ({who})", clip(&what, LONGEST_IN_ENDING))
    }
}

pub fn describe(step: &Step) -> String {
    match step {
        Step::Update {
            replica,
            update,
            delta: None,
        } => format!("{replica} {update}"),
        Step::Update {
            replica,
            update,
            delta: Some(delta),
        } => format!("{replica} {update}, making delta {delta}"),
        Step::Merge { replica, from } => format!("{replica} merges {from}"),
        Step::LiveMerge { replica, from } => format!("{replica} merges {from} as a live object"),
        Step::Send { replica, snapshot } => format!("{replica} sends snapshot {snapshot}"),
        Step::Deliver { replica, snapshot } => format!("{replica} merges snapshot {snapshot}"),
        Step::DeliverDelta { replica, delta } => format!("{replica} applies delta {delta}"),
        Step::Cut { from, to } => format!("the link from {from} to {to} is cut"),
        Step::Heal {} => "the network heals".into(),
        Step::Join { replica } => format!("{replica} joins"),
        Step::Restart { replica } => format!("{replica} restarts from its saved state"),
        Step::StaleRestart { replica, snapshot } => {
            format!("{replica} restarts from the old snapshot {snapshot}")
        }
        Step::Compact { replica } => format!("{replica} compacts"),
        Step::Laws {
            replicas: [a, b, c],
        } if a == b && b == c => format!("the laws are tried on {a}"),
        Step::Laws {
            replicas: [a, b, c],
        } => format!("the laws are tried on {a}, {b}, {c}"),
    }
}

fn clip(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
