//! Reviews of products.

use serde_json::json;

use super::paging::Paging;
use super::products;
use crate::call::Call;
use crate::fields::{integer, text};
use crate::flaws;
use crate::reply::{Failure, Outcome, created, no_content, ok};
use crate::store::Review;

const MAX_TEXT: usize = 1_000;

pub fn list(call: &mut Call) -> Outcome {
    let product_id = products::find(call.store, call.input.id()?)?.id;
    let shown = |review: &&Review| review.product_id == product_id && !review.deleted;
    Paging::read(&call.input.query)?.answer(call.store.reviews.iter().filter(shown))
}

pub fn create(call: &mut Call) -> Outcome {
    let author_id = call.user()?.id;
    let product_id = products::find(call.store, call.input.id()?)?.id;
    let body = call.input.json()?;
    let rating = body.required("rating", integer(1..=5))?;
    let text = body.optional("text", text(0..=MAX_TEXT))?.unwrap_or_default();
    let review = |id| Review { id, product_id, author_id, rating, text, deleted: false };
    created(call.store.reviews.insert(review))
}

pub fn show(call: &mut Call) -> Outcome {
    let shown =
        |review: &&Review| !review.deleted || call.flaws.has(&flaws::DELETED_REVIEW_LINGERS);
    let review = call.store.reviews.get(call.input.id()?).filter(shown);
    ok(review.ok_or_else(|| Failure::not_found("Review"))?)
}

pub fn delete(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let review = call.store.reviews.get_mut(call.input.id()?).filter(|review| !review.deleted);
    let review = review.ok_or_else(|| Failure::not_found("Review"))?;
    caller.must_act_for(review.author_id)?;
    review.deleted = true;
    no_content()
}

pub fn preview(call: &mut Call) -> Outcome {
    let text = call.input.json()?.required("text", text(0..=MAX_TEXT))?;
    ok(json!({ "text": text, "characters_left": MAX_TEXT - text.chars().count() }))
}
