//! The fields that an action sends.

use shakedown_model::access::is_password_name;
use shakedown_model::gesture::GestureKind;
use shakedown_model::request::PartData;
use shakedown_model::{Content, Slot, pointer};
use shakedown_oracle::probe::is_named;

use super::input::Action;
use super::{payloads, text};
use crate::host::*;

const TAKES_TEXT: [&str; 9] =
    ["text", "password", "hidden", "file", "textarea", "search", "email", "url", "tel"];

#[derive(Clone)]
pub(super) struct FormInput {
    action: Action,
    slot: Slot,
    kind: String,
    pub value: String,
}

impl Thing for FormInput {
    const TYPE: &'static str = "FormInput";

    fn equals(&self, other: &Self) -> bool {
        self.slot == other.slot && self.value == other.value
    }
}

impl FormInput {
    pub fn is_file_path(&self) -> bool {
        matches!(self.kind.as_str(), "text" | "password" | "hidden" | "file")
            && self.value.contains('.')
            && !self.value.ends_with('.')
    }

    /// A file field takes the name of a file; of a built-in one, its content too.
    pub fn set(&self, new: &str) -> Result<bool, Fault> {
        if !TAKES_TEXT.contains(&self.kind.as_str()) {
            return Ok(false);
        }
        self.action.change_request(|call| {
            call.with(&self.slot, new.into()).edit_request(|request| {
                let content = request.body.as_mut().map(|body| &mut body.content);
                let (Some(Content::Multipart(parts)), Some(file)) = (content, payloads::file(new))
                else {
                    return;
                };
                for part in parts.iter_mut().filter(|part| part.filename.as_deref() == Some(new)) {
                    (part.media_type, part.data) =
                        (Some(file.media_type.into()), PartData::Text(file.content.into()));
                }
            })
        })
    }
}

fn fields(action: &Action) -> Vec<FormInput> {
    let call = action.act().call();
    let sends_form_as_query = call.is_safe()
        && call.step().gesture.as_ref().is_some_and(|own| own.kind == GestureKind::Form);
    let is_field = |parameter: &Parameter| match parameter.slot {
        Slot::Field(_) | Slot::Json(_) => true,
        Slot::Query(_) => sends_form_as_query,
        _ => false,
    };
    let field = |parameter: Parameter| {
        let kind = match parameter.kind() {
            "string" if is_password_name(&parameter.slot.name()) => "password",
            "string" if call.is_csrf_token(&parameter.slot) => "hidden",
            "string" => "text",
            other => other,
        };
        let (kind, value) = (kind.to_owned(), pointer::plain(&parameter.value));
        FormInput { action: action.clone(), slot: parameter.slot, kind, value }
    };
    let mut fields = Vec::from_iter(call.parameters().into_iter().filter(is_field).map(field));
    // Some published relations try only a form's first field.
    fields.sort_by_key(|field| call.is_csrf_token(&field.slot));
    fields
}

fn is_about_account(world: &World, action: &Action) -> bool {
    let act = action.act();
    act.is_login(world) || world.is_signup(&act.call())
}

pub(super) fn has_file_path(world: &World, action: &Action) -> bool {
    !is_about_account(world, action) && fields(action).iter().any(FormInput::is_file_path)
}

/// Whether this is the name of the login's field for who the user is, or a usual name for one.
pub(super) fn is_user_field(world: &World, name: &str) -> bool {
    let configured = world.access.login.as_ref().and_then(|login| login.username_field.as_deref());
    let configured = configured.and_then(|field| field.rsplit('/').next());
    configured.into_iter().chain(["user"]).any(|own| name.eq_ignore_ascii_case(own))
        || is_named(name, "username login")
}

pub(super) fn member(field: &FormInput, member: &str) -> Native {
    match member {
        "name" => give(field.slot.name()),
        "type" => give(&field.kind),
        "values" => give(vec![&field.value]),
        "getAsJsonObject" => give(field.clone()),
        _ => Err(Fault::Unknown),
    }
}

pub(super) fn of_action(cx: &Cx<'_>, action: &Action, member: &str, args: &Args<'_>) -> Native {
    let all = fields(action);
    let is_filled = || all.iter().any(|field| !field.value.is_empty());
    let numbered =
        || Ok::<_, Fault>(usize::try_from(args.int(1)?).ok().and_then(|index| all.get(index)));
    let (chosen, new): (Vec<&FormInput>, usize) = match member {
        "formInputs" => return give(all),
        "containAnyFormInput" => return give(!all.is_empty()),
        "containFormInput" => return give(is_filled() && !is_about_account(cx.world, action)),
        "containLoginFormInput" => return give(is_filled() && is_about_account(cx.world, action)),
        "containFormInputForFilePath" => return give(has_file_path(cx.world, action)),
        "setFormInput" => (Vec::from_iter(numbered()?), 2),
        "setFormInputOfType" => {
            let kind = args.text(3)?;
            (Vec::from_iter(numbered()?.filter(|field| field.kind == kind)), 2)
        }
        "setUsernameFormInput" => {
            (Vec::from_iter(numbered()?.filter(|own| is_user_field(cx.world, &own.slot.name()))), 2)
        }
        "setFormInputsOfType" => {
            let kind = args.text(2)?;
            (all.iter().filter(|field| field.kind == kind).collect(), 1)
        }
        "setFormInputsParameterValue" => {
            let (kind, name) = (args.text(1)?, args.text(2)?);
            // The published relations know an address as a text field.
            let fits =
                |field: &FormInput| field.kind == kind || (kind == "text" && field.kind == "email");
            (all.iter().filter(|field| fits(field) && field.slot.name() == name).collect(), 3)
        }
        _ => return Err(Fault::Unknown),
    };
    let (new, mut applied) = (text::of(args.value(new)?), false);
    for field in chosen {
        applied |= field.set(&new)?;
    }
    give(applied)
}
