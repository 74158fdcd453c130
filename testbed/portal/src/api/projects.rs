//! Projects and their notes.

use serde_json::{Value, json};

use crate::Needs;
use crate::call::Call;
use crate::module::Module;
use crate::openapi::{operation, texts};
use crate::pages::projects::{add_project, find, note, open};
use crate::reply::{Answer, Reply};
use crate::store::{Note, Project};

crate::plant! {
    FOREIGN_PROJECT: "foreign-project", "object-authorization", "GET /api/projects/{id}", Needs::Nothing,
        "Shows any project to any member.";
    FOREIGN_NOTE_CHANGE: "foreign-note-change", "object-authorization", "PUT /api/projects/{id}/notes/{note}", Needs::Nothing,
        "Checks the project, but not that the note to change belongs to it.";
    ANONYMOUS_RENAME: "anonymous-rename", "missing-authentication", "PATCH /api/projects/{id}", Needs::Nothing,
        "Checks who may rename the project only if someone is logged in.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /api/projects", index),
        ("POST /api/projects", create),
        ("GET /api/projects/{id}", show),
        ("PATCH /api/projects/{id}", rename),
        ("POST /api/projects/{id}/notes", add_note),
        ("GET /api/projects/{id}/notes/{note}", show_note),
        ("PUT /api/projects/{id}/notes/{note}", change_note),
    ],
    flaws: FLAWS,
    paths,
    ..Module::EMPTY
};

fn paths() -> Value {
    json!({
        "/api/projects": {
            "get": operation("The projects that one works on").json(),
            "post": operation("Start a project").body(texts(&["name", "goal"])).json(),
        },
        "/api/projects/{id}": {
            "get": operation("Read a project").id("id").json(),
            "patch": operation("Rename a project").id("id").body(texts(&["name"])).json(),
        },
        "/api/projects/{id}/notes": {
            "post": operation("Add a note").id("id").body(texts(&["text"])).json(),
        },
        "/api/projects/{id}/notes/{note}": {
            "get": operation("Read a note").id("id").id("note").json(),
            "put": operation("Change a note").id("id").id("note").body(texts(&["text"])).json(),
        },
    })
}

fn view(id: u64, project: &Project) -> Value {
    json!({ "id": id, "name": project.name, "goal": project.goal })
}

fn index(call: &mut Call) -> Answer {
    let user = call.member()?;
    let own = call.store.projects.rows().filter(|(_, project)| project.has_member(&user));
    Ok(Reply::json(200, own.map(|(id, project)| view(id, project)).collect()))
}

fn create(call: &mut Call) -> Answer {
    let id = add_project(call)?;
    Ok(Reply::json(201, call.store.projects.get(id).map(|project| view(id, project)).into()))
}

fn show(call: &mut Call) -> Answer {
    let project = if call.has(&FOREIGN_PROJECT) { find(call)? } else { open(call)? };
    Ok(Reply::json(200, view(call.id("id"), &project)))
}

fn rename(call: &mut Call) -> Answer {
    if call.user().is_some() || !call.has(&ANONYMOUS_RENAME) {
        open(call)?;
    }
    let (id, name) = (call.id("id"), call.required("name")?);
    call.store.projects.change(id, |project| project.name = name);
    Ok(Reply::empty(204))
}

fn add_note(call: &mut Call) -> Answer {
    open(call)?;
    call.check_csrf()?;
    let (project, text) = (call.id("id"), call.required("text")?);
    let id = call.store.notes.add(Note { project, text: text.clone() });
    Ok(Reply::json(201, json!({ "id": id, "text": text })))
}

fn show_note(call: &mut Call) -> Answer {
    Ok(Reply::json(200, json!({ "id": call.id("note"), "text": note(call, false)?.text })))
}

fn change_note(call: &mut Call) -> Answer {
    note(call, call.has(&FOREIGN_NOTE_CHANGE))?;
    let (id, text) = (call.id("note"), call.required("text")?);
    call.store.notes.change(id, |note| note.text = text);
    Ok(Reply::empty(204))
}
