//! What the actions of an input got.

use std::cell::OnceCell;
use std::rc::Rc;

use shakedown_model::{Channel, Fact, Outcome, Response, Step};
use shakedown_oracle::page::{PageNoise, View, download_name, is_html};
use shakedown_oracle::probe::script::live;

use super::evidence::{Journal, Note, header};
use super::input::Input;
use super::session::Session;
use super::tags::Group;
use super::{actions, journal, payloads, playback, tags};
use crate::host::*;

/// What one action got.
pub(super) struct Page {
    /// None for a login that its input did not need to send.
    pub answer: Option<Answer>,
    noise: Rc<PageNoise>,
    view: OnceCell<Option<View>>,
    groups: OnceCell<Vec<Group>>,
}

#[derive(Clone)]
pub(super) struct Output {
    pub pages: Vec<Rc<Page>>,
    journal: Journal,
}

/// A download.
pub(super) struct File(pub Rc<Page>);

impl Thing for File {
    const TYPE: &'static str = "File";
}

impl Thing for Output {
    const TYPE: &'static str = "Output";

    fn equals(&self, other: &Self) -> bool {
        self.pages.len() == other.pages.len()
            && self.pages.iter().zip(&other.pages).all(|(ours, theirs)| {
                let is_equal = ours.is_like(theirs);
                let pair = [ours.clone(), theirs.clone()];
                self.journal.note(if is_equal { Note::Alike(pair) } else { Note::Unlike(pair) });
                is_equal
            })
    }
}

#[derive(Default)]
struct Noise(Option<Rc<PageNoise>>);

pub(super) fn noise(cx: &Cx<'_>) -> Rc<PageNoise> {
    let selectors = cx.world.site.as_ref().map_or(&[][..], |site| &site.noise);
    let read = || Rc::new(PageNoise::new(selectors).unwrap_or_default());
    cx.shared::<Noise>().borrow_mut().0.get_or_insert_with(read).clone()
}

impl Page {
    pub fn of(cx: &Cx<'_>, answer: Option<Answer>) -> Rc<Self> {
        Rc::new(Self { answer, noise: noise(cx), view: OnceCell::new(), groups: OnceCell::new() })
    }

    pub fn response(&self) -> Option<&Response> {
        self.answer.as_ref()?.response()
    }

    pub fn step(&self) -> Option<&Step> {
        self.answer.as_ref().and_then(|answer| answer.run.call.scenario.steps.get(answer.step))
    }

    pub fn view(&self) -> Option<&View> {
        self.view
            .get_or_init(|| self.response().map(|response| View::of(response, &self.noise)))
            .as_ref()
    }

    fn groups(&self) -> &[Group] {
        self.groups.get_or_init(|| self.response().map(tags::groups).unwrap_or_default())
    }

    pub fn download(&self) -> Option<String> {
        download_name(self.response()?)
    }

    /// The server agreed to a weak cipher. The request is not sent then, and counts as served.
    pub fn is_weakly_served(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.ran().watched.weak_cipher.is_some())
    }

    /// A login, logout, wait or reset that went through.
    fn is_silent(&self) -> bool {
        let is_done = |answer: &Answer| matches!(answer.ran().outcome, Outcome::Done);
        self.answer.as_ref().is_none_or(is_done)
            && self.step().is_none_or(|step| step.request().is_none())
    }

    fn is_like(&self, other: &Self) -> bool {
        match self.view().zip(other.view()) {
            Some((ours, theirs)) => ours.equals(theirs),
            None => {
                (self.is_silent() && other.is_silent())
                    || self.is_weakly_served()
                    || other.is_weakly_served()
            }
        }
    }

    fn is_error(&self, cx: &Cx<'_>) -> bool {
        match self.answer.as_ref().zip(self.response()) {
            Some((answer, response)) => {
                cx.world.options.is_error(response) || cx.runner().is_refusal(answer.ran())
            }
            None => !self.is_silent() && !self.is_weakly_served(),
        }
    }

    /// The page's text that makes an `XSSInjectionString` a script.
    fn script(&self, cx: &Cx<'_>) -> Option<String> {
        let response = self.response()?;
        let own = || {
            let (configured, text) = (cx.world.options.list(payloads::XSS_LIST), response.text());
            configured
                .iter()
                .find(|markup| is_html(response) && markup.contains('<') && text.contains(*markup))
                .cloned()
        };
        live(response, payloads::SCRIPT).or_else(own)
    }

    /// The target of the last redirect, followed or not.
    fn redirect(&self) -> Option<&str> {
        let mut redirects =
            self.answer.as_ref()?.ran().answers().filter(|own| (300..400).contains(&own.status));
        redirects.next_back()?.header("location")
    }
}

impl Output {
    fn of(cx: &Cx<'_>, pages: Vec<Rc<Page>>) -> Self {
        Self { pages, journal: journal(cx) }
    }

    pub async fn of_all(cx: &Cx<'_>, input: &Input) -> Result<Self, Fault> {
        Ok(Self::of(cx, playback::pages(cx, input).await?))
    }

    pub async fn at(cx: &Cx<'_>, input: &Input, position: i64) -> Result<Option<Self>, Fault> {
        let Ok(position) = usize::try_from(position) else { return Ok(None) };
        Ok(playback::page_at(cx, input, position).await?.map(|page| Self::of(cx, vec![page])))
    }

    pub fn is_error(&self, cx: &Cx<'_>) -> bool {
        let wrong = self.pages.iter().find(|page| page.is_error(cx));
        wrong
            .or(self.pages.last())
            .into_iter()
            .for_each(|page| self.journal.note(Note::Status(page.clone())));
        wrong.is_some()
    }

    pub fn session(&self, cx: &Cx<'_>) -> Option<Session> {
        self.pages.last().map(|page| Session::after(cx, page))
    }
}

/// A group of labels, and the page that it is on.
#[derive(Clone, Default)]
pub(super) struct TagList {
    pub group: Group,
    on: Option<(Rc<Page>, Journal)>,
}

impl Thing for TagList {
    const TYPE: &'static str = "TagList";

    fn equals(&self, other: &Self) -> bool {
        let Some(label) = self.group.labels.symmetric_difference(&other.group.labels).next() else {
            return true;
        };
        for (page, journal) in self.on.iter().chain(&other.on) {
            journal.note(Note::Fact(page.clone(), Fact::BodyContains(label.clone())));
        }
        false
    }
}

pub(super) fn member(cx: &Cx<'_>, output: &Output, member: &str, args: &Args<'_>) -> Native {
    let last = output.pages.last();
    let note = |page: Option<&Rc<Page>>, fact| {
        if let Some(page) = page {
            output.journal.note(Note::Fact(page.clone(), fact));
        }
    };
    let download = || {
        let found = output.pages.iter().rfind(|page| page.download().is_some());
        note(found, header("content-disposition", ""));
        found
    };
    let mut lists = output.pages.iter().flat_map(|page| {
        let on = || Some((page.clone(), output.journal.clone()));
        page.groups().iter().map(move |group| TagList { group: group.clone(), on: on() })
    });
    match member {
        "isError" => give(output.is_error(cx)),
        "values" => {
            give(Vec::from_iter(output.pages.iter().map(|page| Output::of(cx, vec![page.clone()]))))
        }
        "hasAlert" => {
            let found = output.pages.iter().find_map(|page| Some((page, page.script(cx)?)));
            give(found.map(|(page, markup)| note(Some(page), Fact::BodyContains(markup))).is_some())
        }
        "session" => give(output.session(cx)),
        "file" => give(download().map(|page| File(page.clone()))),
        "noFile" => give(download().is_none()),
        "emptyFile" => {
            give(download().and_then(|page| page.response()).is_some_and(|own| own.body.is_empty()))
        }
        "redirectURL" => give(last.and_then(|page| page.redirect()).map(|target| {
            let path = actions::within(cx, target);
            note(last, header("location", path.unwrap_or(target)));
            path.map_or(target.to_owned(), |path| actions::site(cx).0 + path)
        })),
        "getChannel" => {
            let is_plain = last
                .and_then(|page| page.step())
                .is_some_and(|step| step.channel == Channel::Plain);
            let led_to =
                last.and_then(|page| page.redirect()).filter(|target| target.starts_with("http"));
            let asked = if is_plain { "http:".into() } else { actions::site(cx).0 };
            note(last, header("location", "https:"));
            give(led_to.unwrap_or(&asked).split(':').next())
        }
        "hasStrictTransportSecurityHeader" => {
            const NAME: &str = "strict-transport-security";
            note(last, header(NAME, ""));
            give(last.and_then(|page| page.response()?.header(NAME)).is_some())
        }
        "listsOfTags" => give(Vec::from_iter(lists)),
        "containListOfTags" => give(lists.next().is_some()),
        "listOfTags" => {
            let id = args.text(1)?;
            give(lists.find(|list| list.group.id == id).unwrap_or_default())
        }
        _ => Err(Fault::Unknown),
    }
}
