//! The table `[agent]`.

use std::net::{Ipv4Addr, SocketAddr};

use schemars::JsonSchema;
use serde::Deserialize;
use shakedown_model::Heuristic;
use shakedown_model::database::Permit;
use shakedown_model::target::Agent;

use crate::ConfigError;
use crate::lower::Lower;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentTable {
    /// Use no agent. Default: `false`.
    #[schemars(extend("x-shown" = true))]
    pub black_box: bool,
    /// Where the agent of an app that was started elsewhere listens, such as `"127.0.0.1:6480"`.
    #[schemars(extend("x-shown" = true))]
    pub address: Option<String>,
    /// Heuristics to switch off, such as `"schedules"`.
    #[schemars(extend("x-shown" = true))]
    pub without: Vec<String>,
    /// Hosts that the app reaches for real, such as `"login.internal"` or `"10.0.0.7:8080"`. The agent mocks all others.
    #[schemars(extend("x-shown" = true))]
    pub unmocked: Vec<String>,
    /// How many copies of the app the search starts. `app.command` needs `{port}` for more than one. Default: `1`.
    #[schemars(range(min = 1, max = 64), extend("x-shown" = true))]
    pub instances: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "give a port, or a loopback address with a port; reach an agent on another machine through a tunnel"
)]
pub struct BadAddress;

/// The secret goes out unencrypted, so only to this machine.
pub fn parse_agent_address(text: &str) -> Result<SocketAddr, BadAddress> {
    let text = text.trim();
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address
        .ok()
        .filter(|own: &SocketAddr| own.ip().is_loopback() && own.port() > 0)
        .ok_or(BadAddress)
}

impl Lower<'_> {
    pub fn agent(
        &self,
        table: AgentTable,
        packages: Vec<String>,
        writable: Vec<String>,
    ) -> Result<Agent, ConfigError> {
        let address = table.address.filter(|text| !text.trim().is_empty());
        let address =
            address.map(|text| parse_agent_address(&text)).transpose().map_err(|fix| {
                self.error("/agent/address", "`agent.address` is not usable", &fix.to_string())
            })?;
        let heuristic = |(index, name): (usize, &String)| {
            name.parse::<Heuristic>().map_err(|fix| {
                let at = format!("/agent/without/{index}");
                self.error(&at, "`agent.without` needs a heuristic here", &fix.to_string())
            })
        };
        Ok(Agent {
            black_box: table.black_box,
            address,
            packages,
            without: table.without.iter().enumerate().map(heuristic).collect::<Result<_, _>>()?,
            copies: table.instances.unwrap_or(1).saturating_sub(1),
            unmocked: table.unmocked,
            permit: Permit { writable, snapshot: None },
        })
    }
}
