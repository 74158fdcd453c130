//! Tools that read, take and serve files.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::engines::disk;
use super::engines::expressions::expand;
use super::tool;
use crate::call::Call;
use crate::html::{input, link, paragraph};
use crate::input::Upload;
use crate::module::{Module, Role::Member};
use crate::openapi::operation;
use crate::reply::{Answer, Reply};
use crate::{Needs, Planted};

const KEPT_FILES: usize = 50;

crate::plant! {
    CLIMBING_NAME: "climbing-name", "path-traversal", "GET /tools/manual", Needs::Nothing,
        "Reads whichever file `file` leads to.";
    INCLUDED_TOPIC: "included-topic", "path-traversal", "GET /tools/help", Needs::Nothing,
        "Includes `topic` with `.php` after it, so that no system file can be named.";
    SERVED_SETTINGS: "served-settings", "exposed-file", "GET /.env", Needs::Nothing,
        "Serves its settings to anyone.";
    SERVED_BACKUP: "served-backup", "exposed-file", "GET /backup/staff.sql", Needs::Files,
        "Serves a dump that lies in its web root, and that nothing links to.";
    RUN_PHOTO: "run-photo", "unsafe-upload", "POST /tools/photos", Needs::Nothing,
        "Keeps an upload under its own name, where files that end in `.php` are run.";
    INLINE_ATTACHMENT: "inline-attachment", "unsafe-upload", "POST /tools/attachments", Needs::Nothing,
        "Renames an upload, but shows it with the media type that it came with.";
    ENTITY_IN_UPLOAD: "entity-in-upload", "xml-entities", "POST /tools/contacts", Needs::Nothing,
        "Resolves the external entities of an uploaded XML file.";
    ENTITY_IN_BODY: "entity-in-body", "xml-entities", "POST /api/tools/manifests", Needs::Nothing,
        "Resolves the external entities of an XML body.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /tools/manual", manual),
        ("GET /tools/help", help),
        ("GET /.env", |call| {
            serve(call, &SERVED_SETTINGS, "PORTAL_MODE=practice\nMAIL_RELAY=relay.invalid\n")
        }),
        ("GET /backup/staff.sql", |call| {
            serve(call, &SERVED_BACKUP, include_str!("../../webroot/backup/staff.sql"))
        }),
        ("GET /opening-hours.txt", |_| Ok(text(include_str!("../../webroot/opening-hours.txt")))),
        ("POST /tools/photos", add_photo),
        ("GET /tools/photos/{name}", photo),
        ("POST /tools/attachments", add_attachment),
        ("GET /tools/attachments/{name}", attachment),
        ("POST /tools/contacts", import_contacts),
        ("POST /api/tools/manifests", check_manifest),
        ("POST /tools/bookmarks", bookmark),
    ],
    flaws: FLAWS,
    pages: &[
        ("GET /tools/manual", Member),
        ("GET /tools/help", Member),
        ("POST /tools/photos", Member),
        ("POST /tools/attachments", Member),
        ("POST /tools/contacts", Member),
        ("POST /tools/bookmarks", Member),
    ],
    paths,
    ..Module::EMPTY
};

/// The latest uploads, each with its owner's id.
#[derive(Default)]
struct Kept(VecDeque<(u64, Upload)>);

fn paths() -> Value {
    let mut check = operation("Check a manifest").json();
    let ship = json!({ "ship": { "type": "string", "enum": ["Albatross"] } });
    let schema = json!({ "type": "object", "xml": { "name": "manifest" }, "required": ["ship"], "properties": ship });
    check["requestBody"] =
        json!({ "required": true, "content": { "application/xml": { "schema": schema } } });
    json!({ "/api/tools/manifests": { "post": check } })
}

pub(super) fn entries(call: &mut Call) -> Vec<String> {
    let file = input("File", "file", "file", "");
    vec![
        link("/tools/manual?file=printer.txt", "The printer's manual"),
        link("/tools/help?topic=wifi", "Help with the network"),
        call.upload_form("/tools/photos", &file, "Add a photo"),
        call.upload_form("/tools/attachments", &file, "Attach"),
        call.upload_form("/tools/contacts", &file, "Import contacts"),
        call.form("/tools/bookmarks", &input("Path", "path", "text", "plans/quay.pdf"), "Bookmark"),
    ]
}

fn text(content: &str) -> Reply {
    Reply::bytes(200, "text/plain", content)
}

fn serve(call: &mut Call, flaw: &Planted, content: &str) -> Answer {
    if call.has(flaw) { Ok(text(content)) } else { Err(call.not_found()) }
}

fn manual(call: &mut Call) -> Answer {
    call.member()?;
    let name =
        Some(call.query("file")).filter(|name| call.has(&CLIMBING_NAME) || !name.contains('/'));
    name.and_then(|name| disk::read("/srv/manuals", &name))
        .map(text)
        .ok_or_else(|| call.not_found())
}

fn help(call: &mut Call) -> Answer {
    let name = call.query("topic") + ".php";
    let shown = match (call.has(&INCLUDED_TOPIC), disk::read("/srv/help", &name)) {
        (flawed, Some(content)) if flawed || !name.contains('/') => content.into(),
        (true, _) => format!("Warning: include({name}): Failed to open stream"),
        (false, _) => format!("There is no help on {name}"),
    };
    tool(call, "Help", &paragraph(&shown))
}

fn received(call: &mut Call) -> Result<Upload, Reply> {
    call.member()?;
    call.check_csrf()?;
    call.file("file").ok_or_else(|| call.refuse(400, "Choose a file"))
}

fn keep(call: &mut Call, upload: Upload) -> Result<(), Reply> {
    let owner = call.member()?.id;
    let kept = &mut call.state::<Kept>().0;
    kept.push_front((owner, upload));
    kept.truncate(KEPT_FILES);
    Ok(())
}

fn kept(call: &mut Call) -> Result<Upload, Reply> {
    let (user, name) = (call.member()?, call.param("name"));
    let found =
        call.state::<Kept>().0.iter().find(|(owner, own)| *owner == user.id && own.name == name);
    found.map(|(_, upload)| upload.clone()).ok_or_else(|| call.not_found())
}

fn download(upload: Upload) -> Reply {
    Reply::bytes(200, &upload.media_type, upload.bytes)
        .with_header("content-disposition", "attachment")
}

fn add_photo(call: &mut Call) -> Answer {
    let upload = received(call)?;
    let saved = paragraph(&format!("Saved as ../tools/photos/{}", upload.name));
    keep(call, upload)?;
    tool(call, "Photos", &saved)
}

fn photo(call: &mut Call) -> Answer {
    let upload = kept(call)?;
    if upload.name.ends_with(".php") && call.has(&RUN_PHOTO) {
        return Ok(text(&expand(&String::from_utf8_lossy(&upload.bytes), "<?=", "?>")));
    }
    Ok(download(upload))
}

fn add_attachment(call: &mut Call) -> Answer {
    let upload = Upload { name: call.token(), ..received(call)? };
    let saved = link(&format!("/tools/attachments/{}", upload.name), "Your attachment");
    keep(call, upload)?;
    tool(call, "Attachments", &saved)
}

fn attachment(call: &mut Call) -> Answer {
    let upload = kept(call)?;
    Ok(match call.has(&INLINE_ATTACHMENT) {
        true => Reply::bytes(200, &upload.media_type, upload.bytes),
        false => download(upload),
    })
}

/// The text of an XML document, as a parser gives it that knows one entity.
fn xml_text(bytes: &[u8], resolves: bool) -> String {
    let document = String::from_utf8_lossy(bytes);
    let (declarations, elements) = document.split_once("]>").unwrap_or(("", &document));
    let text: String = elements.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
    let entity = declarations.split_once("<!ENTITY ").and_then(|(_, rest)| {
        let (name, rest) = rest.split_once(" SYSTEM \"file://")?;
        Some((name, disk::read("/", rest.split_once('"')?.0)?))
    });
    match entity.filter(|_| resolves) {
        Some((name, content)) => text.replacen(&format!("&{name};"), content, 10),
        None => text,
    }
}

fn import_contacts(call: &mut Call) -> Answer {
    let names = xml_text(&received(call)?.bytes, call.has(&ENTITY_IN_UPLOAD));
    tool(call, "Contacts", &paragraph(&format!("Imported: {names}")))
}

fn check_manifest(call: &mut Call) -> Answer {
    call.member()?;
    Ok(Reply::json(200, json!({ "ship": xml_text(&call.body, call.has(&ENTITY_IN_BODY)) })))
}

/// Honest: the path is only text to it.
fn bookmark(call: &mut Call) -> Answer {
    call.check_csrf()?;
    let path = call.required("path")?;
    tool(call, "Bookmarks", &paragraph(&format!("Your bookmark leads to {path}")))
}
