//! A sound document, damaged at random.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_model::api::{Field, In};
use shakedown_model::{pointer, wire};
use shakedown_openapi::{encode, slot};

use super::*;

const SHOP: &str = include_str!("shop.json");
const ROUNDS: usize = 400;

/// Checks the promises of the model, and encodes `value` into every place.
fn exercise(api: &Api, value: &Value) {
    validator(api, &all_schemas(api));
    for operation in &api.operations {
        for piece in wire::pieces(&operation.template) {
            if let wire::Piece::Variable(name) = piece {
                assert!(
                    operation.parameters.iter().any(|p| p.location == In::Path && p.name == name)
                );
            }
        }
        assert!(operation.body.as_ref().is_none_or(|body| !body.content.is_empty()));
        let values = vec![Some(value.clone()); operation.parameters.len()];
        for index in 0..3 {
            let request = encode(api, operation, &values, Some((index, value)));
            assert!(wire::target(&request).starts_with('/'));
            slot(operation, Some(index), &Field::Parameter(index));
            slot(operation, Some(index), &Field::Body("/kind".into()));
        }
    }
}

#[test]
fn swapped_parts_leave_a_sound_api() {
    clean(SHOP);
    let sound: Value = serde_json::from_str(SHOP).unwrap();
    let mut places = Vec::new();
    let odd = json!([null, -1, 1.5, 1e308, "", "é{#~%", [], {}, [[null]], {"$ref": "#"}, {"cover": [""], "kind": {}}]);
    let mut values: Vec<_> = odd.as_array().unwrap().iter().cycle().take(110).collect();
    pointer::walk(&sound, &mut |at, value| {
        places.push(at.to_owned());
        values.push(value);
    });
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut warned = 0;
    for _ in 0..ROUNDS {
        let mut document = sound.clone();
        for _ in 0..rng.random_range(1..8) {
            let mut at = places[2..].choose(&mut rng).unwrap().clone();
            if rng.random_bool(0.3) {
                let (_, key) = pointer::split_last(places[1..].choose(&mut rng).unwrap()).unwrap();
                at = pointer::child(pointer::split_last(&at).unwrap().0, &key);
            }
            let value = match rng.random_range(0..5) {
                0 => json!({"$ref": format!("#{}", places.choose(&mut rng).unwrap())}),
                _ => (*values.choose(&mut rng).unwrap()).clone(),
            };
            pointer::set(&mut document, &at, value);
        }
        document["openapi"] = json!(["2.0", "3.0.3", "3.1.0"].choose(&mut rng));
        let loaded = read(&document.to_string());
        warned += usize::from(!loaded.warnings.is_empty());
        exercise(&loaded.api, values.choose(&mut rng).unwrap());
    }
    assert!(warned > ROUNDS / 2);
}

#[test]
fn damaged_text_loads_or_gives_one_line() {
    let yaml = format!("---\n{}", SHOP.replace("\"type\"", "type"));
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let (mut loaded, mut refused) = (0, 0);
    for round in 0..ROUNDS {
        let mut bytes = if round % 2 == 0 { SHOP } else { &yaml }.as_bytes().to_vec();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..bytes.len());
            bytes[at] = *b"{}[]\"':,#&*!|/\\\t\n\0\xff\xc3 a1".choose(&mut rng).unwrap();
        }
        match load("api", &mut |_| Ok(bytes.clone())) {
            Ok(Loaded { api, .. }) => {
                loaded += 1;
                exercise(&api, &json!({"kind": [1]}));
            }
            Err(error) => {
                refused += 1;
                assert_eq!(error.to_string().lines().count(), 1);
            }
        }
    }
    assert!(loaded > 50 && refused > 50, "{loaded} loaded, {refused} refused");
}
