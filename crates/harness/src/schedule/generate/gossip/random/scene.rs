//! Plays a specification's scene in a hostile schedule, with that schedule's kind of traffic.

use super::RandomBuilder;
use crate::history::Replica;
use crate::schedule::{Fault, Step};
use crate::spec::SceneStep;

impl RandomBuilder<'_> {
    /// Returns whether the specification has such a scene.
    pub fn play_scene(&mut self, is_long: bool) -> bool {
        if !self.author.has_scenes() {
            return false;
        }
        self.heal();
        let replicas = self.shuffled_members();
        let cues = if is_long {
            self.author.long_scene(&replicas, &mut self.dice)
        } else {
            self.author.scene(&replicas, &mut self.dice)
        };
        if cues.is_empty() {
            return false;
        }
        // A restart or compaction after each step of a long scene would take most of a seed's time.
        let restart_chance = if is_long { 10 } else { 100 };
        for cue in cues {
            match cue {
                SceneStep::Edit(writer, intent) => {
                    self.actor = writer;
                    self.write(intent);
                    if self.dice.percent(restart_chance) {
                        self.maybe_compact_or_restart(writer);
                    }
                }
                SceneStep::Tell { to, from } => self.tell(to, from),
                SceneStep::Gather => self.gather(&replicas),
            }
        }
        // Otherwise the moves that follow bring the edits together, or cut across them.
        if self.dice.percent(50) {
            for _ in 0..replicas.len() {
                let (to, from) = (self.dice.pick(&replicas), self.dice.pick(&replicas));
                self.tell(to, from);
            }
            self.gather(&replicas);
        }
        true
    }

    fn gather(&mut self, replicas: &[Replica]) {
        let hub = self.dice.pick(replicas);
        replicas.iter().for_each(|&from| self.tell(hub, from));
        replicas.iter().for_each(|&to| self.tell(to, hub));
    }

    fn tell(&mut self, to: Replica, from: Replica) {
        let (known, told) = (self.world.seen(to), self.world.seen(from));
        let events = self.world.events().iter().zip(1..);
        let news =
            events.filter(|(event, _)| told.contains(event.id()) && !known.contains(event.id()));
        let mut deltas: Vec<u32> = news.map(|(_, delta)| delta).collect();
        let is_lost =
            |&delta: &u32| (self.world.carried(delta)).any(|it| self.world.is_outdated(it));
        if deltas.is_empty() {
            return;
        } else if !self.state.mix.deltas || deltas.iter().any(is_lost) {
            self.sync(to, from);
        } else {
            if self.state.mix.has(Fault::Reorder) {
                self.reorder_deltas(&mut deltas);
            }
            for delta in deltas {
                self.push(Step::DeliverDelta { replica: to, delta });
            }
        }
        self.maybe_compact_or_restart(to);
    }
}
