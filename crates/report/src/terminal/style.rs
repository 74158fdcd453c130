//! Colour, width, and what the environment allows of them.

use console::Style;
use shakedown_model::Severity;

const MAX_WIDTH: usize = 110;

pub struct Environment {
    no_color: bool,
    force_color: bool,
    dumb: bool,
    ci: bool,
}

impl Environment {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let is_on = |name| {
            variable(name).is_some_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
        };
        Self {
            no_color: variable("NO_COLOR").is_some_and(|value| !value.is_empty()),
            force_color: is_on("CLICOLOR_FORCE"),
            dumb: variable("TERM").is_some_and(|term| term == "dumb"),
            ci: is_on("CI"),
        }
    }

    pub fn is_live(&self, terminal: bool) -> bool {
        terminal && !self.dumb && !self.ci
    }

    pub fn look(&self, terminal: bool, width: Option<usize>) -> Look {
        Look {
            color: !self.no_color && (self.force_color || (terminal && !self.dumb)),
            width: width.unwrap_or(MAX_WIDTH).clamp(40, MAX_WIDTH),
            is_log: !terminal || self.ci,
        }
    }
}

/// How text is dressed for one stream.
#[derive(Clone, Copy)]
pub struct Look {
    pub color: bool,
    pub width: usize,
    /// A CI runner may be reading the stream.
    is_log: bool,
}

impl Look {
    pub const PLAIN: Self = Self { color: false, width: MAX_WIDTH, is_log: true };

    pub fn paint(self, style: Style, text: &str) -> String {
        style.force_styling(self.color).apply_to(text).to_string()
    }

    pub fn bold(self, text: &str) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub fn dim(self, text: &str) -> String {
        self.paint(Style::new().dim(), text)
    }

    pub fn caution(self, text: &str) -> String {
        self.paint(Style::new().yellow().bold(), text)
    }

    pub fn severity(self, severity: Severity) -> String {
        let style = match severity {
            Severity::Critical => Style::new().magenta(),
            Severity::High => Style::new().red(),
            Severity::Medium => Style::new().yellow(),
            Severity::Low => Style::new().blue(),
            Severity::Info => Style::new(),
        };
        self.paint(style.bold(), &format!("{:<8}", severity.name().to_uppercase()))
    }

    /// The lines as they are printed. In a log, a backslash defuses what CI runners would obey:
    /// `::command` at the start of a line, and `##[`, `##vso[` or `##teamcity[` anywhere.
    pub fn finish(self, text: &str) -> String {
        let defuse = |line: &str| {
            let line = ["##[", "##vso[", "##teamcity["]
                .iter()
                .fold(line.to_owned(), |line, mark| line.replace(mark, &mark.replace('[', "\\[")));
            if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line }
        };
        let lines = text.lines().map(|line| if self.is_log { defuse(line) } else { line.into() });
        lines.map(|line| line + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether there is colour, and whether progress is live.
    fn check(terminal: bool, variables: &[(&str, &str)]) -> (bool, bool) {
        let environment = Environment::read(|name| {
            variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string())
        });
        let painted = environment.look(terminal, None).severity(Severity::High);
        (painted.contains('\u{1b}'), environment.is_live(terminal))
    }

    #[test]
    fn the_environment_decides_on_colour_and_live_progress() {
        assert_eq!(check(true, &[]), (true, true));
        assert_eq!(check(false, &[]), (false, false));
        assert_eq!(check(true, &[("NO_COLOR", "0")]), (false, true));
        assert_eq!(check(true, &[("NO_COLOR", ""), ("CI", "false")]), (true, true));
        assert_eq!(check(true, &[("TERM", "dumb")]), (false, false));
        assert_eq!(check(true, &[("CI", "true")]), (true, false));
        assert_eq!(check(false, &[("CLICOLOR_FORCE", "1")]), (true, false));
        assert_eq!(check(true, &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]), (false, true));
    }

    #[test]
    fn a_log_holds_no_runner_commands() {
        assert_eq!(
            Look::PLAIN.finish("  ::error::x\nat std::vec ##[group] ##vso[task]"),
            "  \\::error::x\nat std::vec ##\\[group] ##vso\\[task]\n"
        );
    }
}
