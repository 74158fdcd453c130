//! Boards and their cards. Each belongs to one user, and not even admins see another's.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::call::{Answer, Call, Reply, created, done, invalid, not_found, ok, refusal};
use crate::flaws;
use crate::store::{Board, Card};

fn card_json((id, card): (&u64, &Card)) -> Value {
    json!({ "id": id, "board_id": card.board, "title": card.title, "points": card.points, "done": card.done })
}

fn own_board<'a>(call: &'a mut Call) -> Result<&'a mut Board, Reply> {
    let user = call.member()?;
    call.store
        .boards
        .rows
        .get_mut(&call.id)
        .filter(|board| board.owner == user)
        .ok_or_else(not_found)
}

fn own_card<'a>(call: &'a mut Call) -> Result<&'a mut Card, Reply> {
    let user = call.member()?;
    let card = call.store.cards.rows.get(&call.id);
    let is_own = card.is_some_and(|card| call.store.owns(user, card.board));
    call.store.cards.rows.get_mut(&call.id).filter(|_| is_own).ok_or_else(not_found)
}

pub fn list(call: &mut Call) -> Answer {
    let user = call.member()?;
    let own = call.store.boards.rows.iter().filter(|(_, board)| board.owner == user);
    ok(own.map(|(id, board)| json!({ "id": id, "title": board.title })).collect())
}

pub fn create(call: &mut Call) -> Answer {
    let (owner, title) = (call.member()?, call.text("title")?);
    created(
        json!({ "id": call.store.boards.add(Board { owner, title: title.clone() }), "title": title }),
    )
}

pub fn read(call: &mut Call) -> Answer {
    call.member()?;
    if !call.flaws.has(&flaws::FOREIGN_BOARD) {
        own_board(call)?;
    }
    let board = call.store.boards.rows.get(&call.id).ok_or_else(not_found)?;
    let cards = call.store.cards.rows.iter().filter(|(_, card)| card.board == call.id);
    ok(
        json!({ "id": call.id, "title": board.title, "cards": cards.map(card_json).collect::<Value>() }),
    )
}

pub fn rename(call: &mut Call) -> Answer {
    let title = call.text("title");
    let board = own_board(call)?;
    board.title = title?;
    read(call)
}

pub fn delete(call: &mut Call) -> Answer {
    own_board(call)?;
    call.store.boards.rows.remove(&call.id);
    call.store.cards.rows.retain(|_, card| card.board != call.id);
    done()
}

pub fn add_card(call: &mut Call) -> Answer {
    own_board(call)?;
    let title = call.text("title")?;
    let points = &call.body["points"];
    if call.flaws.has(&flaws::NEGATIVE_POINTS) && points.as_i64().is_some_and(i64::is_negative) {
        return Err(refusal(StatusCode::INTERNAL_SERVER_ERROR, "Internal error"));
    }
    let points = points.as_u64().ok_or_else(|| invalid("points must be a whole number from 0"))?;
    let id = call.store.cards.add(Card { board: call.id, title, points, done: false });
    created(card_json((&id, &call.store.cards.rows[&id])))
}

pub fn card(call: &mut Call) -> Answer {
    let id = call.id;
    ok(card_json((&id, own_card(call)?)))
}

pub fn mark_card(call: &mut Call) -> Answer {
    let is_done = call.flag("done");
    let own = own_card(call)?;
    own.done = is_done?;
    card(call)
}

pub fn delete_card(call: &mut Call) -> Answer {
    own_card(call)?;
    call.store.cards.rows.remove(&call.id);
    done()
}

pub fn history(call: &mut Call) -> Answer {
    let card = own_card(call)?;
    ok(json!([
        format!("Created as {}", card.title),
        format!("Estimated at {} points", card.points)
    ]))
}

pub fn search(call: &mut Call) -> Answer {
    let user = call.member()?;
    let mut query = url::form_urlencoded::parse(call.query.as_bytes());
    let words = query.find(|(name, _)| name == "q").ok_or_else(|| invalid("q is required"))?.1;
    let cards = call.store.cards.rows.iter();
    let found =
        cards.filter(|(_, card)| call.store.owns(user, card.board) && card.title.contains(&*words));
    ok(found.map(card_json).collect())
}
