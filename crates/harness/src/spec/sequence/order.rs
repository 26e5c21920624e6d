//! One order explains all reads: the strong list specification of Attiya and others,
//! "Specification and Complexity of Collaborative Text Editing" (2016), and its weak form.

use hashbrown::HashMap;
use petgraph::algo::{astar, kosaraju_scc, toposort};
use petgraph::graph::DiGraph;

use super::survey::{Element, Survey};
use crate::spec::{Breaches, Feature, Profile, Rule};

pub const ORDER: Rule = Rule::new(
    "order",
    "one order of the elements explains every read, by any replica at any time",
);
pub const WEAK_ORDER: Rule = Rule {
    replaces: Some(&ORDER),
    ..Rule::new(
        "weak-order",
        "no two reads show two elements in opposite orders",
    )
    .with(Feature::WeakOrder)
};

/// An element as one insert or move placed it.
type Item = u32;

pub struct Order {
    /// Neighbours, each pair with the read that showed it, in the order of the reads.
    edges: Vec<(Item, Item, usize)>,
    /// By item: its element, and what came right after it last time.
    items: Vec<(Element, Option<Item>)>,
    /// The items of each read, kept only under the weak rule.
    reads: Option<Vec<(usize, Vec<Item>)>>,
}

impl Order {
    pub fn new(profile: &Profile) -> Self {
        Self {
            edges: Vec::new(),
            items: Vec::new(),
            reads: profile.has(Feature::WeakOrder).then(Vec::new),
        }
    }

    pub fn add(&mut self, read: usize, shown: impl Iterator<Item = (Item, Element)>) {
        let mut items = Vec::new();
        let mut left = None;
        for (item, element) in shown {
            if self.items.len() <= item as usize {
                self.items.resize(item as usize + 1, (0, None));
            }
            self.items[item as usize].0 = element;
            if let Some(left) = left.replace(item)
                && self.items[left as usize].1.replace(item) != Some(item)
            {
                self.edges.push((left, item, read));
            }
            if self.reads.is_some() {
                items.push(item);
            }
        }
        if let Some(reads) = &mut self.reads {
            reads.push((read, items));
        }
    }

    pub fn check(&self, survey: &Survey, breaches: &mut Breaches) {
        // Without a cycle there is no pair in opposite orders either.
        if self.is_acyclic(self.edges.len()) {
            return;
        }
        let (rule, cycle) = match &self.reads {
            Some(reads) => (&WEAK_ORDER, self.opposite_pair(reads)),
            None => (&ORDER, self.first_cycle()),
        };
        // The last read of the cycle is the one that closes it.
        let Some((&(left, right, read), earlier)) = cycle.split_last() else {
            return;
        };
        let element = |item: Item| self.items[item as usize].0;
        let fact = |&(left, right, read): &(Item, Item, usize)| {
            let [left, right] = [left, right].map(|item| survey.quote(&[element(item)]));
            format!(
                "{left} before {right} ({})",
                survey.history.reads[read].source()
            )
        };
        let facts: Vec<_> = earlier.iter().map(fact).collect();
        breaches.add(rule, read, || {
            (
                facts.join(", and "),
                survey.names(&[left, right].map(element)),
            )
        });
    }

    fn graph(&self, edges: usize) -> DiGraph<(), usize> {
        DiGraph::from_edges(&self.edges[..edges])
    }

    fn is_acyclic(&self, edges: usize) -> bool {
        toposort(&self.graph(edges), None).is_ok()
    }

    /// With neighbouring edges of one read joined into one.
    fn first_cycle(&self) -> Vec<(Item, Item, usize)> {
        let counts: Vec<_> = (1..=self.edges.len()).collect();
        let acyclic = counts.partition_point(|&count| self.is_acyclic(count));
        let (graph, closing) = (self.graph(acyclic), self.edges[acyclic]);
        let way_back = astar(
            &graph,
            closing.1.into(),
            |node| node == closing.0.into(),
            |_| 1,
            |_| 0,
        );
        let nodes = way_back.expect("the edge closes a cycle").1;
        let edges = nodes.windows(2).map(|ends| {
            let read = graph
                .edges_connecting(ends[0], ends[1])
                .map(|edge| *edge.weight())
                .min();
            (
                ends[0].index() as Item,
                ends[1].index() as Item,
                read.expect("the way has this edge"),
            )
        });
        let mut cycle: Vec<_> = edges.chain([closing]).collect();
        // The closing read may have shown the first edges too.
        let own = cycle.iter().take_while(|edge| edge.2 == closing.2).count();
        cycle.rotate_left(own);
        let joined = cycle.chunk_by(|a, b| a.2 == b.2);
        joined
            .map(|same| (same[0].0, same[same.len() - 1].1, same[0].2))
            .collect()
    }

    /// Only items on a common cycle can be such a pair, so the reads are cut down to those.
    fn opposite_pair(&self, reads: &[(usize, Vec<Item>)]) -> Vec<(Item, Item, usize)> {
        let components = kosaraju_scc(&self.graph(self.edges.len()));
        let knots = components
            .iter()
            .enumerate()
            .filter(|(_, nodes)| nodes.len() > 1);
        let knot_of: HashMap<_, _> = knots
            .flat_map(|(knot, nodes)| nodes.iter().map(move |node| (node.index() as Item, knot)))
            .collect();
        let mut orders = HashMap::<usize, Vec<(usize, Vec<Item>)>>::new();
        for (read, items) in reads {
            // The items of a strongly connected component are adjacent in every read, since anything
            // between two of them belongs to it too.
            for part in items.chunk_by(|a, b| knot_of.get(a) == knot_of.get(b)) {
                let Some(earlier) = knot_of
                    .get(&part[0])
                    .map(|&knot| orders.entry(knot).or_default())
                else {
                    continue;
                };
                if earlier.iter().any(|(_, order)| order == part) {
                    continue;
                }
                let index: HashMap<_, _> = part.iter().zip(0_usize..).collect();
                for (other, order) in earlier.iter() {
                    let common: Vec<_> = order
                        .iter()
                        .filter(|item| index.contains_key(item))
                        .collect();
                    if let Some(&[&left, &right]) = common
                        .windows(2)
                        .find(|pair| index[pair[0]] > index[pair[1]])
                    {
                        return vec![(left, right, *other), (right, left, *read)];
                    }
                }
                earlier.push((*read, part.into()));
            }
        }
        Vec::new()
    }
}
