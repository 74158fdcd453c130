//! The syntax tree.

use crate::{Annotation, Literal, Span};

/// Its text is empty where the file has none.
#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub(crate) struct TypeName {
    pub name: Name,
    pub args: Vec<TypeName>,
}

pub(crate) enum Item {
    Relation(RelationItem),
    Function(Function),
    Annotation(Function),
    Type(TypeItem),
}

pub(crate) struct RelationItem {
    pub name: Name,
    pub doc: String,
    pub annotations: Vec<Annotation>,
    pub body: Vec<Stmt>,
}

pub(crate) struct TypeItem {
    pub name: Name,
    pub doc: String,
    pub params: Vec<String>,
    pub parent: Option<Name>,
    pub members: Vec<Function>,
}

/// Anything that has a signature: a function, a member or an annotation.
pub(crate) struct Function {
    pub kind: FunctionKind,
    pub name: Name,
    pub doc: String,
    pub params: Vec<Param>,
    pub result: Option<TypeName>,
    /// The text from the result's type to the last parameter.
    pub signature: Span,
}

pub(crate) enum FunctionKind {
    Defined(Vec<Stmt>),
    Native,
    Data,
    Property,
    Method,
    Static,
    Constructor,
}

impl Function {
    pub fn takes(&self, count: usize) -> bool {
        let declared = self.params.len();
        if self.params.last().is_some_and(|param| param.variadic) {
            return count + 1 >= declared;
        }
        count == declared || (self.is_data() && count == declared + 1)
    }

    /// The parameter that takes this argument. None for a data function's index.
    pub fn param(&self, index: usize) -> Option<&Param> {
        self.params.get(index).or(self.params.last().filter(|param| param.variadic))
    }

    pub fn is_data(&self) -> bool {
        matches!(self.kind, FunctionKind::Data)
    }

    /// It is part of the language, so the interpreter carries it out itself.
    pub fn is_core(&self) -> bool {
        self.name.span.file == 0
    }

    pub fn body(&self) -> Option<&[Stmt]> {
        match &self.kind {
            FunctionKind::Defined(body) => Some(body),
            _ => None,
        }
    }
}

pub(crate) struct Param {
    pub ty: Option<TypeName>,
    pub name: Name,
    pub variadic: bool,
}

pub(crate) struct Variable {
    pub ty: Option<TypeName>,
    pub name: Name,
    pub mutable: bool,
}

pub(crate) enum Stmt {
    Let(Variable, Expr),
    Expr(Expr),
    Block(Vec<Stmt>),
    Each { variable: Variable, items: Expr, body: Box<Stmt> },
    Loop { start: Option<Box<Stmt>>, condition: Expr, step: Option<Expr>, body: Box<Stmt> },
    If { condition: Expr, then: Box<Stmt>, otherwise: Option<Box<Stmt>> },
    Return(Span, Option<Expr>),
    Break(Span),
    Continue(Span),
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The longest way down to a leaf. The parser bounds it, so that walks may recurse.
    pub height: usize,
}

pub(crate) enum ExprKind {
    /// It could not be read, and that has been reported.
    Missing,
    Literal(Literal),
    Name(Name),
    List(Vec<Expr>),
    /// `#{...}`: a map if every item is a pair, and otherwise a set.
    Braces(Vec<Expr>),
    Call(Name, Vec<Expr>),
    Member {
        receiver: Box<Expr>,
        name: Name,
        args: Vec<Expr>,
        null_safe: bool,
    },
    New(TypeName, Vec<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, TypeName),
    Assign(Name, Box<Expr>),
    /// `x++` or `x--`.
    Step(Name, i64),
    Choice {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Lambda(Box<Lambda>),
}

/// `[ param | val name = value ... result ]`
pub(crate) struct Lambda {
    pub param: Variable,
    pub locals: Vec<(Variable, Expr)>,
    pub result: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Same,
    NotSame,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    OrElse,
    Pair,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The operators that make a statement an assertion.
const ASSERTIONS: [&str; 11] = [
    "IMPLIES",
    "AND",
    "OR",
    "TRUE",
    "FALSE",
    "NOT",
    "EQUAL",
    "NULL",
    "equal",
    "different",
    "assertTrue",
];

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        let tallest = |all: &[Expr]| all.iter().map(|expr| expr.height).max().unwrap_or(0);
        let below = match &kind {
            ExprKind::Missing | ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Step(..) => 0,
            ExprKind::List(all)
            | ExprKind::Braces(all)
            | ExprKind::Call(_, all)
            | ExprKind::New(_, all) => tallest(all),
            ExprKind::Member { receiver, args, .. } => receiver.height.max(tallest(args)),
            ExprKind::Not(one)
            | ExprKind::Negate(one)
            | ExprKind::Cast(one, _)
            | ExprKind::Assign(_, one) => one.height,
            ExprKind::Binary(_, left, right) => left.height.max(right.height),
            ExprKind::Choice { condition, then, otherwise } => {
                condition.height.max(then.height).max(otherwise.height)
            }
            ExprKind::Lambda(lambda) => lambda
                .locals
                .iter()
                .map(|(_, value)| value.height)
                .fold(lambda.result.height, usize::max),
        };
        Self { kind, span, height: below + 1 }
    }

    /// The arguments, if this calls the function `name`.
    pub fn call_of(&self, name: &str) -> Option<&[Expr]> {
        match &self.kind {
            ExprKind::Call(called, args) if called.text == name => Some(args),
            _ => None,
        }
    }

    /// The `n` of `Input(n)`.
    pub fn slot(&self) -> Option<&Expr> {
        match self.call_of("Input")? {
            [slot] => Some(slot),
            _ => None,
        }
    }

    pub fn is_assertion(&self) -> bool {
        ASSERTIONS.iter().any(|name| self.call_of(name).is_some())
    }

    pub fn is_pair(&self) -> bool {
        matches!(self.kind, ExprKind::Binary(Operator::Pair, ..))
    }

    pub fn as_int(&self) -> Option<i64> {
        match &self.kind {
            ExprKind::Literal(literal) => literal.as_int(),
            _ => None,
        }
    }
}
