//! What of the whole is left to one run: its shard's operations, less what it did before it was resumed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const MOST_SHARDS: u32 = 10_000;

/// One of several runs that share the work without talking to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("write I/N with I from 1 to N and N up to {MOST_SHARDS}, such as 2/4")]
pub struct BadShard;

impl Shard {
    pub fn new(index: u32, count: u32) -> Result<Self, BadShard> {
        let is_sound = (1..=count).contains(&index) && count <= MOST_SHARDS;
        is_sound.then_some(Self { index, count }).ok_or(BadShard)
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (index, count) = text.split_once('/').ok_or(BadShard)?;
        let number = |text: &str| text.trim().parse().map_err(|_| BadShard);
        Self::new(number(index)?, number(count)?)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub shard: Option<Shard>,
    /// The keys of the mutants and cases that were tried before the run was resumed.
    pub tried: Arc<HashSet<u64>>,
    /// By operation, a shard's index.
    owners: Arc<HashMap<String, u32>>,
}

type Group<'a> = Vec<(&'a str, Vec<&'a str>)>;

impl Work {
    pub fn new(shard: Option<Shard>, tried: HashSet<u64>) -> Self {
        Self { shard, tried: tried.into(), owners: Arc::default() }
    }

    /// Deals these operations out evenly, a resource at a time. Every shard must be given the same ones.
    pub fn dealing<'a>(&self, operations: impl IntoIterator<Item = &'a str>) -> Self {
        let Some(Shard { count, .. }) = self.shard else { return self.clone() };
        let names = BTreeSet::from_iter(operations);
        let fair = names.len().div_ceil(count as usize);
        let mut groups = Vec::new();
        split(names.into_iter().map(|name| (name, resource(name))).collect(), 0, fair, &mut groups);
        let weight = |group: &Group| group.iter().map(|(name, _)| cost(name)).sum::<usize>();
        groups.sort_by_key(|group| std::cmp::Reverse(weight(group)));
        let (mut loads, mut owners) = (vec![0; count as usize], HashMap::new());
        for group in groups {
            let Some((load, index)) = loads.iter_mut().zip(1..).min() else { break };
            *load += weight(&group);
            owners.extend(group.into_iter().map(|(name, _)| (name.to_owned(), index)));
        }
        Self { owners: owners.into(), ..self.clone() }
    }

    /// Whether this run tests an operation, given as `METHOD /path`. One that was not dealt goes by a hash.
    pub fn owns(&self, operation: &str) -> bool {
        self.shard.is_none_or(|Shard { index, count }| {
            let by_hash = || 1 + key(&resource(operation).join("/")) % u64::from(count);
            self.owners.get(operation).map_or_else(by_hash, |own| (*own).into()) == u64::from(index)
        })
    }

    /// A hash of the deal. Shards with different ones may overlap and leave gaps.
    pub fn deal(&self) -> String {
        let owners = BTreeMap::from_iter(self.owners.iter());
        let lines = owners.iter().map(|(operation, index)| format!("{index} {operation}\n"));
        format!("{:016x}", key(&String::from_iter(lines)))
    }
}

/// The key of a piece of work, from a text that tells it from the others.
pub fn key(description: &str) -> u64 {
    xxh3_64(description.as_bytes())
}

/// The fixed segments of an operation's path: `/shops/{id}/products` and `/shops/{id}/products/{sku}` have the same.
fn resource(operation: &str) -> Vec<&str> {
    let path = operation.split_once(' ').map_or(operation, |(_, path)| path);
    path.split('/').filter(|part| !part.is_empty() && !part.contains('{')).collect()
}

/// An operation with a body has more to vary.
fn cost(operation: &str) -> usize {
    if operation.starts_with('P') { 2 } else { 1 }
}

/// A group that is more than a shard's fair share falls apart by its next segment.
fn split<'a>(group: Group<'a>, depth: usize, fair: usize, groups: &mut Vec<Group<'a>>) {
    if group.len() <= fair || group.iter().all(|(_, parts)| parts.len() <= depth) {
        return groups.push(group);
    }
    let mut children = BTreeMap::<_, Group>::new();
    for member in group {
        children.entry(member.1.get(depth).copied()).or_default().push(member);
    }
    for child in children.into_values() {
        // No real path is this deep, and a hostile one must not fill the stack.
        if depth < 32 { split(child, depth + 1, fair, groups) } else { groups.push(child) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owners(operations: &[String], dealt: bool, operation: &str) -> Vec<u32> {
        let owns = |index: &u32| {
            let work = Work::new(Shard::new(*index, 4).ok(), HashSet::new());
            work.dealing(operations.iter().filter(|_| dealt).map(String::as_str)).owns(operation)
        };
        (1..=4).filter(owns).collect()
    }

    #[test]
    fn each_operation_has_one_shard_and_a_resource_stays_whole() {
        let resources = ["a", "b", "c", "d", "e", "e/{e}/f", "e/{e}/g", "e/{e}/h"];
        let of = |path: &str| [format!("POST /api/{path}"), format!("GET /api/{path}/{{id}}")];
        let operations = Vec::from_iter(resources.into_iter().flat_map(of));
        for dealt in [true, false] {
            let mut loads = [0; 5];
            for [create, read] in resources.map(of) {
                let [owner] = owners(&operations, dealt, &create)[..] else { panic!("{create}") };
                assert_eq!(owners(&operations, dealt, &read), [owner]);
                loads[owner as usize] += 1;
            }
            assert!(!dealt || loads == [0, 2, 2, 2, 2], "{loads:?}");
        }
    }

    #[test]
    fn a_shard_counts_from_one() {
        assert_eq!("2/4".parse::<Shard>().unwrap().to_string(), "2/4");
        for bad in ["0/4", "5/4", "1/0", "1", "a/b", "-1/2", "1/99999"] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
    }
}
