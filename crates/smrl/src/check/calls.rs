//! Checks calls of functions, members and constructors.

use super::{Checker, Wanted};
use crate::interpret::compile_pattern;
use crate::symbols::{Member, Receiver, qualified};
use crate::syntax::tree::{Expr, ExprKind, Function, FunctionKind, Lambda, Name, TypeName};
use crate::types::Type;
use crate::{Diagnostic, Literal};

/// An argument and its type.
type Typed<'e> = (&'e Expr, Type);

/// As messages show it: `name(String a, int b)`.
pub(super) fn signature(function: &Function) -> String {
    let params = function.params.iter().map(|param| {
        let dots = if param.variadic { "..." } else { "" };
        format!("{}{dots} {}", Type::written_or_any(param.ty.as_ref()), param.name.text)
    });
    format!("{}({})", function.name.text, params.collect::<Vec<_>>().join(", "))
}

fn names<'t>(args: &'t [Typed<'_>]) -> Vec<&'t str> {
    args.iter().map(|(_, ty)| ty.name.as_str()).collect()
}

impl<'p> Checker<'p> {
    fn typed<'e>(&mut self, args: &'e [Expr]) -> Vec<Typed<'e>> {
        args.iter().map(|arg| (arg, self.expression(arg))).collect()
    }

    pub(super) fn call(&mut self, name: &Name, args: &[Expr]) -> Type {
        if let ("CREATE", [target, _]) = (name.text.as_str(), args) {
            match target.slot() {
                Some(slot) => self.usage.slots.extend(slot.as_int()),
                None => {
                    let help = "write `CREATE(Input(2), value)`";
                    self.report(Diagnostic::error(target.span, "this is not a slot").help(help));
                }
            }
        }
        let args = self.typed(args);
        self.function_call(name, &args)
    }

    pub(super) fn function_call(&mut self, name: &Name, args: &[Typed<'_>]) -> Type {
        let (symbols, text) = (self.symbols, name.text.as_str());
        let types = names(args);
        let Some(chosen) = symbols.function(text, &types) else {
            if symbols.functions.contains_key(text) {
                return self.wrong_count(name, args.len(), symbols.overloads(text));
            }
            let unknown = Diagnostic::error(name.span, format!("unknown function `{text}`"));
            let known = symbols.functions.keys().map(String::as_str);
            let help =
                format!("define it beside the relation: `def boolean {text}(...) {{ ... }}`");
            self.unknown(text, unknown.suggest(text, known, help), self.wanted_value());
            return Type::any();
        };
        self.refer(name.span, chosen.name.span);
        self.arguments(chosen, args, &[]);
        // Where an argument's type is not known, the run may pick another overload.
        let is_open = types.contains(&"Object");
        let others =
            symbols.overloads(text).filter(|other| is_open && symbols.accepts(other, &types));
        let possible =
            std::iter::once(chosen).chain(others).map(|function| self.use_function(function, args));
        possible.reduce(Type::or).unwrap_or_else(Type::any)
    }

    fn use_function(&mut self, function: &Function, args: &[Typed<'_>]) -> Type {
        if function.body().is_some() {
            self.usage.calls.insert(function.name.span);
        } else if !function.is_core() {
            self.usage.hosted.insert(function.name.text.clone());
        }
        if function.is_data() {
            let index = args.get(function.params.len()).and_then(|(index, _)| index.as_int());
            self.usage.data.entry(function.name.text.clone()).or_default().extend(index);
        }
        Type::written_or_any(function.result.as_ref())
    }

    fn arguments(&mut self, function: &Function, args: &[Typed<'_>], generics: &[(&str, Type)]) {
        for (index, (arg, actual)) in args.iter().enumerate() {
            let param = function.param(index);
            let wanted = param.map_or(Type::named("Integer"), |p| {
                Type::written_or_any(p.ty.as_ref()).filled(generics)
            });
            if !self.fits(actual, &wanted) {
                let warning =
                    Diagnostic::warning(arg.span, format!("expected {wanted}, found {actual}"));
                self.report(warning.help(format!("it is declared as `{}`", signature(function))));
            }
            if let ExprKind::Literal(Literal::Str(pattern)) = &arg.kind
                && function.is_core()
                && param.is_some_and(|param| param.name.text == "pattern")
                && let Err(message) = compile_pattern(pattern)
            {
                let help = r"put `\\` before a sign that should match itself";
                self.report(Diagnostic::error(arg.span, message).help(help));
            }
        }
    }

    fn wrong_count<'f>(
        &mut self,
        name: &Name,
        count: usize,
        known: impl Iterator<Item = &'f Function>,
    ) -> Type {
        let known: Vec<&Function> = known.collect();
        if let Some(first) = known.first() {
            self.refer(name.span, first.name.span);
        }
        let plural = if count == 1 { "" } else { "s" };
        let message = format!("`{}` does not take {count} argument{plural}", name.text);
        let forms: Vec<String> =
            known.iter().map(|function| format!("`{}`", signature(function))).collect();
        self.report(
            Diagnostic::error(name.span, message).help(format!("write {}", forms.join(" or "))),
        );
        Type::any()
    }

    pub(super) fn construction(&mut self, written: &TypeName, args: &[Expr]) -> Type {
        let (symbols, ty, args) = (self.symbols, self.written(written), self.typed(args));
        if let Some(constructor) = symbols.constructors(&ty.name).find(|new| new.takes(args.len()))
        {
            self.arguments(constructor, &args, &[]);
            self.usage.hosted.extend((!constructor.is_core()).then(|| format!("{}.new", ty.name)));
        } else if symbols.constructors(&ty.name).next().is_some() {
            self.wrong_count(&written.name, args.len(), symbols.constructors(&ty.name));
        } else if !ty.is_any() {
            let message = format!("`{ty}` cannot be made with `new`");
            self.report(
                Diagnostic::error(written.name.span, message)
                    .help("call a function that gives one"),
            );
        }
        ty
    }

    /// For a receiver of unknown type, the members of every type.
    fn candidates(&self, on: &Type, name: &str) -> Vec<Member<'p>> {
        let symbols = self.symbols;
        if on.is_any() {
            return symbols
                .types
                .keys()
                .flat_map(|ty| symbols.members_named(Receiver::Instance(ty), name))
                .collect();
        }
        symbols.members_named(on.receiver(), name)
    }

    pub(super) fn member(&mut self, receiver: &Expr, name: &Name, args: &[Expr]) -> Type {
        let (symbols, on) = (self.symbols, self.expression(receiver));
        let named = self.candidates(&on, &name.text);
        let fitting: Vec<Member<'p>> =
            named.iter().copied().filter(|(_, m)| m.takes(args.len())).collect();
        if let [Expr { kind: ExprKind::Lambda(lambda), .. }] = args {
            if let Some(member) = fitting.iter().find(|(_, member)| lambda_type(member).is_some()) {
                self.refer(name.span, member.1.name.span);
                return self.with_lambda(&on, member.1, lambda);
            }
            if named.is_empty() {
                return self.unknown_member(&on, name);
            }
        }
        let mut args = self.typed(args);
        let suited = fitting.iter().find(|(_, member)| symbols.accepts(member, &names(&args)));
        if let Some(&(owner, member)) = suited.or(fitting.first()) {
            self.refer(name.span, member.name.span);
            self.usage
                .hosted
                .extend(fitting.iter().filter(|(_, m)| !m.is_core()).map(|m| qualified(*m)));
            if on.is_any() {
                return Type::any();
            }
            let mut generics: Vec<(&str, Type)> = owner
                .params
                .iter()
                .enumerate()
                .map(|(index, param)| (param.as_str(), on.arg(index)))
                .collect();
            generics.push(("R", Type::any()));
            self.arguments(member, &args, &generics);
            return Type::written_or_any(member.result.as_ref()).filled(&generics);
        }
        args.insert(0, (receiver, on.clone()));
        let extends = |function: &Function| symbols.extends(function, &on.name);
        if symbols
            .overloads(&name.text)
            .any(|function| extends(function) && function.takes(args.len()))
        {
            return self.function_call(name, &args);
        }
        let functions = symbols.overloads(&name.text).filter(|function| extends(function));
        let known: Vec<&Function> =
            named.iter().map(|(_, member)| *member).chain(functions).collect();
        match known.is_empty() {
            true => self.unknown_member(&on, name),
            false => self.wrong_count(name, args.len() - 1, known.into_iter()),
        }
    }

    fn with_lambda(&mut self, on: &Type, member: &Function, lambda: &Lambda) -> Type {
        let outer = self.locals.len();
        self.variable(&lambda.param, on.arg(0), lambda.param.name.span);
        for (variable, value) in &lambda.locals {
            let ty = self.expression(value);
            self.variable(variable, ty, value.span);
        }
        let gives = self.expression(&lambda.result);
        self.locals.truncate(outer);
        // `R` stands for what the lambda gives, or for the items of the list that it gives.
        let wanted = lambda_type(member).map_or_else(Type::any, |ty| ty.arg(1));
        let generics =
            [("T", on.arg(0)), ("R", if wanted.is("List") { gives.arg(0) } else { gives.clone() })];
        self.expect(lambda.result.span, &gives, &wanted.filled(&generics));
        Type::written_or_any(member.result.as_ref()).filled(&generics)
    }

    fn unknown_member(&mut self, on: &Type, name: &Name) -> Type {
        const LISTED: usize = 12;
        let (symbols, text) = (self.symbols, name.text.as_str());
        let (Receiver::Instance(owner) | Receiver::Static(owner)) = on.receiver();
        let unknown = Diagnostic::error(name.span, format!("`{owner}` has no member `{text}`"));
        let mut known: Vec<&str> = match on.is_any() {
            true => symbols
                .types
                .values()
                .flat_map(|ty| &ty.members)
                .map(|m| m.name.text.as_str())
                .collect(),
            false => {
                symbols.members(on.receiver()).iter().map(|(_, m)| m.name.text.as_str()).collect()
            }
        };
        known.dedup();
        let help = match on.is_any() {
            true => "no type has a member of this name".to_owned(),
            false if known.len() > LISTED => {
                format!("it has {}, and more", known[..LISTED].join(", "))
            }
            false if known.is_empty() => "it is a type; ask a value of that type".to_owned(),
            false => format!("it has {}", known.join(", ")),
        };
        let unknown = match owner {
            "System" => unknown.help(
                "a relation has no access to the process, files or environment; `return` ends it",
            ),
            _ => unknown.suggest(text, known, help),
        };
        self.unknown(text, unknown, Wanted::MemberOf(on.clone()));
        Type::any()
    }
}

fn lambda_type(member: &Function) -> Option<Type> {
    let takes_one = member.is_core() && matches!(member.kind, FunctionKind::Method);
    Some(Type::written(member.params.first()?.ty.as_ref()?))
        .filter(|ty| takes_one && ty.is("Lambda"))
}
