//! One visitor's window: getting to a control, and using it.

use shakedown_browser::{BrowserError, DialogAnswer, Page};
use url::{Position, Url};

use super::survey::{Control, Use, element, field, survey};
use super::typist::{Entry, Typist};

/// How a view is had again.
#[derive(Clone, Debug)]
pub(super) struct Spot {
    pub url: Url,
    /// What was used there since, none of which changed any data.
    pub clicks: Vec<Control>,
}

pub(super) struct Tab {
    pub page: Page,
    /// The app has changed its address without loading a page, so it may follow the history likewise.
    pub has_router: bool,
    /// A request was held back or failed, so the page may be in any state.
    pub is_spoilt: bool,
}

type Done<T = ()> = Result<T, BrowserError>;

impl Tab {
    pub fn new(page: Page) -> Self {
        Self { page, has_router: false, is_spoilt: false }
    }

    /// Loads an address anew, also if only its fragment differs from the present one.
    pub async fn load(&mut self, url: &Url) -> Done {
        let stays = url.fragment().is_some()
            && self.page.url().await?[..Position::AfterQuery] == url[..Position::AfterQuery];
        self.is_spoilt = false;
        self.page.go_to(url).await?;
        if stays {
            self.page.evaluate("location.reload()").await?;
            self.page.settle().await?;
        }
        Ok(())
    }

    /// The index of a control in the page as it is now.
    async fn find(&self, wanted: &Control) -> Done<Option<usize>> {
        let controls = survey(&self.page).await?;
        let likely = controls
            .iter()
            .enumerate()
            .filter(|(_, own)| own.is_like(wanted) && (own.kind != Use::Link || own.in_place));
        let best =
            likely.min_by_key(|(_, own)| (own.place != wanted.place, own.text != wanted.text));
        Ok(best.map(|(index, _)| index))
    }

    /// Brings a control up by the cheapest way that works, and gives its index.
    pub async fn reach(
        &mut self,
        spot: &Spot,
        wanted: &Control,
        typist: &Typist,
    ) -> Done<Option<usize>> {
        if !self.is_spoilt {
            let is_there = self.page.url().await? == spot.url;
            if (is_there || wanted.kind == Use::Link)
                && let Some(index) = self.find(wanted).await?
            {
                return Ok(Some(index));
            }
            if self.has_router {
                // Loading a large app takes seconds, and its router gets there in a moment.
                self.page.press("Escape").await?;
                let url = serde_json::Value::from(spot.url.as_str());
                let pop = "dispatchEvent(new PopStateEvent('popstate', { state: null }))";
                let before = self.page.snapshot().await?;
                self.page.evaluate(&format!("history.pushState(null, '', {url}); {pop}")).await?;
                self.page.settle().await?;
                // A page that stays as it was has not followed, and its controls are not the wanted ones.
                self.is_spoilt =
                    before.url != spot.url && before.html == self.page.snapshot().await?.html;
                if !self.is_spoilt
                    && let Some(index) = self.retrace(spot, wanted, typist).await?
                {
                    return Ok(Some(index));
                }
            }
        }
        if wanted.kind == Use::Link {
            return Ok(None);
        }
        self.load(&spot.url).await?;
        self.retrace(spot, wanted, typist).await
    }

    async fn retrace(&self, spot: &Spot, wanted: &Control, typist: &Typist) -> Done<Option<usize>> {
        for earlier in &spot.clicks {
            if let Some(index) = self.find(earlier).await? {
                self.operate(index, earlier, typist).await?;
            }
        }
        self.find(wanted).await
    }

    /// Fills the fields of the control that was last found, presses it, and lets the page settle.
    pub async fn operate(&self, index: usize, control: &Control, typist: &Typist) -> Done {
        for (number, entry) in
            typist.fill(&control.fields(), control.by_enter).into_iter().enumerate()
        {
            let at = field(index, number);
            let filled = match entry {
                Entry::Keep => continue,
                Entry::Text(text) => self.page.fill(&at, &text).await,
                Entry::File { name, media_type, bytes } => {
                    self.page.upload(&at, &name, &media_type, &bytes).await
                }
            };
            // The form may do without a field that takes nothing.
            filled.or_else(|error| if error.is_fatal() { Err(error) } else { Ok(()) })?;
        }
        if control.kind == Use::Form {
            // The page may enable its button only once it has checked the fields.
            self.page.settle().await?;
        }
        self.page.answer_next_dialog(Some(DialogAnswer::Text(typist.name())));
        if control.by_enter {
            self.page.press("Enter").await?;
        } else {
            self.page.click(&element(index)).await?;
        }
        self.page.settle().await
    }
}
