//! Paged lists.

use serde::Serialize;

use crate::fields::{Fields, integer};
use crate::reply::{Failure, Outcome, ok};

pub struct Paging {
    page: usize,
    /// With 0, the answer holds only the total.
    pub per_page: usize,
}

#[derive(Serialize)]
struct Page<T> {
    items: Vec<T>,
    page: usize,
    per_page: usize,
    total: usize,
}

impl Paging {
    pub fn read(query: &Fields) -> Result<Self, Failure> {
        let page = query.optional("page", integer(1..=10_000))?.unwrap_or(1);
        let per_page = query.optional("per_page", integer(0..=50))?.unwrap_or(10);
        Ok(Self { page: page as usize, per_page: per_page as usize })
    }

    pub fn answer<T: Serialize>(self, rows: impl Iterator<Item = T>) -> Outcome {
        let Self { page, per_page } = self;
        let wanted = (page - 1) * per_page..page * per_page;
        let mut answer = Page { items: Vec::new(), page, per_page, total: 0 };
        for row in rows {
            if wanted.contains(&answer.total) {
                answer.items.push(row);
            }
            answer.total += 1;
        }
        ok(answer)
    }
}
