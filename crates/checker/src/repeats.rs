//! Removes repeats from the successors of a batch, each given with its hash.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

const RECENT: usize = 4096;

/// Positions in a list, by hash. Steps that commute make most repeats, and make them close
/// together, so this catches them cheaply. What it misses is left to [`drop_repeats`].
pub(super) struct Recent([u16; RECENT]);

impl Recent {
    pub fn new() -> Self {
        Self([u16::MAX; RECENT])
    }

    #[inline]
    pub fn push_if_new<S: Eq>(&mut self, list: &mut Vec<(u64, S)>, new: (u64, S)) {
        let position = &mut self.0[new.0 as usize % RECENT];
        if list.get(usize::from(*position)) != Some(&new) {
            *position = list.len() as u16;
            list.push(new);
        }
    }
}

/// Keeps only the first of equal successors. Equal states have equal hashes,
/// so each thread can take its own share of the hashes.
pub(super) fn drop_repeats<S: Eq + Send + Sync>(mut chunks: Vec<&mut Vec<(u64, S)>>) {
    let shares = rayon::current_num_threads().min(chunks.len());
    let share_of = |hash: u64| (usize::from((hash >> 32) as u16) * shares) >> 16;
    let total: usize = chunks.iter().map(|chunk| chunk.len()).sum();
    let firsts_in = |share: usize| {
        let mut seen: HashTable<&(u64, S)> = HashTable::with_capacity(total / shares);
        let mut is_first = |new| {
            let &(hash, _): &(u64, S) = new;
            match seen.entry(hash, |old| *old == new, |old| old.0) {
                Entry::Occupied(_) => false,
                Entry::Vacant(vacant) => {
                    vacant.insert(new);
                    true
                }
            }
        };
        let flags = chunks.iter().map(|chunk| {
            chunk
                .iter()
                .map(|new| share_of(new.0) == share && is_first(new))
                .collect()
        });
        flags.collect()
    };
    let firsts: Vec<Vec<Vec<bool>>> = (0..shares).into_par_iter().map(firsts_in).collect();
    (chunks.par_iter_mut().enumerate()).for_each(|(i, chunk)| {
        let mut nth = 0;
        chunk.retain(|&(hash, _)| {
            nth += 1;
            firsts[share_of(hash)][i][nth - 1]
        });
    });
}
