//! Documents and notices, which all users share. The files are a table here, and never the real ones.

use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::Loans;
use crate::flaws::DOCUMENT_TRAVERSAL;
use crate::web::call::{Call, TEXT};
use crate::web::reply::{Outcome, Refusal, ok};

const FOLDER: &str = "/srv/loans/documents/";
const FILES: [(&str, &str); 4] = [
    (
        "/srv/loans/documents/terms.txt",
        "Terms\n\nInstalments are due on the first of each month.\n",
    ),
    ("/srv/loans/documents/fees.txt", "Fees\n\nEarly repayment is free. A reminder costs 5.\n"),
    ("/etc/hosts", "127.0.0.1\tlocalhost\n"),
    (
        "/etc/passwd",
        "root:x:0:0:root:/root:/bin/sh\n\
         daemon:x:1:1:daemon:/usr/sbin:/usr/sbin/nologin\n\
         loans:x:990:990:Practice file, not a real one:/srv/loans:/usr/sbin/nologin\n",
    ),
];
const NOTICE_ID: &str = "7301";

impl Loans {
    pub(super) fn documents(&self, call: &Call) -> Outcome {
        self.tokens.session(call)?;
        let files: Value = FILES.iter().filter_map(|(path, _)| path.strip_prefix(FOLDER)).collect();
        let notices = json!([{ "id": NOTICE_ID, "title": "Opening hours" }]);
        ok(json!({ "files": files, "notices": notices }))
    }

    pub(super) fn download(&self, call: &Call) -> Outcome {
        self.tokens.session(call)?;
        let wanted = resolve(call.query().text("file", TEXT)?);
        let allowed = wanted.starts_with(FOLDER) || self.flaws.has(&DOCUMENT_TRAVERSAL);
        let file = FILES.iter().find(|(path, _)| allowed && *path == wanted);
        file.map(|(_, content)| content.into_response()).ok_or_else(Refusal::not_found)
    }

    pub(super) fn notice(&self, call: &Call, id: &str) -> Outcome {
        self.tokens.session(call)?;
        if id != NOTICE_ID {
            return Err(Refusal::not_found());
        }
        ok(
            json!({ "id": id, "title": "Opening hours", "text": "Branches close at noon on Fridays." }),
        )
    }
}

/// Joins `name` to the folder as a file system would.
fn resolve(name: &str) -> String {
    let start = if name.starts_with('/') { "" } else { FOLDER };
    let mut segments = Vec::new();
    for segment in start.split('/').chain(name.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("/{}", segments.join("/"))
}
