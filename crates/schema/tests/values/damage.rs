//! Patterns and addresses, damaged at random.

use practice_damage::damaged;
use rand::SeedableRng;
use serde_json::Value;
use shakedown_schema::{Rng, defuse, of_pattern, reaches_out};

#[test]
fn a_damaged_pattern_gives_a_bounded_text_or_none() {
    let patterns = [
        r"^[A-Z]{2,3}-\d{4}(?:/[a-f0-9]+)?$",
        r"(?<year>\d{4})-(?P<month>0[1-9]|1[0-2])\k<year>\Z",
        r"^(?=.*\p{Upper})(?!.*\s)[\w&&[^_]\u00e9\x{1F600}]{8,}+$",
        r"/^\Qa.b\E[[:alpha:]\-\]]*?\cJ\0$/i",
    ];
    let (rng, mut drawn, mut refused) = (&mut Rng::seed_from_u64(1), 0, 0);
    for pattern in damaged(&patterns, 300) {
        match of_pattern(&pattern, rng) {
            Some(text) => {
                assert!(text.len() < 1 << 20, "{pattern}");
                drawn += 1;
            }
            None => refused += 1,
        }
    }
    assert!(drawn > 50 && refused > 50, "{drawn} drawn, {refused} refused");
}

#[test]
fn a_damaged_address_names_no_real_host_once_it_is_defused() {
    let addresses = [
        "https://user:pw@shop.example.org:8443/a?next=//other.net/b#c",
        "see ftp://[2001:db8::1]/x or http://192.0.2.7:80, or write to ann@mail.org",
        r#"{"hook":"jdbc:postgresql://db.corp/x","share":"\\files.corp\a"}"#,
    ];
    let mut changed = 0;
    for text in damaged(&addresses, 3000) {
        let mut value = Value::from(text.as_str());
        defuse(&mut value);
        assert!(!reaches_out(value.as_str().unwrap_or_default()), "{text:?} became {value}");
        changed += usize::from(value != text);
    }
    assert!(changed > 1500, "{changed}");
}
