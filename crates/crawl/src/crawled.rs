//! What a crawl gives.

use std::collections::BTreeMap;

use shakedown_model::Scenario;
use shakedown_model::site::{Edge, Site};

#[derive(Clone, Debug, Default)]
pub struct Crawled {
    pub site: Site,
    /// The source inputs. Those that delete or log out come last.
    pub scenarios: Vec<Scenario>,
    /// The operations that were offered and not sent, each with the reason.
    pub spared: BTreeMap<String, String>,
    /// The OpenAPI document that was inferred, as JSON.
    pub document: Option<String>,
}

impl Crawled {
    /// Adds what another crawl of the same site saw.
    pub(crate) fn merge(&mut self, mut other: Self) {
        let site = &mut self.site;
        for mut graph in other.site.graphs {
            let Some(own) = site.graphs.iter_mut().find(|own| own.user == graph.user) else {
                site.graphs.push(graph);
                continue;
            };
            let offset = own.states.len();
            own.edges.extend(graph.edges.into_iter().map(|edge| Edge {
                from: edge.from.map(|from| from + offset),
                to: edge.to + offset,
                ..edge
            }));
            own.states.append(&mut graph.states);
            own.offered.append(&mut graph.offered);
            own.complete &= graph.complete;
        }
        site.login = site.login.take().or(other.site.login);
        site.logout = site.logout.take().or(other.site.logout);
        site.signup = site.signup.take().or(other.site.signup);
        other.site.noise.retain(|selector| !site.noise.contains(selector));
        site.noise.append(&mut other.site.noise);
        self.scenarios.append(&mut other.scenarios);
        self.spared.append(&mut other.spared);
    }
}
