//! The catalogue.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::paging::Paging;
use super::{patch, shops};
use crate::call::Call;
use crate::fields::{Rule, integer, list, one_of, text};
use crate::flaws;
use crate::reply::{Failure, Outcome, Silence, created, no_content, ok};
use crate::store::{Image, Product, Store};

const CATEGORIES: [&str; 4] = ["toys", "garden", "books", "food"];
const TAX_PERCENTS: [u8; 4] = [20, 20, 5, 0];

const BACKTRACE: &str = "stack backtrace:
   0: market::catalogue::Sort::from_str
             at ./src/catalogue/sort.rs:27:18
   1: market::catalogue::Search::from_query
             at ./src/catalogue/search.rs:64:31
   2: market::routes::products::search
             at ./src/routes/products.rs:112:22
   3: market::main
             at ./src/main.rs:48:5";

pub fn categories(call: &mut Call) -> Outcome {
    let describe = |(name, tax_percent)| match tax_percent {
        0 if call.flaws.has(&flaws::CATEGORY_WITHOUT_TAX) => json!({ "name": name }),
        _ => json!({ "name": name, "tax_percent": tax_percent }),
    };
    ok(CATEGORIES.into_iter().zip(TAX_PERCENTS).map(describe).collect::<Value>())
}

pub fn search(call: &mut Call) -> Outcome {
    let query = &call.input.query;
    let sort = match query.optional("sort", one_of(&["oldest", "newest"])) {
        Err(failure) if call.flaws.has(&flaws::SORT_BACKTRACE) => {
            return Err(failure.with("trace", BACKTRACE.into()));
        }
        sort => sort?,
    };
    let paging = Paging::read(query)?;
    let words = query.optional("q", text(0..=60))?;
    let category = query.optional("category", one_of(&CATEGORIES))?;
    let shop_id = query.optional("shop_id", integer(1..=i64::MAX))?;
    let found = call.store.products.iter().filter(|product| {
        !product.deleted
            && shop_id.is_none_or(|id| product.shop_id == id)
            && category.is_none_or(|category| product.category == category)
            && words.as_ref().is_none_or(|words| product.name.contains(words))
    });
    if sort == Some("newest") { paging.answer(found.rev()) } else { paging.answer(found) }
}

pub fn create(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let shop = shops::find(call.store, call.input.id()?)?;
    caller.must_act_for(shop.owner_id)?;
    let body = call.input.json()?;
    let product = Product {
        shop_id: shop.id,
        seller_id: shop.owner_id,
        name: body.required("name", text(1..=80))?,
        category: body.required("category", one_of(&CATEGORIES))?,
        price_cents: body.required("price_cents", price())?,
        tags: body.optional("tags", tags())?.unwrap_or_default(),
        ..Product::default()
    };
    created(call.store.products.insert(|id| Product { id, ..product }))
}

pub fn show(call: &mut Call) -> Outcome {
    ok(find(call.store, call.input.id()?)?)
}

pub fn update(call: &mut Call) -> Outcome {
    let (input, flaws) = (call.input, call.flaws);
    let product = owned(call)?;
    let body = input.json()?;
    if flaws.has(&flaws::NAME_OF_WRONG_TYPE) && body.raw("name").is_some_and(|n| !n.is_string()) {
        return Err(Failure::crash());
    }
    let name = body.optional("name", text(1..=80))?;
    let price_cents = body.optional("price_cents", price())?;
    let tags = body.optional("tags", tags())?;
    patch(&mut product.name, name);
    patch(&mut product.price_cents, price_cents);
    patch(&mut product.tags, tags);
    ok(product)
}

pub fn delete(call: &mut Call) -> Outcome {
    owned(call)?.deleted = true;
    no_content()
}

pub fn set_image(call: &mut Call) -> Outcome {
    let (input, flaws) = (call.input, call.flaws);
    let product = owned(call)?;
    let (file, fields) = input.upload("file")?;
    let caption = fields.optional("caption", text(0..=80))?.unwrap_or_default();
    let format = match file.first_chunk() {
        Some(b"\x89PNG") => "png",
        Some(b"GIF8") => "gif",
        Some([0xff, 0xd8, 0xff, _]) => "jpeg",
        None if flaws.has(&flaws::SHORT_IMAGE_DROP) => return Err(Failure::Silence(Silence::Drop)),
        _ => "unknown",
    };
    ok(product.image.insert(Image { format, bytes: file.len(), caption }))
}

pub fn quote(call: &mut Call) -> Outcome {
    let product = find(call.store, call.input.id()?)?;
    let quantity = call.input.query.optional("quantity", integer(1..=100))?.unwrap_or(1);
    let instalments = call.input.query.optional("instalments", integer(0..=24))?.unwrap_or(1);
    let total = product.price_cents * quantity;
    let each = match total.checked_div(instalments) {
        None if call.flaws.has(&flaws::QUOTE_DIVISION) => return Err(Failure::crash()),
        each => each.unwrap_or(0),
    };
    ok(json!({
        "total_cents": total,
        "instalment_cents": each,
        "due_now_cents": total - each * instalments,
    }))
}

pub fn find(store: &mut Store, id: i64) -> Result<&mut Product, Failure> {
    match store.products.get_mut(id) {
        None => Err(Failure::not_found("Product")),
        Some(product) if product.deleted => {
            Err(Failure::new(StatusCode::GONE, "The product is no longer sold"))
        }
        Some(product) => Ok(product),
    }
}

/// The product in the path, which the caller may change.
fn owned<'a>(call: &'a mut Call) -> Result<&'a mut Product, Failure> {
    let caller = call.user()?;
    let product = find(call.store, call.input.id()?)?;
    caller.must_act_for(product.seller_id)?;
    Ok(product)
}

fn price() -> impl Rule<i64> {
    integer(1..=10_000_000)
}

fn tags() -> impl Rule<Vec<String>> {
    list(5, text(1..=20))
}
