//! The commands that read the page, to assert, verify, wait for or store what it shows.

use std::time::{Duration, Instant};

use serde_json::Value;
use shakedown_browser::{BrowserError, Locator};
use shakedown_model::pointer;
use shakedown_traffic::side::{Command, Purpose, Subject};

use super::Halt;
use super::gestures::{PATIENCE, POLL, locator};
use super::player::{Player, shown};

const LONGEST_WAIT: Duration = Duration::from_secs(30);

impl Player<'_> {
    pub(super) async fn read(
        &mut self,
        purpose: Purpose,
        subject: Subject,
        negated: bool,
        command: &Command,
    ) -> Result<(), Halt> {
        let (mut target, value) =
            (self.variables.text(&command.target), self.variables.text(&command.value));
        let mut attribute = Value::Null;
        if subject == Subject::Attribute
            && let Some((element, name)) = target.rsplit_once('@')
        {
            (target, attribute) = (element.to_owned(), name.into());
        }
        let is_flag = matches!(
            subject,
            Subject::Present | Subject::Visible | Subject::Editable | Subject::Checked
        );
        let may_lack = matches!(subject, Subject::Present | Subject::Visible) && negated;
        let at = match subject {
            Subject::Variable | Subject::Title | Subject::Dialog | Subject::Count => {
                locator(&target)
            }
            _ if may_lack || purpose == Purpose::WaitFor => locator(&target),
            _ => self.locate(&Command { target: target.clone(), ..command.clone() }).await?,
        };
        if purpose == Purpose::Store {
            let found = self.observe(subject, &target, &at, &attribute).await?;
            let name = if command.value.is_empty() { &command.target } else { &command.value };
            self.variables.set(name, found);
            return Ok(());
        }
        let expected = match subject {
            _ if is_flag => "true",
            Subject::Title | Subject::Dialog => &target,
            _ => &value,
        };
        let limit =
            value.parse().ok().filter(|_| is_flag).map_or(LONGEST_WAIT, Duration::from_millis);
        let patience = match purpose {
            _ if subject == Subject::Variable => Duration::ZERO,
            Purpose::WaitFor => limit.min(LONGEST_WAIT),
            Purpose::Verify => PATIENCE / 5,
            _ => PATIENCE,
        };
        let start = Instant::now();
        loop {
            let found = match self.observe(subject, &target, &at, &attribute).await {
                Err(error) if error.is_fatal() => return Err(error.into()),
                found => found.unwrap_or(if is_flag { false.into() } else { Value::Null }),
            };
            if (pointer::plain(&found).trim() == expected.trim()) != negated {
                return Ok(());
            }
            if start.elapsed() >= patience || self.is_over() {
                return Err(Halt::Failed(match found {
                    _ if is_flag => format!("that is not so for {}", shown(&target.into())),
                    Value::Null => "there is none".to_owned(),
                    _ if negated => format!("it is {}", shown(&found)),
                    _ => format!("it is {}, not {}", shown(&found), shown(&expected.into())),
                }));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn observe(
        &mut self,
        subject: Subject,
        target: &str,
        at: &Locator,
        attribute: &Value,
    ) -> Result<Value, BrowserError> {
        let script = match subject {
            Subject::Variable => return Ok(self.variables.get(target).unwrap_or_default()),
            Subject::Dialog => {
                self.collect();
                // Of a gesture's several dialogs, the one that the script expects.
                let index = self.dialogs.iter().position(|own| own.trim() == target.trim());
                return Ok(self.dialogs.get(index.unwrap_or(0)).cloned().into());
            }
            Subject::Title => return Ok(self.page.snapshot().await?.title.into()),
            Subject::Count => return self.page.evaluate(&format!("{}.length", at.all())).await,
            Subject::Present => "true",
            Subject::Visible => "__shakedown.isVisible(element)",
            Subject::Editable => "!element.disabled && !element.readOnly",
            Subject::Checked => "element.checked === true",
            Subject::Text => "__shakedown.text(element)",
            Subject::Value => "element.value",
            Subject::Attribute => &format!("element.getAttribute({attribute})"),
            Subject::SelectedLabel => "element.selectedOptions[0]?.label",
        };
        self.page.on_element(at, script).await
    }
}
