//! Throwaway accounts, for the operations that would harm a configured user.

use serde_json::Value;
use shakedown_model::access::is_password_name;
use shakedown_model::{Fresh, pointer};
use shakedown_runner::Hazard;

use crate::build::{Builder, Fill};
use crate::chance::Chance;
use crate::genome::{Call, Guest, Origin, Root, Spot, Test, Who};
use crate::names::noun;
use crate::surface::Place;

impl Builder<'_> {
    /// Registers the test's guest if the call needs one, and gives the call the guest's name and password where it asks for them.
    pub fn involve_guest(&mut self, test: &mut Test, call: &mut Call) {
        let hazard = self.surface.ops[call.op].hazard;
        if hazard == Hazard::SignUp {
            self.give_password(call);
        }
        if call.who != Who::Guest && hazard != Hazard::Login {
            return;
        }
        if test.guest.is_none() {
            test.guest = self.sign_up(test);
        }
        let Some(guest) = test.guest.clone() else {
            call.who = if call.who == Who::Guest { Who::Anonymous } else { call.who };
            return;
        };
        let places: Vec<Place> =
            self.surface.places(call).into_iter().filter(|place| is_text(call, place)).collect();
        let passwords = places.iter().filter(|place| is_password_name(&place.name)).count();
        let has_new = places.iter().any(|place| noun(&place.name).contains(&"new".to_owned()));
        let login_name =
            self.username(call).filter(|_| hazard == Hazard::Login).map(|place| place.spot);
        for place in places {
            let words = noun(&place.name);
            let current =
                words.iter().any(|word| matches!(word.as_str(), "old" | "current" | "existing"));
            let asks_for_it = hazard == Hazard::Login
                || current
                || (has_new && passwords > 1 && words.len() == 1);
            if is_password_name(&place.name) && asks_for_it {
                call.tie(place.spot, Origin::Sent(guest.call, guest.password.clone()), None);
            } else if login_name.as_ref() == Some(&place.spot) {
                call.tie(place.spot, Origin::Sent(guest.call, guest.username.clone()), None);
            }
        }
    }

    /// The operations that a deleted account might still call, neighbours together. Each group costs one account.
    pub fn hauntings(&self) -> Vec<Vec<usize>> {
        let surface = self.surface;
        let is_for_users = |op: &usize| {
            matches!(
                surface.ops[*op].hazard,
                Hazard::None | Hazard::OwnAccount | Hazard::NamedAccount
            )
        };
        let mut ops: Vec<usize> =
            surface.tested().filter(is_for_users).filter(|op| !surface.is_sweeping(*op)).collect();
        ops.sort_by_key(|op| &surface.ops[*op].route);
        ops.chunks(12).map(<[usize]>::to_vec).collect()
    }

    /// A guest uses these operations, is deleted, and uses them again with the same session. Tokens often outlive
    /// their account, and records their owner.
    pub fn ghost(&mut self, ops: &[usize]) -> Option<Test> {
        let surface = self.surface;
        let closes_account = |op: &usize| {
            let of_account =
                matches!(surface.ops[*op].hazard, Hazard::OwnAccount | Hazard::NamedAccount);
            of_account && surface.method(*op) == "DELETE" && self.experience[*op].has_succeeded()
        };
        let closer = surface
            .enabled()
            .filter(closes_account)
            .min_by_key(|op| surface.ops[*op].route.len())?;
        let mut test = Test { batch: true, ..Test::default() };
        test.guest = Some(self.sign_up(&mut test)?);
        let (before, only_after): (Vec<usize>, Vec<usize>) = ops.iter().partition(|op| {
            surface.ops[**op].hazard == Hazard::None && surface.method(**op) != "DELETE"
        });
        let used: Vec<usize> = before
            .into_iter()
            .map(|op| self.push_likely(&mut test, op, Who::Guest, true))
            .collect();
        let admin = surface
            .access
            .users
            .iter()
            .position(|user| user.admin)
            .filter(|_| surface.ops[closer].hazard == Hazard::NamedAccount);
        let closed = self.push_likely(&mut test, closer, admin.map_or(Who::Guest, Who::User), true);
        test.calls
            .extend(used.into_iter().map(|index| test.calls[index].clone()).collect::<Vec<_>>());
        for op in only_after {
            self.push_likely(&mut test, op, Who::Guest, true);
        }
        // None of this says anything about how the operations are called with success.
        for (index, call) in test.calls.iter_mut().enumerate() {
            (call.honest, call.exemplar) =
                (call.honest && index <= closed && call.who != Who::Guest, None);
        }
        test.batch = false;
        Some(test)
    }

    fn sign_up(&mut self, test: &mut Test) -> Option<Guest> {
        let surface = self.surface;
        let candidates = surface.enabled().filter(|op| surface.ops[*op].hazard == Hazard::SignUp);
        let weights: Vec<(usize, f64)> = candidates
            .map(|op| (op, if self.experience[op].has_succeeded() { 1.0 } else { 0.01 }))
            .collect();
        let op = self.rng.weighted(weights)?;
        let who = self.choose_user(op);
        let exemplar = self.experience[op].exemplar(true, &mut self.rng);
        let mut call = exemplar.map_or_else(
            || self.new_call(op, who, Fill::MINIMAL),
            |exemplar| Call { who, ..exemplar },
        );
        let username = self.username(&call)?;
        if call.tie_at(&username.spot).is_none() {
            self.freshen(&mut call, &username);
        }
        let password = self.give_password(&mut call)?;
        Some(Guest { call: self.push(test, call), username: username.spot, password })
    }

    /// The field that holds the name to log in with: the login's own, else the likeliest.
    fn username(&self, call: &Call) -> Option<Place> {
        let access = &self.surface.access;
        let configured = access.login.as_ref().and_then(|login| login.username_field.as_deref());
        let configured = configured
            .map(|field| pointer::keys(field).next_back().unwrap_or_else(|| field.to_owned()));
        let by_mail = access.users.first().is_some_and(|user| user.login_name().contains('@'));
        let usual = ["username", "login", "user", "userid", "email", "emailaddress", "id", "name"];
        let wanted: Vec<String> = configured
            .iter()
            .map(|field| noun(field).concat())
            .chain(by_mail.then(|| "email".into()))
            .chain(usual.map(String::from))
            .collect();
        let places = self
            .surface
            .places(call)
            .into_iter()
            .filter(|place| !place.present || is_text(call, place));
        let ranked = places.filter_map(|place| {
            Some((wanted.iter().position(|name| *name == noun(&place.name).concat())?, place))
        });
        ranked.min_by_key(|(rank, place)| (*rank, !place.present)).map(|(_, place)| place)
    }

    /// Makes a sign-up's password fresh, so that no scenario stores one, and repeats it where it must be confirmed.
    fn give_password(&mut self, call: &mut Call) -> Option<Spot> {
        let mut fields = self
            .surface
            .places(call)
            .into_iter()
            .filter(|place| place.spot.root == Root::Body && is_password_name(&place.name));
        let first = fields.find(|place| !place.present || is_text(call, place))?;
        let repeats: Vec<Place> = fields.filter(|place| is_text(call, place)).collect();
        let strong = Fresh::Text { prefix: "Sd7!".into(), letters: 10, suffix: String::new() };
        let sample = strong.value(|| rand::Rng::next_u64(&mut self.rng));
        if self.surface.shapes.admits(first.shape, &sample) {
            call.set(&first.spot, sample);
            call.tie(first.spot.clone(), Origin::Fresh(strong), None);
        } else if !self.freshen(call, &first) && !first.present {
            let value = self.value(first.shape, &first.name, Fill::MINIMAL);
            call.set(&first.spot, value);
        }
        repeats
            .into_iter()
            .for_each(|repeat| call.tie(repeat.spot, Origin::Own(first.spot.clone()), None));
        Some(first.spot)
    }
}

fn is_text(call: &Call, place: &Place) -> bool {
    call.get(&place.spot).is_some_and(Value::is_string)
}
