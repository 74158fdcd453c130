//! Translates ECMAScript, Java and Python regular expressions for the Rust engines.

/// In a skeleton, the character at this code point plus N stands for a backreference to group N.
pub(super) const BACKREFERENCE: u32 = 0x10_fff0;

#[derive(Default)]
pub(super) struct Translation {
    /// For `fancy_regex`.
    pub exact: String,
    /// For `regex_syntax`: without lookarounds, so it matches more.
    pub skeleton: String,
    /// The skeletons of the positive lookaheads.
    pub lookaheads: Vec<String>,
}

enum Group {
    Plain,
    /// With the length of the skeleton before it.
    Look {
        from: usize,
        wanted: bool,
    },
}

enum Escape {
    Char(char),
    /// What goes between the brackets of a class, and whether it is negated.
    Set(String, bool),
    /// Needs no translation, within a class or outside.
    Native(String),
}

pub(super) fn translate(source: &str) -> Option<Translation> {
    let (body, flags) = unwrap_literal(source);
    let mut translator = Translator { rest: body, out: Translation::default(), groups: Vec::new() };
    for flag in flags.chars().filter(|flag| "ims".contains(*flag)) {
        translator.emit(&format!("(?{flag})"));
    }
    while let Some(c) = translator.next() {
        translator.step(c)?;
    }
    Some(translator.out)
}

/// The body and flags of `/.../i`. Without an anchor or a flag the slashes may well be those of a path.
fn unwrap_literal(source: &str) -> (&str, &str) {
    let literal = source.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    let literal = literal.filter(|(body, flags)| {
        let anchored = body.starts_with('^') || body.ends_with('$');
        let flagged = !flags.is_empty() && body.contains(['[', '\\', '|']);
        flags.chars().all(|flag| "gimsuy".contains(flag)) && (anchored || flagged)
    });
    literal.unwrap_or((source, ""))
}

struct Translator<'a> {
    rest: &'a str,
    out: Translation,
    groups: Vec<Group>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let c = chars.next()?;
        self.rest = chars.as_str();
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    fn emit(&mut self, text: &str) {
        self.emit_apart(text, text);
    }

    fn emit_apart(&mut self, exact: &str, skeleton: &str) {
        self.out.exact.push_str(exact);
        self.out.skeleton.push_str(skeleton);
    }

    fn step(&mut self, c: char) -> Option<()> {
        match c {
            '\\' => self.outer_escape()?,
            '[' => {
                let class = self.class(true)?;
                self.emit(&class);
            }
            '(' => self.open()?,
            ')' => {
                self.emit(")");
                if let Group::Look { from, wanted } = self.groups.pop()? {
                    let body = self.out.skeleton.split_off(from);
                    self.out.skeleton.push_str("(?:)");
                    self.out.lookaheads.extend(wanted.then_some(body));
                }
            }
            '{' => match self.counts() {
                Some(counts) => self.quantifier(&counts),
                None => self.emit(r"\{"),
            },
            '*' | '+' | '?' => self.quantifier(&c.to_string()),
            '}' | ']' => self.emit(&literal(c)),
            _ => self.emit(&c.to_string()),
        }
        Some(())
    }

    fn counts(&mut self) -> Option<String> {
        let (inside, rest) = self.rest.split_once('}')?;
        let inside = inside.replace(' ', "");
        let (min, max) = inside.split_once(',').unwrap_or((&inside, ""));
        let digits = [min, max].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        self.rest = rest;
        Some(format!("{{{}{inside}}}", if min.is_empty() { "0" } else { "" }))
    }

    fn quantifier(&mut self, text: &str) {
        self.emit(text);
        if let Some(mode) = ["?", "+"].into_iter().find(|mode| self.eat(mode)) {
            self.emit_apart(mode, "");
        }
    }

    fn open(&mut self) -> Option<()> {
        if self.eat("?#") {
            return self.until(")").map(drop);
        }
        if let Some(look) = ["?=", "?!", "?<=", "?<!"].into_iter().find(|look| self.eat(look)) {
            self.groups.push(Group::Look { from: self.out.skeleton.len(), wanted: look == "?=" });
            self.emit_apart(&format!("({look}"), "(?:");
            return Some(());
        }
        self.groups.push(Group::Plain);
        if self.eat("?>") {
            self.emit_apart("(?>", "(?:");
        } else if self.eat("?<") || self.eat("?P<") {
            let name = self.until(">")?;
            self.emit_apart(&format!("(?<{name}>"), "(");
        } else if self.eat("?") {
            let (flags, rest) = self.rest.split_at(self.rest.find([':', ')'])?);
            self.rest = rest;
            // The flags for ASCII and Unicode classes mean other things to Rust.
            let flags = flags.replace(['a', 'u', 'U', 'd', 'L'], "");
            let empty = flags.is_empty() && rest.starts_with(')');
            self.emit(&format!("(?{flags}{}", if empty { ":" } else { "" }));
        } else {
            self.emit("(");
        }
        Some(())
    }

    fn outer_escape(&mut self) -> Option<()> {
        match self.next()? {
            'A' => self.emit(r"\A"),
            'Z' | 'z' => self.emit(r"\z"),
            c @ ('b' | 'B') => self.emit(&format!("\\{c}")),
            'Q' => {
                let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                self.emit(&quoted.chars().map(literal).collect::<String>());
            }
            c @ '1'..='9' => {
                let mark = char::from_u32(BACKREFERENCE + c.to_digit(10)?)?;
                self.emit_apart(&format!("\\{c}"), &format!("(?:{mark})"));
            }
            'k' if self.eat("<") => {
                let name = self.until(">")?;
                self.emit_apart(&format!(r"\k<{name}>"), "(?:)");
            }
            c => match self.escape(c)? {
                Escape::Char(c) => self.emit(&literal(c)),
                Escape::Set(set, negated) => self.emit(&bracketed(&set, negated)),
                Escape::Native(text) => self.emit(&text),
            },
        }
        Some(())
    }

    /// The escapes that mean the same within a class and outside.
    fn escape(&mut self, c: char) -> Option<Escape> {
        let set = |set: &str| Escape::Set(set.to_owned(), c.is_uppercase());
        Some(match c {
            'd' | 'D' => set("0-9"),
            'w' | 'W' => set("0-9A-Za-z_"),
            'h' | 'H' => set(r" \t"),
            's' | 'S' => Escape::Native(format!("\\{c}")),
            'p' | 'P' => {
                let name =
                    if self.eat("{") { self.until("}")?.into() } else { self.next()?.to_string() };
                match posix(&name) {
                    Some(members) => set(members),
                    None => Escape::Native(format!("\\{c}{{{}}}", name.trim_start_matches("Is"))),
                }
            }
            'u' | 'x' => Escape::Char(self.code_point(if c == 'u' { 4 } else { 2 })?),
            'c' => Escape::Char(char::from(u8::try_from(self.next()?).ok()? % 32)),
            'n' => Escape::Char('\n'),
            'r' => Escape::Char('\r'),
            't' => Escape::Char('\t'),
            'f' => Escape::Char('\u{c}'),
            'v' => Escape::Char('\u{b}'),
            'e' => Escape::Char('\u{1b}'),
            'b' => Escape::Char('\u{8}'),
            '0' => Escape::Char('\0'),
            _ if c.is_ascii_alphanumeric() => return None,
            _ => Escape::Char(c),
        })
    }

    fn hex(&mut self, width: usize) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(width)?;
        self.rest = rest;
        u32::from_str_radix(digits, 16).ok()
    }

    fn code_point(&mut self, width: usize) -> Option<char> {
        if self.eat("{") {
            return char::from_u32(u32::from_str_radix(self.until("}")?, 16).ok()?);
        }
        let unit = self.hex(width)?;
        if (0xd800..0xdc00).contains(&unit) && self.eat(r"\u") {
            let pair = [unit as u16, self.hex(4)? as u16];
            return char::decode_utf16(pair).next()?.ok();
        }
        char::from_u32(unit)
    }

    /// Reads a class whose `[` was taken. Only Java's `&&[...]` nests; elsewhere `[` is a character.
    fn class(&mut self, outermost: bool) -> Option<String> {
        let negated = self.eat("^");
        if negated && self.rest.matches(']').count() == 1 && self.eat("]") {
            return Some(r"[\s\S]".into());
        }
        let mut set = String::new();
        // Whether the last item was a single character, so that a hyphen would start a range.
        let mut after_char = false;
        let mut in_range = false;
        loop {
            let item = match self.next()? {
                ']' if !set.is_empty() => return Some(bracketed(&set, negated)),
                '\\' => {
                    let c = self.next()?;
                    self.escape(c)?
                }
                '[' if self.rest.starts_with(':') && self.rest.contains(":]") => {
                    Escape::Native(format!("[{}:]", self.until(":]")?))
                }
                '&' if outermost && self.eat("&[") => {
                    Escape::Native(format!("&&{}", self.class(false)?))
                }
                '-' if after_char && !self.range_is_open_ended() => {
                    set.push('-');
                    (after_char, in_range) = (false, true);
                    continue;
                }
                c => Escape::Char(c),
            };
            after_char = matches!(item, Escape::Char(_)) && !in_range;
            in_range = false;
            match item {
                Escape::Char(c) => set.push_str(&literal(c)),
                Escape::Set(members, false) | Escape::Native(members) => set.push_str(&members),
                Escape::Set(members, true) => set.push_str(&bracketed(&members, true)),
            }
        }
    }

    /// Whether no single character follows a hyphen, as in `[a-]` and `[+-\d]`.
    fn range_is_open_ended(&self) -> bool {
        let escaped = self.rest.strip_prefix('\\');
        self.rest.starts_with(']')
            || escaped.is_some_and(|rest| rest.starts_with(|c| "dDwWsSpP".contains(c)))
    }
}

fn bracketed(set: &str, negated: bool) -> String {
    format!("[{}{set}]", if negated { "^" } else { "" })
}

fn literal(c: char) -> String {
    if regex_syntax::is_meta_character(c) {
        format!("\\{c}")
    } else if c.is_control() {
        format!("\\x{:02x}", u32::from(c))
    } else {
        c.to_string()
    }
}

/// Java's names for the POSIX classes, which hold only ASCII.
fn posix(name: &str) -> Option<&'static str> {
    Some(match name {
        "Alnum" => "0-9A-Za-z",
        "Alpha" => "A-Za-z",
        "Digit" => "0-9",
        "XDigit" => "0-9A-Fa-f",
        "Lower" | "javaLowerCase" => "a-z",
        "Upper" | "javaUpperCase" => "A-Z",
        "Punct" => r"!-/:-@\[-`\{-\~",
        "Graph" => r"!-\~",
        "Print" => r" -\~",
        "Blank" => r" \t",
        "Space" | "javaWhitespace" => r" \x09-\x0d",
        "Cntrl" => r"\x00-\x1f\x7f",
        "ASCII" | "InBasicLatin" => r"\x00-\x7f",
        _ => return None,
    })
}
