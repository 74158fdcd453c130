//! The commands of Selenium IDE, by what they do.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Open,
    Gesture(Gesture),
    Flow(Flow),
    /// Reads something, and compares or keeps it. True if the comparison is negated.
    Read(Purpose, Subject, bool),
    Store,
    StoreJson,
    StoreWindowHandle,
    Execute,
    /// Calls another test.
    Run,
    Pause,
    SelectFrame,
    SelectWindow,
    Close,
    /// Says how the next dialog is to be closed.
    ForNextDialog(Reply),
    /// Closes the dialog that is open.
    ForOpenDialog(Reply),
    /// It only serves someone who watches the run.
    Cosmetic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Click,
    DoubleClick,
    Hover,
    /// One event of this name.
    Mouse(&'static str),
    Type,
    SendKeys,
    Select,
    Deselect,
    Check,
    Uncheck,
    Submit,
    Drag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    If,
    ElseIf,
    Else,
    While,
    Times,
    ForEach,
    End,
    Do,
    RepeatIf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A mismatch ends the test.
    Assert,
    /// A mismatch is reported, and the test goes on.
    Verify,
    WaitFor,
    Store,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Variable,
    Title,
    Dialog,
    Present,
    Count,
    Visible,
    Editable,
    Checked,
    Text,
    Value,
    Attribute,
    SelectedLabel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Accept,
    Dismiss,
    /// With the text in the command's target.
    Answer,
}

impl Verb {
    pub fn of(word: &str) -> Option<Self> {
        Some(match word {
            "open" => Self::Open,
            "store" => Self::Store,
            "storeJson" => Self::StoreJson,
            "storeWindowHandle" => Self::StoreWindowHandle,
            "executeScript" | "executeAsyncScript" | "runScript" => Self::Execute,
            "run" => Self::Run,
            "pause" => Self::Pause,
            "selectFrame" => Self::SelectFrame,
            "selectWindow" => Self::SelectWindow,
            "close" => Self::Close,
            "chooseOkOnNextConfirmation" => Self::ForNextDialog(Reply::Accept),
            "chooseCancelOnNextConfirmation" | "chooseCancelOnNextPrompt" => {
                Self::ForNextDialog(Reply::Dismiss)
            }
            "answerOnNextPrompt" => Self::ForNextDialog(Reply::Answer),
            "acceptAlert" | "acceptConfirmation" | "webdriverChooseOkOnVisibleConfirmation" => {
                Self::ForOpenDialog(Reply::Accept)
            }
            "dismissConfirmation"
            | "dismissPrompt"
            | "webdriverChooseCancelOnVisibleConfirmation"
            | "webdriverChooseCancelOnVisiblePrompt" => Self::ForOpenDialog(Reply::Dismiss),
            "answerPrompt" | "webdriverAnswerOnVisiblePrompt" => Self::ForOpenDialog(Reply::Answer),
            "echo" | "debugger" | "setSpeed" | "setWindowSize" => Self::Cosmetic,
            _ => {
                let gesture = gesture(word).map(Self::Gesture);
                return gesture.or(flow(word).map(Self::Flow)).or_else(|| reading(word));
            }
        })
    }
}

fn gesture(word: &str) -> Option<Gesture> {
    // The point within the element that the `At` forms name is not followed.
    Some(match word.strip_suffix("At").unwrap_or(word) {
        "click" => Gesture::Click,
        "doubleClick" => Gesture::DoubleClick,
        "mouseOver" | "mouseMove" => Gesture::Hover,
        "mouseDown" => Gesture::Mouse("mousedown"),
        "mouseUp" => Gesture::Mouse("mouseup"),
        "mouseOut" => Gesture::Mouse("mouseout"),
        "type" | "editContent" => Gesture::Type,
        "sendKeys" => Gesture::SendKeys,
        "select" | "addSelection" => Gesture::Select,
        "removeSelection" => Gesture::Deselect,
        "check" => Gesture::Check,
        "uncheck" => Gesture::Uncheck,
        "submit" => Gesture::Submit,
        "dragAndDropToObject" => Gesture::Drag,
        _ => return None,
    })
}

fn flow(word: &str) -> Option<Flow> {
    Some(match word {
        "if" => Flow::If,
        "elseIf" => Flow::ElseIf,
        "else" => Flow::Else,
        "while" => Flow::While,
        "times" => Flow::Times,
        "forEach" => Flow::ForEach,
        "end" => Flow::End,
        "do" => Flow::Do,
        "repeatIf" => Flow::RepeatIf,
        _ => return None,
    })
}

/// Such as `assertNotText` or `waitForElementNotVisible`.
fn reading(word: &str) -> Option<Verb> {
    let purposes = [
        ("assert", Purpose::Assert),
        ("verify", Purpose::Verify),
        ("waitFor", Purpose::WaitFor),
        ("store", Purpose::Store),
    ];
    let (rest, purpose) =
        purposes.into_iter().find_map(|(start, own)| Some((word.strip_prefix(start)?, own)))?;
    let subject = match rest.replacen("Not", "", 1).as_str() {
        "" => Subject::Variable,
        "Title" => Subject::Title,
        "Alert" | "Confirmation" | "Prompt" => Subject::Dialog,
        "ElementPresent" => Subject::Present,
        "XpathCount" | "ElementCount" => Subject::Count,
        "ElementVisible" => Subject::Visible,
        "Editable" | "ElementEditable" => Subject::Editable,
        "Checked" => Subject::Checked,
        "Text" => Subject::Text,
        "Value" | "SelectedValue" => Subject::Value,
        "Attribute" => Subject::Attribute,
        "SelectedLabel" => Subject::SelectedLabel,
        _ => return None,
    };
    Some(Verb::Read(purpose, subject, rest.contains("Not")))
}
