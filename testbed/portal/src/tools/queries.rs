//! Look-ups that join a value into a query.

use serde_json::{Map, Value, json};

use super::engines::conditions;
use super::engines::sql::duties;
use super::{lookup, tool};
use crate::Needs;
use crate::call::Call;
use crate::html::{escape, input, link, list, paragraph};
use crate::module::{Module, Role::Member};
use crate::openapi::operation;
use crate::reply::{Answer, Reply};

crate::plant! {
    SPLICED_NAME: "spliced-name", "sql-injection", "GET /tools/staff", Needs::Nothing,
        "Joins `name` into its SQL, and shows the database's errors.";
    SPLICED_DESK: "spliced-desk", "sql-injection", "GET /api/tools/desks/{number}", Needs::Nothing,
        "Joins `number` into its SQL, and answers 404 to errors too.";
    SPLICED_PIN: "spliced-pin", "sql-injection", "POST /tools/kiosk", Needs::Nothing,
        "Joins the password field `pin` into its SQL, and says only that it is out of order.";
    SPLICED_BROWSER: "spliced-browser", "sql-injection", "GET /tools/browsers", Needs::Nothing,
        "Joins the `User-Agent` header into its SQL.";
    SPLICED_TERM: "spliced-term", "sql-injection", "GET /tools/duties", Needs::Nothing,
        "Joins `q` into a LIKE, and answers errors as it does a search that finds nothing.";
    SPLICED_ORDER: "spliced-order", "sql-injection", "GET /tools/roster", Needs::Nothing,
        "Joins `sort` into its ORDER BY, and answers errors with an empty list.";
    SPLICED_FILTER: "spliced-filter", "ldap-injection", "GET /tools/groups", Needs::Nothing,
        "Joins `group` into an LDAP filter.";
    SPLICED_PREDICATE: "spliced-predicate", "xpath-injection", "GET /tools/berths", Needs::Nothing,
        "Joins `berth` into an XPath predicate.";
    OPERATOR_IN_QUERY: "operator-in-query", "nosql-injection", "GET /tools/rooms", Needs::Nothing,
        "Hands `room[$eq]` to the document store as an operator.";
    OPERATOR_IN_BODY: "operator-in-body", "nosql-injection", "POST /api/tools/rooms/search", Needs::Nothing,
        "Hands `room` to the document store even if it is an object.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /tools/staff", staff),
        ("GET /api/tools/desks/{number}", desk),
        ("POST /tools/kiosk", kiosk),
        ("GET /tools/browsers", browsers),
        ("GET /tools/duties", search_duties),
        ("GET /tools/roster", roster),
        ("GET /tools/groups", groups),
        ("GET /tools/berths", berths),
        ("GET /tools/rooms", rooms),
        ("POST /api/tools/rooms/search", search_rooms),
        ("GET /tools/search", search),
    ],
    flaws: FLAWS,
    pages: &[
        ("GET /tools/staff", Member),
        ("POST /tools/kiosk", Member),
        ("GET /tools/browsers", Member),
        ("GET /tools/duties", Member),
        ("GET /tools/roster", Member),
        ("GET /tools/groups", Member),
        ("GET /tools/berths", Member),
        ("GET /tools/rooms", Member),
        ("GET /tools/search", Member),
    ],
    paths,
    ..Module::EMPTY
};

type Records = [(&'static str, &'static str); 2];

const GROUPS: Records =
    [("pilots", "Guides ships to their berth"), ("clerks", "Keeps the ledgers")];
const BERTHS: Records = [("north", "Takes ships of 200 metres"), ("south", "Closed for dredging")];
const ROOMS: Records =
    [("anchor", "Seats twelve by the window"), ("buoy", "Seats four, no screen")];

fn paths() -> Value {
    let room = json!({ "type": "string", "enum": ["anchor", "buoy"] });
    json!({
        "/api/tools/desks/{number}": { "get": operation("Who sits at a desk")
            .path("number", json!({ "type": "integer", "minimum": 1, "maximum": 3 })).json() },
        "/api/tools/rooms/search": { "post": operation("Find a room")
            .body(json!({ "type": "object", "required": ["room"], "properties": { "room": room } })).json() },
    })
}

pub(super) fn entries(call: &mut Call) -> Vec<String> {
    let kiosk = input("Badge", "badge", "text", "") + &input("PIN", "pin", "password", "");
    vec![
        lookup("/tools/staff", "name", "", "Find staff"),
        lookup("/tools/search", "q", "crane ledger", "Search the handbook"),
        lookup("/tools/duties", "q", "", "Find a duty"),
        link("/tools/roster?sort=name", "The roster"),
        link("/tools/browsers", "Who else uses my browser"),
        link("/tools/groups?group=pilots", "The pilots"),
        link("/tools/berths?berth=north", "The north berth"),
        link("/tools/rooms?room=anchor", "The Anchor room"),
        call.form("/tools/kiosk", &kiosk, "Clock in"),
    ]
}

fn found(call: &mut Call, title: &str, rows: &[impl AsRef<str>]) -> Answer {
    let rows = list(rows.iter().map(|row| escape(row.as_ref())));
    tool(call, title, &rows)
}

fn matching(records: Records, test: impl Fn(&str) -> Option<bool>) -> Vec<&'static str> {
    records.iter().filter(|(name, _)| test(name) == Some(true)).map(|(_, about)| *about).collect()
}

fn select(call: &mut Call, title: &str, spliced: bool, column: &str, value: &str) -> Answer {
    let rows = match spliced {
        true => duties(&format!("{column} = '{value}'"), &[]),
        false => duties(&format!("{column} = ?1"), &[value]).or_else(|_| Ok(Vec::new())),
    };
    found(call, title, &rows.unwrap_or_else(|error| vec![format!("SQLite error: {error}")]))
}

fn staff(call: &mut Call) -> Answer {
    select(call, "Staff", call.has(&SPLICED_NAME), "name", &call.query("name"))
}

fn browsers(call: &mut Call) -> Answer {
    let browser = call.header("user-agent").unwrap_or_default();
    select(call, "Browsers", call.has(&SPLICED_BROWSER), "browser", &browser)
}

fn search_duties(call: &mut Call) -> Answer {
    let pattern = format!("%{}%", call.query("q"));
    let rows = match call.has(&SPLICED_TERM) {
        true => duties(&format!("duty LIKE '{pattern}'"), &[]),
        false => duties("duty LIKE ?1", &[&pattern]),
    };
    found(call, "Duties", &rows.unwrap_or_default())
}

fn roster(call: &mut Call) -> Answer {
    let asked = call.query("sort");
    let order = if asked == "desk" || call.has(&SPLICED_ORDER) { &asked } else { "name" };
    found(call, "Roster", &duties(&format!("1 ORDER BY {order}"), &[]).unwrap_or_default())
}

fn desk(call: &mut Call) -> Answer {
    call.member()?;
    let number = call.param("number");
    let rows = match call.has(&SPLICED_DESK) {
        true => duties(&format!("desk = {number}"), &[]),
        false => duties("desk = ?1", &[&number]),
    };
    let duty = rows.unwrap_or_default().pop().ok_or_else(|| call.not_found())?;
    Ok(Reply::json(200, json!({ "duty": duty })))
}

fn kiosk(call: &mut Call) -> Answer {
    call.check_csrf()?;
    let (badge, pin) = (call.field("badge"), call.field("pin"));
    let rows = match call.has(&SPLICED_PIN) {
        true => duties(&format!("name = ?1 AND pin = '{pin}'"), &[&badge]),
        false => duties("name = ?1 AND pin = ?2", &[&badge, &pin]).or_else(|_| Ok(Vec::new())),
    };
    let outcome = match rows {
        Ok(rows) if rows.is_empty() => "The kiosk does not know this badge and PIN.",
        Ok(_) => "You are clocked in.",
        Err(_) => "The kiosk is out of order.",
    };
    tool(call, "Kiosk", &paragraph(outcome))
}

fn groups(call: &mut Call) -> Answer {
    let mut group = call.query("group");
    if !call.has(&SPLICED_FILTER) {
        group = group.replace('(', "\\28").replace(')', "\\29").replace('*', "\\2a");
    }
    let filter = format!("(&(objectClass=group)(cn={group}))");
    found(call, "Groups", &matching(GROUPS, |name| conditions::ldap(&filter, name)))
}

fn berths(call: &mut Call) -> Answer {
    let (berth, spliced) = (call.query("berth"), call.has(&SPLICED_PREDICATE));
    let rows = matching(BERTHS, |name| match spliced {
        true => conditions::xpath(&format!("@name='{berth}'"), name),
        false => Some(name == berth),
    });
    found(call, "Berths", &rows)
}

fn rooms(call: &mut Call) -> Answer {
    let operator = |(name, value): &(String, String)| {
        Some((name.strip_prefix("room[")?.strip_suffix(']')?.to_owned(), json!(value)))
    };
    let operators: Map<_, _> = call.queries.iter().filter_map(operator).collect();
    let wanted = match call.has(&OPERATOR_IN_QUERY) && !operators.is_empty() {
        true => operators.into(),
        false => call.query("room").into(),
    };
    found(call, "Rooms", &matching(ROOMS, |name| conditions::document(&wanted, name)))
}

fn search_rooms(call: &mut Call) -> Answer {
    call.member()?;
    let wanted = call.json["room"].clone();
    let is_operator = wanted.is_object() && call.has(&OPERATOR_IN_BODY);
    if !is_operator && ROOMS.iter().all(|(name, _)| wanted != *name) {
        return Err(call.refuse(400, "room must be anchor or buoy"));
    }
    let rooms = matching(ROOMS, |name| conditions::document(&wanted, name));
    Ok(Reply::json(200, json!({ "rooms": rooms })))
}

/// Honest: it finds what holds any of the words, so each added word may rightly change its answer. One of its
/// entries even quotes a database's error.
fn search(call: &mut Call) -> Answer {
    const HANDBOOK: [&str; 4] = [
        "The crane needs two operators",
        "Close the ledger and lock the safe",
        "Extension 7301 is the gatehouse",
        "If a screen says 'error in your SQL syntax', call q or the help desk",
    ];
    let query = call.query("q").to_lowercase();
    let words: Vec<&str> = query.split(|c: char| !c.is_alphanumeric()).collect();
    let holds_one = |entry: &&str| entry.split(' ').any(|word| words.contains(&word));
    let mut rows = vec![format!("Results for {query}")];
    rows.extend(HANDBOOK.into_iter().filter(holds_one).map(str::to_owned));
    found(call, "Handbook", &rows)
}
