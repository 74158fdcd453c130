//! JSON pointers (RFC 6901), and patterns: pointers in which `*` stands for every item of an array.

use std::borrow::Cow;

use serde_json::{Map, Value};

/// The pointer to a member of the value at `parent`.
pub fn child(parent: &str, key: &str) -> String {
    if key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        return format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"));
    }
    String::with_capacity(parent.len() + 1 + key.len()) + parent + "/" + key
}

/// The unescaped keys of a pointer.
pub fn keys(pointer: &str) -> impl DoubleEndedIterator<Item = String> {
    let mut pieces = pointer.split('/');
    pieces.next();
    pieces.map(|key| unescape(key).into_owned())
}

fn unescape(key: &str) -> Cow<'_, str> {
    if key.contains('~') { key.replace("~1", "/").replace("~0", "~").into() } else { key.into() }
}

/// Like [`Value::pointer`], which copies each key twice.
pub fn get<'a>(root: &'a Value, pointer: &str) -> Option<&'a Value> {
    let Some(path) = pointer.strip_prefix('/') else { return pointer.is_empty().then_some(root) };
    path.split('/').try_fold(root, |value, key| match value {
        Value::Array(items) if key == "0" || !key.starts_with(['0', '+']) => {
            items.get(key.parse::<usize>().ok()?)
        }
        Value::Object(members) => member(members, &unescape(key)),
        _ => None,
    })
}

/// Like [`Map::get`], whose hash costs more than comparing a few keys does.
pub fn member<'a>(members: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    if members.len() > 16 {
        return members.get(key);
    }
    members.iter().find_map(|(own, value)| (own == key).then_some(value))
}

/// The parent pointer and the last key; `None` for the root.
pub fn split_last(pointer: &str) -> Option<(&str, String)> {
    let cut = pointer.rfind('/')?;
    Some((&pointer[..cut], keys(&pointer[cut..]).next()?))
}

/// Whether `pointer` is `ancestor` or lies below it.
pub fn within(pointer: &str, ancestor: &str) -> bool {
    pointer.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether the way to a place passes an array's item other than the first. A numeric member name counts as an index.
pub fn is_in_later_item(pointer: &str) -> bool {
    pointer.split('/').skip(1).any(|key| key.parse::<usize>().is_ok_and(|index| index > 0))
}

/// Writes a value, making missing parent objects. False if the path runs through a scalar or past an array's end.
pub fn set(root: &mut Value, pointer: &str, value: Value) -> bool {
    let mut current = root;
    for key in keys(pointer) {
        current = match current {
            Value::Object(members) => {
                members.entry(key).or_insert_with(|| Value::Object(Map::new()))
            }
            Value::Array(items) => {
                match key.parse().ok().and_then(|index: usize| items.get_mut(index)) {
                    Some(item) => item,
                    None => return false,
                }
            }
            _ => return false,
        };
    }
    *current = value;
    true
}

/// Takes a member or an item out, keeping the order of the rest.
pub fn remove(root: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = split_last(pointer)?;
    match root.pointer_mut(parent)? {
        Value::Object(members) => members.shift_remove(&key),
        Value::Array(items) => {
            key.parse().ok().filter(|index| *index < items.len()).map(|index| items.remove(index))
        }
        _ => None,
    }
}

/// The pattern of a pointer into `root`: each array index becomes `*`.
pub fn generalize(root: &Value, pointer: &str) -> String {
    let mut pattern = String::new();
    let mut current = Some(root);
    for key in keys(pointer) {
        if let Some(Value::Array(items)) = current {
            pattern.push_str("/*");
            current = key.parse().ok().and_then(|index: usize| items.get(index));
        } else {
            pattern = child(&pattern, &key);
            current = current.and_then(|value| value.get(&key));
        }
    }
    pattern
}

/// Every value that a pattern selects.
pub fn select<'a>(root: &'a Value, pattern: &str) -> Vec<&'a Value> {
    keys(pattern).fold(vec![root], |values, key| {
        let mut next = Vec::new();
        for value in values {
            match value {
                Value::Array(items) if key == "*" => next.extend(items),
                Value::Array(items) => {
                    next.extend(key.parse().ok().and_then(|index: usize| items.get(index)))
                }
                other => next.extend(other.get(&key)),
            }
        }
        next
    })
}

/// Visits every value with its pointer, parents first.
pub fn walk<'a>(root: &'a Value, visit: &mut impl FnMut(&str, &'a Value)) {
    fn go<'a>(value: &'a Value, pointer: &str, visit: &mut impl FnMut(&str, &'a Value)) {
        visit(pointer, value);
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| go(member, &child(pointer, key), visit))
            }
            Value::Array(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| go(item, &format!("{pointer}/{index}"), visit));
            }
            _ => {}
        }
    }
    go(root, "", visit);
}

/// A value as it is written in a URL, header or form: a string without its quotes, null as nothing.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn edits_follow_escaped_keys() {
        let mut value = json!({"list": [1, 2]});
        assert!(set(&mut value, &child("/new", "a/b"), json!(true)));
        assert!(!set(&mut value, "/list/7", json!(0)));
        assert_eq!(remove(&mut value, "/list/0"), Some(json!(1)));
        assert_eq!(value, json!({"list": [2], "new": {"a/b": true}}));
    }

    #[test]
    fn a_lookup_agrees_with_the_standard_one() {
        let value = json!({"": {"": 1}, "a/b": [0, {"~": 2}], "01": 3});
        for at in
            ["", "/", "//", "a", "/a~1b/0", "/a~1b/1/~0", "/a~1b/01", "/a~1b/+1", "/01", "/01/0"]
        {
            assert_eq!(get(&value, at), value.pointer(at), "{at}");
        }
    }

    #[test]
    fn patterns_span_arrays_but_not_numeric_keys() {
        let value = json!({"7": [{"n": 1}, {}, {"n": 3}]});
        let pattern = generalize(&value, "/7/2/n");
        assert_eq!(pattern, "/7/*/n");
        assert_eq!(select(&value, &pattern), [&json!(1), &json!(3)]);
    }
}
