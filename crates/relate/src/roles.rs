//! Gives operations the callers that the relations about rights need, whoever happened to call them.

use std::collections::HashSet;

use shakedown_model::{Access, Api, Scenario};
use shakedown_oracle::probe::ownership;

use crate::call::Call;
use crate::world::{User, World};

/// The account that sends the forms which a crawl spared its users.
pub(crate) const EDITOR: &str = "editor";

pub(crate) fn is_for_admins(call: &Call, api: &Api) -> bool {
    ownership::is_for_admins(&call.sent().path)
        || api.operations.iter().any(|own| own.is_for_admins && own.name() == call.operation())
}

/// An admin's call of each operation for admins that has none, and for each other one a plain user's on objects of
/// their own. A crawl has walked the site as every user already.
pub(crate) fn missing(calls: &[Call], access: &Access, api: &Api) -> Vec<Scenario> {
    let is_admin = |call: &Call| Some(access.user(call.step().user.as_ref()?)?.admin);
    let members = |call: &Call| {
        let users = call.scenario.steps.iter().filter_map(|step| access.user(step.user.as_ref()?));
        Vec::from_iter(users.filter(|user| !user.admin))
    };
    let is_refused = |call: &Call| call.seen.is_some() && !call.is_accepted();
    let is_alone = |call: &Call| members(call).windows(2).all(|two| two[0].name == two[1].name);
    let mut added = HashSet::new();
    let lacking = calls.iter().filter(|call| call.step().gesture.is_none()).filter_map(|call| {
        let wanted = is_for_admins(call, api);
        let has_one = |own: &Call| {
            own.operation() == call.operation()
                && is_admin(own) == Some(wanted)
                && (wanted || (!is_refused(own) && is_alone(own)))
        };
        let maker = members(call).first().copied().filter(|_| !wanted);
        let user = maker.or_else(|| access.users.iter().find(|user| user.admin == wanted))?;
        let copy = call.wholly_by(&User::configured(user)).scenario;
        let is_lacking = (wanted || is_admin(call).is_some()) && !calls.iter().any(has_one);
        (is_lacking && copy != call.scenario && added.insert(call.operation())).then_some(copy)
    });
    lacking.collect()
}

/// The crawl's forms about one's own account, each after the sign-up of its sender.
pub(crate) fn account_forms(world: &World) -> Vec<Scenario> {
    let Some(editor) = world.new_account(EDITOR) else { return Vec::new() };
    let forms = world.site.iter().flat_map(|site| &site.account_forms);
    forms.map(|form| Call::of(form.clone()).wholly_by(&editor).scenario).collect()
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Request, Step};

    use super::*;

    #[test]
    fn each_operation_gets_the_role_that_it_is_meant_for() {
        let user = |name: &str, admin| shakedown_model::User {
            name: name.into(),
            admin,
            ..Default::default()
        };
        let access =
            Access { users: vec![user("root", true), user("alice", false)], ..Access::default() };
        let call = |(path, user)| {
            Call::of(Scenario::of(vec![Step::send(Request::new("GET", path), Some(user))]))
        };
        let calls = [
            ("/admin/logs", "alice"),
            ("/notes", "root"),
            ("/tags", "alice"),
            ("/admin/keys", "root"),
        ];
        let added = missing(&calls.map(call), &access, &Api::default());
        assert_eq!(
            added,
            [("/admin/logs", "root"), ("/notes", "alice")].map(|own| call(own).scenario)
        );
    }

    #[test]
    fn an_object_that_only_another_has_read_is_read_by_its_maker() {
        let user = |name: &str| shakedown_model::User { name: name.into(), ..Default::default() };
        let access = Access { users: vec![user("alice"), user("bob")], ..Access::default() };
        let read_by = |reader| {
            Scenario::of(vec![
                Step::send(Request::new("POST", "/notes"), Some("bob")),
                Step::send(Request::new("GET", "/notes/1"), Some(reader)),
            ])
        };
        let added = |reader| missing(&[Call::of(read_by(reader))], &access, &Api::default());
        assert_eq!((added("alice"), added("bob")), (vec![read_by("bob")], vec![]));
    }
}
