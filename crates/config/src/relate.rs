//! The table `[relate]`.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ConfigError;
use crate::lower::Lower;
use crate::values::parse_duration;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RelateTable {
    /// Your own `.smrl` files, or folders of them.
    #[schemars(extend("x-shown" = true))]
    relations: Vec<String>,
    /// A regular expression. An answer whose body matches is an error page to `isError`, whatever its status.
    #[schemars(extend("x-shown" = true))]
    error_pattern: Option<String>,
    /// The time for one case of a relation. Default: `"2m"`.
    #[schemars(extend("x-shown" = true, "x-form" = "duration"))]
    case_timeout: Option<String>,
    /// Lists of text by name: what some relations need declared, and payloads that replace the built-in ones.
    lists: IndexMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Relate {
    pub relations: Vec<PathBuf>,
    pub error_pattern: Option<Regex>,
    pub case_timeout: Option<Duration>,
    pub lists: IndexMap<String, Vec<String>>,
}

impl Lower<'_> {
    pub fn relate(&self, table: RelateTable) -> Result<Relate, ConfigError> {
        let pattern = table.error_pattern.filter(|own| !own.is_empty());
        let error_pattern = pattern.as_deref().map(Regex::new).transpose().map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let fix = "put a backslash before each of ( ) [ ] { } * + ? that stands for itself";
            self.error(
                "/relate/error_pattern",
                &format!("this is no regular expression: {cause}"),
                fix,
            )
        })?;
        Ok(Relate {
            relations: table
                .relations
                .into_iter()
                .filter_map(|path| self.path(Some(path)))
                .collect(),
            error_pattern,
            case_timeout: self.read("/relate/case_timeout", table.case_timeout, parse_duration)?,
            lists: table.lists,
        })
    }
}
