//! Puts upgrades and rollbacks into the schedule of a mixed cluster.

use std::collections::BTreeSet;

use super::{Cluster, Schedule, Step};
use crate::history::Replica;
use crate::spec::{Dice, Link, Profile};

/// Its steps, in which some of the restarts change sides, with some more that do.
pub fn with_changes(schedule: &Schedule, profile: &Profile, dice: &mut Dice) -> Vec<Step> {
    let (own_share, added) = dice.pick(&[(0, 0), (0, 1), (100, 1), (50, 2), (50, 4), (100, 8)]);
    let changes = added_changes(schedule, added, dice);
    let mut sides = schedule.sides.clone();
    let mut change = |replica| {
        let on = Some(sides.of(replica).other());
        let step = Step::Restart { replica, on };
        sides.follow(&step);
        step
    };
    let connected = (schedule.cluster).filter(|_| profile.has_link(Link::Connection));
    let (mut steps, mut links) = (Vec::new(), Links::default());
    for (index, step) in schedule.steps.iter().enumerate() {
        if let Step::Restart { replica, .. } = *step
            && dice.percent(own_share)
        {
            steps.push(change(replica));
        } else {
            steps.push(step.clone());
        }
        connected
            .into_iter()
            .for_each(|cluster| links.follow(step, cluster));
        for &(_, replica) in changes.iter().filter(|(after, _)| *after == index) {
            steps.push(change(replica));
            // The steps that follow count on the connections that this has broken.
            if connected.is_some() && dice.percent(75) {
                let peers = links.0.iter().filter(|[end, _]| *end == replica);
                steps.extend(peers.map(|&[replica, peer]| Step::LinkUp { replica, peer }));
            }
        }
    }
    steps
}

/// Who changes sides, and after which step. It is mostly a replica that has just acted, so what it
/// saves is fresh, and mail from its former side is on its way.
fn added_changes(schedule: &Schedule, count: usize, dice: &mut Dice) -> Vec<(usize, Replica)> {
    let members: Vec<_> = (schedule.cluster.into_iter().flat_map(Cluster::members)).collect();
    let mut actor = |step: &Step| {
        let named = step.parts().last()?.replicas().next();
        named.or_else(|| (!members.is_empty()).then(|| dice.pick(&members)))
    };
    // The laws judge the update just before them, so nothing comes between the two.
    let openings: Vec<_> = (schedule.steps.windows(2).enumerate())
        .filter(|(_, pair)| !matches!(pair[1], Step::Laws { .. }))
        .filter_map(|(index, pair)| Some((index, actor(&pair[0])?)))
        .collect();
    let mut changes = Vec::new();
    for _ in 0..count.min(openings.len()) {
        let at = dice.below(openings.len());
        let (index, replica) = openings[at];
        changes.push((index, replica));
        // Much is lost only there and back: at once, or after a little work on the other side.
        if dice.percent(50) {
            let own = openings[at..].iter().filter(|(_, actor)| *actor == replica);
            changes.extend(own.take(dice.pick(&[1, 2, 2, 3, 5])).last());
        }
    }
    changes
}

/// The connections that the generator left open, each seen from both ends.
#[derive(Default)]
struct Links(BTreeSet<[Replica; 2]>);

impl Links {
    fn follow(&mut self, step: &Step, cluster: Cluster) {
        let both_ways = |[one, other]: [Replica; 2]| [[one, other], [other, one]];
        if let Step::LinkUp { replica, peer } = *step {
            self.0.extend(both_ways([replica, peer]));
        } else if let Step::LinkDown { replica, peer, .. } = *step {
            self.0
                .retain(|ends| !both_ways([replica, peer]).contains(ends));
        } else if let Step::Restart { replica, .. } = step {
            self.0.retain(|ends| !ends.contains(replica));
        } else if *step == (Step::Settle {}) {
            self.0.extend(cluster.links().flat_map(both_ways));
        }
    }
}
