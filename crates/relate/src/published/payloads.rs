//! The lists behind the data functions that give strings. The built-in values detect, and do no harm.

use shakedown_oracle::probe::script::Place;

use crate::host::World;

pub(super) const METHODS: [&str; 9] =
    ["GET", "POST", "PUT", "HEAD", "DELETE", "PATCH", "CONNECT", "OPTIONS", "TRACE"];
pub(super) const XSS_LIST: &str = "xss_injections";
/// What the built-in markup would run: a name that no page defines.
pub(super) const SCRIPT: &str = "shakedownalert";

/// Each function, the list under `[relate.lists]` that replaces its values, and those values.
const LISTS: [(&str, &str, &[&str]); 11] = [
    (
        "SQLInjectionString",
        "sql_injections",
        &["zq' OR 'zq'='zq", "zq' OR 7=7 -- ", "0 OR 7=7", "zq'"],
    ),
    ("LDAPInjectionString", "ldap_injections", &["*", "zq)(|(objectClass=*)"]),
    ("XQueryInjection", "xquery_injections", &["zq' or 'zq'='zq", "zq\" or \"zq\"=\"zq"]),
    (
        "CommandInjection",
        "command_injections",
        &["zq;echo zq$((317*211))", "zq|echo zq$((317*211))"],
    ),
    ("CodeInjectionString", "code_injections", &["317*211", "'+str(317*211)+'"]),
    (
        "StaticInjectionString",
        "static_injections",
        &["{{317*211}}", "<?=317*211?>", "<!--#echo var=\"DATE_GMT\"-->"],
    ),
    ("CRLFAttackString", "crlf_injections", &["%0D%0AX-Shakedown:%201", "%0AX-Shakedown:%201"]),
    (
        "SpecialCharacters",
        "special_characters",
        &["'", "\"", "<", "\\", "%", "&", ";", "|", "*", "\0"],
    ),
    ("WeakPassword", "weak_passwords", &["a", "123456", "password"]),
    ("RandomFilePath", "file_paths", &[]),
    ("RandomAdminFilePath", "admin_file_paths", &[]),
];

pub(super) struct Upload {
    function: &'static str,
    name: &'static str,
    pub media_type: &'static str,
    pub content: &'static str,
}

const UPLOADS: [Upload; 3] = [
    Upload {
        function: "FileWithInvalidType",
        name: "shakedown-page.html",
        media_type: "text/html",
        content: "<!doctype html><img onerror=shakedownalert>",
    },
    Upload {
        function: "FileWithInvalidType",
        name: "shakedown-sum.php",
        media_type: "application/x-php",
        content: "<?=317*211?>",
    },
    Upload {
        function: "XMLInjectedFile",
        name: "shakedown-entity.xml",
        media_type: "application/xml",
        content: "<?xml version=\"1.0\"?><!DOCTYPE note [<!ENTITY word \"shakedown\">]><note>&word;</note>",
    },
];

pub(super) fn file(name: &str) -> Option<&'static Upload> {
    UPLOADS.iter().find(|upload| upload.name == name)
}

/// None if this is not one of these functions.
pub(super) fn list(world: &World, function: &str) -> Option<Vec<String>> {
    let owned = |values: &[&str]| Vec::from_iter(values.iter().map(|value| (*value).to_owned()));
    let (configured, built_in) = match function {
        "HttpMethod" => return Some(owned(&METHODS)),
        "FileWithInvalidType" | "XMLInjectedFile" => {
            let uploads = UPLOADS.iter().filter(|upload| upload.function == function);
            return Some(uploads.map(|upload| upload.name.to_owned()).collect());
        }
        "XSSInjectionString" => {
            (XSS_LIST, [Place::Text, Place::Attribute].map(|place| place.breakout(SCRIPT)).into())
        }
        "RandomPath" => ("paths", list(world, "RandomFilePath")?),
        _ => LISTS
            .iter()
            .find(|(name, ..)| *name == function)
            .map(|(_, list, values)| (*list, owned(values)))?,
    };
    let configured = world.options.list(configured);
    Some(if configured.is_empty() { built_in } else { configured.to_vec() })
}
