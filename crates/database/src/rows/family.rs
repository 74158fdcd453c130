//! Gives new rows the parents that their foreign keys need, and puts them in an order that the database takes.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::Value;
use shakedown_schema::Rng;

use super::Store;
use super::solve::Draft;
use crate::catalog::Reference;
use crate::{Record, cell};

const MOST_DRAFTS: usize = 24;
/// Beyond so many rows, a reference that may be null stays so.
const GENEROUS: usize = 6;

pub fn refers(child: &Record, reference: &Reference, parent: &Record) -> bool {
    let mut pairs = reference.columns.iter().zip(&reference.to);
    pairs.all(|(from, to)| {
        child.get(from).zip(parent.get(to)).is_some_and(|(one, other)| cell::same(one, other))
    })
}

impl Store<'_> {
    /// The new rows, parents first. None if one of them cannot be valid.
    pub(super) fn with_parents(
        &mut self,
        mut drafts: Vec<Draft>,
        rng: &mut Rng,
    ) -> Option<Vec<Draft>> {
        drafts.retain(|draft| !draft.is_old);
        let mut done = 0;
        while let Some(table) = drafts.get(done).map(|draft| draft.domain.table.clone()) {
            for reference in &table.references {
                let parent = self.link(&mut drafts, done, reference, rng)?;
                drafts.extend(parent);
            }
            let Draft { domain, record, entity, .. } = &drafts[done];
            let siblings = drafts[..done].iter().filter(|own| own.domain.table.id == table.id);
            let old = self.existing(&table);
            let mut others = old.iter().chain(siblings.map(|own| &own.record));
            if drafts.len() > MOST_DRAFTS
                || !domain.admits(record, *entity)
                || others.any(|own| domain.clash(own, record))
            {
                return None;
            }
            done += 1;
        }
        let mut sorted = Vec::new();
        while !drafts.is_empty() {
            let waits = |index: usize, child: &Draft| {
                let others = || drafts.iter().enumerate().filter(|(other, _)| *other != index);
                child.domain.table.references.iter().any(|reference| {
                    others().any(|(_, own)| {
                        reference.is_to(&own.domain.table)
                            && refers(&child.record, reference, &own.record)
                    })
                })
            };
            let ready =
                drafts.iter().enumerate().position(|(index, draft)| !waits(index, draft))?;
            sorted.push(drafts.remove(ready));
        }
        Some(sorted)
    }

    /// Settles one reference of a draft, and gives the parent that must be made for it, if any.
    fn link(
        &mut self,
        drafts: &mut [Draft],
        index: usize,
        reference: &Reference,
        rng: &mut Rng,
    ) -> Option<Option<Draft>> {
        let table = self.survey.catalog.parent(reference)?;
        let mut known = self.existing(&table);
        known.extend(
            drafts
                .iter()
                .filter(|own| own.domain.table.id == table.id)
                .map(|own| own.record.clone()),
        );
        let (is_crowded, child) = (drafts.len() > GENEROUS, &mut drafts[index]);
        if known.iter().any(|parent| refers(&child.record, reference, parent)) {
            return Some(None);
        }
        let pairs = || reference.columns.iter().zip(&reference.to);
        let given = Vec::from_iter(pairs().filter_map(|(from, to)| {
            Some((to.clone(), child.record.get(from).filter(|own| !own.is_null())?.clone()))
        }));
        let is_needed =
            reference.columns.iter().any(|name| child.domain.is_required(name, child.entity));
        let is_null = |name: &String| {
            child.is_pinned(std::slice::from_ref(name)) && child.record[name].is_null()
        };
        let is_loop = table.id == child.domain.table.id;
        if given.is_empty()
            && !is_needed
            && (is_crowded
                || reference.columns.iter().any(is_null)
                || rng.random_bool(if is_loop { 0.8 } else { 0.1 }))
        {
            return Some(None);
        }
        let old = known
            .choose(rng)
            .filter(|_| given.is_empty() && rng.random_bool(if is_crowded { 0.9 } else { 0.5 }));
        let old = old.filter(|parent| {
            reference.to.iter().all(|to| parent.get(to).is_some_and(|own| !own.is_null()))
        });
        let mut new = None;
        if old.is_none() {
            let mut parent = self.draft(&table, None, rng);
            for to in reference
                .to
                .iter()
                .filter(|to| parent.domain.is_reference(to))
                .cloned()
                .collect::<Vec<_>>()
            {
                parent.set(
                    std::slice::from_ref(&to),
                    parent.domain.draw(&to, parent.entity, rng),
                    true,
                );
            }
            given.into_iter().for_each(|(to, value)| parent.set(&[to], value, true));
            parent.pass_checks(rng);
            new = Some(Some(parent).filter(|own| own.domain.risky_key(&own.record).is_none())?);
        }
        let parent = old.or(new.as_ref().map(|own| &own.record))?;
        for (from, to) in pairs() {
            child.set(
                std::slice::from_ref(from),
                parent.get(to).cloned().unwrap_or(Value::Null),
                true,
            );
        }
        Some(new)
    }
}
