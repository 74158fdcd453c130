//! The table `[crawl]`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::file::Strings;
use crate::lower::Lower;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Crawl {
    /// Further pages to start on, such as `"/reports"`, as paths from the root of the app's origin.
    #[schemars(extend("x-shown" = true))]
    pub start: Vec<String>,
    /// What to type into form fields, by name. `*` in a name matches anything.
    pub values: Strings,
    /// CSS selectors of elements that change by themselves, beside those that the crawl learns.
    #[schemars(extend("x-shown" = true))]
    pub noise: Vec<String>,
    /// How many pages of one kind may in a row show nothing new, before the rest are left out. Default: `5`.
    #[schemars(range(min = 1), extend("x-shown" = true))]
    pub sample: Option<usize>,
    /// The most pages that each visitor opens. Default: `20000`.
    #[schemars(range(min = 1), extend("x-shown" = true))]
    pub max_pages: Option<usize>,
    /// Delete only what the crawl itself has created. Default: `false`.
    #[schemars(extend("x-shown" = true))]
    pub keep_data: bool,
    /// When to open pages in Chromium: `auto` does for those that need their scripts. Default: `auto`.
    #[schemars(extend("x-shown" = true, "enum" = ["auto", "always", "never"]))]
    pub browser: Option<String>,
    /// Selenium IDE projects to play in the browser. Default: those that `import` has kept.
    #[schemars(extend("x-shown" = true))]
    pub scripts: Vec<PathBuf>,
}

impl Lower<'_> {
    /// Files are named from the configuration's folder.
    pub fn crawl(&self, table: Crawl) -> Crawl {
        let named = table.scripts.iter().map(|path| path.to_string_lossy().into_owned());
        Crawl { scripts: named.filter_map(|path| self.path(Some(path))).collect(), ..table }
    }
}
