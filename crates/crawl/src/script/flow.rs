//! Conditions and loops: which command comes next.

use serde_json::Value;
use shakedown_traffic::side::{Command, Flow, Verb};

use super::Halt;
use super::player::Player;

/// How often a loop without a limit of its own may run, as in Selenium IDE.
const MOST_ROUNDS: usize = 1000;

/// Where a test stands.
pub(super) struct Cursor<'a> {
    commands: &'a [Command],
    pub at: usize,
    /// For each command that starts a loop, how many rounds it has begun.
    rounds: Vec<usize>,
    /// The command was jumped to, since the branch before it was not taken.
    seeks_branch: bool,
}

fn flow_of(command: &Command) -> Option<Flow> {
    match command.verb()? {
        Verb::Flow(flow) => Some(flow),
        _ => None,
    }
}

/// How a command changes the depth of blocks.
fn depth(command: &Command) -> isize {
    match flow_of(command) {
        Some(Flow::If | Flow::While | Flow::Times | Flow::ForEach | Flow::Do) => 1,
        Some(Flow::End | Flow::RepeatIf) => -1,
        _ => 0,
    }
}

impl<'a> Cursor<'a> {
    pub fn new(commands: &'a [Command]) -> Self {
        Self { commands, at: 0, rounds: vec![0; commands.len()], seeks_branch: false }
    }

    pub fn command(&self) -> Option<&'a Command> {
        self.commands.get(self.at)
    }

    pub fn following(&self) -> &'a [Command] {
        self.commands.get(self.at + 1..).unwrap_or_default()
    }

    /// The block's next branch if `to_branch`, or else its end.
    fn forward(&self, to_branch: bool) -> Result<usize, Halt> {
        let mut open = 1;
        let found = (self.at + 1..self.commands.len()).find(|index| {
            let command = &self.commands[*index];
            open += depth(command);
            let is_branch = matches!(flow_of(command), Some(Flow::ElseIf | Flow::Else));
            open == 0 || (to_branch && open == 1 && is_branch)
        });
        found.ok_or_else(|| Halt::Failed("its block has no `end`".into()))
    }

    /// The command that starts the block which this one ends.
    fn start(&self) -> Result<usize, Halt> {
        let mut open = -1;
        let found = (0..self.at).rev().find(|index| {
            open += depth(&self.commands[*index]);
            open == 0
        });
        found.ok_or_else(|| Halt::Failed("it ends no block".into()))
    }

    /// Begins another round of the loop that starts here, or goes past its end.
    fn round(&mut self, goes_on: bool, limit: usize) -> Result<usize, Halt> {
        if !goes_on {
            self.rounds[self.at] = 0;
            return Ok(self.forward(false)? + 1);
        }
        self.rounds[self.at] += 1;
        if self.rounds[self.at] > limit {
            return Err(Halt::Failed(format!("its loop has not ended after {limit} rounds")));
        }
        Ok(self.at + 1)
    }
}

impl Player<'_> {
    /// Moves the cursor on from a command of control flow.
    pub(super) async fn steer(
        &mut self,
        cursor: &mut Cursor<'_>,
        flow: Flow,
        command: &Command,
    ) -> Result<(), Halt> {
        let is_sought = std::mem::take(&mut cursor.seeks_branch);
        let (next, rounds) = (cursor.at + 1, cursor.rounds[cursor.at]);
        let limit = command.value.trim().parse().unwrap_or(MOST_ROUNDS);
        cursor.at = match flow {
            Flow::ElseIf | Flow::Else if !is_sought => cursor.forward(false)? + 1,
            Flow::If | Flow::ElseIf if !self.holds(command).await? => {
                cursor.seeks_branch = true;
                cursor.forward(true)?
            }
            Flow::If | Flow::ElseIf | Flow::Else | Flow::Do => next,
            Flow::While => cursor.round(self.holds(command).await?, limit)?,
            Flow::Times => {
                let times = self.variables.text(&command.target).trim().parse::<usize>();
                let times = times.map_err(|_| Halt::Failed("it needs a whole number".into()))?;
                cursor.round(rounds < times, limit)?
            }
            Flow::ForEach => {
                let name = command.target.trim_start_matches("${").trim_end_matches('}');
                let Some(Value::Array(items)) = self.variables.get(name) else {
                    return Err(Halt::Failed("its variable holds no array".into()));
                };
                if let Some(item) = items.get(rounds) {
                    self.variables.set(&command.value, item.clone());
                }
                cursor.round(rounds < items.len(), MOST_ROUNDS)?
            }
            Flow::End => {
                let start = cursor.start()?;
                if flow_of(&cursor.commands[start]) == Some(Flow::If) { next } else { start }
            }
            Flow::RepeatIf if self.holds(command).await? => {
                cursor.round(true, limit)?;
                cursor.start()?
            }
            Flow::RepeatIf => {
                cursor.rounds[cursor.at] = 0;
                next
            }
        };
        Ok(())
    }

    async fn holds(&mut self, command: &Command) -> Result<bool, Halt> {
        let condition = self.variables.script(command.target.trim().trim_end_matches(';'));
        Ok(self.page.evaluate(&format!("Boolean({condition}\n)")).await? == true)
    }
}
