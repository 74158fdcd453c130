use serde_json::json;

use crate::{shop, statement};

#[test]
fn a_statement_dirties_only_what_it_may_have_written() {
    let shop = shop();
    for (text, written) in [
        ("select * from pet where name = 'delete from owner' for update", ""),
        ("insert into pet (owner_id) select id from owner", "pet Added"),
        (
            "insert into owner values (1, 'a') on conflict (id) do update set name = 'b'",
            "owner Changed",
        ),
        ("/* x */ DELETE FROM \"pet\"", "pet Changed, visit Changed"),
        ("with gone as (delete from visit returning id) select * from gone", "visit Changed"),
        ("call tidy_up()", "owner Changed, pet Changed, visit Changed"),
        ("update some_view set a = 1", "owner Changed, pet Changed, visit Changed"),
    ] {
        let meaning = shop.meaning(&statement(&shop, text, json!([])));
        let tables =
            meaning.effect.tables.iter().map(|(table, write)| format!("{} {write:?}", table.name));
        assert_eq!(Vec::from_iter(tables).join(", "), written, "{text}");
    }
    let next = shop.meaning(&statement(&shop, "select nextval('ticket_seq')", json!([])));
    assert_eq!(next.effect.sequences, ["ticket_seq"]);
}
