//! Block [B].

use super::{Matrix, Section};
use crate::campaign::measurements::{Measurements, VariantSetup};
use crate::check::Check;
use crate::report::words::list;
use crate::report::{Row, Status};

impl Matrix<'_> {
    pub(super) fn mutants(&mut self) -> Vec<Row> {
        let Measurements { setup, tally, .. } = self.measurements;
        let mut rows: Vec<_> = setup
            .variants
            .iter()
            .map(|variant| self.variant_row(variant))
            .collect();
        if setup.left_out > 0 {
            rows.push(Row::skipped(
                format!("{} variants of other types", setup.left_out),
                "their types were not chosen",
            ));
        }
        let running = setup
            .variants
            .iter()
            .filter(|variant| variant.skipped.is_none());
        let mut checks: Vec<Check> = running.flat_map(|variant| variant.shows.clone()).collect();
        checks.sort();
        checks.dedup();
        if !checks.is_empty() && !setup.tells_stories {
            const NAME: &str = "checks that a mutant fails";
            let count = checks.len();
            checks.retain(|&check| {
                tally
                    .variants
                    .values()
                    .all(|variant| variant.caught_by.get(check) == 0)
            });
            rows.push(match checks.len() {
                0 => Row::new(NAME, Status::Pass, format!("{count}/{count}")),
                unshown => {
                    let text = format!(
                        "{}/{count}; never failed: {}",
                        count - unshown,
                        list(&checks)
                    );
                    self.miss(
                        Section::Mutants,
                        NAME,
                        "each check fails for some mutant",
                        text,
                    )
                }
            });
        }
        rows
    }

    fn variant_row(&mut self, variant: &VariantSetup) -> Row {
        const EXPECTED: &str =
            "caught at some seed, in the value read, where the real type is green";
        let (name, seeds) = (&variant.name, self.measurements.tally.seeds);
        let tally = self
            .measurements
            .tally
            .variants
            .get(name)
            .cloned()
            .unwrap_or_default();
        if let Some(reason) = &variant.skipped {
            return Row::skipped(name, reason);
        } else if variant.sound {
            return self.seeds_row(
                name,
                [tally.caught, 0],
                " survived, as a correct variant must",
            );
        }
        let yes = |holds| if holds { "yes" } else { "no" };
        let mut text = format!(
            "caught at {}/{seeds} seeds; semantic divergence: {}; real type green on those seeds: {}",
            tally.caught,
            yes(tally.caught_in_value > 0),
            yes(tally.real_failed == 0),
        );
        let short = Some(text.clone());
        // Most mutants fail many checks, so the row names those that it is there for.
        let (aimed, others): (Vec<_>, Vec<_>) = tally
            .caught_by
            .keys()
            .partition(|check| variant.shows.contains(check));
        let checks = if aimed.is_empty() {
            &others[..others.len().min(2)]
        } else {
            &aimed
        };
        if !checks.is_empty() {
            text += &format!("; by {}", list(checks));
        }
        // A subject that refuses to go on under a sabotage may never get to read wrongly.
        match (tally.real_failed, tally.caught_in_value.max(tally.provoked)) {
            (0, 0) if tally.muted > 0 => {
                Row::skipped(name, "only a check that is switched off catches it")
            }
            (0, 0) => self.miss(Section::Mutants, name, EXPECTED, text),
            // The real type's own failure is listed already.
            (real_failed, _) => Row {
                short,
                ..Row::new(name, Status::of(real_failed == 0), text)
            },
        }
    }
}
