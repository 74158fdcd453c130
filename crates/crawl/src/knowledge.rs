//! What all visitors share: the rules of the crawl, and what it has learnt about the site.

use std::collections::{BTreeMap, HashMap, HashSet};

use shakedown_model::Access;
use shakedown_model::site::Site;
use shakedown_oracle::page::PageNoise;
use url::Url;

use crate::Settings;
use crate::address::Address;
use crate::care::{Care, Verdict};
use crate::objects::Objects;
use crate::values::Values;

/// So many selectors are learnt at most, since each is tried on every element.
const MOST_NOISE: usize = 32;

pub(crate) struct Knowledge<'a> {
    pub settings: &'a Settings,
    pub access: Access,
    /// The runner's URL.
    pub base: Url,
    pub care: Care,
    pub values: Values,
    pub objects: Objects,
    pub noise: PageNoise,
    /// Without its graphs.
    pub site: Site,
    pub spared: BTreeMap<String, String>,
    names: Vec<String>,
    /// The paths on which each element was seen to change.
    restless: HashMap<String, HashSet<String>>,
}

impl<'a> Knowledge<'a> {
    pub fn new(settings: &'a Settings, access: Access, base: Url) -> Self {
        Self {
            settings,
            care: Care::new(&access),
            values: Values::new(settings),
            names: access.users.iter().map(|user| user.login_name().to_owned()).collect(),
            access,
            base,
            objects: Objects::default(),
            noise: settings.noise.clone(),
            site: Site::default(),
            spared: BTreeMap::new(),
            restless: HashMap::new(),
        }
    }

    pub fn address(&self, url: &Url) -> Address {
        Address::among(url, &self.names)
    }

    /// A pattern may name the path or its template, from the origin's root or from the base URL. The
    /// pages that a crawl starts on need not be included, since it could reach no other without them.
    pub fn allows(&self, method: &str, address: &Address, is_start: bool) -> bool {
        let (filter, base) = (&self.settings.filter, self.base.path().trim_end_matches('/'));
        let whole = [address.path(), &address.template, &address.target];
        let mut paths =
            whole.into_iter().chain(whole.into_iter().filter_map(|path| path.strip_prefix(base)));
        !paths.clone().any(|path| filter.excludes(method, path))
            && (is_start || paths.any(|path| filter.allows(method, path)))
    }

    pub fn spare(&mut self, operation: &str, reason: &str) {
        self.spared.entry(operation.to_owned()).or_insert_with(|| reason.to_owned());
    }

    pub fn recognize(&mut self, verdict: Verdict, operation: &str, by_user: bool) {
        let known = match verdict {
            Verdict::Login if !by_user => &mut self.site.login,
            Verdict::Signup if !by_user => &mut self.site.signup,
            Verdict::Logout if by_user => &mut self.site.logout,
            _ => return,
        };
        known.get_or_insert_with(|| operation.to_owned());
    }

    /// Notes elements that changed on a page. One that does so on two pages is noise; on a single one it
    /// may be that page's very content, and stand where other pages have theirs. True if any became noise.
    pub fn note_changes(&mut self, path: &str, selectors: Vec<String>) -> bool {
        let mut learnt = false;
        for selector in selectors {
            let paths = self.restless.entry(selector.clone()).or_default();
            paths.insert(path.to_owned());
            if paths.len() >= 2
                && self.noise.selectors().len() < self.settings.noise.selectors().len() + MOST_NOISE
            {
                learnt |= self.noise.add(&selector).unwrap_or(false);
            }
        }
        learnt
    }
}
