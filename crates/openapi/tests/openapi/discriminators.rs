use super::*;

/// `@Name` is short for a reference to a named schema.
fn api(schema: &str, schemas: &str) -> Api {
    let text = with_schema("3.0.3", schema, schemas);
    let mut pieces = text.split('@');
    let mut expanded = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|c: char| !c.is_alphabetic()).unwrap());
        expanded += &format!("{{$ref: '#/components/schemas/{name}'}}{rest}");
    }
    clean(&expanded)
}

const CHILDREN: &str =
    "Car: {allOf: [@Ride, {required: [doors]}]}, Bus: {allOf: [@Ride, {required: [seats]}]}";

fn assert_chooses(api: &Api, car: &str, bus: &str) {
    assert_body(
        api,
        json!([{"t": car, "doors": 1, "seats": 1}, {"t": bus, "seats": 1}]),
        json!([{"t": car, "seats": 1}, {"t": "other", "doors": 1}, {"doors": 1}]),
    );
}

#[test]
fn branches_demand_their_name_or_mapping() {
    let schemas = format!("Ride: {{properties: {{t: {{type: string}}}}}}, {CHILDREN}");
    let choice =
        |rest: &str| format!("{{oneOf: [@Car, @Bus], discriminator: {{propertyName: t, {rest}}}}}");
    assert_chooses(&api(&choice(""), &schemas), "Car", "Bus");
    let mapped = api(&choice("mapping: {a: Car, b: '#/components/schemas/Car'}"), &schemas);
    assert_chooses(&mapped, "a", "Bus");
    assert_chooses(&mapped, "b", "Bus");
    let open = api(&choice("defaultMapping: Bus"), &schemas);
    assert_body(&open, json!([{"t": "Tram", "seats": 1}]), json!([{"t": "Tram", "doors": 1}]));
}

#[test]
fn a_branch_s_own_values_are_not_contradicted() {
    let choice = "{oneOf: [@Car, @Bus], discriminator: {propertyName: t}}";
    let own = "Car: {required: [doors], properties: {t: {enum: [auto]}}}, Bus: {properties: {t: {const: coach}}}";
    assert_chooses(&api(choice, own), "auto", "coach");
    let shared = format!("Ride: {{properties: {{t: {{enum: [CAR, BUS]}}}}}}, {CHILDREN}");
    assert_chooses(&api(choice, &shared), "CAR", "BUS");
}

#[test]
fn a_parent_stands_for_its_children() {
    let schemas = format!("Ride: {{discriminator: t}}, {CHILDREN}, Taxi: {{allOf: [@Car]}}");
    for schema in ["@Ride", "{allOf: [@Ride]}", "{oneOf: [@Car, @Bus]}"] {
        assert_chooses(&api(schema, &schemas), "Car", "Bus");
    }
    let family = api("@Ride", &schemas);
    assert_body(&family, json!([{"t": "Taxi", "doors": 1}]), json!([{"t": "Taxi"}]));
    let with_parent = api("{oneOf: [@Ride, @Car]}", &schemas);
    assert_body(
        &with_parent,
        json!([{"t": "Ride"}, {"t": "Car", "doors": 1}]),
        json!([{"t": "Car"}]),
    );

    let alone = api("@Car", &schemas);
    assert_body(&alone, json!([{"doors": 1}]), json!([{}]));
    assert_eq!(alone.definitions["Car"]["allOf"][2]["properties"]["t"]["examples"], json!(["Car"]));
}

#[test]
fn a_parent_may_list_the_children_that_extend_it() {
    let parent = "Ride: {oneOf: [@Car, @Bus], properties: {km: {type: integer}}, discriminator: {propertyName: t}}";
    let schemas = format!("{parent}, {CHILDREN}");
    assert_chooses(&api("@Ride", &schemas), "Car", "Bus");
    assert_body(&api("@Car", &schemas), json!([{"doors": 1}]), json!([{"doors": 1, "km": "far"}]));
}

#[test]
fn a_nested_choice_by_the_same_property_keeps_its_own_values() {
    let by = "discriminator: {propertyName: t}";
    let schemas =
        format!("Ride: {{}}, Road: {{oneOf: [@Car, @Bus], {by}}}, Ship: {{}}, {CHILDREN}");
    assert_chooses(&api(&format!("{{oneOf: [@Road, @Ship], {by}}}"), &schemas), "Car", "Bus");
}
