//! Projects and their notes. The pages refuse with the status 200.

use crate::Needs;
use crate::call::Call;
use crate::html::{input, link, list, paragraph, textarea};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::{Note, Project};

crate::plant! {
    NOTE_OF_OTHER_PROJECT: "note-of-other-project", "object-authorization", "GET /projects/{id}/notes/{note}", Needs::Nothing,
        "Checks the project, but not that the note belongs to it.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /projects", index),
        ("POST /projects", create),
        ("GET /projects/{id}", show),
        ("POST /projects/{id}/notes", add_note),
        ("GET /projects/{id}/notes/{note}", show_note),
    ],
    flaws: FLAWS,
    menu: &[("/projects", "Projects")],
    pages: &[
        ("GET /projects", Role::Member),
        ("POST /projects", Role::Member),
        ("GET /projects/{id}", Role::Member),
        ("POST /projects/{id}/notes", Role::Member),
        ("GET /projects/{id}/notes/{note}", Role::Member),
    ],
    ..Module::EMPTY
};

pub(crate) fn find(call: &mut Call) -> Result<Project, Reply> {
    call.member()?;
    call.store.projects.get(call.id("id")).cloned().ok_or_else(|| call.not_found())
}

pub(crate) fn open(call: &mut Call) -> Result<Project, Reply> {
    let (user, project) = (call.member()?, find(call)?);
    let status = if call.is_api() { 403 } else { 200 };
    match project.opens_to(&user) {
        true => Ok(project),
        false => Err(call.refuse(status, "You do not work on this project")),
    }
}

/// The note that the path names, in a project that is open to the caller unless `in_any_project`.
pub(crate) fn note(call: &mut Call, in_any_project: bool) -> Result<Note, Reply> {
    open(call)?;
    let note = call.store.notes.get(call.id("note")).cloned();
    note.filter(|note| in_any_project || note.project == call.id("id"))
        .ok_or_else(|| call.not_found())
}

pub(crate) fn add_project(call: &mut Call) -> Result<u64, Reply> {
    let owner = call.member()?.id;
    call.check_csrf()?;
    let (name, goal) = (call.required("name")?, call.required("goal")?);
    Ok(call.store.projects.add(Project { owner, name, goal, team: Vec::new() }))
}

fn index(call: &mut Call) -> Answer {
    let user = call.member()?;
    let own = call.store.projects.rows().filter(|(_, project)| project.has_member(&user));
    let links = list(own.map(|(id, project)| link(&format!("/projects/{id}"), &project.name)));
    let controls = input("Name", "name", "text", "") + &input("Goal", "goal", "text", "");
    let form = call.form("/projects", &controls, "Start project");
    Ok(call.page("Projects", &(links + &form)))
}

fn create(call: &mut Call) -> Answer {
    Ok(Reply::redirect(&format!("/projects/{}", add_project(call)?)))
}

fn show(call: &mut Call) -> Answer {
    let (project, id) = (open(call)?, call.id("id"));
    let notes = call.store.notes.rows().filter(|(_, note)| note.project == id);
    let links =
        list(notes.map(|(note, _)| {
            link(&format!("/projects/{id}/notes/{note}"), &format!("Note {note}"))
        }));
    let form =
        call.form(&format!("/projects/{id}/notes"), &textarea("Note", "text", ""), "Add note");
    Ok(call.page(&project.name, &(paragraph(&project.goal) + &links + &form)))
}

fn add_note(call: &mut Call) -> Answer {
    open(call)?;
    call.check_csrf()?;
    let (project, text) = (call.id("id"), call.required("text")?);
    let note = call.store.notes.add(Note { project, text });
    Ok(Reply::redirect(&format!("/projects/{project}/notes/{note}")))
}

fn show_note(call: &mut Call) -> Answer {
    let note = note(call, call.has(&NOTE_OF_OTHER_PROJECT))?;
    let back = link(&format!("/projects/{}", call.id("id")), "Back to the project");
    Ok(call.page("Note", &(paragraph(&note.text) + &back)))
}
