//! Documents.

use serde_json::{Value, json};

use crate::Needs;
use crate::call::Call;
use crate::module::Module;
use crate::openapi::{operation, texts};
use crate::pages::documents::{find, readable, writable};
use crate::reply::{Answer, Reply};
use crate::store::{Audience, Document};

crate::plant! {
    FOREIGN_DELETE: "foreign-delete", "object-authorization", "DELETE /api/documents/{id}", Needs::Nothing,
        "Deletes any member's document.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /api/documents", index),
        ("POST /api/documents", create),
        ("GET /api/documents/{id}", show),
        ("PUT /api/documents/{id}", replace),
        ("DELETE /api/documents/{id}", delete),
    ],
    flaws: FLAWS,
    paths,
    ..Module::EMPTY
};

fn paths() -> Value {
    let mut new = texts(&["title", "text"]);
    new["properties"]["shared"] = json!({ "type": "boolean" });
    json!({
        "/api/documents": {
            "get": operation("One's own and the shared documents").json(),
            "post": operation("Add a document").body(new).json(),
        },
        "/api/documents/{id}": {
            "get": operation("Read a document").id("id").json(),
            "put": operation("Rewrite a document").id("id").body(texts(&["title", "text"])).json(),
            "delete": operation("Delete a document").id("id").json(),
        },
    })
}

fn view(id: u64, document: &Document) -> Value {
    let shared = document.audience != Audience::Owner;
    json!({ "id": id, "title": document.title, "text": document.text, "shared": shared })
}

fn index(call: &mut Call) -> Answer {
    let user = call.member()?;
    let listed = call.store.documents.rows().filter(|(_, document)| document.is_listed_for(&user));
    Ok(Reply::json(200, listed.map(|(id, it)| json!({ "id": id, "title": it.title })).collect()))
}

fn create(call: &mut Call) -> Answer {
    let owner = call.member()?.id;
    call.check_csrf()?;
    let (title, text) = (call.required("title")?, call.required("text")?);
    if call.json.get("shared").is_some_and(|shared| !shared.is_boolean()) {
        return Err(call.refuse(400, "shared must be true or false"));
    }
    let audience = if call.json["shared"] == true { Audience::Members } else { Audience::Owner };
    let document = Document { owner, title, text, audience, attachment: None };
    Ok(Reply::json(201, view(call.store.documents.add(document.clone()), &document)))
}

fn show(call: &mut Call) -> Answer {
    call.member()?;
    Ok(Reply::json(200, view(call.id("id"), &readable(call)?)))
}

fn replace(call: &mut Call) -> Answer {
    writable(call)?;
    let (id, title, text) = (call.id("id"), call.required("title")?, call.required("text")?);
    call.store.documents.change(id, |document| (document.title, document.text) = (title, text));
    show(call)
}

fn delete(call: &mut Call) -> Answer {
    call.member()?;
    if call.has(&FOREIGN_DELETE) { find(call) } else { writable(call) }?;
    call.store.documents.remove(call.input.id("id"));
    Ok(Reply::empty(204))
}
