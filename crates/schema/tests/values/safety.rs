use serde_json::{Value, json};
use shakedown_model::pointer;
use shakedown_schema::{Style, defuse, reaches_out};

use crate::{Subject, optional};

#[test]
fn hosts_that_could_exist_are_rewritten() {
    let cases = [
        (
            "https://user:pw@api.shop.com:8443/a?b=1",
            "https://user:pw@api.shop.com.invalid:8443/a?b=1",
        ),
        (
            "see http://intranet/x, or mail Ann.Lee@shop.museum.",
            "see http://intranet.invalid/x, or mail Ann.Lee@shop.museum.invalid.",
        ),
        (
            "http://a.invalid/?next=http://example.com",
            "http://a.invalid/?next=http://example.com.invalid",
        ),
        ("http://10.1.2.3/ ftp://[fd00::1]:21", "http://host.invalid/ ftp://host.invalid:21"),
        ("//cdn.shop.shoes/x", "//cdn.shop.shoes.invalid/x"),
        ("git@forge.org:a/b.git", "git@forge.org.invalid:a/b.git"),
        ("registry.io:5000/app", "registry.io.invalid:5000/app"),
        ("10.1.2.3:80", "192.0.2.3:80"),
        ("fd00::7", "2001:db8::7"),
        ("http://{tenant}/ü", "http://host.invalid/ü"),
    ];
    for (before, after) in cases {
        let mut value = json!({before: [before]});
        defuse(&mut value);
        assert_eq!(value, json!({after: [after]}));
        assert!(reaches_out(before) && !reaches_out(after), "{before}");
    }
    let harmless = "http://localhost:80/a http://127.0.0.1 ::1 a@b.test report.pdf com.shop.Order 1.2.3 12:30:45 file:///tmp/a pkg@1.2.3";
    assert!(!reaches_out(harmless));
}

#[test]
fn no_value_names_a_real_host() {
    let text = |extra: Value| json!({"type": "string", "allOf": [extra]});
    let mut subject = Subject::new(&json!({"type": "object", "properties": {
        "a": text(json!({"format": "uri", "maxLength": 40, "examples": ["https://shop.com/a"]})),
        "b": text(json!({"format": "email", "default": "ann@shop.com"})),
        "c": text(json!({"format": "hostname", "examples": ["db"]})),
        "d": text(json!({"pattern": r"^https://[a-z]+\.(com|net)/$"})),
        "e": text(json!({"pattern": r"^\w+@\w+\.[a-z]+$", "minLength": 20})),
        "callback_url": text(json!({"maxLength": 50}))}}));
    let style = Style { examples: 0.3, boundary: 0.2, ..optional(1.0) };
    let mut values = [subject.sample(30, &style), subject.boundaries(20)].concat();
    values.extend(subject.lineage(values[0].clone(), 300, 0.0));
    for index in 0..100 {
        let mut value = values[index].clone();
        subject.shapes.violate(subject.id, &mut value, false, &mut subject.rng);
        values.push(value);
    }
    let host = regex::Regex::new(r"(?:://(?:[^/@]*@)?|@)([\w.-]+)").unwrap();
    let mut hosts = 0;
    for value in &values {
        pointer::walk(value, &mut |at, piece| {
            let text = piece.as_str().unwrap_or_default();
            assert!(!reaches_out(text) && text != "db", "{at}: {text}");
            if let Some(found) = host.captures(text) {
                hosts += 1;
                assert!(found[1].ends_with(".invalid"), "{at}: {text}");
            }
        });
    }
    assert!(hosts > 300, "{hosts}");
}

#[test]
fn mutation_leaves_the_host_and_port_alone() {
    let mut subject = Subject::new(&json!({"type": "string"}));
    for _ in 0..200 {
        let mutated = subject.lineage(json!("http://127.0.0.1:8080/hook"), 1, 0.0).remove(1);
        let text = mutated.as_str().unwrap();
        assert!(
            text.contains("://127.0.0.1:8080") || text.chars().all(char::is_alphanumeric),
            "{text}"
        );
        let mutated = subject.lineage(json!("localhost"), 1, 0.0).remove(1);
        assert!(!mutated.as_str().unwrap().contains("calho"), "{mutated}");
    }
}

#[test]
fn an_enum_keeps_its_own_values() {
    let name = json!("https://schema.org/Book");
    let mut subject = Subject::new(&json!({"enum": [name], "default": name}));
    assert_eq!(subject.generate(&Style { examples: 1.0, ..optional(0.0) }), name);
}
