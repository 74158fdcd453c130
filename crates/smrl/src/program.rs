//! A set of files, loaded together.

use crate::check::{self, Index};
use crate::symbols::Symbols;
use crate::{Diagnostic, Fault, Host, Limits, Location, Outcome, Relation, Source, Span};
use crate::{interpret, syntax};

/// The declarations of the language's own operators and types.
const CORE: &str = include_str!("core.smrl");

/// Library files, functions and relations in one name space.
pub struct Program {
    sources: Vec<Source>,
    relations: Vec<Relation>,
    diagnostics: Vec<Diagnostic>,
    pub(crate) symbols: Symbols,
    pub(crate) index: Index,
}

impl Program {
    /// Parses and checks the files. A later relation or function replaces one of the same name.
    ///
    /// It never fails: look at [`Self::diagnostics`] before running anything.
    pub fn load(sources: impl IntoIterator<Item = Source>) -> Self {
        let core = Source::builtin("core.smrl", CORE);
        let sources: Vec<Source> = std::iter::once(core).chain(sources).collect();
        let mut diagnostics = Vec::new();
        let mut symbols = Symbols::default();
        for (file, source) in sources.iter().enumerate() {
            let items = syntax::parse(file, &source.text, &mut diagnostics);
            symbols.add(items, &sources, &mut diagnostics);
        }
        let (relations, index) = check::check(&symbols, &mut diagnostics);
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.dedup();
        Self { sources, relations, diagnostics, symbols, index }
    }

    /// The language's own declarations, then the files in the order given.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn relations(&self) -> &[Relation] {
        &self.relations
    }

    pub fn relation(&self, name: &str) -> Option<&Relation> {
        self.relations.iter().find(|relation| relation.name == name)
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The message with the line it is about and its fix, as a compiler would print it.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render(&self.sources[diagnostic.span.file])
    }

    pub fn locate(&self, span: Span) -> Location {
        Location::of(&self.sources[span.file], span.start)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.sources[span.file].text[span.range()]
    }

    /// The names of the declared natives (`name`) and members (`Type.name`) that a host must
    /// carry out, so that it can test that it does.
    pub fn host_names(&self) -> Vec<String> {
        self.symbols.host_names()
    }

    /// Runs the relation's body once. The host chooses what each data function gives.
    pub async fn run(
        &self,
        relation: &Relation,
        host: &mut dyn Host,
        limits: Limits,
    ) -> Result<Outcome, Fault> {
        interpret::run(&self.symbols, &relation.name, host, limits).await
    }
}
