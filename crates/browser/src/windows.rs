//! Choosing the window and the frame that commands go to.

use serde_json::json;

use crate::connection::BROWSER;
use crate::{BrowserError, Locator, Page};

impl Page {
    /// The handles of the open windows, oldest first.
    pub fn windows(&self) -> Vec<String> {
        self.shared.state().windows.iter().map(|window| window.target.clone()).collect()
    }

    pub fn current_window(&self) -> Option<String> {
        self.shared.state().window().map(|window| window.target.clone())
    }

    /// False if no open window has this handle.
    pub fn choose_window(&self, handle: &str) -> bool {
        let mut state = self.shared.state();
        let is_open = state.windows.iter().any(|window| window.target == handle);
        if is_open {
            (state.chosen, state.frames) = (Some(handle.to_owned()), Vec::new());
        }
        is_open
    }

    /// Closes a window, unless it is the last.
    pub fn close_window(&self, handle: &str) {
        let mut state = self.shared.state();
        if state.windows.len() > 1 {
            state.windows.retain(|window| window.target != handle);
            state.frames.clear();
            self.connection.post(BROWSER, "Target.closeTarget", json!({"targetId": handle}));
        }
    }

    /// Closes every window but the oldest.
    pub fn close_popups(&self) {
        self.windows().iter().skip(1).for_each(|handle| self.close_window(handle));
    }

    /// Scripts and locators apply to this frame until it is left or the window navigates.
    pub async fn enter_frame(&self, at: &Locator) -> Result<(), BrowserError> {
        let element = self.run(&format!("{}[0]", at.all()), false, true).await?;
        let id = element.get("objectId").ok_or_else(|| at.missing())?;
        let (session, _) = self.realm()?;
        let described = self.call(&session, "DOM.describeNode", json!({"objectId": id})).await?;
        let frame = described["node"]["frameId"].as_str().ok_or_else(|| at.missing())?;
        self.shared.state().frames.push(frame.to_owned());
        Ok(())
    }

    /// Goes out by so many frames, at most to the window itself.
    pub fn leave_frames(&self, count: usize) {
        let frames = &mut self.shared.state().frames;
        frames.truncate(frames.len().saturating_sub(count));
    }
}
