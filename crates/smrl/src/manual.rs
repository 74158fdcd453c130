//! Writes what a file declares as Markdown tables.

use std::fmt::Write;

use crate::Program;
use crate::syntax::tree::Function;

impl Program {
    /// A table each for the annotations, data functions, functions and types of one source.
    pub fn manual(&self, file: usize) -> String {
        let symbols = &self.symbols;
        let functions = || symbols.functions.values().flatten();
        let mut page = String::new();
        self.table(&mut page, file, "Annotations", "", symbols.annotations.values());
        self.table(&mut page, file, "Data functions", "", functions().filter(|f| f.is_data()));
        self.table(&mut page, file, "Functions", "", functions().filter(|f| !f.is_data()));
        for ty in symbols.types.values() {
            let doc = if ty.name.span.file == file { ty.doc.as_str() } else { "" };
            self.table(&mut page, file, &ty.name.text, doc, ty.members.iter());
        }
        page
    }

    fn table<'f>(
        &self,
        page: &mut String,
        file: usize,
        title: &str,
        doc: &str,
        rows: impl Iterator<Item = &'f Function>,
    ) {
        let mut rows: Vec<&Function> = rows.filter(|row| row.name.span.file == file).collect();
        if rows.is_empty() {
            return;
        }
        rows.sort_by_key(|row| row.name.span);
        let _ = write!(page, "\n### {title}\n\n");
        if !doc.is_empty() {
            let _ = write!(page, "{}\n\n", one_line(doc));
        }
        page.push_str("| Declaration | Meaning |\n| --- | --- |\n");
        for row in rows.into_iter().map(|row| self.function(row)) {
            let signature = row.signature.trim_start_matches("data ");
            let _ =
                writeln!(page, "| `{signature}` | {} |", one_line(&row.doc).replace('|', "\\|"));
        }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
