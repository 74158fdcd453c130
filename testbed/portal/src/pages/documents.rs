//! Documents: private, shared with all members, or public.

use crate::Needs;
use crate::call::Call;
use crate::html::{input, link, list, paragraph, textarea};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::{Audience, Document};

crate::plant! {
    FOREIGN_DOWNLOAD: "foreign-download", "object-authorization", "GET /documents/{id}/download", Needs::Nothing,
        "Gives any member any document as a file.";
    FOREIGN_EDIT: "foreign-edit", "object-authorization", "POST /documents/{id}/edit", Needs::Nothing,
        "Shows the form only to the owner, and saves it for any member.";
    OPEN_PRINT_VIEW: "open-print-view", "missing-authentication", "GET /documents/{id}/print", Needs::Nothing,
        "Checks who may read the document only if someone is logged in.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /documents", index),
        ("POST /documents", create),
        ("GET /documents/{id}", show),
        ("GET /documents/{id}/print", print),
        ("GET /documents/{id}/download", download),
        ("GET /documents/{id}/edit", editor),
        ("POST /documents/{id}/edit", edit),
        ("POST /documents/{id}/delete", delete),
    ],
    flaws: FLAWS,
    menu: &[("/documents", "Documents")],
    pages: &[
        ("GET /documents", Role::Member),
        ("POST /documents", Role::Member),
        ("GET /documents/{id}", Role::Visitor),
        ("GET /documents/{id}/print", Role::Member),
        ("GET /documents/{id}/download", Role::Member),
        ("GET /documents/{id}/edit", Role::Member),
        ("POST /documents/{id}/edit", Role::Member),
        ("POST /documents/{id}/delete", Role::Member),
    ],
    ..Module::EMPTY
};

pub(crate) fn find(call: &mut Call) -> Result<Document, Reply> {
    call.store.documents.get(call.id("id")).cloned().ok_or_else(|| call.not_found())
}

pub(crate) fn readable(call: &mut Call) -> Result<Document, Reply> {
    if call.store.documents.get(call.id("id")).is_some_and(|it| it.audience == Audience::Everyone) {
        return find(call);
    }
    let (user, document) = (call.member()?, find(call)?);
    if document.opens_to(&user) { Ok(document) } else { Err(call.refuse(403, "This is private")) }
}

pub(crate) fn writable(call: &mut Call) -> Result<Document, Reply> {
    let (user, document) = (call.member()?, find(call)?);
    if document.yields_to(&user) {
        Ok(document)
    } else {
        Err(call.refuse(403, "This is not yours"))
    }
}

fn index(call: &mut Call) -> Answer {
    let user = call.member()?;
    let listed = call.store.documents.rows().filter(|(_, document)| document.is_listed_for(&user));
    let links = list(listed.map(|(id, it)| link(&format!("/documents/{id}"), &it.title)));
    let controls = input("Title", "title", "text", "")
        + &textarea("Text", "text", "")
        + &input("Attachment", "attachment", "file", "");
    let form = call.upload_form("/documents", &controls, "Add document");
    Ok(call.page("Documents", &(links + &form)))
}

fn create(call: &mut Call) -> Answer {
    let owner = call.member()?.id;
    call.check_csrf()?;
    let (title, text) = (call.required("title")?, call.required("text")?);
    let attachment = call.file("attachment");
    let document = Document { owner, title, text, attachment, audience: Audience::Owner };
    Ok(Reply::redirect(&format!("/documents/{}", call.store.documents.add(document))))
}

fn show(call: &mut Call) -> Answer {
    let document = readable(call)?;
    let here = format!("/documents/{}", call.id("id"));
    let mut body = paragraph(&document.text);
    if let Some(user) = call.user() {
        body += &list(
            [("print", "Print"), ("download", "Download")]
                .map(|(action, text)| link(&format!("{here}/{action}"), text)),
        );
        if document.owner == user.id {
            body += &link(&format!("{here}/edit"), "Edit");
            body += &call.form(&format!("{here}/delete"), "", "Delete");
        }
    }
    Ok(call.page(&document.title, &body))
}

fn print(call: &mut Call) -> Answer {
    let unchecked = call.has(&OPEN_PRINT_VIEW) && call.user().is_none();
    let document = if unchecked { find(call)? } else { readable(call)? };
    let page = format!(
        "<!doctype html><title>Print</title>{}{}",
        paragraph(&document.title),
        paragraph(&document.text)
    );
    Ok(Reply::bytes(200, "text/html; charset=utf-8", page))
}

fn download(call: &mut Call) -> Answer {
    call.member()?;
    let document = if call.has(&FOREIGN_DOWNLOAD) { find(call)? } else { readable(call)? };
    let mut file = format!("{}\n\n{}\n", document.title, document.text).into_bytes();
    if let Some(attachment) = document.attachment {
        file.extend(format!("\n{} ({})\n", attachment.name, attachment.media_type).bytes());
        file.extend(attachment.bytes);
    }
    Ok(Reply::bytes(200, "text/plain; charset=utf-8", file)
        .with_header("content-disposition", "attachment; filename=\"document.txt\"")
        .with_header("x-content-type-options", "nosniff"))
}

fn editor(call: &mut Call) -> Answer {
    let document = writable(call)?;
    let controls = input("Title", "title", "text", &document.title)
        + &textarea("Text", "text", &document.text);
    let form = call.form(&format!("/documents/{}/edit", call.id("id")), &controls, "Save");
    Ok(call.page("Edit document", &form))
}

fn edit(call: &mut Call) -> Answer {
    call.member()?;
    call.check_csrf()?;
    if call.has(&FOREIGN_EDIT) { find(call) } else { writable(call) }?;
    let (id, title, text) = (call.id("id"), call.required("title")?, call.required("text")?);
    call.store.documents.change(id, |document| (document.title, document.text) = (title, text));
    Ok(Reply::redirect(&format!("/documents/{id}")))
}

fn delete(call: &mut Call) -> Answer {
    writable(call)?;
    call.check_csrf()?;
    call.store.documents.remove(call.input.id("id"));
    Ok(Reply::redirect("/documents"))
}
