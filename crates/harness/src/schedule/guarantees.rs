//! What every schedule guarantees to a subject. A shrunk or edited schedule that broke one of
//! these could make a correct subject look faulty.

use super::idling::MOST_ROUNDS;
use super::{Schedule, Step};
use crate::history::{Replica, Update};
use crate::spec::{Feature, Kind, Ledger, Profile};

impl Schedule {
    /// Names the first step that a subject with this profile need not cope with, and says why.
    pub fn validate(&self, profile: &Profile) -> Result<(), String> {
        self.check_steps(&|step, ledger| admit(step, profile, ledger))?;
        if self.sides.are_processes() && !profile.is_split() {
            return Err(format!(
                "its `sides` need two processes, and {} does not run in two of one adapter",
                profile.name
            ));
        }
        self.validate_cluster(profile)
    }

    /// Names the first step that no subject of this spec could take, whatever its features.
    pub fn validate_form(&self, kind: Kind) -> Result<(), String> {
        self.check_steps(&|step, _| match step.update() {
            Some(update) if !could_make(kind, update) => {
                Err(format!("{kind} has no such `{}` update", update.action()))
            }
            _ => Ok(()),
        })
    }

    fn check_steps(&self, admit: Admit) -> Result<(), String> {
        let mut ledger = Ledger::default();
        for (step, number) in self.steps.iter().zip(1..) {
            check(step, admit, &mut ledger).map_err(|cause| format!("step {number}: {cause}"))?;
        }
        Ok(())
    }
}

/// What is asked of each plain step, beside its form.
type Admit<'a> = &'a dyn Fn(&Step, &mut Ledger) -> Result<(), String>;

fn check(step: &Step, admit: Admit, ledger: &mut Ledger) -> Result<(), String> {
    if let Some(bulk) = step.bulk() {
        bulk.validate()?;
        return (step.parts()).try_for_each(|part| check(&part, admit, ledger));
    }
    if let Some(replica) = step.replicas().find(|replica| replica.is_scratch()) {
        return Err(Replica::refusal(&replica.to_string()));
    }
    admit(step, ledger)?;
    if let Some(delta) = step.delta() {
        ledger.claim("delta", delta)?;
    }
    if let Step::Idle {
        replica,
        by,
        rounds,
    } = *step
    {
        if !(1..=MOST_ROUNDS).contains(&rounds) {
            return Err(format!("`rounds` goes from 1 to {MOST_ROUNDS}"));
        }
        return (by.round(replica).iter()).try_for_each(|step| check(step, admit, ledger));
    }
    if let Step::Skew { replica, behind } = *step {
        if behind > Step::MOST_SKEW_MS {
            return Err(format!("`behind` goes up to {}", Step::MOST_SKEW_MS));
        }
        ledger.claim("the clock of", replica.to_string().as_str())?;
    }
    if step.duration() > Step::LONGEST_WAIT_MS {
        return Err(format!("`ms` goes up to {}", Step::LONGEST_WAIT_MS));
    }
    if let Step::Send { snapshot, .. } = step {
        ledger.claim("snapshot", snapshot)?;
    }
    if let Step::Cursor {
        cursor,
        index,
        element,
        ..
    } = step
    {
        if *index > 0 && element.is_some() {
            return Err("a `cursor` has an `index` or an `element`, and not both".into());
        }
        ledger.claim("cursor", cursor)?;
    }
    if let Step::Update { update, .. } = step
        && update.bare().is_reversal()
        && update.is_same_step()
    {
        return Err("an undo or redo has no `same-step`".into());
    }
    Ok(())
}

fn admit(step: &Step, profile: &Profile, ledger: &mut Ledger) -> Result<(), String> {
    if let Some(feature) = step.feature() {
        profile.require("this step", feature)?;
    }
    if let Step::Wait { deliver: true, .. } = step {
        profile.require("`deliver`", Feature::Sync)?;
    }
    if let Step::Update {
        replica, update, ..
    } = step
        && !update.bare().is_reversal()
    {
        let drawing = profile.data_type().drawing();
        drawing.admit(profile, *replica, update.bare(), ledger)?;
    }
    Ok(())
}

fn could_make(kind: Kind, update: &Update) -> bool {
    if let Update::At { update, .. } = update {
        // Only the schema could tell which leaf or collection this is.
        let is_action = |leaf: &Kind| leaf.action(update.action()).is_some();
        kind == Kind::Document && Kind::ALL.iter().any(is_action)
    } else if let Update::Custom { .. } = update {
        kind == Kind::Custom
    } else if let Update::App { .. } = update {
        matches!(kind, Kind::Custom | Kind::Document)
    } else {
        // An edit that is aimed by the writer's read, such as "after a", has fields of its own.
        let has_fields = !matches!(update, Update::Other { .. }) || kind.data_type().reads_writer();
        update.is_reversal() || (has_fields && kind.action(update.action()).is_some())
    }
}
