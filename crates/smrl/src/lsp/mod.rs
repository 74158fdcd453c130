//! The language server: one message in, its answers out.

mod answers;
mod positions;
mod workspace;

use std::io::{self, BufRead, Write};

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{from_value, json};

use positions::Lines;
pub use workspace::{MAX_FILE_BYTES, Workspace, is_relations_file};

/// The protocol's number for sending the whole text at each change.
const FULL_SYNC: u8 = 1;

/// Serves one editor until it says `exit` or closes the input. True if it asked for `shutdown` first.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    mut workspace: Workspace,
) -> io::Result<bool> {
    let mut is_shut_down = false;
    while let Some(message) = Message::read(&mut input)? {
        match message {
            Message::Request(request) => {
                is_shut_down |= request.method == "shutdown";
                Message::from(answer(&mut workspace, request)).write(&mut output)?;
            }
            Message::Notification(notice) if notice.method == "exit" => break,
            Message::Notification(notice) => {
                // A change in one file can mend or break its neighbours.
                let Some(changed) = apply(&mut workspace, notice) else { continue };
                let others = workspace.open.keys().filter(|uri| **uri != changed);
                for uri in std::iter::once(&changed).chain(others).filter(|uri| !uri.is_empty()) {
                    let params =
                        json!({ "uri": uri, "diagnostics": answers::diagnostics(&workspace, uri) });
                    let method = "textDocument/publishDiagnostics".to_owned();
                    Message::from(Notification::new(method, params)).write(&mut output)?;
                }
            }
            Message::Response(_) => {}
        }
    }
    Ok(is_shut_down)
}

fn answer(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
        "initialize" => Ok(json!({
            "serverInfo": { "name": "shakedown", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": FULL_SYNC,
                "completionProvider": { "triggerCharacters": [".", "@"] },
                "hoverProvider": true,
                "definitionProvider": true,
            },
        })),
        "shutdown" => Ok(json!(null)),
        "textDocument/hover" => from_value(params).map(|at| json!(answers::hover(workspace, &at))),
        "textDocument/completion" => {
            from_value(params).map(|at| json!(answers::completions(workspace, &at)))
        }
        "textDocument/definition" => {
            from_value(params).map(|at| json!(answers::definition(workspace, &at)))
        }
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("unknown method {method}"),
            );
        }
    };
    match result {
        Ok(result) => Response::new_ok(id, result),
        Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

/// Gives the URI of the document that changed: empty for files on disk, and None if nothing did.
fn apply(
    workspace: &mut Workspace,
    Notification { method, params }: Notification,
) -> Option<String> {
    match method.as_str() {
        "textDocument/didOpen" => {
            let document = from_value::<lsp::DidOpenTextDocumentParams>(params).ok()?.text_document;
            workspace.open.insert(document.uri.0.clone(), document.text);
            Some(document.uri.0)
        }
        "textDocument/didChange" => {
            let params: lsp::DidChangeTextDocumentParams = from_value(params).ok()?;
            let uri = params.text_document.text_document_identifier.uri.0;
            let text = workspace.open.get_mut(&uri)?;
            params.content_changes.into_iter().for_each(|change| edit(text, change));
            Some(uri)
        }
        "textDocument/didClose" => {
            let uri =
                from_value::<lsp::DidCloseTextDocumentParams>(params).ok()?.text_document.uri.0;
            workspace.open.remove(&uri);
            Some(uri)
        }
        "workspace/didChangeWatchedFiles" => Some(String::new()),
        _ => None,
    }
}

fn edit(text: &mut String, change: lsp::TextDocumentContentChangeEvent) {
    use lsp::TextDocumentContentChangeEvent::*;
    match change {
        TextDocumentContentChangeWholeDocument(whole) => *text = whole.text,
        TextDocumentContentChangePartial(part) => {
            let lines = Lines::of(text);
            let (start, end) = (lines.offset(part.range.start), lines.offset(part.range.end));
            text.replace_range(start..end.max(start), &part.text);
        }
    }
}
