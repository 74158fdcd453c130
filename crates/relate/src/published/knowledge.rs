//! What the source inputs tell of each user: the URLs that they reach and the pages that they get.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;
use shakedown_model::Step;
use shakedown_model::site::{Graph, Page};

use super::{actions, output};
use crate::host::*;

/// By user, each with what the anonymous visitor has.
#[derive(Default)]
struct Known {
    pages: HashMap<Option<String>, Rc<Vec<Page>>>,
    urls: HashMap<Option<String>, Rc<HashSet<String>>>,
}

fn is_open_to(owner: &Option<String>, user: Option<&str>) -> bool {
    owner.is_none() || owner.as_deref() == user
}

fn graphs<'w>(world: &'w World, user: Option<&'w str>) -> impl Iterator<Item = &'w Graph> {
    world
        .site
        .iter()
        .flat_map(|site| &site.graphs)
        .filter(move |graph| is_open_to(&graph.user, user))
}

fn steps(world: &World) -> impl Iterator<Item = &Step> {
    world.inputs.iter().flat_map(|input| &input.steps)
}

/// The indexes of the source inputs: first those that bring a new operation with values to vary, then
/// those that bring another, then the repeats.
pub(super) fn telling_first(world: &World) -> impl Iterator<Item = usize> {
    let (mut seen, mut ranked) = (HashSet::new(), Vec::new());
    for (index, input) in world.inputs.iter().enumerate() {
        let new =
            input.steps.iter().filter(|step| seen.insert((&step.operation, step.user.is_some())));
        let has_values = new.filter_map(Step::request).map(|request| !request.slots().is_empty());
        ranked.push((Reverse(has_values.max()), index));
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, index)| index)
}

pub(super) fn pages_of(cx: &Cx<'_>, user: Option<&str>) -> Rc<Vec<Page>> {
    let noise = output::noise(cx);
    let gather = || {
        let crawled =
            graphs(cx.world, user).flat_map(|graph| &graph.states).map(|state| state.page.clone());
        let calls = cx
            .world
            .calls
            .iter()
            .flat_map(|call| std::iter::once(call).chain(call.siblings.iter()));
        let answers = calls
            .filter(|call| is_open_to(&call.step().user, user))
            .filter_map(|call| call.seen.as_ref());
        let mut pages: Vec<Page> =
            crawled.chain(answers.filter_map(|own| Some(noise.page(own.response()?)))).collect();
        let mut seen = HashSet::new();
        pages.retain(|page| seen.insert((page.text.clone(), page.download.clone())));
        Rc::new(pages)
    };
    cx.shared::<Known>()
        .borrow_mut()
        .pages
        .entry(user.map(str::to_owned))
        .or_insert_with(gather)
        .clone()
}

pub(super) fn can_reach(cx: &Cx<'_>, user: Option<&str>, url: &str) -> bool {
    let plain =
        |url: &str| actions::within(cx, url).unwrap_or(url).trim_end_matches(['#', '/']).to_owned();
    let gather = || {
        let taken =
            steps(cx.world).filter(|step| is_open_to(&step.user, user)).filter_map(Step::request);
        let offered = graphs(cx.world, user).flat_map(|graph| &graph.offered).map(|url| plain(url));
        Rc::new(taken.map(|request| plain(&actions::target(cx, request))).chain(offered).collect())
    };
    let known = cx.shared::<Known>();
    known
        .borrow_mut()
        .urls
        .entry(user.map(str::to_owned))
        .or_insert_with(gather)
        .contains(&plain(url))
}

/// The values that others sent for a query parameter of this name, and the user never did.
pub(super) fn values_of_others(world: &World, user: Option<&str>, name: &str) -> Vec<String> {
    let sent = |is_own: bool| -> IndexSet<String> {
        let chosen = steps(world).filter(|step| (step.user.as_deref() == user) == is_own);
        chosen
            .flat_map(actions::parameters)
            .filter(|(own, _)| own == name)
            .map(|(_, value)| value)
            .collect()
    };
    sent(false).difference(&sent(true)).cloned().collect()
}

/// The words that only this user's pages show.
pub(super) fn own_words(cx: &Cx<'_>, user: &str) -> Vec<String> {
    let words = |user: Option<&str>| -> BTreeSet<String> {
        let pages = pages_of(cx, user);
        let all = pages.iter().flat_map(|page| page.text.split_whitespace());
        all.filter(|word| word.chars().count() >= 4 && !word.contains([':', '<', '>']))
            .map(str::to_owned)
            .collect()
    };
    let others = cx
        .world
        .users
        .iter()
        .filter(|other| other.name != user)
        .map(|other| Some(other.name.as_str()));
    let theirs: BTreeSet<String> = others.chain([None]).flat_map(words).collect();
    words(Some(user)).difference(&theirs).cloned().collect()
}
