//! Lowers SQL to patterns. A subquery becomes further tables of the join, and a `UNION` further patterns.

mod expression;

use std::sync::Arc;

use shakedown_model::row::Engine;
use shakedown_model::statement::pieces;
use sqlparser::ast::{
    Expr, FromTable, JoinConstraint, JoinOperator, ObjectName, Query, Select, SelectItem, SetExpr,
    SetOperator, Statement, TableFactor, TableWithJoins,
};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect};
use sqlparser::parser::{Parser, ParserError};

use crate::pattern::{Condition, Operator, Pattern, Term};
use crate::{Catalog, Table};

const LONGEST: usize = 64 << 10;
const MOST_PATTERNS: usize = 8;
const MOST_TABLES: usize = 64;
const DEEPEST: usize = 100;

#[derive(Default)]
pub struct Lowered {
    pub patterns: Vec<Pattern>,
    /// It counts or sums, so it has a row even if it matches none.
    pub is_aggregate: bool,
}

/// What a name in `FROM` stands for: its columns, each with its term.
type Source = (String, Vec<(String, Term)>);

struct Lowering<'a> {
    catalog: &'a Catalog,
    pattern: Pattern,
    /// The innermost last.
    sources: Vec<Source>,
    named: Vec<(&'a str, &'a Query)>,
    /// Which side of each `UNION` is taken, and the most sides that one has.
    choice: usize,
    choices: usize,
    /// Of a scalar subquery, which a term cannot hold.
    pending: Vec<Condition>,
    is_aggregate: bool,
    depth: usize,
}

/// None if it cannot be parsed.
pub fn lower(catalog: &Catalog, text: &str) -> Option<Lowered> {
    let numbered = numbered(Some(text).filter(|own| own.len() <= LONGEST)?, catalog.engine);
    let statement = parse(catalog.engine, &numbered, |parser| parser.parse_statement())?;
    let (mut lowered, mut choice, mut choices) = (Lowered::default(), 0, 1);
    while choice < choices.min(MOST_PATTERNS) {
        let mut lowering = Lowering { choice, ..Lowering::new(catalog) };
        let condition = lowering.statement(&statement);
        (choice, choices) = (choice + 1, choices.max(lowering.choices));
        lowered.is_aggregate |= lowering.is_aggregate;
        lowered
            .patterns
            .extend(Some(lowering.finish(condition)).filter(|own| !own.tables.is_empty()));
    }
    Some(lowered)
}

/// A table's check constraints, over alias 0.
pub fn checks(catalog: &Catalog, table: &Arc<Table>) -> Condition {
    let lower = |text: &String| {
        // MySQL escapes the quotes in what it prints.
        let text =
            if catalog.engine == Engine::Mysql { text.replace("\\'", "'") } else { text.clone() };
        let parsed = parse(catalog.engine, &text, |parser| parser.parse_expr())?;
        let mut lowering = Lowering::new(catalog);
        lowering.add(table.clone(), &table.name);
        let condition = lowering.condition(&parsed, false);
        (lowering.pattern.tables.len() == 1).then_some(condition)
    };
    Condition::All(table.checks.iter().filter_map(lower).collect())
}

fn parse<T>(
    engine: Engine,
    text: &str,
    read: impl Fn(&mut Parser<'_>) -> Result<T, ParserError>,
) -> Option<T> {
    let own: &dyn Dialect =
        if engine == Engine::Mysql { &MySqlDialect {} } else { &PostgreSqlDialect {} };
    [own, &GenericDialect {}]
        .into_iter()
        .find_map(|dialect| read(&mut Parser::new(dialect).try_with_sql(text).ok()?).ok())
}

/// With `:p0` for the first `?`, and so on.
fn numbered(text: &str, engine: Engine) -> String {
    let (mut numbered, mut count) = (String::new(), 0);
    for (is_code, piece) in pieces(text, engine) {
        for letter in piece.chars() {
            if is_code && letter == '?' {
                numbered += &format!(" :p{count} ");
                count += 1;
            } else {
                numbered.push(letter);
            }
        }
    }
    numbered
}

/// The qualifier, if there is one, and the name.
fn parts(name: &ObjectName) -> (Option<&str>, &str) {
    let mut parts = name.0.iter().rev().filter_map(|part| Some(part.as_ident()?.value.as_str()));
    let name = parts.next().unwrap_or_default();
    (parts.next(), name)
}

impl<'a> Lowering<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        let (pattern, sources, named, pending) = Default::default();
        Self {
            catalog,
            pattern,
            sources,
            named,
            choice: 0,
            choices: 1,
            pending,
            is_aggregate: false,
            depth: 0,
        }
    }

    /// An outer join that the condition relies on is an inner one.
    fn finish(mut self, condition: Condition) -> Pattern {
        let mut all = vec![condition];
        for (aliases, on) in std::mem::take(&mut self.pattern.outer).into_iter().rev() {
            if all.iter().any(|own| own.needs(&aliases)) {
                all.push(on);
            } else {
                self.pattern.outer.insert(0, (aliases, on));
            }
        }
        Pattern { condition: Condition::All(all), ..self.pattern }
    }

    fn statement(&mut self, statement: &'a Statement) -> Condition {
        match statement {
            Statement::Query(query) => self.query(query).0,
            Statement::Update(update) => self.filtered([&update.table], update.selection.as_ref()),
            Statement::Delete(delete) => {
                let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) =
                    &delete.from;
                self.filtered(
                    from.iter().chain(delete.using.iter().flatten()),
                    delete.selection.as_ref(),
                )
            }
            _ => Condition::Unknown,
        }
    }

    /// Its condition, and its columns.
    fn query(&mut self, query: &'a Query) -> (Condition, Vec<(String, Term)>) {
        let named =
            query.with.iter().filter(|with| !with.recursive).flat_map(|with| &with.cte_tables);
        self.named.extend(named.map(|own| (own.alias.name.value.as_str(), &*own.query)));
        let (mut sides, mut open) = (Vec::new(), vec![&*query.body]);
        while let Some(body) = open.pop() {
            match body {
                SetExpr::SetOperation { left, op: SetOperator::Union, right, .. } => {
                    open.extend([&**right, left])
                }
                SetExpr::SetOperation { left, .. } => open.push(left),
                side => sides.push(side),
            }
        }
        self.choices = self.choices.max(sides.len());
        let (outer, side) = (self.sources.len(), sides[self.choice % sides.len()]);
        self.depth += 1;
        let (condition, mut columns) = match side {
            _ if self.depth > DEEPEST || self.pattern.tables.len() > MOST_TABLES => {
                Default::default()
            }
            SetExpr::Select(select) => self.select(select),
            SetExpr::Query(inner) => self.query(inner),
            _ => Default::default(),
        };
        self.depth -= 1;
        self.sources.truncate(outer);
        // The first side names the columns of all.
        if let SetExpr::Select(first) = sides[0]
            && first.projection.len() == columns.len()
        {
            for (column, name) in columns.iter_mut().zip(first.projection.iter().map(item_name)) {
                name.into_iter().for_each(|name| column.0 = name.to_owned());
            }
        }
        (condition, columns)
    }

    fn select(&mut self, select: &'a Select) -> (Condition, Vec<(String, Term)>) {
        let outer = self.sources.len();
        let mut all = vec![self.filtered(&select.from, select.selection.as_ref())];
        let mut columns = Vec::new();
        for item in &select.projection {
            match item {
                SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => {
                    self.is_aggregate |= self.depth == 1 && expression::is_aggregate(expr);
                    if let Expr::Exists { subquery, .. } = expr {
                        self.is_aggregate = true;
                        all.push(self.query(subquery).0);
                    }
                    let term = if matches!(expr, Expr::Subquery(_)) {
                        Term::Unknown
                    } else {
                        self.term(expr)
                    };
                    columns.push((item_name(item).unwrap_or_default().to_owned(), term));
                }
                _ => columns.extend(self.sources[outer..].iter().flat_map(|own| own.1.clone())),
            }
        }
        (Condition::All(all), columns)
    }

    fn filtered(
        &mut self,
        from: impl IntoIterator<Item = &'a TableWithJoins>,
        filter: Option<&'a Expr>,
    ) -> Condition {
        let mut all = Vec::from_iter(from.into_iter().map(|own| self.joined(own)));
        all.extend(filter.map(|filter| self.condition(filter, false)));
        Condition::All(all)
    }

    fn joined(&mut self, from: &'a TableWithJoins) -> Condition {
        use JoinOperator::{
            FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter, StraightJoin,
        };
        let mut all = vec![self.factor(&from.relation)];
        for join in &from.joins {
            let (first, before) = (self.pattern.tables.len(), self.sources.len());
            let mut on = vec![self.factor(&join.relation)];
            let (constraint, is_outer) = match &join.join_operator {
                Join(own) | Inner(own) | StraightJoin(own) | Right(own) | RightOuter(own) => {
                    (own, false)
                }
                Left(own) | LeftOuter(own) | FullOuter(own) => (own, true),
                _ => (&JoinConstraint::None, false),
            };
            match constraint {
                JoinConstraint::On(expr) => on.push(self.condition(expr, false)),
                JoinConstraint::Using(names) => on.extend(names.iter().map(|name| {
                    let (left, right) = self.sources.split_at(before);
                    let [left, right] = [left, right].map(|side| find(side, None, parts(name).1));
                    Condition::Compare(left, Operator::Equal, right)
                })),
                _ => {}
            }
            if is_outer {
                self.pattern.outer.push((first..self.pattern.tables.len(), Condition::All(on)));
            } else {
                all.append(&mut on);
            }
        }
        Condition::All(all)
    }

    fn factor(&mut self, factor: &'a TableFactor) -> Condition {
        let (query, label) = match factor {
            TableFactor::NestedJoin { table_with_joins, .. } => {
                return self.joined(table_with_joins);
            }
            TableFactor::Derived { subquery, alias, .. } => {
                (&**subquery, alias.as_ref().map_or("", |own| &own.name.value))
            }
            TableFactor::Table { name, alias, .. } => {
                let (schema, name) = parts(name);
                let label = alias.as_ref().map_or(name, |own| &own.name.value);
                let Some((_, query)) =
                    self.named.iter().rfind(|own| own.0.eq_ignore_ascii_case(name))
                else {
                    self.catalog
                        .table(schema, name)
                        .into_iter()
                        .for_each(|own| self.add(own, label));
                    return Condition::Unknown;
                };
                (*query, label)
            }
            _ => return Condition::Unknown,
        };
        let (condition, columns) = self.query(query);
        self.sources.push((label.to_owned(), columns));
        condition
    }

    fn add(&mut self, table: Arc<Table>, label: &str) {
        let alias = self.pattern.tables.len();
        let cell = |name: &String| (name.clone(), Term::Cell(alias, vec![name.clone()]));
        self.sources
            .push((label.to_owned(), table.writable().map(|own| cell(&own.name)).collect()));
        self.pattern.tables.push(table);
    }
}

fn find(sources: &[Source], qualifier: Option<&str>, name: &str) -> Term {
    let meant = sources
        .iter()
        .rev()
        .filter(|own| qualifier.is_none_or(|label| own.0.eq_ignore_ascii_case(label)));
    let found = meant.flat_map(|own| &own.1).find(|own| own.0.eq_ignore_ascii_case(name));
    found.map_or(Term::Unknown, |own| own.1.clone())
}

fn item_name(item: &SelectItem) -> Option<&str> {
    match item {
        SelectItem::ExprWithAlias { alias: name, .. }
        | SelectItem::UnnamedExpr(Expr::Identifier(name)) => Some(&name.value),
        SelectItem::UnnamedExpr(Expr::CompoundIdentifier(names)) => Some(&names.last()?.value),
        _ => None,
    }
}
