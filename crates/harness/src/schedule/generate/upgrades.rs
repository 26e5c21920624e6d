//! Puts in restarts that change sides: in a mixed cluster, upgrades and rollbacks.

use std::collections::BTreeSet;

use crate::history::{Replica, Side};
use crate::schedule::{Cluster, Schedule, Step};
use crate::spec::{Dice, Link, Profile};

/// A deployment to more replicas than this would be most of its schedule.
const MOST_DEPLOYED: usize = 8;

/// Replicas that restart together after a step: each on the given side, or else on its other one.
struct Deployment {
    after: usize,
    restarts: Vec<(Replica, Option<Side>)>,
}

/// The steps of the schedule, in which some of the restarts change sides, with some more restarts.
pub fn with_changes(schedule: &Schedule, profile: &Profile, dice: &mut Dice) -> Vec<Step> {
    let restart_points = restart_points(schedule, dice);
    let (own_share, deployments) = if !restart_points.is_empty() && dice.percent(25) {
        (0, rollout(schedule, &restart_points, dice))
    } else {
        let (share, count) = dice.pick(&[(0, 0), (0, 1), (100, 1), (50, 2), (50, 4), (100, 8)]);
        (share, single_changes(&restart_points, count, dice))
    };
    let mut sides = schedule.sides.clone();
    let mut restart = |replica, side: Option<Side>| {
        let on = side.or(Some(sides.of(replica).other()));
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
            steps.push(restart(replica, None));
        } else {
            steps.push(step.clone());
        }
        connected
            .into_iter()
            .for_each(|cluster| links.follow(step, cluster));
        for Deployment { restarts, .. } in deployments.iter().filter(|it| it.after == index) {
            steps.extend(
                restarts
                    .iter()
                    .map(|&(replica, side)| restart(replica, side)),
            );
            // The steps that follow count on the connections that this has broken.
            if connected.is_some() && dice.percent(75) {
                let place = |end| restarts.iter().position(|&(replica, _)| replica == end);
                let broken = links
                    .0
                    .iter()
                    .filter(|&&[end, peer]| place(end) > place(peer));
                steps.extend(broken.map(|&[replica, peer]| Step::LinkUp { replica, peer }));
            }
        }
    }
    steps
}

/// The steps after which a restart may come, each with the replica that has just acted. A restart
/// of that one is the hardest: its state has just changed, and its messages are in flight.
fn restart_points(schedule: &Schedule, dice: &mut Dice) -> Vec<(usize, Replica)> {
    let members: Vec<_> = (schedule.cluster.into_iter().flat_map(Cluster::members)).collect();
    let mut actor = |step: &Step| {
        let named = step.parts().last()?.replicas().next();
        named.or_else(|| (!members.is_empty()).then(|| dice.pick(&members)))
    };
    // The laws judge the update just before them, so nothing comes between the two.
    (schedule.steps.windows(2).enumerate())
        .filter(|(_, pair)| !matches!(pair[1], Step::Laws { .. }))
        .filter_map(|(index, pair)| Some((index, actor(&pair[0])?)))
        .collect()
}

fn single_changes(
    restart_points: &[(usize, Replica)],
    count: usize,
    dice: &mut Dice,
) -> Vec<Deployment> {
    let mut changes = Vec::new();
    for _ in 0..count.min(restart_points.len()) {
        let at = dice.below(restart_points.len());
        changes.push(restart_points[at]);
        // Many faults need an upgrade and then a rollback: at once, or a few steps later.
        if dice.percent(50) {
            let own = restart_points[at..]
                .iter()
                .filter(|(_, actor)| *actor == restart_points[at].1);
            changes.extend(own.take(dice.pick(&[1, 2, 2, 3, 5])).last());
        }
    }
    let alone = |(after, replica)| Deployment {
        after,
        restarts: vec![(replica, None)],
    };
    changes.into_iter().map(alone).collect()
}

/// The upgrade is completed, so that replicas may come to count on it. Later all restart at once,
/// and some roll back while the others cannot notice.
fn rollout(
    schedule: &Schedule,
    restart_points: &[(usize, Replica)],
    dice: &mut Dice,
) -> Vec<Deployment> {
    let first = dice.below(restart_points.len().div_ceil(2));
    let second = first + dice.below(restart_points.len() - first);
    let deploy = |(at, sides): (usize, &[Side])| {
        let after = restart_points[at].0;
        let running = schedule
            .with_steps(schedule.steps[..=after].into())
            .replicas();
        let mut running = Vec::from_iter(running);
        dice.shuffle(&mut running);
        running.truncate(MOST_DEPLOYED);
        let restarts = running.into_iter().map(|it| (it, Some(dice.pick(sides))));
        Deployment {
            after,
            restarts: restarts.collect(),
        }
    };
    let pair = schedule.sides.pair();
    [(first, &pair[..1]), (second, &pair[..])]
        .map(deploy)
        .into()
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
