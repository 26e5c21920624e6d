//! The report on one instance: a row for each claim.

use super::check::Runner;
use super::story;
use crdtkit_advance::instance::Instance;
use crdtkit_advance::properties::{Requirement, only_fast_forwards};
use crdtkit_harness::report::{Block, Failure, Report, Row, Status};

const BLOCK: char = 'A';

pub fn report(name: &str, instance: &Instance, runner: &Runner) -> Report {
    let subject = story::subject(name, instance);
    let checked = runner.check_all(&subject, instance);
    let mut report = Report {
        title: format!("crdtkit advance: {subject}"),
        header: vec![format!("instance: {instance}")],
        doubts: checked.doubt().into_iter().collect(),
        ..Report::default()
    };
    report.header.extend(checked.settings.header());
    report.header.push(format!("explored: {}", checked.size()));

    let mut rows = Vec::new();
    for (claim, path) in Requirement::all().into_iter().zip(&checked.paths) {
        let (status, text) = match path {
            Some(path) => (Status::Fail, format!("VIOLATED {}", path.length())),
            None if claim == Requirement::NoLostSuccess && !only_fast_forwards(instance) => (
                Status::Pass,
                "holds vacuously: not every push is a fast-forward".into(),
            ),
            None => checked.no_violation(),
        };
        rows.push(Row::new(claim.name(), status, text));
        report.failures.extend(path.iter().map(|path| Failure {
            block: BLOCK,
            claim: claim.name(),
            subject: subject.clone(),
            story: Some(story::counterexample(&subject, instance, claim, path)),
            ..Failure::default()
        }));
    }
    report.blocks.push(Block {
        id: BLOCK,
        claim: "The protocol's properties".into(),
        rows,
    });
    report
}
