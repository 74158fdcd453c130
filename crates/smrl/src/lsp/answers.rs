//! Puts what the checker knows into the protocol's types.

use gen_lsp_types as lsp;

use super::positions::Lines;
use super::workspace::Workspace;
use crate::{Description, NameKind, Program};

/// More than an editor can usefully show.
const MAX_DIAGNOSTICS: usize = 200;

pub(super) fn diagnostics(workspace: &Workspace, uri: &str) -> Vec<lsp::Diagnostic> {
    let Some((program, file)) = workspace.load(uri) else { return Vec::new() };
    let lines = Lines::of(&program.sources()[file].text);
    let reviewed = (workspace.review)(&program);
    let own = program.diagnostics().iter().chain(&reviewed).filter(|found| found.span.file == file);
    let converted = own.take(MAX_DIAGNOSTICS).map(|found| lsp::Diagnostic {
        range: lines.range(found.span),
        severity: Some(if found.is_error() {
            lsp::DiagnosticSeverity::Error
        } else {
            lsp::DiagnosticSeverity::Warning
        }),
        source: Some("smrl".to_owned()),
        message: lsp::Message::String(match &found.help {
            Some(help) => format!("{}\nhelp: {help}", found.message),
            None => found.message.clone(),
        }),
        ..Default::default()
    });
    converted.collect()
}

/// The program, the file and the byte offset that a request is about.
fn place(
    workspace: &Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<(Program, usize, usize)> {
    let (program, file) = workspace.load(&at.text_document.uri.0)?;
    let offset = Lines::of(&program.sources()[file].text).offset(at.position);
    Some((program, file, offset))
}

pub(super) fn hover(
    workspace: &Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<lsp::Hover> {
    let (program, file, offset) = place(workspace, at)?;
    let (span, Description { signature, doc, .. }) = program.describe(file, offset)?;
    Some(lsp::Hover {
        contents: lsp::Contents::MarkupContent(markdown(
            format!("```smrl\n{signature}\n```\n\n{doc}").trim_end(),
        )),
        range: Some(Lines::of(&program.sources()[file].text).range(span)),
    })
}

pub(super) fn definition(
    workspace: &mut Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<lsp::Location> {
    let (program, file, offset) = place(workspace, at)?;
    let target = program.definition(file, offset)?;
    let source = &program.sources()[target.file];
    Some(lsp::Location {
        uri: lsp::Uri(workspace.uri_of(source)?),
        range: Lines::of(&source.text).range(target),
    })
}

pub(super) fn completions(
    workspace: &Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Vec<lsp::CompletionItem> {
    let Some((program, file, offset)) = place(workspace, at) else { return Vec::new() };
    let items = program.completions(file, offset).into_iter().map(|offer| lsp::CompletionItem {
        kind: Some(match offer.kind {
            NameKind::Variable => lsp::CompletionItemKind::Variable,
            NameKind::Function | NameKind::Relation => lsp::CompletionItemKind::Function,
            NameKind::Property | NameKind::Annotation => lsp::CompletionItemKind::Property,
            NameKind::Method => lsp::CompletionItemKind::Method,
            NameKind::Type => lsp::CompletionItemKind::Class,
            NameKind::Keyword => lsp::CompletionItemKind::Keyword,
        }),
        documentation: (!offer.doc.is_empty())
            .then(|| lsp::Documentation::MarkupContent(markdown(&offer.doc))),
        detail: Some(offer.signature).filter(|signature| !signature.is_empty()),
        label: offer.name,
        ..Default::default()
    });
    items.collect()
}

fn markdown(text: &str) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: text.to_owned() }
}
