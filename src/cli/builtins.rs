//! Choosing built-in types and mutants by name.

use anyhow::{Result, bail};

use super::names;
use crdtkit_specimens::catalogue::{self, BuiltIn};

/// A real type or any variant.
pub fn any(name: &str) -> Result<BuiltIn> {
    find("type or mutant", name, |_| true)
}

fn real_type(name: &str) -> Result<BuiltIn> {
    find("type", name, |entry| entry.variant.is_none())
}

fn find(noun: &str, name: &str, admits: fn(&BuiltIn) -> bool) -> Result<BuiltIn> {
    let mut entries: Vec<_> = catalogue::all().into_iter().filter(admits).collect();
    let names: Vec<_> = entries.iter().map(|entry| &entry.name).collect();
    let index = names::position(noun, name, &names)?;
    Ok(entries.swap_remove(index))
}

/// The real types with these names, or all of them, and a mutant in the place of its own type.
pub fn choose(types: &[String], inject: Option<&str>) -> Result<Vec<BuiltIn>> {
    let wanted = types
        .iter()
        .map(|name| Ok(real_type(name)?.name))
        .collect::<Result<Vec<_>>>()?;
    let is_chosen = |entry: &BuiltIn| {
        entry.variant.is_none() && (wanted.is_empty() || wanted.contains(&entry.name))
    };
    let mut chosen: Vec<_> = catalogue::all().into_iter().filter(is_chosen).collect();
    // A type that is asked for by name meets every schedule.
    chosen
        .iter_mut()
        .for_each(|entry| entry.is_sampled &= wanted.is_empty());
    if let Some(name) = inject {
        let mutant = find("mutant", name, BuiltIn::is_mutant)?;
        match chosen
            .iter_mut()
            .find(|entry| entry.name == mutant.profile.name)
        {
            Some(real) => *real = mutant,
            None => bail!(
                "{} is a mutant of {}, which is not among the types chosen",
                mutant.name,
                mutant.profile.name
            ),
        }
    }
    Ok(chosen)
}
