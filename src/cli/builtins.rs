//! Choosing built-in types and mutants by name.

use anyhow::{Result, bail};

use super::names;
use super::words::quote;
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

/// The real types with these names, and a mutant in the place of its own type. With no name they
/// are the core types, the mutant's type and, if `all` is set, the reference subjects.
pub fn choose(types: &[String], inject: Option<&str>, all: bool) -> Result<Vec<BuiltIn>> {
    let wanted = types
        .iter()
        .map(|name| Ok(real_type(name)?.name))
        .collect::<Result<Vec<_>>>()?;
    let mutant = (inject.map(|name| find("mutant", name, BuiltIn::is_mutant))).transpose()?;
    let is_replaced = |entry: &BuiltIn| mutant.iter().any(|it| it.profile.name == entry.name);
    let mut chosen = catalogue::all();
    chosen.retain(|entry| entry.variant.is_none());
    if wanted.is_empty() {
        chosen.retain(|entry| all || !entry.is_reference || is_replaced(entry));
    } else {
        chosen.retain(|entry| wanted.contains(&entry.name));
    }
    let place = chosen.iter().position(is_replaced);
    match (mutant, place) {
        (Some(mutant), Some(place)) => chosen[place] = mutant,
        (Some(mutant), None) => bail!(
            "{} is a mutant of {}, which is not among the types chosen",
            mutant.name,
            mutant.profile.name
        ),
        (None, _) => {}
    }
    Ok(chosen)
}

/// The arguments that choose these built-ins. Each is the name of a type, and of what stands in its
/// place.
pub fn selector(subjects: &[(&str, &str)]) -> String {
    let types: Vec<_> = subjects.iter().map(|&(real, _)| real).collect();
    let mut selector = format!("--type {}", quote(&types.join(",")));
    let injected = subjects.iter().filter(|(real, name)| real != name);
    selector.extend(injected.map(|(_, name)| format!(" --inject {}", quote(name))));
    selector
}
