//! What a user is shown by honest use: in their crawl, and in the lists that they can read now.

use shakedown_model::site::Graph;
use shakedown_model::{Request, Response, Role, Step, StepTrace, wire};
use shakedown_oracle::probe::ownership::{
    ObjectId, is_inside_listed, is_listed, read_of, read_of_origin,
};

use super::objects;
use crate::host::*;

/// The most reads that are sent to see what a user can reach.
const LISTS: usize = 12;

pub(super) struct Reach {
    user: User,
    /// The request for the object, with the ids of this run.
    sent: Request,
    /// Each answered read with its path, the nearest to the object first.
    lists: Vec<(String, Response)>,
    /// The same reads by the call's own user. They are of the same run, since a list's first page changes.
    owners: Vec<(String, Response)>,
}

impl Thing for Reach {
    const TYPE: &'static str = "Reach";
}

impl Reach {
    pub async fn of(cx: &Cx<'_>, call: &Call, user: &User) -> Result<Self, Fault> {
        // A read stands in for the call, which may be a deletion, and gets the ids of this run.
        let sent = call.sent();
        let opening = if call.is_safe() { call.clone() } else { objects::as_read(call) };
        let lists = lists(cx.world, call, &sent);
        let all = opening.edit_scenario(|scenario| {
            scenario.append(user.arrival_for(scenario).unwrap_or_default());
            for reader in [call.step().user.clone(), Some(user.name.clone())] {
                let reads = lists.iter().map(|list| Step { user: reader.clone(), ..list.clone() });
                scenario.steps.extend(reads);
            }
        });
        let answer = cx.run(Role::Control, &all).await?;
        let steps = &answer.run.trace.steps;
        let lost =
            || Fault::Inconclusive("the lists that may show an object could not be read".into());
        let sent = steps[opening.last()].request.clone().ok_or_else(lost)?;
        let (owners, read) = steps[steps.len() - 2 * lists.len()..].split_at(lists.len());
        if !read.is_empty() && read.iter().all(|step| step.response().is_none()) {
            return Err(lost());
        }
        let shown = |steps: &[StepTrace]| {
            let served = steps.iter().filter(|step| step.succeeded());
            served
                .filter_map(|step| {
                    Some((step.request.as_ref()?.path.clone(), step.response()?.clone()))
                })
                .collect()
        };
        Ok(Self { user: user.clone(), sent, lists: shown(read), owners: shown(owners) })
    }

    pub fn has_object(&self) -> bool {
        is_listed(&self.sent, &self.lists)
    }

    pub fn has_parent(&self) -> bool {
        is_inside_listed(&self.sent, &self.lists)
    }

    pub fn owner_has_object(&self) -> bool {
        is_listed(&self.sent, &self.owners)
    }

    pub fn shares_list(&self) -> bool {
        ObjectId::of(&self.sent).is_some_and(|id| id.shares_a_list(&self.lists, &self.owners))
    }

    pub fn shows(&self, world: &World, text: &str) -> bool {
        self.lists.iter().any(|(_, list)| list.text().contains(text))
            || was_shown(world, &self.user, text)
    }
}

/// The collections and objects above the call's object, the page that linked it, and the app's other lists.
fn lists(world: &World, call: &Call, sent: &Request) -> Vec<Step> {
    let template = &sent.path;
    let innermost = template.rfind("/{").filter(|_| !sent.path_params.is_empty()).unwrap_or(0);
    let collections = template.match_indices("/{").map(|(at, _)| at);
    let parents = template.match_indices('}').map(|(at, _)| at + 1);
    let mut ends: Vec<usize> =
        collections.chain(parents).filter(|end| (1..=innermost).contains(end)).collect();
    ends.sort_unstable_by(|a, b| b.cmp(a));
    ends.dedup();
    let above = |end: usize| {
        // Some routers want the slash that the object's own path ends with.
        let slash = if template.ends_with('/') { "/" } else { "" };
        read_of(call.step(), sent, &format!("{}{slash}", &template[..end]))
    };
    let mut lists: Vec<Step> = ends.into_iter().map(above).collect();
    let origin = read_of_origin(&call.scenario, sent);
    lists.extend(origin.filter(|own| lists.iter().all(|list| list.operation != own.operation)));
    let id = ObjectId::of(sent);
    let is_apart =
        |read: &Call| read.last() == 0 && id.as_ref().is_none_or(|id| !id.is_in_text(&read.url()));
    let others = objects::page(call).into_iter().chain(world.views(call)).filter(is_apart);
    for other in others {
        let is_new =
            lists.iter().chain([call.step()]).all(|own| own.operation != other.step().operation);
        if is_new && lists.len() < LISTS {
            lists.push(Step { credentials: Default::default(), ..other.step().clone() });
        }
    }
    lists
}

/// The user's graph and the visitor's.
fn graphs<'a>(world: &'a World, user: Option<&'a User>) -> impl Iterator<Item = &'a Graph> {
    let all = world.site.iter().flat_map(|site| &site.graphs);
    all.filter(move |graph| {
        graph.user.is_none() || graph.user.as_ref() == user.map(|own| &own.name)
    })
}

pub(super) fn was_shown(world: &World, user: &User, text: &str) -> bool {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    let mut pages =
        graphs(world, Some(user)).flat_map(|graph| &graph.states).map(|state| &state.page);
    pages.any(|page| page.text.contains(&text) || page.title.contains(&text))
}

/// As a crawl writes it: from the origin on.
fn address(call: &Call) -> String {
    format!("{}{}", call.sent().base.unwrap_or_default(), call.url())
}

pub(super) fn is_offered(world: &World, call: &Call, user: Option<&User>) -> bool {
    let address = address(call);
    let wanted = wire::decode(&address);
    let is_it = |offer: &String| wire::decode(offer) == wanted;
    call.makers().next().is_none()
        && graphs(world, user).any(|graph| graph.offered.iter().any(is_it))
}

pub(super) fn is_hidden(world: &World, call: &Call, user: Option<&User>) -> bool {
    let name = user.map(|own| &own.name);
    let is_complete =
        graphs(world, user).any(|graph| graph.user.as_ref() == name && graph.complete);
    let (sent, operation) = (call.sent(), call.operation());
    let template = format!("{}{}", sent.base.unwrap_or_default(), sent.path);
    let fits = |offer: &String| {
        let path = offer.split(['?', '#']).next().unwrap_or_default();
        path.matches('/').count() == template.matches('/').count()
            && path
                .split('/')
                .zip(template.split('/'))
                .all(|(own, part)| own == part || part.contains('{'))
    };
    // A form may post to the address of a page that is offered to more people than the form is.
    let has = |graph: &Graph| {
        graph.edges.iter().any(|edge| edge.operation == operation)
            || (call.is_safe() && graph.offered.iter().any(fits))
    };
    let is_theirs =
        |step: &Step| step.gesture.is_some() && (step.user.is_none() || step.user.as_ref() == name);
    let mut steps = world.inputs.iter().flat_map(|input| &input.steps);
    is_complete
        && !graphs(world, user).any(has)
        && !steps.any(|step| is_theirs(step) && step.operation.as_deref() == Some(operation))
}
