//! A read as a tree.

use crate::history::Value;
use crate::spec::rule::flagged;

/// Each node is there once, below a parent that is there too, and there is no cycle.
pub struct Forest<'a> {
    /// Sorted, as a normalized read is. A node is known by its place here.
    pub names: Vec<&'a str>,
    pub parents: Vec<Option<usize>>,
}

/// What was expected of a read that is no tree, and of which nodes.
pub type ShapeError = (String, Vec<String>);

impl<'a> Forest<'a> {
    pub fn of(read: &'a Value) -> Result<Self, ShapeError> {
        let pair = |pair: &'a Value| match pair.as_array()? {
            [node, parent] if *parent == Value::NULL => Some((node.as_str()?, None)),
            [node, parent] => Some((node.as_str()?, Some(parent.as_str()?))),
            _ => None,
        };
        let pairs: Option<Vec<_>> = read
            .as_array()
            .and_then(|pairs| pairs.iter().map(pair).collect());
        let pairs = pairs.ok_or_else(|| {
            (
                r#"an array of pairs, such as [["a",null],["b","a"]]"#.into(),
                Vec::new(),
            )
        })?;
        let flaw =
            |node: &str, expected: &str| (format!("{node} {expected}"), vec![node.to_owned()]);
        let mut forest = Self {
            names: pairs.iter().map(|&(node, _)| node).collect(),
            parents: Vec::new(),
        };
        if let Some(twice) = forest.names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(flaw(twice[0], "is shown only once"));
        }
        for (node, parent) in pairs {
            let missing =
                |parent| flaw(node, &format!("is not below {parent}, which is not shown"));
            let parent = parent.map(|parent| forest.find(parent).ok_or_else(|| missing(parent)));
            forest.parents.push(parent.transpose()?);
        }
        match forest.node_on_a_cycle() {
            Some(node) => Err(flaw(forest.names[node], "is not below itself")),
            None => Ok(forest),
        }
    }

    fn node_on_a_cycle(&self) -> Option<usize> {
        // Each walk upwards ends at the first node that any walk has been to.
        let mut walks = vec![None; self.names.len()];
        (0..self.names.len()).find_map(|start| {
            let met = self
                .line(start)
                .find(|&node| walks[node].is_some() || walks[node].replace(start).is_some())?;
            (walks[met] == Some(start)).then_some(met)
        })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.binary_search(&name).ok()
    }

    /// The node, its parent, and so on.
    pub fn line(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }

    /// By node, whether it is `top` or below it.
    pub fn subtree(&self, top: usize) -> Vec<bool> {
        let mut known: Vec<_> = (0..self.names.len())
            .map(|node| (node == top).then_some(true))
            .collect();
        for start in 0..known.len() {
            let steps = self
                .line(start)
                .take_while(|&node| known[node].is_none())
                .count();
            let is_below = self
                .line(start)
                .nth(steps)
                .and_then(|node| known[node])
                .unwrap_or(false);
            self.line(start)
                .take(steps)
                .for_each(|node| known[node] = Some(is_below));
        }
        known.into_iter().flatten().collect()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let parents = self
            .parents
            .iter()
            .map(|parent| parent.map(|parent| self.names[parent]));
        self.names.iter().copied().zip(parents)
    }

    /// The pairs once `node` has been given this parent, or with `None` has been deleted.
    pub fn after(
        &self,
        node: &'a str,
        parent: Option<Option<&'a str>>,
    ) -> Vec<(&'a str, Option<&'a str>)> {
        let mut pairs: Vec<_> = self.pairs().collect();
        match (self.names.binary_search(&node), parent) {
            (Ok(place), Some(parent)) => pairs[place].1 = parent,
            (Err(place), Some(parent)) => pairs.insert(place, (node, parent)),
            (Ok(place), None) => {
                let mut goes = self.subtree(place).into_iter();
                pairs.retain(|_| goes.next() == Some(false));
            }
            (Err(_), None) => {}
        }
        pairs
    }

    /// Such as `[a[b c] d]`, where `b` and `c` are below `a`.
    pub fn show(&self, culprits: &[String]) -> String {
        let mut children = vec![Vec::new(); self.names.len() + 1];
        for (node, parent) in self.parents.iter().enumerate().rev() {
            children[parent.map_or(0, |parent| parent + 1)].push(node);
        }
        let (mut text, mut open) = ("[".to_owned(), vec![0]);
        while let Some(&parent) = open.last() {
            let Some(node) = children[parent].pop() else {
                text.push(']');
                open.pop();
                continue;
            };
            text += if text.ends_with('[') { "" } else { " " };
            text += &flagged(self.names[node], culprits);
            if !children[node + 1].is_empty() {
                text.push('[');
                open.push(node + 1);
            }
        }
        text
    }
}

pub fn read_of(pairs: &[(&str, Option<&str>)]) -> Value {
    pairs
        .iter()
        .map(|&(node, parent)| Value::from_iter([Some(node), parent]))
        .collect()
}
