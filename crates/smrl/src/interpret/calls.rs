//! Calls operators, functions and members.

use super::statements::Flow;
use super::{Evaluated, Interpreter, collections, operators, strings};
use crate::symbols::Receiver;
use crate::syntax::tree::{Expr, ExprKind, Function, Lambda, Stmt};
use crate::{Fault, Value};

impl<'p> Interpreter<'p> {
    pub(super) async fn call(&mut self, name: &'p str, args: &'p [Expr]) -> Evaluated {
        match (name, args) {
            ("IMPLIES", [premise, conclusion]) => {
                Ok(Value::Bool(!self.test(premise).await? || self.test(conclusion).await?))
            }
            ("CREATE", [slot, value]) => {
                let value = self.eval(value).await?;
                self.create(slot, value).await
            }
            ("EQUAL", [a, b]) => self.equal_or_create(a, b).await,
            _ => {
                let args = self.eval_all(args).await?;
                self.invoke(name, args).await
            }
        }
    }

    async fn create(&mut self, target: &'p Expr, value: Value) -> Evaluated {
        let slot = target.slot().ok_or_else(|| Fault::new("CREATE binds an `Input(n)`"))?;
        let slot = self.eval(slot).await?.as_int()?;
        let is_bound = !value.is_null() && self.host.create(slot, value)?;
        if is_bound {
            self.slots.push(slot);
        }
        Ok(Value::Bool(is_bound))
    }

    async fn equal_or_create(&mut self, a: &'p Expr, b: &'p Expr) -> Evaluated {
        let (first, second) = (self.eval(a).await?, self.eval(b).await?);
        let is_equal = !second.is_null() && self.meter.equal(&first, &second)?;
        if !is_equal && a.slot().is_some_and(|slot| slot.as_int().is_some()) {
            return self.create(a, second).await;
        }
        Ok(Value::Bool(is_equal))
    }

    pub(super) async fn invoke(&mut self, name: &str, args: Vec<Value>) -> Evaluated {
        let types: Vec<&str> = args.iter().map(Value::type_name).collect();
        let function = self.symbols.function(name, &types).ok_or_else(|| {
            Fault::new(format!("there is no function `{name}({})`", types.join(", ")))
        })?;
        match function.body() {
            Some(body) => self.defined(function, body, args).await,
            None if function.is_core() => {
                Ok(Value::Bool(operators::logical(&mut self.meter, name, &args)?))
            }
            None => Ok(self.host.call(name, args).await?),
        }
    }

    async fn defined(
        &mut self,
        function: &'p Function,
        body: &'p [Stmt],
        args: Vec<Value>,
    ) -> Evaluated {
        let caller = std::mem::replace(&mut self.frame, self.variables.len());
        let mut args = args.into_iter();
        for param in &function.params {
            let value = match param.variadic {
                true => self.meter.list(args.as_slice())?,
                false => args.next().unwrap_or_default(),
            };
            self.variables.push((&param.name.text, value));
        }
        let flow = self.block(body).await?;
        self.variables.truncate(self.frame);
        self.frame = caller;
        Ok(if let Flow::Return(value) = flow { value } else { Value::Null })
    }

    pub(super) async fn member(
        &mut self,
        receiver: &'p Expr,
        name: &'p str,
        args: &'p [Expr],
        null_safe: bool,
    ) -> Evaluated {
        let receiver = self.eval(receiver).await?;
        if null_safe && receiver.is_null() {
            return Ok(Value::Null);
        }
        if let [Expr { kind: ExprKind::Lambda(lambda), .. }] = args {
            return self.over_items(receiver.as_list()?, name, lambda).await;
        }
        let mut args = self.eval_all(args).await?;
        match self.find_member(&receiver, name, &args)? {
            Some(member) if member.is_core() => {
                Ok(self.core_member(&receiver, &member.name.text, &args)?)
            }
            Some(member) => Ok(self.host.member(receiver, &member.name.text, args).await?),
            None => {
                args.insert(0, receiver);
                self.invoke(name, args).await
            }
        }
    }

    /// None if a function takes the receiver as its first argument instead.
    fn find_member(
        &self,
        receiver: &Value,
        name: &str,
        args: &[Value],
    ) -> Result<Option<&'p Function>, Fault> {
        let members = match receiver {
            Value::Null => Vec::new(),
            Value::Type(ty) => self.symbols.members_named(Receiver::Static(ty), name),
            _ => self.symbols.members_named(Receiver::Instance(receiver.type_name()), name),
        };
        if let Some((_, member)) = members.into_iter().find(|(_, member)| member.takes(args.len()))
        {
            return Ok(Some(member));
        }
        let is_function =
            |f: &Function| f.takes(args.len() + 1) && (!receiver.is_null() || f.body().is_some());
        match receiver {
            _ if self.symbols.overloads(name).any(is_function) => Ok(None),
            Value::Null => Err(Fault::new(format!(
                "`{name}` is asked of null; test for null first, or write `?.`"
            ))),
            _ => Err(Fault::new(format!("{} has no member `{name}`", receiver.type_name()))),
        }
    }

    fn core_member(
        &mut self,
        receiver: &Value,
        name: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        let meter = &mut self.meter;
        match (receiver, name, args) {
            (Value::Type(_), "random", []) => Ok(Value::Float(self.host.random())),
            (Value::Type(_), "println", _) => {
                self.host.print(meter.joined(args, "")?.as_str()?);
                Ok(Value::Null)
            }
            (Value::Type(ty), ..) => operators::static_member(meter, ty, name, args),
            (_, "equals", [other]) => meter.equal(receiver, other).map(Value::Bool),
            (_, "toString", []) => meter.joined(std::slice::from_ref(receiver), ""),
            (Value::Str(text), ..) => {
                meter.read(receiver)?;
                strings::member(meter, text, name, args)
            }
            _ => collections::member(meter, receiver, name, args),
        }
    }

    async fn apply(&mut self, lambda: &'p Lambda, item: Value) -> Evaluated {
        let outer = self.variables.len();
        self.variables.push((&lambda.param.name.text, item));
        for (variable, value) in &lambda.locals {
            let value = self.eval(value).await?;
            self.variables.push((&variable.name.text, value));
        }
        let result = self.eval(&lambda.result).await;
        self.variables.truncate(outer);
        result
    }

    /// The members of a list that take a lambda.
    async fn over_items(&mut self, items: Vec<Value>, name: &str, lambda: &'p Lambda) -> Evaluated {
        self.meter.spend(items.len())?;
        let mut results = Vec::new();
        for item in &items {
            let result = self.apply(lambda, item.clone()).await?;
            match name {
                "exists" if result.as_bool()? => return Ok(Value::Bool(true)),
                "forall" if !result.as_bool()? => return Ok(Value::Bool(false)),
                "findFirst" if result.as_bool()? => return Ok(item.clone()),
                _ => results.push(result),
            }
        }
        Ok(collections::gather(&mut self.meter, name, items, results)?)
    }
}
